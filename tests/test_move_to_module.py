"""Code moves only where it means the same, and a name is spelled only through an import that has run."""

import sys

import pytest

from codemods.clones.fingerprint import fingerprint
from codemods.edits.draft import Draft
from codemods.edits.layout import Layout
from codemods.edits.render import render
from codemods.index.import_paths import import_path
from codemods.operations.carry_imports import NoHomeError
from codemods.operations.create_module import support_module
from codemods.operations.imports import import_name
from codemods.operations.move_to_module import imports_for, move_doubts
from tests.test_runner_model import PLAIN, open_index

LAZY = "from __future__ import annotations\n"
LIBRARY = {
    "shop/__init__.py": "",
    "shop/arrays.py": "from numpy import *\n",
    "shop/data.py": "import inspect\ndef beside(): return inspect.stack()[1].filename\n",
    "shop/old.py": "import sys, warnings\ndef deprecated(): warnings.warn(sys._getframe(1).f_code.co_name)\n",
    "env.py": "import os\nos.environ['MODE'] = 'test'\n",
}


def verdict(root, head, body, home="", decorator=""):
    """The result is why the method cannot move to common.py, or else the doubts, or else the imports that it needs."""
    code = f"from common import Base\n{head}\nclass TestBox(Base):\n"
    code += f"    {decorator}\n    def test_a(self):\n        {body}\n"
    project = open_index(root, LIBRARY | {"common.py": home.encode() + b"\nclass Base: ...\n", "test_m.py": code})
    method, common = project.suite.tests[0].function, project.files.load("common.py")
    try:
        needed = imports_for(project, [(method, True)], common, 99)
    except NoHomeError as error:
        return str(error)
    return " ".join([doubt.note for doubt in move_doubts(project, [method], common)] or [item.code for item in needed])


@pytest.mark.parametrize(
    ("head", "body", "home", "expected"),
    [
        ("import shop", "shop.run()", "", "import shop"),
        ("import os\nos.environ['A'] = 'b'\nimport shop", "shop.run()", "", "guards its import of shop"),
        ("import env\nimport shop", "shop.run()", "", "shop may be imported before test_m.py:2"),
        ("import shop", "shop.run()", "import os\nos.environ['A'] = 'b'", "imported before common.py:2"),
        ("from shop.data import beside", "beside()", "", "uses beside()"),
        ("from shop.old import deprecated", "deprecated()", "", "from shop.old import deprecated"),
        ("import numpy as np", "self.fit('y ~ np.log(x)')", "", "A string in test_a may read np"),
        ("", "print('\u2192')", "# coding: latin-1", "saved as iso-8859-1"),
        ("from numpy import *", "sum([[1]])", "", "sum means something else"),
        ("from shop.arrays import *", "sum([[1]])", "", "sum means something else"),
        ("", "sum([1])", "from numpy import *", "sum means something else"),
        ("import shop\nfrom numpy import *", "shop.run(sum([[1]]))", "from numpy import *", "import shop"),
        ("import shop\nfrom numpy import *", "shop.run(len([1]))", "", "import shop"),
        ("", "def inner(x: int): ...", LAZY, "would not be evaluated"),
        ("import shop\n@patch('test_m.shop')\ndef other(): ...", "shop.run()", "", "shop is patched"),
        ("", "with self.raises(AssertionError, match='1 == 2'): assert 1 == 2", "", "message would differ"),
    ],
)
def test_moving_a_method(root, head, body, home, expected):
    assert expected in verdict(root, head, body, home)


@pytest.mark.parametrize(
    ("head", "decorator"),
    [("", "@pytest.mark.skipif('SLOW', reason='')"), ("pytestmark = [pytest.mark.xfail(condition='SLOW')]", "")],
)
def test_a_string_condition_reads_the_globals_of_the_test(root, head, decorator):
    found = verdict(root, f"import pytest\nSLOW = True\n{head}", "pass", decorator=decorator)
    assert found == "SLOW means something else in common.py"


def test_a_new_module_keeps_annotations_lazy(root):
    project = open_index(root, {"test_m.py": f"{LAZY}def test_a():\n    def inner(x: int | None): ...\n"})
    needed = imports_for(project, [(project.suite.tests[0].function, True)], support_module(project, "", "mixins"), 1)
    assert [item.code for item in needed] == [LAZY.strip()]


def test_a_top_level_name_is_free_for_one_folder_at_most(root):
    files = dict.fromkeys(["t/unit/test_a.py", "t/api/test_b.py", "x/api/test_c.py"], PLAIN)
    project = open_index(root, files | {".gitignore": "t_*.py", "t/test_d.py": PLAIN})
    wanted = [("t/unit", "mixins"), ("t/unit", "unit_mixins"), ("t/api", "api_mixins"), ("", "mixins"), ("", "json")]
    free = [item for item in [*wanted, ("t", "t_mixins")] if support_module(project, *item)]
    assert free == [("t/unit", "unit_mixins"), ("", "mixins")]


@pytest.mark.parametrize(
    ("files", "path", "doubt"),
    [
        ({"pytest.ini": ""}, "mixins", ""),
        ({"pytest.ini": "[pytest]\naddopts = --import-mode importlib"}, None, ""),
        ({"pytest.ini": "[pytest]\naddopts = --import-mode=importlib\npythonpath = tests"}, "mixins", ""),
        ({"pytest.ini": "", "tests/__init__.py": ""}, ".mixins", ""),
        ({"tests/__init__.py": ""}, "tests.mixins", ""),
        ({}, "mixins", "python -m unittest tests.test_m"),
        ({"tests/test_n.py": "from tests.util import x", "tests/util.py": ""}, "tests.mixins", ""),
    ],
)
def test_every_runner_can_import_a_new_module(root, files, path, doubt):
    project = open_index(root, files | {"tests/test_m.py": PLAIN})
    importer, home = project.files.load("tests/test_m.py"), support_module(project, "tests", "mixins")
    assert import_path(project, importer, home.path) == path
    assert [item.note.split("`")[1] for item in move_doubts(project, [], home, [importer])] == (
        [doubt] if doubt else []
    )


TRIED = "try:\n    import pytest\nexcept ImportError:\n    {}\n"
SKIPPED = "import pytest\n\npytest.importorskip('shop')\nfrom shop import a\n"


@pytest.mark.parametrize(
    ("before", "name", "code", "after"),
    [
        ("", "tests.marks.require_gpu", "require_gpu", "from tests.marks import require_gpu\n"),
        (
            "from .marks import slow\n",
            "tests.marks.require_gpu",
            "require_gpu",
            "from .marks import require_gpu, slow\n",
        ),
        ("from tests import marks as m\n", "tests.marks.require_gpu", "m.require_gpu", None),
        ("import unittest\n", "unittest.mock.patch", "mock.patch", "import unittest\nfrom unittest import mock\n"),
        ("import numpy as np\n", "numpy.testing.assert_equal", "np.testing.assert_equal", None),
        ("", "os.environ.get", "os.environ.get", "import os\n"),
        (
            "import typing\n\nif typing.TYPE_CHECKING:\n    import pytest\n",
            "pytest.skip",
            "pytest.skip",
            "import pytest\n",
        ),
        (TRIED.format("raise"), "pytest.skip", "pytest.skip", None),
        (SKIPPED, "shop.b", "b", SKIPPED.replace("import a", "import a, b")),
    ],
)
def test_spelling_a_name(root, before, name, code, after):
    marks = {"tests/__init__.py": "", "tests/marks.py": "def require_gpu(): ...\ndef slow(): ...\n", **LIBRARY}
    project = open_index(root, marks | {"tests/test_m.py": f"{before}\n\n{PLAIN}"})
    test = project.suite.tests[0].function
    operation, draft = import_name(project, test, test.node.end_lineno, name), Draft(project)
    operation.edit(draft)
    assert (operation.code, operation.concerns) == (code, ())
    assert [source.text for source in render(project, [draft], Layout()).values()] == (
        [f"{after}\n\n{PLAIN}"] if after else []
    )


@pytest.mark.parametrize(
    ("head", "name", "message"),
    [
        (TRIED.format("pytest = None"), "pytest.skip", "written to run without pytest"),
        ("if WINDOWS:\n    import pytest\n", "pytest.skip", "written to run without pytest"),
        ("", "test_cycle.helper", "test_cycle.py imports test_m.py"),
    ],
)
def test_an_import_that_may_fail(root, head, name, message):
    project = open_index(root, {"test_m.py": head + PLAIN, "test_cycle.py": "import test_m\ndef helper(): ..."})
    test = project.suite.tests[0].function
    assert message in str(import_name(project, test, test.node.end_lineno, name).concerns)


@pytest.mark.skipif(sys.version_info < (3, 14), reason="template strings are new in Python 3.14")
def test_a_template_string_is_text(root):
    code = "".join(f"def test_{word}():\n    assert render(t'{word} {{NAME}}', 1)\n" for word in ("a", "b"))
    first, second = (fingerprint(test.function) for test in open_index(root, {"test_m.py": code}).suite.tests)
    assert first.shape != second.shape
    assert first.values == second.values
