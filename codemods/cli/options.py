"""The arguments that several commands share."""

import gc
import shlex
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from codemods.model import CodemodsError, Verdict

if TYPE_CHECKING:
    from codemods.index.files import Progress
    from codemods.index.project import Project
    from codemods.plan.planner import Report, Request
    from codemods.verify.runner import Options


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"


class CheckFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    GITHUB = "github"
    SARIF = "sarif"


class RunnerName(StrEnum):
    PYTEST = "pytest"
    UNITTEST = "unittest"


class Allowed(StrEnum):
    EXPOSED = "exposed"
    UNVERIFIED = "unverified"


class WithRunnerArguments(TyperCommand):
    """Keeps what follows `--` apart from the paths."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        cut = args.index("--") if "--" in args else len(args)
        ctx.meta["runner_arguments"] = tuple(args[cut + 1 :])
        return super().parse_args(ctx, args[:cut])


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
OutputFormat = Annotated[Format, typer.Option("--format", help="The form of the output.")]


Verify = Annotated[bool, typer.Option("--verify", help="Run the tests first, and take only the changes that are kept.")]
Allow = Annotated[
    list[Allowed] | None, typer.Option("--allow", help="Admit changes with this verdict too. Repeatable.")
]
Python = Annotated[
    str | None,
    typer.Option(
        "--python",
        metavar="EXE",
        help="The Python that runs the tests. Default: the active environment, .venv, PATH.",
    ),
]
Runner = Annotated[RunnerName | None, typer.Option("--runner", help="Default: the one that the project uses.")]
Isolate = Annotated[bool, typer.Option("--isolate", help="Run each test case in a process of its own.")]
Timeout = Annotated[
    float | None, typer.Option("--timeout", metavar="SECONDS", min=0.1, help="For one test. Default: 300.")
]


@dataclass(frozen=True)
class Testing:
    """How to run the tests."""

    allow: list[Allowed] | None
    python: str | None
    runner: RunnerName | None
    isolate: bool
    timeout: float | None
    arguments: tuple[str, ...]

    @property
    def admitted(self) -> set[Verdict]:
        return {Verdict.KEPT, *map(Verdict, self.allow or [])}

    @property
    def flags(self) -> list[str]:
        values = {"--python": self.python, "--runner": self.runner, "--timeout": self.timeout}
        words = [f"--allow={verdict}" for verdict in self.allow or []] + ["--isolate"] * self.isolate
        words += [f"{flag}={value}" for flag, value in values.items() if value]
        return words + (["--", *self.arguments] if self.arguments else [])

    def options(self) -> "Options":
        from codemods.verify.runner import Options

        return Options(self.python, self.runner, self.arguments, self.isolate, self.timeout or Options.timeout)

    def require_verify(self, verify: bool) -> None:
        if self.flags and not verify:
            raise CodemodsError(f"{self.flags[0].partition('=')[0]} has a meaning only with --verify")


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
