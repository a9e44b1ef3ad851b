"""A throwaway copy of the user's tree, put into one state after another."""

import os
import shutil
import stat
from collections.abc import Iterator
from pathlib import Path

from codemods.model import CodemodsError
from codemods.workspace.discovery import is_environment
from codemods.workspace.snapshot import Snapshot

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


class Copy:
    """Both sides run at one path, so that an id or a message that holds the path is the same on both."""

    def __init__(self, original: Path, scratch: Path) -> None:
        self.original, self._scratch = original, scratch
        self.root = scratch / "copy" / (original.name or "root")
        self._entries = dict(self._scan(original, ""))
        self._stamps: dict[str, Stamp] = {}

    def _scan(self, folder: Path, prefix: str) -> Iterator[tuple[str, os.DirEntry[str]]]:
        """Ignored files are included: tests need compiled extensions, generated modules and data."""
        try:
            entries = list(os.scandir(folder))
        except OSError:
            return
        for entry in entries:
            path = Path(entry.path)
            if (
                entry.name in _LEFT_OUT
                or path == self._scratch
                or ("-pytest-" in entry.name and entry.name.endswith(".pyc"))
            ):
                continue
            if entry.is_dir(follow_symlinks=False):
                if not is_environment(path):
                    yield prefix + entry.name, entry
                    yield from self._scan(path, f"{prefix}{entry.name}/")
            elif entry.is_symlink() or entry.is_file():
                yield prefix + entry.name, entry

    def show(self, snapshot: Snapshot) -> None:
        """Undo whatever the last run did, then lay the snapshot's edits over the tree."""
        try:
            self.root.mkdir(parents=True, exist_ok=True)
            self._sweep(self.root, "")
            for name, entry in self._entries.items():
                if not os.path.lexists(self.root / name):
                    self._copy(name, entry)
            for name, data in snapshot.overlay.items():
                target = self.root / name
                target.unlink(missing_ok=True)
                target.write_bytes(data)
                self._stamps.pop(name, None)
                for compiled in target.parent.glob(f"__pycache__/{target.stem}.*"):
                    compiled.unlink()
        except OSError as error:
            raise CodemodsError(f"cannot make a copy of the project in {self._scratch}: {error}") from None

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
            except (PermissionError, FileNotFoundError):  # the user's tests could not read it either
                return
        self._stamps[name] = _stamp(str(target))


def _stamp(path: str) -> Stamp:
    status = os.lstat(path)
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns
