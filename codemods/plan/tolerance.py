"""The plan for `codemods tolerance`: one change, checked like any other."""

from collections.abc import Sequence
from pathlib import Path

from codemods.index.files import Progress
from codemods.model import CodemodsError
from codemods.plan.planner import Plan, find_transform, open_project, plan_one_change
from codemods.transforms.share_tolerances.on_demand import Outcome, expose, set_values
from codemods.transforms.share_tolerances.target import find_target, parse_settings
from codemods.workspace.snapshot import Workspace


def plan_tolerance(name: str, settings: Sequence[str], unsafe: bool, progress: Progress) -> tuple[Plan, Outcome]:
    values, (file, *names) = parse_settings(settings), name.split("::")
    if not names or not Path(file).suffix:
        raise CodemodsError(f"a target is FILE::function or FILE::Class::method, not {name!r}")
    workspace = Workspace([Path(file), Workspace([Path(file)]).root])
    project = open_project(workspace, progress)
    target = find_target(project, next(iter(workspace.named_files), file), names)
    outcome = set_values(project, target, values) if values else expose(project, target)
    return plan_one_change(project, find_transform("share-tolerances"), outcome.proposal, unsafe=unsafe), outcome
