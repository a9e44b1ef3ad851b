"""In a review, the user decides on one change at a time."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial

from codemods.api import Rule
from codemods.edits.conflicts import Conflicts
from codemods.index.project import Project
from codemods.model import Change, CodemodsError, HandEdit, Problem, Progress, Report, no_progress
from codemods.plan.decisions import Choice, State
from codemods.plan.renames import require_invented
from codemods.plan.request import Request
from codemods.plan.review_result import Reviewed
from codemods.plan.scheduler import Scheduler
from codemods.plan.search import searching
from codemods.plan.stage import Found
from codemods.plan.survey import report_of_search
from codemods.plan.workers import jobs_for
from codemods.workspace.snapshot import FileEdit
from codemods.workspace.source import SourceFile, UnreadableError


@dataclass(frozen=True)
class Question:
    """The user is asked about this change."""

    change: Change
    edits: list[FileEdit]
    transform: Rule
    number: int
    last_of_stage: int
    later: frozenset[str]  # These transforms have not had their turn.


class Review:
    def __init__(
        self,
        project: Project,
        request: Request,
        stack: ExitStack,
        progress: Progress,
        *,
        separately: bool = False,
    ) -> None:
        """Its other processes end with the stack. `Scheduler` explains `separately`."""
        self._request, jobs = request, request.jobs
        # Of the later transforms, the first screens need only the count, which other processes can give.
        has_workers = jobs_for(project.files.size, jobs) > 1 and len(request.transforms) > 2
        own = request.transforms[:1] if has_workers else request.transforms
        later = request.transforms[len(own) :]
        self._search = stack.enter_context(searching(project, later, request.unsafe, jobs, helps=False))
        self._scheduler = Scheduler(project, request, separately=separately)
        self._state = self._scheduler.start
        self._history: list[State] = []
        self._found_here: list[Found] = []
        for transform in own:
            progress(transform.name, len(self._found_here), len(request.transforms))
            self._found_here.append(self._scheduler.stage(project, transform).found)
        if request.only:
            self.count(progress)  # An id that does not exist is an error now, and not at the end.

    @property
    def is_counted(self) -> bool:
        return self._search.is_done

    def count(self, progress: Progress = no_progress) -> Report:
        """The result is what `check` would report. This waits for the other processes."""
        return self._report(self._search.results(progress))

    def _report(self, found_elsewhere: Iterable[Found]) -> Report:
        return report_of_search(self._request, [*self._found_here, *found_elsewhere])

    def total(self, question: Question) -> int | None:
        """The total is None until all are counted. What is accepted can still add later changes, or remove them."""
        if not self.is_counted:
            return None
        return question.last_of_stage + sum(change.transform in question.later for change in self.count().changes)

    def current(self, *, may_analyse: bool = True) -> Question | None:
        scheduler = self._scheduler if may_analyse else self._scheduler.without_analysis()
        self._state = scheduler.run(self._state, partial(_decide_unasked, scheduler))
        return self._question(self._state)

    def _question(self, state: State) -> Question | None:
        if state.is_over:
            return None
        change, done, begun = state.waiting[0], len(state.decisions), state.begun
        edits = self._scheduler.preview(state.stage, change)
        later = frozenset(transform.name for transform in self._request.transforms if transform not in begun)
        return Question(change, edits, state.stage.transform, done + 1, done + len(state.waiting), later)

    def _advanced(self, state: State) -> State:
        return self._scheduler.run(state, partial(_decide_unasked, self._scheduler))

    def preparations(self, lay_out: Callable[[list[FileEdit]], object]) -> list[Callable[[], object]]:
        """The next keys may need these jobs, the likeliest first. None of them changes where the review stands."""
        state = self._state
        if not state.waiting:
            return []
        following = [state.decided(state.waiting[:1], choice) for choice in (Choice.ACCEPTED, Choice.SKIPPED)]
        later = [transform for transform in self._request.transforms if transform not in state.begun]
        # A stage is needed as it is if nothing is taken, and otherwise what it learns of each function stays true.
        stages = later[:2] if len(state.waiting) > 3 else []

        def preview(change: Change) -> None:
            lay_out(self._scheduler.preview(state.stage, change))

        def go_on(other: State) -> None:
            if question := self._question(self._advanced(other)):
                lay_out(question.edits)

        return [
            *(partial(preview, change) for change in state.waiting[1:]),
            *(partial(go_on, other) for other in following),
            *(partial(self._scheduler.stage, state.project, transform) for transform in stages),
        ]

    def _move_to(self, state: State) -> None:
        self._history.append(self._state)
        self._state = state

    def decide(self, change: Change, choice: Choice, *, for_the_rest: bool = False) -> None:
        state = self._state
        if for_the_rest:
            state = replace(state, for_the_rest={**state.for_the_rest, state.stage.transform: choice})
        self._move_to(state.decided([state.stage.exemption(change) if choice is Choice.IGNORED else change], choice))

    def skip_file(self, path: str) -> None:
        self._move_to(replace(self._state, skipped_files=self._state.skipped_files | {path}))

    def skip_until(self, is_wanted: Callable[[Question], bool]) -> bool:
        """Skip this change and all before the next that is wanted. If there is none, stay here and return False."""
        state = self._advanced(self._state.decided(self._state.waiting[:1], Choice.SKIPPED))
        while question := self._question(state):
            if is_wanted(question):
                self._move_to(state)
                return True
            state = self._advanced(state.decided([question.change], Choice.SKIPPED))
        return False

    def undo(self) -> bool:
        if not self._history:
            return False
        self._state = self._history.pop()
        return True

    def rename(self, change: Change, old: str, new: str) -> None:
        """The change is asked about again, with the new name. A bad name is an error."""
        state = self._state
        invented = next((first for first, given in change.user_names.items() if given == old), old)
        require_invented([] if invented in change.user_names else [old], change.names)
        renamed = state.stage.renamed(change, {**change.user_names, invented: new}, unsafe=self._request.unsafe)
        if cause := state.stage.fault_in(renamed):
            raise CodemodsError(f"the change cannot be made with that name: {cause}")
        if not _fits(state, renamed):
            raise CodemodsError(f"cannot use {new!r}. It clashes with a change that you accepted.")
        self._move_to(replace(state, waiting=(renamed, *state.waiting[1:])))

    def files_to_edit(self, change: Change) -> dict[str, bytes]:
        """The result holds the change's files, with it and all that was accepted before it."""
        state = self._scheduler.end_stage(self._state.decided([change], Choice.ACCEPTED))
        if change in state.stage.failed:
            raise CodemodsError(f"The change cannot be made: {state.stage.failed[change]}")
        snapshot = state.project.snapshot
        return {path: snapshot.read(path) for path in change.files if path in snapshot.paths}

    def accept_edited(self, change: Change, files: Mapping[str, bytes]) -> Problem | None:
        """The result says why the edit is not accepted, if it is not."""
        for path, data in files.items():
            try:
                SourceFile(path, data).check_compiles()
            except UnreadableError as error:
                return Problem(path, error.line, str(error))
        given = self.files_to_edit(change)
        edits = [HandEdit(path, given[path], data) for path, data in files.items() if data != given[path]]
        state = self._state.decided([self._state.stage.edited(change, edits)], Choice.ACCEPTED)
        self._move_to(replace(state, waiting=()) if edits else state)  # The rest is found anew in the edited text.
        return None

    def finish(self) -> Reviewed:
        """This does not wait for the count of transforms that the user never reached."""
        end = self._scheduler.end_stage(self._state)
        report = self.count() if end.is_over or self._request.only else self._report(self._search.finished())
        problems = {*report.problems, *(problem for stage in end.stages for problem in stage.problems)}
        had_changes = not end.is_over or bool(report.changes)
        report = replace(report, problems=sorted(problems))
        return Reviewed(self._scheduler.start.project, end, report, had_changes, self._request)


def _decide_unasked(scheduler: Scheduler, state: State) -> State | None:
    """Apply the decisions that cover many changes. The result is None if the user must be asked."""
    stage, standing = state.stage, state.for_the_rest.get(state.stage.transform)
    if standing is Choice.SKIPPED:
        return state.decided(state.waiting, standing)
    if in_skipped_file := [change for change in state.waiting if change.path in state.skipped_files]:
        return state.decided(in_skipped_file, Choice.SKIPPED)
    if standing is Choice.ACCEPTED:
        scheduler.require_analysis()
        fitting = stage.independent([*state.taken, *state.waiting])[len(state.taken) :]
        return replace(state.decided(fitting, standing), waiting=())
    if scheduler.preview(stage, state.waiting[0]) and _fits(state, state.waiting[0]):
        return None
    return replace(state, waiting=state.waiting[1:])  # The next stage shows it on top of the change in its way.


def _fits(state: State, change: Change) -> bool:
    conflicts = Conflicts()
    return all(conflicts.try_add(state.stage.draft(item)) for item in (*state.taken, change))
