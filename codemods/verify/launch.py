"""This module starts the runner as the user would: in the right folder, with the right path and arguments."""

import os
import posixpath
import re
import shutil
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from codemods.index.files import stem_of
from codemods.index.locator import folders_above
from codemods.index.project import Project
from codemods.model import CodemodsError
from codemods.verify.interpreter import find_python, probe
from codemods.verify.results import module_of

_RECORDER = "_codemods_recorder"
_MAY_TAKE_A_VALUE = re.compile(r"--[\w-]+|-[cknmoprW]")


@dataclass(frozen=True)
class Options:
    python: str | None = None
    runner: str | None = None
    arguments: tuple[str, ...] = ()
    isolate: bool = False
    timeout: float = 300
    mutants: int = 0
    home: Path | None = None  # This is the root in the user's own tree, where the project is an export of a commit.


def suite_folder(project: Project, path: str) -> str:
    """A repository may hold several projects. Each has pytest settings of its own, or at least its own build file."""
    root, config = project.workspace.root, project.workspace.pytest.of(path)
    if config.present:
        return _relative(config.rootdir, root) if config.rootdir.is_relative_to(root) else ""
    names = ("pyproject.toml", "setup.py")
    return next((at for at in folders_above(path) if any((root / at / name).is_file() for name in names)), "")


def working_folder(project: Project, suite: str) -> str:
    """Settings inside a test folder are used by naming that folder, from above it."""
    test_folders = project.files.test_folders_of(posixpath.join(suite, "conftest.py"))
    return posixpath.dirname(min(test_folders)) if test_folders else suite


def _folders_to_collect(project: Project, suite: str, testpaths: Sequence[str]) -> tuple[list[str], list[str]]:
    """The result holds the suite's usual paths, and those outside them that the user named."""
    root = project.workspace.root
    usual = [Path(path) for path in testpaths if Path(path).is_relative_to(root)] or [root / suite]
    named = [
        _relative(target, root)
        for target in project.workspace.targets
        if not any(target.is_relative_to(path) or path.is_relative_to(target) for path in usual)
        and suite_folder(project, _relative(target / "conftest.py", root)) == suite
    ]
    return [_relative(path, root) for path in usual], named


def _relative(path: Path, root: Path) -> str:
    return "/".join(path.relative_to(root).parts)


class Launcher:
    def __init__(self, projects: Sequence[Project], options: Options, copy: Path, scratch: Path) -> None:
        self._options, self._copy, self._plugins = options, copy, scratch / "plugin"
        self.home = options.home or projects[0].workspace.root
        tops = {part.removesuffix(".py") for path in projects[0].snapshot.paths for part in path.split("/")[:2]}
        self.python = probe(find_python(options.python, self.home), self.home, filter(str.isidentifier, tops), scratch)
        self.name = options.runner or ("pytest" if any(map(self._calls_for_pytest, projects)) else "unittest")
        if self.name == "pytest" and not self.python.has_pytest:
            raise CodemodsError(
                f"pytest is not installed in {self.python.executable}. "
                "Install it there, name another Python with --python, or pass --runner unittest."
            )
        recorder = Path(__file__).with_name("recorder")
        shutil.copytree(recorder, self._plugins / _RECORDER, ignore=shutil.ignore_patterns("__pycache__"))

    def _calls_for_pytest(self, project: Project) -> bool:
        suite = project.suite
        if self.python.has_pytest and (suite.shows_pytest or self._options.arguments):
            return True
        only_pytest = sum(not test.under_unittest and suite.has_pytest(test.module) for test in suite.tests)
        # A large unittest suite has a few sample functions that only look like pytest's tests.
        return only_pytest > (0 if suite.shows_pytest else len(suite.tests) // 20)

    def command(self, project: Project, suite: str) -> list[str]:
        if self.name == "unittest":
            return [self.python.executable, "-m", _RECORDER, *self._options.arguments]
        ours = ["-p", _RECORDER, "--continue-on-collection-errors", "--maxfail=0", "--tb=short", "--color=no"]
        config = project.workspace.pytest.of(posixpath.join(suite, "conftest.py"))
        arguments, paths = self._without_paths()
        is_remote = any(word.startswith("--tx") for word in (*arguments, *config.options.get("addopts", ())))
        if is_remote:
            ours += [f"--rsyncdir={self._copy}", f"--rsyncdir={self._plugins / _RECORDER}"]
        paths = [path for path in paths if path.is_relative_to(self._copy / suite)]
        if not paths:
            usual, named = _folders_to_collect(project, suite, config.testpaths)
            # Without a path, pytest reads `testpaths` itself, from the settings of the side that it runs.
            if named or is_remote or working_folder(project, suite) != suite:
                paths = [self._copy / path for path in (*usual, *named) if (self._copy / path).exists()]
        return [self.python.executable, "-m", "pytest", *ours, *arguments, *map(str, paths)]

    def _without_paths(self) -> tuple[list[str], list[Path]]:
        """The user's paths start at the root, which is not always the folder that pytest runs in."""
        arguments, paths = [], []
        for previous, word in pairwise(("", *self._options.arguments)):
            is_value = _MAY_TAKE_A_VALUE.fullmatch(previous)
            if word and not is_value and not os.path.isabs(word) and os.path.exists(self._copy / module_of(word)):
                paths.append(self._copy / word)
            else:
                arguments.append(word)
        return arguments, paths

    def import_path(self, folder: str) -> list[Path]:
        def moved(entry: Path) -> Path:
            twin = self._copy / entry.relative_to(self.home) if entry.is_relative_to(self.home) else entry
            return twin if twin.exists() else entry  # An environment inside the tree is not copied.

        given = [Path(entry).resolve() for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry]
        installed = [moved(entry) for entry in self.python.project_path if moved(entry) != entry]
        tops = [top.parent if (top / "__init__.py").exists() else top for top in (self._copy / folder, self._copy)]
        return list(dict.fromkeys([*map(moved, given), *installed, *tops]))

    def environment(self, folder: str, scratch: Path) -> dict[str, str]:
        inherited = {
            name: value for name, value in os.environ.items() if not name.startswith(("PYTEST_XDIST", "PYTEST_CURRENT"))
        }
        return inherited | {
            "CODEMODS_JOB": str(scratch / "job"),
            "HYPOTHESIS_STORAGE_DIRECTORY": str(scratch / "hypothesis"),
            "PATH": os.pathsep.join([os.path.dirname(self.python.executable), os.environ.get("PATH", "")]),
            "PWD": str(self._copy / folder),
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTHONHASHSEED": os.environ.get("PYTHONHASHSEED", "").replace("random", "") or "0",
            "PYTHONPATH": os.pathsep.join(map(str, [*self.import_path(folder), self._plugins])),
            "TMPDIR": str(scratch),
        }

    def imports(self, project: Project, suite: str, modules: Iterable[str]) -> dict[str, tuple[str, str]]:
        """unittest needs, for each module, the folder to put on the path and the module's name from there."""
        locator, found = project.names.locator, {}
        stems = Counter(map(stem_of, modules_with_tests(project)))
        for path in modules:
            top = next((folder for folder in folders_above(path) if not locator.is_package(folder)), None)
            module = project.files.load(path)
            is_relative = bool(module and any(item.level for item in module.imports))
            if top == posixpath.dirname(path) and (stems[stem_of(path)] > 1 or is_relative):
                top = working_folder(project, suite)  # It is in a namespace package.
            base = self._copy.parent if top is None else self._copy / top
            parts = (self._copy / path).relative_to(base).with_suffix("").parts
            found[path] = (str(base), ".".join(part for part in parts if part != "__init__"))
        return found


def modules_with_tests(project: Project) -> list[str]:
    """A file that we cannot parse, or in which we see no test, may still give the runner some."""
    paths = {module.path for module in project.suite.test_code} | project.files.problems.keys()
    with_tests = {module.path for module in project.suite.with_tests}
    return sorted(with_tests | {path for path in paths if project.files.is_collected(path)})
