"""unittest's assertion methods become `assert`, `pytest.raises` and `pytest.warns`."""

import ast
from collections.abc import Iterator

from codemods.api import File, Finding, rule
from codemods.transforms.pytest_asserts.context import Contexts
from codemods.transforms.pytest_asserts.conversion import Conversion
from codemods.transforms.pytest_asserts.methods import METHODS
from codemods.transforms.pytest_asserts.runners import listed, unittest_runs
from codemods.transforms.pytest_asserts.values import class_around

KINDS = {
    "class": "The assertion methods of one class are converted.",
    "module": "The assertion methods in a module's own functions are converted.",
}
REASONS = {
    "overridden": "The project or its framework overrides the method, or changes what it does.",
    "unknown-receiver": "The object whose method is called is not known to be a `TestCase`.",
    "used-as-value": "The method is passed on, or is called inside a lambda or another expression.",
    "arguments": "The arguments are unpacked, or are not those that unittest takes.",
    "no-exact-form": "No `assert` passes and fails on exactly the same values.",
    "order": "The arguments could be evaluated in another order.",
    "message": "The message runs code, or pytest has no place for it.",
    "caught": "Code around the check catches its failure, its skip or its warnings.",
    "context-is-used": "The object after `as` is used for more than its exception.",
    "own-runner": "The class belongs to a framework whose runner does not know `pytest.skip`.",
    "would-warn": "Python would warn of the `assert`.",
    "name-taken": "A name that the new code needs means something else there.",
    "shared-line": "The call shares its line with another statement, and the new code needs several lines.",
    "f-string": "The caught exception is read in an f-string that cannot be edited exactly.",
}


@rule(
    "pytest-asserts",
    title="Use plain asserts in place of unittest's assertion methods",
    safe_because="Each method is unittest's own, and its new form passes and fails on the same values.",
    kinds=KINDS,
    reasons=REASONS,
    default=False,
)
def pytest_asserts(file: File) -> Iterator[Finding]:
    """Turn unittest's assertion methods into plain asserts.

    pytest shows the values of a failed `assert`, so `self.assertEqual(a, b)` says no more than `assert a == b`. This
    is the first step from unittest to pytest. Every class stays a `TestCase`, until `pytest-classes` takes the second.
    """
    by_scope: dict[ast.AST, list[ast.Attribute]] = {}
    for node in file.nodes(ast.Attribute):
        if node.attr in METHODS and isinstance(node.ctx, ast.Load):
            by_scope.setdefault(class_around(file, node) or file.tree, []).append(node)
    contexts = Contexts()
    for scope, methods in by_scope.items():
        conversion = Conversion(file, contexts, methods)
        if conversion.rewrites:
            yield _change(file, scope, conversion)
        reported = set()
        for node, kept in conversion.kept.items():
            if kept.reason != "overridden" or kept.message not in reported:
                yield file.decline(node, kept.reason, kept.message)
            reported.add(kept.message)


def _change(file: File, scope: ast.AST, conversion: Conversion) -> Finding:
    rewrites, operations = conversion.rewrites.values(), conversion.operations
    doubts = [doubt for rewrite in rewrites for doubt in (*rewrite.doubts, *rewrite.code.doubts) if doubt]
    needs_pytest = any("import pytest" in rewrite.code.imports for rewrite in rewrites)
    if any(line.startswith("assert ") for rewrite in rewrites for line in rewrite.code.lines):
        operations = [*operations, file.register_asserts()]
        needs_pytest |= not file.rewrites_asserts
    if needs_pytest and (runs := unittest_runs(file.suite)):
        doubts.append(f"These tests will need pytest, and unittest still runs them at {listed(runs)}.")
    is_class = isinstance(scope, ast.ClassDef)
    count = f"{len(rewrites)} assertion{'s' if len(rewrites) > 1 else ''}"
    return file.change(
        scope,
        f"Convert {count} of {getattr(scope, 'name', file.path)} to pytest",
        *operations,
        kind="class" if is_class else "module",
        unsafe=" ".join(dict.fromkeys(doubts)),
    )
