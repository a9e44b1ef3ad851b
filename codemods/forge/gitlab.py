"""This adapter speaks to GitLab."""

from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import quote, urlsplit

from codemods.forge.address import Address
from codemods.forge.api import Forge, PullRequest, split_draft
from codemods.forge.client import ApiError, Client


class GitLab(Forge):
    token_variables = ("GITLAB_TOKEN",)
    longest_body = 1_048_576
    reference = "!"

    @staticmethod
    def api_url(address: Address) -> str:
        return f"{address.origin}/api/v4"

    def _connect(self, url: str, token: str) -> Client:
        self._mount = urlsplit(url).path.strip("/").removesuffix("api/v4")
        return Client(url, token, {"PRIVATE-TOKEN": token})

    def _project(self, address: Address) -> str:
        """Under a mount, only the API's address tells where the groups begin."""
        return f"projects/{quote(address.path.removeprefix(self._mount), safe='')}"

    def check_access(self) -> None:
        self._target_project = self.client.call("GET", self._project(self.target))
        self._target_id = self._target_project["id"]
        self._source_id = self.client.call("GET", self._project(self.source))["id"]

    def why_cannot_open(self) -> str | None:
        if self._target_project.get("can_create_merge_request_in") is False:
            return "the project takes no merge requests from its user"
        try:
            scopes = self.client.call("GET", "personal_access_tokens/self", repeatable=False).get("scopes", [])
        except ApiError:  # Only access tokens can describe themselves.
            return None
        return "it lacks the scope api" if "read_api" in scopes and "api" not in scopes else None

    def pull_requests(self, branch: str | None = None) -> Iterator[PullRequest]:
        which = {"state": "all", "source_branch": branch} if branch else {"state": "opened"}
        path = f"{self._project(self.target)}/merge_requests"
        for item in self.client.pages(path, target_branch=self.base, per_page=100, **which):
            is_ours = item.get("source_project_id", self._source_id) == self._source_id
            if is_ours and branch in (None, item["source_branch"]):
                yield _pull_request(item)

    def _create(self, branch: str, title: str, body: str, draft: bool) -> PullRequest:
        fields = {
            "title": f"Draft: {title}" if draft else title,
            "description": body,
            "source_branch": branch,
            "target_branch": self.base,
        }
        if self._source_id != self._target_id:
            fields["target_project_id"] = self._target_id
        return _pull_request(
            self.client.call("POST", f"{self._project(self.source)}/merge_requests", json=fields, repeatable=False)
        )

    def _put(self, pull: PullRequest, fields: dict[str, Any]) -> None:
        self.client.call("PUT", f"{self._project(self.target)}/merge_requests/{pull.number}", json=fields)

    def update(self, pull: PullRequest, title: str, body: str, *, close: bool = False) -> None:
        self._put(
            pull,
            {"title": pull.draft_prefix + title, "description": body} | ({"state_event": "close"} if close else {}),
        )

    def assign(self, pull: PullRequest, labels: Sequence[str], reviewers: Sequence[str]) -> None:
        users = {name: self.client.call("GET", "users", params={"username": name}) for name in reviewers}
        self.warnings += [f"there is no user {name!r} to review" for name, found in users.items() if not found]
        fields: dict[str, Any] = {"add_labels": ",".join(labels)} if labels else {}
        if ids := [found[0]["id"] for found in users.values() if found]:
            fields["reviewer_ids"] = ids
        if fields:
            self._put(pull, fields)


def _pull_request(item: dict[str, Any]) -> PullRequest:
    prefix, title = split_draft(item["title"], "Draft: ", "[Draft] ", "(Draft) ")
    return PullRequest(
        number=item["iid"],
        url=item["web_url"],
        branch=item["source_branch"],
        head=item.get("sha") or "",
        title=title,
        body=item.get("description") or "",
        is_open=item["state"] in ("opened", "locked"),
        is_merged=item["state"] == "merged",
        draft_prefix=prefix,
    )
