"""Worker processes share a list of tasks with this process."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, MutableSequence, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from functools import partial
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any, Generic, Self, TypeVar

from codemods.model import CodemodsError
from codemods.workspace.signals import ENDING, signals_held

Result = TypeVar("Result")
_WORTH_A_PROCESS = 500_000  # This counts bytes of test code.
_MOST_JOBS = 8  # More cost memory and save nothing, since the longest task is one transform's.
_MOST_JOBS_ON_REQUEST = 32


def jobs_for(size: int, wanted: int | None) -> int:
    """Without a number, much code gets all cores. `size` counts its bytes."""
    if wanted:
        return min(wanted, _MOST_JOBS_ON_REQUEST)
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min(cores, _MOST_JOBS) if size > _WORTH_A_PROCESS else 1


def start_method() -> str:
    """A forked worker knows all that this process knows. Only Linux is sure to fork safely."""
    method, known = os.environ.get("CODEMODS_START_METHOD"), multiprocessing.get_all_start_methods()
    if method and method not in known:
        raise CodemodsError(f"CODEMODS_START_METHOD is {method!r}, and must be one of {', '.join(known)}")
    return method or ("fork" if sys.platform == "linux" else "spawn")


def forks_for(size: int, wanted: int | None) -> int:
    """This many workers can be forked beside this process."""
    count = jobs_for(size, wanted) - 1
    return count if count and start_method() == "fork" else 0


class Tasks(Generic[Result]):
    """Each process takes the next task that none has begun. What a worker fails to deliver is done here.

    The workers start at once, and end with the `with` block. Each works only while it holds `turn`.
    """

    def __init__(
        self,
        tasks: Sequence[Callable[[], Result]],
        workers: int,
        turn: AbstractContextManager[object] | None = None,
    ) -> None:
        self._tasks = tasks
        self._results: dict[int, Result] = {}
        self._errors: dict[int, Exception] = {}
        self._workers: dict[Connection, BaseProcess] = {}
        self._begun: MutableSequence[int] = bytearray(len(tasks))
        if workers and tasks:
            context: Any = multiprocessing.get_context(start_method())
            with suppress(OSError):
                # It needs no lock, since a task that is begun twice only costs time.
                self._begun = context.RawArray("b", len(tasks))
                for _ in tasks[:workers]:
                    self._start_worker(context, turn or nullcontext())

    def _start_worker(self, context: Any, turn: AbstractContextManager[object]) -> None:
        receiver, sender = context.Pipe(duplex=False)
        with sender, ExitStack() as stack:
            if hasattr(signal, "pthread_sigmask"):  # A new worker inherits the mask, so Ctrl-C spares its imports.
                earlier = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
                stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, earlier)
            worker = context.Process(target=_work, args=(self._tasks, self._begun, turn, sender), daemon=True)
            worker.start()
            self._workers[receiver] = worker

    def __len__(self) -> int:
        return len(self._tasks)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """What is unfinished is dropped."""
        with signals_held():
            for receiver in list(self._workers):
                self._end_worker(receiver)

    def _end_worker(self, receiver: Connection) -> None:
        worker = self._workers.pop(receiver)
        worker.kill()
        worker.join()
        receiver.close()

    def _receive(self, timeout: float | None) -> bool:
        ready = wait(list(self._workers), timeout) if self._workers else []
        for receiver in [receiver for receiver in self._workers if receiver in ready]:
            try:
                number, result = receiver.recv()
                self._results[number] = result
            except (EOFError, OSError):
                self._end_worker(receiver)
        return bool(ready)

    def finished(self) -> dict[int, Result]:
        """The result maps the number of each task that is done to its result. This waits for none."""
        while self._receive(timeout=0):
            pass
        return self._results

    def take_one(self) -> bool:
        """Do the next task that no process has begun. The result says whether there was one."""
        number = _claim(self._begun)
        if number is not None:
            try:
                self._results[number] = self._tasks[number]()
            except Exception as error:  # It counts only if the result is asked for.
                self._errors[number] = error
        return number is not None

    def result(self, number: int, *, helps: bool = True) -> Result:
        """If it `helps`, this process works too while it waits."""
        while number not in self.finished():
            if number in self._errors:
                raise self._errors[number]
            if not (helps and self.take_one()) and not self._receive(timeout=None):
                self._results[number] = self._tasks[number]()
        return self._results[number]


def _claim(begun: MutableSequence[int]) -> int | None:
    number = next((number for number, is_begun in enumerate(begun) if not is_begun), None)
    if number is not None:
        begun[number] = True
    return number


def _work(
    tasks: Sequence[Callable[[], object]],
    begun: MutableSequence[int],
    turn: AbstractContextManager[object],
    results: Connection,
) -> None:
    """A task that raises ends the worker, and raises again when the parent does it."""
    for ending in ENDING:
        signal.signal(ending, signal.SIG_IGN if ending == signal.SIGINT else signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    # A thread sends, since the parent may be too busy to read.
    with ThreadPoolExecutor(1) as sender, suppress(Exception):
        while not all(begun):
            with turn:  # It is given back first, since the parent may kill a worker whose result it has.
                if (number := _claim(begun)) is None:
                    return
                result = tasks[number]()
            sender.submit(results.send, (number, result))


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def map_in_workers(
    count: int,
    turn: AbstractContextManager[object],
    work: Callable[[str, bytes], Result],
    paths: Iterable[str],
    files: Iterable[bytes],
) -> Iterator[Result]:
    """The work starts at once. When the results are asked for, this process joins in on what is left."""
    calls = [partial(work, path, data) for path, data in zip(paths, files, strict=True)]
    tasks = Tasks(calls, count, turn)

    def results() -> Iterator[Result]:
        with tasks:
            found = [tasks.result(number) for number in range(len(calls))]
        yield from found

    return results()
