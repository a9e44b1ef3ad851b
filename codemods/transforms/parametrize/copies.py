"""These functions line copies up: the values in which they differ, and what each calls its locals."""

import ast
from collections.abc import Hashable, Iterator, Sequence
from enum import Enum, auto

from codemods.clones.fingerprint import leaves_of, shape_of, value_key
from codemods.clones.template import Hole, generalise, is_literal, is_mutable
from codemods.edits.calls import is_annotated
from codemods.index import syntax
from codemods.index.attribute_name import AttributeName
from codemods.index.callees import helper_called
from codemods.index.definitions import defaults_of
from codemods.index.memo import remembered
from codemods.index.module import Function
from codemods.index.project import Project
from codemods.operations.change_local import names_bound_otherwise
from codemods.operations.tables.folded import Column
from codemods.transforms.parametrize.annotations import fits_header


class Difference(Enum):
    """Copies may differ in this. Each takes in the one before it."""

    VALUES = auto()
    EXPRESSIONS = auto()
    ATTRIBUTES = auto()

    @property
    def options(self) -> dict[str, bool]:
        return {"computed": self is not Difference.VALUES, "attributes": self is Difference.ATTRIBUTES}


@remembered
def _optional_keywords(project: Project, test: Function) -> list[tuple[ast.Call, dict[str, ast.expr]]]:
    """Each call of a helper comes with the constant defaults of the parameters that no other argument can fill."""
    found: list[tuple[ast.Call, dict[str, ast.expr]]] = []
    for call in test.call_nodes:
        helper = helper_called(project, test, call)
        if not helper or helper.node.decorator_list:
            continue
        if syntax.unpacks_arguments(call):
            continue
        filled = [name for name in helper.parameters if name != helper.receiver][: len(call.args)]
        filled += [item.arg or "" for item in call.keywords if not is_literal(item.value) or syntax.names_read(item)]
        constant = {name: value for name, value in defaults_of(helper).items() if isinstance(value, ast.Constant)}
        if constant.keys() - filled:
            found.append((call, {name: value for name, value in constant.items() if name not in filled}))
    return found


@remembered
def _left_out(project: Project, test: Function) -> set[ast.keyword]:
    """A keyword that a copy may leave out, because its default is known, is no part of the shape."""
    optional = _optional_keywords(project, test)
    return {item for call, defaults in optional for item in call.keywords if item.arg in defaults}


def shape_apart_from(project: Project, test: Function, difference: Difference) -> Hashable:
    return shape_of(test, _left_out(project, test), **difference.options)


def unnamed_columns(project: Project, copies: Sequence[Function], difference: Difference) -> list[Column] | None:
    """Only a column for a keyword has a name yet. The result is None where the copies cannot be lined up."""
    if len({tuple(tuple(defaults) for _, defaults in _optional_keywords(project, copy)) for copy in copies}) > 1:
        return None
    leaves = [leaves_of(copy, _left_out(project, copy), **difference.options) for copy in copies]
    holes = [part for hole in generalise(copies, leaves).holes for part in _apart(hole)]
    columns = [Column("", hole.places, hole.places[0], _assignment(project, copies[0], hole)) for hole in holes]
    return [*columns, *_keyword_columns(project, copies)]


def _keyword_columns(project: Project, copies: Sequence[Function]) -> Iterator[Column]:
    for calls in zip(*(_optional_keywords(project, copy) for copy in copies), strict=True):
        first, names = calls[0]
        for name in names:
            values = [syntax.argument(call, None, name) or defaults[name] for call, defaults in calls]
            if len(set(map(value_key, values))) > 1:
                yield Column(name, [[value] for value in values], [syntax.argument(first, None, name) or (first, name)])


def _apart(hole: Hole) -> list[Hole]:
    """Two equal lists are two objects, and one parameter would make them one."""
    kinds = {isinstance(place, AttributeName) for place in hole.places[0]}
    if len(kinds) == 1 and not any(map(is_mutable, hole.values)):
        return [hole]
    return [Hole(tuple((place,) for place in column)) for column in zip(*hole.places, strict=True)]


def _assignment(project: Project, function: Function, hole: Hole) -> ast.Assign | ast.AnnAssign | None:
    """The result gives a local its first value, and the parameter can take that local's place."""
    for place in hole.places[0]:
        node = function.parents.get(place)
        if (
            not isinstance(node, ast.Assign | ast.AnnAssign)
            or node.value is not place
            or node not in function.body[:-1]
        ):
            continue
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        name = syntax.dotted(targets[0]) or ""
        earlier = function.body[: function.body.index(node)]
        is_first = name not in {*syntax.names_read(*earlier), *syntax.names_bound(*earlier), *function.parameters}
        stores = sum(other.id == name and not isinstance(other.ctx, ast.Load) for other in function.name_nodes)
        shares_line = any(
            other.lineno <= syntax.last_line(node) and node.lineno <= syntax.last_line(other)
            for other in function.body
            if other is not node
        )
        keeps_value = len(hole.places[0]) == 1 or (stores == 1 and name not in names_bound_otherwise(function))
        if len(targets) == 1 and name in function.locals and is_first and keeps_value and not shares_line:
            return node if _can_give_up_annotation(project, function, node) else None
    return None


def _can_give_up_annotation(project: Project, test: Function, node: ast.Assign | ast.AnnAssign) -> bool:
    """In an annotated test, the parameter takes over the annotation of the local."""
    if isinstance(node, ast.Assign) or not is_annotated(test):
        return True
    return test.locals.isdisjoint(syntax.names_read(node.annotation)) and fits_header(project, test, node.annotation)


def local_spellings(copies: Sequence[Function]) -> dict[str, list[str]]:
    """The result maps each local of the first copy to its name in each copy."""
    listed = []
    for copy in copies:
        stored = {node.id for node in copy.name_nodes if not isinstance(node.ctx, ast.Load)}
        listed.append(dict.fromkeys(node.id for node in copy.name_nodes if node.id in stored))
    return {names[0]: list(names) for names in zip(*listed, strict=False)}
