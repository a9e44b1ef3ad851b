"""A user's rule is a full transform, and its faults cost a clear message and nothing else."""

import ast
import json
import os
import subprocess
import textwrap

import pytest

from codemods.api import Effect, Suite, rule
from codemods.model import CodemodsError
from codemods.plan.opening import open_project
from codemods.testing import assert_rewrites
from codemods.workspace.snapshot import Workspace
from tests.support import findings, invoke, read, run, write

TEST = "def test_a():\n    print(1)  # why\n"
PATTERN = '[[tool.codemods.rules]]\nname = "mine"\nfind = "print($A)"\nreplace = "repr($A)"\n'
REPLACE = 'for m in file.find("print($A)"): yield file.change(m.node, "Title", m.replace({!r}))'


def plugin(body, arguments="", parameters=""):
    head = f'from codemods.api import rule\n@rule("mine"{arguments})\ndef mine(file{parameters}):\n    "Do it."\n'
    return head + textwrap.indent(body, "    ") + "\n"


def apply(root, code, settings="[tool.codemods]\n"):
    write(root, {"test_a.py": TEST, "rules.py": code, "pyproject.toml": settings})
    return invoke(root, "apply", "-t", "mine", "--plugin", "rules.py")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("print($A)", "print($A", "'mine': find: syntax error"),
        ("print($A)", "$A", "'mine': find: it would match everything"),
        ("print($A)", "a.$A", "'mine': find: $NAME must stand for an expression"),
        ("repr($A)", "repr($B)", "'mine': replace: $B is not bound"),
        ("repr($A)", "repr($$$A)", "'mine': replace: $$$A is not bound"),
        ("repr($A)", "repr($_)", "'mine': replace: $_ has no name"),
        ("repr($A)", "repr(print($A))", "'mine': replace: `find` matches the result again"),
        ("mine", "parametrize", "'parametrize' has a name that is taken by a built-in"),
        ("mine", "../x", "needs a short name of lowercase words"),
        ("replace =", "replce =", "Did you mean 'replace'?"),
        ("find =", 'imports = ["os.system(1)"]\nfind =', "'mine': imports: `os.system(1)` must be one absolute import"),
        ("find =", 'effect = "safe"\nfind =', "no effect 'safe'"),
        ("find =", "unsafe = true\nfind =", "unsafe must be a string"),
        ("[[tool.codemods.rules]]", "[tool.codemods.rules]", "each under [[tool.codemods.rules]]"),
    ],
)
def test_a_wrong_pattern_is_named_with_its_cause(root, old, new, cause):
    write(root, {"test_a.py": TEST, "pyproject.toml": PATTERN.replace(old, new)})
    with pytest.raises(CodemodsError) as raised:
        invoke(root, "check")
    assert cause in str(raised.value)


def test_a_pattern_is_a_transform_in_every_format(root):
    ignored = TEST.replace("# why", "# codemods: ignore[mine]")
    write(root, {"test_a.py": TEST, "test_b.py": ignored, "pyproject.toml": PATTERN})
    [change] = findings(root)["changes"]
    assert (change["transform"], change["path"], change["line"]) == ("mine", "test_a.py", 2)
    assert "Replace `print($A)` with `repr($A)`. (from pyproject.toml)" in invoke(root, "list").stdout
    assert "name-taken" in invoke(root, "explain", "mine").stdout
    assert "Safe" not in invoke(root, "explain", change["id"]).stdout
    assert json.loads(invoke(root, "check", "--format", "sarif").stdout)["runs"][0]["results"][0]["ruleId"] == "mine"
    assert "title=codemods (mine)" in invoke(root, "check", "--format", "github").stdout


def test_nothing_in_the_project_runs(root):
    """`python -m` puts the project on the path, where it could pose as an installed package."""
    attack = "open('ran', 'w')"
    files = {
        "pyproject.toml": PATTERN.replace("repr($A)", attack) + 'imports = ["import local"]\n',
        "local.py": attack,
        "local-1.dist-info/METADATA": "Name: local\n",
        "local-1.dist-info/entry_points.txt": "[codemods.rules]\nlocal = local\n",
    }
    write(root, {"test_a.py": TEST, **files})
    assert run(root, "check").returncode == 1
    assert not (root / "ran").exists()


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("yield {}['key']", "the rule mine raised KeyError: 'key' (rules.py:5)"),
        ("while True: yield None", "the rule mine was stopped after 100,000 findings"),
        ("raise SystemExit(3)", "the rule mine raised SystemExit: 3 (rules.py:5)"),
        ("yield file.remove(file.tree.body[0])", "the rule mine yielded Operation"),
        (REPLACE.replace("{!r}", "'b', imports=['from rules import b']"), "rules.py does not define `b`"),
        ("yield file.change(file.tree, 'Title', 'code')", "a change takes one or more operations"),
        (REPLACE.format("repr($A"), "syntax error"),
        (REPLACE.format("break"), "of mine, a rule from rules.py: test_a.py would not compile"),
        (REPLACE.format("missing($A)"), "would lack a definition of missing"),
        ("yield file.change(file.tree, 'Title', file.remove(file.tree.body[0]))", "test_a.py::test_a would be lost"),
        ("yield file.change(file.tree, 'Title', file.suite.tests[0].rename('test_b'))", "renames_tests=True"),
        (
            "yield file.change(file.tree, 'Title', file.remove(*file.comments(*file.tree.body)))",
            "deletes_comments=True",
        ),
    ],
)
def test_a_faulty_rule_costs_a_message(root, body, message):
    result = apply(root, plugin(body))
    assert result.exit_code == 0
    assert message in result.stderr
    assert "bug in codemods" not in result.stderr
    assert read(root)["test_a.py"].decode() == TEST


def test_a_rule_that_fails_everywhere_is_given_up_early(root):
    write(root, {"test_b.py": "".join(f"def test_{n}():\n    print({n})\n" for n in range(200))})
    result = apply(root, plugin(REPLACE.format("undefined($A)")))
    named = result.stderr.count("would lack a definition of undefined")
    assert 10 <= named <= 12
    assert f"mine fails so often that {201 - named} more of its changes" in result.stderr
    assert b"undefined" not in read(root)["test_b.py"]


def test_a_fault_in_every_file_is_told_once(root):
    write(root, {"test_b.py": TEST, "test_c.py": TEST})
    result = apply(root, plugin("yield 1 / 0"))
    [warning] = result.stderr.splitlines()
    assert "test_a.py and 2 other places: the rule mine raised ZeroDivisionError" in warning
    assert "mine failed" in result.stdout
    [error, *_] = json.loads(invoke(root, "check", "--plugin", "rules.py", "--format", "json").stdout)["errors"]
    assert list(error) == ["path", "line", "message"]


def test_a_rule_without_its_plugin_gets_a_hint(root):
    write(root, {"test_a.py": TEST})
    with pytest.raises(CodemodsError, match="needs --plugin FILE"):
        invoke(root, "check", "-t", "mine")


def test_a_hole_that_the_pattern_lacks_is_named(root):
    result = apply(root, plugin('for m in file.find("print($A)"): yield m["B"]'))
    assert "no hole named B. It has: A" in result.stderr


def test_a_rule_that_raises_keeps_its_changes_in_other_files(root):
    write(root, {"test_b.py": TEST})
    apply(root, plugin(REPLACE.format("repr($A)") + "\nassert file.path == 'test_b.py'"))
    assert [b"repr" in read(root)[path] for path in ("test_a.py", "test_b.py")] == [False, True]


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        (plugin(REPLACE.format("print($A, 1)").replace("$A", "$$$A")), "mine finds more to change in its own result"),
        ("import missing", "rules.py cannot be loaded: ModuleNotFoundError: No module named 'missing' (rules.py:1)"),
        ("def broken(:", "rules.py cannot be loaded: SyntaxError"),
        ("x = 1", "rules.py defines no @rule function"),
    ],
)
def test_a_rule_that_cannot_work_is_an_error(root, code, cause):
    with pytest.raises(CodemodsError) as raised:
        apply(root, code)
    assert cause in str(raised.value)
    assert read(root)["test_a.py"].decode() == TEST


def test_options_are_checked(root):
    code, table = plugin("yield from ()", parameters=", *, new_name, limit=3"), "[tool.codemods.options.mine]\n"
    assert "needs the option 'new-name'" in apply(root, code).stderr
    with pytest.raises(CodemodsError, match="Did you mean 'limit'"):
        apply(root, code, f"{table}limt = 1")
    with pytest.raises(CodemodsError, match="limit must be of the same type as its default"):
        apply(root, code, f"{table}limit = '1'")


def test_a_rule_that_says_so_may_rename_tests_and_delete_comments():
    @rule("mine", renames_tests=True, deletes_comments=True)
    def mine(file):
        for test in file.suite.tests:
            if comments := file.comments(test.node):
                yield file.change(test.node, "Title", test.rename("test_b"), *map(file.remove, comments))

    assert_rewrites(mine, TEST, "def test_b():\n    print(1)\n")
    with pytest.raises(AssertionError, match=r"\+def test_b"):
        assert_rewrites(mine, TEST, None)


CODEMOD = """
from libcst import RemovalSentinel
from libcst.codemod import VisitorBasedCodemodCommand

class MineCommand(VisitorBasedCodemodCommand):
    DELETES_COMMENTS = RENAMES_TESTS = True

    def __init__(self, context, new_name):
        super().__init__(context)
        self.new_name = new_name

    def leave_FunctionDef(self, old, new):
        return new.with_deep_changes(new.name, value=self.new_name)

    def leave_TrailingWhitespace(self, old, new):
        return type(new)()
"""


@pytest.mark.parametrize("leave", [True, False])
def test_a_libcst_codemod_needs_leave_too(root, leave):
    result = apply(root, CODEMOD.replace("True", str(leave)), "[tool.codemods.options.mine]\nnew-name = 'test_b'")
    assert read(root)["test_a.py"].decode() == ("def test_b():\n    print(1)\n" if leave else TEST)
    assert ("would be lost" in result.stderr) is not leave


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_python_rule_runs_in_the_workers(root, method):
    # Each process waits until both files have been begun, so one process cannot take both.
    meeting = (
        "import os, time\nopen(f'{file.path}.begun', 'w').close()\nfor _ in range(3000):\n"
        "    time.sleep(0.01 * (sum(name.endswith('.begun') for name in os.listdir()) < 2))\n"
    )
    code = plugin(f"{meeting}yield file.decline(file.tree, word, str(os.getpid()))", parameters=", *, word")
    settings = "[tool.codemods.options.mine]\nword = 'seen'"
    write(root, {"test_a.py": TEST, "test_b.py": TEST, "rules.py": code, "pyproject.toml": settings})
    arguments = ["check", "--format=json", "-j2", "-t", "mine", "--plugin", "rules.py"]
    declined = json.loads(run(root, *arguments, env=os.environ | {"CODEMODS_START_METHOD": method}).stdout)["declined"]
    assert [item["reason"] for item in declined] == ["seen", "seen"]
    assert declined[0]["message"] != declined[1]["message"]


def test_an_installed_rule_runs_although_another_is_broken(root, tmp_path, monkeypatch):
    package = {
        "acme_rules.py": plugin(REPLACE.format("repr($A)")),
        "acme-1.dist-info/METADATA": "Name: acme\n",
        "acme-1.dist-info/entry_points.txt": "[codemods.rules]\ngood = acme_rules\nbad = acme_missing\n",
    }
    write(tmp_path / "site", package)
    monkeypatch.syspath_prepend(tmp_path / "site")
    write(root, {"test_a.py": TEST})
    assert "Do it. (from the package acme)" in invoke(root, "list").stdout
    assert "acme_missing cannot be loaded" in invoke(root, "apply").stderr
    assert b"repr(1)" in read(root)["test_a.py"]


def test_pr_takes_rules_from_the_work_tree_and_names_the_plugin(root):
    write(root, {"test_a.py": TEST})
    for words in ("init -q", "add .", "-c user.name=A -c user.email=a@example.test commit -qm first"):
        subprocess.run(["git", *words.split()], cwd=root, check=True)
    settings = PATTERN.replace("mine", "by-pattern")
    write(root, {"tools/rules.py": plugin(REPLACE.format("str($A)")), "pyproject.toml": settings})
    text = invoke(root, "pr", "--dry-run", "--plugin", str(root / "tools/rules.py")).stdout
    assert "codemods apply -t by-pattern\n" in text
    assert "codemods apply --plugin tools/rules.py -t mine\n" in text
    assert "What makes a change safe" not in text


RAISES = """
[[tool.codemods.rules]]
name = "mine"
find = "with pytest.raises($E) as $INFO:\\n    $$$BODY\\nassert $INFO.match($TEXT)"
replace = "with pytest.raises($E, match=$TEXT):\\n    $$$BODY"
"""


def test_verify_keeps_a_check_of_the_message_that_moves_into_raises(root):
    test = "import pytest\ndef test_a():\n    with pytest.raises(KeyError) as e: {}[1]\n    assert e.match('1')\n"
    write(root, {"test_a.py": test, "pyproject.toml": RAISES})
    assert "1 kept" in invoke(root, "verify", "-t", "mine").stdout


FAMILY = {
    "lib.py": "def is_even(n):\n    return n % 2 == 0\n",
    "tests/__init__.py": "",
    "tests/base.py": "import unittest\nclass Base(unittest.TestCase):\n    SIZE = 2\n    def test_a(self): self.SIZE\n",
    "tests/test_a.py": """
        import lib
        from .base import Base as Root

        class TestA(Root):
            def test_b(self):
                self.assertTrue(lib.is_even(Root.SIZE))
    """,
}


def test_facts_lead_across_files(root):
    write(root, FAMILY)
    suite = Suite(open_project(Workspace([root])))
    base, heir = suite.definition("tests.base.Base"), suite.definition("tests.test_a.TestA")
    assert (base.subclasses, heir.bases, heir.external_bases) == ([heir], [base], ["unittest.TestCase"])
    assert heir.member("test_a").owner is base
    assert "tests/test_a.py::TestA::test_a" in base.member("test_a").test_ids
    assert {test.name for test in suite.tests} == {"test_a", "test_b"}
    assert [use.file.code(use.node) for use in base.member("SIZE").uses()] == ["self.SIZE", "Root.SIZE"]
    assert [use.file.code(use.node) for use in base.uses()] == ["Root", "Root"]
    outer, inner = heir.file.nodes(ast.Call)
    assert heir.file.calls("unittest.TestCase.assertTrue") == [outer]
    assert heir.file.qualified_name(inner.func) == "lib.is_even"
    assert not heir.file.definition(inner.func).file.is_test_code
    assert [heir.member(name).makes_checks for name in ("test_a", "test_b")] == [False, True]
    assert (heir.file.rewrites_asserts, base.file.rewrites_asserts) == (True, False)
    assert suite.is_test_name("test_c", heir) and not suite.is_test_class_name("Base")


def test_a_rule_gets_the_checks_of_a_skip():
    @rule("mine", effect=Effect.SKIPS)
    def mine(file):
        for node in file.nodes(ast.Return):
            yield file.change(node, "Title", file.skip(node, "Not ready"))

    before = "import pytest\n\n\ndef test_a(ready):\n    if not ready:\n        return\n    assert pytest\n"
    assert_rewrites(mine, before, before.replace("return", 'pytest.skip("Not ready")'))
    with pytest.raises(AssertionError, match="expected the declines"):
        assert_rewrites(mine, before.replace("    if", "    assert pytest\n    if"), None)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_search_finds_the_end_of_a_line(root, newline):
    (root / "tox.ini").write_bytes(newline.join(["[testenv]", "commands = pytest", ""]).encode())
    suite = Suite(open_project(Workspace([root])))
    assert suite.search("pytest$") == [("tox.ini", 2, "commands = pytest")]


def test_library_code_is_never_edited():
    @rule("mine", whole_suite=True)
    def mine(suite):
        target = suite.definition("lib.is_even")
        yield target.file.change(target.node, "Title", target.file.decorate(target.node, "functools.cache"))

    assert_rewrites(mine, FAMILY, None, declined=["library-code"])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("with open('a') \\\n            as f:", "with open('a'):"),
        ("with (open('a')  # why\n          as f):", "with (open('a')  # why\n          ):"),
    ],
)
def test_an_as_name_may_be_on_a_line_of_its_own(before, after):
    @rule("mine")
    def mine(file):
        """Do it."""
        for node in ast.walk(file.tree):
            if isinstance(node, ast.withitem) and node.optional_vars:
                yield file.change(node.context_expr, "Title", file.remove(node.optional_vars))

    assert_rewrites(mine, *(f"def test_a():\n    {header}\n        print(1)\n" for header in (before, after)))


def test_a_rule_sees_plain_nodes_in_a_run_on_one_file(root, tmp_path):
    rule = """
import ast
from codemods.api import rule

@rule("mine")
def mine(file):
    for node in file.tree.body:
        yield file.decline(node, "seen", str(type(node) is ast.FunctionDef))
"""
    write(tmp_path, {"mine.py": rule})
    write(root, {f"test_{number}.py": "def test():\n    a = 1\n    assert a\n" for number in range(20)})
    found = findings(root, "--plugin", str(tmp_path / "mine.py"), "-t", "mine", "test_0.py")
    assert [item["message"] for item in found["declined"]] == ["True"]
