"""What a fixture cannot show: the user's names, the ids of rows, and the note of each unsafe change."""

import pytest

from codemods.model import CodemodsError
from tests.support import FIXTURES, findings, invoke, observe, read, write
from tests.support.cases import load

COPIES = "\n\n".join(
    f"def test_round_{label}():\n    assert round({number}) == {expected}\n"
    for label, number, expected in [("down", 1.2, 1), ("even", 2.5, 2), ("up", 1.8, 2)]
)
NAMELESS = "RATE = 3\n\n\n" + "\n\n".join(
    f"def test_price_{label}(tmp_path):\n    price = RATE * {hours}\n    assert price == {3 * hours}\n"
    for label, hours in [("idle", 0), ("morning", 4), ("day", 24)]
)


def changes(root):
    return findings(root, "-t", "parametrize", "--unsafe")["changes"]


def test_the_users_name_replaces_a_guess_and_makes_the_change_safe(tmp_path):
    write(tmp_path, {"pyproject.toml": "[tool.codemods]\n", "test_m.py": NAMELESS})
    [change] = changes(tmp_path)
    assert (change["safety"], change["names"]) == ("unsafe", ["test_price", "number", "expected"])
    assert "`number` is a guess" in change["note"]
    for name in ("price", "RATE", "tmp_path", "expected", "monkeypatch"):
        with pytest.raises(CodemodsError, match=name):
            invoke(tmp_path, "apply", "-t", "parametrize", f"--rename={change['id']}:number={name}")
    with pytest.raises(CodemodsError, match="would not collect"):
        invoke(tmp_path, "apply", "-t", "parametrize", f"--rename={change['id']}:test_price=price")

    invoke(tmp_path, "apply", "-t", "parametrize", f"--rename={change['id']}:number=hours")
    assert b"def test_price(tmp_path, hours, expected):\n    price = RATE * hours\n" in read(tmp_path)["test_m.py"]


@pytest.mark.parametrize("name", ["absl-and-ddt", "loops-in-a-testcase", "loops-become-tables"])
def test_renamed_gives_the_ids_that_pytest_collects(tmp_path, name):
    root = load(FIXTURES / "parametrize" / name).copy_to(tmp_path / "suite")
    promised = {new.rpartition("::")[2] for change in changes(root) for new in change["renamed"].values()}
    invoke(root, "apply", "-t", "parametrize")
    assert promised
    assert promised <= {test.rpartition("::")[2] for test in observe(root, "pytest")[0]}


HOOK = "import re\n\n\ndef pytest_runtest_setup(item):\n    if {}:\n        item.add_marker('skip')\n"
LOOP = """
class TestCart:
    def test_sizes(self):
        for word, size in [("a", 1), ("b", 2)]:
            self.cart.append(word)
            assert size
"""


@pytest.mark.parametrize(
    ("files", "note"),
    [
        ({"conftest.py": HOOK.format("re.search('_up$', item.name)")}, "goes by the names of tests"),
        ({"conftest.py": HOOK.format("item.originalname in {'test_round_up'}")}, "goes by the names of tests"),
        ({"conftest.py": HOOK.format("hasattr(item, 'callspec')")}, "treats tests with a table apart"),
        ({"pytest.ini": "[pytest]\naddopts = -k 'not round_up'\n"}, "selects tests by the word round_up"),
        ({"ci.sh": "pytest -k 'round_e'\n"}, "selects tests by the word round_e"),
        ({"pytest.ini": "[pytest]\naddopts = -p recording\n"}, "The plugin recording could not be read"),
        ({"test_m.py": f"import pytest\n\npytestmark = pytest.mark.vcr\n\n\n{COPIES}"}, "vcr is not known"),
        ({"test_m.py": f"{COPIES}\n\nALL = list(globals().values())\n"}, "by a computed name"),
        ({"test_m.py": LOOP}, "gets its own self.cart"),
    ],
)
def test_the_note_names_what_is_unknown(tmp_path, files, note):
    write(tmp_path, {"pyproject.toml": "[tool.codemods]\n", "test_m.py": COPIES, **files})
    [change] = changes(tmp_path)
    assert change["safety"] == "unsafe"
    assert note in change["note"]


def test_two_tests_with_one_body_are_suspect_unless_they_are_stubs(tmp_path):
    bodies = {
        "a": "assert abs(-1)",
        "b": "assert abs(-1)",
        "c": "raise NotImplementedError",
        "d": "raise NotImplementedError",
    }
    write(tmp_path, {"test_m.py": "".join(f"def test_{name}():\n    {body}\n" for name, body in bodies.items())})
    declined = findings(tmp_path, "-t", "parametrize")["declined"]
    assert [(item["line"], item.get("suspect", False)) for item in declined] == [(3, True), (7, False)]


ANNOTATED_LOOP = """
class TestSize:
    {member}

    def test_size(self) -> None:
        for value in {cases}:
            assert repr(value)
"""
FOR_TYPE_CHECKERS = "from typing import TYPE_CHECKING\n\nif TYPE_CHECKING:\n    from typing import List, Optional\n"
LISTS = "[[1], [1, 2]]"


@pytest.mark.parametrize(
    ("python", "heading", "member", "cases", "parameter"),
    [
        ("3.9", "", "pass", LISTS, "value: list[int]"),
        ("3.8", "", "pass", LISTS, "value"),
        ("3.8", "from typing import List\n", "pass", LISTS, "value: List[int]"),
        ("3.9", "", "def list(self): ...", LISTS, "value"),
        ("3.9", "def list(): ...\n", "pass", LISTS, "value"),
        ("3.9", FOR_TYPE_CHECKERS, "pass", LISTS, "value"),
        ("3.9", FOR_TYPE_CHECKERS, "pass", "[1, None]", "value"),
        ("3.8", f"from __future__ import annotations\n{FOR_TYPE_CHECKERS}", "pass", LISTS, "value: List[int]"),
        ("3.9", "", "pass", "[(...,), (..., ...)]", "value"),
    ],
)
def test_a_parameter_gets_only_an_annotation_that_can_be_evaluated(tmp_path, python, heading, member, cases, parameter):
    project = f'[project]\nrequires-python = ">={python}"\ndependencies = ["pytest"]\n\n[tool.codemods]\n'
    source = heading + ANNOTATED_LOOP.format(member=member, cases=cases)
    write(tmp_path, {"pyproject.toml": project, "test_m.py": source})
    invoke(tmp_path, "apply", "-t", "parametrize", "--unsafe")
    assert f"def test_size(self, {parameter}) -> None:" in read(tmp_path)["test_m.py"].decode()


ANNOTATED_COPY = """

def test_total_{label}() -> None:
    {opening}
    items: {annotation} = {items}
    assert sum(items) == {total}
"""


@pytest.mark.parametrize(
    ("heading", "opening", "annotation", "moves"),
    [
        ("", "", "list[int]", True),
        ("from collections.abc import Sequence\n", "", "Sequence[int]", True),
        (f"from __future__ import annotations\n{FOR_TYPE_CHECKERS}", "", "List[int] | None", True),
        (FOR_TYPE_CHECKERS, "", "List[int]", False),
        ("", "", "list[int] | None", False),
        ("import array\n", "", "array.array[int]", False),
        ("from __future__ import annotations\n", "from typing import List", "List[int]", False),
    ],
)
def test_the_annotation_of_a_local_moves_only_if_it_can_be_evaluated(tmp_path, heading, opening, annotation, moves):
    copies = (
        ANNOTATED_COPY.format(label=label, opening=opening, annotation=annotation, items=items, total=sum(items))
        for label, items in [("empty", []), ("single", [1]), ("pair", [1, 2])]
    )
    write(tmp_path, {"pyproject.toml": "[tool.codemods]\n", "test_m.py": heading + "".join(copies)})
    invoke(tmp_path, "apply", "-t", "parametrize", "--unsafe")
    code = read(tmp_path)["test_m.py"].decode()
    assert (f"def test_total(items: {annotation}, " if moves else f"    items: {annotation} = value\n") in code


@pytest.mark.parametrize(
    ("cases", "safety"),
    [("[1, '1']", "unsafe"), ("['1', b'1']", "unsafe"), ("[-1, -2]", "safe"), ("[[1], [2]]", "safe")],
)
def test_the_option_strict_demands_unique_ids(tmp_path, cases, safety):
    code = f"def test_repr():\n    for value in {cases}:\n        assert repr(value)\n"
    write(tmp_path, {"pytest.ini": "[pytest]\naddopts = --strict\n", "test_m.py": code})
    [change] = changes(tmp_path)
    assert change["safety"] == safety
