"""This follows one tolerance from a test to its comparisons, through the calls that lead to them."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field

from codemods.index import syntax
from codemods.index.definitions import defaults_of
from codemods.index.module import Function
from codemods.index.project import Project
from codemods.index.tolerances.slots import Slot, parameters_in, tolerances
from codemods.index.tolerances.table import BOUND, EXCLUSIVE
from codemods.model import CodemodsError
from codemods.transforms.share_tolerances.target import Target

UNSTATED = "the default"
Call = tuple[Function, ast.Call, Function]  # These are the caller, the call and the callee.


@dataclass(frozen=True)
class SlotUse:
    function: Function
    slot: Slot

    @property
    def place(self) -> str:
        return f"{self.function.module.path}:{self.slot.site.lineno}"

    @property
    def where(self) -> str:
        what = syntax.last_name(self.slot.site.func) if isinstance(self.slot.site, ast.Call) else "a bound"
        return f"{self.place}: {what} in {self.function.qualname}"

    @property
    def text(self) -> str | None:
        return self.function.module.source.segment(self.slot.node) if self.slot.node else self.slot.default

    @property
    def old_value(self) -> str:
        """A parameter stands for its default."""
        default = defaults_of(self.function).get(self.text or "")
        return self.function.module.source.segment(default) if default else self.text or UNSTATED


@dataclass
class Trace:
    uses: list[SlotUse] = field(default_factory=list)  # The value goes in at these.
    comparisons: dict[SlotUse, str] = field(default_factory=dict)  # It arrives at these, and each has its old value.
    calls: list[Call] = field(default_factory=list)  # These must pass it on.
    left: list[tuple[SlotUse, str]] = field(default_factory=list)  # These stay as they are, each for its reason.
    parameter: str | None = None  # The target has this parameter for it already.


def trace_from(project: Project, target: Target, name: str) -> Trace:
    return _through_own_parameter(project, target, name) or _through_calls(project, target, name)


def _has_name(project: Project, slot: Slot, name: str) -> bool:
    """The user may give a tolerance this name in `--set`."""
    names = [slot.kind, slot.keyword]
    if slot.kind == BOUND:
        names += ["tolerance", tolerances(project).bound_name, syntax.last_name(slot.node or slot.site)]
    return name in names


def _through_own_parameter(project: Project, target: Target, name: str) -> Trace | None:
    """A row or a new override can give the value to a parameter that the target has already."""
    if target.statement:
        return None
    function, defaults = target.function, defaults_of(target.function)
    slots = tolerances(project).parameters(function)
    own = [parameter for parameter, slot in slots.items() if parameter == name or _has_name(project, slot, name)]
    cells = {parameter: cell for parameter in own if target.row and (cell := target.row.cell(parameter))}
    if not cells and (given := [parameter for parameter in own if parameter not in defaults]):
        raise CodemodsError(
            f"{target.label} is given `{given[0]}` from outside. Change it there, or name a row as FILE::test[row]."
        )
    if not cells and not (target.is_inherited and own):
        return None
    values = cells or {parameter: defaults[parameter] for parameter in own}
    chosen = name if name in values else next(iter(values))
    old = function.module.source.segment(values[chosen])
    comparisons = dict.fromkeys(_arrivals(project, function, chosen), old)
    return Trace(comparisons=comparisons, left=list(_beside(project, list(comparisons))), parameter=chosen)


def _search(project: Project, target: Target, name: str) -> tuple[list[Function], list[Call], list[SlotUse]]:
    """The result holds the test code that the target reaches, the calls that lead there, and the slots of the name."""
    index = tolerances(project)
    functions, calls, found = [target.function], [], []
    for function in functions:
        uses = [
            SlotUse(function, slot)
            for slot in index.slots(function)
            if target.holds(function, slot.site)
            if _has_name(project, slot, name)
            or (function is target.function and name in parameters_in(function, slot.node))
        ]
        found += uses
        for call in (node for node in function.nodes if isinstance(node, ast.Call) and target.holds(function, node)):
            callee = index.callee(function, call, target.cls)
            if callee and project.suite.is_test_code(callee.module) and not any(use.slot.site is call for use in uses):
                calls.append((function, call, callee))
                if callee not in functions:
                    functions.append(callee)
    return functions, calls, found


def _through_calls(project: Project, target: Target, name: str) -> Trace:
    functions, calls, found = _search(project, target, name)
    trace = Trace()
    is_stated = any(use.slot.node or use.slot.helper for use in found)
    for use in found:
        if why := _why_left(project, use, is_stated, target):
            trace.left.append((use, why))
        else:
            trace.uses.append(use)
            arrivals = _arrivals(project, use.slot.helper, use.slot.keyword) if use.slot.helper else [use]
            trace.comparisons |= dict.fromkeys(arrivals, use.old_value)
    trace.left += _beside(project, [use for use in trace.comparisons if use not in trace.uses])
    if not trace.uses:
        if trace.left:
            use, why = trace.left[0]
            detail = f"{use.where}: {name} {why}."
        else:
            slots = (slot for function in functions for slot in tolerances(project).slots(function))
            others = sorted({slot.keyword or "tolerance" for slot in slots})
            detail = f"It has: {', '.join(others) or 'none'}."
        raise CodemodsError(f"{target.label} reaches no comparison whose `{name}` can be set. {detail}")
    needed = {use.function for use in trace.uses}
    while more := {caller for caller, _, callee in calls if callee in needed} - needed:
        needed |= more
    trace.calls = [call for call in calls if call[2] in needed and call[2] is not target.function]
    return trace


def _beside(project: Project, arrivals: list[SlotUse]) -> Iterator[tuple[SlotUse, str]]:
    """Where the value comes in by an existing parameter, these comparisons beside it do not read that."""
    for function, kind in dict.fromkeys((use.function, use.slot.kind) for use in arrivals):
        for slot in tolerances(project).slots(function):
            if slot.kind == kind and not slot.helper and SlotUse(function, slot) not in arrivals:
                yield SlotUse(function, slot), "does not come from the function's parameter there, so it stays as it is"


def _why_left(project: Project, use: SlotUse, is_stated: bool, target: Target) -> str | None:
    slot = use.slot
    if slot.node is None and not slot.helper:
        rival = [other for other in tolerances(project).slots(use.function) if other.site is slot.site and other.node]
        if any(other.kind == EXCLUSIVE.get(slot.kind) for other in rival):
            return f"cannot be given along with {EXCLUSIVE[slot.kind]}"
        if is_stated:
            return "is not stated there, so it stays as strict as it is"
    is_direct = use.function is target.function and not target.is_inherited
    if slot.node is None and not (slot.is_open and (slot.default or is_direct)):
        return "is left out there, and no value is known to equal that"
    return None


def _arrivals(project: Project, function: Function, parameter: str, depth: int = 0) -> Iterator[SlotUse]:
    for slot in tolerances(project).slots(function):
        if parameter in parameters_in(function, slot.node):
            yield from (
                _arrivals(project, slot.helper, slot.keyword, depth + 1)
                if slot.helper and depth < 12
                else [SlotUse(function, slot)]
            )
