"""A review ends with decisions. Which of them may be written depends on what has happened on disk meanwhile."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from codemods.api import Rule
from codemods.edits.layout import Layout
from codemods.index.project import Project
from codemods.model import Change, CodemodsError, Problem, Report
from codemods.plan.decisions import Choice, Decision, State
from codemods.plan.planner import Plan
from codemods.plan.request import Request
from codemods.plan.stage import EXEMPTION, Stage
from codemods.workspace.snapshot import FileEdit, Snapshot, Workspace
from codemods.workspace.writer import is_stale


@dataclass(frozen=True)
class Reviewed:
    """A review ended here."""

    start: Project
    end: State
    report: Report
    had_changes: bool
    asked: Request  # The review was started with this.

    @property
    def changes(self) -> list[Change]:
        return [change for step in self.end.steps for change in step.changes]

    @property
    def edits(self) -> list[FileEdit]:
        return self.end.project.snapshot.edits_since(self.start.snapshot)

    @property
    def request(self) -> Request:
        """A plan for this request makes what the user decided."""
        transforms = {step.stage.transform for step in self.end.steps}
        used = tuple(transform for transform in self.asked.transforms if transform in transforms)
        return replace(self.asked, transforms=used, reviewed=self.end.decisions)

    def by_transform(self) -> "dict[Rule, Reviewed]":
        """This takes apart a review whose transforms ran separately. Those that made nothing are left out."""
        parts = {}
        for transform in self.request.transforms:
            steps = tuple(step for step in self.end.steps if step.stage.transform is transform)
            decisions = tuple(item for item in self.end.decisions if item.stage.transform is transform)
            parts[transform] = replace(self, end=State(steps[-1].after, steps=steps, decisions=decisions))
        return parts

    def missing_from(self, plan: Plan, judged: Sequence[Change]) -> list[Change]:
        """The user took these changes, but a plan that left out others never came to them."""
        met = Counter(step.stage.identity(change) for step in plan.steps for change in step.changes)
        rejected = {change.id for change in judged if change not in plan.report.changes}
        missing = []
        for decision in self.end.decisions:
            if decision.choice is not Choice.SKIPPED and decision.change.id not in rejected:
                met[decision.identity] -= 1
                if met[decision.identity] < 0:
                    missing.append(decision.change)
        return missing


@dataclass(frozen=True)
class ReviewResult:
    decisions: list[Decision]
    edits: list[FileEdit]
    stale: list[str]  # These files were to be written, and changed on disk meanwhile.
    unfounded: list[Change]  # Other files changed, and these are no longer found as they were shown.
    unwritten: list[Decision]  # These stay out for either reason, or because they share a file with one that does.
    unwritten_edits: list[FileEdit]
    report: Report
    had_changes: bool


def decisions_in(plan: Plan, reviewed: Reviewed) -> list[Decision]:
    """The result holds the decisions that a plan for the review kept."""
    made = [
        Decision(step.stage, change, Choice.IGNORED if change.kind == EXEMPTION else Choice.ACCEPTED)
        for step in plan.steps
        for change in step.changes
    ]
    return [*made, *(item for item in reviewed.end.decisions if item.choice is Choice.SKIPPED)]


def result_of(reviewed: Reviewed, made: Project, decisions: Sequence[Decision]) -> ReviewResult:
    """`made` holds the files with these decisions, which are all of the review's unless the tests ruled some out."""
    start, report = reviewed.start, reviewed.report
    edits = made.snapshot.edits_since(start.snapshot)
    stale = [edit.path for edit in edits if is_stale(start.workspace.root, edit)]
    blocked = _with_shared_files(set(stale), decisions)
    unfounded: list[Change] = []
    try:
        today = start.workspace.reread() if edits else start.workspace
        if today is not start.workspace:
            while more := _no_longer_found(decisions, today, blocked, reviewed.asked.unsafe):
                unfounded += more
                blocked = _with_shared_files(blocked.union(*(change.files for change in more)), decisions)
    except CodemodsError as error:  # The settings are broken now, so nothing can be confirmed.
        blocked = {path for item in decisions for path in item.files}
        report = replace(report, problems=[*report.problems, Problem("the settings", 0, str(error))])
    return ReviewResult(
        [item for item in decisions if blocked.isdisjoint(item.files)],
        [edit for edit in edits if edit.path not in blocked],
        stale,
        unfounded,
        [item for item in decisions if blocked.intersection(item.files)],
        [edit for edit in edits if edit.path in blocked],
        report,
        reviewed.had_changes,
    )


def _with_shared_files(blocked: set[str], decisions: Sequence[Decision]) -> set[str]:
    """A change is written whole or not at all, and so is a file."""
    while more := {path for item in decisions if blocked.intersection(item.files) for path in item.files} - blocked:
        blocked = blocked | more
    return blocked


def _no_longer_found(decisions: Sequence[Decision], today: Workspace, blocked: set[str], unsafe: bool) -> list[Change]:
    """A change also rests on files that it does not edit, such as the base class whose test it inherits."""
    accepted: defaultdict[Stage, list[Change]] = defaultdict(list)
    for item in decisions:
        if item.choice is Choice.ACCEPTED and blocked.isdisjoint(item.files):
            accepted[item.stage].append(item.change)
    lost = []
    for stage, changes in accepted.items():
        overlay = {path: data for path, data in stage.project.snapshot.overlay.items() if path not in blocked}
        again = Stage(Project(Snapshot(today, overlay), stage.project), stage.transform, Layout(), unsafe=unsafe)
        lost += [change for change in changes if not _is_found_again(stage, change, again, unsafe)]
    return lost


def _is_found_again(stage: Stage, change: Change, again: Stage, unsafe: bool) -> bool:
    found = next((item for item in again.changes if item.id == change.id), None)
    if found and change.user_names:
        try:
            found = again.renamed(found, change.user_names, unsafe=unsafe)
        except CodemodsError:
            return False
    if not found or found != replace(change, hand_edits=(), summary=found.summary):
        return False
    return again.preview(found) == stage.preview(change)
