"""A pattern finds what it names, and its replacement keeps comments, precedence and imports right."""

import ast
import random
import textwrap

import pytest

from codemods.api import rule
from codemods.edits.precedence import parenthesized, required_by
from codemods.testing import assert_rewrites
from codemods.user_rules.pattern_rules import pattern_rule


def pattern(find, replace, *imports):
    return pattern_rule({"name": "mine", "find": find, "replace": replace, "imports": list(imports)}, 1)


def in_test(body, head="from lib import f, g"):
    return f"{head}\n\n\ndef test_it(a, b, c):\n{textwrap.indent(textwrap.dedent(body).strip(), '    ')}\n    f, g\n"


BODIES = {
    "hole gets parentheses": ("f($A)", "$A * 2", "x = f(a + b)", "x = (a + b) * 2"),
    "result gets parentheses": ("f($A)", "$A + 1", "x = -f(a), f(b).real", "x = -(a + 1), (b + 1).real"),
    "same hole twice": ("f($A, $A)", "g($A)", "f(a.x, a . x)\nf(a, b)", "g(a.x)\nf(a, b)"),
    "constants by type": ("f(1)", "g()", "f(1.0), f(True), f(0x1)", "f(1.0), f(True), g()"),
    "a star is no expression": ("f($A)", "g($A, 1)", "f(*a), f(k=a), f(b)", "f(*a), f(k=a), g(b, 1)"),
    "nested": ("f($A)", "g($A, 1)", "f(f(a))", "g(g(a, 1), 1)"),
    "runs": ("f($$$R)", "g(0, $$$R, z=1)", "f(), f((a), *b, k=c)", "g(0, z=1), g(0, a, *b, k=c, z=1)"),
    "keywords in any order": ("f(k=$K, $$$R)", "g($K, $$$R)", "f(a, j=1, k=b)", "g(b, a, j=1)"),
    "run in a tuple": ("f($$$R)", "($$$R,)", "x = f(a), f(), f(a, b)", "x = (a,), (), (a, b)"),
    "generator": ("f($A)", "g(1, any($A))", "f(x for x in a)", "g(1, any(x for x in a))"),
    "words stay apart": ('"x"', "a", 'c = b if"x"else 1', "c = b if a else 1"),
    "dollar in a string": ("f($A)", 'g($A, "$A")', "f(a)", 'g(a, "$A")'),
    "shadowed": ("f($A)", "g($A)", "[f(a) for f in b], lambda f: f(a)", "[f(a) for f in b], lambda f: f(a)"),
    "arguments untouched": ("f($$$R)", "g($$$R)", "f(a,  # one\n  (b))", "g(a,  # one\n  (b))"),
    "comments in a run": (
        "f($$$R)",
        "g($$$R, z=1)",
        "f(\n    # above\n    a,  # one\n    k=b,  # two\n)",
        "g(\n    # above\n    a,  # one\n    k=b,  # two\n    z=1,\n)",
    ),
    "a comment without its code goes above": (
        "f($A, $_)",
        "g($A)",
        "f(\n    a,  # same\n    b,  # same\n)  # end",
        "# same\ng(\n    a,  # same\n)  # end",
    ),
    "call to statement": ("f($A, $B)", "assert $A == $B", "f(a or b, c)  # why", "assert (a or b) == c  # why"),
    "statement": ("assert $A == True", "assert $A", "if a: assert b == True", "if a: assert b"),
    "one line to several": ("f($A)", "g($A)\ng(0)", "if a: f(b)", "if a:\n    g(b)\n    g(0)"),
    "removal": ("f($_)", "", "if a:\n    f(b)  # why", "if a:\n    # why\n    pass"),
    "statements and a block": (
        "with f($E) as $I:\n    $$$BODY\n$I.match($P)",
        "with f($E, match=$P):\n    $$$BODY",
        'with f(a) as e:  # head\n    # first\n    g("""\n  x""")\n\n    g(b)  # last\ne.match("m")  # tail',
        '# tail\nwith f(a, match="m"):  # head\n    # first\n    g("""\n  x""")\n\n    g(b)  # last',
    ),
    "block moves out": ("with f():\n    $$$B", "$$$B", "with f():\n    if a:\n        g()  # c", "if a:\n    g()  # c"),
}


@pytest.mark.parametrize(("find", "replace", "before", "after"), BODIES.values(), ids=BODIES)
def test_rewriting(find, replace, before, after):
    assert_rewrites(pattern(find, replace), in_test(before), in_test(after))


DECLINES = {
    "value-is-used": ("f($A)", "assert $A", "x = f(a)"),
    "shared-line": ("f($A)", "g($A)\ng(0)", "f(a); g(b)"),
    "f-string": ("f($A)", "g($A, 'x')", "x = f'{f(a)}'"),
    "elif": ("if f($A):\n    $$$B", "if $A:\n    $$$B", "if a:\n    g()\nelif f(b):\n    g()"),
    "name-is-used": ("with f() as $I:\n    $$$B", "with g():\n    $$$B", "with f() as e:\n    g()\ng(e)"),
    "name-taken": ("f($A)", "json.loads($A)", "json = f(a)"),
}


@pytest.mark.parametrize("reason", DECLINES)
def test_declining(reason):
    find, replace, body = DECLINES[reason]
    assert_rewrites(pattern(find, replace), in_test(body), None, declined=[reason])


INTO_HEAD = pattern("with f() as $I:\n    $$$B\n$I.match($T)", "with f(match=$T):\n    $$$B")


@pytest.mark.parametrize(("target", "text"), [("a", "a"), ("a.x", "g(a.x)"), ("a[0]", "a[1]")])
def test_code_does_not_move_above_its_assignment(target, text):
    before = in_test(f"with f() as e:\n    {target} = g()\ne.match({text})")
    assert_rewrites(INTO_HEAD, before, None, declined=["moves-past-assignment"])


def test_code_moves_above_other_assignments():
    before, after = "with f() as e:\n    a.x = g(b)\ne.match(a.y + b)", "with f(match=a.y + b):\n    a.x = g(b)"
    assert_rewrites(INTO_HEAD, in_test(before), in_test(after))
    assert INTO_HEAD.title == "Apply the rule mine"


def test_code_does_not_move_below_an_assignment():
    into_tail = pattern("with f($T):\n    $$$B", "with g():\n    $$$B\ng($T)")
    assert_rewrites(into_tail, in_test("with f(a):\n    a = 1"), None, declined=["moves-past-assignment"])


GPU = pattern("unittest.skipIf(not torch.cuda.is_available(), $_)", "needs_gpu", "from tests.marks import needs_gpu")
MARKS = 'import unittest\n\nimport torch\n\nneeds_gpu = unittest.skipIf(not torch.cuda.is_available(), "GPU")\n'
ALIASED = """
    import unittest as ut

    from torch import cuda


    @ut.skipIf(
        not cuda.is_available(),  # CI has none
        "no GPU",
    )  # slow
    def test_it():
        pass
"""


def test_names_match_by_meaning_and_imports_follow():
    shadowed = "import unittest\n\n\ndef test_it(torch):\n    unittest.skipIf(not torch.cuda.is_available(), 1)\n"
    before = {"tests/__init__.py": "", "tests/marks.py": MARKS, "tests/test_a.py": ALIASED, "tests/test_b.py": shadowed}
    after = "from tests.marks import needs_gpu\n\n\n# CI has none\n@needs_gpu  # slow\ndef test_it():\n    pass\n"
    assert_rewrites(GPU, before, {"tests/test_a.py": after})


def test_a_name_that_its_module_lacks_is_not_imported():
    before = {"tests/__init__.py": "", "tests/marks.py": "", "tests/test_a.py": ALIASED}
    assert_rewrites(GPU, before, None, declined=["not-defined"])


def test_a_projects_name_matches_by_any_import_path():
    library = {"lib/__init__.py": "from lib.core import old\n", "lib/core.py": "def old(): ...\ndef new(): ...\n"}
    before = "import lib\nfrom lib.core import old as o\n\n\ndef test_it():\n    o(), lib.old(), lib\n"
    after = "import lib\nfrom lib.core import new\n\n\ndef test_it():\n    new(), new(), lib\n"
    mine = pattern("lib.old()", "new()", "from lib.core import new")
    assert_rewrites(mine, {**library, "tests/test_a.py": before}, {"tests/test_a.py": after})


def test_a_decorator_is_removed_and_its_comment_stays():
    before = "from lib import f\n\n\n@f(1)  # why\ndef test_it():\n    f(1)\n"
    assert_rewrites(pattern("@f($_)", ""), before, before.replace("@f(1)  # why", "# why"))


def test_tabs_and_crlf_are_the_files_own():
    before = "def test_it(a):\r\n\tif a:\r\n\t\ta.f(1)\r\n"
    after = "import os\r\n\r\n\r\ndef test_it(a):\r\n\tif a:\r\n\t\twith os.g():\r\n\t\t\tprint(1)\r\n"
    assert_rewrites(pattern("a.f($A)", "with os.g():\n    print($A)"), before, after)


FORMS = [
    *(f"X {operator} X" for operator in ("or", "and", "<", "is not", "|", "^", "&", "<<", "-", "*", "@", "**")),
    *["not X", "-X", "await X", "X.a", "X(X, k=X, *X, **X)", "X[X]", "X[X:X]", "X if X else X", "lambda: X", "X, X"],
    *["[X, *X]", "{X: X, **X}", "[X for i in X if X]", "(n := X)", "(yield X)", "X < X < X", "1", "1.5", "a"],
]
STATEMENTS = ["X", "a = X", "a += X", "return X", "assert X, X", "for i in X: pass", "raise X from X", "if X: pass"]


def expression(rng, depth):
    pieces = rng.choice(FORMS).split("X")
    return "".join(piece + (f"({expression(rng, depth - 1)})" if depth else "a") for piece in pieces[:-1]) + pieces[-1]


def test_any_expression_keeps_its_meaning_in_any_place():
    rng = random.Random(17)
    for _ in range(3000):
        place = rng.choice([*STATEMENTS, *FORMS[:-3], *FORMS[:-3]]).split("X")
        cut = rng.randrange(1, len(place))
        left, right = "a".join(place[:cut]), "a".join(place[cut:])
        nodes = ast.walk(ast.parse(f"{left}HOLE{right}"))
        [(parent, hole)] = [(p, c) for p in nodes for c in ast.iter_child_nodes(p) if getattr(c, "id", "") == "HOLE"]
        code = ast.unparse(ast.parse(expression(rng, 1)))
        written = left + parenthesized(code, required_by(parent, hole)) + right
        assert ast.dump(ast.parse(written)) == ast.dump(ast.parse(f"{left}({code}){right}")), written


def test_a_python_rule_fills_holes_with_nodes():
    @rule("compare")
    def compare(file):
        for call in file.calls("lib.f"):
            yield file.change(
                call, "Compare", file.replace(call, "$A == pytest.approx($B)", A=call.args[0], B=call.args[1])
            )

    after = in_test("assert (a or b) == pytest.approx(c)", "import pytest\nfrom lib import f, g")
    assert_rewrites(compare, in_test("assert f(a or b, c)"), after)
