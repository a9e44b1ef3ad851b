"""This prints what `codemods merge` has moved, and what it has left."""

from collections.abc import Sequence

from rich.console import Console

from codemods.model import Change
from codemods.ui.console import plain
from codemods.ui.report import show_changes


def show_merge(console: Console, changes: Sequence[Change], moved: Sequence[str], left: Sequence[str]) -> None:
    show_changes(console, changes)
    for label, style, lines in (("moved", "green", moved), ("left", "yellow", left)):
        for line in lines:
            console.print(plain(f"  {label:6}", style) + plain(line))
    if not changes:
        console.print("The classes have been merged already.")
