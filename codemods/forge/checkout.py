"""Changes are computed in a temporary copy of the base commit, and never in the user's work tree."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from codemods.forge.repository import Repository
from codemods.model import CodemodsError
from codemods.workspace.discovery import find_root, is_environment
from codemods.workspace.journal import JOURNAL_NAME

_SYMLINK_MODE = "120000"


@dataclass(frozen=True)
class Checkout:
    top: Path
    users_top: Path
    relative_paths: Sequence[str]  # These are the paths that the user named, from the top level.

    @property
    def paths(self) -> list[Path]:
        return [self.top / path for path in self.relative_paths]

    @property
    def prefix(self) -> str:
        """The prefix leads from the top level to the root."""
        return "".join(f"{part}/" for part in find_root(self.paths[0]).relative_to(self.top).parts)

    @property
    def home(self) -> Path:
        """The home is the root in the user's own tree, where the tests' environment is."""
        return self.users_top / self.prefix


@contextlib.contextmanager
def check_out(repository: Repository, commit: str, paths: Sequence[Path], *, runs_tests: bool) -> Iterator[Checkout]:
    with tempfile.TemporaryDirectory(prefix="codemods-", ignore_cleanup_errors=True) as scratch:
        top = Path(scratch).resolve() / repository.top.name
        (top / ".git").mkdir(parents=True)  # It marks the top level.
        links = _write_files(repository, commit, top)
        if runs_tests:
            _copy_ignored(repository, top)
            for link, destination in links.items():  # They come last, so that nothing is written through one.
                if not os.path.lexists(link):
                    link.symlink_to(destination)
        yield Checkout(top, repository.top, [_from_top(repository, path, top) for path in paths])


def _write_files(repository: Repository, commit: str, top: Path) -> dict[Path, str]:
    """Write the regular files, and return the symbolic links with their destinations."""
    links = {}
    for path, mode, data in repository.blobs(commit):
        if {"..", ".git", JOURNAL_NAME} & set(path.lower().replace("\\", "/").split("/")):
            continue
        target = top / path
        target.parent.mkdir(parents=True, exist_ok=True)
        if mode == _SYMLINK_MODE:
            links[target] = os.fsdecode(data)
        else:
            target.write_bytes(data)
            target.chmod(int(mode[-3:], 8))
    return links


def _copy_ignored(repository: Repository, top: Path) -> None:
    """Tests may need compiled extensions and generated files, which no commit has."""
    listing = repository.run("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    for path in filter(None, listing.split("\0")):
        source, target = repository.top / path, top / path
        if is_environment(source) or source.name in ("__pycache__", ".tox", ".nox"):
            continue
        if target.parent.is_dir() and not target.exists():
            if source.is_dir():
                shutil.copytree(source, target, symlinks=True)
            elif source.is_file():
                shutil.copy2(source, target)


def _from_top(repository: Repository, path: Path, top: Path) -> str:
    if not path.resolve().is_relative_to(repository.top):
        raise CodemodsError(f"{path} is outside the repository")
    relative = path.resolve().relative_to(repository.top).as_posix()
    if not (top / relative).exists():
        raise CodemodsError(f"{relative} is not in the base commit, from which the changes are computed")
    return relative
