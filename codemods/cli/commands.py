"""The commands."""

from typing import Annotated

import typer

from codemods.cli.options import (
    Allow,
    CheckFormat,
    Format,
    Isolate,
    Jobs,
    Only,
    OutputFormat,
    Paths,
    Python,
    Runner,
    Selection,
    Testing,
    Timeout,
    Transforms,
    Unsafe,
    Verify,
    WithRunnerArguments,
)
from codemods.cli.pull_requests import pr
from codemods.cli.review import review
from codemods.model import Verdict

app = typer.Typer(
    help="Clean up a Python test suite in bulk, without weakening a test.",
    no_args_is_help=True,
    add_completion=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"codemods {version('test-codemods')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Holds the options that come before a command."""


@app.command("list")
def list_transforms() -> None:
    """List the transforms, in the order in which they run."""
    from codemods.ui.explain import show_list

    show_list()


@app.command()
def explain(name: Annotated[str, typer.Argument(metavar="NAME", help="A transform.")]) -> None:
    """Show what a transform does, why, and what it declines."""
    from codemods.plan.planner import find_transform
    from codemods.ui.explain import show_explanation

    show_explanation(find_transform(name))


@app.command()
def check(
    paths: Paths = None,
    transforms: Transforms = None,
    unsafe: Unsafe = False,
    only: Only = None,
    declined: Annotated[bool, typer.Option("--declined", help="Also list what is left alone, and why.")] = False,
    output: Annotated[CheckFormat, typer.Option("--format", help="The form of the output.")] = CheckFormat.TEXT,
    since: Annotated[
        str | None, typer.Option(metavar="REV", help="Only what touches a file changed since this commit.")
    ] = None,
    jobs: Jobs = None,
) -> None:
    """List what would change. Exits 1 if there is anything."""
    from codemods.plan.survey import survey, touching
    from codemods.ui import console, report

    selection = Selection(paths, transforms, unsafe, only)
    with console.progress_bar() as progress:
        project, request = selection.open(progress)
        if since is None:
            found = survey(project, request, progress, jobs)
        else:
            from codemods.forge.history import changed_since

            changed = changed_since(project.workspace.root, since)
            found = touching(survey(project, request, progress, jobs), changed)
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


@app.command()
def diff(
    paths: Paths = None, transforms: Transforms = None, unsafe: Unsafe = False, only: Only = None, jobs: Jobs = None
) -> None:
    """Show what `apply` would write. Piped, this is a plain patch."""
    from codemods.plan.planner import make_plan
    from codemods.ui import console, diffs, report

    selection = Selection(paths, transforms, unsafe, only)
    with console.progress_bar() as progress:
        plan = make_plan(*selection.open(progress), progress=progress, jobs=jobs)
    console.warn(plan.report.problems)
    diffs.show_edits(plan.edits)
    changes = plan.report.changes
    report.show_changes(console.err(), [change for change in changes if change.note or change.renamed])
    closing = f"Would make {report.extent(changes)}." if changes else "Nothing to change."
    commands = [("Make them", selection.command("apply"))] if changes else []
    report.show_summary(console.err(), plan.report, "to change", closing, commands + selection.hints(plan.report))


@app.command(cls=WithRunnerArguments)
def apply(
    context: typer.Context,
    paths: Paths = None,
    transforms: Transforms = None,
    unsafe: Unsafe = False,
    only: Only = None,
    jobs: Jobs = None,
    with_verify: Verify = False,
    allow: Allow = None,
    python: Python = None,
    runner: Runner = None,
    isolate: Isolate = False,
    timeout: Timeout = None,
) -> None:
    """Rewrite the files, all of them or none. With --verify, arguments after -- go to the runner."""
    from codemods.plan.planner import make_plan
    from codemods.ui import console, report, verdicts
    from codemods.verify.verifier import verify
    from codemods.workspace.writer import write_all

    selection = Selection(paths, transforms, unsafe, only)
    testing = Testing(allow, python, runner, isolate, timeout, context.meta["runner_arguments"])
    testing.require_verify(with_verify)
    with console.progress_bar() as progress:
        project, request = selection.open(progress)
        verified = verify(project, request, testing.options(), testing.admitted, progress) if with_verify else None
        plan = verified.plan if verified else make_plan(project, request, progress=progress, jobs=jobs)
    console.warn(plan.report.problems)
    write_all(project.workspace.root, plan.edits)
    changes = plan.report.changes
    report.show_changes(console.out(), changes)
    left_out = [item for item in verified.judgements if item.verdict not in testing.admitted] if verified else []
    if verified:
        verdicts.show_verification(console.out(), verified, isolate=isolate, left_out=left_out)
    closing = (
        f"Made {report.extent(changes)}." if changes else "Nothing was changed." if left_out else "Nothing to change."
    )
    commands = [("Read them", "git diff")] if changes else []
    report.show_summary(console.out(), plan.report, "changed", closing, commands + selection.hints(plan.report))
    raise typer.Exit(1 if left_out else 0)


@app.command("verify", cls=WithRunnerArguments)
def verify_changes(
    context: typer.Context,
    paths: Paths = None,
    transforms: Transforms = None,
    unsafe: Unsafe = False,
    only: Only = None,
    allow: Allow = None,
    python: Python = None,
    runner: Runner = None,
    isolate: Isolate = False,
    timeout: Timeout = None,
    output: OutputFormat = Format.TEXT,
) -> None:
    """Run the tests before and after, on copies, and compare. Arguments after -- go to the runner."""
    from codemods.ui import console, verdicts
    from codemods.verify.verifier import verify

    selection = Selection(paths, transforms, unsafe, only)
    testing = Testing(allow, python, runner, isolate, timeout, context.meta["runner_arguments"])
    with console.progress_bar() as progress:
        verified = verify(*selection.open(progress), testing.options(), set(Verdict) - {Verdict.REGRESSED}, progress)
    console.warn(verified.plan.report.problems)
    admitted = [item for item in verified.judgements if item.verdict in testing.admitted]
    if output is Format.JSON:
        print(verdicts.as_json(verified))
    else:
        verdicts.show_verification(console.out(), verified, isolate=isolate)
        if admitted:
            verdicts.show_next(console.out(), selection.command("apply", "--verify", *testing.flags))
    raise typer.Exit(0 if len(admitted) == len(verified.judgements) else 1)


@app.command()
def tolerance(
    target: Annotated[str, typer.Argument(metavar="FILE::[Class::]function", help="A test, or a helper.")],
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Give this test this tolerance. Repeatable.")
    ] = None,
    unsafe: Unsafe = False,
    preview: Annotated[bool, typer.Option("--diff", help="Show the change, and write nothing.")] = False,
) -> None:
    """Make a function's tolerances parameters, or give one test another value."""
    from codemods.plan.tolerance import plan_tolerance
    from codemods.ui import console, diffs, report
    from codemods.workspace.writer import write_all

    with console.progress_bar() as progress:
        plan, outcome = plan_tolerance(target, settings or [], unsafe, progress)
    console.warn(plan.report.problems)
    if preview:
        diffs.show_edits(plan.edits)
    else:
        write_all(plan.before.workspace.root, plan.edits)
    report.show_tolerance(
        console.err() if preview else console.out(), plan.report.changes, outcome.reached, outcome.left
    )


app.command()(review)
app.command(cls=WithRunnerArguments)(pr)
