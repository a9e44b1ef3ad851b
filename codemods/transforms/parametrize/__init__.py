"""Copies of a test that differ only in values become one test with a table."""

from collections.abc import Iterable, Iterator

from codemods.index.module import Class, Module
from codemods.index.project import Project
from codemods.model import Problem
from codemods.transforms.findings import Finding
from codemods.transforms.parametrize.groups import findings_in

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


def find(project: Project, modules: Iterable[Module]) -> Iterator[Finding]:
    for module in modules:
        scopes: list[Module | Class] = [module, *module.all_classes]
        for scope in scopes:
            try:
                yield from findings_in(project, scope)
            except RecursionError:
                yield Problem(module.path, 0, "nested too deeply to analyse")
