"""These functions tell whether an expression needs parentheses in the place where it is put."""

import ast
import warnings
from enum import IntEnum, auto


class Precedence(IntEnum):
    """The levels go from the loosest binding to the tightest."""

    YIELD = auto()  # An assignment expression is on this level too.
    TUPLE = auto()
    LAMBDA = auto()  # A conditional expression is on this level too.
    OR = auto()
    AND = auto()
    NOT = auto()
    COMPARISON = auto()
    BIT_OR = auto()
    BIT_XOR = auto()
    BIT_AND = auto()
    SHIFT = auto()
    SUM = auto()
    PRODUCT = auto()
    SIGN = auto()
    POWER = auto()
    AWAIT = auto()
    NUMBER = auto()  # `1.real` is a syntax error.
    ATOM = auto()


_KINDS: dict[Precedence, list[type[ast.AST]]] = {
    Precedence.YIELD: [ast.Yield, ast.YieldFrom, ast.NamedExpr],
    Precedence.TUPLE: [ast.Tuple],
    Precedence.LAMBDA: [ast.Lambda, ast.IfExp],
    Precedence.OR: [ast.Or],
    Precedence.AND: [ast.And],
    Precedence.NOT: [ast.Not],
    Precedence.COMPARISON: [ast.Compare],
    Precedence.BIT_OR: [ast.BitOr],
    Precedence.BIT_XOR: [ast.BitXor],
    Precedence.BIT_AND: [ast.BitAnd],
    Precedence.SHIFT: [ast.LShift, ast.RShift],
    Precedence.SUM: [ast.Add, ast.Sub],
    Precedence.PRODUCT: [ast.Mult, ast.MatMult, ast.Div, ast.FloorDiv, ast.Mod],
    Precedence.SIGN: [ast.UAdd, ast.USub, ast.Invert],
    Precedence.POWER: [ast.Pow],
    Precedence.AWAIT: [ast.Await],
}
_LEVELS = {kind: level for level, kinds in _KINDS.items() for kind in kinds}


def precedence_of(node: ast.AST) -> Precedence:
    if isinstance(node, ast.Constant) and type(node.value) is int:
        return Precedence.NUMBER
    operator = node.op if isinstance(node, ast.BoolOp | ast.BinOp | ast.UnaryOp) else node
    return _LEVELS.get(type(operator), Precedence.ATOM)


def required_by(parent: ast.AST, child: ast.AST) -> Precedence:
    """The result is the loosest expression that can stand in the child's place without parentheses."""
    match parent:
        case ast.Attribute(value=head) | ast.Subscript(value=head) | ast.Call(func=head) if head is child:
            return Precedence.ATOM
        case ast.BinOp():
            leaning_side = parent.right if isinstance(parent.op, ast.Pow) else parent.left
            return precedence_of(parent) if child is leaning_side else Precedence(precedence_of(parent) + 1)
        case ast.BoolOp() | ast.Compare() | ast.Await():
            return Precedence(precedence_of(parent) + 1)
        case ast.UnaryOp():
            return precedence_of(parent)
        case ast.IfExp() | ast.comprehension() | ast.FormattedValue():
            return Precedence.OR
        case ast.Starred():
            return Precedence.BIT_OR
        case ast.Dict() if child in parent.values and parent.keys[parent.values.index(child)] is None:
            return Precedence.BIT_OR
        case ast.Assign() | ast.AugAssign() | ast.Return() | ast.Expr() | ast.Subscript() | ast.For():
            return Precedence.TUPLE
    return Precedence.LAMBDA


def parenthesized(code: str, required: Precedence, *, in_brackets: bool = False) -> str:
    """The code gets parentheses if it binds more loosely than is required, or has line breaks outside brackets."""
    node = _parse(code)
    if node:
        fits = precedence_of(node) >= required or _has_parentheses(code, node)
    else:
        node = _parse(f"({code})") if in_brackets else None
        fits = node is not None and not isinstance(node, ast.GeneratorExp) and precedence_of(node) >= required
    return code if fits else f"({code})"


def breaks_outside_brackets(code: str) -> bool:
    """Such an expression, as two strings on two lines, can stand only between brackets."""
    return "\n" in code and not _parse(code)


def _parse(code: str) -> ast.expr | None:
    with warnings.catch_warnings(action="ignore"):  # An invalid escape in the user's string is not our business.
        try:
            return ast.parse(code.encode("utf-8", "replace"), mode="eval").body
        except SyntaxError:
            return None


def _has_parentheses(code: str, node: ast.expr) -> bool:
    if not isinstance(node, ast.Tuple):
        return (node.lineno, node.col_offset) != (1, 0)
    # The span of a tuple includes its parentheses. With them it is one item of a list, and without them it is several.
    as_list = _parse(f"[{code}\n]")
    return as_list is not None and ast.dump(as_list) == ast.dump(ast.List([node], ast.Load()))
