"""These functions print what `codemods merge` and `codemods tolerance` have done, and what they have left."""

from collections.abc import Sequence

from rich.console import Console

from codemods.model import Change
from codemods.ui.console import plain
from codemods.ui.report import show_changes


def show_merge(console: Console, changes: Sequence[Change], moved: Sequence[str], left: Sequence[str]) -> None:
    _show(console, changes, "moved", moved, left)
    if not changes:
        console.print("The classes have been merged already.")


def show_tolerance(console: Console, changes: Sequence[Change], reached: Sequence[str], left: Sequence[str]) -> None:
    _show(console, changes, "reached", reached, left)
    if not changes:
        console.print("Nothing to change.")


def _show(console: Console, changes: Sequence[Change], verb: str, done: Sequence[str], left: Sequence[str]) -> None:
    show_changes(console, changes)
    for label, style, lines in ((verb, "green", done), ("left", "yellow", left)):
        for line in lines:
            console.print(plain(f"  {label.ljust(len(verb))} ", style) + plain(line))
