"""A test that never runs is made to run. This rule uses nothing but the public API."""

import ast
from collections.abc import Iterator

from codemods.api import Effect, File, Finding, Suite, rule
from codemods.transforms.dead_tests.hidden import hidden_definitions
from codemods.transforms.dead_tests.nested import nested_tests
from codemods.transforms.dead_tests.never_awaited import never_awaited
from codemods.transforms.dead_tests.no_prefix import missing_prefix
from codemods.transforms.dead_tests.stray_files import stray_file
from codemods.transforms.dead_tests.uncollected import uncollected_class

KINDS = {
    "hidden-test": "A test that a later one of its name hid is renamed.",
    "hidden-copy": "A test or class that a later one repeats, under the same name, is removed.",
    "hidden-class": "A class that a later one of its name hid, and that cannot be merged with it, is renamed.",
    "no-prefix": "A function that checks something, and that nothing calls, gets the prefix of a test.",
    "uncollected-class": "A class with tests gets a name that the runner collects.",
    "nested-test": "A test that stood inside another by a wrong indent moves out.",
}
REASONS = {
    "no-good-name": "The test never runs, and no free name says what sets it apart.",
    "has-init": "pytest does not collect a class that has an `__init__`.",
    "no-test-case": "The class needs `TestCase` as a base before a runner can run its tests.",
    "cannot-move": "A test stands inside another, and would not work one level further out.",
    "never-awaited": "A plain `TestCase` does not await an `async def` test, which so passes without running.",
    "stray-file": "The file holds tests, and its name matches none of the runner's patterns.",
}
# With one of these, the project decides for itself what a test is.
_COLLECTING_HOOKS = {"pytest_pycollect_makeitem", "pytest_pycollect_makemodule"}


@rule(
    "dead-tests",
    effect=Effect.STRICTER,
    title="Make tests that never ran run",
    unsafe="A test that has not been running may fail; see that it is still wanted.",
    kinds=KINDS,
    reasons=REASONS,
    whole_suite=True,
    deletes_comments=True,
)
def dead_tests(suite: Suite) -> Iterator[Finding]:
    """A test that never runs is made to run.

    A second test of the same name, a missing prefix or a wrong indent takes a test out of the suite, and no runner
    says so. What was switched off on purpose is left alone.
    """
    for file in suite.files:
        yield from _findings_in(file) if file.is_selected else ()
    yield from filter(None, map(stray_file, suite.stray_files))


def _findings_in(file: File) -> Iterator[Finding]:
    goes_by_names = file.hooks.isdisjoint(_COLLECTING_HOOKS)
    scopes: list[ast.Module | ast.ClassDef] = [file.tree]
    for scope in scopes:
        yield from hidden_definitions(file, scope)
        last = {
            node.name: node
            for node in scope.body
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
        }
        for node in last.values():
            if not (definition := file.definition(node)):
                continue
            if isinstance(node, ast.ClassDef):
                scopes.append(node)
                finding = uncollected_class(definition, node) if goes_by_names else None
            elif definition.is_test:
                finding = never_awaited(definition, node)
            else:
                finding = missing_prefix(definition, node) if goes_by_names else None
            if finding:
                yield finding
    yield from nested_tests(file)
