"""Each forge has an adapter with this interface."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

from codemods.forge.address import Address
from codemods.forge.client import ApiError, Client

_ATTEMPTS = 3


@dataclass(frozen=True)
class PullRequest:
    number: int
    url: str
    branch: str
    head: str
    title: str  # It is without a draft's prefix.
    body: str
    is_open: bool
    is_merged: bool
    draft_prefix: str = ""


class Forge(ABC):
    """Only pull requests from our own head repository to the base branch are listed."""

    token_variables: ClassVar[tuple[str, ...]]
    longest_body: ClassVar[int] = 65_536  # This is GitHub's limit, and Gitea states none.
    reference: ClassVar[str] = "#"

    def __init__(self, url: str, token: str, target: Address, source: Address) -> None:
        self.target, self.source, self.base = target, source, ""
        self.warnings: list[str] = []
        self.client = self._connect(url, token)

    @staticmethod
    @abstractmethod
    def api_url(address: Address) -> str: ...

    @abstractmethod
    def _connect(self, url: str, token: str) -> Client: ...

    @abstractmethod
    def check_access(self) -> None:
        """Raise ApiError unless the token can see the repository."""

    @abstractmethod
    def why_cannot_open(self) -> str | None:
        """Return why no pull request could be opened with the token, as far as the forge tells beforehand."""

    def _refusal_of_empty_request(self, path: str) -> str | None:
        """A forge checks the permission before the fields, so a request with none asks without opening anything."""
        try:
            self.client.call("POST", path, json={}, repeatable=False)
        except ApiError as error:
            if error.status in (401, 403):
                return str(error)
        return None

    @abstractmethod
    def pull_requests(self, branch: str | None = None) -> Iterator[PullRequest]:
        """Yield the open ones or, with a branch, all of that branch."""

    @abstractmethod
    def _create(self, branch: str, title: str, body: str, draft: bool) -> PullRequest: ...

    @abstractmethod
    def update(self, pull: PullRequest, title: str, body: str, *, close: bool = False) -> None: ...

    @abstractmethod
    def assign(self, pull: PullRequest, labels: Sequence[str], reviewers: Sequence[str]) -> None: ...

    def open(self, branch: str, title: str, body: str, draft: bool) -> PullRequest:
        """A request that failed may have opened it all the same, so we look before we ask again."""
        for attempt in range(_ATTEMPTS):
            try:
                return self._create(branch, title, body, draft)
            except ApiError as error:
                is_unclear = error.is_transient or error.status in (409, 422)
                if is_unclear and (found := next((p for p in self.pull_requests(branch) if p.is_open), None)):
                    return found
                if not error.is_transient or attempt == _ATTEMPTS - 1:
                    raise
            time.sleep(2.0**attempt)
        raise AssertionError("unreachable")


def split_draft(title: str, *prefixes: str) -> tuple[str, str]:
    """Return the draft's prefix as the title spells it, and the rest."""
    for prefix in prefixes:
        if title.lower().startswith(prefix.lower()):
            return title[: len(prefix)], title[len(prefix) :]
    return "", title
