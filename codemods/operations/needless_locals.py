"""Where `size = 3` becomes `size = self.size`, the shared method can do without the local."""

import ast
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from codemods.index import syntax
from codemods.index.module import Function
from codemods.operations.change_local import local_concerns
from codemods.operations.class_values import ClassValue, can_hold_value
from codemods.workspace.source import Span


class NeedlessLocal(NamedTuple):
    assignment: ast.Assign
    reads: list[ast.Name]


def needless_locals(
    kept: Function, copies: Sequence[Function], values: Sequence[ClassValue], borrowed_comments: Sequence[Span]
) -> Iterator[NeedlessLocal]:
    """`kept` is the copy that is written. Each of these locals has the name of the attribute that it is set to."""
    needed = {*kept.parameters, *(name for value in values for name in value.arguments.get(kept, ()))}
    attributes = {node: value.name for value in values if not value.is_method for node in value.places.get(kept, ())}
    for statement in kept.body if attributes and kept.is_flat else ():
        match statement:
            case ast.Assign(targets=[ast.Name(id=name) as target], value=value) if attributes.get(value) == name:
                reads = [node for node in kept.name_nodes if node.id == name and node is not target]
                is_only_read = bool(reads) and all(_can_read_attribute(kept, node, statement) for node in reads)
                is_needed = name in needed or any(any(local_concerns(copy, name)) for copy in copies)
                if is_only_read and not is_needed and _has_its_lines_to_itself(kept, statement, borrowed_comments):
                    yield NeedlessLocal(statement, reads)


def _can_read_attribute(method: Function, node: ast.Name, assignment: ast.stmt) -> bool:
    return type(node.ctx) is ast.Load and node.lineno > syntax.last_line(assignment) and can_hold_value(method, node)


def _has_its_lines_to_itself(kept: Function, statement: ast.stmt, borrowed_comments: Sequence[Span]) -> bool:
    """No other statement shares them, and none of the copies has a comment there."""
    source, first, last = kept.module.source, statement.lineno, syntax.last_line(statement)
    if not source.starts_line(statement) or source.text[source.end(statement) : source.line_end(last)].strip():
        return False
    gains_comment = any(first <= source.line_of(span.start) <= last for span in borrowed_comments)
    return not (source.comments_above(first) or source.comments_in(first, last) or gains_comment)


def removals(kept: Function, needless: Sequence[NeedlessLocal]) -> Iterator[Span]:
    """Where a whole paragraph goes, the blank lines below it go too."""
    source, paragraph_start = kept.module.source, 0
    for local in needless:
        first, last = local.assignment.lineno, syntax.last_line(local.assignment)
        if local.assignment is kept.body[0] or first == paragraph_start or source.is_blank(first - 1):
            while source.is_blank(last + 1):
                last += 1
            paragraph_start = last + 1
        yield Span(source.line_start(first), source.line_start(last + 1), "")
