"""A review can show a change in three ways. A long diff leads with the result, and folds the removed copies."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from itertools import groupby

from codemods.ui.console import count
from codemods.ui.numbered import DEFINITION, FOLD, HUNK, Row, hunks_of
from codemods.workspace.snapshot import FileEdit

_LONGEST_UNFOLDED = 26  # With its heading, a diff of this many rows fits a window of 40 lines.
_SHORTEST_FOLD = 4
_MOST_NAMES = 4


class View(Enum):
    FOLDED = auto()
    WHOLE = auto()
    RESULT = auto()


def rows_of(edits: Sequence[FileEdit], view: View = View.FOLDED) -> list[Row]:
    whole = [row for edit in edits for row in _file(edit, edits, hunks_of(edit))]
    if view is View.WHOLE or (view is View.FOLDED and len(whole) <= _LONGEST_UNFOLDED):
        return whole
    result = max((hunk for edit in edits for hunk in hunks_of(edit)), key=_added, default=[])
    rows: list[Row] = []
    for edit in sorted(edits, key=lambda edit: not any(hunk is result for hunk in hunks_of(edit))):
        hunks = sorted(hunks_of(edit), key=lambda hunk: hunk is not result)
        if view is View.FOLDED:
            rows += _file(edit, edits, [_folded(hunk, has_context=hunk is result) for hunk in hunks])
        elif added := [[row for row in hunk if row.mark != "-"] for hunk in hunks if _added(hunk)]:
            rows += _file(edit, edits, added)
    return rows or [Row("", ""), Row("dim", "This change only removes lines.")]


def _added(hunk: list[Row]) -> int:
    return sum(row.mark == "+" for row in hunk)


def _file(edit: FileEdit, edits: Sequence[FileEdit], hunks: list[list[Row]]) -> list[Row]:
    heading = edit.path + (" (new file)" if edit.before is None else "")
    heading += f" (one of {len(edits)} files)" if len(edits) > 1 else ""
    rows = [Row("", ""), Row("bold underline", heading, path=edit.path)]
    for number, hunk in enumerate(hunks):
        if number and hunk[0].mark not in (HUNK, FOLD):  # The top of the file has come after the result.
            rows.append(Row(HUNK, ""))
        rows += hunk
    return rows


def _folded(hunk: list[Row], *, has_context: bool) -> list[Row]:
    """Only the hunk that holds the result keeps the unchanged lines around it."""
    place = hunk[0].text if hunk[0].mark == HUNK else ""
    if not has_context or not _added(hunk):
        removed = [row for row in hunk if row.mark == "-"]
        if not _added(hunk) and len(removed) >= _SHORTEST_FOLD:
            return [_fold(removed, _owner(hunk) or _name_in(place))]
        hunk = [row for row in hunk if row.mark != " " and row.text.strip()] or hunk
    return list(_with_folds(hunk))


def _with_folds(rows: list[Row]) -> Iterator[Row]:
    """A fold comes after the lines that replace it."""
    for is_changed, group in groupby(rows, key=lambda row: row.mark in ("+", "-")):
        run = list(group)
        removed = [row for row in run if row.mark == "-"]
        # A line that was only edited stays beside its new form, unless it is part of a removed copy.
        if is_changed and sum(row.partner is None for row in removed) >= _SHORTEST_FOLD:
            yield from (row for row in run if row.mark == "+")
            yield _fold(removed, "")
        else:
            yield from run


def _name_in(line: str) -> str:
    match = DEFINITION.match(line)
    return match[1] if match else ""


def _owner(hunk: list[Row]) -> str:
    """The result names the class whose first line is in view above the first removed line."""
    first = next(index for index, row in enumerate(hunk) if row.mark == "-")
    return next((_name_in(row.text) for row in reversed(hunk[:first]) if row.text.startswith("class ")), "")


def _fold(removed: list[Row], owner: str) -> Row:
    names = list(dict.fromkeys(filter(None, (_name_in(row.text) for row in removed))))
    if len(names) > _MOST_NAMES:
        names[_MOST_NAMES - 1 :] = [f"and {len(names) - _MOST_NAMES + 1} more"]
    text = f"{count(len(removed), 'line')} removed at {removed[0].old}"
    text += f" in {owner}" if owner else ""
    return Row(FOLD, f"{text}: {', '.join(names)}" if names else text)
