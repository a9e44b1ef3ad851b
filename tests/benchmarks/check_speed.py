"""Time whole `codemods` processes, and other tools, against a bare `ast.parse` of the same files.

python -m tests.benchmarks.check_speed FOLDER [--rounds N] [--all]

With --all it needs pyupgrade, and also times the folder's whole checkout and ten copies of the folder.
"""

import argparse
import ast
import compileall
import contextlib
import resource
import shutil
import sys
import tempfile
import warnings
from pathlib import Path
from statistics import median

from codemods.workspace.discovery import git_top_level
from codemods.workspace.snapshot import Workspace
from tests.benchmarks.timing import copy_of, process, seconds
from tests.support import REPOSITORY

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


def more_jobs(folder, copy, files, stack):
    scratch = stack.enter_context(copy_of(folder))  # pyupgrade rewrites what it is given
    checkout = stack.enter_context(copy_of(git_top_level(folder.resolve()) or folder))
    tenfold = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    for number in range(10):
        shutil.copytree(copy, tenfold / f"part{number}" / copy.name)
    python = [sys.executable, "-m"]
    return {
        "check, the two skip transforms": codemods(copy, "check", "-t", "explicit-skips", "-t", "hypothesis-assume"),
        "check --jobs 1": codemods(copy, "check", "--jobs=1"),
        "diff": codemods(copy, "diff"),
        "check, whole checkout": codemods(checkout, "check"),
        "check, ten copies": codemods(tenfold, "check"),
        "pyupgrade": process([*python, "pyupgrade", "--py38-plus", *files], scratch, statuses=(0, 1)),
        "LibCST, doing nothing": process([sys.executable, "-c", NO_OP, *files], copy),
        "ruff check": process([*python, "ruff", "check", "--isolated", "--no-cache", "."], copy, statuses=(0, 1)),
    }


def rounds_of(count, parse, jobs):
    """All times of each job. A short one can fall wholly in a quiet spell, so the parse is timed before every job."""
    times = {name: [] for name in ("ast.parse", *jobs)}
    for _ in range(count):
        for name, job in jobs.items():
            times["ast.parse"].append(seconds(parse))
            times[name].append(seconds(job))
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="a folder of tests, which is copied")
    parser.add_argument("--rounds", type=int, default=5, help="the median of this many counts (default: 5)")
    parser.add_argument("--all", action="store_true", help="also diff, other tools, the checkout and ten copies")
    options = parser.parse_args()
    if not options.folder.is_dir() or options.rounds < 1:
        parser.error("give a folder, and at least one round")
    with copy_of(options.folder) as copy:
        workspace = Workspace([copy])
        sources = [workspace.read(path) for path in sorted(workspace.python_files)]
        if not sources:
            parser.error(f"{options.folder} holds no Python files")
        compileall.compile_dir(REPOSITORY / "codemods", quiet=1)  # as pip does when it installs
        jobs = {"check": codemods(copy, "check")}
        with contextlib.ExitStack() as stack:
            if options.all:
                jobs |= more_jobs(options.folder, copy, sorted(workspace.python_files), stack)
            times = rounds_of(options.rounds, lambda: parse_all(sources), jobs)
    lines = sum(len(source.splitlines()) for source in sources)
    print(f"{len(sources):,} files, {lines:,} lines, median of {options.rounds}")
    print(f"{'':32}{'seconds':>8}{'x parse':>9}{'x check':>9}  least and most seconds")
    parsing, checking = median(times["ast.parse"]), median(times["check"])
    for name, all_times in times.items():
        taken, spread = median(all_times), f"{min(all_times):.2f} to {max(all_times):.2f}"
        print(f"{name:32}{taken:8.2f}{taken / parsing:9.2f}{taken / checking:9.2f}  {spread}")
    print(f"largest process: {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6:.2f} GB")


if __name__ == "__main__":
    main()
