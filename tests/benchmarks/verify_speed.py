"""Time `codemods verify` against two plain runs of the tests that it ran.

python -m tests.benchmarks.verify_speed FOLDER [--python EXE] [-t NAME]
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from tests.benchmarks.timing import best_of, copy_of, process


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="a project whose tests run under pytest; it is copied")
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("-t", "--transform", action="append", default=[])
    parser.add_argument("--rounds", type=int, default=1)
    options = parser.parse_args()
    command = [sys.executable, "-m", "codemods", "verify", "--runner=pytest", f"--python={options.python}"]
    command += [f"--transform={name}" for name in options.transform]
    with copy_of(options.folder) as copy:
        changes = json.loads(subprocess.run([*command, "--format=json"], cwd=copy, capture_output=True).stdout)[
            "changes"
        ]
        if not changes or any(change["verdict"] == "regressed" for change in changes):
            parser.error("the project must have changes, and none that regresses")
        tests = list({test["id"]: None for change in changes for test in change["tests"]})
        plain = process([options.python, "-B", "-m", "pytest", "-q", *tests], copy, statuses=(0, 1))
        once, verifying = best_of(options.rounds, plain, process(command, copy, statuses=(0, 1)))
    print(f"{len(changes)} changes, {len(tests)} tests, best of {options.rounds}")
    print(f"two plain runs   {2 * once:7.2f} s")
    print(f"codemods verify  {verifying:7.2f} s")
    print(f"ratio            {verifying / (2 * once):7.2f}")


if __name__ == "__main__":
    main()
