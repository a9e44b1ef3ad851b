"""Values that stand for what a strategy draws: all of them where they are few, else a spread."""

import ast
import math
from itertools import cycle, islice
from typing import Any

from codemods.index import syntax
from codemods.index.module import Class, External, Function, Module, Scope, Variable
from codemods.index.names import sole_value
from codemods.index.project import Project
from codemods.transforms.hypothesis_assume.values import Named, UnknownError, evaluate

_FEW = 128
_PURE_PACKAGES = frozenset(
    [
        "builtins",
        "cmath",
        "collections",
        "decimal",
        "fractions",
        "itertools",
        "math",
        "numpy",
        "operator",
        "re",
        "statistics",
    ]
)
_MAGNITUDES = [1, 2, 3, 7, 12, 25, 58, 101, 126, 4_099, 17_000, 29_873, 1_000_006, 2**31 + 9, 2**63 + 4]
_TEXTS = [
    "",
    "0",
    "a",
    " ",
    "Zq",
    "é\n",
    "09x",
    "\U0001f40d!",
    "abc d",
    "ÿ0ÿ",
    "\x00kk",
    "Ab-Cd_e",
    "7" * 9,
    "xy" * 8,
]
_LENGTHS = [0, 1, 1, 2, 2, 3, 3, 4, 5, 6, 8, 12]


class VariesError(UnknownError):
    """The environment decides the value."""


def constant(project: Project, scope: Scope, node: ast.expr) -> Any:
    """The value of an expression that reads no variable of a function."""

    def value_of(name: ast.expr) -> Any:
        spelled = syntax.dotted(name)
        if not spelled or (isinstance(scope, Function) and spelled.partition(".")[0] in scope.locals):
            raise VariesError
        if isinstance(name, ast.Attribute) and name.attr == "value":
            member = project.names.resolve(scope, name.value)
            if isinstance(member, Variable) and isinstance(member.value, ast.Constant):
                return member.value.value
        symbol = project.names.resolve(scope, name)
        if isinstance(symbol, Variable) and not _is_enum(project, symbol.scope):
            value = sole_value(symbol)
            if value is None or project.uses.is_patched(symbol.name, symbol.scope.module):
                raise VariesError
            return constant(project, symbol.scope, value)
        if isinstance(symbol, Class) and _is_enum(project, symbol):
            return [
                Named(f"{symbol.name}.{member}")
                for member in symbol.bindings
                if isinstance(symbol.own(member), Variable)
            ]
        if isinstance(symbol, External) and symbol.name in ("math.inf", "math.nan", "math.pi"):
            return getattr(math, symbol.name.removeprefix("math."))
        return Named(".".join(spelled.split(".")[-2 - spelled.endswith(".value") :]))

    try:
        return evaluate(node, value_of, lambda head: project.names.qualified(scope, head))
    except UnknownError:
        if (
            isinstance(node, ast.Call)
            and all(isinstance(item, ast.Constant) for item in node.args)
            and _is_constructor(node)
        ):
            return Named(ast.unparse(node))
        raise VariesError from None


def is_pure(project: Project, scope: Scope, head: ast.expr, depth: int = 0) -> bool:
    """Whether what a function returns follows from its arguments alone."""
    symbol = project.names.resolve(scope, head)
    if isinstance(symbol, External):
        return symbol.name.partition(".")[0] in _PURE_PACKAGES
    if not isinstance(symbol, Function) or depth > 3:
        return False
    names = (node for statement in symbol.body for node in syntax.walk(statement) if isinstance(node, ast.Name))
    return all(name.id in symbol.locals or is_pure(project, symbol, name, depth + 1) for name in names)


def _is_constructor(call: ast.Call) -> bool:
    name = syntax.last_name(call.func)
    return not call.keywords and (name[:1].isupper() or name in ("device", "dtype"))


def _is_enum(project: Project, scope: Module | Class) -> bool:
    return isinstance(scope, Class) and any(name.startswith("enum.") for name in project.hierarchy.externals(scope))


def samples(project: Project, scope: Scope, node: ast.expr) -> list[Any]:
    """Raises `UnknownError` for a strategy that we do not know."""
    if isinstance(node, ast.IfExp):
        raise VariesError
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):
        return _mixed([samples(project, scope, side) for side in (node.left, node.right)])
    if isinstance(symbol := project.names.resolve(scope, node), Variable):
        value = sole_value(symbol)
        if value is None:
            raise VariesError
        return samples(project, symbol.scope, value)
    if not isinstance(node, ast.Call):
        raise UnknownError
    call = node

    def option(position: int | None, name: str, default: Any = None) -> Any:
        given = syntax.argument(call, position, name)
        return constant(project, scope, given) if given else default

    try:
        match project.names.qualified(scope, call.func).removeprefix("hypothesis.strategies."):
            case "booleans":
                return [False, True]
            case "none":
                return [None]
            case "just":
                return _elements(project, scope, ast.List(call.args))
            case "sampled_from":
                return _elements(project, scope, syntax.argument(call, 0, "elements") or call)
            case "one_of":
                return _mixed([samples(project, scope, item) for item in call.args])
            case "integers":
                return _integers(option(0, "min_value"), option(1, "max_value"))
            case "floats":
                return _floats(option(0, "min_value"), option(1, "max_value"), option(None, "allow_nan", True))
            case "tuples":
                columns = [samples(project, scope, item) for item in call.args]
                return [
                    tuple(c[(row * (2 * i + 1) + row // len(c) * i) % len(c)] for i, c in enumerate(columns))
                    for row in range(60)
                ]
            case "text" | "binary" | "lists" | "sets" | "frozensets" | "dictionaries" as kind:
                low, high = option(None, "min_size", 0), option(None, "max_size")
                sizes = [
                    min(low + extra if high is None else low + extra % (high - low + 1), _FEW) for extra in _LENGTHS
                ]
                return _collections(project, scope, call, kind, sizes)
    except (ArithmeticError, LookupError, TypeError, ValueError):
        pass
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
    if isinstance(found, Named):
        raise UnknownError
    return list(found) or [None]


def _element(project: Project, scope: Scope, node: ast.expr) -> Any:
    try:
        return constant(project, scope, node)
    except VariesError:
        if isinstance(project.names.resolve(scope, node), Variable):
            raise
        return Named(ast.unparse(node))


def _mixed(branches: list[list[Any]]) -> list[Any]:
    size = max(map(len, branches))
    return [value for branch in branches for value in islice(cycle(branch), size)]


def _integers(low: int | None, high: int | None) -> list[int]:
    if low is not None and high is not None:
        steps = min(high - low, _FEW)
        return (
            [low + (high - low) * step // steps - step % 2 * (high - low > 2 * _FEW) for step in range(steps + 1)]
            if steps
            else [low]
        )
    if low is not None and low >= 0:
        return [low, *(low + size for size in _MAGNITUDES)]
    spread = [0, *_MAGNITUDES, *(-size for size in _MAGNITUDES)]
    start = high if high is not None and high < 0 else 0
    return [n + start for n in spread if (low is None or n >= low) and (high is None or n + start <= high)]


def _floats(low: float | None, high: float | None, allow_nan: bool) -> list[float]:
    if low is not None and high is not None:
        return [low + (high - low) * step / 40 for step in range(41)]
    spread = [0.0, 1e-9, 0.5, 1.0, math.inf, *(size * 1.1 for size in _MAGNITUDES)]
    spread += [10.0**power for power in range(12, 308, 8)]  # Hypothesis is fond of huge ones
    if low is not None:
        return [low + value for value in spread]
    if high is not None:
        return [high - value for value in spread]
    return [*spread, *(-value for value in spread), *[math.nan] * (2 * bool(allow_nan))]


def _collections(project: Project, scope: Scope, call: ast.Call, kind: str, sizes: list[int]) -> list[Any]:
    if kind in ("text", "binary"):
        texts = [((seed or "0") * size)[:size] for seed, size in zip(_TEXTS, sizes, strict=False)]
        return texts if kind == "text" else [text.encode()[: len(text)] for text in texts]
    try:
        items = samples(project, scope, call.args[0])
    except (UnknownError, IndexError):
        items = [Named(f"item {number}") for number in range(_FEW)]
    return [[items[(row * 5 + 7 * i) % len(items)] for i in range(size)] for row, size in enumerate(sizes)]
