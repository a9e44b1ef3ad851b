"""`codemods tolerance` stops with an error where a value would break a call, or miss its comparison."""

import ast

from codemods.edits import classes
from codemods.index import syntax
from codemods.index.decorators import Behavior
from codemods.index.definitions import defaults_of, header_nodes
from codemods.index.module import Class, Function
from codemods.index.project import Project
from codemods.index.tolerances.bounds import is_number
from codemods.index.tolerances.slots import parameters_in
from codemods.index.tolerances.table import EXCLUSIVE
from codemods.model import CodemodsError, Decline
from codemods.operations.add_parameter import wrapper_concerns
from codemods.operations.change_local import reflection_concerns
from codemods.operations.meanings import meaning
from codemods.operations.operation import Doubt, weigh
from codemods.transforms.share_tolerances.target import Target
from codemods.transforms.share_tolerances.tracing import SlotUse, Trace

# An override repeats the decorators of the test that it calls through `super()`.
_CANNOT_RUN_TWICE = (
    Behavior.GIVEN
    | Behavior.OPAQUE
    | Behavior.GENERATES
    | Behavior.EXPANDS
    | Behavior.PATCHES
    | Behavior.EXPECTS_FAILURE
)


def check_pairs(uses: list[SlotUse]) -> None:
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


def check_zero_arrives(trace: Trace) -> None:
    """An existing `atol or 1e-3` would turn a zero into its default."""
    for use in trace.comparisons:
        is_replaced = use in trace.uses and not parameters_in(use.function, use.slot.node)
        for node in () if is_replaced else use.function.nodes:
            if isinstance(node, ast.BoolOp) and isinstance(node.op, ast.Or):
                for name in set(parameters_in(use.function, node)) & set(parameters_in(use.function, use.slot.node)):
                    raise CodemodsError(f"{use.where}: `{name} or ...` would replace a zero. Test for `is None` there.")


def new_parameter_doubts(project: Project, function: Function) -> tuple[Doubt, ...]:
    verdict = weigh([*wrapper_concerns(project, function), *reflection_concerns(function)])
    if isinstance(verdict, Decline):
        raise CodemodsError(verdict.message)
    return verdict


def check_overrides(project: Project, caller: Function, call: ast.Call, keywords: list[str]) -> None:
    """Every method that the call may reach must have each parameter already, and keep its own default."""
    found = project.hierarchy.dispatch_on_self(caller, call.func) or []
    methods = [method for method in found if isinstance(method, Function)]
    names = ", ".join(method.qualname for method in methods)
    for name, _, text in (keyword.partition("=") for keyword in keywords if len(methods) > 1):
        if not all(name in method.parameters for method in methods):
            raise CodemodsError(f"{caller.qualname} would pass `{name}` to each of {names}, and not all would take it")
        defaults = {syntax.structure(node) if (node := defaults_of(method).get(name)) else None for method in methods}
        if len(defaults) > 1 and not is_number(ast.parse(text, mode="eval").body):
            raise CodemodsError(f"{caller.qualname} would pass one `{name}` to each of {names}, whose defaults differ")


def check_new_override(project: Project, target: Target, cls: Class) -> None:
    function = target.function
    for decorator in project.decorators.on(function):
        if decorator.behavior & _CANNOT_RUN_TWICE:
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
