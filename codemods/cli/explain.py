"""`codemods list` and `codemods explain`."""

from typing import Annotated

import typer


def list_transforms() -> None:
    """List the transforms, in the order in which they run."""
    from codemods.ui.explain import show_list

    show_list()


def explain(name: Annotated[str, typer.Argument(metavar="NAME", help="A transform.")]) -> None:
    """Show what a transform does, why, and what it declines."""
    from codemods.plan.planner import find_transform
    from codemods.ui.explain import show_explanation

    show_explanation(find_transform(name))
