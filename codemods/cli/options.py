"""The options that select changes."""

import gc
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from codemods.index.files import Progress
    from codemods.index.project import Project
    from codemods.plan.planner import Report, Request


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
Jobs = Annotated[
    int | None,
    typer.Option(
        "--jobs", "-j", metavar="N", min=1, help="Processes. Default: on a large suite, one for each core, up to eight."
    ),
]


@dataclass(frozen=True)
class Selection:
    """Which changes a command is about."""

    paths: Paths = None
    transforms: Transforms = None
    unsafe: Unsafe = False
    only: Only = None
    jobs: Jobs = None

    def open(self, progress: "Progress") -> "tuple[Project, Request]":
        from codemods.plan.planner import Request, open_project, select_transforms
        from codemods.workspace.snapshot import Workspace

        workspace = Workspace(self.paths or [])
        transforms = select_transforms(workspace, self.transforms or [])
        gc.disable()
        project = open_project(workspace, progress)
        gc.freeze()  # the trees stay to the end, so no collection need go through them
        gc.enable()
        return project, Request(transforms, self.unsafe, frozenset(self.only or []))

    def command(self, name: str, *flags: str) -> str:
        """The same selection, for another command."""
        words = ["codemods", name, *map(str, self.paths or [])]
        words += [word for transform in self.transforms or [] for word in ("-t", transform)]
        words += [word for change in self.only or [] for word in ("--only", change)]
        return shlex.join([*words, *["--unsafe"] * (self.unsafe and "--unsafe" not in flags), *flags])

    def hints(self, report: "Report", *, lists_declined: bool = False, command: str = "check") -> list[tuple[str, str]]:
        hints = [("See the unsafe ones", self.command(command, "--unsafe"))] if report.need_unsafe else []
        if report.declined and not lists_declined:
            hints.append(("See what was declined", self.command("check", "--declined")))
        return hints
