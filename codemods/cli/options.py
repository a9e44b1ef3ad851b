"""The arguments that several commands share."""

import shlex
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from codemods.index.files import Progress
    from codemods.index.project import Project
    from codemods.plan.planner import Report, Request


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"


Paths = Annotated[
    list[Path] | None,
    typer.Argument(
        metavar="[PATH]...",
        help="What may be rewritten (default: .). The whole root stays in view.",
        show_default=False,
    ),
]
Transforms = Annotated[
    list[str] | None,
    typer.Option("--transform", "-t", metavar="NAME", help="Run this transform. Repeatable; default: all."),
]
Unsafe = Annotated[bool, typer.Option("--unsafe", help="Include changes that need a look from you.")]
Only = Annotated[
    list[str] | None,
    typer.Option("--only", metavar="ID", help="Only this change, by its id in `check`. Repeatable."),
]
OutputFormat = Annotated[Format, typer.Option("--format", help="The form of the output.")]


@dataclass(frozen=True)
class Selection:
    paths: list[Path] | None
    transforms: list[str] | None
    unsafe: bool
    only: list[str] | None

    def open(self, progress: "Progress") -> "tuple[Project, Request]":
        from codemods.plan.planner import Request, open_project, select_transforms
        from codemods.workspace.snapshot import Workspace

        workspace = Workspace(self.paths or [])
        transforms = select_transforms(workspace, self.transforms or [])
        return open_project(workspace, progress), Request(transforms, self.unsafe, frozenset(self.only or []))

    def command(self, name: str, *flags: str) -> str:
        """The same selection, for another command."""
        words = ["codemods", name, *map(str, self.paths or [])]
        words += [word for transform in self.transforms or [] for word in ("-t", transform)]
        words += [word for change in self.only or [] for word in ("--only", change)]
        return shlex.join([*words, *dict.fromkeys([*["--unsafe"] * self.unsafe, *flags])])

    def hints(self, report: "Report", *, lists_declined: bool = False) -> list[tuple[str, str]]:
        hints = [("See the unsafe ones", self.command("check", "--unsafe"))] if report.need_unsafe else []
        if report.declined and not lists_declined:
            hints.append(("See what was declined", self.command("check", "--declined")))
        return hints
