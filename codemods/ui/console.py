"""Everything is printed through these consoles, with users' text made harmless."""

import os
import re
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from rich.console import Console
from rich.text import Text

from codemods.model import Problem, Progress, count, no_progress
from codemods.ui.streams import without_ci_commands

if TYPE_CHECKING:
    import rich.progress

# These are control characters, bytes that were not text, and the marks that reorder a line.
_INVISIBLE = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_QUIET_SECONDS = 0.5


def visible(text: str) -> str:
    return _INVISIBLE.sub(lambda hit: ascii(hit[0])[1:-1], text)


def plain(text: str, style: str = "") -> Text:
    return Text(visible(text), style)


def _console(stderr: bool) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    is_terminal = stream.isatty()
    return Console(
        file=None if is_terminal else without_ci_commands(stream),
        stderr=stderr,
        force_terminal=is_terminal,
        markup=False,
        emoji=False,
        highlight=False,
        soft_wrap=True,
    )


def out() -> Console:
    return _console(False)


def err() -> Console:
    return _console(True)


def location(path: str, line: int) -> str:
    return f"{path}:{line}" if line else path


def command_hint(purpose: str, command: str) -> Text:
    return plain(f"{purpose}: ") + plain(command, "bold")


def warning(text: str) -> None:
    err().print(plain("warning: ", "yellow") + plain(text))


def warn(problems: Iterable[Problem]) -> None:
    """A rule's fault that is the same in many files is told once."""
    groups: dict[tuple[str, str], list[Problem]] = {}
    for problem in problems:
        place = "" if problem.transform else location(problem.path, problem.line)
        groups.setdefault((place, problem.message), []).append(problem)
    for first, *others in groups.values():
        more = f" and {count(len(others), 'other place')}" if others and first.transform else ""
        warning(f"{location(first.path, first.line)}{more}: {first.message}")


def fail(message: str) -> None:
    err().print(plain("error: ", "bold red") + Text("\n").join(map(plain, message.split("\n"))))


@contextmanager
def saying(words: str) -> Iterator[None]:
    """Show the words on a terminal during the block. A terminal that has gone is no reason to skip the block."""

    def write(text: str) -> None:
        with suppress(OSError):
            if sys.stderr.isatty():
                os.write(sys.stderr.fileno(), text.encode())

    write(words)
    try:
        yield
    finally:
        write(f"\r{' ' * len(words)}\r")


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Show a bar on a terminal, once the run has proved long enough to want one."""
    if not sys.stderr.isatty():
        yield no_progress
        return
    started = time.monotonic()
    bar: rich.progress.Progress | None = None

    def report(task: str, done: int, total: int) -> None:
        nonlocal bar
        if not bar and time.monotonic() - started > _QUIET_SECONDS:
            from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

            columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
            bar = Progress(*columns, console=err(), transient=True, redirect_stdout=False)
            bar.add_task(task)
            bar.start()
            bar.console.show_cursor(True)  # Otherwise a `kill` would leave it hidden.
        if bar:
            bar.update(bar.task_ids[0], description=visible(task), completed=done, total=max(total, done + 1))

    try:
        yield report
    finally:
        if bar:
            bar.stop()
