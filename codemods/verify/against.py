"""This module judges the test code of the work tree against that of a commit, whoever edited it."""

import hashlib
import posixpath
import tempfile
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from codemods.index.files import stem_of
from codemods.index.project import Project
from codemods.model import Change, Progress, Safety
from codemods.verify.copies import Tree
from codemods.verify.judge import Verification, judge
from codemods.verify.launch import Options
from codemods.workspace.pytest_config import CONFIG_FILES, read_config
from codemods.workspace.snapshot import Snapshot

OldReader = Callable[[str], bytes | None]  # This gives a file as the commit has it, or None if it is not there.


@dataclass(frozen=True, eq=False)
class _EarlierSnapshot(Snapshot):
    added_since: frozenset[str] = frozenset()

    @cached_property
    def paths(self) -> frozenset[str]:
        return self.workspace.python_files.union(self.overlay) - self.added_since


def verify_against(
    project: Project, changed: Collection[str], read_old: OldReader, options: Options, progress: Progress
) -> Verification:
    workspace = project.workspace
    present = {path for path in changed if (workspace.root / path).exists()}
    python_files = [path for path in sorted(changed) if path.endswith(".py")]
    code = {path: read_old(path) for path in python_files if path in project.snapshot.paths or path not in present}
    all_old = _as_it_was(project, code)
    test_code = {path: code[path] for path in code if _is_test_code(project, path) or _is_test_code(all_old, path)}
    old_files = test_code | dict(_data_and_settings(project, changed, read_old))
    named = [path for path in old_files if any(map((workspace.root / path).is_relative_to, workspace.targets))]
    if not named:
        return Verification([])
    # Files that were not named are judged too, since a test may have moved there, or have been lost through them.
    changes = [_change(path, data is not None, path in present) for path, data in old_files.items()]
    before = Tree(all_old if test_code == code else _as_it_was(project, test_code), old_files)
    verified = judge(before, Tree(project), changes, options, progress, new_library=test_code != code)
    listed = [
        item
        for item in verified.judgements
        if item.change.path in named and (item.change.path in test_code or item.verdict.is_difference)
    ]
    return replace(verified, judgements=listed)


def _as_it_was(project: Project, files: dict[str, bytes | None]) -> Project:
    overlay = {path: data for path, data in files.items() if data is not None}
    return Project(_EarlierSnapshot(project.workspace, overlay, frozenset(files.keys() - overlay.keys())), project)


def _is_test_code(project: Project, path: str) -> bool:
    if path not in project.snapshot.paths:
        return False
    if module := project.files.load(path):
        return (
            project.suite.is_test_code(module)
            or module in project.suite.with_tests
            or _is_in_test_folder(project, path)
        )
    return project.files.is_collected(path) or stem_of(path) == "conftest" or _is_in_test_folder(project, path)


def _is_in_test_folder(project: Project, path: str) -> bool:
    """A folder such as `testing` may be part of the library, unless it holds tests."""
    folders = tuple(posixpath.join(folder, "") for folder in project.files.test_folders_of(path))
    return bool(folders) and any(module.path.startswith(folders) for module in project.suite.with_tests)


def _data_and_settings(
    project: Project, changed: Collection[str], read_old: OldReader
) -> Iterator[tuple[str, bytes | None]]:
    """The old tests need their own golden files, and their own settings for pytest."""
    for path in sorted(changed):
        file = project.workspace.root / path
        is_cache = path.endswith(".pyc") or any(part.startswith(".") for part in path.split("/")[:-1])
        if is_cache or path.endswith(".py") or file.is_dir() or file.is_symlink():
            continue
        if _is_in_test_folder(project, path):
            yield path, read_old(path)
        elif file.name in CONFIG_FILES:
            old, new = read_old(path), file.read_bytes() if file.exists() else None
            if _pytest_settings(file.name, old) != _pytest_settings(file.name, new):
                yield path, old


def _pytest_settings(name: str, data: bytes | None) -> Mapping[str, object] | None:
    with tempfile.TemporaryDirectory() as folder:
        if data is not None:
            Path(folder, name).write_bytes(data)
        config = read_config(Path(folder))
    return config.options if config else None


def _change(path: str, existed: bool, exists: bool) -> Change:
    kind = "changed" if existed and exists else "added" if exists else "deleted"
    return Change(
        id=hashlib.sha256(path.encode("utf-8", "surrogateescape")).hexdigest()[:10],
        transform="",
        kind=kind,
        safety=Safety.UNSAFE,
        title=kind,
        note=None,
        path=path,
        line=0,
        files=(path,),
    )
