"""Processes that share out work."""

import multiprocessing
import os
import signal
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial

from codemods.edits.selfcheck import Mapper
from codemods.index.project import Project

_WORTH_A_PROCESS = 500_000  # bytes of test code
_MOST_JOBS = 8  # more cost memory and save nothing, since the longest task is one transform's


def jobs_for(project: Project, wanted: int | None) -> int:
    """Without a number, a large suite gets all cores."""
    is_large = sum(len(module.source.data) for module in project.files.modules) > _WORTH_A_PROCESS
    return wanted or (min(os.cpu_count() or 1, _MOST_JOBS) if is_large else 1)


@contextmanager
def process_pool(size: int, start_method: str | None = None) -> Iterator[ProcessPoolExecutor]:
    context = multiprocessing.get_context(start_method or os.environ.get("CODEMODS_START_METHOD"))
    quiet = (signal.SIGINT, signal.SIG_DFL)  # on Ctrl-C a worker ends without a traceback
    pool = ProcessPoolExecutor(size, context, signal.signal, quiet)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def helpers(count: int) -> Iterator[Mapper]:
    """They need nothing of this process, whose every page a fork would make slow to write to."""
    if not count:
        yield map
        return
    with process_pool(count, "spawn") as pool:
        yield partial(pool.map, chunksize=4)
