"""This module lays out new statements. Ruff gets all those of one width in one call."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from codemods.edits.errors import EditError
from codemods.edits.formatter import WIDEST, Options, format_with_black, format_with_ruff, suits_black
from codemods.workspace.source import SourceFile
from codemods.workspace.style import Style

_SEPARATOR = "__codemods_separator__"
_TAB_WIDTH = 4


@dataclass(frozen=True)
class NewCode:
    """This is statements, a decorator or a block's header, written from the left margin with any layout."""

    code: str
    indent: str
    newline: str
    style: Style

    @property
    def width(self) -> int:
        return min(max(self.style.line_length - len(self.indent.expandtabs(_TAB_WIDTH)), 20), WIDEST)

    @property
    def completed(self) -> str:
        """A decorator or a block's header needs one more line to be valid code."""
        if self.code.endswith(":"):
            return f"{self.code}\n    pass"
        is_lone_decorator = self.code.startswith("@") and not re.search(r"\n(async )?def ", self.code)
        return f"{self.code}\ndef _(): ..." if is_lone_decorator else self.code


class Layout:
    def __init__(self) -> None:
        self._done: dict[NewCode, str] = {}

    def prepare(self, pieces: Iterable[NewCode]) -> None:
        batches: dict[Options, list[NewCode]] = {}
        for piece in dict.fromkeys(pieces):
            if piece in self._done:
                continue
            options = Options(piece.width, piece.style.indent, piece.style.formatter)
            if suits_black(piece.code, options) and (result := format_with_black(piece.completed, options)):
                self._take(piece, result)
            else:
                batches.setdefault(options, []).append(piece)
        for options, batch in batches.items():
            codes = f"\n{_SEPARATOR}\n".join(piece.completed for piece in batch)
            results = format_with_ruff(f"{codes}\n", options).split(f"\n{_SEPARATOR}\n")
            if len(results) != len(batch):
                raise EditError("the formatter's output could not be told apart")
            for piece, result in zip(batch, results, strict=True):
                self._take(piece, result)

    def _take(self, piece: NewCode, result: str) -> None:
        code = result.strip("\n")
        self._done[piece] = _indented(code if piece.completed == piece.code else code.rpartition("\n")[0], piece)

    def text(self, piece: NewCode) -> str:
        """The result lacks the first line's indentation and the last line's end."""
        self.prepare([piece])
        return self._done[piece]


def _indented(code: str, piece: NewCode) -> str:
    fragment = SourceFile.from_text(code)
    if len(fragment.lines) == 1:
        return code
    lines = [line.rstrip("\n") for line in fragment.lines]
    # The formatter saw definitions at the top level, and put two blank lines between them.
    blank = {number for number, line in enumerate(lines, 1) if not line and number not in fragment.string_lines}
    return piece.newline.join(
        piece.indent + line if number > 1 and line and number not in fragment.string_lines else line
        for number, line in enumerate(lines, 1)
        if not (piece.indent and {number - 1, number} <= blank)
    )
