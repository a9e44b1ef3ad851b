"""`verify` catches rewrites that are wrong on purpose, and only those."""

import json
import sys

import pytest

from codemods.edits import selfcheck
from codemods.operations import skip_test
from tests.support import invoke, read, write

SUITE = """
import unittest


class Base:
    is_remote = False


class DiskTest(Base, unittest.TestCase):
    def test_victim(self):
        if self.is_remote:
            return
        self.assertEqual(1, 1)
        assert 2 == 2
        with self.subTest():
            self.assertEqual(3, OUTCOME)


class OtherTest(Base, unittest.TestCase):
    def test_first(self):
        if not self.is_remote:
            return
        self.fail()

    def test_second(self):
        if self.is_remote:
            return
        self.assertTrue(self)
"""
SPREAD = "class Base:\n    def test_victim(self):\n        pass\n"


@pytest.fixture
def sabotage(monkeypatch):
    """Make the change to `test_victim` replace some text as well, and let it past the self-check."""

    def install(old, new):
        rewrite = skip_test.rewrite

        def wrong(exit, chains, reason, draft):
            rewrite(exit, chains, reason, draft)
            if exit.function.name == "test_victim":
                file = draft.file(exit.function.module)
                start = file.source.text.index(old)
                file.replace_text(start, start + len(old), new)

        monkeypatch.setattr(skip_test, "rewrite", wrong)
        monkeypatch.setattr(selfcheck, "_check_tests", lambda *_: None)

    return install


@pytest.mark.parametrize("runner", ["pytest", "unittest"])
@pytest.mark.parametrize(
    ("outcome", "old", "new", "why"),
    [
        (3, "self.assertEqual(1, 1)", "pass", "ran 3 assertions before, and 2 after"),
        (3, "assert 2 == 2", "pass", "ran 3 assertions before, and 2 after"),
        (3, "test_victim", "victim", "test_victim vanished"),
        (3, "self.assertEqual(1, 1)", "self.skipTest('')", "is now skipped, but it ran 3 assertions before"),
        (4, "self.assertEqual(1, 1)", "self.skipTest('')", "failed before, and skipped after"),
        (4, "(3, 4)", "(4, 4)", "failed before, and passed after"),
        (3, "class Base:\n", SPREAD, "OtherTest::test_victim appeared"),
    ],
    ids=["method", "assert", "lost", "pass-to-skip", "failure-to-skip", "failure-to-pass", "spread"],
)
def test_the_guilty_change_is_regressed_and_the_others_are_kept(root, sabotage, runner, outcome, old, new, why):
    write(root, {"test_disk.py": SUITE.replace("OUTCOME", str(outcome))})
    sabotage(old, new)
    result = invoke(root, "verify", "--format=json", f"--python={sys.executable}", f"--runner={runner}")
    changes = json.loads(result.stdout)["changes"]
    assert result.exit_code == 1
    assert [change["verdict"] for change in changes] == ["regressed", "kept", "kept"]
    assert why in changes[0]["why"]


def test_apply_writes_all_but_the_guilty_change(root, sabotage):
    write(root, {"test_disk.py": SUITE.replace("OUTCOME", "3")})
    sabotage("assert 2 == 2", "pass")
    result = invoke(root, "apply", "--verify", f"--python={sys.executable}", "--allow=unverified", "--allow=exposed")
    text = read(root)["test_disk.py"].decode()
    assert result.exit_code == 1 and "left out, regressed" in result.stdout
    assert (text.count("return"), text.count("skipTest"), text.count("assert 2 == 2")) == (1, 2, 1)
