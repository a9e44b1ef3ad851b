"""A rule's changes can be dealt out to several smaller pull requests."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

_LONGEST_OWNERS = 60


@dataclass(frozen=True)
class Splitter:
    owners_of: Callable[[str], Sequence[str]] | None = None
    max_files: int | None = None

    def parts(self, groups: Iterable[Sequence[str]]) -> Iterator[tuple[str, frozenset[str]]]:
        """Yield each part's name and files. The files of one group, which one change edits, stay together."""
        by_owners: dict[str, list[set[str]]] = {}
        for unit in sorted(_joined(groups), key=min):
            parts = by_owners.setdefault(self._owners_name(min(unit)), [set()])
            if self.max_files and parts[-1] and len(parts[-1] | unit) > self.max_files:
                parts.append(set())
            parts[-1] |= unit
        for owners, parts in by_owners.items():
            for number, files in enumerate(parts, 1):
                suffix = str(number) if len(parts) > 1 else ""
                yield "-".join(filter(None, [owners, suffix])), frozenset(files)

    def _owners_name(self, path: str) -> str:
        if not self.owners_of:
            return ""
        words = re.findall(r"[A-Za-z0-9]+", " ".join(self.owners_of(path)))
        return "-".join(words).lower()[:_LONGEST_OWNERS] or "unowned"


def _joined(groups: Iterable[Sequence[str]]) -> list[set[str]]:
    """Join the groups that share a file."""
    units: list[set[str]] = []
    for group in filter(None, groups):
        overlapping = [unit for unit in units if not unit.isdisjoint(group)]
        units = [unit for unit in units if unit.isdisjoint(group)]
        units.append(set(group).union(*overlapping))
    return units
