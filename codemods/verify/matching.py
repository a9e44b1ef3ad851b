"""This module finds what each old test has become, from its id and from what the changes declare."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from codemods.verify.results import Run


@dataclass(eq=False)
class Match:
    """The old tests together should do what the new ones do together. One side is empty for a lost or an added test."""

    olds: list[str] = field(default_factory=list)
    news: list[str] = field(default_factory=list)


def _renamed(test_id: str, renamed: Mapping[str, str], collected: Collection[str]) -> str:
    if test_id in renamed:
        return renamed[test_id]
    function, bracket, row = test_id.removesuffix("]").partition("[")
    if function not in renamed:
        cls, _, name = function.rpartition("::")
        return renamed[cls] + test_id.removeprefix(cls) if cls in renamed and name else test_id
    new, _, new_row = renamed[function].removesuffix("]").partition("[")
    parts = row.split("-") if bracket else []  # The new row's id goes among those of other marks and of fixtures.
    options = [
        f"{new}[{'-'.join([*parts[:at], *filter(None, [new_row]), *parts[at:]])}]" for at in range(len(parts) + 1)
    ]
    return next((option for option in options if option in collected), options[0])


def _row_parts(test_id: str) -> set[str]:
    return set(filter(None, test_id.removesuffix("]").partition("[")[2].split("-")))


def _source_of(test_id: str, after: Run, sources: Collection[str]) -> str:
    """A declared id may name a row that the runner spells otherwise."""
    if test_id in after.tests:
        return after.tests[test_id].source
    function = test_id.partition("[")[0]
    ends = [hit.start() for hit in re.finditer(r"_?\d+(_|$)", function) if hit.start() > function.rfind("::")]
    return next((name for name in [function, *(function[:end] for end in ends)] if name in sources), function)


def match_by_name(before: Run, after: Run, renamings: Sequence[Mapping[str, str]], *, by_hand: bool) -> list[Match]:
    """The renamings are applied in turn. Whatever is left over is in a match with one empty side."""
    matches = {test: Match(news=[test]) for test in after.tests}
    rows: dict[str, list[Match]] = {}
    for test, match in matches.items():
        rows.setdefault(after.tests[test].source, []).append(match)
    stranded: dict[str, list[str]] = {}
    declared: set[str] = set()
    for old, collected in before.tests.items():
        new, source = old, collected.source
        for renamed in renamings:
            new, source = _renamed(new, renamed, after.tests), _renamed(source, renamed, after.tests)
        target = _source_of(new if new in matches or new != old else source, after, rows)
        if (new, source) != (old, collected.source):
            declared.add(target)
        if new in matches:
            matches[new].olds.append(old)
        else:
            stranded.setdefault(target, []).append(old)
    lost = []
    for source, olds in stranded.items():
        free = [match for match in rows.get(source, ()) if not match.olds]
        is_edited = bool(before.tests[olds[0]].edited)
        if is_edited and not by_hand:
            declared.add(source)
        if is_edited and source not in declared:
            # A person who edits a table may swap one case for another. Such rows must be recognised by their work.
            unmatched = olds
        else:
            unmatched = _match_rows(before, after, olds, free, may_split=source in declared)
        lost += [Match(olds=[old]) for old in unmatched]
    for source in declared & rows.keys():
        firsts = [match for match in rows[source] if match.olds]
        _add_further_rows(firsts, [match for match in rows[source] if not match.olds])
    return [match for match in [*matches.values(), *lost] if match.olds or match.news]


def _match_rows(before: Run, after: Run, olds: list[str], free: list[Match], *, may_split: bool) -> list[str]:
    """The ids of these rows are not as declared, or hold an address or a time. The result is the rows that are lost."""
    if len(free) == len(olds):
        free = sorted(free, key=lambda match: _likeness(after, match.news[0]))
        for old, match in zip(sorted(olds, key=lambda old: _likeness(before, old)), free, strict=True):
            match.olds.append(old)
        return []
    if not may_split or len(free) < len(olds):
        return olds
    lost = []
    for old in sorted(olds, key=lambda old: -len(_row_parts(old))):
        if first := next((m for m in free if not m.olds and _row_parts(old) <= _row_parts(m.news[0])), None):
            first.olds.append(old)
        else:
            lost.append(old)
    return lost


def _likeness(run: Run, test: str) -> tuple[str, int]:
    """Rows are paired in their order, among those that did the same. Runners order them differently."""
    result = run.results.get(test)
    return (result.outcome or "", 0 if result.generated else result.checks) if result else ("", 0)


def _add_further_rows(firsts: Sequence[Match], others: Iterable[Match]) -> None:
    """A loop becomes several rows, of which a change declares the first. A fixture may repeat them all."""
    for other in others:
        parts = _row_parts(other.news[0])
        fitting = [first for first in firsts if _row_parts(first.olds[0]) <= parts]
        if fitting:
            max(fitting, key=partial(_closeness, parts)).news.append(other.news.pop())


def _closeness(parts: set[str], first: Match) -> tuple[int, int]:
    """Copies that were folded had no rows, so only the ids of their new rows tell them apart."""
    return len(_row_parts(first.olds[0])), len(parts & _row_parts(first.news[0]))
