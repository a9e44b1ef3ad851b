"""This module says which files pytest reaches when it looks for tests, as `_pytest.main` does."""

import fnmatch
import posixpath
from enum import Enum, auto

from codemods.index import syntax
from codemods.index.files import Files
from codemods.index.list_items import certain_items_of
from codemods.index.memo import Memo, remembered
from codemods.index.runner import Runner
from codemods.workspace.pytest_config import PytestConfig


class Exclusion(Enum):
    OUTSIDE_TESTPATHS = auto()
    IGNORED = auto()  # `norecursedirs`, `--ignore`, `--ignore-glob` or a conftest's `collect_ignore` names it.


class Collection:
    """A path that the user names counts as an argument of pytest's, unless it is a whole project."""

    def __init__(self, files: Files, runner: Runner) -> None:
        self._files, self._runner, self._workspace = files, runner, files.snapshot.workspace
        self._named = [target.as_posix() for target in self._workspace.targets if target != self._workspace.root]
        self.memo = Memo()

    def is_named(self, path: str) -> bool:
        return bool(self._named_above(self._runner.config(path), self._workspace.absolute(path)))

    def _named_above(self, config: PytestConfig, absolute: str) -> list[str]:
        rootdir = config.rootdir.as_posix()
        return [named for named in self._named if _is_within(absolute, named) and not _is_within(rootdir, named)]

    @remembered
    def exclusion(self, path: str) -> Exclusion | None:
        """The result is None if pytest gets as far as the file, whatever its name."""
        nearest, *outer = self._workspace.pytest.above(path)
        absolute = self._workspace.absolute(path)
        rootdir = nearest.rootdir.as_posix()
        starts = self._named_above(nearest, absolute)
        starts += [start for start in nearest.testpaths or [rootdir] if _is_within(absolute, start)]
        if not starts:
            return Exclusion.OUTSIDE_TESTPATHS
        if self._is_ignored(nearest, path, max(starts, key=len)):
            return Exclusion.IGNORED
        # A project inside another's tests may be a sample that those tests work on.
        if outer and self._files.test_folders_of(self._runner.rootdir(path)):
            start = max([outer[-1].rootdir.as_posix(), *self._named_above(outer[-1], absolute)], key=len)
            return Exclusion.IGNORED if self._is_ignored(outer[-1], path, start) else None
        return None

    @remembered
    def _is_ignored(self, config: PytestConfig, path: str, start: str) -> bool:
        """pytest tests each path below the one at which it starts."""
        absolute = self._workspace.absolute(path)
        if not path or absolute == start:
            return False
        ignored = [*config.ignore, *self._listed(path, "collect_ignore")]
        globs = [*config.ignore_glob, *self._listed(path, "collect_ignore_glob")]
        if absolute in ignored or any(fnmatch.fnmatch(absolute, pattern) for pattern in globs):
            return True
        if not path.endswith(".py") and config.present and config.skips_folder(absolute):
            return True
        return self._is_ignored(config, posixpath.dirname(path), start)

    def _listed(self, path: str, name: str) -> list[str]:
        """The nearest conftest file that has the list wins. What it adds under a condition may still be collected."""
        for conftest in self._runner.conftests_of(posixpath.dirname(path)):
            if name in conftest.bindings:
                items = filter(None, map(syntax.string_value, certain_items_of(conftest, name)))
                folder = self._workspace.absolute(posixpath.dirname(conftest.path))
                return [posixpath.normpath(posixpath.join(folder, item)) for item in items]
        return []


def _is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")
