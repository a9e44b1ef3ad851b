"""Worker processes take on searches and compiling."""

import _thread
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from multiprocessing.connection import Connection, wait
from typing import TypeVar

from codemods.edits.selfcheck import Mapper
from codemods.index.project import Project
from codemods.model import CodemodsError
from codemods.workspace.signals import signals_held

Result = TypeVar("Result")
_WORTH_A_PROCESS = 500_000  # This counts bytes of test code.
_MOST_JOBS = 8  # More cost memory and save nothing, since the longest task is one transform's.
_MOST_JOBS_ON_REQUEST = 32
_is_stopped, _is_in_a_task = threading.Event(), threading.Lock()  # Only a worker uses these.


def jobs_for(project: Project, wanted: int | None) -> int:
    """Without a number, a large suite gets all cores."""
    if wanted:
        return min(wanted, _MOST_JOBS_ON_REQUEST)
    is_large = sum(len(module.source.data) for module in project.files.modules) > _WORTH_A_PROCESS
    return min(os.cpu_count() or 1, _MOST_JOBS) if is_large else 1


def _start_worker(stop: Connection) -> None:
    """Only its parent stops it, and by ending its task: a worker killed as it reports can hang the pool."""

    def end_the_task(*_: object) -> None:
        if _is_stopped.is_set() and _is_in_a_task.locked():
            raise KeyboardInterrupt

    def watch() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        wait([parent.sentinel, stop])
        _is_stopped.set()
        _thread.interrupt_main()
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, end_the_task)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=watch, daemon=True).start()


def _unless_stopped(work: Callable[[], Result]) -> Result:
    with _is_in_a_task:
        if _is_stopped.is_set():
            raise KeyboardInterrupt
        return work()


class WorkerPool:
    def __init__(self, executor: ProcessPoolExecutor) -> None:
        self._executor = executor

    def submit(self, work: Callable[..., Result], *arguments: object) -> Future[Result]:
        with ExitStack() as stack:
            if hasattr(signal, "pthread_sigmask"):  # A new worker inherits the mask, so Ctrl-C spares its imports.
                earlier = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
                stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, earlier)
            return self._executor.submit(_unless_stopped, partial(work, *arguments))


def _start_method() -> str | None:
    method, known = os.environ.get("CODEMODS_START_METHOD"), multiprocessing.get_all_start_methods()
    if method and method not in known:
        raise CodemodsError(f"CODEMODS_START_METHOD is {method!r}, and must be one of {', '.join(known)}")
    return method or None


@contextmanager
def process_pool(size: int, start_method: str | None = None) -> Iterator[WorkerPool]:
    """What is unfinished when the block ends is dropped."""
    context = multiprocessing.get_context(start_method or _start_method())
    stopped, stop = context.Pipe(duplex=False)
    executor = ProcessPoolExecutor(size, context, _start_worker, (stopped,))
    with stopped, stop:
        try:
            yield WorkerPool(executor)
        finally:
            with signals_held():  # A shutdown that is cut short leaves a worker, for which our exit waits.
                stop.send(None)
                executor.shutdown(cancel_futures=True)


@contextmanager
def compile_workers(project: Project, jobs: int | None) -> Iterator[Mapper]:
    """The workers are spawned, since they need nothing of this process, and a fork would slow its writes."""
    count = jobs_for(project, jobs) - 1
    if not count:
        yield map
        return
    with process_pool(count, "spawn") as pool:
        yield partial(_map_in, pool)


def _map_in(
    pool: WorkerPool, work: Callable[[str, bytes], Result], paths: Iterable[str], files: Iterable[bytes]
) -> Iterator[Result]:
    """The work starts at once. When the results are asked for, this process joins in on what is left."""
    tasks = list(zip(paths, files, strict=True))
    futures: dict[tuple[str, bytes], Future[Result]] = {}
    with suppress(BrokenExecutor, OSError):
        futures = {task: pool.submit(work, *task) for task in tasks}

    def result(task: tuple[str, bytes]) -> Result:
        """A worker that has been killed must not cost a change."""
        future = futures.get(task)
        return future.result() if future and not future.cancel() and not future.exception() else work(*task)

    def results() -> Iterator[Result]:
        yield from reversed([result(task) for task in reversed(tasks)])

    return results()
