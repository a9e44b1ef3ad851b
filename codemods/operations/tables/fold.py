"""This operation folds the copies of a test into one test, with a row for each."""

import ast
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from codemods.clones.template import is_mutable
from codemods.index import flow, syntax
from codemods.index.attribute_name import AttributeName
from codemods.index.memo import remembered
from codemods.index.module import Class, Function, Module
from codemods.index.project import Project
from codemods.index.tables import Form
from codemods.model import Decline
from codemods.operations.add_parameter import parameter_name_concerns
from codemods.operations.change_id import id_concerns, order_concerns
from codemods.operations.change_local import becomes_local_concerns, local_concerns, names_bound_otherwise
from codemods.operations.evaluate_earlier import evaluate_earlier
from codemods.operations.mark_row import row_mark_concerns
from codemods.operations.operation import Concern, Doubt, Operation, checked, paths_of, weigh
from codemods.operations.rename import new_name_concerns
from codemods.operations.shared_state import state_concerns
from codemods.operations.tables.concerns import (
    import_concerns,
    is_only_compared,
    row_name_concerns,
    runs_more_than_once,
    strict_id_concerns,
    table_concerns,
)
from codemods.operations.tables.folded import Column, Fold, names_left
from codemods.operations.tables.write_fold import write_fold


def fold_tests(project: Project, fold: Fold) -> Operation:
    renamed = {
        run.id: run.id_with_name(name) for copy, name in fold.row_names.items() for run in project.suite.runs_of(copy)
    }
    concerns = checked(_concerns(project, fold, renamed))
    return Operation(partial(write_fold, fold), paths_of(fold.copies), concerns, renamed=renamed)


@remembered
def copy_concerns(project: Project, test: Function, form: Form) -> Decline | tuple[Doubt, ...]:
    """These hold for one copy, whatever the others are."""
    if ">>>" in (ast.get_docstring(test.node) or ""):
        return Decline("referenced", f"The docstring of {test.name} is a doctest.")
    return weigh(table_concerns(project, test, form))


def _concerns(project: Project, fold: Fold, renamed: dict[str, str]) -> Iterator[Concern]:
    line = syntax.first_line(fold.kept.node)
    for copy, marks in zip(fold.copies, fold.marks, strict=True):
        verdict = copy_concerns(project, copy, fold.form)
        yield from [verdict] if isinstance(verdict, Decline) else verdict
        for mark in marks:
            yield from row_mark_concerns(project, copy, mark, line)
    for concern in state_concerns(project, fold.kept):
        yield replace(concern, reason="shared-value") if isinstance(concern, Decline) else concern
    yield from import_concerns(project, fold.kept, fold.form)
    yield from _name_concerns(project, fold)
    for column in fold.columns:
        yield from _value_concerns(project, fold, column)
    if fold.form is Form.MARK and not fold.labels:
        rows = list(zip(*(column.values for column in fold.columns), strict=True))
        yield from strict_id_concerns(project, fold.kept, rows)
    yield from fold.comments.concerns
    yield from _local_concerns(fold)
    if fold.inlined:
        for name in sorted(syntax.names_read(*fold.inlined.annotations.values())):
            if any(binding.statement.lineno > line for binding in fold.kept.module.bindings.get(name, ())):
                yield Decline("import-time", f"An annotation reads {name}, which is defined further down.")
    yield from id_concerns(project, renamed)
    if fold.form is Form.MARK:
        yield from _adjacency_concerns(project, fold)
    else:
        yield from order_concerns(project, renamed)


def _name_concerns(project: Project, fold: Fold) -> Iterator[Concern]:
    kept, old_names = fold.kept, {copy.name for copy in fold.copies}
    yield from new_name_concerns(project, kept.owner or kept.module, fold.name, old_names)
    if not project.suite.is_test_name(fold.name, kept.owner, kept.module):
        yield Decline("no-good-name", f"The test runner would not collect {fold.name}.")
    if fold.form is not Form.SUBTEST:
        yield from row_name_concerns(project, kept, list(fold.row_names.values()), old_names)
    parameters = [*filter(None, [fold.label_parameter]), *(column.name for column in fold.columns)]
    own = {column.local for column in fold.columns}
    new = [*parameters, *(name for old, name in fold.locals.items() if old not in own)]
    taken = set() if fold.inlined else names_left(kept, fold.columns) - fold.locals.keys()
    for name in new:
        if name in taken or new.count(name) > 1:
            yield Decline("no-good-name", f"{kept.name} uses the name {name} already.")
        elif not syntax.is_name(name):
            yield Decline("no-good-name", f"{name!r} is not a valid name.")
    for name in parameters:
        yield from parameter_name_concerns(project, kept, name)


def _local_concerns(fold: Fold) -> Iterator[Concern]:
    kept, source = fold.kept, fold.kept.module.source
    for old, spellings in fold.spellings.items():
        for copy, spelling in zip(fold.copies, spellings, strict=True):
            if spelling != fold.locals.get(old, old):
                yield from local_concerns(copy, spelling)
    if not fold.locals:
        return
    if fold.locals.keys() & names_bound_otherwise(kept):
        yield Decline("no-good-name", f"A local of {kept.name} is bound in another way too, and keeps its name.")
    for node in kept.name_nodes:
        # Before Python 3.12, the positions inside an f-string may be wrong.
        if node.id in fold.locals and source.segment(node) != node.id:
            yield Decline("no-good-name", f"{node.id} cannot be renamed inside an f-string.")


def _value_concerns(project: Project, fold: Fold, column: Column) -> Iterator[Concern]:
    kept, line = fold.kept, syntax.first_line(fold.kept.node)
    places = [place for place in column.places if isinstance(place, ast.expr)]
    for place in places:
        yield from becomes_local_concerns(kept, place.attribute if isinstance(place, AttributeName) else place)
    if isinstance(column.values[0], AttributeName):
        if any(str(getattr(value, "value", "")).startswith("__") for value in column.values):
            yield Decline("different-tests", "They read different private attributes.")
        return
    for copy, values in zip(fold.copies, column.occurrences, strict=True):
        for value in values:
            if fold.form is not Form.SUBTEST or any(isinstance(part, ast.Call) for part in syntax.walk(value)):
                yield from evaluate_earlier(project, copy, value, line)
    if any(map(is_mutable, column.values)):
        yield from _object_concerns(project, fold, column, places)


def _object_concerns(project: Project, fold: Fold, column: Column, places: list[ast.expr]) -> Iterator[Concern]:
    """Each run of a copy made its own object. The table makes one, and holds it for good."""
    test, local = fold.body_from, column.name if fold.inlined else column.local
    uses: list[ast.AST] = [place for place in places if place is not getattr(column.assignment, "value", None)]
    uses += [node for node in test.name_nodes if node.id == local and not isinstance(node.ctx, ast.Store)]
    if any(isinstance(getattr(node, "ctx", None), ast.Del) for node in uses):
        yield Decline("shared-value", f"The table would keep `{column.name}` alive after the test deletes it.")
    if any(project.names.qualified(test, node).startswith(("weakref.", "gc.")) for node in test.nodes):
        yield Doubt(f"The table will keep `{column.name}` alive; see that the test does not wait for it to be freed.")
    if fold.inlined or not all(is_only_compared(project, test, node) for node in uses):
        is_repeated = any(_is_repeated(test, place) for place in places)
        if is_repeated or (fold.form is not Form.SUBTEST and runs_more_than_once(project, fold.kept)):
            message = f"Several runs would share the one `{column.name}` of a row, and may change it."
            yield Decline("shared-value", message)


def _is_repeated(function: Function, place: ast.AST) -> bool:
    """Each turn of a loop, and each call of an inner function, makes the value anew."""
    for node in function.ancestors(place):
        heads = getattr(node, "generators", [node])[:1]
        repeats = isinstance(node, flow.Loop | ast.Lambda | syntax.FunctionNode | ast.comprehension)
        if (repeats or hasattr(node, "generators")) and getattr(heads[0], "iter", None) is not place:
            return True
    return False


def _adjacency_concerns(project: Project, fold: Fold) -> Iterator[Doubt]:
    order = source_order(project, fold.kept.owner or fold.kept.module)
    if order[fold.copies[-1]] - order[fold.kept] >= len(fold.copies):
        yield Doubt("Other tests run between the copies now; see that none depends on that order.")


@remembered
def source_order(project: Project, scope: Module | Class) -> dict[Function | Class, int]:
    """pytest runs the tests and classes of a scope in this order."""
    members: list[Function | Class] = [*filter(project.suite.runs_of, scope.functions)]
    members += [cls for cls in scope.classes if project.suite.tests_of(cls)]
    return {item: index for index, item in enumerate(sorted(members, key=lambda item: item.node.lineno))}
