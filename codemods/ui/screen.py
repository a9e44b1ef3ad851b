"""One screen of a review has a heading, a page of the diff, a message and the question."""

import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rich.console import Console
from rich.control import Control
from rich.text import Text

from codemods.model import count
from codemods.plan.review import Question
from codemods.ui.console import location, plain
from codemods.ui.numbered import FOLD, Row
from codemods.ui.report import safety_line
from codemods.ui.views import View, abridged, rows_of

HELP = {
    "y": "accept this change",
    "n": "skip it",
    "a": "accept it and the rest of this transform",
    "d": "skip it and the rest of this transform",
    "f": "skip it and every other change in this file",
    "i": "ignore it for good, with a `# codemods: ignore` comment",
    "r": "rename something that it invents",
    "e": "edit the result in $VISUAL or $EDITOR, and accept that",
    "o": "show only the result, or go back to the diff",
    "w": "show the whole diff, or fold it again",
    "/": "skip to the next change that mentions some text",
    "l": "list the number of changes, and what the unsafe ones are about",
    "u": "go back one decision",
    "q": "quit, and keep what was accepted",
    "?": "show this help; space and b turn the pages of a long diff",
}
_MOST_TESTS = 3  # Only the whole diff lists more renamed tests than this.
_MOST_NAMES = 6


class PageStart(NamedTuple):
    row: int = 0
    line: int = 0  # A row can be taller than a page.


def heading(question: Question, total: int | None) -> list[Text]:
    change = question.change
    number = f"{question.number} of {total or f'{question.last_of_stage}+'}  "
    place = plain(f"  {location(change.path, change.line)}", "dim")
    first = Text.assemble((number, "bold"), plain(change.transform, "bold cyan"), place)
    return [first, plain(change.title, "bold"), safety_line(question.transform, change)]


def body(question: Question, view: View) -> list[Row]:
    change = question.change
    tests = [_renaming(old, new) for old, new in change.renamed.items()]
    tests += [f"runs again: {test}" for test in change.revived]
    if view is not View.WHOLE and len(tests) > _MOST_TESTS:
        tests[_MOST_TESTS - 1 :] = [f"and {len(tests) - _MOST_TESTS + 1} more tests"]
    names = abridged(change.names, len(change.names) if view is View.WHOLE else _MOST_NAMES)
    lines = [f"New names (r renames): {names}", *tests] if names else tests
    return [*(Row("dim", line) for line in lines), *rows_of(question.edits, view)]


def _renaming(old: str, new: str) -> str:
    """The screen shows the file and the class already, so they are named only if they change."""
    scope = old.rpartition("::")[0] + "::"
    if new.startswith(scope):
        return f"{old.removeprefix(scope)} -> {new.removeprefix(scope)}"
    return f"{old.partition('::')[2]} -> {new.partition('::')[2]}"


def _prompt(hints: Sequence[str], width: int) -> Text:
    """The question stays on one line, so that other words can take its place."""
    question = Text.assemble((f"Accept? [{','.join(HELP)}] ", "bold"))
    if not hints:
        return question
    words = f" {', '.join(hints)} "
    return Text.assemble((words, "reverse"), " " if len(words) + len(question) < width - 1 else "\n", question)


def draw(
    console: Console, top: list[Text], rows: Sequence[Row], start: PageStart, message: list[Text], *, is_paged: bool
) -> PageStart:
    """Draw what fits from `start` on, and return where the next page starts."""
    width = console.width if console.is_terminal else 100_000
    if start != PageStart() and not rows[start.row].path:
        path = next((row.path for row in rows[start.row :: -1] if row.path), "")
        top = [*top, Text(), plain(f"{path} (continued)", "dim")] if path else top
    top, message = list(_wrapped(console, top, width)), list(_wrapped(console, message, width))
    longest_prompt = _prompt([f"{len(rows)} more lines: space", "unfold: w"], width)
    others = len(top) + len(message) + 1 + len(longest_prompt.split("\n"))
    hook = ">" if console.options.ascii_only else "\N{RIGHTWARDS ARROW WITH HOOK}"
    lines, end = _page(rows, start, width, max(console.height - others, 1) if is_paged else sys.maxsize, hook)
    hints = _hints(rows, len(rows) - end.row, is_first_page=start == PageStart())
    with console:
        if is_paged:
            console.control(Control.home(), Control.clear())
        shown = [*top, *lines, Text()] if rows else []
        console.print(Text("\n").join([*shown, *message, _prompt(hints, width)]), end="")
    return end


def _hints(rows: Sequence[Row], left: int, *, is_first_page: bool) -> list[str]:
    hints = [f"{count(left, 'more line')}: space"] if left else []
    if not is_first_page:
        hints.append("back: b")
    elif any(row.mark == FOLD for row in rows):
        hints.append("unfold: w")
    return hints


def _page(rows: Sequence[Row], start: PageStart, width: int, room: int, hook: str) -> tuple[list[Text], PageStart]:
    lines: list[Text] = []
    for index in range(start.row, len(rows)):
        skipped = start.line if index == start.row else 0
        wrapped = rows[index].lines(width, hook)[skipped:]
        if len(lines) + len(wrapped) > room:
            return (lines, PageStart(index)) if lines else (wrapped[:room], PageStart(index, skipped + room))
        lines += wrapped
    return lines, PageStart(len(rows))


def _wrapped(console: Console, texts: list[Text], width: int) -> Iterator[Text]:
    for text in texts:
        yield from text.wrap(console, width, overflow="fold")
