"""This module writes `assertAlmostEqual` and its opposite.

unittest accepts any two values that are equal, and rounds the difference of any others.
"""

import ast
import math
from fractions import Fraction

from codemods.transforms.pytest_asserts.code import NewCode
from codemods.transforms.pytest_asserts.methods import KeptError, argument_values
from codemods.transforms.pytest_asserts.values import (
    imports_any,
    is_finite_number,
    is_literal,
    number_in,
    only_describes,
    origin,
)

_DEFAULT_PLACES = 7
# `pytest.approx` compares each item of an array, which unittest refuses to do.
_ARRAY_LIBRARIES = frozenset({"cupy", "jax", "numpy", "pandas", "scipy", "tensorflow", "torch", "xarray"})


def almost_equal(
    code: NewCode,
    first: ast.expr,
    second: ast.expr,
    *,
    is_negated: bool,
    places: ast.expr | None = None,
    delta: ast.expr | None = None,
) -> str:
    file = code.file
    bound = delta or places
    if (places and delta) or (bound and number_in(places) is None and not _is_given(code, bound)):
        raise KeptError("no-exact-form", "The tolerance may be None, or `places` and `delta` are both given.")
    has_number = is_finite_number(file, first) or is_finite_number(file, second)
    if has_number and not is_negated and not imports_any(file, *_ARRAY_LIBRARIES):
        actual, expected = (first, second) if is_finite_number(file, second) else (second, first)
        tolerance = code.hole(delta) if delta else _half_unit(code, expected, places)
        if tolerance:
            return f"{code.hole(actual)} == {code.imported('pytest.approx')}({code.hole(expected)}, abs={tolerance})"
    # A `Decimal` may equal a float, from which it cannot be subtracted.
    needs_equality = not has_number or imports_any(file, "decimal")
    if not needs_equality:
        left, right = code.hole(first), code.hole(second)
    else:
        left, right = code.reusable(first, "actual"), code.reusable(second, "expected", "other")
    distance = f"{code.builtin('abs')}({left} - {right})"
    if delta:
        condition = f"{distance} {'>' if is_negated else '<='} {code.hole(delta)}"
    else:
        digits = code.hole(places) if places else _DEFAULT_PLACES
        condition = f"{code.builtin('round')}({distance}, {digits}) {'!=' if is_negated else '=='} 0"
    if not needs_equality:
        return condition
    return f"not ({left} == {right}) and {condition}" if is_negated else f"{left} == {right} or {condition}"


def _is_given(code: NewCode, bound: ast.expr) -> bool:
    """This tells whether the tolerance is known to be neither None, which means the default, nor negative."""
    file, node = origin(code.file, bound)
    if (definition := file.definition(node)) and (owner := definition.owner):  # Every subclass may set its own.
        members = (cls.member(definition.name) for cls in (owner, *owner.subclasses))
        return all((number_in(getattr(member and member.node, "value", None)) or 0) > 0 for member in members)
    if isinstance(node, ast.Call):
        return file.refers_to(node.func, "datetime.timedelta", "decimal.Decimal") and all(
            is_literal(part) and not isinstance(part, ast.UnaryOp) for part in argument_values(node)
        )
    if isinstance(node, ast.BinOp):
        return only_describes(node) and all(_is_given(code, side) for side in (node.left, node.right))
    return (value := number_in(node)) is not None and value >= 0


def _half_unit(code: NewCode, expected: ast.expr, places: ast.expr | None) -> str:
    """The result is the largest difference that rounds to zero, if `abs=` can say exactly that.

    The float 0.005 is a little more than five thousandths, so it rounds up. That matters only if some float lies at
    that very distance from the expected one.
    """
    digits = number_in(places) if places else _DEFAULT_PLACES
    if not isinstance(digits, int) or not 0 <= digits <= 300:
        return ""
    text = f"5e-{digits + 1}" if digits > 3 else f"0.{'0' * digits}5"
    bound, value = float(text), number_in(origin(code.file, expected)[1])
    if Fraction(bound) <= Fraction(text):
        return text
    if value is None:
        return ""
    edges = (value - bound, value + bound)
    nearby = [math.nextafter(edge, toward) for edge in edges for toward in (-math.inf, edge, math.inf)]
    return "" if any(abs(other - value) == bound for other in nearby) else text
