"""Run the suite in the current folder, and write the tolerances that each test's comparisons got, as JSON.

    python record_tolerances.py OUT.json

It rewrites the suite's `<` and `>` to see their limits, so run it on a copy. It shares no code with the product.
"""

import ast
import builtins
import cmath
import inspect
import json
import math
import sys
import unittest
from pathlib import Path

import numpy as np
import pytest

NAMES = ("rtol", "atol", "rel", "abs", "rel_tol", "abs_tol", "places", "delta", "decimal")
COMPARISONS = {
    math: ["isclose"],
    cmath: ["isclose"],
    pytest: ["approx"],
    np: ["allclose", "isclose"],
    np.testing: ["assert_allclose", "assert_almost_equal", "assert_array_almost_equal"],
    unittest.TestCase: ["assertAlmostEqual", "assertNotAlmostEqual"],
}
LIMITS = {"assertLess": "b", "assertLessEqual": "b", "assertGreater": "a", "assertGreaterEqual": "a"}
ROOT = Path.cwd()
records = {}
current = []


def watch(owner, name, parameters):
    real = getattr(owner, name)
    signature = inspect.signature(real)

    def watched(*args, **kwargs):
        if Path(sys._getframe(1).f_code.co_filename).is_relative_to(ROOT):
            bound = signature.bind(*args, **kwargs)
            bound.apply_defaults()
            current.append([name, {key: value for key, value in bound.arguments.items() if key in parameters}])
        return real(*args, **kwargs)

    setattr(owner, name, watched)


def see_limit(value):
    current.append(["bound", value])
    return value


class Limits(ast.NodeTransformer):
    def visit_Compare(self, node):
        self.generic_visit(node)
        if isinstance(node.ops[-1], ast.Lt | ast.LtE):
            node.comparators[-1] = ast.Call(ast.Name("see_limit"), [node.comparators[-1]], [])
        elif isinstance(node.ops[0], ast.Gt | ast.GtE):
            node.left = ast.Call(ast.Name("see_limit"), [node.left], [])
        return node


class Recorder:
    def pytest_runtest_teardown(self, item):
        seen = list(current)
        current.clear()
        if hasattr(item.obj, "hypothesis"):  # the number of examples may vary
            seen = [entry for index, entry in enumerate(seen) if entry not in seen[:index]]
        records[item.nodeid] = seen


def main(out):
    for path in ROOT.rglob("*.py"):
        path.write_text(ast.unparse(Limits().visit(ast.parse(path.read_bytes()))), encoding="utf-8")
    builtins.see_limit = see_limit
    for owner, names in COMPARISONS.items():
        for name in names:
            watch(owner, name, NAMES)
    for name, limit in LIMITS.items():
        watch(unittest.TestCase, name, [limit])
    sys.path.insert(0, str(ROOT))
    pytest.main(["-q", "-p", "no:cacheprovider"], plugins=[Recorder()])
    Path(out).write_text(json.dumps(records, default=repr), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
