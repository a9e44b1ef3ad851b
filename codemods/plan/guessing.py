"""Most searches of a plan only confirm that nothing is left. Workers do those, while the plan goes on.

A proposal cannot leave its process. So where a worker does find a change, the plan goes back and searches for itself.
"""

import multiprocessing
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial

from codemods.api import Rule
from codemods.index.project import Project
from codemods.model import Change, CodemodsError, Progress
from codemods.plan.decisions import State
from codemods.plan.request import Request
from codemods.plan.scheduler import Decider, Scheduler
from codemods.plan.stage import Found, Stage
from codemods.plan.workers import Tasks, forks_for, map_in_workers


def run_on_all_cores(
    project: Project, request: Request, decide: Decider, progress: Progress, *, may_take_back: bool
) -> State:
    """The result is that of a plain `Scheduler`. Without `may_take_back`, `decide` waits until no guess is open."""
    if workers := forks_for(project.files.size, request.jobs):
        return _GuessingScheduler(project, request, progress, workers).run_to_the_end(decide, may_take_back)
    scheduler = Scheduler(project, request, progress)
    return scheduler.run(scheduler.start, decide)


@dataclass
class _Guess:
    """The plan has gone on from `before` as if the transform of the empty `stage` had nothing to offer."""

    before: State
    stage: Stage
    tasks: Tasks[Found] | None = None
    number: int = 0


class _GuessingScheduler(Scheduler):
    def __init__(self, project: Project, request: Request, progress: Progress, workers: int) -> None:
        super().__init__(project, request, progress)
        self._workers, self._running = workers, ExitStack()
        self._guesses: list[_Guess] = []
        self._surprising: set[Rule] = set()  # A guess about each of these has been wrong.
        self._reset()

    def _reset(self) -> None:
        self._running.close()
        self._guesses.clear()
        # The turns keep the busy workers within `--jobs`. They are made anew, since a killed worker keeps its own.
        self._turn = multiprocessing.get_context("fork").Semaphore(self._workers)
        self._mapper = partial(map_in_workers, self._workers, self._turn)

    def run_to_the_end(self, decide: Decider, may_take_back: bool) -> State:
        def unless_wrong(state: State) -> State | None:
            return None if self._wrong_guess(wait=not may_take_back) else decide(state)

        state = self.start
        with self._running:
            while True:
                try:
                    state = self.run(state, unless_wrong)
                except CodemodsError:
                    if not self._wrong_guess(wait=True):
                        raise
                if not (wrong := self._wrong_guess(wait=True)):
                    return state
                self._reset()
                self._surprising.add(wrong.stage.transform)
                state = self._begin(wrong.before, wrong.stage.transform)

    def _begin(self, state: State, transform: Rule) -> State:
        if not self._is_likely_settled(state, transform):
            self._send_guesses()
            return super()._begin(state, transform)
        stage = Stage(state.project, transform, self._layout, findings=[])
        self._guesses.append(_Guess(state, stage))
        return replace(state, stages=(*state.stages, stage))

    def _is_likely_settled(self, state: State, transform: Rule) -> bool:
        """A user's rule always runs here, since it may have side effects, which a wrong guess would repeat."""
        if transform.origin or transform in self._surprising:
            return False
        if last := next((stage for stage in reversed(state.stages) if stage.transform is transform), None):
            made = sum(len(step.changes) for step in state.steps if step.stage is last)
            return made == sum(map(self._is_wanted, last.changes))
        return bool(transform.unsafe) and not self._request.unsafe

    def _is_wanted(self, change: Change) -> bool:
        return self._request.admits(change) or change.id in self._request.renames

    def _send_guesses(self, *, helps: bool = False) -> None:
        """The workers are forked now, and so know all that this process has worked out."""
        unsent = [guess for guess in self._guesses if guess.tasks is None]
        unsent.sort(key=lambda guess: not guess.stage.transform.whole_suite)  # Those take longest.
        searches = [partial(self._search, guess.stage.project, guess.stage.transform) for guess in unsent]
        workers = min(self._workers, len(searches) - helps)
        tasks = self._running.enter_context(Tasks(searches, workers, self._turn))
        for number, guess in enumerate(unsent):
            guess.tasks, guess.number = tasks, number

    def _search(self, project: Project, transform: Rule) -> Found:
        return self.stage(project, transform).found

    def _wrong_guess(self, *, wait: bool) -> _Guess | None:
        """The guesses are settled in their order. Without `wait`, this stops at the first that is still open."""
        self._send_guesses(helps=wait)
        while self._guesses:
            guess = self._guesses[0]
            assert guess.tasks
            while wait and guess.number not in guess.tasks.finished() and self._help():
                pass
            if not wait and guess.number not in guess.tasks.finished():
                break
            found = guess.tasks.result(guess.number)
            if any(map(self._is_wanted, found.changes)):
                return guess
            self._guesses.pop(0).stage.adopt(found)
        return None

    def _help(self) -> bool:
        return any(guess.tasks and guess.tasks.take_one() for guess in self._guesses)
