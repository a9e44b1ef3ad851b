"""The changes are put into batches here. Nothing is written."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from codemods.forge.batches import Batch, Judged, left_out
from codemods.forge.destination import Destination
from codemods.forge.markers import REVIEWED_SCOPE
from codemods.index.project import Project
from codemods.model import CodemodsError, Problem, Progress, Verdict
from codemods.plan.planner import PlainPlan, Plan, Request, make_plan, planning_each
from codemods.plan.renames import renames_in
from codemods.plan.scheduler import held_back
from codemods.plan.survey import split_by_transform
from codemods.workspace.writer import is_stale

# A verifier plans with the tests run, and leaves out the changes that fail.
Verifier = Callable[[Project, Request], tuple[Plan, Sequence[Judged]]]
# This gives the command that reproduces a transform's changes, or those of them that have these ids.
# Its last argument holds the values for --rename.
Reproducer = Callable[[str, Sequence[str], Sequence[str]], str]


@dataclass
class BatchPlan:
    """A run wants these pull requests to be open."""

    scope: str
    batches: list[Batch] = field(default_factory=list)
    complete: list[str] = field(default_factory=list)  # Other pull requests for these transforms are obsolete.
    waiting: dict[str, list[str]] = field(default_factory=dict)  # Each waits for those transforms to be merged.
    left_out: list[Judged] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


@dataclass(frozen=True)
class BatchPlanner:
    destination: Destination
    project: Project  # It is the project in the destination's checkout.
    verifier: Verifier | None
    reproducer: Reproducer
    progress: Progress

    def plan(self, request: Request) -> BatchPlan:
        paths = sorted(self.destination.checkout.relative_paths)
        scope = hashlib.sha256(repr((paths, sorted(request.only), request.unsafe)).encode()).hexdigest()[:8]
        result = BatchPlan(scope)
        requests = {own.transforms[0]: own for own in split_by_transform(self.project, request)}
        with planning_each(self.project, list(requests.values())) as plan_for:
            for done, rule in enumerate(request.transforms):
                if rule in requests:
                    result.waiting = held_back(list(requests), (batch.rule.name for batch in result.batches))
                    if rule.name in result.waiting:
                        continue
                    self.progress(rule.name, done, len(request.transforms))
                    self._add_batches(result, requests[rule], plan_for(requests[rule]))
                # Neither tests that could not run nor a rule that failed show that a pull request is obsolete.
                verdicts = [item.verdict for item in result.left_out if item.change.transform == rule.name]
                has_failed = any(problem.transform == rule.name for problem in result.problems)
                if Verdict.UNVERIFIED not in verdicts and not has_failed:
                    result.complete.append(rule.name)
        return result

    def _add_batches(self, result: BatchPlan, request: Request, whole: PlainPlan) -> None:
        [rule] = request.transforms
        result.problems += [problem for problem in whole.report.problems if problem not in result.problems]
        parts = list(self.destination.splitter.parts(change.files for change in whole.report.changes))
        batches = []
        for part, files in parts:
            # Each part is planned again by itself, so that it needs none of the others.
            plan, verdicts = self._plan_part(replace(request, files=files) if len(parts) > 1 else request, whole)
            changes, prefix = plan.report.changes, self.destination.checkout.prefix
            ids = [change.id for change in changes] if len(parts) > 1 or request.only else []
            command = self.reproducer(rule.name, ids, renames_in(changes))
            batches.append(Batch(rule, changes, plan.edits, verdicts, plan.report.declined, part, prefix, command))
            result.left_out += left_out(verdicts, changes)
        result.batches += _without_empty(batches)

    def _plan_part(self, request: Request, whole: PlainPlan) -> tuple[Plan | PlainPlan, Sequence[Judged]]:
        if self.verifier:
            return self.verifier(self.project, request)
        if request.files is None:
            return whole, ()
        return make_plan(self.project, request, progress=self.progress), ()


def plan_reviewed(destination: Destination, reviewed: Sequence[Batch], waiting: dict[str, list[str]]) -> BatchPlan:
    """Mark ready-made batches as reviewed, and split them as the user asked."""
    checkout, result = destination.checkout, BatchPlan(REVIEWED_SCOPE, waiting=waiting)
    for batch in reviewed:
        if stale := [edit.path for edit in batch.edits if is_stale(checkout.top / checkout.prefix, edit)]:
            raise CodemodsError(f"the reviewed edit of {stale[0]} does not start from {destination.base_name}")
        result.left_out += left_out(batch.verdicts, batch.changes)
        groups = [*(change.files for change in batch.changes), *([edit.path] for edit in batch.edits)]
        parts = [
            replace(_narrowed(batch, files), part=part, prefix=checkout.prefix, is_reviewed=True)
            for part, files in destination.splitter.parts(groups)
        ]
        edited = {path for group in groups for path in group}
        elsewhere = [item for item in batch.verdicts if item.change.path not in edited]
        result.batches += _without_empty([*parts, Batch(batch.rule, [], [], elsewhere)])
    return result


def _narrowed(batch: Batch, files: frozenset[str]) -> Batch:
    return replace(
        batch,
        changes=[change for change in batch.changes if files.issuperset(change.files)],
        edits=[edit for edit in batch.edits if edit.path in files],
        verdicts=[item for item in batch.verdicts if item.change.path in files],
        declined=[item for item in batch.declined if item.path in files],
    )


def _without_empty(parts: Sequence[Batch]) -> list[Batch]:
    """The first part takes over the verdicts of those with no edits, so that no failing test goes unreported."""
    kept = [part for part in parts if part.edits]
    orphaned = [item for part in parts if not part.edits for item in part.verdicts]
    return [replace(kept[0], verdicts=[*kept[0].verdicts, *orphaned]), *kept[1:]] if kept else []
