"""A stage holds one transform's changes to one state of the files. Any subset of them can be made."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace

from codemods.api import Rule
from codemods.api.findings import Finding, Proposal
from codemods.edits.conflicts import Conflicts
from codemods.edits.draft import Draft
from codemods.edits.errors import EditError, LimitError
from codemods.edits.layout import Layout
from codemods.edits.render import render
from codemods.edits.selfcheck import Mapper, check_result, map_at_once
from codemods.index.project import Project
from codemods.index.suppression import is_suppressed
from codemods.model import Change, CodemodsError, Decline, Effect, HandEdit, Problem, Safety
from codemods.operations.suppress import suppress
from codemods.plan.changes import change_of, id_of, key_of
from codemods.plan.hand_edits import edited_summary, with_hand_edits
from codemods.plan.renames import with_names
from codemods.plan.shards import WHOLE, Shard, findings_in
from codemods.workspace.snapshot import FileEdit
from codemods.workspace.source import UnreadableError


@dataclass(frozen=True)
class Step:
    """These changes were made together."""

    stage: "Stage"
    changes: tuple[Change, ...]
    after: Project


@dataclass(frozen=True)
class Found:
    """This is what a stage holds, as plain data that another process can send."""

    changes: list[Change]
    declined: list[Decline]
    problems: list[Problem]


EXEMPTION = "exemption"  # A change of this kind only writes suppression comments.
# A change of any transform can be declined for these reasons.
ENGINE_REASONS = {
    "outside-paths": "The change also needs a file that is excluded, or outside the paths that you gave.",
    "library-code": "The change would edit a file that is not test code.",
    "no-import": "The file could not import what the new code needs.",
    "comment": "The change would lose a comment, tear one in two, or move a pragma from its line.",
    "not-an-exit": "The statement is no early exit that could become a skip or a rejection.",
}
# It takes several checks of the whole suite to single out one faulty change, so a user's rule gets only this many.
_MOST_FAULTS = 10
_TOO_MANY = "too many changes of its rule have failed"


def _cause_of(error: Exception) -> str:
    return str(error) if isinstance(error, EditError) else f"{type(error).__name__}: {error}"


class Stage:
    def __init__(
        self,
        project: Project,
        transform: Rule,
        layout: Layout,
        findings: Sequence[Finding] | None = None,
        *,
        unsafe: bool = False,
        shard: Shard = WHOLE,
    ) -> None:
        self.project, self.transform = project, transform
        self.proposals: dict[Change, Proposal] = {}
        self.declined: list[Decline] = []
        self.problems: list[Problem] = []
        self.failed: dict[Change, str] = {}  # Each change that could not be made has its cause.
        self._layout = layout
        self._drafts: dict[Change, Draft] = {}
        self._keys: Counter[str] = Counter()
        self._as_found: dict[str, Proposal] = {}  # This has each id's proposal before any revision by the user.
        for finding in findings_in(project, transform, shard) if findings is None else findings:
            if isinstance(finding, Problem):
                self.problems.append(replace(finding, transform=transform.name) if transform.origin else finding)
            elif unsafe and isinstance(finding, Proposal) and finding.is_fallback:
                continue
            elif findings or not self._is_suppressed(finding):  # What the user asks for by name is never suppressed.
                self._take(finding)
        self.changes = sorted(self.proposals, key=lambda change: (change.path, change.line))
        self.declined.sort(key=lambda declined: (declined.path, declined.line))

    @property
    def found(self) -> Found:
        unreadable = self.project.files.problems.values()
        problems = [problem for problem in unreadable if not self.project.workspace.is_excluded(problem.path)]
        return Found(self.changes, self.declined, [*self.problems, *problems])

    def adopt(self, found: Found) -> None:
        """Another process has searched in this stage's place. Its changes can be reported, but not made."""
        self.changes, self.declined, self.problems = found.changes, found.declined, found.problems

    def _is_suppressed(self, finding: Proposal | Decline) -> bool:
        if isinstance(finding, Proposal):
            return is_suppressed(finding.site.module, finding.site.line, self.transform.name)
        module = self.project.files.load(finding.path)
        return module is not None and is_suppressed(module, finding.line, self.transform.name)

    def _take(self, finding: Proposal | Decline) -> None:
        may_rewrite = self.project.workspace.may_rewrite
        if isinstance(finding, Decline):
            if may_rewrite(finding.path):
                self.declined.append(replace(finding, transform=self.transform.name))
        elif not (outside := [path for path in finding.files if not may_rewrite(path)]):
            key = key_of(self.transform, finding)
            self._keys[key] += 1
            change = change_of(self.project, self.transform, finding, id_of(key, self._keys[key]))
            self.proposals[change] = self._as_found[change.id] = finding
        elif len(outside) < len(finding.files):
            message = f"It also needs {', '.join(outside)}, which this run may not rewrite."
            decline = finding.site.decline(Decline("outside-paths", message))
            self.declined.append(replace(decline, transform=self.transform.name))

    def identity(self, change: Change) -> Hashable:
        """This finds a change again in a later stage. Identical changes share it, whereas their ids can shift."""
        return key_of(self.transform, self._as_found[change.id])

    def draft(self, change: Change) -> Draft:
        if change not in self._drafts:
            draft = Draft(self.project)
            self.proposals[change].operation.edit(draft)
            if undeclared := draft.files.keys() - change.files:
                raise EditError(f"it would also edit {min(undeclared)}")
            self._drafts[change] = draft
        return self._drafts[change]

    def independent(self, changes: Sequence[Change]) -> list[Change]:
        """Leave out each change that touches an earlier one's text. A later stage finds it again."""
        chosen: list[Change] = []
        conflicts = Conflicts()
        for change in changes:
            try:
                draft = self.draft(change)
            except CodemodsError:
                raise
            except Exception as error:
                self._drop(change, error)
                continue
            if conflicts.try_add(draft):
                chosen.append(change)
        return chosen

    def preview(self, change: Change) -> list[FileEdit]:
        """The result is the change alone, before our own check. It is empty if the change cannot be built."""
        try:
            rendered = render(self.project, [self.draft(change)], self._layout)
        except CodemodsError:
            raise
        except Exception as error:
            self._drop(change, error)
            return []
        snapshot = self.project.snapshot
        edits = snapshot.with_files({path: source.data for path, source in rendered.items()}).edits_since(snapshot)
        return sorted(edits, key=lambda edit: edit.path != change.path)

    def exemption(self, change: Change) -> Change:
        """The result writes the comments that keep this change from being found again."""
        found = self._as_found[change.id]
        places = [(found.site.module, found.site.line), *((copy.module, copy.node.lineno) for copy in found.copies)]
        title = f"Mark as ignored: {found.title}"
        proposal = Proposal(found.site, EXEMPTION, title, suppress(places, self.transform.name))
        exempting = replace(
            change_of(self.project, self.transform, proposal, change.id),
            safety=Safety.SAFE,
            note=None,
            effect=Effect.SAME,
        )
        self.proposals[exempting] = proposal
        return exempting

    def renamed(self, change: Change, names: Mapping[str, str], *, unsafe: bool) -> Change:
        """The result is the same change with the user's names, checked again. A bad name is an error."""
        proposal = with_names(self._as_found[change.id], names)
        if outside := [path for path in proposal.files if not self.project.workspace.may_rewrite(path)]:
            raise CodemodsError(f"with that name the change needs {outside[0]}, which this run may not rewrite")
        revised = replace(change_of(self.project, self.transform, proposal, change.id), user_names=dict(names))
        if revised.safety is Safety.UNSAFE and not unsafe:
            raise CodemodsError(f"the renamed change needs --unsafe. {revised.note}")
        self.proposals[revised] = proposal
        return revised

    def edited(self, change: Change, edits: Sequence[HandEdit]) -> Change:
        """The result makes the change, and then the user's edits."""
        revised = replace(change, hand_edits=tuple(edits), summary=edited_summary(change.summary, edits))
        self.proposals[revised] = self.proposals[change]
        return revised

    def make(self, changes: Sequence[Change], mapper: Mapper = map_at_once) -> Step:
        """Make independent changes in memory. One that fails our own check is dropped, and reported."""
        step = self._bisect(changes, mapper)
        if unexamined := [change for change in changes if self.failed.get(change) == _TOO_MANY]:
            message = (
                f"the rule {self.transform.name} fails so often that {len(unexamined)} more of its changes were "
                "dropped without a look at each. Mend the rule, and run it again."
            )
            self.problems.append(Problem(self.transform.origin, 0, message, self.transform.name))
        return step

    def _bisect(self, changes: Sequence[Change], mapper: Mapper = map_at_once) -> Step:
        try:
            return self._checked(changes, mapper)
        except CodemodsError:
            raise
        except Exception as error:
            if len(changes) == 1:
                self._drop(changes[0], error)
                return Step(self, (), self.project)
        if self.transform.origin and len(self.failed) >= _MOST_FAULTS and not any(item.edited for item in changes):
            self.failed.update(dict.fromkeys(changes, _TOO_MANY))
            return Step(self, (), self.project)
        half = len(changes) // 2
        first, second = self._bisect(changes[:half]), self._bisect(changes[half:])
        survivors = first.changes + second.changes
        # Where the halves pass apart and fail together, the second waits for the next stage.
        return first if len(survivors) == len(changes) else self._bisect(survivors)

    def fault_in(self, change: Change) -> str:
        """The result says why the change fails our own check, if it does. Nothing is reported."""
        try:
            self._checked([change], map_at_once)
        except CodemodsError:
            raise
        except Exception as error:
            return _cause_of(error)
        return ""

    def _checked(self, changes: Sequence[Change], mapper: Mapper) -> Step:
        if not changes:
            return Step(self, (), self.project)
        drafts = [self.draft(change) for change in changes]
        rendered = render(self.project, drafts, self._layout)
        invariants = [item for change in changes for item in self.proposals[change].operation.invariants]
        after = check_result(self.project, rendered, changes, drafts, invariants, mapper)
        hand_edits = [edit for change in changes for edit in change.hand_edits]
        return Step(self, tuple(changes), with_hand_edits(after, hand_edits))

    def _drop(self, change: Change, error: Exception) -> None:
        cause = self.failed[change] = _cause_of(error)
        try:
            self.proposals[change].site.module.source.check_compiles()
        except UnreadableError as fault:  # `ast` accepts some code that the compiler does not
            self.problems.append(Problem(change.path, fault.line, str(fault)))
            return
        blame = "" if isinstance(error, LimitError) else ", through a bug in codemods"
        blame = f", a rule from {self.transform.origin}" if self.transform.origin else blame
        message = f"dropped change {change.id} of {change.transform}{blame}: {cause}"
        self.problems.append(Problem(change.path, change.line, message, change.transform))
