"""A survey is what each transform finds in the files as they are. Nothing is made, so they can run side by side."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from codemods.api import Suite
from codemods.index.files import Progress, no_progress
from codemods.index.project import Project
from codemods.plan.request import Report, Request, report_on, require_ids
from codemods.plan.search import searching
from codemods.plan.stage import Found
from codemods.transforms.catalog import TRANSFORMS


def survey(project: Project, request: Request, progress: Progress = no_progress) -> Report:
    with searching(project, request.transforms, request.unsafe, request.jobs) as search:
        return report_of_search(request, list(search.results(progress)))


def report_of_search(request: Request, stages: Sequence[Found]) -> Report:
    changes = [change for stage in stages for change in stage.changes if request.admits(change)]
    return report_on(request, changes, stages, stages)


def split_by_transform(project: Project, request: Request) -> list[Request]:
    """Each request of the result has one transform, and only those ids of `only` and `renames` that belong to it."""
    if not request.only and not request.renames:
        return [replace(request, transforms=(transform,)) for transform in request.transforms]
    with searching(project, request.transforms, request.unsafe, request.jobs) as search:
        stages = list(search.results())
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
    lines = (
        transform.closing_line(Suite(project), transform in request.transforms)
        for transform in dict.fromkeys([*request.transforms, *TRANSFORMS])
        if transform.closing_line
    )
    return [line for line in lines if line]


def touching(report: Report, paths: Collection[str]) -> Report:
    return replace(
        report,
        changes=[change for change in report.changes if any(path in paths for path in change.files)],
        need_unsafe=[change for change in report.need_unsafe if any(path in paths for path in change.files)],
        declined=[item for item in report.declined if item.path in paths],
        problems=[problem for problem in report.problems if problem.path in paths],
    )
