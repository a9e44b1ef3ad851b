"""Where `size = 3` becomes `size = self.size`, the shared method can do without the local."""

import ast
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from codemods.edits import excerpts
from codemods.index import syntax
from codemods.index.module import Function
from codemods.operations.change_local import local_concerns
from codemods.operations.class_values import ClassValue, can_hold_value
from codemods.workspace.source import Span


class NeedlessLocal(NamedTuple):
    value: ast.expr
    reads: list[ast.Name]
    removal: Span


def needless_locals(
    kept: Function, copies: Sequence[Function], values: Sequence[ClassValue]
) -> Iterator[NeedlessLocal]:
    """`kept` is the copy that is written. Each of these locals has the name of the attribute that it is set to."""
    passed = {name for value in values for name in value.arguments.get(kept, ())}
    attributes = {node: value.name for value in values if not value.is_method for node in value.places.get(kept, ())}
    for statement in kept.body if attributes and kept.is_flat else ():
        match statement:
            case ast.Assign(targets=[ast.Name(id=name) as target], value=value) if attributes.get(value) == name:
                reads = [node for node in kept.name_nodes if node.id == name and node is not target]
                is_own = name in kept.locals and name not in (*kept.parameters, *passed)
                is_only_read = bool(reads) and all(_can_read_attribute(kept, node, statement) for node in reads)
                is_looked_up = any(any(local_concerns(copy, name)) for copy in copies)
                if is_own and is_only_read and not is_looked_up and (removal := _removal(kept, copies, statement)):
                    yield NeedlessLocal(value, reads, removal)


def _can_read_attribute(method: Function, node: ast.Name, assignment: ast.stmt) -> bool:
    return type(node.ctx) is ast.Load and node.lineno > syntax.last_line(assignment) and can_hold_value(method, node)


def _removal(kept: Function, copies: Sequence[Function], statement: ast.stmt) -> Span | None:
    """The result is None if the statement shares its lines, or has a comment in any of the copies."""
    source, first, last = kept.module.source, statement.lineno, syntax.last_line(statement)
    if not source.starts_line(statement) or source.text[source.end(statement) : source.line_end(last)].strip():
        return None
    start, end = source.line_start(first), source.line_start(last + 1)
    borrowed = excerpts.comments_from([copy for copy in copies if copy is not kept], kept)
    if source.comments_above(first) or source.comments_in(first, last) or any(start <= s.start < end for s in borrowed):
        return None
    while source.is_blank(last + 1) and (statement is kept.body[0] or source.is_blank(first - 1)):
        last += 1
    return Span(start, source.line_start(last + 1), "")
