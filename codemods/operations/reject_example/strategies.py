"""Samples stand for what a strategy draws: all of its values where they are few, and else a spread."""

import ast
import math
import random
from collections.abc import Sequence
from enum import Enum, auto
from itertools import cycle, islice, pairwise
from typing import Any

from codemods.index import syntax
from codemods.index.constants import is_enum, is_library_constant
from codemods.index.module import Class, External, Function, Scope, Variable
from codemods.index.names import sole_value
from codemods.index.project import Project
from codemods.operations.reject_example.values import Named, Sized, UnknownError, evaluate

_FEW = 128
_UNIFORM = 4096  # Hypothesis draws evenly from a range of integers up to this size.
_FLOAT_OPTIONS = {"min_value", "max_value", "allow_nan", "allow_infinity", "allow_subnormal", "width"}


class Scale(Enum):
    """Hypothesis is far from uniform over a wide range, so an answer must hold for small values and for large ones."""

    SMALL = auto()
    LARGE = auto()


_MAGNITUDES = {
    Scale.SMALL: [0, 1, 2, 3, 4, 5, 6, 7, 9, 12, 17, 25, 34, 47, 58, 80, 101, 126],
    Scale.LARGE: [4_099, 17_000, 29_873, 50_002, 1_000_006, 2**24 + 1, 2**31 + 9, 2**40, 2**63 + 4, 2**100 + 3],
}
_LENGTHS = {Scale.SMALL: [0, 0, 0, 1, 1, 1, 2, 2, 3, 4], Scale.LARGE: [0, 2, 3, 4, 5, 6, 7, 9, 12, 17]}


def constant(project: Project, scope: Scope, node: ast.expr) -> Any:
    """The result is the value of an expression that reads no variable of a function."""

    def value_of(name: ast.expr) -> Any:
        spelled = syntax.dotted(name)
        if not spelled or (isinstance(scope, Function) and spelled.partition(".")[0] in scope.locals):
            raise UnknownError
        if isinstance(name, ast.Attribute) and name.attr == "value":
            member = project.names.resolve(scope, name.value)
            if isinstance(member, Variable) and isinstance(member.value, ast.Constant):
                return member.value.value
        symbol = project.names.resolve(scope, name)
        if isinstance(symbol, Variable) and not is_enum(project, symbol.scope):
            value = sole_value(symbol)
            if value is None or project.uses.is_patched(symbol.name, symbol.scope.module):
                raise UnknownError
            return constant(project, symbol.scope, value)
        if isinstance(symbol, Class) and is_enum(project, symbol):
            return [
                Named(f"{symbol.name}.{member}")
                for member in symbol.bindings
                if isinstance(symbol.own(member), Variable)
            ]
        if isinstance(symbol, External) and symbol.name in ("math.inf", "math.nan", "math.pi"):
            return getattr(math, symbol.name.removeprefix("math."))
        is_member = isinstance(symbol, Variable) or (isinstance(name, ast.Attribute) and name.attr == "value")
        is_outside = isinstance(symbol, External) and is_library_constant(symbol.name)
        # A member of a class that could not be resolved is most likely that of an enum.
        if not (is_member or is_outside or isinstance(symbol, Class | Function) or _is_member_of_class(name)):
            raise UnknownError
        return Named(".".join(spelled.split(".")[-2 - spelled.endswith(".value") :]))

    try:
        return evaluate(node, value_of, lambda head: project.names.qualified(scope, head), {})
    except UnknownError:
        if (
            isinstance(node, ast.Call)
            and all(isinstance(item, ast.Constant) for item in node.args)
            and _is_constructor(node)
        ):
            return Named(ast.unparse(node))
        raise


def _is_member_of_class(node: ast.expr) -> bool:
    return isinstance(node, ast.Attribute) and node.attr.isupper() and syntax.last_name(node.value)[:1].isupper()


def _is_constructor(call: ast.Call) -> bool:
    name = syntax.last_name(call.func)
    return not call.keywords and (name[:1].isupper() or name in ("device", "dtype"))


def samples(project: Project, scope: Scope, node: ast.expr, scale: Scale) -> list[Any]:
    """This raises `UnknownError` for a strategy that we do not know, or that the environment decides."""
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):
        return _mixed([samples(project, scope, side, scale) for side in (node.left, node.right)])
    symbol = project.names.resolve(scope, node)
    if isinstance(symbol, Variable) and (value := sole_value(symbol)):
        return samples(project, symbol.scope, value, scale)
    if not isinstance(node, ast.Call) or any(keyword.arg is None for keyword in node.keywords):
        raise UnknownError
    factory = project.names.resolve(scope, node.func)
    if isinstance(factory, Function) and not factory.parameters and not factory.node.decorator_list:
        match factory.body:
            case [ast.Return(value=ast.expr() as result)]:
                return samples(project, factory, result, scale)
    try:
        return _standard_samples(project, scope, node, scale)
    except (ArithmeticError, LookupError, TypeError, ValueError):
        raise UnknownError from None


def _standard_samples(project: Project, scope: Scope, call: ast.Call, scale: Scale) -> list[Any]:
    def option(position: int | None, name: str, default: Any = None) -> Any:
        given = syntax.argument(call, position, name)
        return constant(project, scope, given) if given else default

    if any(isinstance(argument, ast.Starred) for argument in call.args):
        raise UnknownError
    match project.names.qualified(scope, call.func).removeprefix("hypothesis.strategies."):
        case "booleans":
            return [False, True]
        case "none":
            return [None]
        case "just":
            return _elements(project, scope, ast.List([syntax.argument(call, 0, "value") or call]))
        case "sampled_from":
            return _elements(project, scope, syntax.argument(call, 0, "elements") or call)
        case "one_of":
            return _mixed([samples(project, scope, item, scale) for item in call.args])
        case "integers":
            return _integers(option(0, "min_value"), option(1, "max_value"), scale)
        case "floats" if {keyword.arg for keyword in call.keywords} <= _FLOAT_OPTIONS:
            return _floats(option(0, "min_value"), option(1, "max_value"), option(None, "allow_nan", True), scale)
        case "tuples":
            columns = [samples(project, scope, item, scale) for item in call.args]
            choose = random.Random(0).choice
            return [tuple(map(choose, columns)) for _ in range(_FEW)]
        case "text" | "binary" | "lists" | "sets" | "frozensets" | "dictionaries" as kind:
            is_binary = kind == "binary"
            low, high = option(0 if is_binary else None, "min_size", 0), option(1 if is_binary else None, "max_size")
            # Few distinct items may exist, so a collection without repeats may never be long.
            has_repeats = kind in ("text", "binary", "lists") and not any(
                "unique" in (k.arg or "") for k in call.keywords
            )
            extras = _LENGTHS[scale] if has_repeats or scale is Scale.LARGE else [0, 1, 1]
            return [Sized(low + extra if high is None else low + extra % (high - low + 1)) for extra in extras]
    raise UnknownError


def _elements(project: Project, scope: Scope, node: ast.expr) -> list[Any]:
    symbol = project.names.resolve(scope, node)
    if (
        isinstance(symbol, Variable)
        and (value := sole_value(symbol))
        and not project.uses.is_patched(symbol.name, symbol.scope.module)
    ):
        return _elements(project, symbol.scope, value)
    if isinstance(node, ast.List | ast.Tuple) and not any(
        isinstance(item, ast.Starred | ast.IfExp) for item in node.elts
    ):
        return [_element(project, scope, item) for item in node.elts] or [None]
    found = constant(project, scope, node)
    if isinstance(found, Named | Sized):
        raise UnknownError
    return list(found) or [None]


def _element(project: Project, scope: Scope, node: ast.expr) -> Any:
    try:
        return constant(project, scope, node)
    except UnknownError:
        if syntax.dotted(node) or (isinstance(node, ast.Call) and not _is_constructor(node)):
            raise
        return Sized(None)


def _mixed(branches: list[list[Any]]) -> list[Any]:
    size = max(map(len, branches))
    return [value for branch in branches for value in islice(cycle(branch), size)]


def _integers(low: int | None, high: int | None, scale: Scale) -> list[int]:
    if low is not None and high is not None and high < low:  # Hypothesis refuses it, and draws nothing.
        raise UnknownError
    if low is not None and high is not None and (high - low <= _UNIFORM or scale is Scale.LARGE):
        if high - low <= _FEW:
            return list(range(low, high + 1))
        # Even steps would all leave one remainder, so each sample falls somewhere within its step.
        choose, bounds = random.Random(0).randrange, [low + (high - low) * step // _FEW for step in range(_FEW + 1)]
        return [choose(start, end) for start, end in pairwise(bounds)]
    return _around_zero(low, high, _MAGNITUDES[scale])


def _floats(low: float | None, high: float | None, allow_nan: bool, scale: Scale) -> list[float]:
    if low is not None and high is not None and scale is Scale.LARGE:
        return [low + (high - low) * step / 40 for step in range(41)]
    if scale is Scale.SMALL:
        sizes = [0.0, 5e-324, 1e-300, 1e-200, 1e-100, 1e-40, 1e-16, 1e-9, 1e-5, 0.5, 1.0]
    else:
        sizes = [1.5, 99.9, 1e7, math.inf, *(10.0**power for power in range(15, 308, 24))]
    is_open = low is None and high is None and allow_nan
    return [*_around_zero(low, high, sizes), *([math.nan] if is_open else [])]


def _around_zero(low: float | None, high: float | None, sizes: Sequence[float]) -> list[Any]:
    """The values lie on both sides of the point in the range that is nearest to zero."""
    start = low if low is not None and low > 0 else high if high is not None and high < 0 else 0
    spread = dict.fromkeys(start + sign * size for size in sizes for sign in (1, -1))
    return [value for value in spread if (low is None or value >= low) and (high is None or value <= high)] or [start]
