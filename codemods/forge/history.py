"""Git tells which files have changed since a commit."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from codemods.forge.repository import Repository
from codemods.index.locator import folders_above
from codemods.model import CodemodsError

_FEW = 5


class Revision:
    """This is a commit that the user named with a flag. Paths are relative to the root."""

    def __init__(self, root: Path, name: str, flag: str) -> None:
        self._root, self._repository = root, Repository(root)
        resolve = ("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
        self._commit = self._repository.run(*resolve, failure=f"{flag}: there is no commit {name!r}")

    def _listed(self, *arguments: str) -> set[str]:
        return set(self._repository.run("-C", str(self._root), *arguments).split("\0")) - {""}

    def changed(self) -> set[str]:
        """Uncommitted work and new files count."""
        tracked = self._listed("diff", "--name-only", "--relative", "--no-renames", "-z", self._commit, "--")
        return tracked | self._listed("ls-files", "--others", "--exclude-standard", "-z")

    @cached_property
    def _files(self) -> set[str]:
        rows = (row.partition("\t") for row in self._listed("ls-tree", "-r", "-z", self._commit))
        return {path for facts, _, path in rows if facts.startswith("100")}  # Links and submodules have other modes.

    def read(self, path: str) -> bytes | None:
        """The result is the file as a checkout would have it, or None if the commit has no such file."""
        if path not in self._files:
            return None
        return self._repository.checked_out(self._commit, (self._root / path).relative_to(self._repository.top))


def changed_since(root: Path, revision: str) -> set[str]:
    return Revision(root, revision, "--since").changed()


def paths_to_add(root: Path, written: Sequence[str]) -> list[str]:
    """Name these files and none of the user's other work. Of many, a folder stands for all that have changed in it."""
    if len(written) <= _FEW:
        return list(written)
    try:
        others = changed_since(root, "HEAD").difference(written)
    except CodemodsError:  # There is no repository, or no commit yet.
        return list(written)
    mixed = {"", *(folder for path in others for folder in folders_above(path))}
    return sorted({min([path, *(f for f in folders_above(path) if f not in mixed)], key=len) for path in written})
