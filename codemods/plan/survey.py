"""What each transform finds in the files as they are. Nothing is rendered, so the transforms can run side by side."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from codemods.index.files import Progress, no_progress
from codemods.index.project import Project
from codemods.plan.planner import Report, Request, report_on
from codemods.plan.search import searching
from codemods.plan.stage import Found


def survey(project: Project, request: Request, progress: Progress = no_progress, jobs: int | None = 1) -> Report:
    with searching(project, request.transforms, request.unsafe, jobs) as search:
        return report_of_search(request, list(search.results(progress)))


def report_of_search(request: Request, stages: Sequence[Found]) -> Report:
    changes = [change for stage in stages for change in stage.changes if request.admits(change)]
    return report_on(request, changes, stages, stages)


def touching(report: Report, paths: Collection[str]) -> Report:
    return replace(
        report,
        changes=[change for change in report.changes if any(path in paths for path in change.files)],
        need_unsafe=[change for change in report.need_unsafe if any(path in paths for path in change.files)],
        declined=[item for item in report.declined if item.path in paths],
        problems=[problem for problem in report.problems if problem.path in paths],
    )
