"""`codemods check`."""

from enum import StrEnum
from typing import Annotated

import typer

from codemods.cli.options import Selection


class CheckFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    GITHUB = "github"
    SARIF = "sarif"


def check(
    selection: Selection,
    declined: Annotated[bool, typer.Option("--declined", help="Also list what is left alone, and why.")] = False,
    output: Annotated[CheckFormat, typer.Option("--format", help="The form of the output.")] = CheckFormat.TEXT,
    since: Annotated[
        str | None, typer.Option(metavar="REV", help="Only what touches a file changed since this commit.")
    ] = None,
) -> None:
    """List what would change. Exits 1 if there is anything."""
    from codemods.plan.survey import survey, touching
    from codemods.ui import console, report

    with console.progress_bar() as progress:
        project, request = selection.open(progress)
        if since is None:
            found = survey(project, request, progress, selection.jobs)
        else:
            from codemods.forge.history import changed_since

            changed = changed_since(project.workspace.root, since)
            found = touching(survey(project, request, progress, selection.jobs), changed)
    console.warn(found.problems)
    if output is CheckFormat.JSON:
        print(report.as_json(found))
    elif output is not CheckFormat.TEXT:
        from codemods.ui.annotations import as_github, as_sarif

        prefix = project.workspace.prefix
        lines = (
            [as_sarif(found, prefix, declined=declined)]
            if output is CheckFormat.SARIF
            else as_github(found, prefix, declined=declined)
        )
        print("".join(f"{line}\n" for line in lines), end="")
    else:
        report.show_changes(console.out(), found.changes)
        report.show_declined(console.out(), found.declined if declined else [])
        closing = f"Found {report.extent(found.changes)}." if found.changes else "Nothing to change."
        commands = [("See the diff", selection.command("diff"))] if found.changes else []
        report.show_summary(
            console.out(),
            found,
            "to change",
            closing,
            commands + selection.hints(found, lists_declined=declined),
        )
    raise typer.Exit(1 if found.changes else 0)
