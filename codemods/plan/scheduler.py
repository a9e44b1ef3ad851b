"""This is the one loop that runs the transforms, stage by stage, until none has more to do.

`apply`, `review`, `--verify` and `pr` differ only in who decides on each change.
"""

import copy
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from codemods.api import Rule
from codemods.edits.layout import Layout
from codemods.edits.selfcheck import Mapper, map_at_once
from codemods.index.project import Project
from codemods.model import Change, CodemodsError, Progress, no_progress
from codemods.plan.decisions import Choice, State
from codemods.plan.request import Request
from codemods.plan.stage import Stage, Step
from codemods.workspace.snapshot import FileEdit

Key = TypeVar("Key")
Value = TypeVar("Value")
# This decides on at least one waiting change. It returns None to pause the loop, as when the user must be asked.
Decider = Callable[[State], State | None]
_MOST_STAGES = 200
_MOST_IDLE_STEPS = 10


class NotReadyError(Exception):
    """The answer takes analysis, which the caller has ruled out."""


def in_running_order(transforms: Sequence[Rule]) -> tuple[Rule, ...]:
    """Each transform comes after those that it needs, and the order is otherwise kept."""
    ordered: list[Rule] = []
    while left := [transform for transform in transforms if transform not in ordered]:
        names = {transform.name for transform in left}
        ready = [transform for transform in left if names.isdisjoint(transform.needs)]
        if not ready:
            raise CodemodsError(f"none of {', '.join(sorted(names))} can run first, since each needs one of them")
        ordered.append(ready[0])
    return tuple(ordered)


def held_back(transforms: Sequence[Rule], proposed: Iterable[str]) -> dict[str, list[str]]:
    """The result maps each transform that cannot have a pull request yet to the unmerged ones that it needs."""
    unmerged, waiting = set(proposed), {}
    for transform in in_running_order(transforms):
        if needed := [name for name in transform.needs if name in unmerged]:
            waiting[transform.name] = needed
            unmerged.add(transform.name)
    return waiting


def _failed_ids(state: State) -> frozenset[str]:
    """The stage's failures are copied first, since the thread of a review may be adding to them."""
    return state.failed | {change.id for change in tuple(state.stage.failed)}


def _is_stuck(state: State) -> bool:
    """A user's rule is stopped early if its changes get no fewer, since each step may double the code or run tests."""
    if not state.waiting or not state.stage.transform.origin or len(state.steps) < _MOST_IDLE_STEPS:
        return False
    own = [step.stage for step in state.steps if step.stage.transform is state.stage.transform]
    return len(own) >= _MOST_IDLE_STEPS and len(state.stage.changes) >= len(own[-_MOST_IDLE_STEPS].changes)


class Scheduler:
    """It remembers what it has worked out, so a run may go back to any earlier state."""

    def __init__(
        self,
        project: Project,
        request: Request,
        progress: Progress = no_progress,
        *,
        separately: bool = False,
    ) -> None:
        """With `separately`, each transform starts from the project, and sees none of the others' changes."""
        self.start = State(project)
        self.transforms = in_running_order(request.transforms)
        self._request, self._progress, self._separately = request, progress, separately
        self._mapper: Mapper = map_at_once
        self._layout = Layout()
        self._may_analyse = True
        self._stages: dict[tuple[Project, Rule], Stage] = {}
        self._steps: dict[tuple[Stage, tuple[Change, ...]], Step] = {}
        self._previews: dict[tuple[Stage, Change], list[FileEdit]] = {}

    def without_analysis(self) -> "Scheduler":
        """The result knows what this one knows, and raises `NotReadyError` when it is asked for more."""
        other = copy.copy(self)
        other._may_analyse = False
        return other

    def _remembered(self, known: dict[Key, Value], key: Key, work: Callable[[], Value]) -> Value:
        if key not in known:
            self.require_analysis()
            known[key] = work()
        return known[key]

    def require_analysis(self) -> None:
        if not self._may_analyse:
            raise NotReadyError

    def stage(self, project: Project, transform: Rule) -> Stage:
        work = partial(Stage, project, transform, self._layout, unsafe=self._request.unsafe)
        return self._remembered(self._stages, (project, transform), work)

    def preview(self, stage: Stage, change: Change) -> list[FileEdit]:
        return self._remembered(self._previews, (stage, change), partial(stage.preview, change))

    def run(self, state: State, decide: Decider) -> State:
        """Go on until the run is over, or `decide` pauses it."""
        limit = len(state.stages) + _MOST_STAGES
        while not state.is_over:
            if not state.waiting:
                state = self._next_stage(self.end_stage(state))
            elif decided := decide(state):
                state = decided
            else:
                break
            if len(state.stages) > limit or _is_stuck(state):
                raise CodemodsError(f"{state.stage.transform.name} finds more to change in its own result, without end")
        return state

    def end_stage(self, state: State) -> State:
        """Make what was taken. A change that is still undecided is found again by a later stage."""
        if not state.stages or state.is_over:
            return state
        stage = state.stage
        if not state.taken:
            return replace(state, waiting=(), failed=_failed_ids(state), settled=state.settled | {stage.transform})
        step = self._remembered(self._steps, (stage, state.taken), partial(stage.make, state.taken, self._mapper))
        unmade = set(state.taken) - set(step.changes)
        is_outdated = bool(step.changes) and not self._separately
        return replace(
            state,
            project=step.after,
            steps=(*state.steps, step) if step.changes else state.steps,
            decisions=tuple(item for item in state.decisions if item.stage is not stage or item.change not in unmade),
            waiting=(),
            taken=(),
            failed=_failed_ids(state),
            settled=frozenset() if is_outdated else state.settled,
        )

    def _next_stage(self, state: State) -> State:
        """The transform at work finishes first. Then come those that have not run, and only then the earlier ones."""
        waiting = held_back(self.transforms, state.changed_by) if self._separately else {}
        unsettled = [
            transform
            for transform in self.transforms
            if transform not in state.settled and state.for_the_rest.get(transform) is not Choice.SKIPPED
            if transform.name not in waiting
        ]
        if not unsettled:
            return replace(state, is_over=True)
        begun = state.begun
        if state.stages and state.stage.transform in unsettled:
            transform, project = state.stage.transform, state.project
        else:
            transform = next((item for item in unsettled if item not in begun), unsettled[0])
            project = self.start.project if self._separately else state.project
        self._progress(transform.name, len(begun), len(self.transforms) + 1)
        return self._begin(replace(state, project=project), transform)

    def _begin(self, state: State, transform: Rule) -> State:
        state = replace(state, stages=(*state.stages, self.stage(state.project, transform)))
        return replace(state, waiting=tuple(self._on_offer(state)))

    def _on_offer(self, state: State) -> Iterator[Change]:
        stage, request = state.stage, self._request
        skipped = Counter(item.identity for item in state.decisions if item.choice is Choice.SKIPPED)
        # An identical change in the same function inherits the id of one that was made.
        made = {change.id for step in state.steps for change in step.changes}
        for change in stage.changes:
            is_renamed = change.id in request.renames and change.id not in made
            is_wanted = request.selects(change) if is_renamed else request.admits(change)
            if not is_wanted or change.id in state.failed or (request.only and change.id in made):
                continue
            if skipped[stage.identity(change)]:
                skipped[stage.identity(change)] -= 1
            else:
                yield self._as_requested(stage, change) if is_renamed else change

    def _as_requested(self, stage: Stage, change: Change) -> Change:
        self.require_analysis()
        try:
            return stage.renamed(change, self._request.renames[change.id], unsafe=self._request.unsafe)
        except CodemodsError as error:
            raise CodemodsError(f"--rename {change.id}: {error}") from None
