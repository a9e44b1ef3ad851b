"""These functions pick, from the text alone, the methods whose tolerances are worth working out.

They may pick too many, and so decide nothing about safety.
"""

import re
from collections import Counter
from collections.abc import Hashable

from codemods.index.memo import by_text, remembered
from codemods.index.module import Class, Function

_NUMBER = re.compile(r"(?:[<=,]) ?((?:\d*+\.)?\d++(?:[eE]-?\d+)?)(?=[,)\s])")
_FRACTION = re.compile(r"(?:[<=,]) ?(\d*+\.\d++(?:[eE]-?\d+)?|\d++[eE]-?\d+)(?=[,)\s])")
_OF_COMPARISONS = ("tol", "delta", "places", "decimal", "lmost", "lose", "approx", "Less", "Greater", "<", "max_diff")
_ATTRIBUTE = re.compile(r"\.[^\W\deE]\w*")
_COMMENT = re.compile(r"#.*")


@remembered
def may_repeat_a_tolerance(cls: Class, times: int, extra_keywords: tuple[str, ...]) -> bool:
    methods = cls.functions if len(cls.functions) >= times else ()
    counts = Counter(number for method in methods for number in _numbers_in(method, extra_keywords))
    return any(count >= times for count in counts.values())


@by_text
def _numbers_in(method: Function, extra_keywords: tuple[str, ...]) -> frozenset[float]:
    text = method.text
    words = [word for word in _OF_COMPARISONS if word in text]
    if not (words or "e-" in text or any(word in text for word in extra_keywords)):
        return frozenset()
    comparing = "".join(line for line in text.splitlines(True) for word in words if word in line)
    return frozenset(map(float, {*_FRACTION.findall(text), *_NUMBER.findall(comparing)}))


@by_text
def outline_without_tolerances(method: Function) -> Hashable:
    """Copies that differ only in tolerances read the same attributes in the same order."""
    return "".join(_ATTRIBUTE.findall(_COMMENT.sub("", method.body_text)))
