"""The commands `list` and `explain` describe the transforms."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from codemods.cli.files import open_whole_project
from codemods.cli.options import Plugins

if TYPE_CHECKING:
    from codemods.api import Rule


def list_transforms(plugins: Plugins = None) -> None:
    """List the transforms, in the order in which they run."""
    from codemods.ui.explain import show_list

    show_list(_all_transforms(plugins))


def explain(
    name: Annotated[str, typer.Argument(metavar="NAME", help="A transform, a reason for a decline, or a change's id.")],
    plugins: Plugins = None,
) -> None:
    """Show what a transform does and why, what a reason for a decline means, or one change."""
    from codemods.model import CodemodsError
    from codemods.plan.stage import ENGINE_REASONS
    from codemods.ui.explain import show_explanation, show_reason
    from codemods.workspace.settings import suggestion

    transforms = _all_transforms(plugins)
    by_name = {transform.name: transform for transform in transforms}
    reasons = {reason for transform in transforms for reason in transform.reasons}
    if name in by_name:
        show_explanation(by_name[name])
    elif name in reasons or name in ENGINE_REASONS:
        show_reason(name, transforms)
    elif re.fullmatch("[0-9a-f]{10}", name):
        _explain_change(name, transforms)
    else:
        hint = suggestion(name, [*by_name, *sorted(reasons)] if get_close_matches(name, reasons) else by_name)
        raise CodemodsError(f"there is no transform {name!r}, nor a reason or change of that name. {hint}")


def _all_transforms(plugins: Plugins) -> "Sequence[Rule]":
    from codemods.user_rules.loading import all_transforms
    from codemods.workspace.discovery import find_root
    from codemods.workspace.settings import load_settings

    return all_transforms(load_settings(find_root(Path.cwd())), plugins or [])


def _explain_change(change_id: str, transforms: "Sequence[Rule]") -> None:
    from codemods.plan.opening import open_project
    from codemods.plan.planner import find_change
    from codemods.ui import console
    from codemods.ui.explain import show_change

    with console.progress_bar() as progress:
        project = open_project(open_whole_project([]), progress)
        stage, change = find_change(project, transforms, change_id, progress)
    show_change(stage.transform, change, stage.preview(change))
