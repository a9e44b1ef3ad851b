"""What each transform finds in the files as they are. Nothing is rendered, so the transforms can run side by side."""

import multiprocessing
import os
import signal
from collections.abc import Collection, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

from codemods.edits.layout import Layout
from codemods.index.files import Progress, no_progress
from codemods.index.project import Project
from codemods.plan.planner import Report, Request, open_project, report_on
from codemods.plan.stage import Found, Stage
from codemods.transforms.catalog import Transform
from codemods.workspace.snapshot import Workspace

_WORTH_A_PROCESS = 500_000  # bytes of test code
_inherited: list[Project] = []  # a forked worker has the project already; a spawned one reads it again


def survey(project: Project, request: Request, progress: Progress = no_progress, jobs: int | None = 1) -> Report:
    """Without a number of jobs, a large suite gets all cores."""
    if jobs is None:
        is_large = sum(len(module.source.data) for module in project.files.modules) > _WORTH_A_PROCESS
        jobs = (os.cpu_count() or 1) if is_large else 1
    stages = []
    progress("Looking", 0, len(request.transforms))
    for found in _find_all(project, request, min(jobs, len(request.transforms))):
        stages.append(found)
        progress("Looking", len(stages), len(request.transforms))
    changes = [change for stage in stages for change in stage.changes if request.admits(change)]
    return report_on(request, changes, stages, stages)


def _find_all(project: Project, request: Request, jobs: int) -> Iterator[Found]:
    if jobs <= 1:
        yield from (Stage(project, item, Layout(), unsafe=request.unsafe).found for item in request.transforms)
        return
    _ = project.suite.test_code, project.files.with_word("")  # worked out once, before the fork
    _inherited[:] = [project]
    context = multiprocessing.get_context(os.environ.get("CODEMODS_START_METHOD"))
    quiet = (signal.SIGINT, signal.SIG_DFL)  # on Ctrl-C a worker ends without a traceback
    try:
        with ProcessPoolExecutor(jobs, context, signal.signal, quiet) as pool:
            targets = project.workspace.targets
            # The transforms that compare copies take longest, and come last in the catalog.
            futures = [pool.submit(_find, targets, item, request.unsafe) for item in reversed(request.transforms)]
            yield from (future.result() for future in reversed(futures))
    finally:
        _inherited.clear()


def _find(targets: list[Path], transform: Transform, unsafe: bool) -> Found:
    if not _inherited:
        _inherited.append(open_project(Workspace(targets)))
    return Stage(_inherited[0], transform, Layout(), unsafe=unsafe).found


def touching(report: Report, paths: Collection[str]) -> Report:
    return replace(
        report,
        changes=[change for change in report.changes if any(path in paths for path in change.files)],
        need_unsafe=[change for change in report.need_unsafe if any(path in paths for path in change.files)],
        declined=[item for item in report.declined if item.path in paths],
        problems=[problem for problem in report.problems if problem.path in paths],
    )
