"""The comparisons that a test reaches with one tolerance, and the calls that lead to them."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field

from codemods.index import syntax
from codemods.index.definitions import defaults_of
from codemods.index.module import Function
from codemods.index.project import Project
from codemods.model import CodemodsError
from codemods.transforms.share_tolerances.slots import Slot, parameters_in, tolerances
from codemods.transforms.share_tolerances.table import BOUND, EXCLUSIVE
from codemods.transforms.share_tolerances.target import Target

Call = tuple[Function, ast.Call, Function]


@dataclass(frozen=True)
class Use:
    function: Function
    slot: Slot

    @property
    def where(self) -> str:
        what = syntax.last_name(self.slot.site.func) if isinstance(self.slot.site, ast.Call) else "a bound"
        return f"{self.function.module.path}:{self.slot.site.lineno}: {what} in {self.function.qualname}"

    @property
    def text(self) -> str | None:
        return self.function.module.source.segment(self.slot.node) if self.slot.node else self.slot.default


@dataclass
class Reach:
    uses: list[Use] = field(default_factory=list)  # where the value goes in
    comparisons: list[Use] = field(default_factory=list)  # where it arrives, which may be in a helper
    calls: list[Call] = field(default_factory=list)  # that must pass it on
    left: list[tuple[Use, str]] = field(default_factory=list)
    parameter: str | None = None


def reach_from(project: Project, target: Target, name: str) -> Reach:
    index, reach = tolerances(project), Reach()

    def answers(slot: Slot) -> bool:
        aliases = (
            ("tolerance", BOUND, index.bound_name, syntax.last_name(slot.node or slot.site))
            if slot.kind == BOUND
            else ()
        )
        return name in (slot.kind, slot.keyword, *aliases)

    own = [
        parameter for parameter, slot in index.parameters(target.function).items() if answers(slot) or parameter == name
    ]
    if runner_fills := [parameter for parameter in own if parameter not in defaults_of(target.function)]:
        raise CodemodsError(f"{target.label} is given `{runner_fills[0]}` from outside. Change it where it is given.")
    if target.is_inherited and own:
        reach.parameter = name if name in own else own[0]
        reach.comparisons = list(_arrivals(project, target.function, reach.parameter))
        reach.left += _beside(project, reach.comparisons)
        return reach
    functions, calls, found, others = [target.function], [], [], set()
    for function in functions:
        uses = [
            Use(function, slot)
            for slot in index.slots(function)
            if answers(slot) or (function is target.function and name in parameters_in(function, slot.node))
        ]
        others |= {slot.keyword or "tolerance" for slot in index.slots(function)}
        found += uses
        for call in (node for node in function.nodes if isinstance(node, ast.Call)):
            callee = index.callee(function, call, target.cls)
            if callee and project.suite.is_test_code(callee.module) and not any(use.slot.site is call for use in uses):
                calls.append((function, call, callee))
                functions += [] if callee in functions else [callee]
    is_stated = any(use.slot.node or use.slot.helper for use in found)
    for use in found:
        if why := _why_left(project, use, is_stated, target):
            reach.left.append((use, why))
        else:
            reach.uses.append(use)
            reach.comparisons += _arrivals(project, use.slot.helper, use.slot.keyword) if use.slot.helper else [use]
    reach.left += _beside(project, [use for use in reach.comparisons if use not in reach.uses])
    if not reach.uses:
        detail = (
            f"{reach.left[0][0].where}: {name} {reach.left[0][1]}."
            if reach.left
            else f"It has: {', '.join(sorted(others)) or 'none'}."
        )
        raise CodemodsError(f"{target.label} reaches no comparison whose `{name}` can be set. {detail}")
    needed = {use.function for use in reach.uses}
    while more := {caller for caller, _, callee in calls if callee in needed} - needed:
        needed |= more
    reach.calls = [call for call in calls if call[2] in needed and call[2] is not target.function]
    return reach


def _beside(project: Project, arrivals: list[Use]) -> Iterator[tuple[Use, str]]:
    """Where the value comes in by an existing parameter, the comparisons there that do not read it."""
    for function, kind in dict.fromkeys((use.function, use.slot.kind) for use in arrivals):
        for slot in tolerances(project).slots(function):
            if slot.kind == kind and not slot.helper and Use(function, slot) not in arrivals:
                yield Use(function, slot), "does not come from the function's parameter there, so it stays as it is"


def _why_left(project: Project, use: Use, is_stated: bool, target: Target) -> str | None:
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


def _arrivals(project: Project, function: Function, parameter: str, depth: int = 0) -> Iterator[Use]:
    for slot in tolerances(project).slots(function):
        if parameter in parameters_in(function, slot.node):
            yield from (
                _arrivals(project, slot.helper, slot.keyword, depth + 1)
                if slot.helper and depth < 12
                else [Use(function, slot)]
            )
