"""These functions tell whether an expression needs parentheses in the place where it is put."""

import ast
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


def parenthesized(code: str, required: Precedence) -> str:
    """The code gets parentheses if it binds more loosely than is required, or has line breaks outside brackets."""
    try:
        node = ast.parse(code, mode="eval").body
    except SyntaxError:
        return f"({code})"
    return code if precedence_of(node) >= required or _has_parentheses(code, node) else f"({code})"


def _has_parentheses(code: str, node: ast.expr) -> bool:
    if not isinstance(node, ast.Tuple):
        return (node.lineno, node.col_offset) != (1, 0)
    # The span of a tuple includes its parentheses. With them it is one item of a list, and without them it is several.
    return ast.dump(ast.parse(f"[{code}\n]", mode="eval").body) == ast.dump(ast.List([node], ast.Load()))
