"""The values in which copies differ, and the names of the parameters that take them."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from codemods.clones.fingerprint import Fingerprint, fingerprint, leaves_of, value_key
from codemods.clones.naming import name_holes
from codemods.clones.template import Hole, Template, generalise, is_literal, is_mutable
from codemods.index import syntax
from codemods.index.definitions import defaults_of
from codemods.index.hooks import PYTEST_OWN_FIXTURES
from codemods.index.memo import remembered
from codemods.index.module import Function, Import
from codemods.index.project import Project
from codemods.index.suite import is_fixture

Place = ast.expr | tuple[ast.expr, str]  # a value, or a call that lacks this keyword


@dataclass(frozen=True)
class Column:
    name: str
    values: list[ast.expr]  # one for each copy
    places: Sequence[Place]  # in the first copy
    assignment: ast.stmt | None = None  # `name = value`, which the parameter makes needless


def helper_called(project: Project, function: Function, call: ast.Call) -> Function | None:
    """The function of the same module, or the one method, that the call reaches."""
    head = call.func
    if isinstance(head, ast.Name) and head.id in function.module.bindings:
        found: list[object] = [function.module.own(head.id)]
        location = project.names.location(function.module, found[0]) if isinstance(found[0], Import) else None
        found = [project.names.resolve(function, head)] if project.files.is_parsed(location or "") else found
    elif isinstance(head, ast.Attribute) and function.owner and syntax.dotted(head.value) == function.receiver:
        found = [*project.hierarchy.dispatch(function.owner, head.attr)] if head.attr[:6] != "assert" else []
    else:
        return None
    return found[0] if len(found) == 1 and isinstance(found[0], Function) else None


@remembered
def _optional_keywords(project: Project, test: Function) -> list[tuple[ast.Call, dict[str, ast.expr]]]:
    """For each call of a helper, the constant defaults of the parameters that no other argument can fill."""
    found: list[tuple[ast.Call, dict[str, ast.expr]]] = []
    for call in (node for node in test.nodes if isinstance(node, ast.Call)):
        helper = helper_called(project, test, call)
        has_stars = any(isinstance(item, ast.Starred) for item in call.args) or any(
            not item.arg for item in call.keywords
        )
        if helper and not has_stars and not helper.node.decorator_list:
            filled = [name for name in helper.parameters if name != helper.receiver][: len(call.args)]
            filled += [
                item.arg or "" for item in call.keywords if not is_literal(item.value) or syntax.names_read(item.value)
            ]
            defaults = defaults_of(helper).items()
            found.append(
                (
                    call,
                    {name: value for name, value in defaults if name not in filled and isinstance(value, ast.Constant)},
                )
            )
    return [(call, defaults) for call, defaults in found if defaults]


def _left_out(project: Project, test: Function) -> set[ast.keyword]:
    """A keyword that a copy may leave out, because its default is known, is no part of the shape."""
    optional = _optional_keywords(project, test)
    return {item for call, defaults in optional for item in call.keywords if item.arg in defaults}


@remembered
def print_of(project: Project, test: Function, computed: bool) -> Fingerprint:
    return fingerprint(test, _left_out(project, test), computed=computed)


def _keyword_columns(project: Project, copies: Sequence[Function]) -> Iterator[tuple[str, list[ast.expr], Place]]:
    for calls in zip(*(_optional_keywords(project, copy) for copy in copies), strict=True):
        for name in calls[0][1]:
            values = [syntax.argument(call, None, name) or defaults[name] for call, defaults in calls]
            if len(set(map(value_key, values))) > 1:
                yield name, values, syntax.argument(calls[0][0], None, name) or (calls[0][0], name)


def columns_of(project: Project, copies: Sequence[Function], *, computed: bool) -> list[Column] | None:
    """None where they cannot be lined up, or a column has no good name."""
    first = copies[0]
    if len({tuple(tuple(defaults) for _, defaults in _optional_keywords(project, copy)) for copy in copies}) > 1:
        return None
    leaves = [leaves_of(copy, _left_out(project, copy), computed=computed) for copy in copies]
    holes = [part for hole in generalise(copies, leaves).holes for part in _apart(hole)]
    inside = {part for hole in holes for place in hole.places[0] for part in syntax.walk(place)}
    read = {node.id for node in first.nodes if isinstance(node, ast.Name) and node not in inside}
    taken = {*read, *first.locals, *fixture_names(project), *_parametrized_around(project, first)}
    assigned = {
        hole: found for hole in holes if (found := _assignment(first, hole)) and found[0] not in fixture_names(project)
    }
    taken |= {name for name, _ in assigned.values()}
    extra = []
    for keyword, values, place in _keyword_columns(project, copies):
        name = next((name for name in (keyword, f"{keyword}_value") if name not in taken), None)
        if not name:
            return None
        taken.add(name)
        extra.append(Column(name, values, [place]))
    rest = Template(tuple(copies), tuple(hole for hole in holes if hole not in assigned))
    names = name_holes(project, rest, lambda name, _: name not in taken)
    if names is None:
        return None
    return [
        *(
            Column(assigned[hole][0], hole.values, hole.places[0], assigned[hole][1])
            if hole in assigned
            else Column(names[hole], hole.values, hole.places[0])
            for hole in holes
        ),
        *extra,
    ]


def _apart(hole: Hole) -> list[Hole]:
    """Two equal lists are two objects, and one parameter would make them one."""
    if not any(map(is_mutable, hole.values)):
        return [hole]
    return [Hole(tuple((place,) for place in column)) for column in zip(*hole.places, strict=True)]


def _assignment(function: Function, hole: Hole) -> tuple[str, ast.stmt] | None:
    source = function.module.source
    for place in hole.places[0]:
        node = function.parents.get(place)
        if isinstance(node, ast.Assign) and node in function.body and len(node.targets) == 1 and len(function.body) > 1:
            name = syntax.dotted(node.targets[0]) or "."
            stores = sum(
                isinstance(n, ast.Name) and n.id == name and not isinstance(n.ctx, ast.Load) for n in function.nodes
            )
            is_first = (
                name not in syntax.names_read(*function.body[: function.body.index(node)])
                and name not in function.parameters
            )
            is_first = is_first and name not in syntax.names_bound(*function.body[: function.body.index(node)])
            if (
                name in function.locals
                and is_first
                and (stores == 1 or len(hole.places[0]) == 1)
                and ";" not in source.line(node.lineno)
            ):
                return name, node
    return None


@remembered
def fixture_names(project: Project) -> frozenset[str]:
    """A parameter of one of these names would replace the fixture, also for other fixtures that request it."""
    names = set(PYTEST_OWN_FIXTURES)
    for function in (f for module in project.files.modules for f in module.all_functions if is_fixture(f)):
        names.update(names_of_fixture(function), function.parameters)
    return frozenset(names)


def names_of_fixture(function: Function) -> set[str]:
    calls = (node for node in function.node.decorator_list if isinstance(node, ast.Call))
    return {function.name, *filter(None, (syntax.string_value(syntax.argument(call, None, "name")) for call in calls))}


def _parametrized_around(project: Project, test: Function) -> Iterator[str]:
    for run in project.suite.runs_of(test):
        for decorator in project.decorators.around(test, run.cls, run.module):
            for first in getattr(decorator.node, "args", [])[:1]:
                yield from (
                    word.strip() for part in syntax.walk(first) for word in (syntax.string_value(part) or "").split(",")
                )
