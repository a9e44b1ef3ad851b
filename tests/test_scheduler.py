"""The engine orders, renames and reports on rules of which it knows nothing."""

import ast
import json
from dataclasses import replace

import pytest

from codemods.api import rule
from codemods.model import CodemodsError, HandEdit
from codemods.plan.hand_edits import merged
from tests.support import findings, invoke, read, write
from tests.support.review import answer, keep_results, select

SOURCE = b"def test_a():\n    len('a')\n\n\ndef test_b():\n    len('b')\n"


@pytest.fixture
def ids(root, monkeypatch):
    write(root, {"test_m.py": SOURCE})
    select(monkeypatch, keep_results)
    return [change["id"] for change in findings(root)["changes"]]


def replacing(name, old, new, **options):
    @rule(name, **options)
    def search(file):
        for node in file.nodes(ast.Constant):
            if node.value == old:
                yield file.change(node, f"Write {new}", file.replace(node, repr(new)))

    return search


def test_a_rule_runs_after_those_that_it_needs(root, monkeypatch):
    write(root, {"test_m.py": SOURCE})
    select(monkeypatch, replacing("late", "a", "late", needs=["early"]), replacing("early", "a", "early"))
    invoke(root, "apply")
    assert b"len('early')" in read(root)["test_m.py"].replace(b'"', b"'")


def test_rules_that_need_each_other_are_an_error(root, monkeypatch):
    select(monkeypatch, replacing("one", 1, 2, needs=["two"]), replacing("two", 3, 4, needs=["one"]))
    with pytest.raises(CodemodsError, match="none of one, two can run first"):
        invoke(root, "apply")


@pytest.mark.parametrize(("revived", "is_made"), [((), False), (("test_m.py::test_c",), True)])
def test_a_new_test_passes_the_self_check_only_if_it_is_revived(root, monkeypatch, revived, is_made):
    @rule("revive")
    def revive(file):
        for node in file.nodes(ast.FunctionDef):
            if node.name == "tset_c":
                yield file.change(
                    node, "Run it", replace(file.replace(node, "def test_c():\n    pass"), revived=revived)
                )

    write(root, {"test_m.py": SOURCE + b"\n\ndef tset_c():\n    pass\n"})
    select(monkeypatch, revive)
    result = invoke(root, "apply", "--unsafe")
    assert (b"test_c" in read(root)["test_m.py"]) == is_made == ("would appear" not in result.stderr)


def test_rename_changes_one_change_and_keeps_its_id(root, ids):
    flag = f"--rename={ids[1]}:result=size"
    assert f"codemods apply {flag}" in invoke(root, "diff", flag).stderr
    assert f"Keep it as size [{ids[1]}]" in invoke(root, "apply", flag).stdout
    assert read(root)["test_m.py"] == SOURCE.replace(b"len('a", b"result = len('a").replace(b"len('b", b"size = len('b")


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["ID:result=a b"], "cannot use 'a b'. It is not an identifier"),
        (["ID:result=class"], "cannot be made with that name"),
        (["ID:result=__debug__"], "cannot be made with that name"),
        (["ID:other=size"], "does not invent the name 'other'. It invents result"),
        (["ID:result=x"], "needs --unsafe. It is short"),
        (["0123456789:result=size"], "no change with the id '0123456789'"),
        (["ID:result="], "takes ID:OLD=NEW"),
        (["ID:result=one", "ID:result=two"], "two new names"),
    ],
)
def test_a_bad_rename_writes_nothing(root, ids, values, message):
    with pytest.raises(CodemodsError, match=message):
        invoke(root, "apply", *(f"--rename={value.replace('ID', ids[0])}" for value in values))
    assert read(root) == {"test_m.py": SOURCE}


def test_a_rename_in_a_review_is_checked_shown_and_undone(root, ids):
    lines = ["r", "r result=a b", "r result=__debug__", "r result=one", "r one=two", "r two=three", "u", "y", "n"]
    shown = answer(root, lines).stdout
    assert "Write r OLD=NEW" in shown and "It is not an identifier" in shown and "Keep it as three" in shown
    assert "Not renamed: the change cannot be made with that name" in shown
    assert "Safe" not in shown  # The rule makes no such claim.
    assert read(root)["test_m.py"] == SOURCE.replace(b"len('a", b"two = len('a")


def test_check_lists_probable_bugs_and_closing_lines(root, monkeypatch):
    @rule("doubts", closing_line=lambda suite, is_selected: f"{len(suite.files)} file, {is_selected}.")
    def doubts(file):
        first, second = file.nodes(ast.FunctionDef)
        yield file.decline(first, "pasted", "It is a paste.", suspect=True)
        yield file.decline(second, "dull", "It is dull.")

    write(root, {"test_m.py": SOURCE})
    select(monkeypatch, doubts)
    results = {form: invoke(root, "check", "--format", form) for form in ("text", "github", "sarif")}
    for result in results.values():
        assert result.exit_code == 0 and "It is a paste." in result.stdout and "dull" not in result.stdout
    assert "Found 1 probable bug" in results["text"].stdout and results["text"].stdout.endswith("1 file, True.\n")
    assert json.loads(results["sarif"].stdout)["runs"][0]["results"][0]["level"] == "warning"
    assert invoke(root, "check", "--declined").stdout.count("It is a paste.") == 1


def test_a_wholly_unsafe_rule_is_counted(root, monkeypatch):
    write(root, {"test_m.py": SOURCE})
    select(monkeypatch, replacing("bold", "a", "z", unsafe="`x.y` may differ. Look."))
    result = invoke(root, "check")
    assert result.exit_code == 0
    assert "bold found 1 change for you to judge: codemods check -t bold --unsafe" in result.stdout
    assert "    1  bold: ... may differ\n" in answer(root, []).stdout


def test_a_hand_edit_moves_with_the_lines_around_it():
    edit = HandEdit("m.py", b"import a\nx = 1\ny = 2\nz = 3\n", b"import a\nx = 1\ny = 20\nz = 3\nw = 4\n")
    assert merged(edit, b"x = 10\ny = 2\nz = 3\n") == b"x = 10\ny = 20\nz = 3\nw = 4\n"
    with pytest.raises(Exception, match="rests on a change that was left out"):
        merged(edit, b"import a\nx = 1\ny = 5\nz = 3\n")
