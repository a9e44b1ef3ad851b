"""Time `codemods diff` on generated suites, against suites a tenth as large. Linear work gives a ratio of 10.

python -m tests.benchmarks.growth [--size N] [-k WORDS]

The times are CPU seconds of one process. The second ratio leaves out those that a suite of four parts takes.
"""

import argparse
import ast
import gc
import os
import resource
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks.timing import process

BODY = "".join(f"        self.assertEqual(self.size + {step}, {step} + self.size)\n" for step in range(24))
METHOD = f"    def test_sum(self):\n{BODY}"
HEAD = "import unittest\n\n\nclass Base:\n    size = 0\n"
SET_UP = "    def setUp(self):\n        self.store = dict(capacity={})\n\n"
CLOSE = "    def test_close(self):\n{}        self.assertAlmostEqual(self.size / 3, 0.333, delta={})\n"
TWENTY_TESTS = "".join(f"\n    def test_part{n}(self):\n        self.assertTrue(self.size)\n" for n in range(20))


def case(number, body, bases="Base, unittest.TestCase"):
    return f"class Case{number}Test({bases}):\n    size = {number}\n\n{body}"


def member(number, family):
    tests = "\n".join(METHOD.replace("test_sum", f"test_{word}_{family}") for word in ("sum", "again"))
    return f"class Kind{family}Case{number}StoreTest(unittest.TestCase):\n{SET_UP.format(number)}{tests}"


def near_copy(name, function, value):
    return f"def test_{name}():\n    value = {function}({value})\n    assert value == {2 * value}\n"


def link(number, body):
    return case(number + 1, body, f"Case{number}Test")


# Each suite is the start of a file, and a function that gives its numbered parts.
SUITES = {
    "near-identical tests": ("from lib import double\n", lambda n: near_copy(f"double_case{n}", "double", n)),
    "groups of near-identical tests": (
        "from lib import double\n",
        lambda n: near_copy(f"kind{n // 4}_case{n}", "double", n) + f"    assert dict(kind{n // 4}=value)\n",
    ),
    "siblings with an empty override": (
        HEAD + TWENTY_TESTS,
        lambda n: case(n, f"    def test_part{n % 20}(self):\n        # not supported {n}\n        pass\n"),
    ),
    "copies of one method": (HEAD, lambda n: case(n, METHOD, "unittest.TestCase")),
    "copies under one base": (HEAD, lambda n: case(n, METHOD)),
    "pairs under one base": (HEAD, lambda n: case(n, METHOD.replace("test_sum", f"test_sum_{n // 2}"))),
    "overrides of one base": (f"{HEAD}\n{METHOD}", lambda n: case(n, METHOD)),
    "classes in one family": (HEAD, lambda n: member(n, 0)),
    "small families": (HEAD, lambda n: f"{member(2 * n, n)}\n\n{member(2 * n + 1, n)}"),
    "siblings that call their own helper": (
        HEAD,
        lambda n: (
            member(n, 0) + f"        self.close()\n\n    def close(self):\n        self.assertLess(self.size, {n})\n"
        ),
    ),
    "tolerance overrides": (
        f"{HEAD}\n{CLOSE.format(BODY, 0.001)}",
        lambda n: case(n, CLOSE.format(BODY, f"{n + 2}e-3")),
    ),
    "overrides in one chain": (f"{HEAD}\n\n{case(0, METHOD)}", lambda n: link(n, METHOD)),
    "empty overrides in one chain": (
        f"{HEAD}{TWENTY_TESTS}\n\n{case(0, METHOD)}",
        lambda n: link(n, f"    def test_part{n % 20}(self):\n        # not supported {n}\n        pass\n"),
    ),
}


def text_of(name, size):
    start, part = SUITES[name]
    return "\n\n".join([start, *map(part, range(size))])


def table_of_literals():
    """The file is just inside the limit of 10 MB, and has a test to rewrite."""
    rows = "".join(f'    ({n}, "name {n}", {n}.5, [{n % 7}, {n % 11}]),\n' for n in range(214_000))
    test = "class TableTest(unittest.TestCase):\n    def test_rows(self):\n        if not ROWS:\n            return\n"
    return f"import unittest\n\nROWS = [\n{rows}]\n\n\n{test}        self.assertEqual(len(ROWS[0]), 4)\n"


def time_diff(text):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "pyproject.toml").write_text("[tool.codemods]\n[tool.pytest.ini_options]\n")
        Path(folder, "test_many.py").write_text(text)
        before = os.times()
        patch = process([sys.executable, "-m", "codemods", "diff", "--unsafe", "--jobs=1"], folder)()
        after = os.times()
    if not patch:
        raise SystemExit("the suite has nothing to change, so its time says nothing")
    return after.children_user + after.children_system - before.children_user - before.children_system


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "--size", type=int, default=1000, help="the number of tests, classes or families (default: 1000)"
    )
    parser.add_argument("-k", default="", help="time only the suites with this in their name")
    options = parser.parse_args()
    for name in (name for name in SUITES if options.k in name):
        # The short runs differ by little, so noise in either would swamp the second ratio.
        start_up, small = (min(time_diff(text_of(name, n)) for _ in range(3)) for n in (4, max(options.size // 10, 4)))
        large = time_diff(text_of(name, options.size))
        ratios = f"{large / small:5.1f}, or {(large - start_up) / max(small - start_up, 0.01):5.1f} without start-up"
        print(f"{options.size} {name:34}{large:6.1f} s, ratio {ratios}", flush=True)
    if options.k in "table of literals":
        text, started = table_of_literals(), time.process_time()
        gc.disable()  # The collector would make the parse several times as slow, and our time look better.
        ast.parse(text)
        parsing = time.process_time() - started
        taken = time_diff(text)
        print(f"a {len(text) / 1e6:.1f} MB table of literals {taken:6.1f} s, {taken / parsing:.1f} times its parse")
        print(f"largest process: {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6:.2f} GB")


if __name__ == "__main__":
    main()
