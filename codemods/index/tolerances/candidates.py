"""These functions pick, from the text alone, the methods whose tolerances are worth working out.

They may pick too many, and so decide nothing about safety.
"""

import re
from collections import Counter
from collections.abc import Hashable
from itertools import filterfalse

from codemods.index.memo import by_text, remembered
from codemods.index.module import Class, Function

_NUMBER = re.compile(r"(?:[<=,]) ?((?:\d*+\.)?\d++(?:[eE]-?\d+)?)(?=[,)\s])")
_MAY_COMPARE = re.compile(r"tol|delta|places|decimal|lmost|lose|approx|Less|Greater|<|max_diff")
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
    if not ("e-" in text or _MAY_COMPARE.search(text) or any(word in text for word in extra_keywords)):
        return frozenset()
    found: set[float] = set()
    for line in text.splitlines(True):
        if numbers := _NUMBER.findall(line):
            found.update(map(float, numbers if _MAY_COMPARE.search(line) else filterfalse(str.isdecimal, numbers)))
    return frozenset(found)


@by_text
def outline_without_tolerances(method: Function) -> Hashable:
    """Copies that differ only in tolerances read the same attributes in the same order."""
    return "".join(_ATTRIBUTE.findall(_COMMENT.sub("", method.body_text)))
