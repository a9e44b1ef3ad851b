"""A table may be worth having, and still leave something that a maintainer would go on to tidy by hand."""

import ast
from collections.abc import Iterator, Sequence

from codemods.clones.fingerprint import outline
from codemods.index import syntax
from codemods.index.callees import function_called
from codemods.index.memo import remembered
from codemods.index.module import Function
from codemods.index.project import Project
from codemods.operations.operation import Doubt
from codemods.operations.tables.folded import Fold
from codemods.transforms.parametrize.titles import Split


def loose_ends(project: Project, fold: Fold, split: Split) -> Iterator[Doubt]:
    if fold.inlined and fold.inlined.assignments:
        yield Doubt(f"`{fold.inlined.assignments[0]}` is left of a parameter; see what that makes needless.")
    for column in fold.columns:
        if _wrap_one_value(column.values):
            yield Doubt(f"Only one value in the dict `{column.name}` varies; see whether that should be the column.")
    if len({tuple(map(syntax.structure, copy.node.decorator_list)) for copy in fold.copies}) > 1:
        source = fold.kept.module.source
        marked = [copy.node for copy in fold.copies if copy.node.decorator_list]
        is_wrapped = any(mark.lineno != mark.end_lineno for node in marked for mark in node.decorator_list)
        if is_wrapped or any(source.comments_above(syntax.first_line(node)) for node in marked):
            yield Doubt("A long or commented mark moves into a row; see that it still reads well.")
    if helper := _left_with_one_caller(project, fold):
        yield Doubt(f"{helper.name} is left with one caller; see whether its body should be the test's.")
    if relative := _left_out(project, fold, split):
        yield Doubt(f"{relative.name} is much like them and stays apart; see whether it belongs in the table.")


def _wrap_one_value(values: Sequence[ast.expr]) -> bool:
    dicts = [value for value in values if isinstance(value, ast.Dict)]
    if len(dicts) < len(values) or len({tuple(map(syntax.string_value, item.keys)) for item in dicts}) > 1:
        return False
    entries = zip(*(item.values for item in dicts), strict=True)
    return sum(len(set(map(syntax.structure, entry))) > 1 for entry in entries) == 1


def _left_with_one_caller(project: Project, fold: Fold) -> Function | None:
    """The folded test would do nothing but call this helper."""
    assignments = {column.assignment for column in fold.columns}
    work = [node for node in fold.kept.body if node not in assignments]
    call = syntax.call_in(work[0]) if len(work) == 1 and not fold.inlined else None
    helper = function_called(project, fold.kept, call) if call else None
    is_near = helper and helper.owner is fold.kept.owner and helper.module is fold.kept.module
    return helper if helper and is_near and all(use.scope in fold.copies for use in project.uses.of(helper)) else None


def _left_out(project: Project, fold: Fold, split: Split) -> Function | None:
    """The result is a test that has the family's name, does much the same, and is no part of the table."""
    members, kept = set(fold.copies), fold.kept
    made = set(map(_calls_in, fold.copies))
    for other in project.suite.functions_named(kept.owner or kept.module, split.opening):
        if other not in members and other.name.endswith(split.ending):
            calls, has_same_steps = _calls_in(other), outline(other) == outline(kept)
            is_close = split.is_shared and has_same_steps and len(calls ^ _calls_in(kept)) <= 2 < len(calls)
            is_of_the_series = (
                split.is_shared and split.is_numbered and other.name[len(split.opening) :].strip("_").isdecimal()
            )
            if calls in made or is_close or is_of_the_series:
                return other
    return None


@remembered
def _calls_in(test: Function) -> frozenset[str]:
    return frozenset(syntax.last_name(node.func) for node in test.nodes if isinstance(node, ast.Call))
