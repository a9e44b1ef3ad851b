"""This is `codemods verify`."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from codemods.cli.options import NamedSelection
from codemods.cli.testing import Testing
from codemods.model import CodemodsError, Verdict

if TYPE_CHECKING:
    from codemods.index.project import Project
    from codemods.model import Progress
    from codemods.verify.judge import Verification


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    GITHUB = "github"


def verify_changes(
    selection: NamedSelection,
    testing: Testing,
    against: Annotated[
        str | None, typer.Option(metavar="REV", help="Judge the work tree's own edits of the tests since this commit.")
    ] = None,
    output: Annotated[Format, typer.Option("--format", help="The form of the output.")] = Format.TEXT,
) -> None:
    """Run the tests before and after, on copies, and compare. Arguments after -- go to the runner."""
    from codemods.ui import console, verdicts, verdicts_as_data
    from codemods.verify.verifier import verify

    if against is not None and (selection.transforms or selection.only or selection.unsafe or selection.renames):
        raise CodemodsError("--against judges your own edits, so it takes no -t, --only, --unsafe or --rename")
    with console.progress_bar() as progress:
        project, request = selection.open(progress)
        if against is None:
            judged = set(Verdict) - {Verdict.REGRESSED}
            planned = verify(project, request, testing.options(), judged, progress, to_write=False)
            verified: Verification = planned
            problems = planned.plan.report.problems
        else:
            verified, problems = _against(project, against, testing, progress), []
    console.warn(problems)
    admitted = [item for item in verified.judgements if item.verdict in testing.admitted]
    if output is Format.JSON:
        print(verdicts_as_data.as_json(verified))
    elif output is Format.GITHUB:
        for line in verdicts_as_data.as_github(verified, project.workspace.prefix, testing.admitted):
            print(line)
    elif against is not None and not verified.judgements:
        where = f" in {', '.join(map(str, selection.paths))}" if selection.paths else ""
        text = f"No test code{where} has changed since {against}, so there is nothing to verify."
        console.out().print(console.plain(text))
    else:
        command = selection.command("apply", "--verify", *testing.flags) if admitted and against is None else None
        verdicts.show_verification(console.out(), verified, isolate=testing.isolate, next_command=command)
    raise typer.Exit(0 if len(admitted) == len(verified.judgements) else 1)


def _against(project: "Project", revision: str, testing: Testing, progress: "Progress") -> "Verification":
    from codemods.forge.history import Revision
    from codemods.verify.against import verify_against

    old = Revision(project.workspace.root, revision, "--against")
    return verify_against(project, old.changed(), old.read, testing.options(), progress)
