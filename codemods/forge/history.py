"""Which files have changed since a commit."""

from pathlib import Path

from codemods.forge.repository import Repository


def changed_since(root: Path, revision: str) -> set[str]:
    """Relative to the root. Uncommitted work and new files count."""
    repository = Repository(root)
    failure = f"--since: there is no commit {revision!r}"
    commit = repository.run("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}", failure=failure)
    changed = repository.run("-C", str(root), "diff", "--name-only", "--relative", "--no-renames", "-z", commit, "--")
    untracked = repository.run("-C", str(root), "ls-files", "--others", "--exclude-standard", "-z")
    return set(filter(None, f"{changed}\0{untracked}".split("\0")))
