"""This is the command `codemods merge`."""

from typing import Annotated

import typer

from codemods.cli.options import Unsafe


def merge(
    classes: Annotated[list[str], typer.Argument(metavar="FILE::Class...", help="Two or more test classes.")],
    into: Annotated[
        str | None, typer.Option("--into", metavar="NAME", help="A name for the new mixin, or a base that all have.")
    ] = None,
    unsafe: Unsafe = False,
    preview: Annotated[bool, typer.Option("--diff", help="Show the change, and write nothing.")] = False,
) -> None:
    """Write what these test classes share once, in a mixin or in their base."""
    from codemods.plan.merge import plan_merge
    from codemods.ui import console, diffs
    from codemods.ui.merge import show_merge
    from codemods.workspace.writer import write_all

    with console.progress_bar() as progress:
        plan, result = plan_merge(classes, into, unsafe, progress)
    console.warn(plan.report.problems)
    if preview:
        diffs.show_edits(plan.edits)
    else:
        write_all(plan.before.workspace.root, plan.edits)
    show_merge(console.err() if preview else console.out(), plan.report.changes, result.moved, result.left)
