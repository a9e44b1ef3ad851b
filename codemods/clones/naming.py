"""These functions take names apart into words, and find what a group of names has in common."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import accumulate

# A 2 that stands for "to" joins two words, as in `str2bool` and `Img2Img`. In `Bz2Compression` it ends the first.
_TO = r"2(?:[a-z]{2,}|(?:Audio|Image|Img|Seq|Text|Vec|Video)(?![a-z]))"
_WORD = re.compile(rf"[A-Z]+(?![a-z])\d*|[A-Za-z][a-z]*(?:{_TO}|\d*)|\d+[A-Za-z]?(?![a-z])|\d+")


@cache
def _words(name: str) -> Sequence[str]:
    return _WORD.findall(name)


@cache
def words_in(name: str) -> tuple[str, ...]:
    """The words are in lower case."""
    return tuple(word.lower() for word in _words(name))


def snake_case(name: str) -> str:
    return "_".join(words_in(name))


def camel_case(words: Iterable[str]) -> str:
    return "".join(word[:1].upper() + word[1:] for word in words)


def common_words(names: Sequence[str], noise: Iterable[str] = ()) -> list[str]:
    """The result holds the words that all the names have or begin with, in the order of the first."""
    return list(_common_words(tuple(names), frozenset(noise)))


@cache
def _common_words(names: tuple[str, ...], noise: frozenset[str]) -> list[str]:
    split = [_words(name) for name in names]
    first, last = min(names), max(names)  # What these two begin with, all do.
    same = next((index for index, letter in enumerate(first) if letter != last[index]), len(first))
    prefix = first[:same].replace("_", "")
    shared = set(map(str.lower, split[0])).intersection(*(map(str.lower, words) for words in split[1:]))
    opening = [word for word, start in zip(split[0], accumulate(split[0]), strict=True) if prefix.startswith(start)]
    shared = (shared | {word.lower() for word in opening}) - noise
    return list(dict.fromkeys(word for word in split[0] if word.lower() in shared))
