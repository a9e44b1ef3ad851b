"""This module says which changes of a stage can be made together."""

from bisect import bisect_left, insort
from collections.abc import Hashable

from codemods.edits.draft import Draft


class Conflicts:
    def __init__(self) -> None:
        self._extents: dict[str, list[tuple[int, int]]] = {}
        self._claims: dict[Hashable, object] = {}

    def try_add(self, draft: Draft) -> bool:
        """This adds the draft, unless it touches the text of an earlier one or contradicts its claims."""
        claims = draft.claims | {
            (path, needed.bound): needed if needed.member or needed.alias else needed.bound
            for path, file in draft.files.items()
            for needed in file.imports
        }
        extents = {path: _merged(file.extents()) for path, file in draft.files.items()}
        if any(self._claims.get(key, value) != value for key, value in claims.items()):
            return False
        if any(self._overlaps(path, *extent) for path, own in extents.items() for extent in own):
            return False
        self._claims.update(claims)
        for path, own in extents.items():
            for extent in own:
                insort(self._extents.setdefault(path, []), extent)
        return True

    def _overlaps(self, path: str, start: int, end: int) -> bool:
        """The extents are disjoint, so only the last one that starts before `end` can reach this far."""
        taken = self._extents.get(path, [])
        index = bisect_left(taken, (end, -1))
        return index > 0 and start < taken[index - 1][1]


def _merged(extents: list[tuple[int, int]]) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for start, end in sorted(extents):
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged
