"""This adapter speaks to GitHub and GitHub Enterprise."""

from collections.abc import Iterator, Sequence
from typing import Any

from codemods.forge.address import Address
from codemods.forge.api import Forge, PullRequest
from codemods.forge.client import ApiError, Client

# Fine-grained tokens and those of apps and workflows start like this. No reply lists what they may do.
_UNSCOPED_TOKENS = ("github_pat_", "ghs_", "ghu_")


class GitHub(Forge):
    token_variables = ("GH_TOKEN", "GITHUB_TOKEN")

    @staticmethod
    def is_hosted(address: Address) -> bool:
        return address.host in ("github.com", "www.github.com") or address.host.endswith(".ghe.com")

    @staticmethod
    def api_url(address: Address) -> str:
        return (
            f"https://api.{address.host.removeprefix('www.')}"
            if GitHub.is_hosted(address)
            else f"{address.origin}/api/v3"
        )

    def _connect(self, url: str, token: str) -> Client:
        self._has_scopes = not token.startswith(_UNSCOPED_TOKENS)
        headers = {"Authorization": f"Bearer {token}", "Accept": "application/vnd.github+json"}
        return Client(url, token, headers, write_pause=1)

    @property
    def _repo(self) -> str:
        return f"repos/{self.target.slug}"

    def _head(self, branch: str) -> str:
        return f"{self._source_name.partition('/')[0]}:{branch}"

    def check_access(self) -> None:
        # A renamed repository answers under its old name, but lists its pull requests under the new one.
        self._source_name: str = self.client.call("GET", f"repos/{self.source.slug}").get("full_name", self.source.slug)

    def why_cannot_open(self) -> str | None:
        repository, headers = self.client.get_with_headers(self._repo)
        if repository.get("archived"):
            return "the repository is archived"
        if repository.get("has_pull_requests") is False:
            return "the repository has pull requests turned off"
        if not self._has_scopes:
            return self._refusal_of_empty_request(f"{self._repo}/pulls")
        scopes = headers.get("x-oauth-scopes", "repo").replace(",", " ").split()
        needed = "repo" if repository.get("private") else "public_repo"
        return None if "repo" in scopes or needed in scopes else f"it lacks the scope {needed}"

    def pull_requests(self, branch: str | None = None) -> Iterator[PullRequest]:
        which = {"state": "all", "head": self._head(branch)} if branch else {"state": "open"}
        for item in self.client.pages(f"{self._repo}/pulls", base=self.base, per_page=100, **which):
            repository = (item["head"].get("repo") or {}).get("full_name", self._source_name if branch else "")
            if repository.lower() == self._source_name.lower() and branch in (None, item["head"]["ref"]):
                yield _pull_request(item)

    def _create(self, branch: str, title: str, body: str, draft: bool) -> PullRequest:
        is_fork = self.source.slug != self.target.slug
        fields = {
            "title": title,
            "body": body,
            "base": self.base,
            "head": self._head(branch) if is_fork else branch,
            "draft": draft,
        }
        if is_fork and self.source.slug.partition("/")[0] == self.target.slug.partition("/")[0]:
            fields["head_repo"] = self.source.slug
        try:
            return _pull_request(self.client.call("POST", f"{self._repo}/pulls", json=fields, repeatable=False))
        except ApiError as error:
            if not (draft and error.status == 422 and "draft" in str(error).lower()):
                raise
        self.warnings.append(f"this repository has no draft pull requests, so that of {branch} is a plain one")
        return self._create(branch, title, body, False)

    def update(self, pull: PullRequest, title: str, body: str, *, close: bool = False) -> None:
        fields = {"title": title, "body": body} | ({"state": "closed"} if close else {})
        self.client.call("PATCH", f"{self._repo}/pulls/{pull.number}", json=fields)

    def assign(self, pull: PullRequest, labels: Sequence[str], reviewers: Sequence[str]) -> None:
        if labels:
            self.client.call("POST", f"{self._repo}/issues/{pull.number}/labels", json={"labels": list(labels)})
        if reviewers:
            self.client.call(
                "POST", f"{self._repo}/pulls/{pull.number}/requested_reviewers", json=reviewer_fields(reviewers)
            )


def reviewer_fields(reviewers: Sequence[str]) -> dict[str, list[str]]:
    """A team is written `organisation/team`."""
    return {
        "reviewers": [name for name in reviewers if "/" not in name],
        "team_reviewers": [name.partition("/")[2] for name in reviewers if "/" in name],
    }


def _pull_request(item: dict[str, Any]) -> PullRequest:
    return PullRequest(
        number=item["number"],
        url=item["html_url"],
        branch=item["head"]["ref"],
        head=item["head"].get("sha", ""),
        title=item["title"],
        body=item.get("body") or "",
        is_open=item["state"] == "open",
        is_merged=bool(item.get("merged_at")),
    )
