"""Time `codemods review` on a pseudo-terminal: its first screen against `check`, and the answer to each key.

python -m tests.benchmarks.review_speed FOLDER [--keys KEYS] [--pause SECONDS] [--per-transform N]
"""

import argparse
import functools
import itertools
import statistics
import sys
import time
from collections import Counter
from pathlib import Path

from tests.benchmarks.timing import copy_of, process, seconds
from tests.support.terminal import Terminal


def transform_on(terminal):
    return terminal.screen.split()[3]


def first_screen(folder):
    started = time.perf_counter()
    with Terminal(folder, patience=1800):
        return time.perf_counter() - started


def walk(terminal, keys, pause, per_transform):
    """For each key but the last: the seconds to its first answer, and to the next question."""
    times, pressed = [], Counter()
    for key in itertools.cycle(keys):
        terminal.idle(pause)
        pressed[transform := transform_on(terminal)] += 1
        taken = seconds(functools.partial(terminal.press, "d" if pressed[transform] > per_transform else key))
        if terminal.has_ended:
            break
        times.append((min(terminal.first_output, taken), taken))
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="a project or a folder of tests, which is copied")
    parser.add_argument("--keys", default="yyn yuyi?yb", help="pressed in turn, over and over (default: 'yyn yuyi?yb')")
    parser.add_argument("--pause", type=float, default=0.3, help="seconds before each key (default: 0.3)")
    parser.add_argument("--per-transform", type=int, default=40, help="keys before `d` ends a transform (default: 40)")
    options = parser.parse_args()
    if not options.folder.is_dir() or options.pause < 0 or not options.keys or set(options.keys) - set("ynadiu? b"):
        parser.error("give a folder, a pause from 0 up, and keys out of y, n, a, d, i, u, ?, b and space")
    with copy_of(options.folder) as copy:
        check = process([sys.executable, "-m", "codemods", "check", "--no-cache"], copy, statuses=(0, 1))
        starts = [(seconds(check), first_screen(copy)) for _ in range(5)]
        checking, first = map(statistics.median, zip(*starts, strict=True))
        with Terminal(copy, columns=120, rows=50, patience=1800) as terminal:
            if terminal.has_ended:
                raise SystemExit(terminal.screen)
            times = walk(terminal, options.keys, options.pause, options.per_transform)
            if terminal.process.returncode:
                raise SystemExit(f"exit status {terminal.process.returncode}: {terminal.screen}")
    print(f"codemods check  {checking:6.2f} s")
    print(f"first screen    {first:6.2f} s")
    print(f"ratio           {first / checking:6.2f}")
    for name, column in zip(("first answer", "next question"), zip(*times, strict=True), strict=False):
        median, worst, slow = statistics.median(column), max(column), sum(taken > 0.1 for taken in column)
        print(
            f"{name:16}median {median * 1000:4.0f} ms  worst {worst * 1000:5.0f} ms  {slow} of {len(times)} over 100 ms"
        )


if __name__ == "__main__":
    main()
