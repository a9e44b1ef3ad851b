"""In a search, several transforms look at the same files at once, in several processes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from codemods.api import Rule
from codemods.edits.layout import Layout
from codemods.index.project import Project
from codemods.model import Progress, no_progress
from codemods.plan.planner import find_transform, open_project
from codemods.plan.shards import WHOLE, Shard
from codemods.plan.stage import Found, Stage
from codemods.plan.workers import Tasks, jobs_for
from codemods.user_rules.loading import all_transforms
from codemods.workspace.snapshot import Workspace

_SHARDS_FOR_EACH_JOB = 4  # With several, the processes finish at about the same time.
_inherited: list[Project] = []  # A forked worker has the project already, and a spawned one reads it again.
_inherited_transforms: list[Rule] = []


class Search:
    def __init__(self, tasks: Tasks[Found], order: Sequence[int], helps: bool) -> None:
        self._tasks, self._order, self._helps = tasks, order, helps

    def finished(self) -> list[Found]:
        done = self._tasks.finished()
        return [done[number] for number in self._order if number in done]

    @property
    def is_done(self) -> bool:
        return len(self.finished()) == len(self._order)

    def results(self, progress: Progress = no_progress) -> list[Found]:
        """The results come in the order of the transforms."""
        for number in range(len(self._order)):
            progress("Looking", number, len(self._order))
            self._tasks.result(number, helps=self._helps)
        return self.finished()


@contextmanager
def searching(
    project: Project, transforms: Sequence[Rule], unsafe: bool, jobs: int | None, *, helps: bool = True
) -> Iterator[Search]:
    """The workers start at once. If it `helps`, this process joins them when it asks for the results."""
    jobs = jobs_for(project, jobs)
    count = jobs * _SHARDS_FOR_EACH_JOB if jobs > 1 else 1
    shards = [Shard(number, count) for number in range(count)]
    parts = [(item, shard) for item in transforms for shard in ([WHOLE] if item.whole_suite else shards)]
    queue = sorted(parts, key=lambda part: not part[0].whole_suite)  # What cannot be shared out takes longest.
    targets = project.workspace.targets
    looks = [partial(_look, targets, item.name, item.plugin, shard, unsafe) for item, shard in queue]
    workers = min(jobs - helps, len(looks) - helps) if jobs > 1 and looks else 0
    if workers:
        _ = project.suite.test_code, project.files.with_word("")  # These are worked out once, before the fork.
    _inherited[:], _inherited_transforms[:] = [project], transforms
    try:
        with Tasks(looks, workers) as tasks:
            yield Search(tasks, [queue.index(part) for part in parts], helps)
    finally:
        _inherited.clear()
        _inherited_transforms.clear()


def _look(targets: list[Path], name: str, plugin: Path | None, shard: Shard, unsafe: bool) -> Found:
    if not _inherited:
        _inherited.append(open_project(Workspace(targets)))
    known = _inherited_transforms or all_transforms(_inherited[0].settings, [plugin] if plugin else [])
    return Stage(_inherited[0], find_transform(name, known), Layout(), unsafe=unsafe, shard=shard).found
