"""In a search, several transforms look at the same files at once, in several processes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from codemods.api import Rule
from codemods.edits.layout import Layout
from codemods.index.project import Project
from codemods.model import Progress, no_progress
from codemods.plan.opening import open_project
from codemods.plan.planner import find_transform
from codemods.plan.shards import WHOLE, Shard
from codemods.plan.stage import Found, Stage
from codemods.plan.workers import Tasks, jobs_for
from codemods.user_rules.loading import all_transforms
from codemods.workspace.snapshot import Workspace

_SHARDS_FOR_EACH_JOB = 8  # With several, the processes finish at about the same time.
_inherited: list[Project] = []  # A forked worker has the project already, and a spawned one reads it again.
_inherited_transforms: list[Rule] = []


class Search:
    def __init__(self, transforms: Sequence[Rule], tasks: Tasks[dict[str, Found]], helps: bool) -> None:
        self._transforms, self._tasks, self._helps = transforms, tasks, helps

    def finished(self) -> list[Found]:
        """The results come in the order of the transforms, and then in that of the files."""
        done = [found for _, found in sorted(self._tasks.finished().items())]
        return [found[item.name] for item in self._transforms for found in done if item.name in found]

    @property
    def is_done(self) -> bool:
        return len(self._tasks.finished()) == len(self._tasks)

    def results(self, progress: Progress = no_progress) -> list[Found]:
        for number in range(len(self._tasks)):
            progress("Looking", number, len(self._tasks))
            self._tasks.result(number, helps=self._helps)
        return self.finished()


@contextmanager
def searching(
    project: Project, transforms: Sequence[Rule], unsafe: bool, jobs: int | None, *, helps: bool = True
) -> Iterator[Search]:
    """The workers start at once. If it `helps`, this process joins them when it asks for the results."""
    jobs = jobs_for(project.files.size, jobs)
    parts = [([item], WHOLE) for item in transforms if item.whole_suite]  # These take longest.
    count = jobs * _SHARDS_FOR_EACH_JOB if jobs > 1 else 1
    if by_file := [item for item in transforms if not item.whole_suite]:
        parts += [(by_file, Shard(number, count)) for number in range(count)]
    targets, plugins = project.workspace.targets, [item.plugin for item in transforms if item.plugin]
    looks = [partial(_look, targets, plugins, [item.name for item in own], shard, unsafe) for own, shard in parts]
    workers = min(jobs - helps, len(looks) - helps) if jobs > 1 and looks else 0
    if workers:
        _ = project.suite.test_code, project.files.with_word("")  # These are worked out once, before the fork.
    _inherited[:], _inherited_transforms[:] = [project], transforms
    try:
        with Tasks(looks, workers) as tasks:
            yield Search(transforms, tasks, helps)
    finally:
        _inherited.clear()
        _inherited_transforms.clear()


def _look(targets: list[Path], plugins: list[Path], names: list[str], shard: Shard, unsafe: bool) -> dict[str, Found]:
    if not _inherited:
        _inherited.append(open_project(Workspace(targets)))
        _inherited_transforms.extend(all_transforms(_inherited[0].settings, plugins))
    transforms = (find_transform(name, _inherited_transforms) for name in names)
    return {item.name: Stage(_inherited[0], item, Layout(), unsafe=unsafe, shard=shard).found for item in transforms}
