"""Processes that share out work."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from typing import TypeVar

from codemods.edits.selfcheck import Mapper
from codemods.index.project import Project

Result = TypeVar("Result")
_WORTH_A_PROCESS = 500_000  # bytes of test code
_MOST_JOBS = 8  # more cost memory and save nothing, since the longest task is one transform's


def jobs_for(project: Project, wanted: int | None) -> int:
    """Without a number, a large suite gets all cores."""
    is_large = sum(len(module.source.data) for module in project.files.modules) > _WORTH_A_PROCESS
    return wanted or (min(os.cpu_count() or 1, _MOST_JOBS) if is_large else 1)


def _end_with_parent() -> None:
    """Without a traceback on Ctrl-C, and also if the parent is killed."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def process_pool(size: int, start_method: str | None = None) -> Iterator[ProcessPoolExecutor]:
    context = multiprocessing.get_context(start_method or os.environ.get("CODEMODS_START_METHOD"))
    pool = ProcessPoolExecutor(size, context, _end_with_parent)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def helpers(project: Project, jobs: int | None) -> Iterator[Mapper]:
    """They need nothing of this process, whose every page a fork would make slow to write to."""
    count = jobs_for(project, jobs) - 1
    if not count:
        yield map
        return
    with process_pool(count, "spawn") as pool:
        yield partial(_map_in, pool)


def _map_in(
    pool: ProcessPoolExecutor, work: Callable[[str, bytes], Result], paths: Iterable[str], files: Iterable[bytes]
) -> Iterator[Result]:
    """The work starts at once. What is left of it when the results are asked for, this process joins in."""
    tasks = list(zip(paths, files, strict=True))
    futures: dict[tuple[str, bytes], Future[Result]] = {}
    with suppress(BrokenExecutor, OSError):
        futures = {task: pool.submit(work, *task) for task in tasks}

    def result(task: tuple[str, bytes]) -> Result:
        """A helper that has been killed, by Ctrl-C for instance, must not cost a change."""
        future = futures.get(task)
        return future.result() if future and not future.cancel() and not future.exception() else work(*task)

    def results() -> Iterator[Result]:
        yield from reversed([result(task) for task in reversed(tasks)])

    return results()
