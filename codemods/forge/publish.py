"""Branches and pull requests are brought in line with the batches. Any step may be run again."""

import contextlib
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from codemods.forge.api import Forge, PullRequest
from codemods.forge.batches import Batch, tally
from codemods.forge.body import write_body
from codemods.forge.branches import Branches
from codemods.forge.client import ApiError
from codemods.forge.destination import Destination
from codemods.forge.markdown import code
from codemods.forge.markers import REVIEWED_SCOPE, Marker, marker_in, with_marker
from codemods.forge.planning import BatchPlan
from codemods.forge.repository import Commit, GitError
from codemods.model import CodemodsError

_MOST_FAILURES = 20
_REVIEWED = "left alone: it holds changes that were reviewed. Review them again, or delete the branch to start afresh."


@dataclass(frozen=True)
class PublishOptions:
    title: str
    draft: bool = False
    sign_off: bool = False
    labels: tuple[str, ...] = ()
    reviewers: tuple[str, ...] = ()


@dataclass(frozen=True)
class Event:
    branch: str
    text: str
    is_failure: bool = False


def preview_body(batch: Batch, plan: BatchPlan) -> str:
    related = [other for other in plan.batches if other is not batch and other.files.keys() & batch.files.keys()]
    marker = Marker(batch.rule.name, plan.scope, batch.content_hash)
    return write_body(batch, [f"`{other.branch}`" for other in related], marker, Forge.longest_body)


class Publisher:
    def __init__(self, destination: Destination, plan: BatchPlan, options: PublishOptions) -> None:
        self._destination, self._plan, self._options = destination, plan, options
        self._repository, self._forge = destination.repository, destination.forge
        self._branches = Branches(destination)
        self._replaced_reviews: list[Event] = []
        self._open = {pull.branch: pull for pull in self._forge.pull_requests()} if self._forge else {}
        self._files = self._files_of_other_transforms() | {batch.branch: set(batch.files) for batch in plan.batches}

    def publish(self) -> Iterator[Event]:
        """A branch that fails does not stop the others."""
        statuses: dict[Batch, str] = {}
        for batch in self._plan.batches:
            try:
                if reason := self._why_left_alone(batch):
                    # What a user has reviewed cannot be computed again, so it must not get lost quietly.
                    yield Event(batch.branch, reason, is_failure=batch.is_reviewed)
                elif self._forge:
                    statuses[batch] = self._open_or_refresh(self._forge, batch)
                else:
                    yield Event(batch.branch, self._make_branch_only(batch))
            except CodemodsError as error:
                yield Event(batch.branch, str(error), is_failure=True)
        if self._forge:
            # The texts come last, since they refer to each other by number.
            for batch, status in statuses.items():
                url = self._open[batch.branch].url
                try:
                    yield Event(batch.branch, f"{self._complete(self._forge, batch, status)} {url}")
                except CodemodsError as error:
                    yield Event(batch.branch, f"{url}: {error}. Run again to finish.", is_failure=True)
            yield from self._close_obsolete(self._forge)
        yield from self._replaced_reviews
        if self._branches.has_deepened:
            yield Event(self._destination.base_name, "more of its history was fetched, since the fork lacked it")

    def _files_of_other_transforms(self) -> dict[str, set[str]]:
        """Return the files of each open pull request of ours that this run does not replace or close."""
        files = {}
        for branch, pull in self._open.items():
            if self._plan.batches and (marker := marker_in(pull.body)) and marker.transform not in self._plan.complete:
                with contextlib.suppress(GitError):
                    if tip := self._branches.tip(branch):
                        files[branch] = self._repository.files_changed_by(tip.id)
        return files

    def _why_left_alone(self, batch: Batch) -> str | None:
        if batch.branch == self._destination.base_name:
            raise CodemodsError("it is the base itself, so nothing was committed on it. Name another with --base.")
        has_none_open = batch.branch not in self._open
        if has_none_open and not batch.is_reviewed and (reviewed := self._reviewed_pull_request(batch.rule.name)):
            return f"not opened: reviewed changes of {batch.rule.name} are open in {reviewed.url}. Merge or close that."
        earlier = list(self._forge.pull_requests(batch.branch)) if self._forge and has_none_open else []
        if (tip := self._branches.tip(batch.branch)) and not self._is_merged(tip, earlier):
            if tip.is_reviewed and not batch.is_reviewed:
                return _REVIEWED
            if not tip.is_generated and not tip.is_reviewed:
                return "left alone: someone else has committed on it"
        for pull in earlier:
            marker = marker_in(pull.body)
            if not pull.is_open and not pull.is_merged and marker and marker.content == batch.content_hash:
                return f"not opened again: the same changes were closed unmerged in {pull.url}"
        return None

    def _reviewed_pull_request(self, transform: str) -> PullRequest | None:
        """A run that splits differently has other branches, which would propose the reviewed changes a second time."""
        for pull in self._open.values():
            if (marker := marker_in(pull.body)) and (marker.transform, marker.scope) == (transform, REVIEWED_SCOPE):
                return pull
        return None

    def _is_merged(self, tip: Commit, earlier: Sequence[PullRequest]) -> bool:
        is_squashed = any(pull.is_merged and pull.head == tip.id for pull in earlier)
        return is_squashed or self._repository.contains(self._destination.base, tip.id)

    def _update_branch(self, batch: Batch) -> bool:
        """Return whether the branch had to move."""
        repository, base, tip = self._repository, self._destination.base, self._branches.tip(batch.branch)
        tree = repository.write_tree(base, batch.files)
        text = f"{batch.title(self._options.title)}\n\n{textwrap.fill(batch.rule.why, 72)}".strip()
        message = repository.message_for(text, tree, is_reviewed=batch.is_reviewed, sign_off=self._options.sign_off)
        if tip and (tip.tree, tip.parents, tip.message) == (tree, (base,), message):
            return False
        self._branches.move(batch.branch, repository.write_commit(base, tree, message))
        if tip and tip.is_reviewed and batch.is_reviewed:
            self._replaced_reviews.append(Event(batch.branch, f"this replaces an earlier review, commit {tip.id[:12]}"))
        return True

    def _make_branch_only(self, batch: Batch) -> str:
        moved = "pushed" if self._destination.push_remote else "made"
        status = moved if self._update_branch(batch) else "is up to date"
        proposal = f"open a pull request from {batch.branch} into {self._destination.base_name}"
        return f"{status}. To propose it, {proposal}: {batch.title(self._options.title)}"

    def _open_or_refresh(self, forge: Forge, batch: Batch) -> str:
        has_moved = self._update_branch(batch)
        if batch.branch in self._open:
            return "refreshed" if has_moved else "up to date"
        options = self._options
        body = self._body(forge, batch, is_pending=bool(options.labels or options.reviewers))
        self._open[batch.branch] = forge.open(batch.branch, batch.title(options.title), body, options.draft)
        return "opened"

    def _body(self, forge: Forge, batch: Batch, *, is_pending: bool = False) -> str:
        numbers = [
            self._open[branch].number
            for branch, files in self._files.items()
            if branch != batch.branch and branch in self._open and not files.isdisjoint(batch.files)
        ]
        marker = Marker(batch.rule.name, self._plan.scope, batch.content_hash, is_pending)
        related = [f"{forge.reference}{number}" for number in sorted(numbers)]
        return write_body(batch, related, marker, forge.longest_body)

    def _complete(self, forge: Forge, batch: Batch, status: str) -> str:
        """Set what is missing of the labels, reviewers, title and text, and return the status after that."""
        pull = self._open[batch.branch]
        if (marker := marker_in(pull.body)) and marker.is_pending:
            try:
                forge.assign(pull, self._options.labels, self._options.reviewers)
            except ApiError as error:
                if error.status not in (403, 404, 422):  # Those would fail again on every run.
                    raise
                forge.warnings.append(f"a label or reviewer of {pull.url} was refused: {error}")
        title = batch.title(self._options.title).removeprefix(pull.draft_prefix)  # A template may hold the prefix.
        body = self._body(forge, batch)
        if (title, body) == (pull.title, pull.body.replace("\r\n", "\n").strip()):
            return status
        forge.update(pull, title, body)
        return "refreshed" if status == "up to date" else status

    def _close_obsolete(self, forge: Forge) -> Iterator[Event]:
        current = {batch.branch for batch in self._plan.batches}
        for branch, pull in self._open.items():
            marker = marker_in(pull.body)
            if not marker or marker.transform not in self._plan.complete or branch in current:
                continue
            if marker.scope == REVIEWED_SCOPE:
                yield Event(branch, _REVIEWED)
            elif marker.scope == self._plan.scope and branch.startswith(f"codemods/{marker.transform}"):
                try:
                    yield Event(branch, self._close(forge, pull, marker))
                except CodemodsError as error:
                    yield Event(branch, str(error), is_failure=True)

    def _close(self, forge: Forge, pull: PullRequest, marker: Marker) -> str:
        left_out = [item for item in self._plan.left_out if item.change.transform == marker.transform]
        reason = f"verification left no change to propose ({tally(left_out)})" if left_out else "nothing is left to do"
        if (tip := self._branches.tip(pull.branch)) and not tip.is_generated:
            return f"left open, though {reason}: someone else has committed on it. {pull.url}"
        # No other pull request may be there to report these failures.
        failures = [
            f"- {code(f'{item.change.path}:{item.change.line}')} is {item.verdict}: {code(item.why)}"
            for item in left_out[:_MOST_FAILURES]
        ]
        paragraphs = [f"Closed, since {reason} on this branch.", "\n".join(failures), pull.body]
        text = "\n\n".join(filter(None, paragraphs))[: forge.longest_body - 200]
        body = with_marker(text, replace(marker, content="none", is_pending=False))
        forge.update(pull, pull.title, body, close=True)
        return f"closed, since {reason}: {pull.url}"
