"""Time the whole `codemods check` process against a bare `ast.parse` of the same files.

python -m tests.benchmarks.check_speed FOLDER [--rounds N]
"""

import argparse
import ast
import contextlib
import sys
import warnings
from pathlib import Path

from codemods.workspace.snapshot import Workspace
from tests.benchmarks.timing import best_of, copy_of, process


def parse_all(sources):
    """No start-up, no reading, and no tree is kept."""
    with warnings.catch_warnings(action="ignore"):
        for source in sources:
            with contextlib.suppress(SyntaxError, ValueError, RecursionError, MemoryError):
                ast.parse(source)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="a folder of tests, which is copied")
    parser.add_argument("--rounds", type=int, default=5, help="the best of this many counts (default: 5)")
    options = parser.parse_args()
    if not options.folder.is_dir() or options.rounds < 1:
        parser.error("give a folder, and at least one round")
    with copy_of(options.folder) as copy:
        workspace = Workspace([copy])
        sources = [workspace.read(path) for path in sorted(workspace.python_files)]
        if not sources:
            parser.error(f"{options.folder} holds no Python files")
        check = process([sys.executable, "-m", "codemods", "check"], copy, statuses=(0, 1))
        parsing, checking = best_of(options.rounds, lambda: parse_all(sources), check)
    lines = sum(len(source.splitlines()) for source in sources)
    print(f"{len(sources):,} files, {lines:,} lines, best of {options.rounds}")
    print(f"ast.parse       {parsing:6.2f} s")
    print(f"codemods check  {checking:6.2f} s")
    print(f"ratio           {checking / parsing:6.2f}")


if __name__ == "__main__":
    main()
