"""These operations keep comments, precedence and layout, and claim nothing about what the new code means."""

import ast

from codemods.edits import positions
from codemods.edits.draft import Draft
from codemods.edits.precedence import Precedence, parenthesized, required_by
from codemods.edits.text import PRAGMA
from codemods.index import syntax
from codemods.index.module import Module
from codemods.index.nodes import nodes_of
from codemods.operations.operation import Doubt, Operation
from codemods.workspace.source import Comment


def replace_expression(module: Module, node: ast.expr, code: str) -> Operation:
    """The new code gets the parentheses that it needs. Comments that it lacks go above the statement."""
    source, nodes = module.source, nodes_of(module)
    start, end = source.start(node), source.end(node)
    displaced = _displaced_comments(module, node, code)

    def edit(draft: Draft) -> None:
        file = draft.file(module)
        required = required_by(nodes.parents[node], node)
        if source.text.endswith("(", 0, start) and source.text.startswith(")", end):
            required = min(required, Precedence.LAMBDA)
        file.replace_text(start, end, parenthesized(code, required).replace("\n", source.newline(node.lineno)))
        file.moves_code = True
        line = syntax.first_line(nodes.statement_of(node))
        for comment in displaced:
            offset = source.line_start(line)
            file.replace_text(offset, offset, source.indent(line) + comment.text + source.newline(line))

    return Operation(edit, (module.path,), _moved_pragmas(displaced))


def replace_statement(module: Module, node: ast.stmt, code: str) -> Operation:
    """The code is written from the left margin, and may hold several statements."""
    doubts = _moved_pragmas(_displaced_comments(module, node, code))
    return Operation(lambda draft: draft.file(module).replace(node, code), (module.path,), doubts)


def remove_statement(module: Module, node: ast.stmt) -> Operation:
    """Its comments stay, and a block that it leaves empty gets `pass`."""
    return Operation(lambda draft: draft.file(module).remove(node, nodes_of(module).block_of(node)), (module.path,))


def insert_before(module: Module, node: ast.stmt, code: str) -> Operation:
    """The code goes above the statement's decorators and comments."""
    line = positions.top_line(module.source, node)
    return Operation(lambda draft: draft.file(module).insert_above(line, code), (module.path,))


def add_decorator(module: Module, node: syntax.Definition, code: str) -> Operation:
    """The new decorator is the innermost."""
    return Operation(lambda draft: draft.file(module).insert_above(node.lineno, f"@{code}"), (module.path,))


def _displaced_comments(module: Module, node: ast.expr | ast.stmt, code: str) -> list[Comment]:
    if node.lineno == node.end_lineno:
        return []
    inside = module.source.comments_in(node.lineno, syntax.last_line(node) - 1)
    return [comment for comment in inside if comment.text not in code]


def _moved_pragmas(comments: list[Comment]) -> tuple[Doubt, ...]:
    pragmas = (comment for comment in comments if PRAGMA.search(comment.text))
    return tuple(
        Doubt(f"The comment `{pragma.text}` leaves its line; see that it still applies.") for pragma in pragmas
    )
