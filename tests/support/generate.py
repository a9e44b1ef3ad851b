"""Random test modules, in odd layouts, that the transforms have work in."""

import codecs
import textwrap

HEADERS = [
    "import unittest\n\nfrom hypothesis import given, strategies as st\n",
    '"""Doc é."""\nimport os, unittest\nfrom hypothesis import (\n    given,  # why\n    strategies as st\n)\n',
    "# Licence\nimport unittest; import os\nfrom hypothesis import given\nimport hypothesis.strategies as st\n",
]
CONDITIONS = ["not HAVE_IT", "HAVE_IT", "self.kind == 'é'", "(self.a and  # first\n        not self.b)"]
DRAWN = ["n == 0", "n in (1, 2)", "self.kind == 'é' or n == 3", "(self.a and\n        n == 4)"]
COMMENTS = [
    "",
    "",
    "  # not here",
    '  # not "é" {x} \\',
    "  # noqa: E701",
    "  # not " + "at all " * 12 + "so",
]
CHECKS = [
    "self.assertTrue(1)",
    "x = 'é'; self.assertTrue(x)  # tail",
    'self.assertTrue("""a\n b""")',
    "self.assertTrue(\n    1,  # one\n)",
]
PREFACES = ["", "", '"""Doc."""\n', "y = 1\n", "# no luck\n", "\n"]


def _block(header, body):
    return f"{header}\n{textwrap.indent(body, '    ')}"


def _method(random, name):
    pick = random.choice
    comment, check, condition = pick(COMMENTS), pick(CHECKS), pick(CONDITIONS)
    if random.random() < 0.3:
        skip = pick(["self.skipTest('é')", "raise unittest.SkipTest", "return"]) + comment
        guard = pick([f"if {pick(DRAWN)}: {skip}", _block(f"if {pick(DRAWN)}:", skip)])
        return "@given(st.integers())\n" + _block(f"def {name}(self, n):", f"{pick(PREFACES)}{guard}\n{check}")
    if random.random() < 0.1:
        return f"def {name}(self): {pick(['pass', '...', 'return', 'return; 1', repr('Doc.')])}{comment}"
    body = pick(
        [
            f"{pick(['pass', '...', 'return'])}{comment}",
            f"return{comment}\n{check}",
            f"if {condition}: return{comment}\n{check}",
            f"if {condition}:{comment}\n    print('no')\n    return\n\n{check}",
            f"if {condition}:\n    return{comment}\nif {pick(CONDITIONS)}:\n    return\n{check}",
            _block(f"if {condition}:{comment}", check),
            _block(f"if {condition}:", f"if {pick(CONDITIONS)}:\n    return{comment}\n{check}"),
            f"if {condition}: self.assertTrue(1){comment}",
            f"if {condition}:\n    return unittest.SkipTest('é'){comment}\n{check}",
            check,
        ]
    )
    return _block(f"def {name}(self):", pick(PREFACES) + body)


def module(random):
    pick = random.choice
    gap = pick(["\n", "\n\n", "\n\f\n"])
    text = pick(HEADERS) + "\nHAVE_IT = False\n"
    for header in ("class Base(unittest.TestCase):", "class Heir(Base):"):
        methods = [_method(random, f"test_{number}") for number in range(random.randint(2, 4))]
        text += "\n\n" + _block(header, gap.join(methods)) + "\n"
    text = text.replace("    ", pick(["    ", "  ", "\t"]))
    encoding, mark = pick([("utf-8", b""), ("utf-8", codecs.BOM_UTF8), ("latin-1", b"# coding: latin-1\n")])
    newlines = pick([["\n"], ["\r\n"], ["\r"], ["\n", "\r\n"]])
    text = "".join(line + pick(newlines) for line in text.split("\n")[:-1])
    return mark + pick([text, text.rstrip("\r\n")]).encode(encoding)


def suite(random):
    return {f"test_{name}.py": module(random) for name in "ab"}
