"""Edits are highlighted on a terminal, and are an exact patch anywhere else."""

import sys
from collections.abc import Iterator, Sequence

from rich.console import Console
from rich.style import Style
from rich.syntax import ANSISyntaxTheme, Syntax
from rich.text import Text

from codemods.edits.patch import unified
from codemods.ui.console import out, plain, visible
from codemods.workspace.snapshot import FileEdit
from codemods.workspace.source import SourceFile

# The terminal's own colours, and only those that can be read on dark and light backgrounds alike.
_THEME = ANSISyntaxTheme(
    {
        ("Keyword",): Style(color="magenta"),
        ("Operator", "Word"): Style(color="magenta"),
        ("Literal",): Style(color="cyan"),
        ("Comment",): Style(dim=True, italic=True),
        ("Name", "Function"): Style(bold=True),
        ("Name", "Class"): Style(bold=True),
    }
)
_PYTHON = Syntax("", Syntax("", "python").lexer or "python", theme=_THEME)
_MARK_STYLES = {"+": "green", "-": "red"}


def show_edits(edits: Sequence[FileEdit]) -> None:
    if sys.stdout.isatty():
        for edit in edits:
            show_highlighted(out(), edit)
    else:
        sys.stdout.buffer.write(b"".join(map(unified, edits)))
        sys.stdout.buffer.flush()


def show_highlighted(console: Console, edit: FileEdit) -> None:
    console.print(plain(edit.path + (" (new file)" if edit.before is None else ""), "bold underline"))
    console.print(Text("\n").join(_diff_lines(edit)), end="\n\n")


def _with_lf(data: bytes) -> bytes:
    """A patch takes a lone CR for part of a line; a reader does not."""
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _diff_lines(edit: FileEdit) -> Iterator[Text]:
    encoding = SourceFile(edit.path, edit.after).encoding
    shown = FileEdit(edit.path, edit.before and _with_lf(edit.before), _with_lf(edit.after))
    for line in unified(shown).decode(encoding, "surrogateescape").split("\n")[2:-1]:
        mark, code = line[0], line[1:].removeprefix("\ufeff")
        if mark in _MARK_STYLES:
            yield plain(mark + code, _MARK_STYLES[mark])
        elif mark == " ":
            yield Text(" ") + highlighted(code)
        else:
            yield plain(line, "cyan")


def highlighted(line: str) -> Text:
    text = _PYTHON.highlight(visible(line))
    text.remove_suffix("\n")
    return text
