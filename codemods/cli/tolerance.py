"""This is the command `codemods tolerance`."""

from pathlib import Path
from typing import Annotated

import typer

from codemods.cli.files import open_whole_project, show_or_write
from codemods.cli.options import Preview, Unsafe


def tolerance(
    target: Annotated[
        str,
        typer.Argument(
            metavar="TARGET", help="FILE::[Class::]function, FILE::test[row], or FILE:LINE for one assertion or row."
        ),
    ],
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="Give the target this tolerance. Repeatable."),
    ] = None,
    unsafe: Unsafe = False,
    preview: Preview = False,
) -> None:
    """Make a function's tolerances parameters, or give one test, row or assertion another value."""
    from codemods.plan.opening import open_project
    from codemods.plan.planner import plan_one_change
    from codemods.transforms.share_tolerances import share_tolerances
    from codemods.transforms.share_tolerances.on_demand import expose, set_values
    from codemods.transforms.share_tolerances.target import find_target, parse_settings, split_target
    from codemods.ui import console
    from codemods.ui.on_demand import show_tolerance

    values, (file, place) = parse_settings(settings or []), split_target(target)
    workspace = open_whole_project([Path(file)])
    with console.progress_bar() as progress:
        project = open_project(workspace, progress)
        found = find_target(project, next(iter(workspace.named_files), file), place)
        edit = set_values(project, found, values) if values else expose(project, found)
        plan = plan_one_change(project, share_tolerances, edit.proposal, unsafe=unsafe)
    console.warn(plan.report.problems)
    show_or_write(workspace.root, plan.edits, preview=preview)
    show_tolerance(console.err() if preview else console.out(), plan.report.changes, edit.reached, edit.left)
