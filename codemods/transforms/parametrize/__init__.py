"""Copies of a test that differ only in values become one test with a table."""

from collections.abc import Iterator
from functools import partial

from codemods.api import Effect, File, rule
from codemods.api.findings import Finding, in_each
from codemods.index.module import Class, Module
from codemods.transforms.parametrize.groups import findings_in

KINDS = {
    "mark": "The copies become one test under `pytest.mark.parametrize`.",
    "expand": "The copies become one test under `parameterized.expand`.",
    "subtest": "The copies become one loop under `subTest`.",
}
REASONS = {
    "exact-duplicate": "Two tests have the same body under two names. One is usually a paste that nobody edited.",
    "same-name": "Two tests in one scope have one name, so the first never runs.",
    "needs-parameterized": "pytest's mark does not work in a `TestCase`, and the project does not use `parameterized`.",
    "too-few": "Two short tests say more by their names than a table would.",
    "too-wide": "The table would have too many columns, or cells too long to read.",
    "import-time": "A value would raise, or be another, if it were evaluated at import.",
    "shared-value": "A mutable value would be shared by several runs.",
    "referenced": "Something calls, imports or overrides a copy, or it overrides a test itself.",
    "reads-own-name": "The test, its set-up or a fixture reads the test's name.",
    "decorator": "A decorator may not take new parameters, or may not work with this kind of table.",
    "no-good-name": "No free name describes the test or one of its parameters.",
}


@rule(
    "parametrize",
    effect=Effect.SAME,
    title="Fold copies of tests into parametrized tests",
    safe_because="Each old test is one row, with the same values, and runs in the same order.",
    kinds=KINDS,
    reasons=REASONS,
)
def parametrize(file: File) -> Iterator[Finding]:
    """Copies of a test that differ only in values become one test with a table.

    Numbered copies hide what varies, and a fix reaches only some of them. A table shows it, and each old test keeps
    a case of its own under a new id.
    """
    scopes: list[Module | Class] = [file.module, *file.module.all_classes]
    return in_each(scopes, partial(findings_in, file.project))
