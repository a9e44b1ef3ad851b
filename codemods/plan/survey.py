"""What each transform finds in the files as they are. Nothing is rendered, so the transforms can run side by side."""

from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from codemods.edits.layout import Layout
from codemods.index.files import Progress, no_progress
from codemods.index.project import Project
from codemods.plan.planner import Report, Request, open_project, report_on
from codemods.plan.stage import Found, Share, Stage
from codemods.plan.workers import jobs_for, process_pool
from codemods.transforms.catalog import Transform
from codemods.workspace.snapshot import Workspace

_inherited: list[Project] = []  # a forked worker has the project already; a spawned one reads it again


def survey(project: Project, request: Request, progress: Progress = no_progress, jobs: int | None = 1) -> Report:
    with looking(project, request.transforms, request.unsafe, jobs) as results:
        stages = list(results(progress))
    changes = [change for stage in stages for change in stage.changes if request.admits(change)]
    return report_on(request, changes, stages, stages)


@contextmanager
def looking(
    project: Project, transforms: Sequence[Transform], unsafe: bool, jobs: int | None
) -> Iterator[Callable[[Progress], Iterator[Found]]]:
    """Workers start at once. What is given waits for their results, which come in the order of the transforms."""
    jobs = jobs_for(project, jobs)
    tasks = [
        (transform, Share(number, count))
        for transform in transforms
        for count in [jobs if transform.is_by_module else 1]
        for number in range(count)
    ]

    def results(progress: Progress) -> Iterator[Found]:
        for done, (transform, share) in enumerate(tasks):
            progress("Looking", done, len(tasks))
            yield futures[transform, share].result() if futures else _look(project, transform, share, unsafe)

    futures: dict[tuple[Transform, Share], Future[Found]] = {}
    if jobs == 1 or len(tasks) < 2:
        yield results
        return
    _ = project.suite.test_code, project.files.with_word("")  # worked out once, before the fork
    _inherited[:] = [project]
    try:
        with process_pool(min(jobs, len(tasks))) as pool:
            # The longest go first: those that cannot be shared out, and then those that come last in the catalog.
            for task in sorted(tasks, key=lambda task: (task[0].is_by_module, -tasks.index(task))):
                futures[task] = pool.submit(_look_in_worker, project.workspace.targets, *task, unsafe)
            yield results
    finally:
        _inherited.clear()


def _look(project: Project, transform: Transform, share: Share, unsafe: bool) -> Found:
    return Stage(project, transform, Layout(), unsafe=unsafe, share=share).found


def _look_in_worker(targets: list[Path], transform: Transform, share: Share, unsafe: bool) -> Found:
    if not _inherited:
        _inherited.append(open_project(Workspace(targets)))
    return _look(_inherited[0], transform, share, unsafe)


def touching(report: Report, paths: Collection[str]) -> Report:
    return replace(
        report,
        changes=[change for change in report.changes if any(path in paths for path in change.files)],
        need_unsafe=[change for change in report.need_unsafe if any(path in paths for path in change.files)],
        declined=[item for item in report.declined if item.path in paths],
        problems=[problem for problem in report.problems if problem.path in paths],
    )
