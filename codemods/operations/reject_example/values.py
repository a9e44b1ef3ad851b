"""This works out simple expressions on sample values. It reads the user's code, and runs none of it."""

import ast
import math
import operator
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

_LARGEST = 10**40
_LONGEST_RANGE = 1000
_DTYPE_ALIASES = (
    {"half", "float16"},
    {"single", "float", "float32"},
    {"double", "float_", "float64"},
    {"int", "intc", "int32"},
    {"long", "int_", "int64"},
)


class UnknownError(Exception):
    """The value does not follow from the source."""


@dataclass(frozen=True)
class Named:
    """This constant is known only by its name, such as `Kernel.FUSED.value`."""

    name: str

    def __bool__(self) -> bool:
        raise UnknownError


@dataclass(frozen=True)
class Sized:
    """Of this text or collection only the length is known. Without one, nothing is known but that it is not None."""

    length: int | None

    def __len__(self) -> int:
        if self.length is None:
            raise UnknownError
        return self.length


def _range(*bounds: int) -> list[int]:
    if len(numbers := range(*bounds)) > _LONGEST_RANGE:
        raise UnknownError
    return list(numbers)


def _set(items: Iterable[Any] = ()) -> set[Any]:
    """Two texts of one length may be one item or two."""
    found = set(items)
    if any(isinstance(item, Sized) for item in found):
        raise UnknownError
    return found


_OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.BitAnd: operator.and_,
    ast.Pow: lambda base, power: base**power if abs(power) <= 128 else math.inf,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Not: operator.not_,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{f"builtins.{f.__name__}": f for f in (abs, all, any, bool, float, int, len, list, max, min, sorted, sum, tuple)},
    **{f"{module}.{f.__name__}": f for module in ("math", "numpy") for f in (math.isnan, math.isinf, math.isfinite)},
    "builtins.range": _range,
    "builtins.set": _set,
    "builtins.frozenset": _set,
}
_TEXT_METHODS = frozenset(
    [
        "endswith",
        "isalnum",
        "isalpha",
        "isascii",
        "isdigit",
        "isspace",
        "lower",
        "split",
        "startswith",
        "strip",
        "upper",
    ]
)


def evaluate(
    node: ast.expr,
    value_of: Callable[[ast.expr], Any],
    name_of: Callable[[ast.expr], str],
    known: Mapping[ast.expr, Any],
) -> Any:
    """`value_of` gives each value that is not worked out here, and `name_of` the dotted name of a function."""

    def go(node: ast.expr) -> Any:
        if isinstance(node, ast.Constant):
            return node.value
        if node in known:
            return known[node]
        if isinstance(node, ast.Name | ast.Attribute):
            return value_of(node)
        if isinstance(node, ast.Tuple | ast.List | ast.Set):
            items = [go(item) for item in node.elts]
            return items if isinstance(node, ast.List) else tuple(items) if isinstance(node, ast.Tuple) else _set(items)
        if isinstance(node, ast.UnaryOp):
            return _OPERATORS[type(node.op)](go(node.operand))
        if isinstance(node, ast.BinOp):
            left, right = go(node.left), go(node.right)
            are_numbers = all(isinstance(side, int | float) and not abs(side) > _LARGEST for side in (left, right))
            if are_numbers or isinstance(node.op, ast.Add):
                return _OPERATORS[type(node.op)](left, right)
        if isinstance(node, ast.BoolOp):
            for value in node.values:
                if bool(result := go(value)) == isinstance(node.op, ast.Or):
                    break
            return result
        if isinstance(node, ast.Compare):
            sides = [go(side) for side in (node.left, *node.comparators)]
            return all(_compare(op, *sides[index : index + 2]) for index, op in enumerate(node.ops))
        if isinstance(node, ast.Subscript):
            return go(node.value)[go(node.slice)]
        if isinstance(node, ast.Call) and not node.keywords and (function := _FUNCTIONS.get(name_of(node.func))):
            return function(*map(go, node.args))
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr in _TEXT_METHODS:
            return getattr(go(node.func.value), node.func.attr)(*map(go, node.args))
        return value_of(node)

    try:
        return go(node)
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
        raise UnknownError from None


def _compare(op: ast.cmpop, left: Any, right: Any) -> bool:
    if isinstance(op, ast.In | ast.NotIn):
        found = left in right if isinstance(right, str | bytes) else any(_same(left, item) for item in right)
        return found == isinstance(op, ast.In)
    if isinstance(op, ast.Eq | ast.NotEq | ast.Is | ast.IsNot):
        return _same(left, right) == isinstance(op, ast.Eq | ast.Is)
    return bool(_OPERATORS[type(op)](left, right))


def _same(left: Any, right: Any) -> bool:
    if left is None or right is None:
        return left is right
    if isinstance(left, Sized) or isinstance(right, Sized):
        if len(left) == len(right) != 0:
            raise UnknownError
        return len(left) == len(right)
    if isinstance(left, tuple | list) and type(left) is type(right):
        return len(left) == len(right) and all(map(_same, left, right))
    if isinstance(left, Named) != isinstance(right, Named):
        raise UnknownError
    if isinstance(left, Named) and left != right and _may_be_one(left.name, right.name):
        raise UnknownError
    return bool(left == right)


def _may_be_one(left: str, right: str) -> bool:
    """`np.dtype("f4")` equals `np.float32`, and so does `np.single`."""
    if "(" in left or "(" in right:
        return left.partition("(")[0] != right.partition("(")[0]
    return any({left.rpartition(".")[2], right.rpartition(".")[2]} <= names for names in _DTYPE_ALIASES)
