"""`codemods tolerance`."""

from typing import Annotated

import typer

from codemods.cli.options import Unsafe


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
