"""The screens of `codemods review`."""

import contextlib
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from rich.console import Console
from rich.control import Control
from rich.segment import ControlType
from rich.text import Text

from codemods.model import CodemodsError, Safety
from codemods.plan.ahead import Ahead
from codemods.plan.decisions import Choice
from codemods.plan.review import Question, Review
from codemods.transforms.catalog import TRANSFORMS
from codemods.ui.console import count, location, plain
from codemods.ui.editor import edit_files
from codemods.ui.keys import Keys
from codemods.ui.numbered import Row, rows_of

HELP = {
    "y": "accept this change",
    "n": "skip it",
    "a": "accept it and the rest of this transform",
    "d": "skip it and the rest of this transform",
    "i": "ignore it for good, with a `# codemods: ignore` comment",
    "e": "edit the result in $VISUAL or $EDITOR, and accept that",
    "u": "go back one decision",
    "q": "quit, and write what was accepted",
    "?": "show this help; space and b turn the pages of a long diff",
}
_CHOICES = {"y": Choice.ACCEPTED, "a": Choice.ACCEPTED, "n": Choice.SKIPPED, "d": Choice.SKIPPED, "i": Choice.IGNORED}


class _Place(NamedTuple):
    """Where a page starts."""

    row: int = 0
    line: int = 0  # within a row that is taller than a page


def heading(item: Question, total: int | None) -> list[Text]:
    change = item.change
    place = Text.assemble(
        (f"{item.number} of {total or f'{item.last_of_stage}+'}  ", "bold"), (change.transform, "bold cyan")
    )
    if change.safety is Safety.UNSAFE:
        why = Text.assemble(("Unsafe: ", "bold red"), plain(change.note or ""))
    else:
        safe = next(transform.safe_because for transform in TRANSFORMS if transform.name == change.transform)
        why = Text.assemble(("Safe: ", "green"), plain(f"{safe} {change.note or ''}".strip()))
    return [place + plain(f"  {location(change.path, change.line)}", "dim"), plain(change.title, "bold"), why]


def _short(test_id: str) -> str:
    """The heading has the path already."""
    return "::".join(test_id.rpartition("/")[2].split("::")[-2:])


def body(item: Question) -> list[Row]:
    renamed = [Row("dim", f"{_short(old)} -> {new.rpartition('::')[2]}") for old, new in item.change.renamed.items()]
    return [*renamed, *(Row("dim", f"runs again: {test}") for test in item.change.revived), *rows_of(item.edits)]


def prompt(more: str = "") -> Text:
    return Text.assemble((more, "reverse"), " " * bool(more), (f"Accept? [{','.join(HELP)}] ", "bold"))


class Screens:
    def __init__(self, console: Console, review: Review, ahead: Ahead) -> None:
        self._console, self._review, self._ahead, self._keys = console, review, ahead, Keys()
        self._is_paged = console.is_terminal and self._keys.is_terminal and not console.is_dumb_terminal
        self._terminal = contextlib.ExitStack()
        self._drawn_with = self._circumstances()

    def _circumstances(self) -> object:
        return self._console.size, self._review.is_counted

    def run(self) -> None:
        if not self._is_paged:  # where nothing can be drawn again, the total must be right at once
            self._review.count()
        item = self._review.current()
        with self._terminal:
            if item:
                self._take_terminal()
            while item and self._ask(item):
                item = self._ahead.current(partial(self._say, "Looking for the next change..."))

    def _say(self, words: str) -> None:
        """In place of the question, which is not open meanwhile."""
        if self._is_paged:
            self._console.control(Control(ControlType.CARRIAGE_RETURN, (ControlType.ERASE_IN_LINE, 2)))
            self._console.print(Text(words, "dim"), end="")

    def _take_terminal(self) -> None:
        self._terminal.enter_context(self._keys.listening())
        if self._is_paged:
            self._terminal.callback(self._console.set_alt_screen, False)
            self._console.set_alt_screen(True)

    def _ask(self, item: Question) -> bool:
        """Return whether to go on."""
        rows, pages = body(item), [_Place()]
        message: list[Text] = []
        unfinished: dict[str, bytes] | None = None
        cursor = item.change.path, _first_changed_line(rows)
        next_page = self._show(item, rows, pages[-1], message)
        if self._keys.is_terminal:
            self._ahead.prepare(rows_of)
        while True:
            if (key := self._next_key()) is None:
                next_page = self._show(item, rows, pages[-1], message)
                continue
            if not self._is_paged:
                self._console.print(plain(key), end="\n\n")
            if key in _CHOICES:
                self._review.decide(item.change, _CHOICES[key], for_the_rest=key in "ad")
                return True
            if key == "q" or (key == "u" and self._review.undo()):
                return key != "q"
            if key == "e":
                try:
                    unfinished = unfinished or self._ahead.run(
                        partial(self._review.files_to_edit, item.change), partial(self._say, "Opening the editor...")
                    )
                    unfinished = self._edited(unfinished, *cursor)
                    accept = partial(self._review.accept_edited, item.change, unfinished)
                    if not (problem := self._ahead.run(accept, partial(self._say, "Reading your edit..."))):
                        return True
                    cursor = problem.path, problem.line
                    message = [plain(f"{location(problem.path, problem.line)}: {problem.message}", "red")]
                    message.append(Text("Press e to go on with your edit; y takes the change without it."))
                except CodemodsError as error:
                    message = [plain(str(error), "red")]
                    unfinished = None  # as the message says, the edit is dropped
            elif key == " " and self._is_paged:
                pages, message = [*pages, next_page] if next_page.row < len(rows) else pages, []
            elif key == "b" and self._is_paged:
                pages, message = pages[:-1] or pages, []
            elif key == "?":
                message = [Text.assemble((name, "bold"), f"  {meaning}") for name, meaning in HELP.items()]
            elif key == "u":
                message = [Text("There is nothing to go back to.")]
            else:
                message = [Text("Press one of these keys; ? explains them.")]
            next_page = self._show(item, rows if self._is_paged else None, pages[-1], message)

    def _next_key(self) -> str | None:
        """None if the screen is out of date first."""
        while self._is_paged and not self._keys.is_waiting(0.2):
            if self._circumstances() != self._drawn_with:
                return None
        return self._keys.read()

    def _edited(self, files: dict[str, bytes], path: str, line: int) -> dict[str, bytes]:
        self._terminal.close()
        try:
            return edit_files(dict(sorted(files.items(), key=lambda file: file[0] != path)), line)
        finally:
            self._take_terminal()

    def _show(self, item: Question, rows: Sequence[Row] | None, start: _Place, message: list[Text]) -> _Place:
        """Draw what fits from `start` on, and return where the next page starts. Without rows, only ask again."""
        console = self._console
        self._drawn_with = self._circumstances()
        width = console.width if console.is_terminal else 100_000
        top, bottom = (
            [*_folded(console, texts, width)]
            for texts in (heading(item, self._review.total(item)) if rows else [], message)
        )
        rows = rows or []
        if start != _Place() and (path := next((row.path for row in rows[start.row :: -1] if row.path), "")):
            top += _folded(console, [Text(), plain(f"{path} (continued)", "dim")] * (not rows[start.row].path), width)
        asking = -(-len(prompt(f" {len(rows)} more lines: space, back: b ")) // width)
        room = max(console.height - len(top) - len(bottom) - asking - 1, 1) if self._is_paged else sys.maxsize
        lines, end = _page(
            rows, start, width, room, ">" if console.options.ascii_only else "\N{RIGHTWARDS ARROW WITH HOOK}"
        )
        turns = [f"{count(len(rows) - end.row, 'more line')}: space"] * (end.row < len(rows))
        turns += ["back: b"] * (start != _Place())
        with console:
            if self._is_paged:
                console.control(Control.home(), Control.clear())
            shown = [*top, *lines, Text()] if rows else []
            console.print(Text("\n").join([*shown, *bottom, prompt(f" {', '.join(turns)} " * bool(turns))]), end="")
        return end


def _page(rows: Sequence[Row], start: _Place, width: int, room: int, hook: str) -> tuple[list[Text], _Place]:
    lines: list[Text] = []
    for index in range(start.row, len(rows)):
        skipped = start.line if index == start.row else 0
        wrapped = rows[index].lines(width, hook)[skipped:]
        if len(lines) + len(wrapped) > room:
            return (lines, _Place(index)) if lines else (wrapped[:room], _Place(index, skipped + room))
        lines += wrapped
    return lines, _Place(len(rows))


def _first_changed_line(rows: Sequence[Row]) -> int:
    """In the first file, as it will be."""
    line = 0
    for row in rows:
        if row.mark in ("+", "-"):
            break
        line = row.new or line
    return line + 1


def _folded(console: Console, texts: list[Text], width: int) -> Iterator[Text]:
    for text in texts:
        yield from text.wrap(console, width, overflow="fold")
