"""These tables say what a tolerance is in each library's comparisons."""

from collections.abc import Collection
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Tolerance:
    name: str
    position: int | None  # None if it is keyword-only, or its position has changed between versions
    default: str | None  # as code; None where nothing can be written that equals leaving it out
    needs: str | None = None  # another tolerance that must be given along with it


Signature = tuple[Tolerance, ...]


def _relative_and_absolute(position: int | None, rtol: str | None, atol: str | None) -> Signature:
    return Tolerance("rtol", position, rtol), Tolerance("atol", position and position + 1, atol)


def _both_or_neither(position: int | None) -> Signature:
    return Tolerance("rtol", position, "None", "atol"), Tolerance("atol", position and position + 1, "None", "rtol")


_ALLCLOSE = _relative_and_absolute(2, "1e-05", "1e-08")
_UNITTEST = (Tolerance("places", 2, "None"), Tolerance("delta", 4, "None"))
_PANDAS = _relative_and_absolute(None, None, None)  # stating one turns `check_exact` off

FUNCTIONS: dict[str, Signature] = {
    "math.isclose": (Tolerance("rel_tol", None, "1e-09"), Tolerance("abs_tol", None, "0.0")),
    "cmath.isclose": (Tolerance("rel_tol", None, "1e-09"), Tolerance("abs_tol", None, "0.0")),
    "pytest.approx": (Tolerance("rel", 1, "None"), Tolerance("abs", 2, "None")),
    "numpy.allclose": _ALLCLOSE,
    "numpy.isclose": _ALLCLOSE,
    "numpy.testing.assert_allclose": _relative_and_absolute(2, "1e-07", "0"),
    "numpy.testing.assert_almost_equal": (Tolerance("decimal", 2, "7"),),
    "numpy.testing.assert_array_almost_equal": (Tolerance("decimal", 2, "6"),),
    "torch.allclose": _ALLCLOSE,
    "torch.isclose": _ALLCLOSE,
    "torch.testing.assert_close": _both_or_neither(None),
    "torch.testing.assert_allclose": _both_or_neither(2),
    "jax.numpy.allclose": _ALLCLOSE,
    "jax.numpy.isclose": _ALLCLOSE,
    "tensorflow.debugging.assert_near": _relative_and_absolute(2, "None", "None"),
    "pandas.testing.assert_frame_equal": _PANDAS,
    "pandas.testing.assert_series_equal": _PANDAS,
    "pandas.testing.assert_index_equal": _PANDAS,
    "pandas.testing.assert_extension_array_equal": _PANDAS,
}
# Methods of `self` that the project does not define.
METHODS: dict[str, Signature] = {
    "assertAlmostEqual": _UNITTEST,
    "assertNotAlmostEqual": _UNITTEST,
    # TensorFlow's defaults are 1e-06, but JAX and Keras have methods of this name with others.
    "assertAllClose": _relative_and_absolute(None, None, None),
    "assertAllCloseAccordingToType": _relative_and_absolute(None, None, None),
}
BOUND = "bound"  # the kind of the limit in `assert diff < 1e-4`
WHOLE_NUMBERS = frozenset({"places", "decimal"})
EXCLUSIVE = {"places": "delta", "delta": "places"}


def method_signature(name: str, unresolved_bases: Collection[str]) -> Signature:
    """A base that we cannot read may have other defaults: Twisted rounds to a whole number for `places=None`."""
    if name == "assertAllClose" and set(unresolved_bases) == {"tensorflow.test.TestCase"}:
        return _relative_and_absolute(2, "1e-06", "1e-06")
    return tuple(replace(item, default=None) for item in METHODS[name]) if unresolved_bases else METHODS[name]
