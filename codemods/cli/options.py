"""These options select changes."""

import gc
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from codemods.cli.files import open_workspace
from codemods.model import CodemodsError

if TYPE_CHECKING:
    from codemods.index.project import Project
    from codemods.index.skeletons import Skeleton
    from codemods.model import Progress, Report
    from codemods.plan.planner import Request
    from codemods.workspace.snapshot import Workspace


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
    typer.Option("--transform", "-t", metavar="NAME", help="Run this transform, and not the default ones. Repeatable."),
]
Unsafe = Annotated[bool, typer.Option("--unsafe", help="Include changes that need a look from you.")]
Preview = Annotated[bool, typer.Option("--diff", help="Show the change, and write nothing.")]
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
Plugins = Annotated[
    list[Path] | None,
    typer.Option("--plugin", metavar="FILE", help="Load your own rules or LibCST codemods from this file. Repeatable."),
]
Renames = Annotated[
    list[str] | None,
    typer.Option("--rename", metavar="ID:OLD=NEW", help="Change a name that a change invents. Repeatable."),
]


@dataclass(frozen=True)
class Selection:
    """This says which changes a command is about."""

    paths: Paths = None
    transforms: Transforms = None
    unsafe: Unsafe = False
    only: Only = None
    jobs: Jobs = None
    plugins: Plugins = None

    def open(self, progress: "Progress", home: Path | None = None) -> "tuple[Project, Request]":
        """Where the paths lead to a copy of the project, `home` is the user's own root, whose rules count too."""
        return self.open_in(open_workspace(self.paths or []), progress, home)

    def open_in(
        self,
        workspace: "Workspace",
        progress: "Progress",
        home: Path | None = None,
        known: "Mapping[str, Skeleton] | None" = None,
    ) -> "tuple[Project, Request]":
        from codemods.plan.opening import open_project, skeletons_for

        request = self.request(workspace, home)
        gc.disable()
        project = open_project(workspace, progress, skeletons_for(request, progress, known))
        gc.freeze()  # The trees stay to the end, so no collection need go through them.
        gc.enable()
        return project, request

    def request(self, workspace: "Workspace", home: Path | None = None) -> "Request":
        from codemods.plan.planner import Request, select_transforms
        from codemods.user_rules.loading import all_transforms, with_rules_of

        settings = with_rules_of(home, workspace.settings) if home else workspace.settings
        known = all_transforms(settings, self.plugins or [])
        transforms = select_transforms(workspace, self.transforms or [], known)
        return Request(transforms, self.unsafe, frozenset(self.only or []), jobs=self.jobs)

    def command(self, name: str, *flags: str) -> str:
        """The result is a command line that gives the same selection to another command."""
        words = ["codemods", name, *map(str, self.paths or [])]
        words += [word for plugin in self.plugins or [] for word in ("--plugin", str(plugin))]
        words += [word for transform in self.transforms or [] for word in ("-t", transform)]
        words += [word for change in self.only or [] for word in ("--only", change)]
        words += ["--unsafe"] if self.unsafe and "--unsafe" not in flags else []
        return shlex.join([*words, *flags])

    def hints(
        self, report: "Report", *, lists_declined: bool = False, command: str = "check", flags: Sequence[str] = ()
    ) -> list[tuple[str, str]]:
        hints = [("See the unsafe ones", self.command(command, "--unsafe", *flags))] if report.need_unsafe else []
        if not lists_declined and report.declined:
            hints.append(("See what was declined", self.command("check", "--declined")))
        return hints


@dataclass(frozen=True)
class NamedSelection(Selection):
    """The commands that make changes without asking also take the user's names."""

    renames: Renames = None

    def __post_init__(self) -> None:
        from codemods.plan.renames import parse_renames

        for change_id in parse_renames(self.renames or []):
            if self.only and change_id not in self.only:
                raise CodemodsError(f"--rename {change_id}: --only leaves that change out")

    def request(self, workspace: "Workspace", home: Path | None = None) -> "Request":
        from codemods.plan.renames import parse_renames

        return replace(super().request(workspace, home), renames=parse_renames(self.renames or []))

    def command(self, name: str, *flags: str) -> str:
        renames = [] if name in ("check", "review") else [f"--rename={text}" for text in self.renames or []]
        return super().command(name, *renames, *flags)
