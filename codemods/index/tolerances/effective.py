"""This module works out the tolerance that each comparison of a test really gets, through its helpers."""

import ast
from collections.abc import Iterator, Mapping

from codemods.index import syntax
from codemods.index.definitions import defaults_of
from codemods.index.memo import remembered
from codemods.index.module import Class, Function, Variable
from codemods.index.project import Project
from codemods.index.receivers import receiver_kind
from codemods.index.tolerances.slots import Slot, tolerances

_COMPUTED = "computed"
_DEEPEST = 12


def effective(project: Project, function: Function, cls: Class | None) -> list[tuple[str, object]]:
    defaults = {name: _value(project, function, cls, node, {}) for name, node in defaults_of(function).items()}
    return list(_comparisons(project, function, cls, defaults, ()))


@remembered
def _steps(project: Project, function: Function) -> list[tuple[ast.Call | ast.Compare, list[Slot]]]:
    """The result holds its comparisons, and its calls that may lead to one, in source order and with their slots."""
    index = tolerances(project)
    slots: dict[ast.AST, list[Slot]] = {}
    for slot in index.slots(function):
        slots.setdefault(slot.site, []).append(slot)
    sites = [
        node
        for node in function.nodes
        if (type(node) is ast.Call or type(node) is ast.Compare)
        and (node in slots or (isinstance(node, ast.Call) and _may_call_test_code(project, function, node)))
    ]
    return [(site, slots.get(site, [])) for site in sorted(sites, key=syntax.position)]


def _may_call_test_code(project: Project, function: Function, call: ast.Call) -> bool:
    is_method = isinstance(call.func, ast.Attribute) and receiver_kind(function, call.func.value)
    return bool(is_method or tolerances(project).callee(function, call))


def _comparisons(
    project: Project, function: Function, cls: Class | None, given: Mapping[str, object], stack: tuple[Function, ...]
) -> Iterator[tuple[str, object]]:
    index = tolerances(project)
    for site, slots in _steps(project, function):
        for slot in slots:
            if not slot.helper:
                node = slot.node or (ast.parse(slot.default, mode="eval").body if slot.default else None)
                yield slot.kind, _value(project, function, cls, node, given) if node else "left out"
        callee = index.callee(function, site, cls) if isinstance(site, ast.Call) else None
        if callee and isinstance(site, ast.Call) and callee not in stack and len(stack) < _DEEPEST:
            passed = {name: _value(project, callee, cls, node, {}) for name, node in defaults_of(callee).items()}
            names = [item.arg for item in syntax.positional_parameters(callee.node.args)]
            is_explicit = bool(site.args) and syntax.dotted(site.args[0]) == function.receiver
            names = names[1:] if callee.receiver and not is_explicit else names
            arguments = [
                *zip(names, site.args, strict=False),
                *((item.arg or "", item.value) for item in site.keywords),
            ]
            passed.update({name: _value(project, function, cls, node, given) for name, node in arguments})
            yield from _comparisons(project, callee, cls, passed, (*stack, callee))


def _value(
    project: Project, function: Function, cls: Class | None, node: ast.expr, given: Mapping[str, object]
) -> object:
    if isinstance(node, ast.Constant):
        return node.value
    if isinstance(node, ast.Name) and node.id in given and node.id not in function.assigned:
        return given[node.id]
    if isinstance(node, ast.Attribute) and cls and syntax.dotted(node.value) == function.receiver:
        member = project.hierarchy.find(cls, node.attr)
        if isinstance(member, Variable) and isinstance(member.value, ast.Constant):
            return member.value.value
    if isinstance(node, ast.IfExp) and isinstance(test := node.test, ast.Compare) and isinstance(test.ops[0], ast.Is):
        is_none = _value(project, function, cls, test.left, given) is None
        return _value(project, function, cls, node.body if is_none else node.orelse, given)
    return _COMPUTED
