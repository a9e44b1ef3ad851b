"""A diff with line numbers, syntax colours and the changed words marked. Lines wrap and are never cropped."""

import difflib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from rich.cells import chop_cells
from rich.text import Text

from codemods.ui.console import plain
from codemods.ui.diffs import highlighted
from codemods.workspace.snapshot import FileEdit
from codemods.workspace.source import SourceFile

_CONTEXT = 3
_COLOURS = {"-": "red", "+": "green", " ": "dim"}
_DEFINITION = re.compile(r"\s*(class|def|async def) ")


@dataclass(frozen=True)
class Row:
    """Coloured only when it is shown, which keeps a long diff quick."""

    mark: str  # "-", "+" or " " for code; else the style of a heading
    text: str
    old: int | None = None
    new: int | None = None
    partner: str | None = None  # the line that it replaces, or is replaced by

    def lines(self, width: int) -> list[Text]:
        if self.mark not in _COLOURS:
            return _wrapped(plain(self.text, self.mark), width)
        code = highlighted(self.text.expandtabs(4))
        if self.mark != " " and self.partner is None:
            code.stylize(_COLOURS[self.mark])
        for start, end in _changed_words(code.plain, self.partner.expandtabs(4)) if self.partner is not None else ():
            code.stylize(f"{_COLOURS[self.mark]} bold underline", start, end)
        gutter = Text(f"{self.old or '':>4} {self.new or '':>4} ", "dim") + Text(f"{self.mark} ", _COLOURS[self.mark])
        pieces = _wrapped(code, max(width - len(gutter), 10))
        follow = Text(" " * (len(gutter) - 2) + "\N{RIGHTWARDS ARROW WITH HOOK} ", "dim")
        return [Text.assemble(follow if index else gutter, piece) for index, piece in enumerate(pieces)]


def _wrapped(text: Text, width: int) -> list[Text]:
    offsets = list(accumulate(map(len, chop_cells(text.plain, width))))[:-1]
    return list(text.divide(offsets)) if offsets else [text]


def _changed_words(line: str, partner: str) -> Iterator[tuple[int, int]]:
    words, others = (re.findall(r"\w+|\s+|.", text) for text in (line, partner))
    starts = [0, *accumulate(map(len, words))]
    for tag, first, last, _, _ in difflib.SequenceMatcher(None, words, others, autojunk=False).get_opcodes():
        if tag != "equal" and "".join(words[first:last]).strip():
            yield starts[first], starts[last]


def _text_lines(path: str, data: bytes | None) -> list[str]:
    return [line.rstrip("\r\n") for line in SourceFile(path, data or b"").lines]


def rows_of(edits: Sequence[FileEdit]) -> Iterator[Row]:
    for edit in edits:
        old, new = _text_lines(edit.path, edit.before), _text_lines(edit.path, edit.after)
        yield from (Row("", ""), Row("bold underline", edit.path + " (new file)" * (edit.before is None)))
        for group in difflib.SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT):
            heading = next((line.strip() for line in reversed(old[: group[0][1]]) if _DEFINITION.match(line)), "")
            yield from [Row("dim italic", f"{'...':>9}   {heading}")] if group[0][1] else []
            for tag, i, j, k, m in group:
                if tag == "equal":
                    yield from (Row(" ", old[i + n], i + n + 1, k + n + 1) for n in range(j - i))
                else:
                    pairs = _partners(old[i:j], new[k:m])
                    reverse = {added: removed for removed, added in pairs.items()}
                    yield from (
                        Row("-", old[i + n], i + n + 1, None, new[k + pairs[n]] if n in pairs else None)
                        for n in range(j - i)
                    )
                    yield from (
                        Row("+", new[k + n], None, k + n + 1, old[i + reverse[n]] if n in reverse else None)
                        for n in range(m - k)
                    )


def _partners(removed: list[str], added: list[str]) -> dict[int, int]:
    """Lines that are edits of one another."""
    if len(removed) == len(added):
        return {index: index for index in range(len(removed))}
    pairs: dict[int, int] = {}
    for index, line in enumerate(removed if len(removed) * len(added) <= 400 else ()):
        for match in difflib.get_close_matches(line, added, n=1, cutoff=0.7):
            pairs.setdefault(index, added.index(match))
    return pairs
