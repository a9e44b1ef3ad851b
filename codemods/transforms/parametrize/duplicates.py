"""Two tests with one body, or with one name, are probably a paste that nobody edited."""

import ast
from collections.abc import Iterator
from itertools import pairwise

from codemods.api.findings import site_of
from codemods.clones.fingerprint import fingerprint, group_by
from codemods.index import syntax
from codemods.index.definitions import header_key
from codemods.index.module import Class, Function, Module
from codemods.index.project import Project
from codemods.index.readings import Subject
from codemods.index.surroundings import surroundings_of
from codemods.model import Decline
from codemods.operations.change_id import own_name_concerns


def duplicates_in(tests: list[Function]) -> list[list[Function]]:
    return group_by(tests, header_key, fingerprint)


def report_duplicates(project: Project, group: list[Function]) -> Iterator[Decline]:
    first, second = group[:2]
    if any(own_name_concerns(project, first)):
        return
    message = f"{second.qualname} is an exact copy of {first.name}; one may be a paste that nobody edited."
    yield site_of(second).decline(Decline("exact-duplicate", message, suspect=not _may_be_meant(project, group)))


def _may_be_meant(project: Project, group: list[Function]) -> bool:
    """Stubs and overrides are alike on purpose, and so are tests whose set-up tells them apart by name."""
    first = group[0]
    call = syntax.call_in(first.body[0])
    if isinstance(first.body[0], ast.Raise | ast.Return) and not call:
        return True
    if call and syntax.last_name(call.func) in ("skip", "skipTest", "xfail", "fail"):
        return True
    if any(test.owner and project.hierarchy.find(test.owner, test.name, test.owner) for test in group):
        return True
    readings = surroundings_of(project, project.suite.runs_of(first)[0]).about(Subject.NAME)
    return any(word in test.name for reading in readings for word in reading.words or () for test in group)


def same_names(project: Project, scope: Module | Class) -> Iterator[Decline]:
    for name, bindings in scope.bindings.items():
        for first, second in pairwise(bindings):
            if not isinstance(first.target, Function) or not isinstance(second.target, Function):
                continue
            is_used = name in syntax.names_read(*second.target.node.decorator_list)
            if not is_used and not second.conditional and project.suite.runs_of(second.target):
                message = f"{name} is defined again at line {second.statement.lineno}, so this one never runs."
                yield site_of(first.target).decline(Decline("same-name", message, suspect=True))
