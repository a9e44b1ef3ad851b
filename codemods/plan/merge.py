"""The plan for `codemods merge` holds one change, which is checked like any other."""

from collections.abc import Sequence
from pathlib import Path

from codemods.index.files import Progress
from codemods.model import CodemodsError
from codemods.plan.planner import Plan, open_project, plan_one_change
from codemods.transforms.merge_classes import merge_classes
from codemods.transforms.merge_classes.on_demand import MergeResult, find_class, merge_on_demand
from codemods.workspace.snapshot import Workspace


def plan_merge(targets: Sequence[str], into: str | None, unsafe: bool, progress: Progress) -> tuple[Plan, MergeResult]:
    named = []
    for target in dict.fromkeys(targets):
        file, _, name = target.partition("::")
        if not name or not Path(file).suffix:
            raise CodemodsError(f"a class is named as FILE::Class, not as {target!r}")
        named.append((Path(file), name))
    files = list(dict.fromkeys(file for file, _ in named))
    root = Workspace(files).root
    project = open_project(Workspace([*files, root]), progress)
    members = [find_class(project, file.resolve().relative_to(root).as_posix(), name) for file, name in named]
    result = merge_on_demand(project, list(dict.fromkeys(members)), into)
    return plan_one_change(project, merge_classes, result.proposal, unsafe=unsafe), result
