"""This module makes one change of a group of copies, with our names or with the user's."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

from codemods.api.findings import Proposal, site_of
from codemods.edits.calls import is_annotated
from codemods.index import syntax
from codemods.index.module import Function
from codemods.index.project import Project
from codemods.index.tables import Form
from codemods.model import Decline
from codemods.operations.operation import Doubt, combine, first_decline, require, weigh
from codemods.operations.rename import new_name_concerns
from codemods.operations.tables.fold import fold_tests, source_order
from codemods.operations.tables.folded import Column, Fold, names_left
from codemods.operations.tables.inline import inline
from codemods.operations.tables.rows import automatic_ids, has_plain_id
from codemods.transforms.parametrize import worth
from codemods.transforms.parametrize.annotations import annotation_for
from codemods.transforms.parametrize.columns import Named, name_columns
from codemods.transforms.parametrize.copies import Difference, local_spellings, unnamed_columns
from codemods.transforms.parametrize.titles import Split, helper_titles, key_for, split_names, titles_for

_LONGEST_AUTOMATIC_ID = 50
NEEDS_PARAMETERIZED = Decline(
    "needs-parameterized",
    "pytest's mark does not work in a TestCase. Add `parameterized` to the project, or set `subtests`.",
)


@dataclass(frozen=True)
class _Candidate:
    fold: Fold
    key: str
    guesses: tuple[str, ...]
    doubts: tuple[Doubt, ...]  # These do not depend on any name.


def propose_fold(
    project: Project, copies: list[Function], form: Form | None, difference: Difference, reserved: set[str]
) -> Proposal | Decline:
    """The copies are in source order. `reserved` holds the names and keys of the scope's other changes."""
    kept, split = copies[0], split_names([copy.name for copy in copies])
    columns = unnamed_columns(project, copies, difference)
    if columns is None:
        return Decline("different-tests", "They call helpers with different parameters.")
    if decline := next(worth.column_concerns(project, copies, columns, split), None):
        return decline
    key, spellings = key_for(copies, columns, by_name=form is not Form.MARK), local_spellings(copies)
    inlined = inline(project, copies, columns) if form is not Form.SUBTEST else None
    named = Named(inlined.columns, {}, []) if inlined else name_columns(project, copies, columns, spellings)
    if not named:
        return Decline("no-good-name", "One of the values has no name that is free.")
    titles = titles_for(copies, split, len(source_order(project, kept.owner or kept.module)))
    if inlined:
        titles = chain(helper_titles(inlined.helper, split), titles)
    title = next((item for item in titles if _is_free(project, copies, item.text, reserved)), None)
    if not title:
        return Decline("no-good-name", "No free name describes them.")
    columns = [_annotated(project, kept, column) for column in named.columns]
    fold = Fold(form or Form.EXPAND, title.text, copies, {}, columns, spellings, named.locals, inlined=inlined)
    fold = _with_labels(project, fold, split)
    doubts = weigh(worth.fold_concerns(project, fold, split))
    if isinstance(doubts, Decline):
        return doubts
    if not form:
        return NEEDS_PARAMETERIZED
    key = key if f"key {key}" not in reserved and _is_free(project, copies, key, set()) else f"{key}_cases"
    guesses = [title.text, *named.guesses] if title.is_guess or worth.is_vague(project, fold) else named.guesses
    return _propose(project, _Candidate(fold, key, tuple(guesses), doubts), {})


def taken_by(proposal: Proposal) -> set[str]:
    """No other fold in the scope may have its name or its key. The two do not clash with each other."""
    return {proposal.names[0], f"key {proposal.key}"}


def _is_free(project: Project, copies: Sequence[Function], name: str, reserved: set[str]) -> bool:
    kept = copies[0]
    if name in reserved or not project.suite.is_test_name(name, kept.owner, kept.module):
        return False
    concerns = new_name_concerns(project, kept.owner or kept.module, name, {copy.name for copy in copies})
    return not first_decline(concerns)


def _annotated(project: Project, test: Function, column: Column) -> Column:
    if isinstance(column.assignment, ast.AnnAssign):
        written = test.module.source.segment(column.assignment.annotation)
        return replace(column, annotation=written if is_annotated(test) else "")
    if column.annotation or not is_annotated(test):
        return column
    return replace(column, annotation=annotation_for(project, test, column.values))


def _with_labels(project: Project, fold: Fold, split: Split) -> Fold:
    if _values_say_as_much(project, fold, split.labels):
        return fold
    fold = replace(fold, labels=dict(zip(fold.copies, split.labels, strict=True)))
    if fold.form not in (Form.EXPAND, Form.SUBTEST):
        return fold
    taken = names_left(fold.body_from, []) | {item.name for item in fold.columns}
    options = ("_name", "_case_name") if fold.form is Form.EXPAND else ("name", "case", "case_name")
    name = next((option for option in options if option not in taken), options[-1])
    return replace(fold, label_parameter=name, label_annotation="str" if is_annotated(fold.kept) else "")


def _values_say_as_much(project: Project, fold: Fold, labels: list[str]) -> bool:
    """Labels that only count the rows, or that repeat a value, are left out."""
    rows = list(zip(*(column.values for column in fold.columns), strict=True))
    numbers = sorted(int(label) for label in labels if label.isdecimal())
    only_counts = len(numbers) + labels.count("default") == len(labels) and max(numbers, default=0) <= len(labels)
    if fold.form is Form.EXPAND:
        firsts = [syntax.string_value(row[0]) for row in rows]
        wholes = ["".join(syntax.string_value(cell) or "?" for cell in row) for row in rows]
        if all(firsts) and all(_spells(*pair) for pair in zip(wholes, labels, strict=True)):
            return True
        is_known = all(isinstance(row[0], ast.Constant | ast.List | ast.Tuple | ast.Dict) for row in rows)
        return (only_counts and is_known) or all(_spells(*pair) for pair in zip(firsts, labels, strict=True))
    if fold.form in (Form.DDT, Form.ABSL):
        is_one_word = len(fold.columns) == 1 and all(isinstance(row[0], ast.Constant) for row in rows)
        spelled = (_spells(syntax.string_value(row[0]), label) for row, label in zip(rows, labels, strict=True))
        return is_one_word and (only_counts or all(spelled))
    if fold.form is not Form.MARK or project.runner.hooks(fold.kept.module, "pytest_make_parametrize_id"):
        return False
    if not all(has_plain_id(cell) or (only_counts and not syntax.names_read(cell)) for row in rows for cell in row):
        return False
    ids = automatic_ids([column.name for column in fold.columns], rows)
    cells = ([str(ast.literal_eval(cell)) for cell in row if has_plain_id(cell)] for row in rows)
    repeat = all(any(_spells(cell, label) for cell in row) for row, label in zip(cells, labels, strict=True))
    are_words = all(re.fullmatch(r"[\w.+/-]*", text) for text in ids)
    return (only_counts or (repeat and are_words)) and max(map(len, ids)) <= _LONGEST_AUTOMATIC_ID


def _spells(value: str | None, label: str) -> bool:
    return value is not None and re.sub(r"[\W_]", "", value.lower()) == label.lower().replace("_", "")


def _propose(project: Project, candidate: _Candidate, chosen: Mapping[str, str]) -> Proposal | Decline:
    fold = _renamed(candidate.fold, chosen)
    guesses = [name for name in candidate.guesses if name not in chosen]
    operation = combine(fold_tests(project, fold), require([*_name_doubts(fold, guesses), *candidate.doubts]))
    if operation.decline:
        return operation.decline
    parameters = [column.name for column in fold.columns]
    invented = [fold.name, *([] if fold.inlined else parameters), *fold.locals.values(), fold.label_parameter]
    return Proposal(
        site_of(fold.kept),
        fold.form,
        f"Fold {len(fold.copies)} tests into {fold.name}({', '.join(parameters)})",
        operation,
        key=candidate.key,
        copies=tuple(fold.copies),
        names=tuple(dict.fromkeys(filter(None, invented))),
        rename=partial(_propose, project, candidate),
    )


def _renamed(fold: Fold, chosen: Mapping[str, str]) -> Fold:
    columns = [replace(column, name=chosen.get(column.name, column.name)) for column in fold.columns]
    names = {old: chosen.get(name, name) for old, name in fold.locals.items()}
    names.update({column.local: column.name for column in columns if column.local})
    return replace(
        fold,
        name=chosen.get(fold.name, fold.name),
        columns=fold.columns if fold.inlined else columns,
        locals={old: name for old, name in names.items() if old != name or old in fold.locals},
        label_parameter=chosen.get(fold.label_parameter, fold.label_parameter),
    )


def _name_doubts(fold: Fold, guesses: list[str]) -> Iterator[Doubt]:
    if guesses:
        listed = ", ".join(f"`{name}`" for name in guesses)
        what = f"The name {listed} is a guess" if len(guesses) == 1 else f"The names {listed} are guesses"
        yield Doubt(f"{what}; `--rename` takes a better one.")
    for column in fold.columns if is_annotated(fold.kept) else ():
        if not column.annotation:
            yield Doubt(f"The values do not show a type for `{column.name}`; see whether it needs an annotation.")
