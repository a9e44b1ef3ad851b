"""A hole is an expression in which copies differ. This says which holes a class can fill, and at what price."""

import ast
from collections.abc import Hashable, Sequence
from functools import partial

from codemods.clones.alignment import Column, align, locals_in, numbered_locals
from codemods.clones.fingerprint import fingerprint, value_key
from codemods.clones.template import Hole, Template
from codemods.index import syntax
from codemods.index.attribute_name import AttributeName
from codemods.index.definitions import owner_of
from codemods.index.memo import remembered
from codemods.index.module import Class, Function
from codemods.index.project import Project
from codemods.operations.class_values import can_be_attribute, can_be_passed, can_hold_value
from codemods.operations.meanings import meaning, meanings

_MOST_ARGUMENTS = 3


@remembered
def template_of(project: Project, copies: tuple[Function, ...]) -> Template | None:
    """The result is None where the copies differ in something that their classes cannot give."""
    keys = {(fingerprint(copy, attributes=True), meanings(project, copy, with_header=False)) for copy in copies}
    if len(keys) == 1:
        return Template(copies, ())
    try:
        return align(copies, partial(meaning, project), partial(_may_be_hole, project, copies))
    except RecursionError:
        return None


def _may_be_hole(project: Project, copies: Sequence[Function], column: Column) -> bool:
    pairs = list(zip(copies, column, strict=True))
    if not all(can_hold_value(copy, node) for copy, node in pairs):
        return False
    # A method that returns a function reads badly, so the whole call is the hole instead.
    is_called = copies[0].is_called(column[0])
    if is_called and not all(can_be_attribute(project, copy, node) for copy, node in pairs):
        return False
    arguments = arguments_of(copies, column)
    if arguments is None or len(arguments[0]) > _MOST_ARGUMENTS:
        return False
    return all(
        can_be_passed(copy, name, node) for (copy, node), own in zip(pairs, arguments, strict=True) for name in own
    )


def arguments_of(copies: Sequence[Function], column: Column) -> list[list[str]] | None:
    """Any of the expressions reads these locals. The result has them as each copy calls them, or is None."""
    read = [locals_in(copy, node) for copy, node in zip(copies, column, strict=True)]
    if not any(read):
        return read
    keys = [numbered_locals(copy) for copy in copies]
    wanted = dict.fromkeys(own[name] for own, names in zip(keys, read, strict=True) for name in names)
    spellings = [{key: name for name, key in own.items()} for own in keys]
    if not all(key in own for own in spellings for key in wanted):
        return None
    return [[own[key] for key in wanted] for own in spellings]


@remembered
def values_of(template: Template, hole: Hole) -> dict[Class, Hashable]:
    """Two holes can be one value if they agree in this. One that reads a local belongs to its own method."""
    pairs = list(zip(template.copies, hole.values, strict=True))
    reads_locals = any(locals_in(copy, node) for copy, node in pairs)
    kind = hole if reads_locals else not looks_constant(template, hole) and pairs[0][0].is_decorated("classmethod")
    return {owner_of(copy): (kind, value_key(node)) for copy, node in pairs}


@remembered
def looks_constant(template: Template, hole: Hole) -> bool:
    """This is a quick estimate of whether the hole will be an attribute, and not a method."""
    return all(
        isinstance(node, AttributeName | ast.Constant)
        or not (locals_in(copy, node) or any(_is_computed(copy, part) for part in syntax.walk(node)))
        for copy, node in zip(template.copies, hole.values, strict=True)
    )


def _is_computed(copy: Function, node: ast.AST) -> bool:
    return isinstance(node, ast.Call | ast.JoinedStr) or (isinstance(node, ast.Name) and node.id == copy.receiver)


@remembered
def lines_of(template: Template, hole: Hole) -> int:
    """The classes gain this many lines for the hole."""
    header = 0 if looks_constant(template, hole) else 1
    return sum(header + _height(node) for node in hole.values)


def _height(node: ast.expr) -> int:
    return 1 if isinstance(node, AttributeName) else syntax.last_line(node) - node.lineno + 1


@remembered
def share_of_holes(template: Template) -> float:
    """This much of the copies is in holes. A call that builds an object is a test's set-up, and counts half."""
    inside = 0.0
    for hole in template.holes:
        first = hole.values[0]
        builds = isinstance(first, ast.Call) and isinstance(template.copies[0].parents.get(first), ast.Assign)
        inside += sum(len(syntax.walk(*places)) for places in hole.places) * (0.5 if builds else 1)
    return inside / sum(len(copy.nodes) for copy in template.copies)
