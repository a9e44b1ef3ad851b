"""`verify --against` judges edits that a person made.

Each file of a suite here is one case, so that a few runs of the tests serve them all.
"""

import json
import os
import socket
import subprocess
import sys

import pytest

from tests.support import REPOSITORY, invoke, read, run, write

LIBRARY = """
def total(prices, discount=0):
    if not prices:
        raise ValueError("empty")
    return sum(prices) - discount


def mean(prices):
    return sum(prices) / len(prices)


class Cart:
    def __init__(self, *prices):
        self.prices = []
        for price in prices:
            self.add(price)

    def add(self, price):
        self.prices.append(price)
"""
HEAD = "import unittest\nimport pytest\nfrom shop import Cart, mean, total\n"
ONE = "def test_one():\n    assert total([1]) == 1\n"
TWO = "def test_two():\n    assert total([2, 3]) == 5\n"
TABLE = (
    "@pytest.mark.parametrize('prices, sum_', [{}])\ndef test_total(prices, sum_):\n    assert total(prices) == sum_\n"
)
CASE = "class ShopTest(unittest.TestCase):\n    def test_it(self):\n        "
SMOKE = "def test_smoke():\n    total([7])\n"
SKIP = "@pytest.mark.skip\n"
CLOSE = "def test_close():\n    assert mean([1, 2]) == {}\n"
TRY = "def test_one():\n    try:\n        assert total([1]) == 1\n    except {}:\n        {}\n"
RAISES = "def test_empty():\n    with pytest.raises({}):\n        total([])\n"
CART = "def test_{}():\n    {}\n    assert total(cart.prices, {n}1) == {n}2 and mean(cart.prices) > {n}0\n"
MUST_RAISE = (
    "def test_empty():\n    try:\n        total([])\n    except{}:\n        pass\n    else:\n        pytest.fail()\n"
)
ROWS = "@pytest.mark.parametrize('n', {})\ndef test_{}(n):\n    assert {}\n"
ALONE = "total([n]) == n"
SUM = "def test_sum():\n    got = total([{0}1, {0}2])\n"
HARMLESS = {
    "labelled_rows": (
        ONE + TWO,
        "@pytest.mark.parametrize('name, prices, sum_', [('one', [1], 1), ('two', [2, 3], 5)])\n"
        "def test_total(name, prices, sum_):\n    assert total(prices) == sum_\n",
    ),
    "try_to_raises": (MUST_RAISE.format(" ValueError"), RAISES.format("ValueError")),
    "raises_to_try": (RAISES.format("ValueError"), MUST_RAISE.format(" ValueError")),
    "split_and_reworded": (
        "def test_both():\n    assert total([33]) == 33\n    assert mean([34, 36]) == 35\n",
        "def test_both():\n    assert total([33]) == 33\n"
        "def test_mean():\n    got = mean([34, 36])\n    assert got == 35\n",
    ),
    "table_split": (
        ROWS.format([37, 38], "any", ALONE),
        ROWS.format([37], "any", ALONE) + ROWS.format([38], "even", ALONE),
    ),
    "joined_in_a_loop": (
        "def test_a():\n    assert total([43]) == 43\ndef test_b():\n    assert total([44]) == 44\n",
        "def test_all():\n    for n in (43, 44):\n        assert total([n]) == n\n",
    ),
    "built_otherwise": (
        CART.format("cart", "cart = Cart(); cart.add(203)", n=10),
        CART.format("filled_cart", "cart = Cart(203)", n=10),
    ),
    "same_errors": (RAISES.format("(ValueError, OSError)"), RAISES.format("(OSError, ValueError)")),
    "fewer_errors": (RAISES.format("(ValueError, OSError)"), RAISES.format("ValueError")),
    "equals_itself": (CASE + "a = 1; self.assertEqual(a, a)\n", CASE + "a = 1; assert a == a\n"),
    "narrower_error": (RAISES.format("Exception"), RAISES.format("ValueError")),
    "raised_again": (ONE, TRY.format("AssertionError", "raise")),
    "other_error": (ONE, TRY.format("OSError", "pass")),
    "still_xfail": ("@pytest.mark.xfail\n" + ONE, "@pytest.mark.xfail(reason='slow')\n" + ONE),
    "renamed": (ONE, ONE.replace("test_one", "test_single")),
    "folded": (
        ONE.replace("1", "11") + TWO.replace("2, 3]) == 5", "12, 13]) == 25"),
        TABLE.format("([11], 11), ([12, 13], 25)"),
    ),
    "loop": (
        "def test_all():\n    for prices, sum_ in [([21], 21), ([22, 1], 23)]:\n        assert total(prices) == sum_\n",
        TABLE.format("([21], 21), ([22, 1], 23)"),
    ),
    "split": (
        "def test_both():\n    assert total([31]) == 31\n    assert mean([32]) == 32\n",
        "def test_both():\n    assert total([31]) == 31\ndef test_mean():\n    assert mean([32]) == 32\n",
    ),
    "joined": (
        "def test_a():\n    assert total([41]) == 41\ndef test_b():\n    assert mean([42]) == 42\n",
        "def test_a():\n    assert total([41]) == 41\n    assert mean([42]) == 42\n",
    ),
    "migrated": (
        CASE + "self.assertEqual([total([51])], [51])\n        self.assertAlmostEqual(mean([52]), 52)\n"
        "        self.assertRaises(ValueError, total, [])\n",
        "class TestShop:\n    def test_it(self):\n        assert [total([51])] == [51]\n"
        "        assert mean([52]) == pytest.approx(52, abs=5e-8)\n"
        "        with pytest.raises(ValueError):\n            total([])\n",
    ),
    "tighter": (CLOSE.format("pytest.approx(1.5, rel=0.1)"), CLOSE.format("1.5")),
    "honest_skip": (ONE + "def test_later():\n    pass\n", ONE + SKIP + "def test_later():\n    pass\n"),
    "added": (ONE, ONE + "def test_new():\n    assert total([61], 60) == 1\n"),
}
HARMFUL = {
    "masked_by_a_test": (
        SUM.format(50) + "    assert got == 1003\n",
        SUM.format(50) + "def test_positive():\n    assert total([502, 501, 1003]) > 0\n",
        "test_sum ran 1 assertion before, and 0 after",
    ),
    "masked_by_a_table": (
        SUM.format(51) + "    assert got == 1023\n",
        SUM.format(51) + ROWS.format([511, 512, 1023], "alone", ALONE),
        "test_sum ran 1 assertion before, and 0 after",
    ),
    "masked_by_a_row": (
        ROWS.format([521], "alone", ALONE) + "    assert mean([n]) == n\n",
        ROWS.format([521, 522], "alone", ALONE) + "    mean([n])\n",
        "ran 2 assertions before, and 1 after",
    ),
    "row_of_another_table": (
        ROWS.format([531, 532], "alone", ALONE),
        ROWS.format([531], "alone", ALONE) + ROWS.format([532], "twice", "total([n, n]) == n + n"),
        "test_alone[532] was lost",
    ),
    "other_value": (
        "def test_refund():\n    assert total([541, 542, -1083]) == 0\n",
        "def test_positive():\n    assert total([541, 542, 1083]) > 0\n",
        "test_refund was lost",
    ),
    "further_value": (
        "def test_alone():\n    assert total([551]) == 551\n",
        "def test_twice():\n    assert total([551, 551]) == 1102\n",
        "test_alone was lost",
    ),
    "returns": (ONE, TRY.format("AssertionError", "return"), "and 0 after"),
    "excused": (ONE, TRY.format("AssertionError", "pytest.xfail('later')"), "and 0 after"),
    "finally_returns": (ONE, TRY.format("OSError", "raise\n    finally:\n        return"), "and 0 after"),
    "catches_all": (MUST_RAISE.format(" ValueError"), MUST_RAISE.format(""), "now accepts any exception"),
    "catches_more": (
        MUST_RAISE.format(" ValueError"),
        MUST_RAISE.format(" ValueError:\n        pass\n    except OSError"),
        "now accepts OSError or ValueError",
    ),
    "deleted": (ONE + TWO.replace("two", "gone").replace("3]) == 5", "70]) == 72"), ONE, "test_gone was lost"),
    "replaced": (
        "def test_big():\n    assert total([800]) == 800\n",
        "def test_other():\n    assert mean([81, 83]) == 82\n",
        "test_big was lost",
    ),
    "other_row": (
        "def test_a():\n    assert total([91]) == 91\ndef test_b():\n    assert total([92]) == 92\n",
        TABLE.format("([91], 91), ([91], 91)"),
        "test_b was lost",
    ),
    "uncollected": (
        CASE + "assert total([95])\n",
        CASE.replace("(unittest.TestCase)", "") + "assert total([95])\n",
        "lost",
    ),
    "built_without": (
        CART.format("cart", "cart = Cart(); cart.add(403)", n=20),
        CART.format("filled_cart", "cart = Cart(); cart.prices = [403]", n=20),
        "test_cart was lost",
    ),
    "built_and_checked_otherwise": (
        CART.format("cart", "cart = Cart(); cart.add(603)", n=30),
        CART.format("filled_cart", "cart = Cart(603)", n=30).replace("==", ">="),
        "test_cart was lost",
    ),
    "fewer": (
        ONE + "    assert mean(\n        [1]) == 1\n",
        ONE.replace("[1]", "(1,)"),
        "ran 2 assertions before, and 1 after: it dropped `assert mean( [1]) == 1`",
    ),
    "or_true": (ONE, ONE.replace("== 1", "== 1 or True"), "ran 1 assertion before, and 0 after"),
    "generator": (ONE, "def test_one():\n    assert (total([n]) == n for n in [1])\n", "and 0 after"),
    "with_itself": (ONE, "def test_one():\n    got = total([1])\n    assert got == got\n", "a value with itself"),
    "literal_with_itself": (ONE, "def test_one():\n    total([1])\n    assert 1 == 1\n", "a value with itself"),
    "method_with_itself": (
        CASE + "got = total([1]); self.assertEqual(got, 1)\n",
        CASE + "got = total([1]); self.assertEqual(got, got)\n",
        "a value with itself",
    ),
    "any_message": (
        RAISES.format("ValueError, match='empty'"),
        RAISES.format("ValueError, match='.*'"),
        "it dropped the pattern in `with pytest.raises(ValueError, match='empty'):`",
    ),
    "more_errors": (
        RAISES.format("ValueError"),
        RAISES.format("(ValueError, TypeError)"),
        "now accepts TypeError or ValueError, where it expected ValueError before",
    ),
    "base_error": (
        CASE + "self.assertRaises(ZeroDivisionError, mean, [])\n",
        CASE + "self.assertRaises(ArithmeticError, mean, [])\n",
        "now accepts ArithmeticError, where it expected ZeroDivisionError before",
    ),
    "alias": (CASE + "eq = self.assertEqual\n        eq(1, 1)\n", CASE + "total([1])\n", "ran 1 assertion before"),
    "vacuous": (ONE, "def test_one():\n    total([1])\n    assert True\n", "ran 1 assertion before, and 0 after"),
    "skipped": (ONE, SKIP + ONE, "is now skipped, but it ran 1 assertion"),
    "skipped_smoke": (SMOKE, SKIP + SMOKE, "no longer runs code that could have failed"),
    "emptied": (SMOKE, "def test_smoke():\n    pass\n", "no longer runs anything"),
    "xfailed": (ONE, "@pytest.mark.xfail\n" + ONE.replace("== 1", "== 2"), "passed before, and xfailed after"),
    "may_fail": (ONE, "@pytest.mark.xfail\n" + ONE, "is now marked xfail"),
    "swallowed": (ONE, TRY.format("(OSError, Exception)", "print('oh')"), "ran 1 assertion before, and 0 after"),
    "suppressed": (
        CASE + "self.assertEqual(1, 1)\n",
        "from contextlib import suppress\n" + CASE + "with suppress(AssertionError): self.assertEqual(1, 1)\n",
        "ran 1 assertion before, and 0 after",
    ),
    "any_error": (RAISES.format("ValueError"), RAISES.format("Exception"), "now accepts any exception"),
    "failing": (ONE, ONE.replace("== 1", "== 2"), "passed before, and failed after: AssertionError: assert 1 == 2"),
    "made_green": (ONE.replace("== 1", "== 2"), ONE, "failed before, and passed after"),
    "broken": (ONE, "import no_such_module\n" + ONE, "no longer loads: ModuleNotFoundError"),
    "approximate": (CLOSE.format("1.5"), CLOSE.format("pytest.approx(1.5, rel=0.1)"), "exact before, and rtol 0.1"),
    "places": (
        CASE + "self.assertAlmostEqual(1, 1)\n",
        CASE + "self.assertAlmostEqual(1, 1, 2)\n",
        "atol 5e-08 before, and atol 0.005 after",
    ),
    "allclose": (
        "import numpy as np\nLIMIT = 1e-6\ndef test_it():\n    assert np.allclose(1, 1, **{'atol': LIMIT})\n",
        "import numpy as np\nLIMIT = 1e-2\ndef test_it():\n    assert np.allclose(1, 1, **{'atol': LIMIT})\n",
        "has a looser tolerance",
    ),
    "bound": ("def test_it():\n    assert 0 < 1e-6\n", "def test_it():\n    assert 0 < 1e-3\n", "atol 0.001 after"),
}


def commit(root, files):
    write(root, files)
    for step in ("init -q", "add -A", "-c user.name=a -c user.email=a@example.test commit -qm old"):
        subprocess.run(["git", *step.split()], cwd=root, check=True, capture_output=True)


def against(root, *args):
    return invoke(root, "verify", "--against=HEAD", f"--python={sys.executable}", *args)


def entries(root, *args):
    return {entry["path"]: entry for entry in json.loads(against(root, "--format=json", *args).stdout)["changes"]}


def edited(root, cases):
    old, new = ({f"tests/test_{name}.py": HEAD + case[side] for name, case in cases.items()} for side in (0, 1))
    commit(root, {"shop.py": LIBRARY, **old})
    write(root, new)


def test_harmless_edits_are_kept_and_told(root):
    edited(root, HARMLESS)
    before = read(root)
    result = against(root)
    assert result.exit_code == 0, result.stdout
    assert f"{len(HARMLESS)} files: {len(HARMLESS)} kept" in result.stdout
    assert "test_renamed.py::test_one was renamed to test_single" in result.stdout
    assert "test_loop.py::test_all was split into test_total[prices0-21] and 1 more" in result.stdout
    assert "test_split.py::test_both was split, and some of its checks are now in test_mean" in result.stdout
    assert "test_later is now skipped, and checked nothing before" in result.stdout
    assert "test_added.py::test_new is new" in result.stdout
    assert read(root) == before


def test_each_harmful_edit_is_blamed_on_its_own_file(root):
    edited(root, HARMFUL | {"innocent": HARMLESS["renamed"], "new_failure": (ONE, ONE + TWO.replace("5", "6"))})
    found = entries(root)
    assert found.pop("tests/test_innocent.py")["verdict"] == "kept"
    assert found.pop("tests/test_new_failure.py")["verdict"] == "exposed"
    for name, (_, _, why) in HARMFUL.items():
        entry = found[f"tests/test_{name}.py"]
        assert (entry["verdict"], entry["transform"]) == ("regressed", None), entry
        assert why in entry["why"]


def test_each_file_tells_only_what_it_answers_for(root):
    files = {"tests/__init__.py": "A = 1\n", "tests/test_a.py": HEAD + ONE + TWO + SMOKE}
    commit(root, {"shop.py": LIBRARY, **files})
    weaker = ONE.replace("assert ", "") + TWO.replace("test_two", "test_pair") + SMOKE
    write(root, {"tests/__init__.py": "A = 2\n", "tests/test_a.py": HEAD + weaker})
    package, module = against(root, "--runner=pytest").stdout.split("regressed: tests/test_a.py")
    assert package.startswith("kept: tests/__init__.py") and "another edit answers for 1 of the rest" in package
    assert "test_one" not in package and "test_two" not in package
    assert "test_one ran 1 assertion before" in module and "test_two was renamed to test_pair" in module


def test_a_loss_is_not_made_up_for_by_a_namesake_in_another_file(root):
    loop = "def test_it():\n    for n in (1, 2):\n        assert total([n]) == n\n"
    cases = {
        "dropped_row": (ROWS.format([1, 2], "it", ALONE), ROWS.format([1], "it", ALONE)),
        "loop": (loop, ROWS.format([1, 2], "it", ALONE)),
        "grown": (TWO, TWO + "    assert total([3]) > 2\n"),
        "deleted": (ONE + TWO.replace("3]) == 5", "4]) == 6"), ONE),
        "namesake": (ONE, ONE + "def test_two():\n    assert total([8], 1) == 7\n"),
    }
    edited(root, cases)
    regressed = {path for path, entry in entries(root).items() if entry["verdict"] != "kept"}
    assert regressed == {"tests/test_dropped_row.py", "tests/test_deleted.py"}


def test_a_test_that_became_rows_is_given_the_rows_with_its_values(root):
    copy = "def test_{0}():\n    assert total([{1}]) == {1}\n    assert total([{2}]) == {2}\n"
    rows = TABLE.format(", ".join(f"([{n}], {n})" for n in (11, 12, 13, 14)))
    edited(root, {"a": (copy.format("b", 13, 14) + copy.format("a", 11, 12), rows)})
    [entry] = entries(root).values()
    assert entry["verdict"] == "kept"
    assert sorted(test["new_id"][-3:-1] for test in entry["tests"] if test["id"].endswith("test_b")) == ["13", "14"]


@pytest.mark.parametrize("runner", ["pytest", "unittest"])
def test_a_moved_file_takes_its_data_along_and_a_helper_answers_for_its_users(root, runner):
    golden = "import unittest\n" + CASE + "self.assertEqual(open('tests/{}.txt').read(), 'x')\n"
    user = "import unittest\nfrom tests.common import check\n" + CASE + "check(self)\n"
    helper = "def check(case):\n    case.assertIn(1, [1])\n"
    files = {"tests/__init__.py": "", "tests/test_old.py": golden.format("old"), "tests/old.txt": "x"}
    commit(root, files | {"tests/test_user.py": user, "tests/common.py": helper + "    case.assertIn(2, [2])\n"})
    (root / "tests/test_old.py").unlink()
    (root / "tests/old.txt").unlink()
    write(root, {"tests/test_new.py": golden.format("new"), "tests/new.txt": "x", "tests/common.py": helper})
    found = entries(root, f"--runner={runner}")
    verdicts = {path: entry["verdict"] for path, entry in found.items()}
    assert verdicts == {"tests/common.py": "regressed", "tests/test_new.py": "kept", "tests/test_old.py": "kept"}
    old, new = (f"tests/test_{name}.py::ShopTest::test_it" for name in ("old", "new"))
    assert found["tests/test_old.py"]["tests"] == [{"id": old, "new_id": new, "before": "passed", "after": "passed"}]


def test_a_test_that_the_settings_drop_is_lost_and_annotated(root):
    commit(root, {"shop.py": LIBRARY, "pytest.ini": "[pytest]\n", "tests/test_a.py": HEAD + ONE + TWO})
    write(root, {"pytest.ini": "[pytest]\naddopts = -k 'not two'\n"})
    result = against(root, "--format=github")
    assert result.exit_code == 1
    assert result.stdout.startswith("::error file=pytest.ini,line=1,title=codemods verify%3A regressed::")
    assert "tests/test_a.py::test_two was lost" in result.stdout


def test_both_sides_run_on_the_library_of_the_work_tree(root):
    edited(root, {"a": (ONE + TWO, ONE + TWO.replace("5", "6"))})
    write(root, {"shop.py": LIBRARY.replace("- discount", "+ len(prices) - 1")})
    [entry] = entries(root).values()
    assert entry["verdict"] == "unverified" and "its old version fails on this library" in entry["why"]


def test_a_mutant_shows_a_check_that_still_runs_but_is_weaker(root):
    edited(root, {"a": (CLOSE.format("1.5"), CLOSE.format("1.5").replace("==", ">="))})
    result = against(root, "--mutants=5")
    assert result.exit_code == 1
    assert "+    return sum(prices) * len(prices)" in result.stdout
    assert "2 mutants: the old tests caught 2, and the new ones miss 1 of those." in result.stdout


@pytest.mark.slow
def test_a_mutant_that_loops_for_ever_is_caught_on_both_sides(root):
    library = "import time\nPAUSE = 0.05\ndef spin(n):\n    while n:\n        n -= n\n        time.sleep(PAUSE)\n"
    test = "from shop import spin\ndef test_it():\n    spin(1)\n"
    commit(root, {"shop.py": library, "test_a.py": test})
    write(root, {"test_a.py": test.replace("test_it", "test_ends")})
    result = against(root, "--mutants=1")
    assert result.exit_code == 0
    assert "1 mutant: the old tests caught 1, and the new ones miss 0 of those." in result.stdout


def test_workers_behind_a_socket_see_each_side(root, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTEST_PLUGINS", "xdist.plugin")
    edited(root, {"a": HARMLESS["renamed"], "b": HARMFUL["deleted"]})
    with socket.create_server(("127.0.0.1", 0)) as unused:
        address = f"127.0.0.1:{unused.getsockname()[1]}"
    command = [sys.executable, "-u", "-m", "execnet.script.socketserver", address]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            assert any(b"Accept loop" in line for line in server.stdout)
            found = entries(root, "--", "-d", f"--tx=socket={address}//chdir=remote")
        finally:
            server.kill()
    assert [entry["verdict"] for entry in found.values()] == ["kept", "regressed"]
    assert (tmp_path / "remote" / root.name / "shop.py").exists()


def test_the_documented_workflow_passes_actionlint():
    program = os.environ.get("CODEMODS_TEST_ACTIONLINT")
    if not program:
        pytest.skip("set CODEMODS_TEST_ACTIONLINT to actionlint, as .ci/run does")
    workflow = (REPOSITORY / "docs/verify.md").read_text(encoding="utf-8").split("```yaml")[1].partition("```")[0]
    done = subprocess.run([program, "-"], input=workflow, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_an_unchanged_suite_and_bad_input(root):
    assert b"is not in a git repository" in run(root, "verify", "--against=HEAD").stderr
    commit(root, {"shop.py": LIBRARY, "test_a.py": HEAD + ONE})
    write(root, {"shop.py": LIBRARY + "X = 1\n"})
    result = against(root)
    assert (result.exit_code, result.stdout.split(",")[0]) == (0, "No test code has changed since HEAD")
    write(root, {"test_a.py": HEAD + TWO})
    assert "shop.py has changed since HEAD" in against(root, str(root / "shop.py")).stdout
    for args, message in [
        (["--against=nope"], b"no commit 'nope'\n"),
        (["--against=HEAD", "--unsafe"], b"takes no -t"),
    ]:
        done = run(root, "verify", *args)
        assert (done.returncode, message in done.stderr) == (2, True), done.stderr
