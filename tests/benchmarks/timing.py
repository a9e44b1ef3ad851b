"""What the benchmarks share. They report ratios, which depend on the machine less than seconds do."""

import contextlib
import shutil
import subprocess
import tempfile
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


def best_of(rounds, *jobs):
    """Each job's shortest time. The jobs take turns, so that a busy spell falls on all of them."""
    times = [[seconds(job) for job in jobs] for _ in range(rounds)]
    return [min(column) for column in zip(*times, strict=True)]
