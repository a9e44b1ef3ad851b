"""A `# codemods: ignore` comment exempts a statement, and everything inside it."""

import ast
import re
from collections.abc import Iterator

from codemods.index import syntax
from codemods.index.module import Module

_IGNORE = re.compile(r"#\s*codemods:\s*ignore(?:\s*\[([^\]]*)\])?(?![\w\[-])")


def is_suppressed(module: Module, line: int, transform: str) -> bool:
    """This tells whether the comment stands on the statement at that line, or on any around it."""
    source = module.source
    for node in statements_around(module, line) if "codemods" in module.words else ():
        first, body = syntax.first_line(node), getattr(node, "body", None)
        last = max(syntax.first_line(body[0]) - 1, node.lineno) if body else syntax.last_line(node)
        beside = [c for c in source.comments_in(first, last) if not (body and c.own_line and c.line > node.lineno)]
        for comment in (*source.comments_above(first), *beside):
            hit = _IGNORE.search(comment.text)
            if hit and (hit[1] is None or transform in re.split(r"[,\s]+", hit[1])):
                return True
    return False


def statements_around(module: Module, line: int) -> Iterator[ast.stmt]:
    """The outermost comes first. Line 1 of a module always has its first statement, which may be further down."""
    block = module.node.body
    if line == 1 and block and syntax.first_line(block[0]) > 1:
        yield block[0]
    while node := next((item for item in block if syntax.first_line(item) <= line <= syntax.last_line(item)), None):
        yield node
        block = [inner for inner_block in syntax.blocks_of(node) for inner in inner_block]
