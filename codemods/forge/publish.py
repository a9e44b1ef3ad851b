"""Bring branches and pull requests in line with the batches. Any step may be run again."""

import contextlib
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from codemods.forge.api import Forge, PullRequest
from codemods.forge.batches import Batch
from codemods.forge.body import Marker, marker_in, with_marker, write_body
from codemods.forge.client import ApiError
from codemods.forge.repository import Commit, GitError, Repository
from codemods.model import CodemodsError

DEFAULT_BODY_LIMIT = 65_536


@dataclass(frozen=True)
class Wishes:
    title: str
    scope: str
    draft: bool = False
    sign_off: bool = False
    labels: tuple[str, ...] = ()
    reviewers: tuple[str, ...] = ()


@dataclass(frozen=True)
class Event:
    branch: str
    text: str
    is_failure: bool = False


def preview_body(batch: Batch, batches: Sequence[Batch], wishes: Wishes) -> str:
    siblings = [f"`{other.branch}`" for other in _siblings(batch, batches)]
    return write_body(batch, siblings, Marker(batch.transform, wishes.scope, batch.content), DEFAULT_BODY_LIMIT)


def _siblings(batch: Batch, batches: Sequence[Batch]) -> list[Batch]:
    return [other for other in batches if other is not batch and other.files.keys() & batch.files.keys()]


class Publisher:
    """Without a remote, it makes local branches. Without a forge, it only pushes."""

    def __init__(
        self, repository: Repository, base: str, base_name: str, remote: str | None, forge: Forge | None, wishes: Wishes
    ) -> None:
        self._repository, self._base, self._base_name = repository, base, base_name
        self._remote, self._forge, self._wishes = remote, forge, wishes
        self._branches = repository.remote_branches(remote)[0] if remote else repository.local_branches()
        self._open = {pull.branch: pull for pull in forge.pull_requests()} if forge else {}
        self._elsewhere: dict[str, set[str]] = {}  # the files of our open pull requests for other transforms

    def publish(self, batches: Sequence[Batch], transforms: Sequence[str]) -> Iterator[Event]:
        """Our other open pull requests for `transforms` are closed."""
        for branch, pull in self._open.items():
            if batches and (marker := marker_in(pull.body)) and marker.transform not in transforms:
                with contextlib.suppress(GitError):
                    if tip := self._tip(branch):
                        self._elsewhere[branch] = self._repository.files_changed_by(tip.id)
        ours: dict[Batch, str] = {}
        for batch in batches:
            try:
                status, is_ours = self._bring_up_to_date(batch, batches)
            except CodemodsError as error:
                yield Event(batch.branch, str(error), is_failure=True)
                continue
            if is_ours and self._forge:
                ours[batch] = status
            else:
                yield Event(batch.branch, status)
        for batch, status in ours.items():  # now that all have numbers to refer to each other by
            try:
                yield Event(batch.branch, f"{self._complete(batch, batches, status)} {self._open[batch.branch].url}")
            except CodemodsError as error:
                yield Event(
                    batch.branch, f"{self._open[batch.branch].url}: {error}. Run again to finish.", is_failure=True
                )
        yield from self._close_obsolete({batch.branch for batch in batches}, transforms)

    def _tip(self, branch: str) -> Commit | None:
        if branch not in self._branches:
            return None
        if self._remote and self._repository.ask("cat-file", "-e", self._branches[branch]) is None:
            self._repository.fetch(self._remote, branch)
        return self._repository.commit_at(self._branches[branch])

    def _bring_up_to_date(self, batch: Batch, batches: Sequence[Batch]) -> tuple[str, bool]:
        forge, branch, repository = self._forge, batch.branch, self._repository
        tip, title = self._tip(branch), batch.title(self._wishes.title)
        earlier = list(forge.pull_requests(branch)) if forge and branch not in self._open else []
        is_merged = tip and (
            any(p.is_merged and p.head == tip.id for p in earlier) or repository.contains(self._base, tip.id)
        )
        if tip and not tip.is_ours and not is_merged:
            return "left alone: someone else has committed on it", False
        for pull in earlier:
            if (
                not pull.is_open
                and not pull.is_merged
                and (marker := marker_in(pull.body))
                and marker.content == batch.content
            ):
                return f"not opened again: the same changes were closed unmerged in {pull.url}", False
        tree = repository.write_tree(self._base, batch.files)
        why = textwrap.fill(batch.plan.report.request.transforms[0].why, 72)
        message = repository.message_for(f"{title}\n\n{why}", tree, sign_off=self._wishes.sign_off)
        is_current = tip and (tip.tree, tip.parents, tip.message) == (tree, (self._base,), message)
        if not is_current:
            commit = repository.write_commit(self._base, tree, message)
            if self._remote:
                repository.push(self._remote, commit, branch, self._branches.get(branch))
            else:
                repository.set_branch(branch, commit, self._branches.get(branch))
        if not forge:
            done = "is up to date" if is_current else "pushed" if self._remote else "made"
            return f"{done}. To propose it, open a pull request from {branch} into {self._base_name}: {title}", True
        if branch in self._open:
            return "up to date" if is_current else "refreshed", True
        is_pending = bool(self._wishes.labels or self._wishes.reviewers)
        self._open[branch] = forge.open(
            branch, title, self._body(forge, batch, batches, is_pending), self._wishes.draft
        )
        return "opened", True

    def _body(self, forge: Forge, batch: Batch, batches: Sequence[Batch], is_pending: bool = False) -> str:
        files = self._elsewhere | {other.branch: set(other.files) for other in batches}
        related = [b for b in files if b != batch.branch and b in self._open and not files[b].isdisjoint(batch.files)]
        siblings = [f"{forge.reference}{number}" for number in sorted(self._open[b].number for b in related)]
        marker = Marker(batch.transform, self._wishes.scope, batch.content, is_pending)
        return write_body(batch, siblings, marker, forge.longest_body)

    def _complete(self, batch: Batch, batches: Sequence[Batch], status: str) -> str:
        forge, pull = self._forge, self._open[batch.branch]
        assert forge
        if (marker := marker_in(pull.body)) and marker.is_pending:
            try:
                forge.assign(pull, self._wishes.labels, self._wishes.reviewers)
            except ApiError as error:
                if error.status not in (403, 404, 422):  # those would fail again on every run
                    raise
                forge.warnings.append(f"a label or reviewer of {pull.url} was refused: {error}")
        title = batch.title(self._wishes.title).removeprefix(pull.draft_prefix)  # a template may hold the prefix
        body = self._body(forge, batch, batches)
        if (title, body) == (pull.title, pull.body.replace("\r\n", "\n").strip()):
            return status
        forge.update(pull, title, body)
        return "refreshed" if status == "up to date" else status

    def _close_obsolete(self, current: set[str], transforms: Sequence[str]) -> Iterator[Event]:
        for branch, pull in self._open.items():
            marker = marker_in(pull.body)
            is_ours = marker and marker.transform in transforms and marker.scope == self._wishes.scope
            if marker and is_ours and branch not in current and branch.startswith(f"codemods/{marker.transform}"):
                try:
                    yield Event(branch, self._close(pull, marker))
                except CodemodsError as error:
                    yield Event(branch, str(error), is_failure=True)

    def _close(self, pull: PullRequest, marker: Marker) -> str:
        assert self._forge
        if (tip := self._tip(pull.branch)) and not tip.is_ours:
            return f"left open, though nothing is left to do: someone else has committed on it. {pull.url}"
        text = f"Closed, since nothing is left to do on this branch.\n\n{pull.body}"[: self._forge.longest_body - 200]
        body = with_marker(text, replace(marker, content="none", is_pending=False))
        self._forge.update(pull, pull.title, body, close=True)
        return f"closed, since nothing is left to do: {pull.url}"
