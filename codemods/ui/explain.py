"""This is the output of `list` and `explain`. The examples are the fixtures that the tests run."""

import shlex
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from codemods.api import Rule
from codemods.model import Change, Safety
from codemods.plan.stage import ENGINE_REASONS
from codemods.ui.console import command_hint, out, plain, visible
from codemods.ui.diffs import show_highlighted
from codemods.ui.report import safety_line, show_changes
from codemods.workspace.snapshot import FileEdit
from codemods.workspace.tables import read_toml

_PACKAGE = Path(__file__).parents[1]


def show_list(transforms: Sequence[Rule]) -> None:
    width = max(len(transform.name) for transform in transforms)
    for transform in transforms:
        origin = plain(f" (from {transform.origin})" if transform.origin else "", "dim")
        out().print(plain(transform.name.ljust(width), "cyan") + plain(f"  {transform.summary}") + origin)


def example_edits(folder: Path) -> Iterator[FileEdit]:
    for after in sorted((folder / "after").rglob("*.py")):
        path = after.relative_to(folder / "after")
        before = folder / "before" / path
        yield FileEdit(path.as_posix(), before.read_bytes() if before.exists() else None, after.read_bytes())


def show_explanation(transform: Rule) -> None:
    console = out()
    width = min(console.width, 100)
    fixtures = next(folder for folder in (_PACKAGE / "_fixtures", _PACKAGE.parent / "fixtures") if folder.is_dir())
    console.print(plain(transform.name, "bold cyan") + plain(f": {transform.summary}"), end="\n\n")
    origin = f"This rule comes from {transform.origin}." if transform.origin else ""
    for paragraph in filter(None, (transform.why, origin)):
        console.print(textwrap.fill(visible(paragraph), width), end="\n\n")
    cases = {path.parent: read_toml(path) for path in fixtures.glob(f"{transform.name}/*/case.toml")}
    for _, folder in sorted((case["example"], folder) for folder, case in cases.items() if "example" in case):
        console.print(plain(f"Example: {cases[folder]['title']}", "bold"))
        for edit in example_edits(folder):
            show_highlighted(console, edit)
    if transform.reasons:
        console.print(plain("What it declines", "bold"))
    for code, meaning in transform.reasons.items():
        console.print(
            textwrap.fill(visible(f"{code}: {meaning}"), width, initial_indent="  ", subsequent_indent=" " * 6)
        )


def show_reason(reason: str, transforms: Sequence[Rule]) -> None:
    console = out()
    meanings = {transform.name: transform.reasons[reason] for transform in transforms if reason in transform.reasons}
    meanings |= {"any transform": ENGINE_REASONS[reason]} if reason in ENGINE_REASONS else {}
    console.print(plain(reason, "bold") + plain(" is a reason why a place is left alone."), end="\n\n")
    for name, meaning in meanings.items():
        console.print(plain(name, "cyan") + plain(f": {meaning}"))
    console.print(command_hint("See the places", "codemods check --declined"))


def show_change(transform: Rule, change: Change, edits: Sequence[FileEdit]) -> None:
    console = out()
    show_changes(console, [change])
    console.print()
    console.print(plain(transform.kinds.get(change.kind) or transform.summary))
    if change.safety is Safety.SAFE:
        console.print(safety_line(transform, change))
    console.print()
    for edit in edits:
        show_highlighted(console, edit)
    flags = ["--plugin", str(transform.plugin)] if transform.plugin else []
    flags += ["--unsafe"] if change.safety is Safety.UNSAFE else []
    command = shlex.join(["codemods", "apply", "-t", transform.name, "--only", change.id, *flags])
    console.print(command_hint("Make it", command))
    if change.names:
        console.print(plain(f"Add --rename {change.id}:OLD=NEW to change a name: {', '.join(change.names)}"))
