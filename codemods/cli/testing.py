"""These options say how to run the tests."""

from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from codemods.model import CodemodsError, Verdict

if TYPE_CHECKING:
    from codemods.verify.launch import Options


class RunnerName(StrEnum):
    PYTEST = "pytest"
    UNITTEST = "unittest"


class Allowed(StrEnum):
    EXPOSED = "exposed"
    UNVERIFIED = "unverified"


class WithRunnerArguments(TyperCommand):
    """This keeps what follows `--` apart from the paths."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        cut = args.index("--") if "--" in args else len(args)
        ctx.meta["runner_arguments"] = tuple(args[cut + 1 :])
        return super().parse_args(ctx, args[:cut])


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
Mutants = Annotated[
    int | None,
    typer.Option("--mutants", metavar="N", min=0, help="Also see whether the new tests catch N faults in the library."),
]


@dataclass(frozen=True)
class Testing:
    """These options are shared by every command that runs the tests."""

    context: typer.Context
    allow: Allow = None
    python: Python = None
    runner: Runner = None
    isolate: Isolate = False
    timeout: Timeout = None
    mutants: Mutants = None

    @property
    def arguments(self) -> tuple[str, ...]:
        return tuple(self.context.meta["runner_arguments"])

    @property
    def admitted(self) -> set[Verdict]:
        return {Verdict.KEPT, *map(Verdict, self.allow or [])}

    @property
    def flags(self) -> list[str]:
        values = {
            "--python": self.python,
            "--runner": self.runner,
            "--timeout": self.timeout,
            "--mutants": self.mutants,
        }
        words = [f"--allow={verdict}" for verdict in self.allow or []] + (["--isolate"] if self.isolate else [])
        words += [f"{flag}={value}" for flag, value in values.items() if value]
        return words + (["--", *self.arguments] if self.arguments else [])

    def options(self) -> "Options":
        from codemods.verify.launch import Options

        timeout = self.timeout or Options.timeout
        return Options(self.python, self.runner, self.arguments, self.isolate, timeout, self.mutants or 0)

    def require_verify(self, verify: bool) -> None:
        if self.flags and not verify:
            raise CodemodsError(f"{self.flags[0].partition('=')[0]} has a meaning only with --verify")
