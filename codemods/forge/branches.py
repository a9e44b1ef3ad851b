"""Our branches are read and moved here, on the remote or in the user's repository."""

from codemods.forge.destination import Destination
from codemods.forge.remotes import Remote, ShallowPushError
from codemods.forge.repository import Commit


class Branches:
    """The branches are listed once, and one that has moved since is never overwritten."""

    def __init__(self, destination: Destination) -> None:
        self._destination, self._repository, self._remote = destination, destination.repository, destination.push_remote
        self._commits = self._remote.branches()[0] if self._remote else self._repository.local_branches()
        self.has_deepened = False

    def tip(self, branch: str) -> Commit | None:
        if branch not in self._commits:
            return None
        if self._remote and self._repository.ask("cat-file", "-e", self._commits[branch]) is None:
            self._remote.fetch(branch)
        return self._repository.commit_at(self._commits[branch])

    def move(self, branch: str, commit: str) -> None:
        if self._remote:
            self._push(self._remote, branch, commit)
        else:
            self._repository.set_branch(branch, commit, self._commits.get(branch))

    def _push(self, remote: Remote, branch: str, commit: str) -> None:
        """A fork that is behind needs the commits between it and the base, which a shallow clone must fetch first."""
        depths = ["--deepen=100", "--unshallow"]
        while True:
            try:
                return remote.push(commit, branch, self._commits.get(branch))
            except ShallowPushError:
                if not depths or not self._destination.base_remote:
                    raise
                self._destination.base_remote.fetch(self._destination.base_name, depths.pop(0))
                self.has_deepened = True
