"""This module lines up two versions of a file. `difflib` alone takes quadratic time on a long one with many edits."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from difflib import Match, SequenceMatcher
from itertools import pairwise
from typing import Generic, TypeVar

Line = TypeVar("Line", bound=Hashable)
_LONG = 3000  # A file of more lines is cut into pieces.
_FEW = 20  # With more lines unmatched, a second way to line them up is tried.


class LineMatcher(SequenceMatcher, Generic[Line]):  # type: ignore[type-arg]
    """As in a patience diff, a long file is cut at the lines that stand exactly once in each version."""

    def __init__(self, old: Sequence[Line], new: Sequence[Line]) -> None:
        super().__init__(None, old, new)
        self._old, self._new = old, new

    def get_matching_blocks(self) -> list[Match]:
        old, new = self._old, self._new
        if max(len(old), len(new)) > _LONG:
            return _in_pieces(old, new, _cuts(old, new))
        blocks = super().get_matching_blocks()
        if min(len(old), len(new)) - _matched(blocks) <= _FEW:
            return blocks
        # The longest match may pair a class with its twin, and so show untouched code as moved.
        return max(blocks, _in_pieces(old, new, _common_ends(old, new)), key=_matched)


def _matched(blocks: list[Match]) -> int:
    return sum(block.size for block in blocks)


def _common_ends(old: Sequence[Line], new: Sequence[Line]) -> list[tuple[int, int]]:
    """The cuts stand after the lines with which both versions begin, and before those with which both end."""
    most = min(len(old), len(new))
    head = next((n for n in range(most) if old[n] != new[n]), most)
    tail = next((n for n in range(most - head) if old[-1 - n] != new[-1 - n]), most - head)
    return [(head, head), (len(old) - tail, len(new) - tail), (len(old), len(new))]


def _in_pieces(old: Sequence[Line], new: Sequence[Line], cuts: Iterable[tuple[int, int]]) -> list[Match]:
    blocks: list[Match] = []
    old_start = new_start = 0
    for old_end, new_end in cuts:
        piece = SequenceMatcher(None, old[old_start:old_end], new[new_start:new_end])
        for block in piece.get_matching_blocks()[:-1]:
            _append(blocks, Match(old_start + block.a, new_start + block.b, block.size))
        old_start, new_start = old_end, new_end
    return [*blocks, Match(len(old), len(new), 0)]


def _append(blocks: list[Match], block: Match) -> None:
    """A block that continues the last one is joined to it."""
    if blocks and (blocks[-1].a + blocks[-1].size, blocks[-1].b + blocks[-1].size) == (block.a, block.b):
        blocks[-1] = Match(blocks[-1].a, blocks[-1].b, blocks[-1].size + block.size)
    else:
        blocks.append(block)


def _cuts(old: Sequence[Line], new: Sequence[Line]) -> Iterator[tuple[int, int]]:
    """Where copies were merged, a long stretch may have no unique line. It is cut where each line first stands."""
    in_old, in_new = Counter(old), Counter(new)
    unique = {line for line in in_old if in_old[line] == in_new[line] == 1}
    for (i, j), (k, m) in pairwise([(0, 0), *_anchors(old, new, unique), (len(old), len(new))]):
        if max(k - i, m - j) > _LONG:
            shared = set(old[i:k]).intersection(new[j:m])
            yield from ((i + a, j + b) for a, b in _anchors(old[i:k], new[j:m], shared))
        yield k, m


def _anchors(old: Sequence[Line], new: Sequence[Line], lines: set[Line]) -> list[tuple[int, int]]:
    """The result has the first place in each version of as many of the lines as keep their order."""
    old_place, new_place = ({line: n for n, line in reversed([*enumerate(text)])} for text in (old, new))
    pairs = sorted((old_place[line], new_place[line]) for line in lines)
    ends: list[tuple[int, int]] = []  # For each length, this has the lowest pair that ends a rising run so long.
    before: dict[tuple[int, int], tuple[int, int] | None] = {}
    for pair in pairs:
        length = bisect_left(ends, pair[1], key=lambda end: end[1])
        before[pair] = ends[length - 1] if length else None
        ends[length : length + 1] = [pair]
    run = ends[-1:]
    while run and (earlier := before[run[-1]]):
        run.append(earlier)
    return run[::-1]
