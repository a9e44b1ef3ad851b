"""These are the last words of `codemods review`."""

import contextlib
import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rich.console import Console
from rich.text import Text

from codemods.edits.patch import unified
from codemods.model import Change, Report, count
from codemods.plan.decisions import Choice, Decision
from codemods.plan.review_result import ReviewResult
from codemods.ui.console import command_hint, location, plain
from codemods.ui.topics import unsafe_topics
from codemods.workspace.snapshot import FileEdit

_LONG_COMMAND = 400


class Rescue:
    """Accepted changes can hold the user's own edits, so those that may not arrive are kept as patches."""

    def __init__(self, patches: Sequence[Sequence[FileEdit]]) -> None:
        self._paths: list[str] = []
        self.message = ""
        try:
            for edits in filter(None, patches):
                self._paths.append(_save_patch(edits))
                self.message = (
                    f"What you accepted is kept in {' and '.join(self._paths)}."
                    " Read it before you apply it: parts may not be safe."
                )
        except OSError as error:
            what = f"{self.message} The rest" if self._paths else "What you accepted"
            self.message = f"{what} could not be kept as a patch: {error.strerror}."

    def discard(self) -> None:
        for path in self._paths:
            Path(path).unlink(missing_ok=True)
        self.message = ""

    def show(self, console: Console) -> None:
        if self.message:
            with contextlib.suppress(OSError):  # The terminal may have gone.
                console.print(plain(self.message))


def _save_patch(edits: Sequence[FileEdit]) -> str:
    """The patch gets its name only once it is whole, since one that is cut short would make half of a change."""
    descriptor, name = tempfile.mkstemp(prefix="codemods-", suffix=".partial")
    partial = Path(name)
    try:
        with open(descriptor, "wb") as file:
            file.writelines(map(unified, edits))
        return str(partial.rename(partial.with_suffix(".patch")))
    finally:
        partial.unlink(missing_ok=True)


def show_tally(console: Console, decisions: Sequence[Decision], *, had_changes: bool, more: str = "") -> None:
    tally = Counter(decision.choice for decision in decisions)
    if not had_changes:
        console.print("There is nothing to review.")
    else:
        console.print(f"{', '.join(f'{tally[choice]} {choice}' for choice in Choice)}. {more}".strip())


def show_lost(console: Console, changes: Sequence[Change]) -> None:
    for change in changes:
        where = location(change.path, change.line)
        console.print(plain("left out: ", "yellow") + plain(f"{where}: it rests on a change that was left out."))


def show_result(console: Console, result: ReviewResult, rescue: str, commands: Sequence[tuple[str, str]]) -> None:
    # A command that fills the screen would push the tally off it.
    for purpose, command in (item for item in commands if len(item[1]) > _LONG_COMMAND):
        console.print(plain(f"{purpose}: {command}"), end="\n\n")
    if result.had_changes and not result.decisions and not result.unwritten:
        console.print("Nothing was accepted, and nothing was written.")
    else:
        wrote = f"Wrote {count(len(result.edits), 'file')}."
        show_tally(console, result.decisions, had_changes=result.had_changes, more=wrote)
    for path in result.stale:
        console.print(plain(f"{path} changed on disk meanwhile, and was not written.", "yellow"))
    for change in result.unfounded:
        where = location(change.path, change.line)
        console.print(plain(f"{where}: other files or settings changed, and the change no longer holds.", "yellow"))
    for decision in result.unwritten:
        console.print(plain(f"  not written: {decision.change.title}"))
    if rescue:
        console.print(plain(rescue))
    show_next(console, result.report, [item for item in commands if len(item[1]) <= _LONG_COMMAND])


def show_next(console: Console, report: Report, commands: Sequence[tuple[str, str]]) -> None:
    if report.need_unsafe:
        console.print(Text("\n").join(unsafe_topics(replace(report, changes=[]))))
    for purpose, command in commands:
        console.print(command_hint(purpose, command))
