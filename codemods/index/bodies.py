"""Function bodies are most of a tree's memory, and most are never looked into. They can be parsed again instead."""

import ast
import contextlib
from functools import cached_property
from typing import NamedTuple

from codemods.index import syntax
from codemods.workspace.source import SourceFile, UnreadableError

_DEFINITIONS = frozenset([ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef])


class Sketch(NamedTuple):
    """This holds what is asked of every function's body."""

    outline: int  # This is equal for all copies, and far cheaper than a fingerprint.
    work: tuple[type[ast.stmt], ...]  # These are the kinds of its outermost statements that do something.
    offset: int  # This counts the lines from the `def` to the first statement after the docstring.
    has_docstring: bool
    returns_early: bool
    has_definitions: bool


def sketch(node: syntax.FunctionNode) -> Sketch:
    body = syntax.body_of(node)
    kinds = tuple(map(type, syntax.statements(body)))
    return Sketch(
        hash(kinds),
        tuple([type(statement) for statement in body if not syntax.is_filler(statement)]),
        body[0].lineno - node.lineno if body else 0,
        body is not node.body,
        ast.Return in kinds and kinds.count(ast.Return) > isinstance(body[-1], ast.Return),
        not _DEFINITIONS.isdisjoint(kinds),
    )


class FunctionDef(ast.FunctionDef):
    """This reads as any other node, and has the same name because `ast.unparse` goes by that."""

    source: SourceFile

    @cached_property
    def body(self) -> list[ast.stmt]:  # type: ignore[override]
        """It is parsed once, since nodes are told apart by their identity."""
        opening = "\n" * (self.lineno - 2) + "if 1:\n" if self.col_offset else "\n" * (self.lineno - 1)
        code = self.source.text_of_lines(self.lineno, syntax.last_line(self))
        with contextlib.suppress(UnreadableError):  # A stray backslash or byte may need the rest of the file.
            return self._body_in(self.source.parse_part(opening + code))
        return self._body_in(self.source.parse())

    def _body_in(self, tree: ast.Module) -> list[ast.stmt]:
        pending = list(tree.body)
        for node in pending:
            if isinstance(node, ast.FunctionDef) and node.lineno == self.lineno:
                return node.body
            pending += [inner for block in syntax.blocks_of(node) for inner in block]
        raise UnreadableError("cannot be parsed again", self.lineno)


def second_copy(node: syntax.FunctionNode) -> syntax.FunctionNode | None:
    """This copies a function whose body is set aside. Asking for its body leaves the first as it is."""
    if not isinstance(node, FunctionDef) or "body" in vars(node):
        return None
    copy = FunctionDef.__new__(FunctionDef)
    vars(copy).update(vars(node))
    return copy


def set_aside(node: syntax.FunctionNode, source: SourceFile) -> None:
    """This drops the body until something asks for it. Nothing may hold a node of it yet."""
    if type(node) is ast.FunctionDef:
        del node.body
        node.__class__ = FunctionDef
        vars(node)["source"] = source
