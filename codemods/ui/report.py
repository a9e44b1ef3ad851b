"""These functions print the list of changes, and the closing summary."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from rich.console import Console
from rich.table import Table
from rich.text import Text

from codemods.model import Change, Decline, Problem, Report, Safety, count
from codemods.ui.console import command_hint, location, plain

if TYPE_CHECKING:
    from codemods.api import Rule

_CHANGE_FIELDS = (
    "id",
    "transform",
    "kind",
    "safety",
    "title",
    "note",
    "path",
    "line",
    "files",
    "renamed",
    "revived",
    "names",
)
_DECLINE_FIELDS = ("transform", "path", "line", "reason", "message", "suspect")
_PROBLEM_FIELDS = ("path", "line", "message")


def as_json(report: Report) -> str:
    content = {
        "version": 1,
        "changes": [{name: getattr(change, name) for name in _CHANGE_FIELDS} for change in report.changes],
        "declined": [{name: getattr(item, name) for name in _DECLINE_FIELDS} for item in report.declined],
        "errors": [{name: getattr(problem, name) for name in _PROBLEM_FIELDS} for problem in report.problems],
    }
    return json.dumps(content, indent=2)


def show_changes(console: Console, changes: Iterable[Change]) -> None:
    lines = []
    for change in changes:
        where = plain(location(change.path, change.line) + ": ", "bold")
        lines.append(
            where + plain(change.transform, "cyan") + plain(f": {change.title} ") + plain(f"[{change.id}]", "dim")
        )
        if change.safety is Safety.UNSAFE:
            lines.append(plain("    unsafe: ", "yellow") + plain(change.note or ""))
        elif change.note:
            lines.append(plain(f"    note: {change.note}"))
        lines += [plain(f"    {old} -> {new}") for old, new in change.renamed.items()]
        lines += [plain(f"    runs again: {test}") for test in change.revived]
    if lines:
        console.print(Text("\n").join(lines))


def safety_line(transform: "Rule", change: Change) -> Text:
    """We have shown nothing about a user's rule, and so do not call its changes safe."""
    note = f" {change.note}" if change.note else ""
    if change.safety is Safety.UNSAFE:
        return Text.assemble(("Unsafe:", "bold red"), plain(note))
    if transform.safe_because and not transform.origin:
        return Text.assemble(("Safe: ", "green"), plain(transform.safe_because + note))
    return Text.assemble(("The rule says: ", "yellow"), plain(transform.summary + note))


def show_declined(console: Console, declined: Sequence[Decline]) -> None:
    lines = [
        plain(location(item.path, item.line) + ": ", "bold")
        + plain(item.transform, "cyan")
        + (plain(": probable bug", "yellow") if item.suspect else plain(": declined", "dim"))
        + plain(f" ({item.reason}): ", "dim")
        + plain(item.message)
        for item in declined
    ]
    if lines:
        console.print(Text("\n").join(lines))


def show_summary(
    console: Console, report: Report, heading: str, closing: str, commands: Sequence[tuple[str, str]]
) -> None:
    """`commands` are what to type next, each with what it is for."""
    columns = [
        Counter(item.transform for item in items) for items in (report.changes, report.need_unsafe, report.declined)
    ]
    rows = [(transform.name, *(column[transform.name] for column in columns)) for transform in report.transforms]
    if console.is_terminal:
        table = Table(box=None, pad_edge=False)
        table.add_column("transform", style="cyan", overflow="fold")
        for title in (heading, "needs --unsafe", "declined"):
            table.add_column(title, justify="right", overflow="fold")
        for row in rows:
            table.add_row(*map(str, row))
        console.print()
        console.print(table)
        console.print()
    else:
        for name, changed, unsafe, declined in rows:
            console.print(f"{name}: {changed} {heading}, {unsafe} need --unsafe, {declined} declined")
    console.print(plain(closing))
    for purpose, command in commands:
        console.print(command_hint(purpose, command))


def what_check_found(report: Report) -> str:
    suspects = sum(item.suspect for item in report.declined)
    bugs = count(suspects, "probable bug")
    if report.changes:
        return f"Found {extent(report.changes)}" + (f", and {bugs}." if suspects else ".")
    return f"Found {bugs} to look at, and no change to make." if suspects else why_no_changes(report.problems)


def why_no_changes(problems: Iterable[Problem]) -> str:
    """A transform that failed has not shown that there is nothing to change."""
    if failed := sorted({problem.transform for problem in problems if problem.transform}):
        return f"There are no changes, but {' and '.join(failed)} failed. The warnings say why."
    return "Nothing to change."


def extent(changes: Sequence[Change]) -> str:
    files = {path for change in changes for path in change.files}
    return f"{count(len(changes), 'change')} in {count(len(files), 'file')}"
