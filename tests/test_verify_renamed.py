"""`verify` follows each old test to the row that it becomes."""

import json
import sys

import pytest

from tests.support import invoke, write

ROWS = {"one": 1, "three": 3, "two": -2}  # the last one fails, so a wrong pairing shows
TEST_CASE = "class AbsTest(unittest.TestCase):\n" + "".join(
    f"    def test_abs_{name}(self):\n        self.assertEqual(abs({n}), {n})\n\n" for name, n in ROWS.items()
)


def functions(decorators="", parameters=""):
    copies = (
        f"{decorators}def test_abs_{name}({parameters}):\n    assert abs({n}) == {n}\n" for name, n in ROWS.items()
    )
    return "import pytest\n\n\n" + "\n\n".join(copies)


def pairs(root, *args):
    result = invoke(root, "verify", "-t", "parametrize", "--format=json", f"--python={sys.executable}", *args)
    [change] = json.loads(result.stdout)["changes"]
    assert (result.exit_code, change["verdict"]) == (0, "kept")
    return sorted((test["id"].rpartition("::")[2], test["new_id"].rpartition("::")[2]) for test in change["tests"])


@pytest.mark.parametrize("flags", [[], ["--isolate"]], ids=["together", "isolated"])
def test_a_mark(root, flags):
    write(root, {"test_m.py": functions()})
    assert pairs(root, *flags) == [(f"test_abs_{name}", f"test_abs[{name}]") for name in ROWS]


def test_stacked_marks(root):
    marks = '@pytest.mark.parametrize("x", ["a-b", "two"])\n@pytest.mark.parametrize("y", [7])\n'
    write(root, {"test_m.py": functions(marks, "x, y")})
    assert pairs(root) == [
        (f"test_abs_{name}[7-{x}]", f"test_abs[{name}-7-{x}]") for name in ROWS for x in ("a-b", "two")
    ]


def test_copies_whose_loop_becomes_a_table_too(root):
    loop = "def test_abs_{}():\n    for kind in (int, float):\n        assert abs(kind(-{n})) == {n}\n"
    write(root, {"test_m.py": "import pytest\n\n\n" + "\n\n".join(loop.format(k, n=abs(n)) for k, n in ROWS.items())})
    result = invoke(root, "verify", "-t", "parametrize", "--unsafe", "--format=json", f"--python={sys.executable}")
    assert [change["verdict"] for change in json.loads(result.stdout)["changes"]] == ["kept", "kept"]


@pytest.mark.parametrize("runner", ["pytest", "unittest"])
def test_expand(root, runner):
    write(root, {"test_m.py": f"import unittest\n\nfrom parameterized import parameterized\n\n\n{TEST_CASE}"})
    assert pairs(root, f"--runner={runner}") == [
        (f"test_abs_{name}", f"test_abs_{index}_{name}") for index, name in enumerate(ROWS)
    ]


@pytest.mark.parametrize("runner", ["pytest", "unittest"])
def test_subtests(root, runner):
    write(
        root, {"pyproject.toml": "[tool.codemods]\nsubtests = true\n", "test_m.py": f"import unittest\n\n\n{TEST_CASE}"}
    )
    assert pairs(root, "--unsafe", f"--runner={runner}") == [(f"test_abs_{name}", "test_abs") for name in ROWS]
