"""This is the command `codemods merge`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from codemods.cli.files import open_whole_project, show_or_write
from codemods.cli.options import Preview, Unsafe


def merge(
    classes: Annotated[list[str], typer.Argument(metavar="FILE::Class...", help="Two or more test classes.")],
    into: Annotated[
        str | None, typer.Option("--into", metavar="NAME", help="A name for the new mixin, or a base that all have.")
    ] = None,
    unsafe: Unsafe = False,
    preview: Preview = False,
) -> None:
    """Write what these test classes share once, in a mixin or in their base."""
    from codemods.plan.opening import open_project
    from codemods.plan.planner import plan_one_change
    from codemods.transforms.merge_classes import merge_classes
    from codemods.transforms.merge_classes.on_demand import find_class, merge_on_demand, split_target
    from codemods.ui import console
    from codemods.ui.on_demand import show_merge

    named = [split_target(target) for target in classes]
    files = list(dict.fromkeys(Path(file) for file, _ in named))
    workspace = open_whole_project(files)
    with console.progress_bar() as progress:
        project = open_project(workspace, progress)
        paths = {file: Path(os.path.relpath(file.resolve(), workspace.root)).as_posix() for file in files}
        members = [find_class(project, paths[Path(file)], name) for file, name in named]
        result = merge_on_demand(project, list(dict.fromkeys(members)), into)
        plan = plan_one_change(project, merge_classes, result.proposal, unsafe=unsafe)
    console.warn(plan.report.problems)
    show_or_write(workspace.root, plan.edits, preview=preview)
    show_merge(console.err() if preview else console.out(), plan.report.changes, result.moved, result.left)
