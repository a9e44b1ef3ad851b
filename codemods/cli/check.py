"""The `check` command lists what would change."""

from dataclasses import replace
from enum import StrEnum
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from codemods.cli.files import open_workspace
from codemods.cli.options import Selection

if TYPE_CHECKING:
    from codemods.model import Report
    from codemods.plan.cache import CheckResult
    from codemods.plan.cache_folder import Cache
    from codemods.workspace.snapshot import Workspace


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
    no_cache: Annotated[bool, typer.Option("--no-cache", help="Neither read nor write the cache.")] = False,
) -> None:
    """List what would change. Exits 1 if there is anything."""
    from codemods.plan.cache import cached
    from codemods.plan.cache_folder import Cache
    from codemods.ui import console, report
    from codemods.user_rules.installed import rule_entry_points

    workspace = open_workspace(selection.paths or [])
    changed = None
    if since is not None:
        from codemods.forge.history import changed_since

        changed = changed_since(workspace.root, since)
    with_closing_lines = output is CheckFormat.TEXT and since is None and not selection.only
    search = partial(_search, selection, workspace, with_closing_lines)
    # A rule that is written in Python may read anything, so no digest could stand for its input.
    if no_cache or selection.plugins or rule_entry_points():
        result = search(None)
    else:
        cache, options = Cache(), (replace(selection, paths=None), with_closing_lines)
        result = cached(cache, workspace, options, partial(search, cache))
    found = result.report if changed is None else result.report.touching(changed)
    console.warn(found.problems)
    if output is CheckFormat.JSON:
        print(report.as_json(found))
    elif output is CheckFormat.SARIF:
        from codemods.ui.annotations import as_sarif

        print(as_sarif(found, workspace.prefix, declined=declined))
    elif output is CheckFormat.GITHUB:
        from codemods.ui.annotations import as_github

        for line in as_github(found, workspace.prefix, declined=declined):
            print(line)
    else:
        report.show_changes(console.out(), found.changes)
        report.show_declined(console.out(), found.listed_declines(everything=declined))
        commands = [("See the diff", selection.command("diff"))] if found.changes else []
        commands += _wholly_unsafe(selection, found) + selection.hints(found, lists_declined=declined)
        report.show_summary(console.out(), found, "to change", report.what_check_found(found), commands)
        if since is None and (outside := result.outside_testpaths):
            listed = ", ".join(outside[:5]) + (f" and {len(outside) - 5} more" if outside[5:] else "")
            note = f"The tests in {listed} are outside pytest's testpaths, and count only when you name them."
            console.out().print(console.plain(note))
        for line in result.closing_lines:
            console.out().print(console.plain(line))
    raise typer.Exit(1 if found.changes else 0)


def _search(
    selection: Selection, workspace: "Workspace", with_closing_lines: bool, cache: "Cache | None"
) -> "CheckResult":
    from codemods.plan.cache import CheckResult
    from codemods.plan.cached_skeletons import CachedSkeletons
    from codemods.plan.survey import closing_lines, survey
    from codemods.ui.console import progress_bar

    skeletons = CachedSkeletons(cache, workspace) if cache else None
    with progress_bar() as progress:
        project, request = selection.open_in(workspace, progress, known=skeletons.known if skeletons else None)
        found = survey(project, request, progress)
    if skeletons:
        skeletons.update(project)
    lines = closing_lines(project, request) if with_closing_lines else []
    return CheckResult(found, project.suite.outside_testpaths, lines)


def _wholly_unsafe(selection: Selection, found: "Report") -> list[tuple[str, str]]:
    """Without --unsafe, a transform whose every change is unsafe would seem to have found nothing."""
    from codemods.model import count

    hints = []
    for transform in found.transforms:
        number = sum(change.transform == transform.name for change in found.need_unsafe)
        if transform.unsafe and number:
            purpose = f"{transform.name} found {count(number, 'change')} for you to judge"
            hints.append((purpose, replace(selection, transforms=[transform.name]).command("check", "--unsafe")))
    return hints
