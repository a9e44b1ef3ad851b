"""The examples of docs/write-a-rule.md work, and the API is what that page lists."""

import inspect
import re
import runpy
import sys

import pytest

import codemods.api
import codemods.testing
from codemods.api import Suite
from codemods.plan.opening import open_project
from codemods.workspace.snapshot import Workspace
from tests.support import REPOSITORY, invoke, read, write

PAGE = (REPOSITORY / "docs/write-a-rule.md").read_text(encoding="utf-8")
PLUGINS = {hit[2]: hit[1] for hit in re.finditer(r"^```python\n(# (\S+)\n.*?)^```", PAGE, re.MULTILINE | re.DOTALL)}
SETTINGS = "\n".join(re.findall(r"^```toml\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL))

# These were released, with these parameters. A name may be added here, and never removed.
STABLE = {
    "rule": "name effect title unsafe safe_because kinds reasons whole_suite default needs deletes_comments "
    "renames_tests closing_line",
    "File": "path tree suite is_test_code has_pytest rewrites_asserts skip(statement,reason) "
    "find(pattern) nodes(kind) calls(names) refers_to(node,names) "
    "qualified_name(node) definition(node) ancestors(node) block(statement) code(node) comments(node) "
    "replace(node,code,imports,inner,holes) remove(node) insert_before(node,code,imports,holes) "
    "insert_after(node,code,imports,holes) decorate(node,code,imports,holes) "
    "binds(name,node) literal(text) room(node) replace_name(node,name) request_fixture(node,name) register_asserts "
    "is_collected is_collected_by_pytest hooks move_out(statement) "
    "change(node,title,operations,kind,unsafe,revived,names,rename) decline(node,reason,message,suspect)",
    "Match": "node replace(code,imports)",
    "Suite": "stray_files search(pattern) "
    "files file(path) tests definition(qualified_name) is_test_name(name,owner) is_test_class_name(name)",
    "Definition": "name qualified_name file node owner is_test is_fixture makes_checks test_ids bases "
    "external_bases mro subclasses member(name) uses() rename(name) visible_fixtures is_mentioned",
    "Line": "path number text",
    "Use": "file node",
    "Comment": "text line is_pragma",
}


@pytest.fixture
def samples(root):
    write(root, {"test_a.py": "def test_a():  # why\n    print(test_a)\n", "run.sh": "pytest\n"})
    suite = Suite(open_project(Workspace([root])))
    [file], [test] = suite.files, suite.tests
    found = [suite, file, test, file.find("print($_)")[0], test.uses()[0], file.comments(test.node)[0]]
    return {type(item).__name__: item for item in [*found, *suite.search("pytest")]}


def members(name, samples):
    if name == "rule":
        return set(inspect.signature(codemods.api.rule).parameters)
    hidden = set(dir(tuple))
    return {member for member in set(dir(samples[name])) - hidden if not member.startswith("_")}


def test_no_public_name_goes(samples):
    assert {*STABLE, "Effect", "Finding", "Operation", "Rule"} <= set(codemods.api.__all__) <= set(vars(codemods.api))
    assert {"SAME", "SKIPS", "STRICTER"} <= codemods.api.Effect.__members__.keys()
    helper = inspect.signature(codemods.testing.assert_rewrites)
    assert list(helper.parameters)[:5] == ["rule", "before", "after", "options", "declined"]
    assert (REPOSITORY / "codemods/py.typed").exists()
    for name, promised in STABLE.items():
        for member, parameters in re.findall(r"(\w+)(?:\(([\w,]*)\))?", promised):
            assert member in members(name, samples), f"{name}.{member}"
            if parameters:
                signature = inspect.signature(getattr(samples[name], member))
                assert [key for key in signature.parameters if key in parameters.split(",")] == parameters.split(",")


def test_the_page_lists_exactly_what_is_public(samples):
    for name in codemods.api.__all__:
        assert f"`{name}`" in PAGE
    for name in STABLE:
        section = PAGE.partition(f"### `{name}`\n")[2].partition("\n##")[0]
        assert set(re.findall(r"^\| `(\w+)", section, re.MULTILINE)) == members(name, samples)


def applied(root, files, *arguments):
    write(root, {**PLUGINS, "pyproject.toml": SETTINGS, "tests/__init__.py": "", **files})
    result = invoke(root, "apply", "tests", *arguments)
    assert (result.exit_code, result.stderr) == (0, "")
    return {path: read(root)[path].decode() for path in files}


def test_the_patterns(root):
    before = (
        "import unittest as ut\n\nfrom torch import cuda\n\n\nclass TestA(ut.TestCase):\n"
        '    @ut.skipIf(not cuda.is_available(), "no GPU")\n    def test_a(self):\n'
        "        with self.assertRaises(KeyError) as caught:\n            {}[1]\n"
        '        self.assertRegex(str(caught.exception), "1")\n'
    )
    files = {"tests/marks.py": "require_gpu = object()\n", "tests/test_a.py": before}
    assert applied(root, files, "-t", "require-gpu", "-t", "raises-regex")["tests/test_a.py"] == (
        "import unittest as ut\n\nfrom tests.marks import require_gpu\n\n\nclass TestA(ut.TestCase):\n"
        "    @require_gpu\n    def test_a(self):\n"
        '        with self.assertRaisesRegex(KeyError, "1"):\n            {}[1]\n'
    )


def test_the_python_rule_passes_its_own_tests(tmp_path, monkeypatch):
    write(tmp_path, PLUGINS)
    monkeypatch.syspath_prepend(tmp_path)
    tests = [value for name, value in runpy.run_path(tmp_path / "test_rules.py").items() if name.startswith("test_")]
    del sys.modules["rules"]
    assert len(tests) == 2
    for test in tests:
        test()
    assert len(PLUGINS["rules.py"].splitlines()) < 40


def test_the_mark_gets_a_name(root):
    mark = 'pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX")'
    test = f"import sys\n\nimport pytest\n\n\n@{mark}\ndef test_a():\n    pass\n"
    write(root, {"tests/test_b.py": "from tests.common import helper\n\n\ndef test_b():\n    helper()\n"})
    files = {"tests/common.py": "def helper():\n    pass\n", "tests/test_a.py": test}
    assert applied(root, files, "--plugin", "name_mark.py", "-t", "posix-only") == {
        "tests/common.py": f"import sys\n\nimport pytest\n\n\ndef helper():\n    pass\n\n\nposix_only = {mark}\n",
        "tests/test_a.py": "from tests.common import posix_only\n\n\n@posix_only\ndef test_a():\n    pass\n",
    }


def test_the_helper_is_renamed_as_the_options_say(root):
    files = {
        "tests/base.py": "class Base:\n    def check(self):\n        assert self\n",
        "tests/test_a.py": "from tests.base import Base\n\n\nclass TestA(Base):\n    def check(self):\n"
        "        super().check()\n\n    def test_a(self):\n        self.check()\n",
    }
    after = applied(root, files, "--plugin", "rename_helper.py", "-t", "rename-helper")
    assert after == {path: text.replace("check", "assert_sorted") for path, text in files.items()}


def test_the_libcst_codemod_changes_only_its_own_lines(root):
    kept = b"# coding: latin-1\r\nimport sys\r\n\r\n\r\ndef test_a():\r\n    try:\r\n        sys.exit('\xe9')\r\n"
    kept += b"    except SystemExit :\r\n        pass"
    write(root, {**PLUGINS, "test_a.py": kept.replace(b"import sys", b"import os\r\nimport sys")})
    invoke(root, "apply", "test_a.py", "--plugin", "libcst_rules.py", "-t", "no-unused-imports")
    assert read(root)["test_a.py"] == kept
