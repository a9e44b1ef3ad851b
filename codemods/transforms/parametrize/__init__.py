"""Copies of a test that differ only in values, and loops over cases, become one test with a table."""

from collections.abc import Iterator
from functools import partial

from codemods.api import Effect, File, rule
from codemods.api.findings import Finding, Proposal, in_each
from codemods.index.definitions import is_plainly_bound
from codemods.index.module import Class, Function, Module
from codemods.index.project import Project
from codemods.index.suppression import is_suppressed
from codemods.index.tables import form_for, has_work
from codemods.transforms.parametrize.duplicates import same_names
from codemods.transforms.parametrize.groups import Groups
from codemods.transforms.parametrize.loops import loop_findings

KINDS = {
    "mark": "The copies become one test under `pytest.mark.parametrize`.",
    "expand": "The copies become one test under `parameterized.expand`.",
    "absl": "The copies become one test under absl's `parameterized.named_parameters`.",
    "ddt": "The copies become one test under `ddt.named_data`.",
    "subtest": "The copies become one loop under `subTest`.",
    "loop": "A loop over cases becomes a table, so that each case passes or fails by itself.",
}
REASONS = {
    "exact-duplicate": "Two tests have the same body under two names. One is usually a paste that nobody edited.",
    "same-name": "Two tests in one scope have one name, so the first never runs.",
    "needs-parameterized": "pytest's mark does not work in a `TestCase`, and the project has no other kind of table.",
    "too-few": "Two short tests say more by their names than a table would, or the table would be longer.",
    "too-wide": "The table would have too many columns, or cells too long to read.",
    "different-tests": "They call different functions, make different checks, or each tell their own story.",
    "import-time": "A value would raise, or be another, if it were evaluated at import, or is the call under test.",
    "shared-value": "A mutable value would be shared by several runs.",
    "referenced": "Something calls, imports or overrides a copy, it overrides a test itself, or it holds a doctest.",
    "reads-own-name": "The test, or a helper or fixture that it asks for, reads the test's name, or a file bears it.",
    "reads-locals": "The test lists its locals, or an annotation in it would come to read one.",
    "comment": "A comment for a tool could not stay on its line.",
    "decorator": "A decorator may not take new parameters, or may not work with this kind of table.",
    "dependent-turns": "One turn of the loop depends on another, or can end the loop.",
    "no-import": "The file could not import the library that the table needs.",
    "no-good-name": "No free name describes the test or one of its parameters.",
}


@rule(
    "parametrize",
    effect=Effect.SAME,
    title="Fold copies of tests into parametrized tests",
    safe_because="Each old test, or turn of a loop, is one row, with the same values, and runs in the same order.",
    kinds=KINDS,
    reasons=REASONS,
)
def parametrize(file: File) -> Iterator[Finding]:
    """Copies of a test that differ only in values, and loops over cases, become one test with a table.

    Numbered copies hide what varies, and a fix reaches only some of them. In a loop, the first failure hides the
    rest. A table shows what varies, and each case runs under an id of its own.
    """
    scopes: list[Module | Class] = [file._module, *file._module.all_classes]
    return in_each(scopes, partial(_findings_in, file._project))


def _findings_in(project: Project, scope: Module | Class) -> Iterator[Finding]:
    yield from same_names(project, scope)
    tests = [
        function
        for function in scope.functions
        if project.suite.runs_of(function) and is_plainly_bound(function)
        if not is_suppressed(function.module, function.node.lineno, "parametrize") and has_work(function)
    ]
    folded: set[Function] = set()
    for finding in Groups(project, form_for(project, tests[0])).findings(tests) if len(tests) > 1 else ():
        folded.update(finding.copies if isinstance(finding, Proposal) else ())
        yield finding
    for test in tests:
        if test not in folded:
            yield from loop_findings(project, test)
