"""A review's diff has line numbers and syntax colours, and marks the changed words. Lines wrap, and none is cropped."""

import difflib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import accumulate

from rich.cells import chop_cells
from rich.text import Text

from codemods.edits.matching_lines import LineMatcher
from codemods.ui.console import plain, visible
from codemods.ui.diffs import highlighted
from codemods.workspace.snapshot import FileEdit
from codemods.workspace.source import SourceFile

_CONTEXT = 3
_LONGEST_COMPARED = 1000  # Comparing words takes quadratic time.
_COLOURS = {"-": "red", "+": "green", " ": "dim"}
HUNK = "dim italic"
FOLD = "red italic"
DEFINITION = re.compile(r"\s*(?:class|def|async def) +(\w+)")


@dataclass(frozen=True)
class Row:
    """A row is coloured only when it is shown, which keeps a long diff quick."""

    mark: str  # This is "-", "+" or " " for code, and otherwise the style of a heading.
    text: str
    old: int | None = None
    new: int | None = None
    partner: str | None = None  # This is the line that it replaces, or is replaced by.
    path: str = ""  # Only the row that starts a file has this.

    def lines(self, width: int, hook: str) -> list[Text]:
        """`hook` marks the rest of a wrapped line."""
        if self.mark in (HUNK, FOLD):
            first, *rest = _wrapped(plain(self.text, self.mark), max(width - 12, 10))
            gutter = Text(f"{'...':>9} {'-' if self.mark == FOLD else ' '} ", self.mark)
            return [gutter + first, *(Text(" " * len(gutter)) + piece for piece in rest)]
        if self.mark not in _COLOURS:
            return _wrapped(plain(self.text, self.mark), width)
        code = highlighted(self.text.expandtabs(4))
        if self.mark != " ":
            code.stylize(_COLOURS[self.mark])
        if self.partner is not None:
            for start, end in _changed_words(code.plain, visible(self.partner.expandtabs(4))):
                code.stylize("bold underline", start, end)
        gutter = Text.assemble(
            (f"{self.old or '':>4} {self.new or '':>4} ", "dim"), (f"{self.mark} ", _COLOURS[self.mark])
        )
        pieces = _wrapped(code, max(width - len(gutter), 10))
        follow = Text(" " * (len(gutter) - 2) + f"{hook} ", "dim")
        return [Text.assemble(follow if index else gutter, piece) for index, piece in enumerate(pieces)]


def _wrapped(text: Text, width: int) -> list[Text]:
    """Break after a space, a comma, a bracket or a dot, unless that wastes half of the line. No character is lost."""
    offsets, start, line = [], 0, text.plain
    while start + len(piece := (chop_cells(line[start : start + 2 * width], width) or [""])[0]) < len(line):
        gap = max(map(piece.rfind, " ,([{")) + 1
        gap = gap if gap > len(piece) // 2 else piece.rfind(".") + 1
        start += gap if gap > len(piece) // 2 and piece[:gap].strip() else max(len(piece), 1)
        offsets.append(start)
    return list(text.divide(offsets)) if offsets else [text]


def _changed_words(line: str, partner: str) -> Iterator[tuple[int, int]]:
    if max(len(line), len(partner)) > _LONGEST_COMPARED:
        yield 0, len(line)
        return
    words, others = (re.findall(r"\w+|\s+|.", text) for text in (line, partner))
    starts = [0, *accumulate(map(len, words))]
    for tag, first, last, _, _ in difflib.SequenceMatcher(None, words, others, autojunk=False).get_opcodes():
        if tag != "equal" and "".join(words[first:last]).strip():
            yield starts[first], starts[last]


def replaced_words(old: str, new: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The result holds what an edit of a line takes out, and what it puts in."""
    removed = tuple(old[start:end] for start, end in _changed_words(old, new))
    return removed, tuple(new[start:end] for start, end in _changed_words(new, old))


def _text_lines(path: str, data: bytes | None) -> list[str]:
    return [line.rstrip("\r\n") for line in SourceFile(path, data or b"").lines]


def _enclosing(lines: list[str], first: int, changed: int) -> str:
    """The result is the innermost definition around the changed line that starts above `first`, out of view."""
    depth = next((_indent(line) for line in lines[changed:] if line.strip()), 0)
    for number in reversed(range(changed)):
        is_definition = DEFINITION.match(line := lines[number])
        if is_definition and _indent(line) < depth and number < first:
            return line.strip()
        if is_definition or (line.strip()[:1].isalpha() and line.rstrip().endswith(":")):
            depth = min(depth, _indent(line))
    return ""


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


@cache
def hunks_of(edit: FileEdit) -> list[list[Row]]:
    """Each hunk starts with a row that says where it is, unless it starts the file."""
    old, new = _text_lines(edit.path, edit.before), _text_lines(edit.path, edit.after)
    hunks = []
    for group in LineMatcher(old, new).get_grouped_opcodes(_CONTEXT):
        changed = next(i for tag, i, *_ in group if tag != "equal")
        rows = [Row(HUNK, _enclosing(old, group[0][1], changed))] if group[0][1] else []
        for tag, i, j, k, m in group:
            if tag == "equal":
                rows += (Row(" ", old[i + n], i + n + 1, k + n + 1) for n in range(j - i))
            else:
                rows += _replacement(old[i:j], i + 1, new[k:m], k + 1)
        hunks.append(rows)
    return hunks


def _replacement(removed: list[str], old_line: int, added: list[str], new_line: int) -> Iterator[Row]:
    pairs = _partners(removed, added)
    replaced_by = {old: added[new] for old, new in pairs.items()}
    replaces = {new: removed[old] for old, new in pairs.items()}
    for index, line in enumerate(removed):
        yield Row("-", line, old_line + index, None, replaced_by.get(index))
    for index, line in enumerate(added):
        yield Row("+", line, None, new_line + index, replaces.get(index))


def _are_alike(line: str, other: str) -> bool:
    """Marking nearly every word of two unrelated lines says nothing."""
    words, others = (re.findall(r"\w+", text) for text in (line, other))
    return difflib.SequenceMatcher(None, words, others).quick_ratio() >= 0.4


def _partners(removed: list[str], added: list[str]) -> dict[int, int]:
    """The result pairs the lines that are edits of one another."""
    if len(removed) == len(added):
        return {index: index for index in range(len(removed)) if _are_alike(removed[index], added[index])}
    pairs: dict[int, int] = {}
    for index, line in enumerate(removed if len(removed) * len(added) <= 400 else ()):
        for match in difflib.get_close_matches(line, added, n=1, cutoff=0.7) if len(line) <= _LONGEST_COMPARED else ():
            pairs.setdefault(index, added.index(match))
    return pairs
