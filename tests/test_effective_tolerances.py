"""Every comparison gets the same tolerance at run time after a rewrite as before it."""

import ast
import inspect
import json
import os
import pkgutil
import random
import shutil
import subprocess
import sys
import unittest
from functools import partial

import numpy as np
import pytest

from codemods.index.tolerances import table
from tests.support import REPOSITORY, findings, invoke, read, write
from tests.support.cases import all_cases

CASES = [
    case
    for case in all_cases()
    if case.transform == "share-tolerances" and "--set" not in case.command and (case.folder / "after").exists()
]
SEEDS = range(int(os.environ.get("CODEMODS_TEST_SEEDS", "2")))
HEADER = "import math\nimport unittest\n\nimport numpy as np\nimport pytest\n"
# Each check, and the ways to end it. All pass, so that no failure hides the comparisons after it.
CHECKS = {
    "self.assertAlmostEqual(value, 1.0{})": ["", ", 3", ", places=5", ", delta=1e-3", ", delta=0"],
    "assert math.isclose(value, 1.0{})": ["", ", rel_tol=1e-3", ", abs_tol=1e-2", ", rel_tol=0, abs_tol=1e-4"],
    "assert value == pytest.approx(1.0{})": ["", ", 1e-3", ", abs=1e-9", ", rel=1e-2, abs=0"],
    "np.testing.assert_allclose(value, 1.0{})": ["", ", 1e-3", ", 0, 1e-4", ", atol=1e-3", ", atol=1e-2, rtol=1e-4"],
    "assert np.allclose(value, 1.0{})": ["", ", atol=0", ", rtol=1e-3"],
    "np.testing.assert_almost_equal(value, 1.0{})": ["", ", 3", ", decimal=4"],
    "self.assertLess(abs(value - 1.0), {})": ["1e-3", "1e-5"],
    "assert abs(value - 1.0) <= {}": ["1e-2", "1e-4"],
    "assert {} > abs(value - 1.0)": ["1e-2", "1e-4"],
    "self.check(value{})": ["", ", 1e-2", ", atol=0"],
}
BASE = """

class Base(unittest.TestCase):
    def check(self, value, atol=1e-6):
        np.testing.assert_allclose(value, 1.0, atol=atol)
"""


def record(root):
    copy = shutil.copytree(root, root.with_name(f"{root.name}-recorded"))
    out = copy / "out.json"
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    environment |= {"CI": "1", "HITS": str(copy / "hits"), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = [sys.executable, REPOSITORY / "tests/support/record_tolerances.py", out]
    done = subprocess.run(command, cwd=copy, env=environment, capture_output=True, text=True, timeout=120)
    assert out.exists(), done.stdout + done.stderr
    recorded = json.loads(out.read_text())
    shutil.rmtree(copy)
    assert any(recorded.values()), done.stdout
    return recorded


def generate(seed):
    """Families of siblings and overrides with copied tests, and a class that repeats a value."""
    rng, text = random.Random(seed), HEADER + BASE

    def method(name, lines):
        return f"\n    def {name}(self):\n        value = 1.0\n" + "".join(f"        {line}\n" for line in lines)

    for family, first in enumerate(CHECKS):
        checks, names = [first, *rng.sample(list(CHECKS), rng.randint(0, 1))], []
        for member in range(rng.randint(2, 3)):
            text += f"\n\nclass Case{family}x{member}Test({rng.choice(['Base', *names])}):"
            text += method(f"test_case{family}", [check.format(rng.choice(CHECKS[check])) for check in checks])
            names.append(f"Case{family}x{member}Test")
    check = rng.choice(list(CHECKS))
    endings = [CHECKS[check][1]] * 4 + [CHECKS[check][-1]]
    text += "\n\nclass RepeatsTest(Base):"
    return text + "".join(method(f"test_{index}", [check.format(end)]) for index, end in enumerate(endings))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.folder.name)
def test_fixture(case, tmp_path):
    root = case.copy_to(tmp_path.resolve() / "suite")
    before = record(root)
    invoke(root, *case.command)
    assert read(root) == case.expected
    assert record(root) == before


@pytest.mark.parametrize("seed", SEEDS)
def test_generated_suite(seed, root):
    write(root, {"pyproject.toml": "[tool.codemods]\nmin-lines = 1\n", "test_m.py": generate(seed)})
    before = record(root)
    assert len(findings(root, "-t", "share-tolerances")["changes"]) >= 4
    assert "warning" not in invoke(root, "apply", "-t", "share-tolerances").stderr
    assert record(root) == before


def test_the_recorder_sees_each_kind_of_change(root):
    def suite(choice):
        checks = (check.format(endings[choice]) for check, endings in CHECKS.items())
        tests = (f"    def test_{i}(self, value=1.0):\n        {check}\n" for i, check in enumerate(checks))
        write(root, {"test_m.py": HEADER + BASE + "".join(tests)})
        return record(root)

    before, after = suite(0), suite(1)
    assert len(before) == len(CHECKS)
    assert [test for test in before if before[test] == after[test]] == []


def disagreements(function, tolerances, number):
    """The result names each position and default that does not act as the table says."""

    def widest_gap(*args, **kwargs):
        # Far from 1, a relative tolerance lets another gap pass than an absolute one of the same size.
        passes, fails = 0.0, 1000.0
        for _ in range(60):
            gap = (passes + fails) / 2
            is_close = function(number(1000.0 + gap), number(1000.0), *args, **kwargs)
            passes, fails = (gap, fails) if is_close else (passes, gap)
        return passes

    found = []
    for tolerance in tolerances:
        others = {other.name: 0.0 for other in tolerances if other is not tolerance}
        later = {other.name: 0.0 for other in tolerances if other.position > tolerance.position}
        try:
            by_position = widest_gap(*[0.0] * (tolerance.position - 2), 0.25, **later)
        except TypeError:
            by_position = None
        if by_position != widest_gap(**others, **{tolerance.name: 0.25}):
            found.append(f"position of {tolerance.name}")
        if widest_gap(**others) != widest_gap(**others, **{tolerance.name: ast.literal_eval(tolerance.default)}):
            found.append(f"default of {tolerance.name}")
    return found


@pytest.mark.parametrize(
    ("rtol", "atol", "wrong"),
    [
        ((2, "1e-05"), (3, "1e-08"), []),
        ((3, "1e-05"), (2, "1e-08"), ["position of rtol", "position of atol"]),
        ((2, "1.1e-05"), (3, "1e-08"), ["default of rtol"]),
        ((2, "1e-05"), (3, "0.0"), ["default of atol"]),
    ],
)
def test_calling_a_function_shows_a_wrong_table(rtol, atol, wrong):
    tolerances = table.Tolerance("rtol", *rtol), table.Tolerance("atol", *atol)
    assert disagreements(np.isclose, tolerances, float) == wrong


@pytest.mark.parametrize("name", [*table.FUNCTIONS, "assertAlmostEqual", "assertNotAlmostEqual"])
def test_the_table_agrees_with_the_library(name):
    if name in table.METHODS:
        function, tolerances = getattr(unittest.TestCase(), name), table.METHODS[name]
    else:
        pytest.importorskip(name.partition(".")[0])
        function, tolerances = pkgutil.resolve_name(name), table.FUNCTIONS[name]
    try:
        parameters = inspect.signature(function).parameters
    except ValueError:
        # PyTorch's built-in functions have no signature, so they are called instead.
        torch = sys.modules["torch"]
        assert not disagreements(function, tolerances, partial(torch.tensor, dtype=torch.float64))
        return
    for tolerance in tolerances:
        parameter = parameters[tolerance.name]
        if tolerance.position is not None:
            assert parameter.kind is parameter.POSITIONAL_OR_KEYWORD
            assert list(parameters).index(tolerance.name) == tolerance.position
        if tolerance.default is not None:
            assert parameter.default == ast.literal_eval(tolerance.default)
            assert tolerance.position is not None or parameter.kind is parameter.KEYWORD_ONLY
