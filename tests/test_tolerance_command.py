"""`codemods tolerance`, as a user meets it."""

import textwrap

import pytest

from codemods.model import CodemodsError
from codemods.transforms.share_tolerances import attributes, on_demand
from tests.support import invoke, read, run, write

SUITE = """\
import unittest

import numpy as np


class ModelTest(unittest.TestCase):
    def compare(self, a, b):
        np.testing.assert_allclose(a, b, atol=1e-4)
        np.testing.assert_allclose(a, a)

    def test_half(self):
        self.compare(1.0, 1.001)

    def test_full(self):
        self.compare(1.0, 1.0)

    def test_name(self):
        self.assertTrue(self.id())
"""
HEIR = "\n\nclass GpuTest(ModelTest):\n"
HALF = "test_m.py::ModelTest::test_half"


def tolerance(root, *args):
    done = invoke(root, "tolerance", *args)
    assert done.exit_code == 0
    return (root / "test_m.py").read_text()


def refusal(root, source, *args):
    write(root, {"test_m.py": source})
    before = read(root)
    with pytest.raises(CodemodsError) as refused:
        invoke(root, "tolerance", *args)
    assert read(root) == before and "a bug in codemods" not in str(refused.value)
    return str(refused.value)


def test_a_refusal_is_status_2(root):
    write(root, {"test_m.py": SUITE})
    done = run(root, "tolerance", HALF, "--set", "atol=loose", text=True)
    assert (done.returncode, done.stdout) == (2, "") and "is not a number" in done.stderr


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ([HALF + "f"], "Did you mean 'ModelTest::test_half'?"),
        (["test_m.py::ModelTests::test_half"], "Did you mean 'ModelTest::test_half'?"),
        (["test_n.py::test_half"], "No such file"),
        (["test_m.py"], "a target is FILE::function"),
        ([HALF, "--set", "atol"], "NAME=VALUE"),
        *(([HALF, "--set", f"atol={text}"], "is not a number") for text in ("loose", "-1", "nan", "1e999", "True")),
        ([HALF, "--set", "places=0.5"], "not a whole number"),
        ([HALF, "--set", "atol=1", "--set", "atol=2"], "given twice"),
        ([HALF, "--set", "delta=1"], "It has: atol, rtol."),
        (["test_m.py::ModelTest::test_name", "--set", "atol=1"], "reaches no comparison"),
        (["test_m.py::ModelTest::test_name"], "states no tolerance"),
        (["test_m.py::ModelTest::compare", "--set", "atol=1"], "needs --unsafe"),
    ],
)
def test_bad_input(root, args, message):
    assert message in refusal(root, SUITE, *args)


@pytest.mark.parametrize(
    ("body", "settings", "message"),
    [
        ("torch.testing.assert_close(1, 1)", ["atol=1"], "both rtol and atol"),
        (
            "torch.testing.assert_close(1, 1); assert torch.allclose(1, 1, atol=1e-3)",
            ["atol=1", "rtol=1"],
            "would get only rtol",
        ),
        ("self.assertAlmostEqual(1, 1)", ["places=1", "delta=1"], "places or delta, not both"),
        ("self.assertAlmostEqual(1, 1, places=3)", ["delta=1"], "cannot be given along with places"),
        ("self.assertLess(abs(1), 1e-3)", ["tolerance=1", "bound=2"], "name the same tolerance"),
        ("self.check(1)", ["delta=0"], "would replace a zero"),
        ("assert torch.allclose(1, 1, atol=given)", ["atol=1"], "is given `given` from outside"),
    ],
)
def test_a_value_that_would_break_or_miss_the_comparison(root, body, settings, message):
    source = f"""
        import unittest

        import torch


        class SumTest(unittest.TestCase):
            def check(self, a, delta=None):
                self.assertAlmostEqual(a, 1, delta=delta or 1e-3)

            def test_sum(self{", given" * ("given" in body)}):
                {body}
    """
    options = [f"--set={setting}" for setting in settings]
    assert message in refusal(root, source, "test_m.py::SumTest::test_sum", *options)


def test_diff_shows_the_change_and_writes_nothing(root):
    write(root, {"test_m.py": SUITE})
    done = invoke(root, "tolerance", HALF, "--set", "atol=1e-2", "--diff")
    assert read(root) == {"test_m.py": SUITE.encode()}
    assert done.stdout.startswith("--- a/test_m.py") and "reached" in done.stderr
    added = [line[1:] for line in done.stdout.splitlines()[2:] if line.startswith("+")]
    after = tolerance(root, HALF, "--set", "atol=1e-2")
    assert added == [line for line in after.splitlines() if line not in SUITE.splitlines()]


def test_it_lists_what_it_reached_and_what_it_left(root):
    write(root, {"test_m.py": SUITE})
    output = " ".join(invoke(root, "tolerance", HALF, "--set", "atol=1e-2").stdout.split())
    assert "reached test_m.py:8: assert_allclose in ModelTest.compare: atol=1e-2" in output
    assert "left test_m.py:9: assert_allclose in ModelTest.compare: atol is not stated there" in output
    assert "assert_allclose(a, a)\n" in (root / "test_m.py").read_text()


def test_a_comparison_that_ignores_the_helpers_parameter_is_listed_as_left(root):
    source = SUITE.replace("(self, a, b)", "(self, a, b, atol=1e-5)").replace("(a, a)", "(a, a, atol=atol)")
    write(root, {"test_m.py": source})
    output = " ".join(invoke(root, "tolerance", HALF, "--set", "atol=1e-2").stdout.split())
    assert "reached test_m.py:9:" in output and "left test_m.py:8:" in output


@pytest.mark.parametrize(
    "args",
    [
        ["test_m.py::ModelTest::compare"],
        [HALF, "--set", "atol=0", "--set", "rtol=1e-2", "--unsafe"],
        ["test_m.py::GpuTest::test_half", "--set", "atol=1e-2"],
    ],
    ids=["expose", "set", "inherited"],
)
def test_a_second_run_changes_nothing(root, args):
    source = SUITE + HEIR + "    bits = 16\n"
    write(root, {"test_m.py": source})
    once = tolerance(root, *args)
    assert once != source
    assert tolerance(root, *args) == once


@pytest.mark.parametrize(
    ("heading", "value", "declared"),
    [
        ("", "1e-4", "atol: float = 1e-4"),
        ("", "a / 10", "atol: Optional[float] = None"),
        ("from __future__ import annotations\n\n", "a / 10", "atol: float | None = None"),
        ("from project import annotations\n\n", "a / 10", "atol: Optional[float] = None"),
    ],
)
def test_a_new_parameter_is_annotated_where_the_others_are(root, heading, value, declared):
    source = SUITE.replace("(self, a, b)", "(self, a: float, b: float) -> None").replace("1e-4", value)
    write(root, {"test_m.py": heading + source})
    after = tolerance(root, HALF, "--set", "atol=1e-2")
    assert f"*, {declared}" in after
    assert ("from typing import Optional" in after) == ("Optional" in declared)


@pytest.mark.parametrize("parameter", ["", ", rtol=1e-3"])
def test_an_override_that_would_not_take_the_argument_is_named(root, parameter):
    source = SUITE + HEIR + "    def compare(self, a, b):\n        np.testing.assert_allclose(a, b, atol=1e-4)\n"
    source = source.replace("(self, a, b)", f"(self, a, b{parameter})")
    source = source.replace("(a, b, atol", "(a, b, rtol, atol") if parameter else source
    assert "GpuTest.compare" in refusal(root, source, HALF, "--set", "atol=1e-2", "--unsafe")


def test_overrides_that_have_the_parameter_keep_their_defaults(root):
    source = SUITE.replace("(self, a, b)", "(self, a, b, atol=1e-5)").replace("atol=1e-4", "atol=atol")
    source += HEIR + "    def compare(self, a, b, atol=1e-3):\n        super().compare(a, b, atol)\n"
    assert "whose defaults differ" in refusal(root, source, HALF)
    assert "self.compare(1.0, 1.001, atol=1e-2)" in tolerance(root, HALF, "--set", "atol=1e-2", "--unsafe")


def test_the_self_check_stops_a_default_that_loosens_another_test(root, monkeypatch):
    real = on_demand.naming.declaration
    monkeypatch.setattr(on_demand.naming, "declaration", lambda *args: real(*args[:-1], "1e-2"))
    write(root, {"test_m.py": SUITE})
    try:
        message = invoke(root, "tolerance", HALF, "--set", "atol=1e-2").stderr
    except CodemodsError as error:
        message = str(error)
    assert "the tolerances of test_m.py::ModelTest::test_full would go from" in message
    assert read(root) == {"test_m.py": SUITE.encode()}


def test_the_self_check_stops_a_wrong_class_attribute(root, monkeypatch):
    real = attributes.add_attributes
    monkeypatch.setattr(attributes, "add_attributes", lambda *args: real(*args[:2], dict.fromkeys(args[2], "0.5")))
    methods = "".join(f"def test_{n}(self):\n    assert abs({n}) < 1e-3\n" for n in range(3))
    write(root, {"test_m.py": "class TestSum:\n" + textwrap.indent(methods, "    ")})
    before = read(root)
    assert "the tolerances of" in invoke(root, "apply", "-t", "share-tolerances", "--unsafe").stderr
    assert read(root) == before


MIXED = """\
from numpy.testing import assert_allclose


def test_mixed():
    assert_allclose(1.0, 1.0, rtol=1e-12)
    assert_allclose(
        1.0, 1.05, rtol=0.1
    )
"""


def test_different_values_are_flattened_only_on_request(root):
    message = refusal(root, MIXED, "test_m.py::test_mixed", "--set", "rtol=2e-2")
    assert "--unsafe" in message and "1e-12 at test_m.py:5, 0.1 at test_m.py:6" in message
    output = invoke(root, "tolerance", "test_m.py::test_mixed", "--set", "rtol=2e-2", "--unsafe").stdout
    assert "rtol=2e-2 (was 1e-12)" in output and "rtol=2e-2 (was 0.1)" in output


def test_a_line_sets_one_assertion(root):
    write(root, {"test_m.py": MIXED})
    after = tolerance(root, "test_m.py:7", "--set", "rtol=0.2")
    assert "rtol=1e-12" in after and "rtol=0.2" in after and "rtol=0.1" not in after


def test_a_line_sets_one_call_of_a_helper(root):
    write(root, {"test_m.py": SUITE.replace("(1.0, 1.001)\n", "(1.0, 1.001)\n        self.compare(2.0, 2.0)\n")})
    after = tolerance(root, "test_m.py:12", "--set", "atol=1e-2")
    assert "self.compare(1.0, 1.001, atol=1e-2)\n        self.compare(2.0, 2.0)\n" in after


TABLE = """\
import pytest
from numpy.testing import assert_allclose
from parameterized import parameterized


@{table}
def test_sum({parameters}):
    assert_allclose(size, size, atol={atol})
"""


@pytest.mark.parametrize(
    ("table", "parameters", "row", "expected"),
    [
        (
            'pytest.mark.parametrize("size, atol", [(16, 1e-3), (32, 1e-6)])',
            "size, atol",
            "16-0.001",
            '"size, atol", [(16, 0.5), (32, 1e-6)])\ndef test_sum(size, atol)',
        ),
        (
            'pytest.mark.parametrize("size", [16, 32])',
            "size",
            "32",
            '"size, atol", [(16, 1e-6), (32, 0.5)])\ndef test_sum(size, atol)',
        ),
        (
            'pytest.mark.parametrize(("size",), [pytest.param(16, id="half")])',
            "size",
            "half",
            '("size", "atol"), [pytest.param(16, 0.5, id="half")])\ndef test_sum(size, atol)',
        ),
        (
            'parameterized.expand([("half", 16), ("full", 32)])',
            "_, size",
            "full",
            '[("half", 16, 1e-6), ("full", 32, 0.5)])\ndef test_sum(_, size, atol)',
        ),
    ],
    ids=["its cell", "a new column", "pytest.param", "parameterized"],
)
def test_a_row_gets_the_value_alone(root, table, parameters, row, expected):
    atol = "atol" if "atol" in parameters else "1e-6"
    write(root, {"test_m.py": TABLE.format(table=table, parameters=parameters, atol=atol)})
    after = tolerance(root, f"test_m.py::test_sum[{row}]", "--set", "atol=0.5")
    assert expected in after and "atol=atol" in after


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("test_m.py::test_sum[61]", "no rows called '61'"),
        ("test_m.py:6", "holds several rows"),
        ("test_m.py:1", "neither in a function nor in a row"),
        ("test_m.py::test_sum[16]", "no one literal `atol`"),
    ],
)
def test_a_row_that_cannot_be_set(root, target, message):
    source = TABLE.format(table='pytest.mark.parametrize("size", [16, 32])', parameters="size", atol="1 / size")
    assert message in refusal(root, source, target, "--set", "atol=0.5")


def test_rows_that_give_only_keywords_cannot_be_named(root):
    source = TABLE.format(table="parameterized.expand([param(size=16)])", parameters="size", atol="1e-6")
    source = f"from parameterized import param, parameterized\n{source}"
    assert "has no table of its own" in refusal(root, source, "test_m.py::test_sum[0]", "--set", "atol=0.5")


def test_a_row_takes_a_number_in_any_spelling(root):
    source = TABLE.format(table='pytest.mark.parametrize("size", [16, 32])', parameters="size", atol="1e-6")
    write(root, {"test_m.py": source})
    assert "(16, 0x10)" in tolerance(root, "test_m.py::test_sum[16]", "--set", "atol=0x10")


@pytest.mark.parametrize(
    ("base", "check", "setting"),
    [
        ("twisted.trial.unittest.TestCase", "assertAlmostEqual(a, 1)", "places=2"),
        ("jax.test.JaxTestCase", "assertAllClose(a, 1, 1e-3, 1e-3)", "atol=1"),
    ],
)
def test_a_base_outside_the_root_may_have_its_own_signature(root, base, check, setting):
    source = f"""
        import {base.rpartition(".")[0]}


        class SumTest({base}):
            def compare(self, a):
                self.{check}

            def test_sum(self):
                self.compare(1)
    """
    assert "no value is known" in refusal(root, source, "test_m.py::SumTest::test_sum", "--set", setting)


@pytest.mark.parametrize(
    ("row", "widened"),
    [
        ('("a", (1 + 2))', '("a", (1 + 2), 1e-3)'),
        ('["a", (1 + 2)]', '["a", (1 + 2), 1e-3]'),
        ('("a", (1 + 2  # (sum)\n))', '("a", (1 + 2  # (sum)\n), 1e-3)'),
        ('pytest.param("a", (1 + 2), id="a")', 'pytest.param("a", (1 + 2), 1e-3, id="a")'),
    ],
)
def test_a_new_column_follows_the_parentheses_of_the_last_cell(root, row, widened):
    table = f'import pytest\n\n\n@pytest.mark.parametrize("name, value", [{row}, ("b", 3)])\n'
    test = "def test_close(name, value):\n    assert value == pytest.approx(3, abs=1e-3)\n"
    write(root, {"test_m.py": table + test})
    assert f'[{widened}, ("b", 3, 0.1)]' in tolerance(root, "test_m.py::test_close[b-3]", "--set", "abs=0.1")


def test_a_tolerance_behind_star_args_is_not_given_twice(root):
    source = """
        import numpy as np


        def assert_close(*args, **kwargs):
            np.testing.assert_allclose(*args, **kwargs)


        def test_sum():
            assert_close(1.001, 1.0, 1e-2)
    """
    assert "no value is known" in refusal(root, source, "test_m.py::test_sum", "--set", "rtol=0.1")
