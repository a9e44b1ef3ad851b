"""A project is opened once for each run. Where few bodies are needed, workers share the parsing."""

from collections.abc import Mapping
from functools import partial

from codemods.index.project import Project
from codemods.index.skeletons import Skeleton, Skeletons, parse_for_skeletons
from codemods.model import CodemodsError, Progress, no_progress
from codemods.plan.request import Request
from codemods.plan.workers import Tasks, forks_for
from codemods.workspace.snapshot import Snapshot, Workspace

_PARTS_FOR_EACH_JOB = 16  # With many, the processes finish at about the same time.


def skeletons_for(request: Request, progress: Progress, known: Mapping[str, Skeleton] | None) -> Skeletons:
    """`known` holds those of an earlier run."""
    # Without a supplier, only a large suite loses its bodies. A user's rule may go by the exact type of a `def`.
    if any(transform.origin for transform in request.transforms):
        return Skeletons(known)
    return Skeletons(known, partial(_from_workers, request.jobs, progress))


def open_project(workspace: Workspace, progress: Progress = no_progress, skeletons: Skeletons | None = None) -> Project:
    project = Project(Snapshot(workspace), progress=progress, skeletons=skeletons)
    for path in workspace.named_files:
        if (problem := project.files.problems.get(path)) and not workspace.is_excluded(path):
            raise CodemodsError(f"{path}{f':{problem.line}' if problem.line else ''}: {problem.message}")
    return project


def _from_workers(jobs: int | None, progress: Progress, files: Mapping[str, bytes]) -> dict[str, Skeleton]:
    """A process that is alone gains nothing by skeletons, since it must parse each file to make one."""
    found: dict[str, Skeleton] = {}
    if len(files) > 1 and (workers := forks_for(sum(map(len, files.values())), jobs)):
        items, count = list(files.items()), min(len(files), (workers + 1) * _PARTS_FOR_EACH_JOB)
        parts = [partial(parse_for_skeletons, dict(items[number::count])) for number in range(count)]
        with Tasks(parts, workers) as tasks:
            for number in range(count):
                progress("Parsing", number, count)
                found.update(tasks.result(number))
    return found
