"""The plan for `codemods tolerance`: one change, checked like any other."""

from collections.abc import Sequence
from pathlib import Path

from codemods.edits.layout import Layout
from codemods.index.files import Progress
from codemods.model import CodemodsError, Safety
from codemods.plan.planner import Plan, Report, Request, find_transform, open_project
from codemods.plan.stage import Stage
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
    transform = find_transform("share-tolerances")
    report = Report(Request((transform,), unsafe), problems=sorted(project.files.problems.values()))
    if not outcome.proposal:
        return Plan(project, [], report), outcome
    stage = Stage(project, transform, Layout(), [outcome.proposal])
    if stage.declined:
        raise CodemodsError(stage.declined[0].message)
    if stage.changes[0].safety is Safety.UNSAFE and not unsafe:
        raise CodemodsError(f"this needs --unsafe. {stage.changes[0].note}")
    step = stage.make(stage.independent(stage.changes))
    if not step.changes:
        raise CodemodsError(stage.problems[0].message)
    report.changes += step.changes
    return Plan(project, [step], report), outcome
