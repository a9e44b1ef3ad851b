"""A method's receiver is what it calls `self` or `cls`."""

import ast

from codemods.index import syntax
from codemods.index.module import Function


def receiver_kind(function: Function, node: ast.expr) -> str | None:
    """The result is "self" for the method's own object or class, and "super" for a `super()` call."""
    if type(node) is ast.Name:
        return "self" if node.id == function.receiver else None
    if type(node) is ast.Attribute and node.attr == "__class__":
        return receiver_kind(function, node.value)
    if type(node) is ast.Call:
        name = syntax.dotted(node.func)
        if name == "type" and len(node.args) == 1:
            return receiver_kind(function, node.args[0])
        return "super" if name == "super" and function.owner else None
    return None
