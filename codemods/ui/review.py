"""The dialogue of `codemods review` shows each change, and acts on the user's keys."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from rich.console import Console
from rich.control import Control
from rich.segment import ControlType
from rich.text import Text

from codemods.model import CodemodsError, Safety
from codemods.plan.ahead import Ahead, Result
from codemods.plan.decisions import Choice
from codemods.plan.review import Question, Review
from codemods.ui.console import location, plain
from codemods.ui.editor import edit_files
from codemods.ui.keys import Keys
from codemods.ui.numbered import hunks_of
from codemods.ui.screen import HELP, PageStart, body, draw, heading
from codemods.ui.topics import by_transform, topic_of, unsafe_topics
from codemods.ui.views import View, rows_of

_CHOICES = {"y": Choice.ACCEPTED, "a": Choice.ACCEPTED, "n": Choice.SKIPPED, "d": Choice.SKIPPED, "i": Choice.IGNORED}
_VIEWS = {"o": View.RESULT, "w": View.WHOLE}


@dataclass
class _Screen:
    """This is how one question is being shown."""

    question: Question
    view: View = View.FOLDED
    pages: list[PageStart] = field(default_factory=lambda: [PageStart()])  # The last one is shown.
    next_page: PageStart | None = None
    message: list[Text] = field(default_factory=list)
    unfinished_edit: dict[str, bytes] | None = None
    cursor: tuple[str, int] | None = None


class Dialogue:
    def __init__(self, console: Console, review: Review, ahead: Ahead) -> None:
        self._console, self._review, self._ahead, self._keys = console, review, ahead, Keys()
        self._is_paged = console.is_terminal and self._keys.is_terminal and not console.is_dumb_terminal
        self._terminal = contextlib.ExitStack()
        self._drawn_with = self._size_and_count()
        self._last_search = ""

    def _size_and_count(self) -> object:
        return self._console.size, self._review.is_counted

    def run(self, notice: str = "") -> bool:
        """The first screen also shows the notice. The result is False if the user pressed Ctrl-C."""
        if not self._is_paged:  # Where nothing can be drawn again, the total must be right at once.
            self._review.count()
        question = self._review.current()
        message = [plain(notice, "yellow")] if notice else []
        with self._terminal:
            if question:
                self._take_terminal()
            while question and self._ask(_Screen(question, message=message)):
                question, message = self._ahead.current(partial(self._say, "Looking for the next change...")), []
        return not self._keys.is_interrupted

    def _say(self, words: str, style: str = "dim") -> None:
        """The words take the place of the question, which is not open meanwhile."""
        if self._is_paged:
            self._console.control(Control(ControlType.CARRIAGE_RETURN, (ControlType.ERASE_IN_LINE, 2)))
            self._console.print(plain(words[1 - self._console.width :], style), end="")

    def _wait_for(self, job: Callable[[], Result], words: str) -> Result:
        return self._ahead.run(job, partial(self._say, words))

    def _take_terminal(self) -> None:
        self._terminal.enter_context(self._keys.listening())
        if self._is_paged:
            self._terminal.callback(self._console.set_alt_screen, False)
            self._console.set_alt_screen(True)

    def _ask(self, screen: _Screen) -> bool:
        """The result says whether the review goes on."""
        self._show(screen)
        if self._keys.is_terminal:
            self._ahead.prepare(rows_of)
        while True:
            if (line := self._next_key()) is None:
                self._show(screen)
                continue
            if not self._is_paged:
                self._console.print(plain(line), end="\n\n")
            if line == "q":
                return False
            try:
                if self._moves_on(screen, line):
                    return True
            except CodemodsError as error:
                screen.message = [plain(part, "red") for part in str(error).split("\n")]
            self._show(screen, only_ask=not self._is_paged and line not in _VIEWS)

    def _moves_on(self, screen: _Screen, line: str) -> bool:
        """Act on a key, and return whether another question follows. Through a pipe, `r` and `/` come with text."""
        change, screen.message = screen.question.change, []
        if line in _CHOICES:
            self._review.decide(change, _CHOICES[line], for_the_rest=line in ("a", "d"))
        elif line == "f":
            self._review.skip_file(change.path)
        elif line == "e":
            return self._edit(screen)
        elif line.partition(" ")[0] == "r":
            return self._rename(screen, line[1:].strip())
        elif line.startswith("/"):
            return self._search(line[1:].strip())
        elif line != "u" or not self._review.undo():
            self._look(screen, line)
            return False
        return True

    def _look(self, screen: _Screen, key: str) -> None:
        """Act on a key that decides nothing."""
        if key in _VIEWS:
            screen.view, screen.pages = View.FOLDED if screen.view is _VIEWS[key] else _VIEWS[key], [PageStart()]
        elif key == " " and self._is_paged:
            screen.pages += [screen.next_page] if screen.next_page else []
        elif key == "b" and self._is_paged:
            screen.pages = screen.pages[:-1] or screen.pages
        elif key == "l":
            report = self._wait_for(self._review.count, "Counting...")
            screen.message = [Text("The review began with:"), *by_transform(report.changes), *unsafe_topics(report)]
        elif key == "?":
            screen.message = [Text.assemble((name, "bold"), f"  {meaning}") for name, meaning in HELP.items()]
        elif key == "u":
            screen.message = [Text("There is nothing to go back to.")]
        else:
            screen.message = [Text("Press one of these keys; ? explains them.")]

    def _next_key(self) -> str | None:
        """The result is None if the screen is out of date first."""
        while self._is_paged and not self._keys.is_waiting(0.2):
            if self._size_and_count() != self._drawn_with:
                return None
        return self._keys.read()

    def _read_line(self, label: str) -> str | None:
        if self._is_paged:
            return self._keys.read_line(lambda text: self._say(label + text, "bold"))
        self._console.print(plain(label), end="")
        text = self._keys.read_line(lambda _: None)
        self._console.print(plain(text or ""))
        return text

    def _rename(self, screen: _Screen, text: str) -> bool:
        change = screen.question.change
        if not change.names:
            raise CodemodsError("This change invents no name. Press e to edit it.")
        if not self._keys.is_terminal:
            old, _, new = (part.strip() for part in text.partition("="))
            if not old or not new:
                raise CodemodsError(f"Write r OLD=NEW, where OLD is one of: {', '.join(change.names)}")
        elif not (old := self._which_name(screen)) or not (new := self._read_line(f"Rename {old} to: ") or ""):
            return False
        try:
            self._wait_for(partial(self._review.rename, change, old, new), "Checking the name...")
        except CodemodsError as error:
            raise CodemodsError(f"Not renamed: {error}") from None
        return True

    def _which_name(self, screen: _Screen) -> str:
        names = screen.question.change.names
        if len(names) == 1:
            return names[0]
        numbered = {str(number): name for number, name in enumerate(names, 1)}
        screen.message = [Text("  ").join(Text.assemble((f"{n}:", "bold"), plain(v)) for n, v in numbered.items())]
        self._show(screen, only_ask=not self._is_paged)
        screen.message = []
        answer = self._read_line("Which one? Its number or name, or Enter for 1: ")
        if answer is None:
            return ""
        name = answer if answer in names else numbered.get(answer or "1")
        if not name:
            raise CodemodsError(f"There is no name {answer!r} in that list.")
        return name

    def _search(self, text: str) -> bool:
        if self._keys.is_terminal:
            typed = self._read_line(f"Skip to [{self._last_search}]: " if self._last_search else "Skip to: ")
            if typed is None:
                return False
            text = typed
        self._last_search = text = text or self._last_search
        if not text:
            raise CodemodsError("Give the text to look for after the /.")
        if not self._wait_for(partial(self._review.skip_until, partial(_mentions, text)), "Searching..."):
            raise CodemodsError(f"No later change mentions {text!r}.")
        return True

    def _edit(self, screen: _Screen) -> bool:
        change = screen.question.change
        # If the editor fails, its message says that the edit is dropped.
        files, screen.unfinished_edit = screen.unfinished_edit, None
        files = files or self._wait_for(partial(self._review.files_to_edit, change), "Opening the editor...")
        path, line = screen.cursor or (change.path, _first_changed_line(screen.question))
        self._terminal.close()
        try:
            files = edit_files(dict(sorted(files.items(), key=lambda file: file[0] != path)), line)
        finally:
            self._take_terminal()
        if problem := self._wait_for(partial(self._review.accept_edited, change, files), "Reading your edit..."):
            screen.unfinished_edit, screen.cursor = files, (problem.path, problem.line)
            screen.message = [
                plain(f"{location(problem.path, problem.line)}: {problem.message}", "red"),
                Text("Press e to go on with your edit; y takes the change without it."),
            ]
        return not problem

    def _show(self, screen: _Screen, *, only_ask: bool = False) -> None:
        self._drawn_with = self._size_and_count()
        top = heading(screen.question, self._review.total(screen.question))
        rows = [] if only_ask else body(screen.question, screen.view)
        end = draw(self._console, top, rows, screen.pages[-1], screen.message, is_paged=self._is_paged)
        screen.next_page = end if end.row < len(rows) else None


def _mentions(text: str, question: Question) -> bool:
    change = question.change
    places = [change.id, change.transform, change.title, change.note or "", *change.files]
    places += ["unsafe", topic_of(change)] if change.safety is Safety.UNSAFE else []
    places += [row.text for edit in question.edits for hunk in hunks_of(edit) for row in hunk if row.mark != " "]
    return any(text.casefold() in place.casefold() for place in places)


def _first_changed_line(question: Question) -> int:
    """The line is counted in the first file, as it will be."""
    line = 0
    for row in rows_of(question.edits, View.WHOLE):
        if row.mark in ("+", "-"):
            break
        line = row.new or line
    return line + 1
