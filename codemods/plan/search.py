"""In a search, several transforms look at the same files at once, in other processes."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path

from codemods.api import Rule
from codemods.edits.layout import Layout
from codemods.index.project import Project
from codemods.model import Progress, no_progress
from codemods.plan.planner import find_transform, open_project
from codemods.plan.shards import WHOLE, Shard
from codemods.plan.stage import Found, Stage
from codemods.plan.workers import jobs_for, process_pool
from codemods.user_rules.loading import all_transforms
from codemods.workspace.snapshot import Workspace

_inherited: list[Project] = []  # A forked worker has the project already, and a spawned one reads it again.
_inherited_transforms: list[Rule] = []


class Search:
    def __init__(self, project: Project, transforms: Sequence[Rule], unsafe: bool, jobs: int) -> None:
        self._project, self._unsafe = project, unsafe
        self.futures: dict[tuple[Rule, Shard], Future[Found]] = {}
        shards = [Shard(number, jobs) for number in range(jobs)]
        self.tasks = [(item, shard) for item in transforms for shard in ([WHOLE] if item.whole_suite else shards)]

    def finished(self) -> list[Found]:
        futures = (self.futures.get(task) for task in self.tasks)
        return [future.result() for future in futures if future and future.done() and not future.exception()]

    @property
    def is_done(self) -> bool:
        return len(self.finished()) == len(self.tasks)

    def results(self, progress: Progress = no_progress) -> Iterator[Found]:
        """The results come in the order of the transforms. What no worker has finished is done here."""
        for done, task in enumerate(self.tasks):
            progress("Looking", done, len(self.tasks))
            future = self.futures.get(task)
            yield future.result() if future and not future.exception() else _look(self._project, *task, self._unsafe)


@contextmanager
def searching(project: Project, transforms: Sequence[Rule], unsafe: bool, jobs: int | None) -> Iterator[Search]:
    """The workers start at once."""
    jobs = jobs_for(project, jobs)
    search = Search(project, transforms, unsafe, jobs)
    if jobs == 1 or len(search.tasks) < 2:
        yield search
        return
    _ = project.suite.test_code, project.files.with_word("")  # These are worked out once, before the fork.
    _inherited[:], _inherited_transforms[:] = [project], transforms
    try:
        with process_pool(min(jobs, len(search.tasks))) as pool:
            # The longest go first: those that cannot be shared out, and then those that come last in the catalog.
            whole = [task for task in search.tasks if task[0].whole_suite]
            for task in [*whole, *(task for task in reversed(search.tasks) if task not in whole)]:
                search.futures[task] = pool.submit(
                    _look_in_worker, project.workspace.targets, task[0].name, task[0].plugin, task[1], unsafe
                )
            yield search
    finally:
        _inherited.clear()
        _inherited_transforms.clear()


def _look(project: Project, transform: Rule, shard: Shard, unsafe: bool) -> Found:
    return Stage(project, transform, Layout(), unsafe=unsafe, shard=shard).found


def _look_in_worker(targets: list[Path], name: str, plugin: Path | None, shard: Shard, unsafe: bool) -> Found:
    if not _inherited:
        _inherited.append(open_project(Workspace(targets)))
    known = _inherited_transforms or all_transforms(_inherited[0].settings, [plugin] if plugin else [])
    return _look(_inherited[0], find_transform(name, known), shard, unsafe)
