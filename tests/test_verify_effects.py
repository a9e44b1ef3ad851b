"""The judge needs only two trees and what each change declares, so these changes are written out by hand."""

import sys
import textwrap

import pytest

from codemods.index.project import Project
from codemods.model import Change, Effect, Safety
from codemods.verify.copies import Tree
from codemods.verify.judge import judge
from codemods.verify.launch import Options
from codemods.workspace.snapshot import Snapshot, Workspace
from tests.support import write

HEAD = "import unittest\nimport ddt\nimport pytest\n"
CASE = "class ATest(unittest.TestCase):\n"
ROWS = "@pytest.mark.parametrize('n', [{}])\ndef test_it({}n):\n    assert n\n"
FIXTURE = "@pytest.fixture(params=['x', 'y'])\ndef mode(): pass\n"
SUBTESTS = (
    CASE + "    def test_it(self):\n        for n in (1, 2):\n            with self.subTest(n):\n                {}\n"
)
DDT = "@ddt.ddt\n" + CASE + "    @ddt.data(1, 2)\n    def test_it(self, n):\n        self.assertTrue(n)\n"
# Each case has the old text, the new text, what the change declares, its verdict, and a part of the reason.
CASES = {
    "loop": (
        FIXTURE + "def test_it(mode):\n    for n in (1, 2):\n        assert n\n",
        FIXTURE + ROWS.format("1, 2", "mode, "),
        {"renamed": {"test_it": "test_it[a-guess]"}},
        ("kept", "2 of 2 tests ran"),
    ),
    "short_table": (
        "def test_it():\n    for n in (1, 2, 3):\n        assert n\n",
        ROWS.format("1, 2", ""),
        {"renamed": {"test_it": "test_it[1]"}},
        ("regressed", "ran 3 assertions before, and 2 after"),
    ),
    "subtests": (
        SUBTESTS.format("self.assertTrue(n)"),
        DDT,
        {"renamed": {"ATest::test_it": "ATest::test_it_1_1"}},
        ("kept", ""),
    ),
    "plain_class": (
        DDT + "    def setUp(self):\n        self.assertEqual([1], [1])\n",
        "class TestA:\n    def setup_method(self):\n        assert [1] == [1]\n"
        + textwrap.indent(ROWS.format("1, 2", "self, "), "    "),
        {"renamed": {"ATest": "TestA"}},
        ("kept", "2 of 2 tests ran"),
    ),
    "undeclared": ("def test_a():\n    assert 1 + 1\n", "def test_b():\n    assert 1 + 1\n", {}, ("regressed", "")),
    "all_subtests_skip": (
        SUBTESTS.format("self.skipTest('no GPU')"),
        SUBTESTS.format("self.skipTest('no TPU')"),
        {},
        ("unverified", "was skipped"),
    ),
    "not_awaited": (
        CASE + "    async def test_it(self):\n        self.assertTrue(self)\n",
        CASE + "    async def test_it(self):\n        assert self\n",
        {},
        ("unverified", "that nothing runs"),
    ),
    "xfail_not_run": (
        "@pytest.mark.xfail(run=False)\ndef test_it():\n    assert 1 + 1\n",
        "@pytest.mark.xfail(run=False)\ndef test_it():\n    assert 1 + 2\n",
        {},
        ("unverified", "is not run"),
    ),
    "revived_test": (
        "def check_it():\n    assert 1 > 2\n",
        "def test_it():\n    assert 1 > 2\n",
        {"effect": Effect.STRICTER},
        ("exposed", "was hidden, and fails"),
    ),
    "check_on_another_branch": (
        "def test_it():\n    if not unittest:\n        1 == 2\n",
        "def test_it():\n    if not unittest:\n        assert 1 == 2\n",
        {"effect": Effect.STRICTER, "line": 6},
        ("unverified", "none of them came to the new check"),
    ),
}


def change(path, line=0, renamed=(), **declared):
    renamed = {f"{path}::{old}": f"{path}::{new}" for old, new in dict(renamed).items()}
    return Change(
        f"{path}:{line}", "rule", "kind", Safety.SAFE, "Title", None, path, line, (path,), renamed, **declared
    )


def judged(root, files, changes, *arguments):
    before = Project(Snapshot(Workspace([root])))
    after = Project(before.snapshot.with_files({path: text.encode() for path, text in files.items()}), before)
    return judge(Tree(before), Tree(after), changes, Options(sys.executable, "pytest", arguments)).judgements


def test_each_effect(root):
    write(root, {f"test_{name}.py": HEAD + case[0] for name, case in CASES.items()})
    files = {f"test_{name}.py": HEAD + case[1] for name, case in CASES.items()}
    judgements = judged(root, files, [change(f"test_{name}.py", **case[2]) for name, case in CASES.items()])
    for item, (*_, (verdict, why)) in zip(judgements, CASES.values(), strict=True):
        assert (item.verdict, why in item.why) == (verdict, True), (item.change.path, item.why)


def test_a_failure_is_kept_on_the_change_whose_test_it_is(root):
    old = "def test_a():\n    abs(1) == 1\ndef test_b():\n    abs(2) == 3\n"
    write(root, {"test_m.py": old})
    changes = [change("test_m.py", line, effect=Effect.STRICTER) for line in (2, 4)]
    first, second = judged(root, {"test_m.py": old.replace("abs", "assert abs")}, changes)
    assert (first.verdict, first.failure, second.verdict) == ("kept", "", "exposed")
    assert "assert 2 == 3" in second.failure


def test_a_module_far_away_that_stops_importing_is_regressed_and_not_flaky(root):
    test = "def test_it():\n    assert 1 + 1\n"
    write(root, {"test_a.py": test, "test_z.py": "import os\nassert 'MODE' not in os.environ\n" + test})
    [item] = judged(root, {"test_a.py": "import os\nos.environ['MODE'] = ''\n" + test}, [change("test_a.py")])
    assert item.verdict == "regressed" and "test_z.py no longer loads" in item.why


def test_a_test_with_random_tolerances_does_not_count_against_a_change_beside_it(root):
    noisy = "import math, random\ndef test_noisy():\n    for _ in range(30):\n"
    noisy += "        assert math.isclose(1, 1, rel_tol=random.random(), abs_tol=random.random())\n"
    write(root, {"test_a.py": noisy + "def test_it():\n    assert 1 + 1\n"})
    [item] = judged(root, {"test_a.py": noisy + "def test_it():\n    assert 2 + 0\n"}, [change("test_a.py")])
    assert (item.verdict, item.why) == ("kept", "1 of 1 tests ran")


def test_each_project_runs_from_its_own_folder_with_its_doctests(root):
    test = (
        '"""\n>>> os.path.exists("pytest.ini")\nTrue\n"""\nimport os\ndef test_it():\n    assert open("pytest.ini")\n'
    )
    for name in ("alpha", "beta"):
        settings = "[pytest]\naddopts = --doctest-modules\n"
        write(root / name, {"pytest.ini": settings, "tests/__init__.py": "", "tests/test_m.py": test})
    files = {
        "alpha/tests/test_m.py": test + "    # A comment.\n",
        "beta/tests/test_m.py": test.replace("import os\n", ""),
    }
    alpha, beta = judged(root, files, [change(path) for path in files], "-q", "alpha/tests")
    assert (alpha.verdict, alpha.why) == ("kept", "2 of 2 tests ran")
    assert beta.verdict == "regressed" and "passed before, and failed after" in beta.why


def with_counts(tmp_path, counts):
    """The test makes the next of these numbers of checks each time that it runs, as a random one might."""
    return (
        f"def test_drawn():\n    with open({str(tmp_path / 'runs')!r}, 'a') as runs:\n"
        f"        count = {counts}[runs.tell()]\n        runs.write('x')\n"
        "    for _ in range(count):\n        assert 1 + 1\n"
    )


@pytest.mark.parametrize("is_beside", [False, True], ids=["edited", "beside"])
def test_a_random_number_of_checks_is_unverified_although_the_first_reruns_agree(root, tmp_path, is_beside):
    drawn = with_counts(tmp_path, [2, 1, 1, 2, 2, 1, 2, 2, 1])  # The runs are of: old, new, new, old, old, new, old...
    old = drawn + "def test_it():\n    assert 2 + 0\n"
    write(root, {"test_a.py": old})
    new = old.replace("2 + 0" if is_beside else "1 + 1", "2 * 1")
    [item] = judged(root, {"test_a.py": new}, [change("test_a.py", 7 if is_beside else 1)])
    assert (item.verdict, item.why) == ("unverified", "test_a.py::test_drawn disagreed with itself on a rerun")
