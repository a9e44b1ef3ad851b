"""A review can show a change in three ways. A long diff leads with the result, and folds the removed copies."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from enum import Enum, auto
from itertools import groupby, takewhile

from codemods.model import count
from codemods.ui.numbered import DEFINITION, FOLD, HUNK, Row, hunks_of, replaced_words
from codemods.workspace.snapshot import FileEdit

_LONGEST_UNFOLDED = 26  # With its heading, a diff of this many rows fits a window of 40 lines.
_SHORTEST_FOLD = 4
_MOST_NAMES = 4
_MOST_REPEATS = 2


class View(Enum):
    FOLDED = auto()
    WHOLE = auto()
    RESULT = auto()


def rows_of(edits: Sequence[FileEdit], view: View = View.FOLDED) -> list[Row]:
    whole = [row for edit in edits for row in _file(edit, edits, hunks_of(edit))]
    if view is View.WHOLE or (view is View.FOLDED and len(whole) <= _LONGEST_UNFOLDED):
        return whole
    result = max((hunk for edit in edits for hunk in hunks_of(edit)), key=_new_lines, default=[])
    rows: list[Row] = []
    repeats = _Repeats()
    for edit in sorted(edits, key=lambda edit: not any(hunk is result for hunk in hunks_of(edit))):
        hunks = sorted(hunks_of(edit), key=lambda hunk: hunk is not result)
        if view is View.FOLDED:
            folded = [_folded(hunk, has_context=hunk is result) for hunk in hunks]
            rows += _file(edit, edits, repeats.folded(folded))
        elif added := [[row for row in hunk if row.mark != "-"] for hunk in hunks if _added(hunk)]:
            rows += _file(edit, edits, added)
    return rows or [Row("", ""), Row("dim", "This change only removes lines.")]


def _added(hunk: list[Row]) -> int:
    return sum(row.mark == "+" for row in hunk)


def _new_lines(hunk: list[Row]) -> tuple[int, bool]:
    """The result of a change is where it writes new lines, other than imports, and does not just edit old ones."""
    new = [row for row in hunk if row.mark == "+" and row.partner is None]
    return sum(not row.text.startswith(("import ", "from ")) for row in new), bool(_added(hunk))


class _Repeats:
    """The same replacement of words is shown a few times, and after that only counted."""

    def __init__(self) -> None:
        self._seen: Counter[Hashable] = Counter()

    def folded(self, hunks: list[list[Row]]) -> list[list[Row]]:
        kept, lines = [], []
        for hunk in hunks:
            changed = [row for row in hunk if row.mark not in (HUNK, " ")]
            kinds = [replaced_words(row.partner, row.text) for row in changed if row.mark == "+" and row.partner]
            only_edits = all(row.partner is not None for row in changed)
            if only_edits and all(self._seen[kind] >= _MOST_REPEATS for kind in kinds):
                lines += [str(row.new) for row in changed if row.new]
            else:
                kept.append(hunk)
                self._seen.update(kinds)
        if lines:
            kept.append([Row(FOLD, f"the same edit in {count(len(lines), 'more line')}: {abridged(lines, 12)}")])
        return kept


def abridged(words: Sequence[str], most: int) -> str:
    return ", ".join(words if len(words) <= most else [*words[: most - 1], f"and {len(words) - most + 1} more"])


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
    rows = list(_with_folds(hunk))
    if has_context and _added(hunk):
        return _trimmed(rows)
    changed = [row for row in rows if row.mark not in (" ", HUNK)]
    if all(row.mark == FOLD for row in changed):
        return changed
    # The heading names the first scope. A later one keeps its own first line.
    last = max(index for index, row in enumerate(rows) if row.mark != " ")
    return [row for row in rows[: last + 1] if row.mark != " " or DEFINITION.match(row.text)]


def _trimmed(hunk: list[Row]) -> list[Row]:
    """A blank line sets the change apart from its neighbours, so the context ends there unless it names a scope."""
    changed = [index for index, row in enumerate(hunk) if row.mark in ("+", "-", FOLD)]
    top = [row for row in hunk[: changed[0]] if row.mark == HUNK or DEFINITION.match(row.text)]
    above = list(takewhile(_is_code, reversed(hunk[: changed[0]])))[::-1]
    below = takewhile(_is_code, hunk[changed[-1] + 1 :]) if hunk[changed[-1]].text.strip() else []
    return [*(row for row in top if row not in above), *above, *hunk[changed[0] : changed[-1] + 1], *below]


def _is_code(row: Row) -> bool:
    return row.mark == " " and bool(row.text.strip())


def _with_folds(rows: list[Row]) -> Iterator[Row]:
    """A fold comes after the lines that replace it. One that stands alone names its class."""
    owner = ""
    for is_changed, group in groupby(rows, key=lambda row: row.mark in ("+", "-")):
        run = list(group)
        removed, added = ([row for row in run if row.mark == mark] for mark in "-+")
        # A line that was only edited stays beside its new form, unless it is part of a removed copy.
        if is_changed and sum(row.partner is None for row in removed) >= _SHORTEST_FOLD:
            is_in_class = not any(row.text[:1].strip() for row in removed)
            yield from added
            yield _fold(removed, owner if is_in_class and not added else "")
        else:
            yield from run
        owner = next((_name_in(row.text) for row in reversed(run) if row.text.startswith("class ")), owner)


def _name_in(line: str) -> str:
    match = DEFINITION.match(line)
    return match[1] if match else ""


def _fold(removed: list[Row], owner: str) -> Row:
    names = list(dict.fromkeys(filter(None, (_name_in(row.text) for row in removed))))
    text = f"{count(len(removed), 'line')} removed at {removed[0].old}"
    text += f" in {owner}" if owner else ""
    return Row(FOLD, f"{text}: {abridged(names, _MOST_NAMES)}" if names else text)
