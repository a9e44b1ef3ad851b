"""A loop becomes a table only if nothing carries from one turn to the next."""

from textwrap import indent

import pytest

from tests.support import findings, write


def check(root, code):
    write(root, {"pyproject.toml": "[tool.codemods]\nmin-lines = 1\n[tool.pytest.ini_options]\n", "test_m.py": code})
    return findings(root, "-t", "parametrize", "--unsafe")


def loop_of(turn, set_up=""):
    """The test ends in a loop over three sizes."""
    body = f"{set_up}\nfor size in [1, 2, 3]:\n{indent(turn, '    ')}\n"
    return f"import contextlib\nimport pytest\n\n\ndef test_sizes():{indent(body, '    ')}"


@pytest.mark.parametrize(
    "turn",
    [
        "with contextlib.suppress(IndexError):\n    last = 'ab'[size]\nassert last",
        "assert size > 1 or (last := size)\nassert last",
        "if size == 1 and (last := size):\n    pass\nelse:\n    assert last",
        "assert [last := item for item in range(size, 2)] or size\nassert last",
        "for last in range(size, 2):\n    pass\nelse:\n    assert last",
        "last: int\nif size == 1:\n    last = size\nassert last",
        "with contextlib.nullcontext(size == 1 or last) as last:\n    assert last",
        "try:\n    assert 'ab'[size]\nexcept last:\n    pass\nlast = IndexError",
    ],
)
def test_a_name_that_a_turn_may_leave_unbound_carries_over(tmp_path, turn):
    [declined] = check(tmp_path, loop_of(turn))["declined"]
    assert declined["message"] == "`last` carries from one case to the next."


@pytest.mark.parametrize(
    "turn",
    [
        "if size and (last := size):\n    assert last",
        "assert (last := size)\nassert last",
        "for last in range(size):\n    assert last < size",
        "with contextlib.nullcontext(size) as last, contextlib.nullcontext(last):\n    copy = last\nassert copy",
        "with pytest.raises(IndexError) as last:\n    ''[size]\nassert last",
        "try:\n    assert 'ab'[size]\nexcept IndexError as last:\n    assert last",
    ],
)
def test_a_name_that_each_turn_binds_first_does_not_carry_over(tmp_path, turn):
    [change] = check(tmp_path, loop_of(turn))["changes"]
    assert change["safety"] == "safe"


@pytest.mark.parametrize(
    ("set_up", "turn", "note"),
    [
        ("\nitems = []\nseen = items", "seen.append(0)\nassert len(seen) == size", "share `seen`"),
        ("\ndef add():\n    items.append(0)\n    return len(items)\nitems = []", "assert add() == size", "share `add`"),
        ("\ndef add(*, items=[]):\n    items.append(0)\n    return len(items)", "assert add() == size", "share `add`"),
        ("\ndef get():\n    return last", "assert size == 1 or get()\nlast = size", "share `get`"),
        ("\nnumbers = (n for n in (2, 1))", "assert (size in numbers) == (size == 1)", "generator expression"),
    ],
)
def test_state_that_the_turns_reach_indirectly_is_a_doubt(tmp_path, set_up, turn, note):
    [change] = check(tmp_path, loop_of(turn, set_up))["changes"]
    assert note in change["note"]


def test_a_dict_that_a_case_unpacks_may_change_after_import(tmp_path):
    code = "BASE = {}\n\n\ndef test_keys():\n    for options in [{**BASE, 'a': 1}, {**BASE}]:\n        assert options\n"
    [change] = check(tmp_path, code)["changes"]
    assert "BASE will be read at import" in change["note"]
