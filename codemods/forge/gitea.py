"""This adapter speaks to Gitea and Forgejo."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from codemods.forge.address import Address
from codemods.forge.api import Forge, PullRequest, split_draft
from codemods.forge.client import ApiError, Client
from codemods.forge.github import reviewer_fields


class Gitea(Forge):
    token_variables = ("GITEA_TOKEN", "FORGEJO_TOKEN")

    @staticmethod
    def api_url(address: Address) -> str:
        return f"{address.mount}/api/v1"

    def _connect(self, url: str, token: str) -> Client:
        return Client(url, token, {"Authorization": f"token {token}"})

    @property
    def _repo(self) -> str:
        return f"repos/{self.target.slug}"

    def check_access(self) -> None:
        self._source_id = self.client.call("GET", f"repos/{self.source.slug}")["id"]

    def why_cannot_open(self) -> str | None:
        repository = self.client.call("GET", self._repo)
        if repository.get("archived"):
            return "the repository is archived"
        if repository.get("has_pull_requests") is False:
            return "the repository has pull requests turned off"
        return self._refusal_of_empty_request(f"{self._repo}/pulls")

    def _listed(self, state: str) -> list[PullRequest]:
        items = self.client.pages(f"{self._repo}/pulls", state=state, limit=50)
        return [
            _pull_request(item)
            for item in items
            if item and item["head"]["repo_id"] == self._source_id and item["base"]["ref"] == self.base
        ]

    @cached_property
    def _closed(self) -> list[PullRequest]:
        """Gitea cannot filter by branch, and `/pulls/{base}/{head}` gives only one of several."""
        return self._listed("closed")

    def pull_requests(self, branch: str | None = None) -> Iterator[PullRequest]:
        pulls = self._listed("open") + (self._closed if branch else [])
        return (pull for pull in pulls if branch in (None, pull.branch))

    def _create(self, branch: str, title: str, body: str, draft: bool) -> PullRequest:
        head = branch if self.source.slug == self.target.slug else f"{self.source.slug.partition('/')[0]}:{branch}"
        fields = {"title": f"WIP: {title}" if draft else title, "body": body, "base": self.base, "head": head}
        return _pull_request(self.client.call("POST", f"{self._repo}/pulls", json=fields, repeatable=False))

    def update(self, pull: PullRequest, title: str, body: str, *, close: bool = False) -> None:
        fields = {"title": pull.draft_prefix + title, "body": body} | ({"state": "closed"} if close else {})
        self.client.call("PATCH", f"{self._repo}/pulls/{pull.number}", json=fields)

    def assign(self, pull: PullRequest, labels: Sequence[str], reviewers: Sequence[str]) -> None:
        known = self._labels() if labels else {}
        self.warnings += [f"{self.target.slug} has no label {label!r}" for label in labels if label not in known]
        if ids := [known[label] for label in labels if label in known]:
            self.client.call("POST", f"{self._repo}/issues/{pull.number}/labels", json={"labels": ids})
        if reviewers:
            self.client.call(
                "POST", f"{self._repo}/pulls/{pull.number}/requested_reviewers", json=reviewer_fields(reviewers)
            )

    def _labels(self) -> dict[str, int]:
        try:
            shared = list(self.client.pages(f"orgs/{self.target.slug.partition('/')[0]}/labels", limit=50))
        except ApiError:  # The owner is a user, or the token may not look.
            shared = []
        return {item["name"]: item["id"] for item in (*shared, *self.client.pages(f"{self._repo}/labels", limit=50))}


def _pull_request(item: dict[str, Any]) -> PullRequest:
    head = item["head"]
    prefix, title = split_draft(item["title"], "WIP: ", "[WIP] ")
    branch = head["label"].rpartition(":")[2]  # `ref` no longer names a branch that was deleted.
    return PullRequest(
        number=item["number"],
        url=item["html_url"],
        branch=branch,
        head=head["sha"],
        title=title,
        body=item["body"] or "",
        is_open=item["state"] == "open",
        is_merged=item["merged"],
        draft_prefix=prefix,
    )
