"""This works out how much a comparison lets pass, as a relative and an absolute tolerance."""

from __future__ import annotations

import ast
import functools
import inspect
import re
from typing import Any

EXACT = (0.0, 0.0)
_signature = functools.lru_cache(maxsize=32)(inspect.signature)
_APPROXIMATE = re.compile(
    r"approx|(all|is)close|assert(?!_?[nN]ot).*([cC]lose|[aA]lmost|[nN]ear).*|assert_(frame|series|index|extension_array)_equal"
)
_EXACT_CHECK = re.compile(r"assert(_array_|_|List|Dict|Tuple|Set|Sequence)?[eE]qual")
_NAMES_A_BOUND = re.compile(r"tol|eps|delta|diff|thresh|precision", re.IGNORECASE)
_RELATIVE, _ABSOLUTE = ("rtol", "rel_tol", "rel"), ("atol", "abs_tol", "abs", "delta", "tol")
# torch.testing.assert_close chooses by the type of its arguments.
_TORCH_DEFAULTS = {
    "float16": (1e-3, 1e-5),
    "bfloat16": (1.6e-2, 1e-5),
    "float32": (1.3e-6, 1e-5),
    "float64": (1e-7, 1e-7),
}


def is_approximate(name: str) -> bool:
    return bool(_APPROXIMATE.fullmatch(name))


def _name(node: ast.AST) -> str:
    return str(getattr(node, "attr", getattr(node, "id", "")))


def stated_tolerance(check: ast.expr) -> tuple[Any, ...]:
    """The result is a keyword and its value, where the text of a check shows its tolerance. It is empty otherwise."""
    if isinstance(check, ast.Call) and _name(check.func) == "assertTrue" and check.args:
        check = check.args[0]
    if isinstance(check, ast.Compare) and len(check.ops) == 1:
        sides = [check.left, *check.comparators]
        is_equality, is_bound = isinstance(check.ops[0], ast.Eq), isinstance(check.ops[0], (ast.Lt, ast.LtE))
    elif isinstance(check, ast.Call) and len(check.args) > 1:
        sides, name = check.args[:2], _name(check.func)
        is_equality, is_bound = bool(_EXACT_CHECK.fullmatch(name)), name in ("assertLess", "assertLessEqual")
    else:
        return ()
    if is_bound and _is_a_stated_number(sides[1]):
        return "bound", sides[1]
    calls = [side for side in sides if isinstance(side, ast.Call)]
    if not is_equality or any(is_approximate(_name(call.func)) for call in calls):
        return ()
    for call in calls:
        if _name(call.func) == "round" and len(call.args) == 2 and isinstance(call.args[1], ast.Constant):
            return "places", call.args[1]
    return "abs", 0


def _is_a_stated_number(node: ast.expr) -> bool:
    """Only such an expression may be evaluated once more. Another bound may be a time or a result."""
    if isinstance(node, ast.Attribute) and not isinstance(node.value, ast.Name):
        return False
    return isinstance(node, ast.Constant) or bool(_NAMES_A_BOUND.search(_name(node)))


def tolerance_of_call(name: str, function: Any, args: Any, kwargs: dict[str, Any]) -> tuple[float, float] | None:
    try:
        bound = _signature(function).bind(*args, **kwargs)
        bound.apply_defaults()
        given = {**bound.arguments, **kwargs}
    except (TypeError, ValueError):  # The functions of PyTorch that are written in C have no signature.
        given = {**dict(zip(("rtol", "atol"), args[2:])), **kwargs}
    values = {key: value for key, value in given.items() if isinstance(value, (int, float))}
    if name == "approx":
        return values.get("rel", 0.0 if "abs" in values else 1e-6), values.get("abs", 1e-12)
    if name in ("allclose", "isclose") or name.endswith("_equal"):
        if given.get("check_exact") is True:
            return EXACT
        if "decimal" not in values and "rel_tol" not in values:
            values = {"rtol": 1e-5, "atol": 1e-8, **values}
    if "places" in given and "delta" not in values:
        values.setdefault("places", 7)
    if name == "assert_close" and args and "rtol" not in values:
        return _TORCH_DEFAULTS.get(str(getattr(args[0], "dtype", "")).rpartition(".")[2])
    return tolerance_of(values)


def tolerance_of(values: dict[str, Any]) -> tuple[float, float] | None:
    numbers = {key: value for key, value in values.items() if isinstance(value, (int, float)) and value == value}
    if "bound" in numbers:
        return (0.0, float(numbers["bound"])) if 0 < numbers["bound"] < 1 else None
    if "places" in numbers:
        return 0.0, 0.5 * 10.0 ** -numbers["places"]
    if "decimal" in numbers:
        return 0.0, 1.5 * 10.0 ** -numbers["decimal"]
    relative, absolute = ([numbers[key] for key in keys if key in numbers] for keys in (_RELATIVE, _ABSOLUTE))
    return (float(sum(relative)), float(sum(absolute))) if relative or absolute else None
