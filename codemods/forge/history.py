"""Git tells which files have changed since a commit."""

from collections.abc import Sequence
from pathlib import Path

from codemods.forge.repository import Repository
from codemods.index.locator import folders_above
from codemods.model import CodemodsError

_FEW = 5


def changed_since(root: Path, revision: str) -> set[str]:
    """The paths are relative to the root. Uncommitted work and new files count."""
    repository = Repository(root)
    failure = f"--since: there is no commit {revision!r}"
    commit = repository.run("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}", failure=failure)
    changed = repository.run("-C", str(root), "diff", "--name-only", "--relative", "--no-renames", "-z", commit, "--")
    untracked = repository.run("-C", str(root), "ls-files", "--others", "--exclude-standard", "-z")
    return set(filter(None, f"{changed}\0{untracked}".split("\0")))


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
