"""This module finds the root, and the files in it that are the project's own."""

import os
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from itertools import takewhile
from pathlib import Path

from codemods.model import CodemodsError
from codemods.workspace.pytest_config import CONFIG_FILES
from codemods.workspace.tables import read_toml, subtable

_NEVER_SOURCE = {"__pycache__", "node_modules", "site-packages"}
_HOLDS_SETTINGS = re.compile(r"\.(?!git$|hg$|svn$|tox$|nox$|hypothesis$|eggs$|.*cache$).*")
_BUILD_OUTPUT = {"build", "dist"}
Matcher = Callable[[str], bool | None]


def git_top_level(folder: Path) -> Path | None:
    return next((parent for parent in (folder, *folder.parents) if (parent / ".git").exists()), None)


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


def compile_patterns(patterns: Iterable[str]) -> Matcher:
    """This matches as `.gitignore` does. The answer is None where no pattern speaks of the path."""
    from pathspec import GitIgnoreSpec

    spec = GitIgnoreSpec.from_lines(patterns)
    return lambda path: spec.check_file(path).include


def _is_pattern(line: str) -> bool:
    try:
        _compile_for_walk([line])
    except ValueError:
        return False
    return True


def _compile_for_walk(lines: list[str]) -> Matcher:
    """A folder's path ends in a slash. pathspec would take that for a file inside it, which `a/*` matches."""
    folders = compile_patterns(line.rstrip().removesuffix("/") for line in lines)
    files = compile_patterns(line for line in lines if not line.rstrip().endswith("/"))
    return lambda path: folders(path[:-1]) if path.endswith("/") else files(path)


class _IgnoreRules:
    """This holds the ignore files that are in force in one folder, innermost first."""

    def __init__(self, rules: tuple[tuple[int, Matcher], ...] = ()) -> None:
        self._rules = rules

    def adding(self, file: Path, folder: Path) -> "_IgnoreRules":
        try:
            lines = file.read_text(encoding="utf-8-sig", errors="surrogateescape").splitlines()
        except OSError:
            return self
        try:
            matcher = _compile_for_walk(lines)
        except ValueError:  # Git passes over a pattern that it cannot read.
            matcher = _compile_for_walk([line for line in lines if _is_pattern(line)])
        return _IgnoreRules(((len(folder.as_posix().rstrip("/")) + 1, matcher), *self._rules))

    def ignores(self, path: str) -> bool:
        verdicts = (matcher(path[prefix:]) for prefix, matcher in self._rules)
        return next((verdict for verdict in verdicts if verdict is not None), False)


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


def _ignore_files_above(root: Path) -> list[tuple[Path, Path]]:
    """Each file comes with the folder at which its patterns start. The outermost comes first."""
    if not (top := git_top_level(root)):
        return []
    parents = reversed([parent for parent in root.parents if parent.is_relative_to(top)])
    return [(top / ".git" / "info" / "exclude", top), *((parent / ".gitignore", parent) for parent in parents)]


def ignore_files(root: Path, folders: Iterable[str]) -> list[Path]:
    """The result holds the places of the ignore files above the root, and in these folders."""
    return [*(file for file, _ in _ignore_files_above(root)), *(root / folder / ".gitignore" for folder in folders)]


def _rules_above(root: Path) -> _IgnoreRules:
    rules = _IgnoreRules()
    for file, folder in _ignore_files_above(root):
        rules = rules.adding(file, folder)
    # If the root itself is ignored, the user asked for it all the same.
    return _IgnoreRules() if rules.ignores(f"{root.as_posix()}/") else rules


def is_ignored(root: Path, path: str) -> bool:
    rules = _rules_above(root)
    for folder in reversed(Path(path).parents):
        rules = rules.adding(root / folder / ".gitignore", root / folder)
    return rules.ignores((root / path).as_posix())


def walk(
    root: Path, wanted: Callable[[str], bool], *, hidden: bool = False, links: list[str] | None = None
) -> Iterator[str]:
    """This yields the regular files whose names are wanted, relative to the root. Links are only added to `links`."""
    pending = [(root, "", _rules_above(root))]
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
