"""Early evaluation, skips, rejections and the deletion of comments each answer yes, no or unknown."""

import ast
import textwrap

import pytest

from codemods.index import flow
from codemods.index.project import Project
from codemods.model import Decline
from codemods.operations.comments import delete_comment
from codemods.operations.evaluate_earlier import evaluate_earlier
from codemods.operations.operation import weigh
from codemods.operations.reject_example import reject_example
from codemods.operations.reject_example.rejections import rejection_at
from codemods.operations.skip_test import skip_at
from codemods.workspace.snapshot import Snapshot, Workspace
from tests.support import write

APP = """
import enum
import sys


class Mode(enum.Enum):
    FAST = 1


class Counter:
    total = 0

    @classmethod
    def bump(cls):
        cls.total += 1


def parse(text): ...


HOST = "localhost"
DEFAULT = Counter()
if sys.platform == "win32":
    DRIVE = "C:"


def __getattr__(name): ...
"""
HEAD = """\
import datetime, importlib, operator, signal, sys, time
import numpy as np, pytest, torch
from django.conf import settings
import app
"""
SKIPPED = "@pytest.mark.skipif(sys.maxsize < 9, reason='small')\n"
HOOK = """
import pytest
def pytest_collection_modifyitems(items):
    items[0].add_marker(pytest.mark.skip)
"""
LOOP = """
import app, pytest
@pytest.fixture(autouse=True)
def offline(monkeypatch):
    for name in dir(app):
        monkeypatch.setattr(app, name, None)
"""


def load(root, code, conftest=""):
    write(root, {"app.py": APP, "conftest.py": conftest, "test_m.py": code})
    project = Project(Snapshot(Workspace([root])))
    return project, project.files.load("test_m.py").functions[-1]


def answer(concerns):
    verdict = weigh(concerns)
    return "no" if isinstance(verdict, Decline) else "unknown" if verdict else "yes"


def early(root, body, decorator="", conftest=""):
    """The answer is about the argument of `use`."""
    project, test = load(root, f"{HEAD}{decorator}def test_a():\n{textwrap.indent(body, '    ')}\n", conftest)
    [call] = [node for node in test.nodes if isinstance(node, ast.Call) and ast.unparse(node.func) == "use"]
    return answer(evaluate_earlier(project, test, call.args[0], HEAD.count("\n") + 1))


@pytest.mark.parametrize(
    "value",
    ["-1", "[1, {'a': (2,)}]", "float('inf')", "int", "app.Mode.FAST.value", "app.parse", "np.int8", "-torch.inf"],
)
def test_ordinary_values_may_move_even_from_a_skipped_test(root, value):
    assert early(root, f"use({value})", SKIPPED) == "yes"


@pytest.mark.parametrize("value", ["np.float128", "app.DRIVE", "operator.call"])
def test_a_value_that_may_not_exist_moves_only_if_it_is_always_evaluated(root, value):
    assert early(root, f"use({value})") == "yes"
    assert early(root, f"use({value})", SKIPPED) == "unknown"
    assert early(root, f"use({value})", conftest=HOOK) == "unknown"
    assert early(root, f"if sys.flags.dev_mode:\n    return\nuse({value})") == "unknown"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("use(signal.SIGKILL)", "unknown"),
        ("use(time.timezone)", "unknown"),
        ("use(settings.DEBUG)", "unknown"),
        ("use(app.DEFAULT.total)", "unknown"),
        ("use(app.parse('a'))", "unknown"),
        ("use(app.OLD)", "unknown"),
        ("importlib.reload(app)\nuse(app.HOST)", "unknown"),
        ("import freezegun\nuse(datetime.date)", "unknown"),
        ("use(sys.stdout)", "no"),
        ("use(app.Counter.total)", "no"),
        ("app.HOST = 'a'\nuse(app.HOST)", "no"),
        ("size = 1\nuse([size])", "no"),
        ("with pytest.deprecated_call():\n    use(app.OLD)", "no"),
        ("with pytest.raises(ValueError):\n    use(int('a'))", "no"),
        ("with pytest.raises(ValueError):\n    use(np.linalg.inv)", "yes"),
    ],
)
def test_state_and_expected_trouble(root, body, expected):
    assert early(root, body) == expected


def test_a_patch_under_computed_names(root):
    assert early(root, "use(app.parse)", conftest=LOOP) == "unknown"


def test_only_an_exit_becomes_a_skip_or_a_rejection(root):
    project, test = load(
        root,
        "from hypothesis import given, strategies as st\nimport pytest\n@given(st.booleans())\n"
        "def test_a(flag):\n    if flag:\n        pytest.skip('off')\n    assert not flag\n",
    )
    _, skip, check = flow.places(test.body)
    assert answer(reject_example(project, rejection_at(project, test, skip)).concerns) == "yes"
    assert rejection_at(project, test, check) is None
    assert skip_at(project, test, check.statement, "why").decline.reason == "not-an-exit"
    assert skip_at(project, test, test.node, "why").decline.reason == "not-an-exit"


def test_an_empty_range_of_integers_leaves_an_unknown_share(root):
    project, test = load(
        root,
        "from hypothesis import given, strategies as st\nimport pytest\n@given(st.integers(9, 0))\n"
        "def test_a(n):\n    if n == 1:\n        pytest.skip('one')\n    assert n\n",
    )
    _, skip, _ = flow.places(test.body)
    assert answer(reject_example(project, rejection_at(project, test, skip)).concerns) == "unknown"


@pytest.mark.parametrize(
    ("lines", "lives_on_in", "expected"),
    [
        ([1, 2], "one two", "yes"),
        ([1], "one two", "no"),
        ([1, 2], "one", "no"),
        ([3], "newlinter: ignore", "no"),
        ([4], "noqa and words", "no"),
    ],
)
def test_a_comment_goes_only_whole_and_a_pragma_never(root, lines, lives_on_in, expected):
    _, test = load(root, "# one\n# two\n# newlinter: ignore\ndef test_a(): ...  # noqa and words\n")
    comments = [test.module.source.comments[line] for line in lines]
    assert answer(delete_comment(test.module, comments, lives_on_in).concerns) == expected
