"""This module finds a check that is gone, or that accepts more errors than it did."""

import difflib
from collections import Counter
from collections.abc import Mapping

from codemods.verify.results import MESSAGE_SITE, Result

Errors = frozenset[tuple[str, ...]]  # Each error is the name of its class, followed by those of its bases.
_MOST_REWRITTEN = 30  # Each rewritten check is compared with each one that is gone.
_LONGEST_CHECK = 80


def _expected(result: Result) -> Counter[Errors]:
    found: Counter[Errors] = Counter()
    for errors, times in result.expected:
        found[frozenset(map(tuple, errors))] += times
    return found


def _accepts(wide: Errors, narrow: Errors) -> bool:
    return all(any(other[0] in error for other in wide) for error in narrow)


def _in_words(errors: Errors) -> str:
    return " or ".join(sorted(error[0] for error in errors))


def widened(old: Result, new: Result) -> str | None:
    was, now = _expected(old), _expected(new)
    for narrow in was - now:
        for wide in now - was:
            if _accepts(wide, narrow) and not _accepts(narrow, wide):
                return f"now accepts {_in_words(wide)}, where it expected {_in_words(narrow)} before"
    return None


def _written(result: Result, texts: Mapping[str, str]) -> Counter[str]:
    found: Counter[str] = Counter()
    for site in result.sites:
        place = site.removesuffix(MESSAGE_SITE)
        if text := texts.get(place):
            shown = f"`{text[:_LONGEST_CHECK]}...`" if len(text) > _LONGEST_CHECK + 3 else f"`{text}`"
            found[shown if place == site else f"the pattern in {shown}"] += 1
    return found


def dropped(old: Result, new: Result, old_texts: Mapping[str, str], new_texts: Mapping[str, str]) -> list[str]:
    """A check with a new text is taken for a rewriting of the old one that is most like it."""
    was, now = _written(old, old_texts), _written(new, new_texts)
    gone, come = list((was - now).elements()), list((now - was).elements())
    if len(come) >= len(gone) or len(come) > _MOST_REWRITTEN or (new.sites and not now):
        return []
    for text in come:
        gone.remove(difflib.get_close_matches(text, gone, n=1, cutoff=0)[0])
    return gone
