"""A `Fold` describes the test that a group of copies becomes."""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from codemods.index import syntax
from codemods.index.attribute_name import AttributeName
from codemods.index.module import Function
from codemods.index.tables import Form
from codemods.operations.tables.comments import CommentPlan, plan_comments
from codemods.operations.tables.rows import automatic_names, labelled_name

Place = ast.expr | tuple[ast.Call, str]  # This is a value, or a call that lacks this keyword.


@dataclass(frozen=True)
class Column:
    name: str
    occurrences: Sequence[Sequence[ast.expr]]  # Each copy has its value at these nodes.
    places: Sequence[Place]  # These are in the first copy.
    assignment: ast.Assign | ast.AnnAssign | None = None  # The parameter makes this `name = value` needless.
    annotation: str = ""

    @cached_property
    def values(self) -> list[ast.expr]:
        return [nodes[0] for nodes in self.occurrences]

    @property
    def local(self) -> str | None:
        if isinstance(self.assignment, ast.Assign):
            return syntax.last_name(self.assignment.targets[0])
        return syntax.last_name(self.assignment.target) if self.assignment else None


@dataclass(frozen=True)
class Inlined:
    """Each copy is one call of this helper, which becomes the test."""

    helper: Function
    columns: list[Column]  # These have the names of the helper's parameters.
    assignments: list[str]  # These are for the parameters that get the same value from every copy.
    annotations: Mapping[str, ast.expr]


@dataclass(frozen=True)
class Fold:
    form: Form
    name: str
    copies: list[Function]  # These are in source order.
    labels: Mapping[Function, str]  # This is empty where the values say as much, and the rows get no labels.
    columns: list[Column]
    spellings: Mapping[str, Sequence[str]]  # This maps a local of the first copy to its name in each copy.
    locals: Mapping[str, str]  # This maps locals of the first copy to their new names.
    label_parameter: str = ""  # `parameterized` passes the label to the test, and so does a loop of subtests.
    label_annotation: str = ""
    inlined: Inlined | None = None

    @property
    def kept(self) -> Function:
        return self.copies[0]

    @property
    def body_from(self) -> Function:
        """The new test gets this function's body."""
        return self.inlined.helper if self.inlined else self.kept

    @cached_property
    def order(self) -> list[int]:
        """The rows are these copies. unittest runs tests by name, and absl's labelled rows keep their names."""
        indexes = range(len(self.copies))
        if self.form is Form.MARK or (self.form is Form.ABSL and self.labels):
            return list(indexes)
        return sorted(indexes, key=lambda index: self.copies[index].name)

    @cached_property
    def row_names(self) -> dict[Function, str]:
        copies = [self.copies[index] for index in self.order]
        if self.labels:
            labels = enumerate(self.labels[copy] for copy in copies)
            names = [labelled_name(self.form, self.name, index, len(copies), label) for index, label in labels]
        else:
            rows = [[column.values[index] for column in self.columns] for index in self.order]
            names = automatic_names(self.form, self.name, [column.name for column in self.columns], rows)
        return dict(zip(copies, names, strict=True))

    @cached_property
    def marks(self) -> list[list[ast.expr]]:
        """Each copy's row gets those of its decorators that not all copies have."""
        decorators = [{syntax.structure(node): node for node in copy.node.decorator_list} for copy in self.copies]
        common = set(decorators[0]).intersection(*decorators)
        return [[node for key, node in own.items() if key not in common] for own in decorators]

    @cached_property
    def documented(self) -> Function | None:
        """The new test gets this function's docstring. Those of the others go to their rows."""
        if self.inlined and syntax.has_docstring(self.inlined.helper.node):
            return self.inlined.helper
        texts = {ast.get_docstring(copy.node) for copy in self.copies}
        return self.kept if len(texts) == 1 and None not in texts else None

    @cached_property
    def comments(self) -> CommentPlan:
        moved = [
            [*marks, *(node for column in self.columns for node in column.occurrences[index] if node in copy.parents)]
            for index, (copy, marks) in enumerate(zip(self.copies, self.marks, strict=True))
        ]
        removed = [column.assignment for column in self.columns if column.assignment]
        return plan_comments(self.copies, moved, removed, has_body=not self.inlined)


def names_left(function: Function, columns: Sequence[Column]) -> set[str]:
    """The function still uses these names when the columns' values and locals have become parameters."""
    values = [place for column in columns for place in column.places if isinstance(place, ast.expr)]
    gone = set(syntax.walk(*(value for value in values if not isinstance(value, AttributeName))))
    names = {node.id for node in function.name_nodes if node not in gone} | function.locals
    names.update(node.arg for node in function.nodes if isinstance(node, ast.arg))
    return names - {column.local for column in columns}
