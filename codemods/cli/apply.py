"""The commands `diff` and `apply` show and make the changes."""

import typer

from codemods.cli.files import write_edits
from codemods.cli.options import NamedSelection
from codemods.cli.testing import Testing, Verify


def diff(selection: NamedSelection) -> None:
    """Show what `apply` would write. Piped, this is a plain patch."""
    from codemods.plan.planner import make_plan
    from codemods.ui import console, diffs, report

    with console.progress_bar() as progress:
        plan = make_plan(*selection.open(progress), progress=progress)
    console.warn(plan.report.problems)
    diffs.show_edits(plan.edits)
    changes = plan.report.changes
    report.show_changes(console.err(), [change for change in changes if change.note or change.renamed])
    closing = f"Would make {report.extent(changes)}." if changes else report.why_no_changes(plan.report.problems)
    commands = [("Make them", selection.command("apply"))] if changes else []
    report.show_summary(console.err(), plan.report, "to change", closing, commands + selection.hints(plan.report))


def apply(
    selection: NamedSelection,
    testing: Testing,
    with_verify: Verify = False,
) -> None:
    """Rewrite the files, all of them or none. With --verify, arguments after -- go to the runner."""
    from codemods.plan.planner import make_plan
    from codemods.ui import console, report, verdicts
    from codemods.verify.verifier import verify

    testing.require_verify(with_verify)
    with console.progress_bar() as progress:
        project, request = selection.open(progress)
        verified = verify(project, request, testing.options(), testing.admitted, progress) if with_verify else None
        plan = verified.plan if verified else make_plan(project, request, progress=progress)
    console.warn(plan.report.problems)
    write_edits(project.workspace.root, plan.edits)
    changes = plan.report.changes
    report.show_changes(console.out(), changes)
    left_out = [item for item in verified.judgements if item.verdict not in testing.admitted] if verified else []
    if verified:
        verdicts.show_verification(console.out(), verified, isolate=testing.isolate, left_out=left_out)
    without_changes = "Nothing was changed." if left_out else report.why_no_changes(plan.report.problems)
    closing = f"Made {report.extent(changes)}." if changes else without_changes
    commands = [("Read them", "git diff")] if changes else []
    report.show_summary(console.out(), plan.report, "changed", closing, commands + selection.hints(plan.report))
    raise typer.Exit(1 if left_out else 0)
