"""A git remote is read, fetched from and pushed to here."""

import re

from codemods.forge.address import Address, parse_address
from codemods.forge.repository import GitError, Repository
from codemods.model import CodemodsError

# A fetch brings objects only, so that no reference of the user's moves.
_FETCH_FLAGS = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc", "--refmap=")


class ShallowPushError(GitError):
    """The remote lacks commits that this shallow clone lacks too."""


class Remote:
    """With `for_pushing`, everything goes to where pushes go, which `pushurl` and `pushInsteadOf` can change."""

    def __init__(self, repository: Repository, name: str, *, for_pushing: bool = False) -> None:
        if name not in repository.remotes:
            raise CodemodsError(f"there is no remote {name!r}. Add it, name another with --remote, or use --no-push.")
        self._repository, self.name = repository, name
        self._read_from = self._push_to = name
        fetch_url = repository.run("remote", "get-url", name)
        self.address = self._address_of(fetch_url, "url")
        if for_pushing:
            push_urls = repository.run("remote", "get-url", "--push", "--all", name).splitlines()
            url = fetch_url if fetch_url in push_urls else push_urls[0]
            if len(push_urls) > 1:  # The others are mirrors, and one lease cannot hold for them all.
                self._push_to = url
            if url != fetch_url:
                self._read_from = url
                if (address := self._address_of(url, "pushurl")).slug != self.address.slug:
                    self.address = address

    def _address_of(self, expanded_url: str, setting: str) -> Address:
        """The address as it is configured wins, unless it is an alias that `insteadOf` expands."""
        written = parse_address(self._repository.ask("config", "--get", f"remote.{self.name}.{setting}") or "")
        expanded = parse_address(expanded_url)
        return written if "." in written.host or (written.path and not expanded.host) else expanded

    def branches(self) -> tuple[dict[str, str], str | None]:
        """Return each branch's commit, and the default branch."""
        arguments = ("ls-remote", "--symref", "--", self._read_from, "HEAD", "refs/heads/*")
        listing = self._repository.run(*arguments, failure=f"cannot read the remote {self.name}")
        default = re.search(r"^ref: refs/heads/(\S+)\tHEAD", listing, re.MULTILINE)
        pairs = re.findall(r"^([0-9a-f]+)\trefs/heads/(\S+)$", listing, re.MULTILINE)
        return {name: commit for commit, name in pairs}, default[1] if default else None

    def fetch(self, branch: str, *flags: str) -> None:
        arguments = ("fetch", *_FETCH_FLAGS, *flags, "--", self._read_from, f"refs/heads/{branch}")
        self._repository.run(*arguments, failure=f"cannot fetch {branch} from {self.name}")

    def push(self, commit: str, branch: str, expected: str | None) -> None:
        """The lease fails if the branch is no longer where we saw it."""
        lease = f"--force-with-lease=refs/heads/{branch}:{expected or ''}"
        flags = ("--quiet", "--no-follow-tags", "--recurse-submodules=no", lease)
        arguments = ("push", *flags, "--", self._push_to, f"{commit}:refs/heads/{branch}")
        try:
            self._repository.run(*arguments, failure=f"{self.name} refused the push of {branch}")
        except GitError as error:
            if "shallow update not allowed" in str(error):
                raise ShallowPushError(str(error)) from None
            raise
