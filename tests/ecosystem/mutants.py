"""Break a library in small ways, and see whether the rewritten tests notice all that the old ones do.

Only the mutants are those of `verify --mutants`. They are run in another way, so that this also checks `verify`.
"""

import ast
import json
import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from codemods.verify.mutations import Mutant, choose_mutants
from codemods.workspace.snapshot import Snapshot, Workspace
from tests.ecosystem.sources import EcosystemError, output_of
from tests.ecosystem.tools import codemods, crashed, heading, row

RUNNER = Path(__file__).with_name("mutant_runner.py")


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


def choose(tree, modules, count, seed):
    snapshot = Snapshot(Workspace([tree]))
    every_line = {module: set(range(1, snapshot.source(module).line_count + 1)) for module in modules}
    chosen = choose_mutants(snapshot, every_line, count, seed)
    if not 0 < count == len(chosen):
        raise EcosystemError("the count must be at least 1, and no more than there are mutants")
    return sorted(chosen, key=lambda mutant: (mutant.path, mutant.line))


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
        {"module": each.path, "source": each.mutated.text, "tests": tests_by_module[each.path], "omit": []}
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
    for module in dict.fromkeys(result.mutant.path for result in results):
        lines.append(row(f"`{module}`", *counts([result for result in results if result.mutant.path == module])))
    before, after = (sum(getattr(result, side) == "timeout" for result in results) for side in ("old", "new"))
    return "\n".join([*lines, row("all", *counts(results)), "", f"Killed by time-out: {before} before, {after} after."])
