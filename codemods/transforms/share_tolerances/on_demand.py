"""`codemods tolerance` makes a function's tolerances parameters, or gives one test another value."""

import ast
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial

from codemods.api.findings import Proposal, site_of
from codemods.index.definitions import defaults_of
from codemods.index.module import Class, Function
from codemods.index.project import Project
from codemods.index.tolerances.bounds import is_number
from codemods.index.tolerances.slots import Slot, parameters_in, tolerances
from codemods.model import CodemodsError
from codemods.operations.keep_tolerances import check_unchanged
from codemods.operations.operation import Doubt, Operation, paths_of
from codemods.transforms.share_tolerances import naming
from codemods.transforms.share_tolerances.pending_edits import PendingEdits, write
from codemods.transforms.share_tolerances.requirements import (
    check_new_override,
    check_overrides,
    check_pairs,
    check_zero_arrives,
    new_parameter_doubts,
)
from codemods.transforms.share_tolerances.rows import Row
from codemods.transforms.share_tolerances.target import Target
from codemods.transforms.share_tolerances.tracing import UNSTATED, SlotUse, Trace, trace_from


@dataclass
class ToleranceEdit:
    proposal: Proposal | None = None
    reached: list[str] = field(default_factory=list)
    left: list[str] = field(default_factory=list)


def expose(project: Project, target: Target) -> ToleranceEdit:
    function, edits = target.function, PendingEdits()
    if target.row:
        raise CodemodsError(f"{target.label} is a row, which needs --set NAME=VALUE")
    slots = [slot for slot in tolerances(project).slots(function) if target.holds(function, slot.site)]
    if not any(slot.node or slot.helper for slot in slots):
        raise CodemodsError(f"{target.label} states no tolerance. To give it one, use --set NAME=VALUE.")
    groups: dict[tuple[str, str], list[Slot]] = {}
    for slot in slots:
        if slot.is_literal or (slot.helper and slot.is_open and slot.default):
            default = function.module.source.segment(slot.node) if slot.node else slot.default or ""
            groups.setdefault((naming.plain_name(project, slot), default), []).append(slot)
    if not groups and not any(slot.node for slot in slots):
        raise CodemodsError(
            f"{target.label} calls helpers whose defaults differ, or are computed. Use --set NAME=VALUE."
        )
    names = naming.name_slots(
        project, [group[0] for group in groups.values()], naming.names_in_use(project, [function])
    )
    if names is None:
        raise CodemodsError(f"{target.label} has too many different tolerances to name")
    result = ToleranceEdit()
    for name, ((_, default), group) in zip(names, groups.items(), strict=True):
        edits.parameters.setdefault(function, []).append((name, group[0].kind, default))
        for slot in group:
            edits.give(function, slot, name)
            result.reached.append(f"{SlotUse(function, slot).where}: {name}={default}")
    result.proposal = _proposal(
        project, target, edits, f"Make the tolerances of {function.qualname} parameters", [], set()
    )
    return result


def set_values(project: Project, target: Target, values: Mapping[str, str]) -> ToleranceEdit:
    edits, result = PendingEdits(), ToleranceEdit()
    doubts: list[Doubt] = []
    traces = {name: trace_from(project, target, name) for name in values}
    check_pairs([use for trace in traces.values() for use in trace.uses])
    for name, value in values.items():
        trace = traces[name]
        if not ast.literal_eval(value):
            check_zero_arrives(trace)
        if target.row:
            _set_in_row(project, target, target.row, trace, name, value, edits)
        else:
            _pass_down(project, target, trace, name, value, edits)
        result.reached += [f"{use.where}: {name}={value} (was {old})" for use, old in trace.comparisons.items()]
        result.left += [f"{use.where}: {name} {why}" for use, why in trace.left]
        doubts += _flattening(trace, name, value)
    runs = project.suite.runs_of(target.function)
    heirs = project.hierarchy.descendants(target.cls) if target.cls else []
    named = {test.id for test in runs if not target.cls or test.cls in heirs}
    inheritors = [test.id for test in runs if test.id in named and test.cls is not target.cls]
    if inheritors and any(test.cls is target.cls for test in runs):
        doubts.append(Doubt(f"{', '.join(inheritors[:3])} inherit the test, and get the value too."))
    for mention in project.uses.of(target.function) if not target.is_inherited else ():
        doubts.append(Doubt(f"{mention.where} calls {target.function.qualname}, and gets the value too."))
        named = {test.id for test in project.suite.tests}
    settings = ", ".join(f"{name}={value}" for name, value in values.items())
    result.proposal = _proposal(project, target, edits, f"Give {target.label} {settings}", doubts, named)
    return result


def _flattening(trace: Trace, name: str, value: str) -> Iterator[Doubt]:
    """One value in place of several would loosen the strictest far more than the user may have meant."""
    distinct = {
        ast.dump(ast.parse(f"({old})")) if old != UNSTATED else old: use for use, old in trace.comparisons.items()
    }
    if len(distinct) > 1:
        listed = ", ".join(f"{trace.comparisons[use]} at {use.place}" for use in distinct.values())
        yield Doubt(
            f"It would put {name}={value} in place of different values: {listed}. To set one, name it as FILE:LINE."
        )


def _set_in_row(
    project: Project, target: Target, row: Row, trace: Trace, name: str, value: str, edits: PendingEdits
) -> None:
    """The row's cell changes. A table without that column gains it, with the old value in the other rows."""
    function = target.function
    if cell := row.cell(trace.parameter or ""):
        if not _has_value(cell, value):
            edits.values[function, cell] = value
        return
    is_fixed = all(use.slot.is_literal or (not use.slot.node and use.text) for use in trace.uses)
    if not is_fixed or len(old_values := set(trace.comparisons.values())) > 1:
        raise CodemodsError(
            f"the other rows of {function.qualname} have no one literal `{name}` to put in a new column. "
            "Give the table that column first, or name one assertion as FILE:LINE."
        )
    column = naming.plain_name(project, trace.uses[0].slot)
    if column in naming.names_in_use(project, [function]):
        raise CodemodsError(f"{function.qualname} uses the name `{column}` already, so a new column cannot have it")
    old = old_values.pop()
    if ast.literal_eval(value) != ast.literal_eval(old):
        edits.columns[column] = (old, value)
        _pass_down(project, target, trace, name, column, edits)


def _pass_down(project: Project, target: Target, trace: Trace, name: str, value: str, edits: PendingEdits) -> None:
    top = None if target.is_inherited else target.function
    for use in trace.uses:
        if use.function is top:
            _set_in_target(target, use, value, edits)
    if trace.parameter:  # The inherited test has the parameter already.
        edits.override.append(f"{trace.parameter}={value}")
    if inner := [use for use in trace.uses if use.function is not top]:
        _set_in_helpers(project, target, trace, inner, name, value, edits)


def _set_in_target(target: Target, use: SlotUse, value: str, edits: PendingEdits) -> None:
    """Where the test has a parameter for it, the parameter stays in use and its default changes."""
    defaults = defaults_of(use.function)
    own = [defaults[item] for item in parameters_in(use.function, use.slot.node) if item in defaults]
    if own and not target.statement:
        edits.values.update({(use.function, node): value for node in own if not _has_value(node, value)})
    elif not _has_value(use.slot.node, value):
        edits.give(use.function, use.slot, value)


def _set_in_helpers(
    project: Project, target: Target, trace: Trace, inner: list[SlotUse], name: str, value: str, edits: PendingEdits
) -> None:
    """Everything below the target gains a parameter. Its default leaves all other callers as they were."""
    top = None if target.is_inherited else target.function
    helpers = list(dict.fromkeys(callee for _, _, callee in trace.calls))
    helpers += [] if top else [target.function]
    plain, taken = naming.plain_name(project, inner[0].slot), naming.names_in_use(project, helpers)
    parameter = next(
        (option for option in (plain, f"{plain}_override", f"{plain}_for_test") if option not in taken), None
    )
    if not parameter:
        raise CodemodsError(f"every name for a new `{name}` parameter is taken in the helpers of {target.label}")
    texts = {use.text if use.slot.is_literal or not use.slot.node else None for use in inner}
    shared = next(iter(texts)) if len(texts) == 1 else None
    for use in inner:
        old = f"({use.text})" if isinstance(use.slot.node, ast.IfExp | ast.Lambda | ast.NamedExpr) else use.text
        text = parameter if shared or old == "None" else f"{old} if {parameter} is None else {parameter}"
        edits.give(
            use.function, use.slot, f"({text})" if isinstance(use.slot.site, ast.Compare) and " " in text else text
        )
    for helper in helpers:
        edits.parameters.setdefault(helper, []).append((parameter, inner[0].slot.kind, shared or "None"))
    for caller, call, _ in trace.calls:
        edits.keywords.setdefault((caller, call), []).append(f"{parameter}={value if caller is top else parameter}")
    edits.override += [] if top else [f"{parameter}={value}"]


def _has_value(node: ast.expr | None, value: str) -> bool:
    return is_number(node) and not value.isidentifier() and getattr(node, "value", None) == ast.literal_eval(value)


def _proposal(
    project: Project, target: Target, edits: PendingEdits, title: str, doubts: list[Doubt], named: set[str]
) -> Proposal | None:
    if not edits.functions and not edits.override:
        return None
    for function in edits.functions:
        if not project.suite.is_test_code(function.module) or not project.workspace.may_rewrite(function.module.path):
            raise CodemodsError(
                f"{function.qualname} would have to change, and {function.module.path} may not be edited"
            )
    doubts = [*doubts, *(doubt for function in edits.parameters for doubt in new_parameter_doubts(project, function))]
    for (caller, call), keywords in edits.keywords.items():
        check_overrides(project, caller, call, keywords)
    others: list[Function | Class] = [*edits.functions]
    if edits.override and target.cls:
        check_new_override(project, target, target.cls)
        others.append(target.cls)
    invariant = partial(check_unchanged, [target.function, *edits.functions], named)
    site = site_of(next(iter(edits.functions), target.function))
    return Proposal(
        site,
        "tolerance",
        title,
        Operation(partial(write, target, edits), paths_of(others), concerns=tuple(doubts), invariants=(invariant,)),
    )
