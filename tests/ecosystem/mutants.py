"""Break a library in small ways, and see whether the rewritten tests notice all that the old ones do."""

import ast
import json
import os
import random
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tests.ecosystem.sources import EcosystemError, output_of
from tests.ecosystem.tools import codemods, crashed, heading, row

RUNNER = Path(__file__).with_name("mutant_runner.py")
OPPOSITES = [
    (ast.Add, ast.Sub),
    (ast.Mult, ast.Div),
    (ast.And, ast.Or),
    (ast.Eq, ast.NotEq),
    (ast.Lt, ast.LtE),
    (ast.Gt, ast.GtE),
    (ast.Is, ast.IsNot),
    (ast.In, ast.NotIn),
]
SWAPS = dict(OPPOSITES) | {right: left for left, right in OPPOSITES}


@dataclass(frozen=True)
class Mutant:
    module: str
    line: int
    index: int  # among the module's mutations
    what: str

    def __str__(self):
        return f"{self.module}:{self.line}: {self.what}"


@dataclass(frozen=True)
class Result:
    """Each outcome is `passed`, `failed` or `timeout`."""

    mutant: Mutant
    old: str
    new: str
    untouched: str  # of the old tests, without those that were rewritten

    @property
    def lost(self):
        return self.old != "passed" and self.new == "passed"


def functions(node, prefix=""):
    """Functions and methods with their dotted names, without nested functions."""
    for child in node.body:
        if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef):
            yield prefix + child.name, child
        elif isinstance(child, ast.ClassDef):
            yield from functions(child, f"{prefix}{child.name}.")


def mutations(module):
    """Yield a node in a function's body, one of its fields, a wrong value for that, and a description."""
    for _, function in functions(module):
        for node in (node for statement in function.body for node in ast.walk(statement)):
            match node:
                case ast.BinOp(op=op) | ast.BoolOp(op=op) | ast.AugAssign(op=op) if type(op) in SWAPS:
                    yield node, "op", SWAPS[type(op)](), f"{type(op).__name__} swapped"
                case ast.Compare(ops=[op]) if type(op) in SWAPS:
                    yield node, "ops", [SWAPS[type(op)]()], f"{type(op).__name__} swapped"
                case ast.Constant(value=bool(value)):
                    yield node, "value", not value, f"{value} flipped"
                case ast.Constant(value=int(value) | float(value)):
                    yield node, "value", value + 1, f"{value} raised by 1"
                case ast.If(test=test) | ast.IfExp(test=test):
                    yield node, "test", ast.UnaryOp(ast.Not(), test), "condition negated"


def choose(tree, modules, count, seed):
    every = [
        Mutant(module, node.lineno, index, what)
        for module in modules
        for index, (node, _, _, what) in enumerate(mutations(ast.parse((tree / module).read_bytes())))
    ]
    if not 0 < count <= len(every):
        raise EcosystemError(f"the count must be from 1 to {len(every)}")
    return [every[index] for index in sorted(random.Random(seed).sample(range(len(every)), count))]


def mutated_source(tree, mutant):
    module = ast.parse((tree / mutant.module).read_bytes())
    node, field, value, _ = list(mutations(module))[mutant.index]
    setattr(node, field, value)
    return ast.unparse(module)


def rewritten_functions(old, new):
    """The names of the functions that a rewrite changed or removed."""
    before, after = (
        {name: ast.dump(node) for name, node in functions(ast.parse(path.read_bytes()))} for path in (old, new)
    )
    return [name for name in before if before[name] != after.get(name)]


def outcomes(tree, python, jobs):
    """Run the jobs, after making sure that their tests pass with no mutant."""
    controls = {job["tests"]: job | {"source": (tree / job["module"]).read_text(encoding="utf-8")} for job in jobs}
    env = {name: value for name, value in os.environ.items() if not name.startswith(("PYTEST_", "PYTHON"))}
    env |= {"PYTHONPATH": str(tree), "PYTHONHASHSEED": "0", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    env |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}  # threads do not survive a fork
    with tempfile.TemporaryDirectory() as scratch:
        exchange = Path(scratch, "jobs.json")
        exchange.write_text(json.dumps([*controls.values(), *jobs]))
        output_of([python, "-P", RUNNER, exchange], tree, env=env)
        found = json.loads(exchange.read_text())
    if failing := [tests for tests, outcome in zip(controls, found, strict=False) if outcome != "passed"]:
        raise EcosystemError(f"tests do not pass with no mutant, in {tree.name}: {', '.join(failing)}")
    return found[len(controls) :]


def measure(old, tests_by_module, python, count, seed):
    """The rewritten tree is left beside `old`."""
    if not hasattr(os, "fork"):
        raise EcosystemError("mutants need a system with fork")
    python = os.path.abspath(shutil.which(python) or python)
    chosen = choose(old, tests_by_module, count, seed)
    new = shutil.copytree(old, old.with_name(f"{old.name}-rewritten"), symlinks=True)
    if crashed(done := codemods(new, "apply")):
        raise EcosystemError(f"apply failed: {done.stderr[-2000:]}")
    rewritten = {tests: rewritten_functions(old / tests, new / tests) for tests in tests_by_module.values()}
    if unchanged := [tests for tests, names in rewritten.items() if not names]:
        raise EcosystemError(f"the safe tier changes no function in {', '.join(unchanged)}")
    jobs = [
        {"module": each.module, "source": mutated_source(old, each), "tests": tests_by_module[each.module], "omit": []}
        for each in chosen
    ]
    without = [job | {"omit": rewritten[job["tests"]]} for job in jobs]
    columns = outcomes(old, python, jobs), outcomes(new, python, jobs), outcomes(old, python, without)
    return [Result(*cells) for cells in zip(chosen, *columns, strict=True)]


def as_table(results):
    def counts(results):
        old = [result for result in results if result.old != "passed"]
        new = [result for result in results if result.new != "passed"]
        needed = [result for result in old if result.untouched == "passed"]
        return len(results), len(old), len(needed), len(new), sum(result.lost for result in results)

    lines = [heading("module", "mutants", "killed before", "only by tests to be rewritten", "killed after", "lost")]
    for module in dict.fromkeys(result.mutant.module for result in results):
        lines.append(row(f"`{module}`", *counts([result for result in results if result.mutant.module == module])))
    before, after = (sum(getattr(result, side) == "timeout" for result in results) for side in ("old", "new"))
    return "\n".join([*lines, row("all", *counts(results)), "", f"Killed by time-out: {before} before, {after} after."])
