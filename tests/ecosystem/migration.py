"""Move a unittest suite to pytest with each tool, and see how far it got and what it broke."""

import ast
import json
import os
import shutil
import subprocess
import sys
import unittest
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from tests.ecosystem.sources import EcosystemError
from tests.ecosystem.tools import codemods, crashed, heading, lint, row

SUITES = Path(__file__).with_name("unittest_suites.toml")
HEADING = heading(
    "suite", "tool", "asserts converted", "tests out of `TestCase`", "passing tests lost", "new lint errors"
)
TOOLS = {
    "codemods": "apply -t pytest-asserts -t pytest-classes --unsafe",
    "ruff": "check --isolated --no-cache --exit-zero --select=PT009,PT027 --fix --unsafe-fixes",
    "pytestify": "",
    "unittest2pytest": "--fix=self_assert --write --nobackups --no-diffs",
}
_ASSERTS = {name for name in dir(unittest.TestCase) if name.startswith("assert")}


class Result(NamedTuple):
    converted: float
    moved: float
    lost: int
    passing: int
    lint_errors: int

    def as_row(self, suite, tool):
        lost = f"{self.lost:,} of {self.passing:,}"
        return row(suite, tool, f"{self.converted:.1%}", f"{self.moved:.1%}", lost, self.lint_errors)


def compare(before, project, tools):
    """A test is out of `TestCase` only if it passes there. Tools rename tests, so they are counted by file."""
    old, old_lint, asserts = _passing(before, project), lint(before), _count_asserts(before, project)
    in_cases = sum(is_case for _, is_case in old)
    if not in_cases or not asserts:
        raise EcosystemError(f"no TestCase with assertions passes in {project['repo']}; is a package missing?")
    for tool in tools:
        tree = shutil.copytree(before, before.with_name(tool), symlinks=True)
        _rewrite(tree, tool, project["tests"])
        new = _passing(tree, project)
        moved = sum(not is_case for _, is_case in new) - (len(old) - in_cases)
        lost = Counter(path for path, _ in old) - Counter(path for path, _ in new)
        converted = 1 - _count_asserts(tree, project) / asserts
        yield tool, Result(converted, moved / in_cases, lost.total(), len(old), (lint(tree) - old_lint).total())


def _rewrite(tree, tool, path):
    """Another tool is judged by the files that it leaves, even where it gives up on some."""
    if tool == "codemods":
        if crashed(done := codemods(tree, *TOOLS[tool].split())):
            raise EcosystemError(f"codemods failed in {tree}: {done.stderr.strip()[-500:]}")
    elif program := shutil.which(tool):
        subprocess.run([program, *TOOLS[tool].split(), path], cwd=tree, capture_output=True)
    else:
        raise EcosystemError(f"{tool} is not on PATH")


def _count_asserts(tree, project):
    """A file that no longer parses is counted by its text, so that breaking it converts nothing."""
    top, total = tree / project["tests"], 0
    for path in top.rglob("*.py") if top.is_dir() else [top]:
        try:
            total += sum(getattr(node, "attr", "") in _ASSERTS for node in ast.walk(ast.parse(path.read_bytes())))
        except SyntaxError:
            total += sum(path.read_bytes().count(f".{name}(".encode()) for name in _ASSERTS)
    return total


def _passing(tree, project):
    """The result has the file of each test that passes, and whether it is in a `TestCase`."""
    report = tree.with_suffix(".json")
    env = os.environ | {"PYTHONPATH": project.get("pythonpath", "."), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    script = Path(__file__).with_name("migration_runner.py")
    subprocess.run([sys.executable, "-BP", script, project["tests"], report], cwd=tree, env=env, capture_output=True)
    return json.loads(report.read_text(encoding="utf-8")) if report.exists() else []
