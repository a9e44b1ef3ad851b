"""These functions take the condition of an `if` apart, and say when two conditions are the same."""

import ast

from codemods.index import syntax
from codemods.index.flow import Condition
from codemods.index.module import Scope, Variable
from codemods.index.names import sole_value
from codemods.index.project import Project

_OPPOSITES: dict[type[ast.cmpop], type[ast.cmpop]] = {ast.Eq: ast.NotEq, ast.In: ast.NotIn, ast.Is: ast.IsNot}
_OPPOSITES |= {opposite: operator for operator, opposite in _OPPOSITES.items()}


def simplified(condition: Condition) -> Condition:
    """The result has no leading `not`, and holds wherever an opposite comparison allows that."""
    test, holds = condition.test, condition.holds
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        return simplified(Condition(test.operand, not holds))
    if not holds and isinstance(test, ast.Compare) and len(test.ops) == 1 and type(test.ops[0]) in _OPPOSITES:
        return Condition(ast.Compare(test.left, [_OPPOSITES[type(test.ops[0])]()], test.comparators), True)
    return condition


def split_condition(condition: Condition, *, any_of: bool) -> list[Condition]:
    """The condition holds if any of the parts does; or, without `any_of`, if all of them do."""
    test, holds = condition.test, condition.holds
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not) and isinstance(test.operand, ast.BoolOp):
        return split_condition(Condition(test.operand, not holds), any_of=any_of)
    if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.Or if holds == any_of else ast.And):
        return [part for value in test.values for part in split_condition(Condition(value, holds), any_of=any_of)]
    return [condition]


def condition_key(project: Project, scope: Scope, condition: Condition, *, by_value: bool = False) -> object:
    """The result is equal for conditions that test the same things, however their modules spell those.

    With `by_value`, a name for a string is taken for that string, although a test could patch it.
    """

    def key(node: object) -> object:
        if isinstance(node, list):
            return tuple(map(key, node))
        if not isinstance(node, ast.AST):
            return node
        if name := syntax.dotted(node):
            symbol = project.names.resolve(scope, node)
            text = syntax.string_value(sole_value(symbol)) if by_value and isinstance(symbol, Variable) else None
            return repr(text) if text else symbol or name
        if isinstance(node, ast.Constant):
            return repr(node.value)
        # An empty field counts too, or `a[1:]` and `a[:1]` would be the same.
        return type(node), *(key(getattr(node, field, None)) for field in node._fields if field != "ctx")

    plain = simplified(condition)
    return key(plain.test), plain.holds
