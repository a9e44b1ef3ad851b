"""This module finds a comparison that lets more pass than it did."""

from collections import Counter

from codemods.verify.results import Result

Tolerance = tuple[float, float]
_EXACT = (0.0, 0.0)


def _counted(result: Result) -> Counter[Tolerance]:
    found: Counter[Tolerance] = Counter()
    for relative, absolute, times in result.tolerances:
        # One tolerance is computed in different ways, and `approx` has a floor that no one means.
        is_floor = relative and absolute <= 1e-12
        tolerance = (float(f"{relative:.6g}"), 0.0 if is_floor else float(f"{absolute:.6g}"))
        found[tolerance] = 1 if result.generated else found[tolerance] + int(times)
    return found


def _in_words(tolerance: Tolerance) -> str:
    parts = [f"{kind} {value:g}" for kind, value in zip(("rtol", "atol"), tolerance, strict=True) if value]
    return " and ".join(parts) or "exact"


def loosened(old: Result, new: Result) -> str | None:
    """Each new tolerance is set against the tightest old one that is left and is at least as loose."""
    was, now = _counted(old), _counted(new)
    gone, come = was - now, now - was
    del come[_EXACT]
    for tolerance in sorted(come, reverse=True):
        for earlier in sorted(gone):
            if earlier[0] >= tolerance[0] and earlier[1] >= tolerance[1]:
                paired = min(gone[earlier], come[tolerance])
                gone[earlier] -= paired
                come[tolerance] -= paired
    gone, come = +gone, +come
    # An exact comparison has forms that we do not know, so its loss counts only if no check was added.
    if come.total() <= new.checks - old.checks:
        del gone[_EXACT]
    if not gone or not come:
        return None
    return f"has a looser tolerance: {_in_words(max(gone))} before, and {_in_words(max(come))} after"
