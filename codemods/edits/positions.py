"""These functions find places in a file that the syntax tree does not give."""

import ast
import re

from codemods.index import syntax
from codemods.workspace.source import Comment, SourceFile


def colon_before(source: SourceFile, node: ast.stmt) -> int:
    """The result is the colon that opens the block which begins with this statement."""
    line = syntax.first_line(node)
    end = source.start(node) if line == node.lineno else source.line_start(line)
    while True:
        if (comment := source.comments.get(line)) and comment.start < end:
            end = comment.start
        if (colon := source.text.rfind(":", source.line_start(line), end)) >= 0:
            return colon
        line -= 1
        end = source.line_end(line)


def top_line(source: SourceFile, node: ast.stmt) -> int:
    """The result is the first line of a statement, with its decorators and the comments right above it."""
    first = syntax.first_line(node)
    comments = [c for c in source.comments_above(first) if source.indent(c.line) == source.indent(first)]
    is_heading = bool(comments) and comments[0].line == 1
    return first if is_heading or not comments else first - len(comments)


def bottom_line(source: SourceFile, node: ast.stmt) -> int:
    """The result is the last line of a compound statement, with the comments that close its block."""
    last, depth = syntax.last_line(node), len(source.indent(node.lineno))
    for line in range(last + 1, source.line_count + 1):
        if line in source.comments and source.comments[line].own_line and len(source.indent(line)) > depth:
            last = line
        elif not source.is_blank(line):
            break
    return last


def comments_of(source: SourceFile, node: ast.stmt) -> list[Comment]:
    return source.comments_in(top_line(source, node), bottom_line(source, node))


def offset_of_name(source: SourceFile, node: ast.AST, name: str) -> int:
    """The node defines, imports or spells the name."""
    assert isinstance(node, ast.stmt | ast.expr | ast.alias)
    if isinstance(node, ast.Attribute):
        return source.end(node) - len(name)
    hit = re.compile(rf"\b{re.escape(name)}\b").search(source.text, source.start(node))
    assert hit
    return hit.start()
