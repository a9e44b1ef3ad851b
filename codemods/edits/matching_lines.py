"""This module lines up two versions of a file. `difflib` alone takes quadratic time on a long one with many edits."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Sequence
from difflib import Match, SequenceMatcher
from typing import Generic, TypeVar

Line = TypeVar("Line", bound=Hashable)
_LONG = 3000  # A file of more lines is cut into pieces.


class LineMatcher(SequenceMatcher, Generic[Line]):  # type: ignore[type-arg]
    """As in a patience diff, a long file is cut at the lines that stand exactly once in each version."""

    def __init__(self, old: Sequence[Line], new: Sequence[Line]) -> None:
        super().__init__(None, old, new)
        self._old, self._new = old, new

    def get_matching_blocks(self) -> list[Match]:
        old, new = self._old, self._new
        if max(len(old), len(new)) <= _LONG:
            return super().get_matching_blocks()
        blocks: list[Match] = []
        old_start = new_start = 0
        for old_end, new_end in [*_anchors(old, new), (len(old), len(new))]:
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


def _anchors(old: Sequence[Line], new: Sequence[Line]) -> list[tuple[int, int]]:
    """The result has both places of as many unique lines as keep their order."""
    in_old, in_new = Counter(old), Counter(new)
    new_place = {line: place for place, line in enumerate(new) if in_old[line] == in_new[line] == 1}
    pairs = [(place, new_place[line]) for place, line in enumerate(old) if line in new_place]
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
