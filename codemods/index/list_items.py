"""A body may build a list such as `__all__` or `pytestmark` in several steps. This module gathers its items."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from codemods.index import syntax
from codemods.index.memo import remembered
from codemods.index.module import Class, Module


@remembered
def items_of(holder: Module | Class, name: str) -> list[ast.expr]:
    """The list may hold these at the end of the body. An expression that cannot be taken apart comes whole."""
    items: list[ast.expr] = []
    for step in _steps(holder, name):
        items = step.items if step.replaces and not step.conditional else items + step.items
    return items


@remembered
def certain_items_of(holder: Module | Class, name: str) -> list[ast.expr]:
    """The list holds these at the end of the body, whichever of its conditions hold."""
    items: list[ast.expr] = []
    for step in _steps(holder, name):
        items = ([] if step.replaces else items) + ([] if step.conditional else step.items)
    return items


class _Step(NamedTuple):
    items: list[ast.expr]
    replaces: bool  # The earlier items are dropped.
    conditional: bool


def _steps(holder: Module | Class, name: str) -> Iterator[_Step]:
    if name not in holder.bindings:
        return
    binders, outermost = {binding.statement for binding in holder.bindings[name]}, set(holder.node.body)
    adders = (f"{name}.append", f"{name}.extend", f"{name}.insert")
    for statement in syntax.statements(holder.node.body):
        if statement in binders:
            value = getattr(statement, "value", None)
            replaces = not (isinstance(statement, ast.AugAssign) or (value and name in syntax.names_read(value)))
        elif (call := syntax.call_in(statement)) and call.args and syntax.dotted(call.func) in adders:
            value, replaces = call.args[-1], False
        else:
            continue
        items = [item for item in _parts(value) if syntax.dotted(item) != name] if value else []
        yield _Step(items, replaces, statement not in outermost)


def _parts(node: ast.expr) -> list[ast.expr]:
    match node:
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [part for item in items for part in _parts(item)]
        case ast.BinOp(left=left, op=ast.Add(), right=right):
            return _parts(left) + _parts(right)
        case ast.Starred(value=value):
            return _parts(value)
    return [node]
