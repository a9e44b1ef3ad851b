"""Find the copies in one module or class, and the largest group that each tier permits."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby, pairwise

from codemods.api.findings import Finding, Proposal, site_of
from codemods.clones.fingerprint import fingerprint, group_by, outline
from codemods.index import syntax
from codemods.index.definitions import header_key, is_plainly_bound
from codemods.index.module import Class, Function, Module
from codemods.index.project import Project
from codemods.index.suppression import is_suppressed
from codemods.model import Decline
from codemods.operations.operation import Concern, Doubt, Operation, paths_of, weigh
from codemods.transforms.parametrize import objections
from codemods.transforms.parametrize.columns import print_of
from codemods.transforms.parametrize.rewrite import rewrite
from codemods.transforms.parametrize.surroundings import reads_own_name
from codemods.transforms.parametrize.table import Form, Table, build_table, form_for, shared_decorators


def findings_in(project: Project, scope: Module | Class) -> Iterator[Finding]:
    yield from _same_names(project, scope)
    tests = [
        function
        for function in scope.functions
        if project.suite.runs_of(function) and is_plainly_bound(function) and function.sketch.work
        if not is_suppressed(function.module, function.node.lineno, "parametrize")
    ]
    if len(tests) < 2:
        return
    form, reserved = form_for(project, tests[0]), set[str]()
    for similar in group_by(tests, outline, lambda test: (shared_decorators(project, test, form), header_key(test)[1])):
        duplicates = group_by(similar, header_key, fingerprint)
        yield from (_duplicate(group) for group in duplicates if not reads_own_name(project, group[0]))
        similar = [test for test in similar if not any(test in group for group in duplicates)]
        for wide in group_by(similar, lambda test: print_of(project, test, True).shape):
            yield from _largest(project, wide, form, reserved)


def _same_names(project: Project, scope: Module | Class) -> Iterator[Decline]:
    for name, bindings in scope.bindings.items():
        for first, second in pairwise(bindings):
            is_test = name.startswith("test") or project.suite.is_test_name(name)
            if (
                is_test
                and isinstance(first.target, Function)
                and isinstance(second.target, Function)
                and not second.conditional
            ):
                is_used = name in syntax.names_read(*second.target.node.decorator_list)
                if not is_used and project.suite.runs_of(second.target):
                    message = f"{name} is defined again at line {second.statement.lineno}, so this one never runs."
                    yield site_of(first.target).decline(Decline("same-name", message))


def _duplicate(group: list[Function]) -> Decline:
    message = f"{group[1].qualname} is an exact copy of {group[0].name}; one may be a paste that nobody edited."
    return site_of(group[1]).decline(Decline("exact-duplicate", message))


def _largest(project: Project, wide: list[Function], form: Form | None, reserved: set[str]) -> Iterator[Finding]:
    """The whole group if it can be merged at all; and if that is not safe, the parts of it that are."""
    verdicts = {test: weigh(objections.about_copy(project, test, form)) for test in wide}
    free = [test for test in wide if not isinstance(verdicts[test], Decline)]
    narrow = group_by(free, lambda test: print_of(project, test, False).shape)
    whole = _propose(project, free, form, reserved, computed=narrow != [free]) if len(free) > 1 else None
    if isinstance(whole, Proposal) and not whole.operation.doubts:
        yield whole
        return
    names = reserved if not isinstance(whole, Proposal) else reserved - {whole.key}
    parts = [part for group in narrow for part in _parts(project, group, form, names, tried=group == free)]
    proposals = [part for part in parts if isinstance(part, Proposal)]
    if isinstance(whole, Proposal):
        yield whole
        yield from (replace(part, is_fallback=True) for part in proposals if not part.operation.doubts)
    elif proposals:
        yield from proposals
    elif narrow or group_by(wide, lambda test: print_of(project, test, False).shape):
        reasons: list[object] = [*parts, whole]
        if len(free) < 2 or all(isinstance(r, Decline) and r.reason == "too-few" for r in reasons):
            reasons = [*verdicts.values(), *reasons]  # what made them too few
        for decline in [reason for reason in reasons if isinstance(reason, Decline)][:1]:
            listed = ", ".join(test.name for test in wide[:3]) + f" and {len(wide) - 3} more" * (len(wide) > 3)
            yield site_of(wide[0]).decline(
                Decline(decline.reason, f"{listed} differ only in values. {decline.message}")
            )
    reserved |= names


def _parts(
    project: Project, group: list[Function], form: Form | None, reserved: set[str], *, tried: bool
) -> Iterator[Proposal | Decline]:
    """The group, or else each run of its tests that follow one another."""
    result = None if tried else _propose(project, group, form, set(reserved), computed=False)
    if isinstance(result, Proposal) and not result.operation.doubts:
        reserved.add(result.key)
        yield result
        return
    members = set(group)
    runs = [
        list(run)
        for is_member, run in groupby(objections.run_order(project, group[0], form), members.__contains__)
        if is_member
    ]
    found = [
        _propose(project, [t for t in run if t], form, reserved, computed=False)
        for run in runs
        if 1 < len(run) < len(group)
    ]
    if result is None or any(isinstance(item, Proposal) for item in found):
        yield from found
        return
    if isinstance(result, Proposal):
        reserved.add(result.key)
    yield result


def _propose(
    project: Project, copies: list[Function], form: Form | None, reserved: set[str], *, computed: bool
) -> Proposal | Decline:
    table = build_table(project, copies, form or Form.EXPAND, reserved, computed=computed)
    if isinstance(table, Decline):
        return table
    verdict = weigh(_concerns(project, table, form))
    if isinstance(verdict, Decline):
        return verdict
    reserved.add(table.name)
    return Proposal(
        site_of(min(copies, key=lambda copy: copy.node.lineno)),
        table.form,
        f"Fold {len(copies)} tests into {table.name}({', '.join(column.name for column in table.columns)})",
        Operation(
            partial(rewrite, table),
            paths_of((*copies, *([table.inlined.helper] if table.inlined else []))),
            concerns=verdict,
            renamed=table.renamed(project),
        ),
        key=table.name,
        copies=tuple(copies),
    )


def _concerns(project: Project, table: Table, form: Form | None) -> Iterator[Concern]:
    yield from objections.about_table(project, table)
    if form is None:
        message = "pytest's mark does not work in a TestCase. Add `parameterized` to the project, or set `subtests`."
        yield Decline("needs-parameterized", message)
    for copy in table.copies:
        yield from objections.about_copy(project, copy, form)
    for copy in table.copies:
        for path in project.references.naming(copy)[:3]:
            yield Doubt(f"{path} names {copy.name}, which gets a new id.")
