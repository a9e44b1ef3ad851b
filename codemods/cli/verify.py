"""`codemods verify`."""

from enum import StrEnum
from typing import Annotated

import typer

from codemods.cli.options import Selection
from codemods.cli.testing import Testing
from codemods.model import Verdict


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"


def verify_changes(
    selection: Selection,
    testing: Testing,
    output: Annotated[Format, typer.Option("--format", help="The form of the output.")] = Format.TEXT,
) -> None:
    """Run the tests before and after, on copies, and compare. Arguments after -- go to the runner."""
    from codemods.ui import console, verdicts
    from codemods.verify.verifier import verify

    with console.progress_bar() as progress:
        verified = verify(*selection.open(progress), testing.options(), set(Verdict) - {Verdict.REGRESSED}, progress)
    console.warn(verified.plan.report.problems)
    admitted = [item for item in verified.judgements if item.verdict in testing.admitted]
    if output is Format.JSON:
        print(verdicts.as_json(verified))
    else:
        verdicts.show_verification(console.out(), verified, isolate=testing.isolate)
        if admitted:
            verdicts.show_next(console.out(), selection.command("apply", "--verify", *testing.flags))
    raise typer.Exit(0 if len(admitted) == len(verified.judgements) else 1)
