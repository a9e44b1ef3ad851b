"""The index reads each way of writing a thing, and not only the commonest."""

import ast
import re

import pytest

from codemods.clones.fingerprint import fingerprint
from codemods.index import syntax
from codemods.index.behaviors import Behavior
from codemods.index.bypasses import bypass_of
from codemods.index.conditions import condition_key
from codemods.index.flow import Condition
from codemods.index.module import Variable
from codemods.index.project import Project
from codemods.workspace.snapshot import Snapshot, Workspace
from tests.support import write


def open_module(root, text, **others):
    write(root, {"test_m.py": text, **{f"{name}.py": other for name, other in others.items()}})
    project = Project(Snapshot(Workspace([root])))
    return project, project.files.load("test_m.py")


def expression(code):
    return ast.parse(code, mode="eval").body


@pytest.mark.parametrize(
    ("code", "applies"),
    [
        ("pytestmark = MARKS\npytestmark += [pytest.mark.slow]", True),
        ("pytestmark = MARKS\npytestmark = pytestmark + [pytest.mark.slow]", True),
        ("pytestmark = [pytest.mark.slow, *MARKS]", True),
        ("pytestmark = []\npytestmark.extend(MARKS)", True),
        ("pytestmark = []\nfor mark in [1]:\n    pytestmark.extend(MARKS)", True),
        ("if pytest:\n    pytestmark = MARKS\nelse:\n    pytestmark = []", True),
        ("from shared import pytestmark", True),
        ("from shared import *", True),
        ("pytestmark = MARKS\npytestmark = []", False),
        ("pytestmark = MARKS\ndel pytestmark", False),
    ],
)
def test_every_mark_in_pytestmark_is_found(root, code, applies):
    marks = "[pytest.mark.xfail('BROKEN'), pytest.mark.usefixtures('tmp_path')]"
    text = f"import pytest\n{code.replace('MARKS', marks)}\ndef test_a(): pass\n"
    project, module = open_module(root, text, shared=f"import pytest\npytestmark = {marks}\n")
    assert (Behavior.EXPECTS_FAILURE in project.decorators.behavior_on(module)) == applies
    assert ("tmp_path" in project.fixtures.used_by(project.suite.tests[0]).builtin) == applies


@pytest.mark.parametrize(
    ("code", "is_exported"),
    [
        ("__all__ = []\n__all__.append('max')", True),
        ("__all__ = []\n__all__.extend(['max'])", True),
        ("__all__ = ['max']\n__all__ += ['other']", True),
        ("__all__ = [*dir(), 'other']", True),
        ("if max:\n    __all__ = ['max']\nelse:\n    __all__ = []", True),
        ("__all__ = ['other']", False),
        ("__all__ = []\n__all__ += ['other']", False),
    ],
)
def test_a_star_import_brings_all_that_is_put_in_all(root, code, is_exported):
    project, module = open_module(root, "from limits import *\n", limits=f"max = other = 1\n{code}\n")
    assert isinstance(project.names.lookup(module, "max"), Variable) == is_exported


@pytest.mark.parametrize(
    ("code", "is_the_same"),
    [
        ("from cpu import LIMIT\nfrom gpu import *", False),
        ("from gpu import *\nfrom cpu import LIMIT", True),
        ("from cpu import LIMIT\nfrom cpu import *", True),
        ("from cpu import _LIMIT\nfrom gpu import *\nLIMIT = _LIMIT", True),
        ("try:\n    from gpu import LIMIT\nexcept ImportError:\n    from cpu import LIMIT", False),
        ("LIMIT = 2\nif input():\n    from cpu import LIMIT", False),
        ("from cpu import LIMIT\nif input():\n    LIMIT = None", False),
        ("try:\n    from cpu import LIMIT\nexcept ImportError:\n    LIMIT = None", True),
        ("LIMIT = None\nif input():\n    from cpu import LIMIT", True),
    ],
)
def test_a_name_that_may_come_from_elsewhere_is_not_taken_for_one_import(root, code, is_the_same):
    project, module = open_module(root, f"{code}\n", cpu="_LIMIT = 1\nLIMIT = _LIMIT\n", gpu="LIMIT = _LIMIT = 5\n")
    expected = project.names.lookup(project.files.load("cpu.py"), "LIMIT")
    assert (project.names.lookup(module, "LIMIT") is expected) == is_the_same
    assert (project.names.member(module, "LIMIT") is expected) == is_the_same


@pytest.mark.parametrize(
    ("one", "other"),
    [("a[:3]", "a[3:]"), ("a[:3]", "a[::3]"), ("f'{a!r}'", "f'{a}'"), ("{**a, b: c}", "{a: b, **c}")],
)
def test_different_conditions_have_different_keys(root, one, other):
    project, module = open_module(root, "")
    keys = [condition_key(project, module, Condition(expression(code), True)) for code in (one, one, other)]
    assert keys[0] == keys[1] != keys[2]


@pytest.mark.parametrize(
    ("body", "free"),
    [
        ("model = model", {"model"}),
        ("count += 1", {"count"}),
        ("first = second; second = 1", {"second"}),
        ("first = 1; second = first", set()),
        ("items = [item for item in ()]", set()),
    ],
)
def test_a_class_body_reads_from_outside_what_it_has_not_bound_yet(body, free):
    assert syntax.free_names(ast.parse(f"class Meta: {body}")) == free


@pytest.mark.parametrize(
    "code",
    ["'test_%02d' % n", "'test_%(n)s' % names", "'test_{:02d}'.format(n)", "'test_{n!s:>{width}}'.format(**names)"],
)
def test_a_computed_name_matches_whatever_its_placeholder_is(code):
    pattern = syntax.name_pattern(expression(code))
    assert re.fullmatch(pattern, "test_01")
    assert not re.fullmatch(pattern, "check_01")


@pytest.mark.parametrize(
    ("code", "may_be_bypassed"),
    [
        ("for item in items: lib.RED", True),
        ("for item in [*items]: lib.RED", True),
        ("for item in [1]:\n        if item: break\n        lib.RED", True),
        ("[lib.RED for item in items]", True),
        ("[lib.RED for item in [1] if item]", True),
        ("assert items, lib.RED", True),
        ("assert not 2 < 1 < lib.RED", True),
        ("for item in lib.RED: pass", False),
        ("for item in [1]: lib.RED", False),
        ("for item in range(2): lib.RED", False),
        ("[item for item in lib.RED if item]", False),
        ("assert 1 < lib.RED, 'text'", False),
    ],
)
def test_a_passing_test_may_not_evaluate_all_of_its_code(root, code, may_be_bypassed):
    project, module = open_module(root, f"import lib\ndef test_a():\n    {code}\n")
    [test] = module.functions
    assert bool(bypass_of(project, test, test.attribute_nodes[0])) == may_be_bypassed


@pytest.mark.parametrize(
    ("body", "are_copies"),
    [
        ("class Box: NAME = 1", False),
        ("class Box: NAME: int", False),
        ("NAME = 1; text%locals()", False),
        ("NAME = 1; show(text,locals())", False),
        ("NAME = 1; show(NAME)", True),
    ],
)
def test_copies_differ_in_a_name_that_shows_from_outside(root, body, are_copies):
    text = "".join(f"def test_{name}():\n    {body.replace('NAME', name)}\n" for name in ("red", "blue"))
    red, blue = open_module(root, text)[1].functions
    assert (fingerprint(red) == fingerprint(blue)) == are_copies


@pytest.mark.parametrize(
    "statement",
    [
        "from . import other, \\\n    helpers",
        "from . import other, \\\r\n    helpers",
        "# from old import (\n#     other,\n# )\nfrom pkg import helpers",
        "import os, \\\n    pkg.helpers",
        "from . import (\n    other,  # noqa (unused)\n    helpers,\n)",
    ],
)
def test_an_import_in_the_library_is_found_on_any_of_its_lines(root, statement):
    write(root, {"pkg/__init__.py": "", "pkg/helpers.py": "", "pkg/core.py": f"{statement}\n"})
    project, _ = open_module(root, "")
    assert project.files.outside_importers_of("pkg/helpers.py") == ["pkg/core.py"]
