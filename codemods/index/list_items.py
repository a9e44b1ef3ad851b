"""A body may build a list such as `__all__` or `pytestmark` in several steps. This module gathers its items."""

import ast

from codemods.index import syntax
from codemods.index.memo import remembered
from codemods.index.module import Class, Module


@remembered
def items_of(holder: Module | Class, name: str) -> list[ast.expr]:
    """The list may hold these at the end of the body. An expression that cannot be taken apart comes whole."""
    if name not in holder.bindings:
        return []
    bindings = {binding.statement: binding for binding in holder.bindings[name]}
    adders = (f"{name}.append", f"{name}.extend", f"{name}.insert")
    items: list[ast.expr] = []
    for statement in syntax.statements(holder.node.body):
        if binding := bindings.get(statement):
            value = getattr(statement, "value", None)
            builds_on_it = isinstance(statement, ast.AugAssign) or (value and name in syntax.names_read(value))
            if not (binding.conditional or builds_on_it):
                items = []
            items += _parts(value) if value else []
        elif (call := syntax.call_in(statement)) and call.args and syntax.dotted(call.func) in adders:
            items += _parts(call.args[-1])
    return [item for item in items if syntax.dotted(item) != name]


def _parts(node: ast.expr) -> list[ast.expr]:
    match node:
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [part for item in items for part in _parts(item)]
        case ast.BinOp(left=left, op=ast.Add(), right=right):
            return _parts(left) + _parts(right)
        case ast.Starred(value=value):
            return _parts(value)
    return [node]
