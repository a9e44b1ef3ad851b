"""A survey is what each transform finds in the files as they are. Nothing is made, so they can run side by side."""

from collections.abc import Sequence
from dataclasses import replace

from codemods.api import Suite
from codemods.index.project import Project
from codemods.model import Progress, Report, no_progress
from codemods.plan.request import Request, report_on, require_ids
from codemods.plan.search import searching
from codemods.plan.stage import Found
from codemods.transforms.catalog import TRANSFORMS


def survey(project: Project, request: Request, progress: Progress = no_progress) -> Report:
    with searching(project, request.transforms, request.unsafe, request.jobs) as search:
        return report_of_search(request, search.results(progress))


def report_of_search(request: Request, stages: Sequence[Found]) -> Report:
    changes = [change for stage in stages for change in stage.changes if request.admits(change)]
    return report_on(request, changes, stages, stages)


def split_by_transform(project: Project, request: Request) -> list[Request]:
    """Each request of the result has one transform, and only those ids of `only` and `renames` that belong to it."""
    if not request.only and not request.renames:
        return [replace(request, transforms=(transform,)) for transform in request.transforms]
    with searching(project, request.transforms, request.unsafe, request.jobs) as search:
        stages = search.results()
    require_ids([*request.only, *request.renames], stages)
    requests = []
    for transform in request.transforms:
        ids = {change.id for stage in stages for change in stage.changes if change.transform == transform.name}
        renames = {change_id: names for change_id, names in request.renames.items() if change_id in ids}
        if not request.only or request.only & ids:
            requests.append(replace(request, transforms=(transform,), only=request.only & ids, renames=renames))
    return requests


def closing_lines(project: Project, request: Request) -> list[str]:
    """A transform that was not selected has its say too, since it may want to be mentioned."""
    if not project.suite.test_code and not project.suite.outside_testpaths:
        return ["No tests were found. If their files have unusual names, set `python_files` in pytest's settings."]
    lines = (
        transform.closing_line(Suite(project), transform in request.transforms)
        for transform in dict.fromkeys([*request.transforms, *TRANSFORMS])
        if transform.closing_line
    )
    return [line for line in lines if line]
