"""Time whole `codemods` processes, pyupgrade and Ruff against a bare `ast.parse` of the same files.

python -m tests.benchmarks.check_speed FOLDER [--rounds N] [--copies N] [--all]

It needs `pyupgrade` on the PATH. Memory is measured on Linux only.
"""

import argparse
import ast
import compileall
import contextlib
import math
import os
import shutil
import sys
import tempfile
import warnings
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import median

from codemods.workspace.discovery import git_top_level
from codemods.workspace.snapshot import Workspace
from tests.benchmarks.timing import copy_of, memory_samples, process, seconds
from tests.support import REPOSITORY

PARSE, COLD = "ast.parse", "check, cold"
NAMED_FILES = 9
NO_OP = """
import sys, libcst
for path in sys.argv[1:]:
    libcst.parse_module(open(path, "rb").read()).visit(libcst.CSTTransformer()).code
"""


def parse_all(sources):
    """No start-up, no reading, and no tree is kept."""
    with warnings.catch_warnings(action="ignore"):
        for source in sources:
            with contextlib.suppress(SyntaxError, ValueError, RecursionError, MemoryError):
                ast.parse(source)


def codemods(folder, *args):
    return process([sys.executable, "-m", "codemods", *args], folder, statuses=(0, 1))


def jobs_of_a_round(folder, files, stack, with_all):
    """Each round has new copies, so that its first `check` is cold. The jobs must run in this order."""
    copy, scratch = (stack.enter_context(copy_of(folder)) for _ in range(2))  # pyupgrade rewrites what it is given.
    check = codemods(copy, "check")
    tests = [path for path in files if Path(path).name.startswith("test")] or files
    process(["git", "init", "--quiet"], copy)()  # Outside git, the root of a named file could be a folder further down.

    def edit_and_check(path, *arguments):
        with (copy / path).open("a") as file:
            file.write("\n\ndef test_one_more():\n    assert sorted([2, 1]) == [1, 2]\n")
        codemods(copy, "check", *arguments)()

    jobs = [
        (COLD, check),
        ("check, nothing changed", check),
        ("diff, cold", codemods(copy, "diff")),
        ("ruff check", process([sys.executable, "-m", "ruff", "check", "--isolated", "--no-cache"], copy, (0, 1))),
        ("pyupgrade", process(["pyupgrade", "--py38-plus", *files], scratch, statuses=(0, 1))),
        ("check, one test file edited", partial(edit_and_check, tests[0])),
    ]
    # Files differ much in how many others they draw in, so these are spread evenly over the suite.
    for path in tests[:: math.ceil(len(tests) / NAMED_FILES)]:
        jobs.append(("check FILE, that file edited", partial(edit_and_check, path, path)))
    if with_all:
        checkout = stack.enter_context(copy_of(git_top_level(folder.resolve()) or folder))
        jobs.append(("check --jobs 1", codemods(copy, "check", "--jobs=1", "--no-cache")))
        jobs.append(("check, whole checkout", codemods(checkout, "check")))
        jobs.append(("LibCST, doing nothing", process([sys.executable, "-c", NO_OP, *files], copy)))
    return jobs


def check_copies(folder, count):
    """The result holds the seconds of one cold run, and the most bytes that its processes held together."""
    with tempfile.TemporaryDirectory() as root:
        for number in range(count):
            shutil.copytree(folder, Path(root, f"part{number}", folder.resolve().name), symlinks=True)
        with memory_samples() as samples:
            taken = seconds(codemods(root, "check"))
    return taken, max(samples, default=0)


def show(name, all_times, times):
    taken, spread = median(all_times), f"{min(all_times):.2f} to {max(all_times):.2f}"
    print(f"{name:32}{taken:8.2f}{taken / median(times[PARSE]):9.2f}{taken / median(times[COLD]):9.2f}  {spread}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="a folder of tests, which is copied")
    parser.add_argument("--rounds", type=int, default=3, help="the median of this many counts (default: 3)")
    parser.add_argument("--copies", type=int, default=10, help="check this many copies once, or 0 (default: 10)")
    parser.add_argument("--all", action="store_true", help="also one process, the whole checkout and LibCST")
    options = parser.parse_args()
    if not options.folder.is_dir() or options.rounds < 1 or options.copies < 0:
        parser.error("give a folder, at least one round, and no fewer than 0 copies")
    if not shutil.which("pyupgrade"):
        parser.error("pyupgrade is not on the PATH")
    with copy_of(options.folder) as copy:
        workspace = Workspace([copy])
        files = sorted(workspace.python_files)
        sources = [workspace.read(path) for path in files]
    if not sources:
        parser.error(f"{options.folder} holds no Python files")
    compileall.compile_dir(REPOSITORY / "codemods", quiet=1)  # as pip does when it installs
    lines = sum(len(source.splitlines()) for source in sources)
    print(f"{len(files):,} files, {lines:,} lines, {os.cpu_count()} cores, median of {options.rounds}", flush=True)
    times = defaultdict(list)
    with tempfile.TemporaryDirectory() as cache:
        os.environ["CODEMODS_CACHE_DIR"] = cache
        for _ in range(options.rounds):
            with contextlib.ExitStack() as stack:
                for name, job in jobs_of_a_round(options.folder, files, stack, options.all):
                    # A short job can fall wholly in a quiet spell, so the parse is timed before every job.
                    times[PARSE].append(seconds(lambda: parse_all(sources)))
                    times[name].append(seconds(job))
        print(f"{'':32}{'seconds':>8}{'x parse':>9}{'x check':>9}  least and most seconds")
        for name, all_times in times.items():
            show(name, all_times, times)
        if options.copies:
            sys.stdout.flush()
            taken, memory = check_copies(options.folder, options.copies)
            show(f"check, {options.copies} copies, once", [taken], times)
            print(f"memory of all its processes: {f'{memory / 1e9:.2f} GB' if memory else 'not measured'}")


if __name__ == "__main__":
    main()
