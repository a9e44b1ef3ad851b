"""This module negates and combines conditions as a person would, keeping their literals and comments as written."""

import ast
import re
from collections.abc import Collection, Sequence

import libcst as cst

from codemods.edits.errors import EditError, LimitError
from codemods.index import syntax
from codemods.index.flow import Condition
from codemods.workspace.source import SourceFile, with_line_feeds

_MAX_DEPTH = 60  # LibCST overflows the stack on much deeper code, and may take the process with it.
# No orderings: `not x < 0` admits NaN, and `x >= 0` does not.
_OPPOSITES: dict[type[cst.BaseCompOp], type[cst.BaseCompOp]] = {
    cst.Equal: cst.NotEqual,
    cst.NotEqual: cst.Equal,
    cst.In: cst.NotIn,
    cst.NotIn: cst.In,
    cst.Is: cst.IsNot,
    cst.IsNot: cst.Is,
}
_OPPOSITE_ORDERINGS: dict[type[cst.BaseCompOp], type[cst.BaseCompOp]] = {
    cst.LessThan: cst.GreaterThanEqual,
    cst.GreaterThanEqual: cst.LessThan,
    cst.GreaterThan: cst.LessThanEqual,
    cst.LessThanEqual: cst.GreaterThan,
}
# The word must be whole and come last, since `conversion` or `version_drift` may be NaN, and `versions` may be a set.
_VERSION = re.compile(r"(?:(?i:(?:^|_)(?:py|hex)?version)|Version)(?i:_info|_tuple)?_*$")
_OF_A_VERSION = frozenset({"major", "minor", "micro", "release", "parse"})


def code_for(
    source: SourceFile, conditions: Sequence[Condition], joiner: str = "and", integers: Collection[str] = ()
) -> str:
    """The result is one expression, which may span lines and so must be put inside brackets."""
    parts = []
    for item in conditions:
        node = _parse(source, item.test)
        parts.append(node if item.holds else _negate(node, integers))
    return cst.Module([]).code_for_node(_bare(_join(parts, cst.And if joiner == "and" else cst.Or)))


def _parse(source: SourceFile, node: ast.expr) -> cst.BaseExpression:
    text = with_line_feeds(source.segment(node))
    if syntax.depth(node) > _MAX_DEPTH or text.count('"') + text.count("'") > 4 * _MAX_DEPTH:
        raise LimitError("the condition is nested too deeply to rewrite")
    try:
        return _bare(cst.parse_expression(f"({text})"))
    except cst.ParserSyntaxError as error:
        raise EditError(f"LibCST cannot read the condition: {error.message}") from None


def _bare(node: cst.BaseExpression) -> cst.BaseExpression:
    needs_brackets = isinstance(node, cst.Tuple | cst.GeneratorExp | cst.NamedExpr | cst.Yield)
    kept = 1 if needs_brackets else 0
    return node.with_changes(lpar=node.lpar[:kept], rpar=node.rpar[:kept])


def _bracketed(node: cst.BaseExpression) -> cst.BaseExpression:
    return node if node.lpar else node.with_changes(lpar=[cst.LeftParen()], rpar=[cst.RightParen()])


def _is_loose(node: cst.BaseExpression) -> bool:
    return isinstance(node, cst.BooleanOperation | cst.IfExp | cst.Lambda)


def _join(parts: Sequence[cst.BaseExpression], operator: type[cst.And | cst.Or]) -> cst.BaseExpression:
    if len(parts) == 1:
        return parts[0]
    flat = [_bracketed(item) if _is_loose(item) else item for part in parts for item in _operands(part, operator)]
    joined = flat[0]
    for part in flat[1:]:
        joined = cst.BooleanOperation(joined, operator(), part)
    return joined


def _operands(node: cst.BaseExpression, operator: type[cst.BaseBooleanOp]) -> list[cst.BaseExpression]:
    if isinstance(node, cst.BooleanOperation) and isinstance(node.operator, operator):
        return _operands(node.left, operator) + _operands(node.right, operator)
    return [node]


def _opposite(node: cst.Comparison, integers: Collection[str]) -> type[cst.BaseCompOp] | None:
    """An ordering has one only between versions or whole numbers. `integers` names variables that hold those."""
    if len(node.comparisons) > 1:
        return None
    operator, right = type(node.comparisons[0].operator), node.comparisons[0].comparator
    if _is_version(node.left) or (_is_integer(node.left, integers) and _is_integer(right, integers)):
        return (_OPPOSITES | _OPPOSITE_ORDERINGS).get(operator)
    return _OPPOSITES.get(operator)


def _is_version(node: cst.BaseExpression) -> bool:
    if isinstance(node, cst.Attribute):
        return _is_version(node.value if node.attr.value in _OF_A_VERSION else node.attr)
    if isinstance(node, cst.Call):
        return _is_version(node.func)
    if isinstance(node, cst.Subscript):
        return _is_version(node.value)
    return isinstance(node, cst.Name) and bool(_VERSION.search(node.value))


def _is_integer(node: cst.BaseExpression, integers: Collection[str]) -> bool:
    if isinstance(node, cst.BinaryOperation):
        is_whole = isinstance(node.operator, cst.Add | cst.Subtract | cst.Multiply | cst.FloorDivide | cst.Modulo)
        return is_whole and _is_integer(node.left, integers) and _is_integer(node.right, integers)
    if isinstance(node, cst.UnaryOperation):
        return _is_integer(node.expression, integers)
    if isinstance(node, cst.Call):
        return isinstance(node.func, cst.Name) and node.func.value == "len"
    return isinstance(node, cst.Integer) or (isinstance(node, cst.Name) and node.value in integers)


def _has_opposite(node: cst.BaseExpression, integers: Collection[str]) -> bool:
    if isinstance(node, cst.BooleanOperation):
        return _has_opposite(node.left, integers) or _has_opposite(node.right, integers)
    if isinstance(node, cst.Comparison):
        return _opposite(node, integers) is not None
    return isinstance(node, cst.UnaryOperation) and isinstance(node.operator, cst.Not)


def _negate(node: cst.BaseExpression, integers: Collection[str]) -> cst.BaseExpression:
    if not _has_opposite(node, integers):
        return cst.UnaryOperation(cst.Not(), _bracketed(node) if _is_loose(node) else _bare(node))
    if isinstance(node, cst.BooleanOperation):
        operator = type(node.operator)
        return _join(
            [_negate(part, integers) for part in _operands(node, operator)], cst.Or if operator is cst.And else cst.And
        )
    if isinstance(node, cst.Comparison) and (opposite := _opposite(node, integers)):
        target = node.comparisons[0]
        return _bare(node.with_changes(comparisons=[target.with_changes(operator=opposite())]))
    assert isinstance(node, cst.UnaryOperation)
    return _bare(node.expression)
