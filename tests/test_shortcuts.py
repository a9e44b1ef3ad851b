"""Each shortcut that saves time or memory gives what the plain way gives."""

import ast
import contextlib
import inspect
import io
import textwrap
import tokenize
import unittest
from collections import Counter
from itertools import filterfalse, pairwise
from operator import attrgetter
from random import Random

import pytest

from codemods.clones.fingerprint import fingerprint
from codemods.edits import matching_lines
from codemods.edits.formatter import Rewrite, keep_formatted
from codemods.edits.imports_added import parse_imports
from codemods.index import attributes, files, known, mentions, readings, syntax
from codemods.index.module import Module
from codemods.index.patched_globals import is_rebound
from codemods.index.patches import is_patched_in
from codemods.index.skeletons import parse_for_skeletons
from codemods.operations.add_attribute import is_free_attribute
from codemods.plan import opening
from codemods.plan.opening import open_project
from codemods.workspace import tokens
from codemods.workspace.snapshot import Workspace
from codemods.workspace.source import SourceFile, split_lines
from codemods.workspace.style import Style
from tests.support import FIXTURES, findings, invoke, read, write
from tests.support.cases import all_cases

METHOD = "class A:\n    @mark\n    def f(self, a=1):\n        x = 'é'; y = [x,\n  a]\n        return y\n"
ODD_FILES = {
    "plain": METHOD.encode(),
    "CRLF": METHOD.replace("\n", "\r\n").encode(),
    "CR": METHOD.replace("\n", "\r").encode(),
    "tabs": METHOD.replace("    ", "\t").encode(),
    "Latin-1": b"# coding: latin-1\n" + METHOD.encode("latin-1"),
    "BOM": b"\xef\xbb\xbfdef f():\n    a()\n    b()",
    "form feeds": b"\x0cdef f():\n\x0c    a()\n\x0c\n    b()\n",
    "a backslash at its end": b"def f():\n    a()\n    b() \\\n\nx = 1\n",
    "a backslash at its start": b"def f(): \\\na(); \\\n b();\n",
    "a string at its end": b"class A:\n  def f(self):\n    a\n    b = '''\n\xc3\xa9'''  # why\n  x = 1",
    "a bracket at the margin": b"def f():\n    return [\n]\n",
    "a byte that is no UTF-8": b"def f():\n    a()  # \xe9\n    b()\n",
    "nested": b"if x:\n  class A:\n    class B:\n      def f(self):\n        a()\n        b()\nelse:\n  c\n",
}


def module_of(text):
    return Module(SourceFile("test_m.py", text.encode()))


def with_skeleton(source):
    return Module(source, parse_for_skeletons({source.path: source.data})[source.path].bodies)


def with_bodies_set_aside(source):
    module = Module(source)
    module.set_bodies_aside()
    return module


@pytest.mark.parametrize("load", [with_bodies_set_aside, with_skeleton])
@pytest.mark.parametrize("data", ODD_FILES.values(), ids=ODD_FILES)
def test_a_body_that_was_left_out_comes_back_as_it_was(data, load):
    source = SourceFile("test_m.py", data)
    module = load(source)
    [function] = module.all_functions
    assert function.for_a_glance().body and "body" not in vars(function.node)
    assert ast.dump(module.node, include_attributes=True) == ast.dump(source.parse(), include_attributes=True)
    assert function.for_a_glance() is function


@pytest.mark.parametrize("library", [ast, contextlib, tokenize, unittest.case], ids=attrgetter("__name__"))
def test_a_skeleton_gives_the_tree_and_the_sketches_that_a_whole_parse_does(library):
    source = SourceFile.from_text(
        inspect.getsource(library) + "def a(): b(); \\\n c()\ndef d():\n @e\n def f(): pass\n"
    )
    whole, quick = Module(source), with_skeleton(source)
    assert any("body" not in vars(function.node) for function in quick.all_functions)
    assert [item.sketch for item in quick.all_functions] == [item.sketch for item in whole.all_functions]
    assert ast.dump(quick.node, include_attributes=True) == ast.dump(whole.node, include_attributes=True)


@pytest.mark.parametrize("case", all_cases()[::3], ids=lambda case: f"{case.transform}/{case.folder.name}")
def test_a_fixture_is_rewritten_alike_as_part_of_a_large_suite(case, tmp_path, monkeypatch):
    root = case.copy_to(tmp_path / "suite")
    whole = findings(root, "-t", case.transform, "--no-cache") if not case.args else None
    monkeypatch.setattr(files, "_MOST_KEPT_WHOLE", 0)
    monkeypatch.setattr(opening, "_from_workers", lambda jobs, progress, files: parse_for_skeletons(files))
    assert case.args or findings(root, "-t", case.transform, "--no-cache") == whole
    invoke(root, *case.command)
    assert read(root) == case.expected


def test_a_body_stays_aside_when_only_its_decorator_is_searched():
    module = module_of(METHOD)
    module.set_bodies_aside()
    assert [mention.line for mention in mentions.mentions(module, "mark")] == [2]
    assert "body" not in vars(module.all_functions[0].node)


@pytest.mark.parametrize("source", [ast, textwrap, tokenize, syntax], ids=attrgetter("__name__"))
def test_the_table_of_children_agrees_with_the_fields(source):
    for node in ast.walk(ast.parse(inspect.getsource(source) + "\n{**a, b: c}")):
        expected = [child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr_context)]
        assert syntax.children(node) == expected


def test_what_an_asynchronous_test_case_offers_is_known():
    names = [name for name in dir(unittest.IsolatedAsyncioTestCase) if not name.startswith("_")]
    assert all(map(known.is_of_test_case, names))


def test_a_method_that_only_names_attributes_touches_what_a_full_reading_shows():
    project = open_project(Workspace([FIXTURES / "merge-classes"]))
    methods = [item for module in project.files.modules for item in module.all_functions if item.receiver]
    quick = {method: attributes._attributes_only(method, method.receiver) for method in methods}
    assert None in quick.values() and any(quick.values())
    for method, touched in quick.items():
        assert touched in (None, attributes._through(project, method, {method.receiver}, 0))


def test_a_module_that_imports_from_another_may_patch_it_too(root):
    user = "from test_shop import LIMIT, SIZE\ndef test():\n    patch('test_shop.LIMIT')\n"
    write(root, {"test_shop.py": "LIMIT = SIZE = 1\n", "test_user.py": user})
    project = open_project(Workspace([root]))
    shop = project.files.load("test_shop.py")
    assert is_rebound(project, shop, "LIMIT")
    assert not is_rebound(project, shop, "SIZE")


def test_a_function_that_is_passed_over_reads_nothing_of_a_test():
    project = open_project(Workspace([FIXTURES / "parametrize"]))
    functions = [function for module in project.files.modules for function in module.all_functions]
    passed_over = list(filterfalse(readings._may_read_without_a_handle, functions))
    assert 0 < len(passed_over) < len(functions)
    for function in passed_over:
        reader = readings._Reader(project, function, frozenset(), 0)
        assert not [reading for node in function.nodes for reading in reader.at(node)]


def test_functions_with_one_text_differ_where_their_modules_do():
    text = "def test(rows):\n    assert [size for size in rows] == size\n"
    local, shadowing = (module_of(header + text).functions[0] for header in ("", "size = 1\n"))
    assert local.text_memo is shadowing.text_memo
    assert fingerprint(local) != fingerprint(shadowing)


@pytest.mark.parametrize(
    ("one", "other"), [("1", "1.0"), ("1e999", "inf"), ("a[:b]", "a[b:]"), ("f(a, b=c)", "f(a, c=b)"), ("'a'", "a")]
)
def test_different_code_has_a_different_structure(one, other):
    first, same, second = (syntax.structure(ast.parse(code)) for code in (one, f"( {one} )", other))
    assert first == same != second


@pytest.mark.parametrize("seed", range(20))
def test_the_pattern_finds_the_comments_and_strings_that_the_tokenizer_does(seed):
    pieces = [
        *['"#"', "'\\''", 'r"\\""', '"a\\\n#b"', '"""\n# no\n"a"\\"""\n"""', "'''\"\"\"\n'''", '""', 'f"{1:#x}"'],
        *["# it's\n", '# """\n', "#\x0c\u2028 é\n", "\n"],
    ]
    random = Random(seed)
    text = "x = (" + " ".join(random.choices(pieces, k=30)) + ")  # end"
    lines = split_lines(text.replace("\n", random.choice(["\n", "\r\n", "\r"])))
    assert tokens.by_pattern(lines) == tokens.by_tokenizer(lines)


@pytest.mark.parametrize(
    "statement",
    [
        "shop.LIMIT = 1",
        "shop.LIMIT += 1",
        "shop.LIMIT: int = 1",
        "shop.LIMIT, b = 1, 2",
        "(\n        shop.LIMIT,\n        b,\n    ) = 1, 2",
        "(\n        shop.LIMIT\n    ) = 1",
        "del shop.LIMIT, b",
        "for shop.LIMIT in rows: pass",
        "with f() as shop.LIMIT, g(): pass",
        "LIMIT[0] = 1",
        "del LIMIT[0]",
        "(LIMIT\n        .append(1))",
        "global LIMIT",
        "globals()['LIMIT'] = 1",
        "vars(shop)['LIMIT'] = 1",
        "use('shop.LIMIT', 1)",
        "mock.patch.object(shop,\n        'LIMIT', 1)",
        "mock.patch.multiple(shop, LIMIT=1)",
        "monkeypatch.setitem(LIMIT, 'a', 1)",
        "globals().update(LIMIT=1)",
        "vars(shop).update({'LIMIT': 1})",
        "shop.__dict__.pop('LIMIT')",
        "shop.__dict__ |= {'LIMIT': 1}",
        "globals()['LIMIT'].append(1)",
        "LIMIT['a']['b'] = 1",
        "LIMIT['a'].append(1)",
        "LIMIT.__setitem__('a', 1)",
        "LIMIT.appendleft(1)",
        "del(shop.LIMIT)",
        "(shop.  # why\n        LIMIT) = 1",
        "(LIMIT  # why\n        .append(1))",
    ],
)
def test_no_way_of_changing_a_name_is_passed_over(statement):
    words = [token.string for token in tokenize.generate_tokens(io.StringIO(statement).readline)]
    words = [word for word in words if word.strip() and word[0] != "#"]
    for spelled in statement, " ".join(words), "\t".join(words), "\\\n".join(words):
        assert is_patched_in(module_of(f"def test():\n    {spelled}\n"), "LIMIT"), spelled


@pytest.mark.parametrize(
    "statement",
    ["x = f(shop.LIMIT, LIMIT[0], 'LIMIT')", "x[LIMIT] = 1", "x[LIMIT[0]].append(1)", "x.update(LIMIT=1)"],
)
def test_reading_a_name_does_not_change_it(statement):
    assert not is_patched_in(module_of(f"def test():\n    {statement}\n"), "LIMIT")


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("import a\ndef f():\n    import b\n", 1),
        ("import a\ndef f(): pass\nimport b\n", 2),
        ("import a\ndef f(): pass\nif x:\n    import b\n", 2),
        ("import a\ndef f(): pass\rimport b\n", 2),
        ('import a\n"""\ndef is a word\n"""\nimport b\n', 2),
    ],
)
def test_a_partial_tree_has_all_imports_of_the_module(text, count):
    tree = parse_imports(SourceFile.from_text(text))
    assert sum(isinstance(node, ast.Import) for node in syntax.statements(tree.body)) == count


@pytest.mark.parametrize("seed", range(10))
def test_a_long_file_that_is_compared_in_pieces_gives_the_new_one(seed, monkeypatch):
    monkeypatch.setattr(matching_lines, "_LONG", 0)
    random = Random(seed)
    old = [random.choice(["", "pass", f"line {number}"]) for number in range(200)]
    new = [line for line in old[:150] if random.random() < 0.9]
    new[20:20] = [*old[180:], "", "new"]
    opcodes = matching_lines.LineMatcher(old, new).get_opcodes()
    rebuilt = [line for tag, i, j, k, m in opcodes for line in (old[i:j] if tag == "equal" else new[k:m])]
    assert rebuilt == new
    assert [line for _, i, j, _, _ in opcodes for line in old[i:j]] == old
    assert sum(j - i for tag, i, j, _, _ in opcodes if tag == "equal") > 100
    assert all(first[0] != second[0] for first, second in pairwise(opcodes))


def test_a_long_file_without_a_unique_line_is_cut_into_short_pieces(monkeypatch):
    monkeypatch.setattr(matching_lines, "_LONG", 50)
    new = [line for number in range(100) for line in (f"def test_{number}():", "    pass")]
    old = [line for number in range(100) for line in (f"def test_{number}():", "    pass") * 2]
    assert max(later[0] - earlier[0] for earlier, later in pairwise(matching_lines._cuts(old, new))) <= 4
    assert sum(block.size for block in matching_lines.LineMatcher(old, new).get_matching_blocks()) == len(new)


def test_a_long_module_gives_the_mentions_that_a_walk_does(monkeypatch):
    filler = "".join(f"    a{number} = {number}\n" for number in range(100))
    own = "    @mark(size)\n    def f(self): return self.size\n    b = 1; c = size; sizes = 'm.size'\n"
    text = f"{textwrap.dedent(filler)}@size\nclass A(size):\n{filler}{own}{filler}"
    found = [(item.line, type(item.node)) for item in mentions.mentions(module_of(text), "size")]
    monkeypatch.setattr(mentions, "_MANY_DEFINITIONS", 0)
    assert [(item.line, type(item.node)) for item in mentions.mentions(module_of(text), "size")] == found
    nodes = ast.walk(ast.parse(text))
    walked = [node for node in nodes if syntax.last_name(node) == "size" or syntax.string_value(node) == "m.size"]
    assert Counter(found) == Counter((node.lineno, type(node)) for node in walked)


@pytest.mark.parametrize("seed", range(10))
def test_families_and_dispatch_agree_with_pythons_own_lookup(root, seed):
    random, text, classes = Random(seed), "", {}
    for number in range(25):
        bases = ", ".join(random.sample(sorted(classes), min(len(classes), random.choice([0, 1, 1, 1, 2]))))
        code = f"class C{number}({bases}):\n    {random.choice(['pass', 'pass', 'def f(self): pass'])}\n"
        with contextlib.suppress(TypeError):  # Python refuses some orders of bases.
            exec(code, {}, classes)
            text += code
    write(root, {"test_m.py": text})
    project, has_methods = open_project(Workspace([root])), attrgetter("functions")
    for cls in project.files.load("test_m.py").classes:
        own = classes[cls.name]
        heirs = [heir for heir in classes.values() if issubclass(heir, own)]
        family = {base.__name__ for heir in heirs for base in heir.__mro__[:-1]}
        assert {relative.name for relative in project.hierarchy.family(cls)} == family
        with_f = [base.__name__ for base in own.__mro__ if "f" in vars(base)]
        assert [base.name for base in project.hierarchy.lineage_where(cls, has_methods)] == with_f
        for where, relatives in {"descendants_where": "descendants", "family_where": "family"}.items():
            expected = list(filter(has_methods, getattr(project.hierarchy, relatives)(cls)))
            assert getattr(project.hierarchy, where)(cls, has_methods) == expected
        for through_super, holders in {False: heirs, True: [super(own, heir) for heir in heirs]}.items():
            found = project.hierarchy.dispatch(cls, "f", through_super=through_super)
            assert {item.qualname for item in found} == {item.f.__qualname__ for item in holders if hasattr(item, "f")}


def test_a_file_that_ruff_cannot_read_does_not_affect_the_others():
    def rewrite(path, old):
        return Rewrite(SourceFile(path, old), SourceFile(path, old + b"y = ( 2 )\n"), Style(88, '"', "    "))

    kept = keep_formatted([rewrite("bad.py", b"x = (\n"), rewrite("ok.py", b"x = 1\n"), rewrite("own.py", b"x=1\n")])
    assert {path: source.data for path, source in kept.items()} == {"ok.py": b"x = 1\ny = 2\n"}


@pytest.mark.parametrize(
    "alias", ["from unittest import SkipTest as Omit", "from unittest import skip as Omit", "Omit = unittest.SkipTest"]
)
def test_a_skip_under_another_name_is_not_passed_over(root, alias):
    test = "class T(unittest.TestCase):\n    def test_a(self):\n        return Omit('later')\n"
    write(root, {"test_m.py": f"import unittest\n{alias}\n\n\n{test}"})
    assert [change["kind"] for change in findings(root, "--unsafe")["changes"]] == ["unraised-skip"]


@pytest.mark.parametrize(
    "statement", ["Case.size = 1", "print(m.Case.size)", "(Case.  # why\n        size)", "setattr(Case, 'size', 1)"]
)
def test_no_way_of_reaching_a_class_attribute_is_passed_over(root, statement):
    words = [token.string for token in tokenize.generate_tokens(io.StringIO(statement).readline)]
    words = [word for word in words if word.strip() and word[0] != "#"]
    for spelled in statement, " ".join(words), "\\\n".join(words):
        user = (
            f"import test_m as m\nfrom test_m import Case\ndef test(self):\n    weight = self.weight\n    {spelled}\n"
        )
        write(root, {"test_m.py": "class Case: pass\n", "test_user.py": user})
        project = open_project(Workspace([root]))
        holders = project.files.load("test_m.py").classes
        assert not is_free_attribute(project, holders, "size"), spelled
        assert is_free_attribute(project, holders, "weight")


@pytest.mark.parametrize("seed", range(10))
def test_mentions_are_found_in_any_statement_of_a_body(seed):
    random = Random(seed)
    statements = ["a = size", "b = 1", "c = 1; d = size; e = size", "f(1,\n  size,\n  2)", "@size\ndef g(): pass"]
    body = "\n".join(random.choices(statements, k=15))
    text = f"{body}\ndef f(a=size) -> size:\n{textwrap.indent(body, '    ')}\n{body}\n"
    module = module_of(text)
    walked = [node for node in ast.walk(module.node) if syntax.last_name(node) == "size"]
    assert Counter(item.node for item in mentions.mentions(module, "size")) == Counter(walked)


def test_an_edit_is_not_shown_as_a_move_to_its_twin():
    twin = [f"line {number}" for number in range(60)]
    old = ["head", *twin, *twin]
    new = ["head", *twin[:25], "one", *twin[26:59], "two", *twin]
    opcodes = matching_lines.LineMatcher(old, new).get_opcodes()
    changed = [(first, last) for tag, first, last, _, _ in opcodes if tag != "equal"]
    assert changed == [(26, 27), (60, 61)]
