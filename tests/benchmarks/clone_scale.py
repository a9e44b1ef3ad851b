"""Time `merge-classes` on very many copies, against a tenth as many. Linear work gives a ratio of 10.

python -m tests.benchmarks.clone_scale [--classes N]
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.timing import seconds

BODY = "".join(f"        self.assertEqual(self.size + {step}, {step} + self.size)\n" for step in range(24))
METHOD = f"    def test_sum(self):\n{BODY}"
HEAD = "import unittest\n\n\nclass Base:\n    size = 0\n"
MEMBER = """class {name}StoreTest(unittest.TestCase):
    def setUp(self):
        self.store = dict(capacity={value})

"""
TESTS = METHOD.replace("test_sum", "test_sum_{family}") + "\n" + METHOD.replace("test_sum", "test_again_{family}")


def member(number, family):
    return MEMBER.format(name=f"Kind{family}Case{number}", value=number) + TESTS.format(family=family)


SUITES = {
    "classes in one family": lambda n: (HEAD, member(n, 0)),
    "small families": lambda n: (HEAD, f"{member(2 * n, n)}\n\n{member(2 * n + 1, n)}"),
    "overrides in one chain": lambda n: (
        f"{HEAD}\n\nclass Case0Test(Base, unittest.TestCase):\n{METHOD}",
        f"class Case{n + 1}Test(Case{n}Test):\n    size = {n}\n\n{METHOD}",
    ),
    "copies of one method": lambda n: (HEAD, f"class Case{n}Test(unittest.TestCase):\n    size = {n}\n\n{METHOD}"),
    "copies under one base": lambda n: (
        HEAD,
        f"class Case{n}Test(Base, unittest.TestCase):\n    size = {n}\n\n{METHOD}",
    ),
    "overrides of one base": lambda n: (f"{HEAD}\n{METHOD}", f"class Case{n}Test(Base, unittest.TestCase):\n{METHOD}"),
    "pairs under one base": lambda n: (
        HEAD,
        f"class Case{n}Test(Base, unittest.TestCase):\n{METHOD.replace('test_sum', f'test_sum_{n // 2}')}",
    ),
}


def time_apply(suite, count):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "test_many.py")
        path.write_text("\n\n".join([suite(0)[0], *(suite(n)[1] for n in range(count))]))
        size = path.stat().st_size
        command = [sys.executable, "-m", "codemods", "apply", "-t", "merge-classes"]
        taken = seconds(lambda: subprocess.run(command, cwd=folder, check=True, capture_output=True))
        return taken, path.stat().st_size / size


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--classes", type=int, default=1000)
    parser.add_argument("-k", default="", help="time only the suites with this in their name")
    options = parser.parse_args()
    count = options.classes
    for name, suite in ((name, suite) for name, suite in SUITES.items() if options.k in name):
        (small, _), (large, left) = time_apply(suite, count // 10), time_apply(suite, count)
        print(f"{count} {name:24}{large:6.1f} s, ratio {large / small:5.1f}, {left:.0%} of the text left")


if __name__ == "__main__":
    main()
