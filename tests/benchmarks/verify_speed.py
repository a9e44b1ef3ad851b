"""Time `codemods verify` against two plain runs of the modules that it ran, and two collections of the suite.

python -m tests.benchmarks.verify_speed FOLDER [PATH...] [--python EXE] [-t NAME] [--against]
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
    parser.add_argument("paths", nargs="*", help="what may be rewritten")
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("-t", "--transform", action="append", default=[])
    parser.add_argument("--against", action="store_true", help="apply the changes, and judge them as edits by hand")
    parser.add_argument("--rounds", type=int, default=1)
    options = parser.parse_args()
    codemods = [sys.executable, "-m", "codemods"]
    selection = [*options.paths, *(f"--transform={name}" for name in options.transform)]
    command = [*codemods, "verify", "--runner=pytest", f"--python={options.python}", "--format=json"]
    command += ["--against=HEAD"] if options.against else selection
    with copy_of(options.folder) as copy:
        for step in ("init -q", "add -A", "-c user.name=a -c user.email=a@example.test commit -qm before"):
            process(["git", *step.split()], copy)()
        if options.against:
            process([*codemods, "apply", *selection], copy)()
        changes = json.loads(subprocess.run(command, cwd=copy, capture_output=True).stdout)["changes"]
        if not changes or any(change["verdict"] == "regressed" for change in changes):
            parser.error("the project must have changes, and none that regresses")
        modules = sorted({test["new_id"].partition("::")[0] for change in changes for test in change["tests"]})
        pytest = [options.python, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider"]
        run, collection, verifying = best_of(
            options.rounds,
            process([*pytest, *modules], copy, statuses=(0, 1)),
            process([*pytest, "--collect-only"], copy, statuses=(0, 2)),
            process(command, copy, statuses=(0, 1)),
        )
    print(f"{len(changes)} changes, {len(modules)} modules, best of {options.rounds}")
    print(f"two plain runs   {2 * run:7.2f} s")
    print(f"two collections  {2 * collection:7.2f} s")
    print(f"codemods verify  {verifying:7.2f} s")
    print(f"ratio            {verifying / (2 * run + 2 * collection):7.2f}")


if __name__ == "__main__":
    main()
