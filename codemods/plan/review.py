"""A plan that is chosen one change at a time."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from codemods.api import Rule
from codemods.edits.conflicts import Conflicts
from codemods.edits.layout import Layout
from codemods.index.files import Progress, no_progress
from codemods.index.project import Project
from codemods.model import Change, Problem
from codemods.plan.decisions import Choice, Decision, State, after_deciding, at_start_of, likeness_of
from codemods.plan.outcome import Outcome, outcome_of
from codemods.plan.planner import Report, Request
from codemods.plan.search import searching
from codemods.plan.stage import Found, Stage, Step
from codemods.plan.survey import report_of_search
from codemods.plan.workers import helpers, jobs_for
from codemods.workspace.snapshot import FileEdit
from codemods.workspace.source import SourceFile, UnreadableError

Key = TypeVar("Key")
Value = TypeVar("Value")


@dataclass(frozen=True)
class Item:
    change: Change
    edits: list[FileEdit]
    number: int
    last_of_stage: int
    later: frozenset[str]  # the transforms that have not had their turn


def _recall(known: dict[Key, Value], key: Key, work: Callable[[], Value], may_work: bool) -> Value:
    if key not in known:
        if not may_work:
            raise NotReadyError
        known[key] = work()
    return known[key]


class NotReadyError(Exception):
    """The answer takes analysis, which the caller has ruled out."""


class Review:
    def __init__(
        self, project: Project, request: Request, stack: ExitStack, jobs: int | None, progress: Progress
    ) -> None:
        """Its other processes end with the stack."""
        self._start, self._request, self._layout = project, request, Layout()
        self._stages: dict[tuple[Project, Rule], Stage] = {}
        self._previews: dict[tuple[Stage, Change], list[FileEdit]] = {}
        self._steps: dict[tuple[Stage, tuple[Change, ...]], Step] = {}
        self._history: list[State] = []
        # Of the later transforms, the first screens need only the count, which other processes can give.
        own = request.transforms[: 1 if jobs_for(project, jobs) > 1 and len(request.transforms) > 2 else None]
        self._search = stack.enter_context(searching(project, request.transforms[len(own) :], request.unsafe, jobs))
        self._mapper = stack.enter_context(helpers(project, jobs))
        self._found_here: list[Found] = []
        for transform in own:
            progress(transform.name, len(self._found_here), len(request.transforms))
            self._found_here.append(self._stage(project, transform).found)
        self._state = State(self._stage(project, own[0]), begun=frozenset(own[:1])) if own else None
        if request.only:
            self.count(progress)  # an id that does not exist is an error now, and not at the end

    @property
    def is_counted(self) -> bool:
        return self._search.is_done

    def count(self, progress: Progress = no_progress) -> Report:
        """What `check` would report. Waits for the other processes."""
        return self._report(self._search.results(progress))

    def _report(self, found_elsewhere: Iterable[Found]) -> Report:
        return report_of_search(self._request, [*self._found_here, *found_elsewhere])

    def total(self, item: Item) -> int | None:
        """As far as is known: what is accepted can add later changes, or remove them. None until all are counted."""
        if not self.is_counted:
            return None
        return item.last_of_stage + sum(change.transform in item.later for change in self.count().changes)

    def _stage(self, project: Project, transform: Rule, may_work: bool = True) -> Stage:
        work = partial(Stage, project, transform, self._layout, unsafe=self._request.unsafe)
        return _recall(self._stages, (project, transform), work, may_work)

    def _preview(self, stage: Stage, change: Change, may_work: bool = True) -> list[FileEdit]:
        return _recall(self._previews, (stage, change), partial(stage.preview, change), may_work)

    def _waiting(self, state: State) -> list[Change]:
        # Twins in one function are told apart by their order, so their ids shift when one of them is taken.
        skipped = Counter(likeness_of(d.stage, d.change) for d in state.decisions if d.choice is Choice.SKIPPED)
        decided = {item.change.id for item in state.decisions if self._request.only}
        waiting = []
        for position, change in enumerate(state.stage.changes):
            if not self._request.admits(change) or change.id in decided or change in state.stage.failed:
                continue
            if skipped[likeness := likeness_of(state.stage, change)]:
                skipped[likeness] -= 1
            elif position >= state.position:
                waiting.append(change)
        return waiting

    def current(self, *, may_work: bool = True) -> Item | None:
        if not self._state:
            return None
        self._state, item = self._advanced(self._state, may_work)
        return item

    def _advanced(self, state: State, may_work: bool = True) -> tuple[State, Item | None]:
        """As far as the next change that needs a decision."""
        while not state.is_over:
            waiting, standing = self._waiting(state), state.for_the_rest.get(state.stage.transform.name)
            if not waiting:
                state = self._next_stage(state, may_work)
            elif standing is Choice.ACCEPTED:
                if not may_work and any((state.stage, change) not in self._previews for change in waiting):
                    raise NotReadyError
                fitting = state.stage.independent([*state.taken, *waiting])[len(state.taken) :]
                decisions = (Decision(state.stage, change, standing) for change in fitting)
                state = replace(
                    state,
                    position=len(state.stage.changes),
                    taken=(*state.taken, *fitting),
                    decisions=(*state.decisions, *decisions),
                )
            elif standing:
                decisions = (Decision(state.stage, change, standing) for change in waiting)
                state = replace(state, position=len(state.stage.changes), decisions=(*state.decisions, *decisions))
            elif (edits := self._preview(state.stage, waiting[0], may_work)) and self._fits(state, waiting[0]):
                later = frozenset(item.name for item in self._request.transforms if item not in state.begun)
                done = len(state.decisions)
                return state, Item(waiting[0], edits, done + 1, done + len(waiting), later)
            else:  # the next stage shows it on top of the change that is in its way
                state = replace(state, position=state.stage.changes.index(waiting[0]) + 1)
        return state, None

    def _fits(self, state: State, change: Change) -> bool:
        conflicts = Conflicts()
        return all(conflicts.try_add(state.stage.draft(item)) for item in (*state.taken, change))

    def preparations(self, lay_out: Callable[[list[FileEdit]], object]) -> list[Callable[[], object]]:
        """What the next keys may need, likeliest first. None of it changes where the review stands."""
        state = self._state
        if not state or state.is_over or not (waiting := self._waiting(state)):
            return []
        following = [after_deciding(state, waiting[0], choice) for choice in (Choice.ACCEPTED, Choice.SKIPPED)]
        later = [transform for transform in self._request.transforms if transform not in state.begun]

        def preview(change: Change) -> None:
            lay_out(self._preview(state.stage, change))

        def go_on(other: State) -> None:
            if item := self._advanced(other)[1]:
                lay_out(item.edits)

        return [
            *(partial(preview, change) for change in waiting[1:]),
            *(partial(go_on, other) for other in following),
            # Needed as they are if nothing is taken, and otherwise what they learn of each function stays true.
            *(partial(self._stage, state.stage.project, transform) for transform in later[:2] if len(waiting) > 3),
        ]

    def _closed(self, state: State, *also: Change, may_work: bool = True) -> tuple[Project, tuple[Decision, ...]]:
        """The files with what was taken, and the decisions without any change that failed our own check."""
        taken = (*state.taken, *also)
        step = _recall(
            self._steps, (state.stage, taken), partial(state.stage.make, taken, self._mapper), may_work or not taken
        )
        dropped = set(state.taken) - set(step.changes)
        return step.after, tuple(item for item in state.decisions if dropped.isdisjoint((item.change, item.exemption)))

    def _next_stage(self, state: State, may_work: bool) -> State:
        project, decisions = self._closed(state, may_work=may_work)
        if project is not state.stage.project:
            return self._resumed(state, project, decisions, may_work)
        settled = state.settled | {state.stage.transform}
        unsettled = [transform for transform in self._request.transforms if transform not in settled]
        if not unsettled:
            return replace(state, taken=(), decisions=decisions, is_over=True)
        transform = next((item for item in unsettled if item not in state.begun), unsettled[0])
        return at_start_of(self._stage(project, transform, may_work), state, decisions, settled)

    def _resumed(self, state: State, project: Project, decisions: tuple[Decision, ...], may_work: bool = True) -> State:
        skipped = frozenset(t for t in self._request.transforms if state.for_the_rest.get(t.name) is Choice.SKIPPED)
        transform = state.stage.transform
        if transform in skipped:  # a new look would be slow, and nothing of it would be shown
            wanted = [item for item in self._request.transforms if item not in skipped]
            transform = min(wanted, key=lambda item: item in state.begun, default=transform)
        return at_start_of(self._stage(project, transform, may_work), state, decisions, skipped)

    def decide(self, change: Change, choice: Choice, *, for_the_rest: bool = False) -> None:
        assert self._state
        self._history.append(self._state)
        self._state = after_deciding(self._state, change, choice, for_the_rest=for_the_rest)

    def undo(self) -> bool:
        if self._history:
            self._state = self._history.pop()
            return True
        return False

    def files_to_edit(self, change: Change) -> dict[str, bytes]:
        """The change's files, with it and all that was accepted before it."""
        assert self._state
        snapshot = self._closed(self._state, change)[0].snapshot
        return {path: snapshot.read(path) for path in change.files if path in snapshot.paths}

    def accept_edited(self, change: Change, files: Mapping[str, bytes]) -> Problem | None:
        """Or return why not."""
        for path, data in files.items():
            try:
                SourceFile(path, data).check_compiles()
            except UnreadableError as error:
                return Problem(path, error.line, str(error))
        state = self._state
        assert state
        project, decisions = self._closed(state, change)
        edited = Project(project.snapshot.with_files(files), project)
        self._history.append(state)
        decision = Decision(state.stage, change, Choice.ACCEPTED)
        self._state = self._resumed(state, edited, (*decisions, decision))
        return None

    def finish(self) -> Outcome:
        """What to write. It does not wait for the count of transforms that the user never reached."""
        project, decisions = self._closed(self._state) if self._state else (self._start, ())
        is_over = not self._state or self._state.is_over
        first_look = self.count() if is_over or self._request.only else self._report(self._search.finished())
        problems = {*first_look.problems, *(p for stage in self._stages.values() for p in stage.problems)}
        report = replace(first_look, changes=[], problems=sorted(problems))
        return outcome_of(self._start, project, decisions, report, not is_over or bool(first_look.changes))
