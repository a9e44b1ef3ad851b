"""`codemods tolerance`: make a function's tolerances parameters, or give one test another value."""

import ast
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial

from codemods.api.findings import Proposal, site_of
from codemods.edits import calls, classes, excerpts
from codemods.edits.draft import Draft
from codemods.index import syntax
from codemods.index.checks import receiver_kind
from codemods.index.decorators import Behavior
from codemods.index.definitions import defaults_of, header_nodes
from codemods.index.module import Class, Function
from codemods.index.project import Project
from codemods.model import CodemodsError
from codemods.operations.meanings import meaning
from codemods.operations.operation import Doubt, Operation, paths_of
from codemods.transforms.share_tolerances import naming
from codemods.transforms.share_tolerances.effective import check_unchanged
from codemods.transforms.share_tolerances.reach import Reach, Use, reach_from
from codemods.transforms.share_tolerances.slots import Slot, is_number, parameters_in, tolerances
from codemods.transforms.share_tolerances.table import EXCLUSIVE
from codemods.transforms.share_tolerances.target import Target

_TAKES_NO_NEW_PARAMETER = Behavior.GIVEN | Behavior.OPAQUE | Behavior.GENERATES


@dataclass
class Outcome:
    proposal: Proposal | None = None
    reached: list[str] = field(default_factory=list)
    left: list[str] = field(default_factory=list)


@dataclass
class _Edits:
    """Gathered for all the tolerances first, since each header and call is edited once."""

    parameters: dict[Function, list[tuple[str, str, str]]] = field(default_factory=dict)  # name, kind, default
    keywords: dict[tuple[Function, ast.Call], list[str]] = field(default_factory=dict)
    values: dict[tuple[Function, ast.expr], str] = field(default_factory=dict)
    override: list[str] = field(default_factory=list)

    def give(self, function: Function, slot: Slot, text: str) -> None:
        if slot.node:
            self.values[function, slot.node] = text
        elif isinstance(slot.site, ast.Call):
            self.keywords.setdefault((function, slot.site), []).append(f"{slot.keyword}={text}")

    @property
    def functions(self) -> list[Function]:
        return list(dict.fromkeys([*self.parameters, *(f for f, _ in self.keywords), *(f for f, _ in self.values)]))


def expose(project: Project, target: Target) -> Outcome:
    function, edits = target.function, _Edits()
    slots = tolerances(project).slots(function)
    if not any(slot.node or slot.helper for slot in slots):
        raise CodemodsError(f"{target.label} states no tolerance. To give it one, use --set NAME=VALUE.")
    groups: dict[tuple[str, str], list[Slot]] = {}
    for slot in slots:
        if slot.is_literal or (slot.helper and slot.is_open and slot.default):
            default = function.module.source.segment(slot.node) if slot.node else slot.default or ""
            groups.setdefault((naming.plain_name(project, slot), default), []).append(slot)
    names = naming.name_slots(project, [group[0] for group in groups.values()], naming.words_in(project, [function]))
    if names is None:
        raise CodemodsError(f"{target.label} has too many different tolerances to name")
    outcome = Outcome()
    for name, ((_, default), group) in zip(names, groups.items(), strict=True):
        edits.parameters.setdefault(function, []).append((name, group[0].kind, default))
        for slot in group:
            edits.give(function, slot, name)
            outcome.reached.append(f"{Use(function, slot).where}: {name}={default}")
    outcome.proposal = _proposal(
        project, target, edits, f"Make the tolerances of {function.qualname} parameters", [], set()
    )
    return outcome


def set_values(project: Project, target: Target, values: Mapping[str, str]) -> Outcome:
    edits, outcome = _Edits(), Outcome()
    reaches = {name: reach_from(project, target, name) for name in values}
    _check_pairs([use for reach in reaches.values() for use in reach.uses])
    for name, value in values.items():
        reach = reaches[name]
        if not ast.literal_eval(value):
            _check_zero_arrives(reach)
        _thread(project, target, reach, name, value, edits)
        outcome.reached += [f"{use.where}: {name}={value}" for use in reach.comparisons]
        outcome.left += [f"{use.where}: {name} {why}" for use, why in reach.left]
    runs = project.suite.runs_of(target.function)
    heirs = project.hierarchy.descendants(target.cls) if target.cls else []
    named = {test.id for test in runs if not target.cls or test.cls in heirs}
    doubts = []
    if others := [
        test.id
        for test in runs
        if test.id in named and test.cls is not target.cls and any(t.cls is target.cls for t in runs)
    ]:
        doubts.append(Doubt(f"{', '.join(others[:3])} inherit the test, and get the value too."))
    for mention in project.uses.of(target.function) if not target.is_inherited else ():
        doubts.append(Doubt(f"{mention.where} calls {target.label}, and gets the value too."))
        named = {test.id for test in project.suite.tests}
    settings = ", ".join(f"{name}={value}" for name, value in values.items())
    outcome.proposal = _proposal(project, target, edits, f"Give {target.label} {settings}", doubts, named)
    return outcome


def _check_pairs(uses: list[Use]) -> None:
    """Each comparison must be left with a set of tolerances that it accepts."""
    given = [(use.slot.site, use.slot.kind, use.slot.keyword) for use in uses]
    for use in uses:
        slot = use.slot
        kinds = {kind for site, kind, _ in given if site is slot.site}
        if given.count((slot.site, slot.kind, slot.keyword)) > 1:
            raise CodemodsError(f"{use.where}: two --set options name the same tolerance")
        if EXCLUSIVE.get(slot.kind) in kinds:
            raise CodemodsError(f"{use.where} takes places or delta, not both")
        needs = next((item.needs for item in slot.signature if item.name == slot.kind), None)
        if needs and slot.node is None and needs not in kinds:
            raise CodemodsError(f"{use.where} takes both rtol and atol, or neither, and would get only {slot.kind}")


def _check_zero_arrives(reach: Reach) -> None:
    """An existing `atol or 1e-3` would turn a zero into its default."""
    for use in reach.comparisons:
        is_replaced = use in reach.uses and not parameters_in(use.function, use.slot.node)
        for node in () if is_replaced else use.function.nodes:
            if isinstance(node, ast.BoolOp) and isinstance(node.op, ast.Or):
                for name in set(parameters_in(use.function, node)) & set(parameters_in(use.function, use.slot.node)):
                    raise CodemodsError(f"{use.where}: `{name} or ...` would replace a zero. Test for `is None` there.")


def _thread(project: Project, target: Target, reach: Reach, name: str, value: str, edits: _Edits) -> None:
    """Everything below the target gains a parameter. Its default leaves all other callers as they were."""
    top = None if target.is_inherited else target.function
    inner = [use for use in reach.uses if use.function is not top]
    for use in reach.uses:
        if use.function is not top:
            continue
        # Where the test has a parameter for it, the parameter stays in use and its default changes.
        defaults = defaults_of(use.function)
        own = [defaults[item] for item in parameters_in(use.function, use.slot.node) if item in defaults]
        edits.values.update({(use.function, node): value for node in own if not _holds(node, value)})
        if not own and not _holds(use.slot.node, value):
            edits.give(use.function, use.slot, value)
    if reach.parameter:  # the inherited test has the parameter already
        edits.override.append(f"{reach.parameter}={value}")
    if not inner:
        return
    helpers = list(dict.fromkeys(callee for _, _, callee in reach.calls))
    helpers += [] if top else [target.function]
    plain, taken = naming.plain_name(project, inner[0].slot), naming.words_in(project, helpers)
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
    for caller, call, _ in reach.calls:
        edits.keywords.setdefault((caller, call), []).append(f"{parameter}={value if caller is top else parameter}")
    edits.override += [] if top else [f"{parameter}={value}"]


def _holds(node: ast.expr | None, value: str) -> bool:
    return is_number(node) and getattr(node, "value", None) == ast.literal_eval(value)


def _proposal(
    project: Project, target: Target, edits: _Edits, title: str, doubts: list[Doubt], named: set[str]
) -> Proposal | None:
    if not edits.functions and not edits.override:
        return None
    for function in edits.functions:
        if not project.suite.is_test_code(function.module) or not project.workspace.may_rewrite(function.module.path):
            raise CodemodsError(
                f"{function.qualname} would have to change, and {function.module.path} may not be edited"
            )
    doubts = [*doubts, *(doubt for function in edits.parameters for doubt in _takes_parameters(project, function))]
    for (caller, call), keywords in edits.keywords.items():
        _check_overrides(project, caller, call, keywords)
    others: list[Function | Class] = [*edits.functions]
    if edits.override and target.cls:
        _check_override(project, target, target.cls)
        others.append(target.cls)
    invariant = partial(check_unchanged, [target.function, *edits.functions], named)
    site = site_of(next(iter(edits.functions), target.function))
    return Proposal(
        site,
        "tolerance",
        title,
        Operation(
            partial(_write, target, edits), paths_of(tuple(others)), concerns=tuple(doubts), invariants=(invariant,)
        ),
    )


def _takes_parameters(project: Project, function: Function) -> Iterator[Doubt]:
    for decorator in project.decorators.on(function):
        if decorator.behavior & _TAKES_NO_NEW_PARAMETER:
            raise CodemodsError(
                f"{function.qualname} is under {decorator.label}, which may refuse or drop a new parameter"
            )
        if Behavior.UNKNOWN in decorator.behavior:
            yield Doubt(f"{decorator.label} could not be resolved; see that it passes keyword arguments on.")


def _check_overrides(project: Project, caller: Function, call: ast.Call, keywords: list[str]) -> None:
    """Every method that the call may reach must have each parameter already, and keep its own default."""
    head = call.func
    kind = receiver_kind(caller, head.value) if isinstance(head, ast.Attribute) else None
    if not kind or not caller.owner:
        return
    found = project.hierarchy.dispatch(caller.owner, syntax.last_name(head), through_super=kind == "super")
    methods = [method for method in found if isinstance(method, Function)]
    names = ", ".join(method.qualname for method in methods)
    for name, _, text in (keyword.partition("=") for keyword in keywords if len(methods) > 1):
        if not all(name in method.parameters for method in methods):
            raise CodemodsError(f"{caller.qualname} would pass `{name}` to each of {names}, and not all would take it")
        defaults = {syntax.structure(node) if (node := defaults_of(method).get(name)) else None for method in methods}
        if len(defaults) > 1 and not is_number(ast.parse(text, mode="eval").body):
            raise CodemodsError(f"{caller.qualname} would pass one `{name}` to each of {names}, whose defaults differ")


def _check_override(project: Project, target: Target, cls: Class) -> None:
    function = target.function
    for decorator in project.decorators.on(function):
        if decorator.behavior & (
            _TAKES_NO_NEW_PARAMETER | Behavior.EXPANDS | Behavior.PATCHES | Behavior.EXPECTS_FAILURE
        ):
            raise CodemodsError(
                f"{function.qualname} is under {decorator.label}, so {cls.name} cannot call it through super()"
            )
    for name in sorted(syntax.names_read(*header_nodes(function))):
        if meaning(project, function, name) != meaning(project, cls, name) or (
            function.owner and name in function.owner.bindings
        ):
            raise CodemodsError(
                f"an override of {function.qualname} needs `{name}`, which {cls.module.path} does not have"
            )
    if not classes.has_block(cls) or not function.receiver:
        raise CodemodsError(f"{cls.name} is written on one line, or {function.name} is no plain method")


def _write(target: Target, edits: _Edits, draft: Draft) -> None:
    for function, parameters in edits.parameters.items():
        file = draft.file(function.module)
        calls.add_keyword_parameters(file, function, [naming.declaration(file, function, *item) for item in parameters])
    for (function, call), keywords in edits.keywords.items():
        calls.add_keywords(draft.file(function.module), call, keywords)
    for (function, node), text in edits.values.items():
        file = draft.file(function.module)
        file.replace_text(file.source.start(node), file.source.end(node), text)
        file.moves_code = True
    if edits.override and target.cls:
        _write_override(target.function, target.cls, edits.override, draft)


def _write_override(function: Function, cls: Class, keywords: list[str], draft: Draft) -> None:
    """It repeats the decorators, since marks are not inherited, and only the parameters that the runner fills."""
    file, source = draft.file(cls.module), function.module.source
    starred = [item.arg for item in (function.node.args.vararg, function.node.args.kwarg) if item]
    required = [name for name in function.parameters if name not in defaults_of(function) and name not in starred]
    is_async = function.is_async
    indent, returns = classes.member_indent(cls), " -> None" if function.node.returns else ""
    old = source.indent(function.node.lineno)
    decorators = (
        excerpts.excerpt(source, syntax.first_line(function.node), function.node.lineno - 1)
        if function.node.decorator_list
        else ""
    )
    call = (
        f"{'await ' * is_async}super().{function.name}({', '.join([*(f'{n}={n}' for n in required[1:]), *keywords])})"
    )
    header = f"{indent}{'async ' * is_async}def {function.name}({', '.join(required)}){returns}:\n"
    classes.add_methods(
        file, cls, [excerpts.reindent(decorators, old, indent) + f"{header}{indent}{file.style.indent}{call}\n"]
    )
