"""Function bodies are most of a tree's memory, and a run may look into few. They can be parsed on demand."""

import ast
import contextlib
import zlib
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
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
        _outline(kinds),
        tuple([type(statement) for statement in body if not syntax.is_filler(statement)]),
        body[0].lineno - node.lineno if body else 0,
        body is not node.body,
        ast.Return in kinds and kinds.count(ast.Return) > isinstance(body[-1], ast.Return),
        not _DEFINITIONS.isdisjoint(kinds),
    )


@cache
def _outline(kinds: tuple[type[ast.stmt], ...]) -> int:
    """Unlike `hash`, this gives the same number in every process."""
    return zlib.crc32(" ".join([kind.__name__ for kind in kinds]).encode())


class Body(NamedTuple):
    """This body has its lines to itself, and so can be left out of a parse."""

    def_line: int
    first_line: int
    indent: str
    last_line: int
    end_column: int
    sketch: Sketch


def worth_leaving_out(node: syntax.FunctionNode, sketch: Sketch, source: SourceFile) -> Body | None:
    """A body of one line costs little, and one that does nothing is looked into anyway."""
    first, last = node.body[0], syntax.last_line(node)
    if type(node) is not ast.FunctionDef or first.lineno == last or not sketch.work:
        return None
    indent = source.text_before(first)
    if indent.strip() or getattr(first, "decorator_list", None):
        return None
    return Body(node.lineno, first.lineno, indent, last, node.end_col_offset or 0, sketch)


def without(data: bytes, bodies: Iterable[Body]) -> bytes:
    """An empty tuple stands for each body, and ends where that did. So every other node keeps its position."""
    lines = data.splitlines()
    for _, first, indent, last, end_column, _ in bodies:
        lines[first - 1 : last] = [f"{indent}(".encode(), *[b""] * (last - first - 1), b")".rjust(end_column)]
    return b"\n".join([*lines, b""])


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
        try:
            return self._body_in(self.source.parse())
        except UnreadableError:  # The file has been parsed before, so only the stack can be too deep now.
            raise RecursionError from None

    def _body_in(self, tree: ast.Module) -> list[ast.stmt]:
        for node in functions_in(tree):
            if node.lineno == self.lineno:
                return node.body
        raise UnreadableError("cannot be parsed again", self.lineno)


def functions_in(tree: ast.Module) -> Iterator[syntax.FunctionNode]:
    """These functions and methods are inside no other function."""
    pending = list(tree.body)
    for node in pending:
        if isinstance(node, syntax.FunctionNode):
            yield node
        else:
            pending += [inner for block in syntax.blocks_of(node) for inner in block]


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
