"""The tests run in a throwaway copy of the user's tree, which is put into one state after another."""

import contextlib
import glob
import os
import shutil
import stat
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from codemods.index.project import Project
from codemods.model import CodemodsError
from codemods.workspace.discovery import is_environment

_LEFT_OUT = {
    ".git",
    ".hg",
    ".svn",
    ".tox",
    ".nox",
    ".hypothesis",
    ".mypy_cache",
    ".pytest_cache",
    ".ruff_cache",
}
Stamp = tuple[int, int, int]


@dataclass(frozen=True)
class Tree:
    """A tree is one state of the files: a project, and other files to lay over it. None removes a file."""

    project: Project
    other_files: Mapping[str, bytes | None] = field(default_factory=dict)

    @property
    def overlay(self) -> dict[str, bytes | None]:
        return {**self.project.snapshot.overlay, **self.other_files}


def _scan(folder: Path, scratch: Path, prefix: str = "") -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Ignored files are included, since tests need compiled extensions, generated modules and data."""
    try:
        entries = list(os.scandir(folder))
    except OSError:
        return
    for entry in entries:
        if entry.name in _LEFT_OUT or ("-pytest-" in entry.name and entry.name.endswith(".pyc")):
            continue
        if entry.is_dir(follow_symlinks=False):
            if (path := Path(entry.path)) != scratch and not is_environment(path):
                yield prefix + entry.name, entry
                yield from _scan(path, scratch, f"{prefix}{entry.name}/")
        elif entry.is_symlink() or entry.is_file():
            yield prefix + entry.name, entry


class Watcher:
    """This tells which files of the user's own tree have been written since it was made."""

    def __init__(self, root: Path, scratch: Path) -> None:
        self._root, self._scratch = root, scratch
        self._first = self._stamps()

    def _stamps(self) -> dict[str, Stamp]:
        stamps = {}
        for name, entry in _scan(self._root, self._scratch):
            if not entry.is_dir(follow_symlinks=False) and not name.endswith(".pyc"):
                with contextlib.suppress(OSError):
                    stamps[name] = _stamp(entry.path)
        return stamps

    def written(self) -> list[str]:
        return sorted({name for name, _ in self._first.items() ^ self._stamps().items()})


class Copy:
    """Both sides run at one path, so that an id or a message that holds the path is the same on both."""

    def __init__(self, original: Path, scratch: Path) -> None:
        self.original, self._scratch = original, scratch
        self.root = scratch / "copy" / (original.name or "root")
        self._entries = dict(_scan(original, scratch))
        self._stamps: dict[str, Stamp] = {}

    def show(self, tree: Tree) -> None:
        """This undoes whatever the last run did, and then lays the tree's files over the copy."""
        try:
            self.root.mkdir(parents=True, exist_ok=True)
            self._sweep(self.root, "")
            for name, entry in self._entries.items():
                if not os.path.lexists(self.root / name):
                    self._copy(name, entry)
            for name, data in tree.overlay.items():
                self._lay_over(name, data)
        except OSError as error:
            raise CodemodsError(f"cannot make a copy of the project in {self._scratch}: {error}") from None

    def _lay_over(self, name: str, data: bytes | None) -> None:
        target = self.root / name
        if not target.parent.resolve().is_relative_to(self.root):
            raise CodemodsError(f"cannot verify {name}, since a link leads from its folder out of the project")
        target.unlink(missing_ok=True)
        self._stamps.pop(name, None)
        for compiled in target.parent.glob(f"__pycache__/{glob.escape(target.stem)}.*"):
            compiled.unlink()
        if data is not None:
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(data)
            if name in self._entries and self._entries[name].is_file():
                shutil.copymode(self._entries[name].path, target)

    def _sweep(self, folder: Path, prefix: str) -> None:
        folder.chmod(stat.S_IRWXU)
        for entry in list(os.scandir(folder)):
            name = prefix + entry.name
            if entry.is_dir(follow_symlinks=False):
                self._sweep(Path(entry.path), f"{name}/")
                if name not in self._entries or not self._entries[name].is_dir(follow_symlinks=False):
                    os.rmdir(entry.path)
            elif self._stamps.get(name) != _stamp(entry.path):
                os.unlink(entry.path)

    def _copy(self, name: str, entry: os.DirEntry[str]) -> None:
        target = self.root / name
        if entry.is_symlink():
            # A link into the user's tree would let a test write there.
            real = Path(os.path.realpath(entry.path))
            os.symlink(
                self.root / real.relative_to(self.original) if real.is_relative_to(self.original) else real,
                target,
            )
        elif entry.is_dir():
            target.mkdir()
            return
        else:
            try:
                shutil.copy2(entry.path, target)
            except (PermissionError, FileNotFoundError):  # The user's tests could not read it either.
                return
        self._stamps[name] = _stamp(str(target))


def _stamp(path: str) -> Stamp:
    status = os.lstat(path)
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns
