"""Given the same operands, each assertion method and its new form pass and fail together."""

import random
import re
import warnings
from collections import Counter

import pytest

from tests.support import invoke, read, write

HEAD = '''
import collections
import datetime
import decimal
import math
import re
import unittest
import warnings

STEPS = []


def seen(value):
    """The source does not show what this returns, and its calls show the order of evaluation."""
    STEPS.append(repr(value))
    return value


class Contrary:
    def __init__(self, answer):
        self.answer = answer

    def __repr__(self):
        return f"Contrary({self.answer})"

    def __eq__(self, other):
        return self.answer

    __ne__ = __lt__ = __ge__ = __eq__


class TestGenerated(unittest.TestCase):
'''
NUMBERS = [
    *("0", "1", "-1", "1.0", "0.005", "1.005", "5e-8", "6e-8", "0.5", "1.5", "384400000.0", "384400100.0", "True"),
    *("math.nan", "math.inf", "-math.inf", "1j", "decimal.Decimal('1.00000001')", "[1.0]", "[1.00000001]", "'a'"),
]
CONTAINERS = [
    *("[]", "()", "[1, 2]", "[2, 1]", "(1, 2)", "[1, 1, 2]", "{1, 2}", "frozenset({1, 2})", "{1: 0, 2: 0}"),
    *("{1: 0, 2: 0}.keys()", "[{}, []]", "[[], {}]", "[None, 3]", "[math.nan]", "'ab'", "['a', 'b']", "b'ab'"),
    *("collections.UserList([1, 2])", "collections.OrderedDict({1: 0, 2: 0})", "range(1, 3)", "None", "''"),
]
OBJECTS = ["None", "False", "Contrary(True)", "Contrary(False)", "int", "(int, str)", "datetime.timedelta(0)"]
TEXTS = ["''", "'a'", "'ab'", "'^b'", "b'a'", "None", "re.compile('')"]
SHAPES = [
    *("{} or {}", "{} and {}", "not {}", "{} if {} else {}", "{} == {}", "{} < {}", "{} in {}", "{} is None"),
    *("{} | {}", "{} + {}", "{} - {}", "-{}", "{} * {}", "lambda: {}", "({}, {})", "[{}][0]", "{} != {} != {}"),
]
ANY = NUMBERS + CONTAINERS + OBJECTS
METHODS = {
    **dict.fromkeys(["assertTrue({})", "assertFalse({})", "assertIsNone({})", "assertIsNotNone({})"], ANY),
    **{
        f"assert{name}({{}}, {{}})": pool
        for names, pool in [
            ("Equal NotEqual Is IsNot", ANY),
            ("Equal NotEqual IsInstance NotIsInstance", [*OBJECTS, "1", "'a'", "[1]"]),
            ("Less LessEqual Greater GreaterEqual AlmostEqual NotAlmostEqual", NUMBERS),
            ("In NotIn", [*CONTAINERS, "1", "'a'", "math.nan"]),
            ("ListEqual TupleEqual SetEqual DictEqual SequenceEqual CountEqual MultiLineEqual", CONTAINERS),
            ("Regex NotRegex", TEXTS),
        ]
        for name in names.split()
    },
    **{
        f"assert{name}({{}}, {{}}, {tolerance})": NUMBERS
        for name in ("AlmostEqual", "NotAlmostEqual")
        for tolerance in ("places=2", "0", "-3", "delta=0.5")
    },
    "assertRaises(TypeError, len, {})": ANY,
    "assertRaises((TypeError, ValueError), int, {})": ANY,
    "assertRaisesRegex(ValueError, 'literal', int, {})": TEXTS,
    "assertWarns(UserWarning, lambda: {} and warnings.warn('a'))": OBJECTS,
    "assertWarnsRegex(UserWarning, 'b', warnings.warn, str({}))": TEXTS,
}
EDGES = [
    "assertAlmostEqual(seen(0.005), 0, places=2)",
    "assertAlmostEqual(seen(5e-8), 0)",
    "assertAlmostEqual(seen(1.5), 1, places=0)",
    "assertAlmostEqual(seen(math.inf), seen(math.inf))",
    "assertAlmostEqual(seen([1.0]), seen([1.00000001]))",
    "assertCountEqual(seen([2, 1, 1]), [1, 2])",
    "assertSetEqual(seen({1: 0}.keys()), {1})",
    "assertSequenceEqual([1, 2], [1, 2])",
    "assertSequenceEqual((1, 2), (2, 1))",
    "assertRegex('a', seen(''))",
    "assertRaises(TypeError, len, 1 + 'a')",
]
CALLS_OF_EACH = 25


def operand(rng, value, pool):
    if rng.random() < 0.25:
        return rng.choice(SHAPES).format(*(f"seen({item})" for item in (value, *rng.choices(pool, k=2))))
    return rng.choice(["seen({})", "{}"]).format(value)


def calls(rng):
    for form, pool in METHODS.items():
        for _ in range(CALLS_OF_EACH):
            first = rng.choice(pool)
            second = first if rng.random() < 0.3 else rng.choice(pool)
            yield form.format(operand(rng, first, pool), operand(rng, second, pool))


def outcomes(source):
    namespace, found = {}, []
    with warnings.catch_warnings(action="ignore"):
        exec(compile(source, "generated", "exec"), namespace)
        case = namespace["TestGenerated"]()
        for name in re.findall(r"def (test_\d+)", source):
            namespace["STEPS"].clear()
            try:
                getattr(case, name)()
            except (Exception, pytest.fail.Exception):
                found.append("fails")
            else:
                found.append(f"passes after {namespace['STEPS']}")
    return found


@pytest.mark.parametrize("seed", [1])
def test_old_and_new_forms_pass_and_fail_together(root, seed):
    written = [*EDGES, *calls(random.Random(seed))]
    old = HEAD + "\n".join(
        f"    def test_{number}(self):\n        self.{call}\n" for number, call in enumerate(written)
    )
    write(root, {"test_generated.py": old, "pyproject.toml": "[tool.codemods]\n[tool.ruff]\nline-length = 300\n"})
    assert "warning" not in invoke(root, "apply", "-t", "pytest-asserts", "--unsafe").stderr
    new = read(root)["test_generated.py"].decode()

    before, after = outcomes(old), outcomes(new)
    assert [call for call, was, now in zip(written, before, after, strict=True) if was != now] == []
    assert 0.2 < before.count("fails") / len(before) < 0.8
    given, kept = (Counter(re.findall(r"self\.(assert\w+)", text)) for text in (old, new))
    assert kept.total() < 0.15 * given.total()
    assert [name for name in given if kept[name] == given[name]] == []
