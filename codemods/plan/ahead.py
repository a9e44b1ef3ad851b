"""A thread works out the next changes of a review while the user reads this one."""

import sys
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import TypeVar

from codemods.plan.review import Question, Review
from codemods.plan.scheduler import NotReadyError
from codemods.workspace.signals import signals_held
from codemods.workspace.snapshot import FileEdit

Result = TypeVar("Result")
_UNNOTICED = 0.02  # A wait of this many seconds needs no message.


class Ahead:
    """One thread does all analysis, since two could not share its caches. The caller only reads what is finished."""

    def __init__(self, review: Review) -> None:
        self._review = review
        self._thread = ThreadPoolExecutor(1)
        sys.setswitchinterval(0.001)  # The caller waits this long for its turn, after each read and write.
        self._guesses: list[Future[object]] = []

    def prepare(self, lay_out: Callable[[list[FileEdit]], object]) -> None:
        """Start on what any key for the current change may need. An error here comes again if the result is needed."""
        self._guesses = self._start(self._review.preparations(lay_out))

    def current(self, when_slow: Callable[[], None]) -> Question | None:
        try:
            return self._review.current(may_analyse=False)
        except NotReadyError:
            return self.run(self._review.current, when_slow)

    def run(self, job: Callable[[], Result], when_slow: Callable[[], None]) -> Result:
        [future] = self._start([job])
        if not wait([future], _UNNOTICED).done:
            when_slow()
        return future.result()

    def stop(self) -> None:
        """Afterwards the review is the caller's alone."""
        self._thread.shutdown(cancel_futures=True)

    def _start(self, jobs: Sequence[Callable[[], Result]]) -> list[Future[Result]]:
        """The jobs take the place of the guesses that have not begun."""
        with signals_held():  # An interrupt could leave one of the executor's locks taken, and `stop` would hang.
            for guess in self._guesses:
                guess.cancel()
            return [self._thread.submit(job) for job in jobs]
