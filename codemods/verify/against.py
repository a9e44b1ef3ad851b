"""This module judges the test code of the work tree against that of a commit, whoever edited it."""

import hashlib
import posixpath
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cached_property

from codemods.index.files import Progress, stem_of
from codemods.index.project import Project
from codemods.model import Change, Safety, Verdict
from codemods.verify.copies import Tree
from codemods.verify.judge import Verification, judge
from codemods.verify.launch import Options
from codemods.workspace.pytest_config import CONFIG_FILES
from codemods.workspace.snapshot import Snapshot


@dataclass(frozen=True, eq=False)
class _EarlierSnapshot(Snapshot):
    added_since: frozenset[str] = frozenset()

    @cached_property
    def paths(self) -> frozenset[str]:
        return self.workspace.python_files.union(self.overlay) - self.added_since


def verify_against(
    project: Project,
    changed: Collection[str],
    read_old: Callable[[str], bytes | None],
    options: Options,
    progress: Progress,
) -> Verification:
    """`read_old` gives a changed file as the commit has it, or None if it is not there."""
    workspace, today = project.workspace, project.snapshot
    present = {path for path in changed if (workspace.root / path).exists()}
    code = {
        path: read_old(path)
        for path in sorted(changed)
        if path in today.paths or (path.endswith(".py") and path not in present)
    }
    code = {path: data for path, data in code.items() if data != (today.read(path) if path in present else None)}
    all_old = _as_it_was(project, code)
    test_code = {
        path: data for path, data in code.items() if _is_test_code(project, path) or _is_test_code(all_old, path)
    }
    # The old tests need their own golden files and settings.
    others = {path: read_old(path) for path in sorted(set(changed) - code.keys()) if _serves_tests(project, path)}
    before = all_old if test_code == code else _as_it_was(project, test_code)
    changes = [
        _change(path, data is not None, path in present)
        for path, data in (test_code | others).items()
        if workspace.may_rewrite(path)
    ]
    new_library = len(test_code) < len(code)
    verified = judge(
        Tree(before, test_code | others), Tree(project), changes, options, progress, new_library=new_library
    )
    blamed = (Verdict.REGRESSED, Verdict.EXPOSED)
    listed = [item for item in verified.judgements if item.change.path in test_code or item.verdict in blamed]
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


def _serves_tests(project: Project, path: str) -> bool:
    is_cache = path.endswith(".pyc") or any(part.startswith(".") for part in path.split("/")[:-1])
    if is_cache or path.endswith(".py") or (project.workspace.root / path).is_dir():
        return False
    return posixpath.basename(path) in CONFIG_FILES or _is_in_test_folder(project, path)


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
