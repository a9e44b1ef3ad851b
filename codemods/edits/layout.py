"""Lay out new statements with Ruff, all in one call for each width."""

import re
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass

from codemods.model import CodemodsError
from codemods.workspace.source import SourceFile
from codemods.workspace.style import Style

_SEPARATOR = "__codemods_separator__"
_TAB_WIDTH = 4


class EditError(Exception):
    """An edit could not be built, or failed our own check."""


class LimitError(EditError):
    """The code is beyond what we can edit."""


@dataclass(frozen=True)
class NewCode:
    """Statements, a decorator or a block's header, written from the left margin with any layout."""

    code: str
    indent: str
    newline: str
    style: Style

    @property
    def width(self) -> int:
        return min(max(self.style.line_length - len(self.indent.expandtabs(_TAB_WIDTH)), 20), 320)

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
        batches: dict[tuple[int, str], list[NewCode]] = {}
        for piece in dict.fromkeys(pieces):
            if piece not in self._done:
                batches.setdefault((piece.width, piece.style.indent), []).append(piece)
        for (width, indent), batch in batches.items():
            codes = [piece.completed for piece in batch]
            results = _format(f"\n{_SEPARATOR}\n".join(codes) + "\n", width, indent).split(f"\n{_SEPARATOR}\n")
            if len(results) != len(batch):
                raise EditError("the formatter's output could not be told apart")
            for piece, result in zip(batch, results, strict=True):
                code = result.strip("\n")
                self._done[piece] = _indented(
                    code if piece.completed == piece.code else code.rpartition("\n")[0], piece
                )

    def text(self, piece: NewCode) -> str:
        """Without the first line's indentation and the last line's end."""
        self.prepare([piece])
        return self._done[piece]


def keep_formatted(old: SourceFile, new: SourceFile, style: Style) -> SourceFile | None:
    """Moved code may fit its lines differently. A file that was formatted is formatted again; else None."""

    def formatted(source: SourceFile) -> str:
        text = source.text.replace("\r\n", "\n")
        return _format(text, min(style.line_length, 320), style.indent).replace("\n", old.newline(1))

    try:
        if old.data != old.text.encode("utf-8", "replace") or formatted(old) != old.text:
            return None
        return SourceFile(new.path, formatted(new).encode())
    except EditError:
        return None


def _indented(code: str, piece: NewCode) -> str:
    fragment = SourceFile.from_text(code)
    if len(fragment.lines) == 1:
        return code
    lines = [line.rstrip("\n") for line in fragment.lines]
    return piece.newline.join(
        piece.indent + line if number > 1 and line and number not in fragment.string_lines else line
        for number, line in enumerate(lines, 1)
    )


def _format(code: str, width: int, indent: str) -> str:
    from ruff.__main__ import find_ruff_bin  # type: ignore[import-untyped]

    options = [
        'format.quote-style="preserve"',
        'format.line-ending="lf"',
        'format.indent-style="tab"' if "\t" in indent else f"indent-width={min(len(indent), 16)}",
    ]
    try:
        command = [find_ruff_bin(), "format", "--isolated", "--no-cache", "--target-version=py38"]
        command += [f"--line-length={width}", *(f"--config={option}" for option in options), "-"]
        done = subprocess.run(command, input=code.encode("utf-8", "replace"), capture_output=True, check=False)
    except OSError as error:
        raise CodemodsError(f"cannot run Ruff, which lays out new code: {error}") from None
    if done.returncode:
        raise EditError(f"the new code could not be laid out: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout.decode()
