"""These tests cover what the fixtures of `dead-checks` and `dead-tests` cannot show."""

import ast

import pytest

from codemods.api import Suite
from codemods.model import CodemodsError
from codemods.plan.opening import open_project
from codemods.workspace.snapshot import Workspace
from tests.support import FIXTURES, findings, invoke, read, write

HIDDEN = 'def test_pads():\n    assert "7".ljust(2)\n\n\ndef test_pads():\n    assert "7".zfill(2)\n'


def test_plain_check_counts_a_hidden_test_once_and_passes(root):
    write(root, {"test_m.py": HIDDEN})
    result = invoke(root, "check")
    assert result.exit_code == 0
    assert "dead-tests found 1 change" in result.stdout
    assert "probable bug" not in result.stdout
    assert [item["reason"] for item in findings(root, "-t", "parametrize")["declined"]] == ["same-name"]


def test_a_hidden_test_without_a_good_name_is_one_probable_bug(root):
    write(root, {"test_m.py": "def test_sum():\n    assert 1 + 1\n\n\ndef test_sum():\n    assert 2 + 2\n"})
    assert [item["transform"] for item in findings(root)["declined"] if item["suspect"]] == ["dead-tests"]


@pytest.mark.parametrize(("second", "transform"), [("b", "merge-classes"), ("a", "dead-tests")])
def test_a_hidden_class_is_taken_by_one_transform(root, second, transform):
    source = "class TestA:\n    def test_{}(self):\n        assert {}(1)\n"
    write(root, {"test_m.py": source.format("a", "abs") + source.format(second, "round")})
    found = findings(root, "--unsafe")
    assert [change["transform"] for change in found["changes"]] == [transform]
    assert not any(item["suspect"] for item in found["declined"])


def test_the_user_can_name_a_revived_test(root):
    write(root, {"test_m.py": HIDDEN})
    [change] = findings(root, "--unsafe")["changes"]
    assert (change["names"], change["revived"]) == (["test_pads_ljust"], ["test_m.py::test_pads_ljust"])
    with pytest.raises(CodemodsError, match="would not collect"):
        invoke(root, "apply", "--unsafe", "--rename", f"{change['id']}:test_pads_ljust=pads_left")
    invoke(root, "apply", "--unsafe", "--rename", f"{change['id']}:test_pads_ljust=test_left")
    assert read(root)["test_m.py"].decode() == HIDDEN.replace("test_pads", "test_left", 1)


@pytest.mark.parametrize("name", ["dead-checks/after-raise", "dead-tests/names-and-indents"])
def test_code_moves_out_in_a_file_with_tabs_and_crlf(root, name):
    before, after = (
        read(FIXTURES / name / side)["test_m.py"].replace(b"    ", b"\t").replace(b"\n", b"\r\n")
        for side in ("before", "after")
    )
    write(root, {"test_m.py": before})
    invoke(root, "apply", "--unsafe", "-t", name.partition("/")[0])
    assert read(root)["test_m.py"] == after


def test_each_node_has_its_parent_whichever_is_asked_for_first(root):
    source = (
        "@mark(1)\nclass TestA(Base):\n    a = 1; b = f'{a!r:>{a}}'\n\n    @mark(2)\n    def test_a(self, c=3):\n"
        "        try: d = [e for e in c]\n        except (A, B): pass\n        else:\n            if d: del d\n"
        "            elif c: pass\n        match c:\n            case [1, f] if f: pass\n"
    )
    write(root, {"test_m.py": source})

    def pairs(tree):
        found = ((child, node) for node in ast.walk(tree) for child in ast.iter_child_nodes(node))
        return [(child, node) for child, node in found if not isinstance(child, ast.expr_context)]

    for index in range(len(pairs(ast.parse(source)))):
        [file] = Suite(open_project(Workspace([root]))).files
        child, parent = pairs(file.tree)[index]
        assert file.ancestors(child)[0] is parent
