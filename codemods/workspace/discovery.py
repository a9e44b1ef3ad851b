"""This module finds the root, and the files in it that are the project's own."""

import os
import re
import tempfile
from collections.abc import Callable, Iterator
from itertools import takewhile
from pathlib import Path

from codemods.model import CodemodsError
from codemods.workspace.ignore_rules import git_top_level, rules_above
from codemods.workspace.pytest_config import CONFIG_FILES
from codemods.workspace.tables import read_toml, subtable

_NEVER_SOURCE = {"__pycache__", "node_modules", "site-packages"}
_HOLDS_SETTINGS = re.compile(r"\.(?!git$|hg$|svn$|tox$|nox$|hypothesis$|eggs$|.*cache$).*")
_BUILD_OUTPUT = {"build", "dist"}


def find_root(start: Path) -> Path:
    folder = start if start.is_dir() else start.parent
    top = git_top_level(folder)
    for parent in (folder, *folder.parents):
        if _has_our_settings(parent / "pyproject.toml") or parent == top:
            return parent
    # Without git, the root is where a project's own files are. A package is never cut in two.
    while (folder / "__init__.py").is_file() and (folder.parent / "__init__.py").is_file() and folder != folder.parent:
        folder = folder.parent
    for parent in takewhile(lambda parent: parent not in _shared_folders(), (folder, *folder.parents)):
        if any(os.path.isfile(parent / name) for name in (*CONFIG_FILES, "setup.py")):
            return parent
    return folder


def _shared_folders() -> tuple[Path, ...]:
    """A stray settings file in one of these does not make it a project."""
    return Path(os.path.expanduser("~")), Path(tempfile.gettempdir()), Path("/")


def _has_our_settings(pyproject: Path) -> bool:
    try:
        mentions_us = b"codemods" in pyproject.read_bytes()
    except OSError:
        return False
    return mentions_us and "codemods" in (subtable(read_toml(pyproject), "tool") or {})


def is_environment(folder: Path) -> bool:
    return os.path.exists(f"{folder}/pyvenv.cfg") or os.path.isdir(f"{folder}/conda-meta")


def _is_foreign(folder: Path, root: Path, hidden: bool) -> bool:
    if folder.name in _NEVER_SOURCE or (
        folder.name.startswith(".") and not (hidden and _HOLDS_SETTINGS.fullmatch(folder.name))
    ):
        return True
    if folder.parent == root and folder.name in _BUILD_OUTPUT and not (folder / "__init__.py").exists():
        return True
    return is_environment(folder) or os.path.lexists(f"{folder}/.git")


def walk(
    root: Path, wanted: Callable[[str], bool], *, hidden: bool = False, links: list[str] | None = None
) -> Iterator[str]:
    """This yields the regular files whose names are wanted, relative to the root. Links are only added to `links`."""
    pending = [(root, "", rules_above(root))]
    while pending:
        folder, prefix, rules = pending.pop()
        try:
            entries = list(os.scandir(folder))
        except OSError as error:
            if folder == root:
                raise CodemodsError(f"{root}: {error.strerror}") from None
            continue
        if any(entry.name == ".gitignore" and entry.is_file(follow_symlinks=False) for entry in entries):
            rules = rules.adding(folder / ".gitignore", folder)
        base = folder.as_posix().rstrip("/")
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                child = folder / entry.name
                if not _is_foreign(child, root, hidden) and not rules.ignores(f"{base}/{entry.name}/"):
                    pending.append((child, f"{prefix}{entry.name}/", rules))
            elif links is not None and entry.is_symlink():
                links.append(prefix + entry.name)
            elif (
                wanted(entry.name)
                and entry.is_file(follow_symlinks=False)
                and not rules.ignores(f"{base}/{entry.name}")
            ):
                yield prefix + entry.name
