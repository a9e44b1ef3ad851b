"""The `check` command lists what would change."""

from dataclasses import replace
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from codemods.cli.options import Selection

if TYPE_CHECKING:
    from codemods.plan.request import Report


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
    from codemods.plan.survey import closing_lines, survey, touching
    from codemods.ui import console, report

    with console.progress_bar() as progress:
        project, request = selection.open(progress)
        if since is None:
            found = survey(project, request, progress)
        else:
            from codemods.forge.history import changed_since

            changed = changed_since(project.workspace.root, since)
            found = touching(survey(project, request, progress), changed)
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
        report.show_declined(console.out(), found.listed_declines(everything=declined))
        commands = [("See the diff", selection.command("diff"))] if found.changes else []
        commands += _wholly_unsafe(selection, found) + selection.hints(found, lists_declined=declined)
        report.show_summary(console.out(), found, "to change", report.what_check_found(found), commands)
        if since is None and (outside := project.suite.outside_testpaths):
            listed = ", ".join(outside[:5]) + (f" and {len(outside) - 5} more" if outside[5:] else "")
            note = f"The tests in {listed} are outside pytest's testpaths, and count only when you name them."
            console.out().print(console.plain(note))
        for line in closing_lines(project, request) if since is None and not request.only else []:
            console.out().print(console.plain(line))
    raise typer.Exit(1 if found.changes else 0)


def _wholly_unsafe(selection: Selection, found: "Report") -> list[tuple[str, str]]:
    """Without --unsafe, a transform whose every change is unsafe would seem to have found nothing."""
    from codemods.ui.console import count

    hints = []
    for transform in found.request.transforms:
        number = sum(change.transform == transform.name for change in found.need_unsafe)
        if transform.unsafe and number:
            purpose = f"{transform.name} found {count(number, 'change')} for you to judge"
            hints.append((purpose, replace(selection, transforms=[transform.name]).command("check", "--unsafe")))
    return hints
