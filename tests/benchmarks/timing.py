"""What the benchmarks share. They report ratios, which depend on the machine less than seconds do."""

import contextlib
import os
import re
import shutil
import subprocess
import tempfile
import threading
import time
from pathlib import Path


@contextlib.contextmanager
def copy_of(folder):
    """A copy under the same name, with nothing of its project around it."""
    with tempfile.TemporaryDirectory() as scratch:
        target = Path(scratch, folder.resolve().name)
        yield shutil.copytree(folder, target, symlinks=True, ignore=shutil.ignore_patterns(".git"))


def process(command, cwd, statuses=(0,)):
    """A job that runs a whole process. One that fails ends the benchmark, since failing is quick."""

    def job():
        done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, errors="replace")
        if done.returncode not in statuses:
            raise SystemExit(f"exit status {done.returncode}: {done.stderr}")
        return done.stdout

    return job


def seconds(job):
    started = time.perf_counter()
    job()
    return time.perf_counter() - started


def memory_below(parent):
    """The processes below this one hold this many bytes. A page that several share counts once."""
    total = 0
    for listing in Path(f"/proc/{parent}/task").glob("*/children"):
        with contextlib.suppress(OSError):  # A process may end at any time.
            for child in listing.read_text().split():
                sizes = re.findall(r"^Pss: +(\d+)", Path(f"/proc/{child}/smaps_rollup").read_text(), re.MULTILINE)
                total += 1024 * sum(map(int, sizes)) + memory_below(child)
    return total


@contextlib.contextmanager
def memory_samples():
    """The list gains the memory of the processes that the block starts, twice a second."""
    samples, is_over = [], threading.Event()

    def watch():
        while not is_over.wait(0.5):
            samples.append(memory_below(os.getpid()))

    thread = threading.Thread(target=watch)
    thread.start()
    try:
        yield samples
    finally:
        is_over.set()
        thread.join()


def best_of(rounds, *jobs):
    """Each job's shortest time. The jobs take turns, so that a busy spell falls on all of them."""
    times = [[seconds(job) for job in jobs] for _ in range(rounds)]
    return [min(column) for column in zip(*times, strict=True)]
