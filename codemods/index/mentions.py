"""This module finds the nodes that spell a name. It searches the text, and walks only what holds a hit."""

import ast
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

from codemods.index import syntax
from codemods.index.memo import by_text, remembered
from codemods.index.module import Function, Module, Scope

SPACE = r"(?:[\s\\]|#[^\r\n]*+)"  # This may stand between two tokens.
_SPACE_AFTER_A_DOT = re.compile(rf"\.(?=({SPACE}++))")
_USED_WORD = re.compile(r"(?<!\w)(?<![ \n]def )(?<![ \n]class )\w+")
_MANY_DEFINITIONS = 1000
_HAS_LONG_BODY = (ast.Module, ast.ClassDef, ast.FunctionDef)
_LAST_LINE = attrgetter("end_lineno")


class Mention(NamedTuple):
    scope: Scope  # The node is evaluated here.
    node: ast.AST
    parents: tuple[ast.AST, ...]  # The innermost comes first, and the scope's own node last.

    @property
    def line(self) -> int:
        return getattr(self.node, "lineno", 0)

    @property
    def where(self) -> str:
        return f"{self.scope.module.path}:{self.line}"

    @property
    def call(self) -> ast.Call | None:
        """The result is the call of which this is the function."""
        parent = self.parents[0] if self.parents else None
        return parent if isinstance(parent, ast.Call) and parent.func is self.node else None

    @property
    def is_nested(self) -> bool:
        """The result says whether it is in a function, class or lambda inside its scope."""
        return any(isinstance(parent, syntax.Definition | ast.Lambda) for parent in self.parents[:-1])


# Given where the name starts and ends in the text, says whether that line is worth searching.
Sieve = Callable[[Module, int, int], object]


def mentions(module: Module, name: str, sieve: Sieve | None = None) -> Sequence[Mention]:
    """Names, attributes, imports, keywords and strings count. A `def` or `class` of that name is no mention."""
    return _find(module, name, sieve) if name in module.words else ()


@remembered
def has_name_node(module: Module, name: str) -> bool:
    """The result says whether the name stands by itself somewhere, and not only in an import or after a dot."""
    for line in _lines_with(module, name, None):
        if (function := module.function_at(line)) and name in function.globals:  # This spares reading its body again.
            return True
        if any(isinstance(mention.node, ast.Name) for mention in _search(module, name, [line])):
            return True
    return False


@remembered
def is_used_as_word(module: Module, name: str) -> bool:
    """The name stands somewhere in the text other than after `def` or `class`, if only in a comment."""
    return any(_lines_with(module, name, None))


@remembered
def _find(module: Module, name: str, sieve: Sieve | None) -> Sequence[Mention]:
    lines = sorted(set(_lines_with(module, name, sieve)))
    return tuple(_search(module, name, lines)) if lines else ()


def _lines_with(module: Module, name: str, sieve: Sieve | None) -> Iterator[int]:
    source, length = module.source, len(name)
    for start in _offsets_of(module, name):
        word = _USED_WORD.match(source.text, start)
        if word and word.end() <= start + length and (not sieve or sieve(module, start, start + length)):
            yield source.line_of(start)


def _offsets_of(module: Module, name: str) -> Iterator[int]:
    """A module with very many definitions is asked for very many names, and so gets an index of its words."""
    if len(module.scopes) > _MANY_DEFINITIONS:
        yield from _offsets_by_word(module).get(name, ())
        return
    text, start = module.source.text, -1
    while (start := text.find(name, start + 1)) >= 0:
        yield start


@remembered
def _offsets_by_word(module: Module) -> dict[str, list[int]]:
    offsets: dict[str, list[int]] = {}
    for hit in re.finditer(r"\w+", module.source.text):
        offsets.setdefault(hit[0], []).append(hit.start())
    return offsets


def is_near(module: Module, offset: int, clues: tuple[str, ...]) -> bool:
    """The result is false only inside a function whose text has none of the clues, in either case."""
    function = module.function_at(module.source.line_of(offset))
    return not function or _has_any(function, clues)


@remembered
def after_loose_dots(module: Module) -> frozenset[int]:
    """An attribute that does not touch its dot may start at these offsets."""
    return frozenset(hit.end(1) for hit in _SPACE_AFTER_A_DOT.finditer(module.source.text))


@by_text
def _has_any(function: Function, clues: tuple[str, ...]) -> bool:
    return any(map(function.text.lower().__contains__, clues))


def _search(module: Module, name: str, lines: list[int]) -> Iterator[Mention]:
    pending: list[tuple[Scope, ast.AST, tuple[ast.AST, ...]]] = [(module, module.node, ())]
    while pending:
        scope, node, parents = pending.pop()
        if _spells(node, name):
            yield Mention(scope, node, parents)
        if type(node) is ast.Name or type(node) is ast.Constant:
            continue
        inner, below = module.scopes.get(node), (node, *parents)
        # Inside an f-string, positions are not to be trusted before Python 3.12.
        is_in_string = type(node) is ast.JoinedStr or (parents and type(parents[0]) is ast.JoinedStr)
        for child in reversed(syntax.children(node) if is_in_string else _children_near(node, lines)):
            is_in_body = inner and isinstance(child, ast.stmt)
            pending.append((inner, child, (node,)) if inner and is_in_body else (scope, child, below))


def _children_near(node: ast.AST, lines: list[int]) -> list[ast.AST]:
    if not isinstance(node, _HAS_LONG_BODY):
        is_one_line = isinstance(node, ast.expr) and node.lineno == node.end_lineno
        return syntax.children(node) if is_one_line else _reaching(syntax.children(node), lines)
    if isinstance(node, ast.Module):
        return [*_statements_near(node.body, lines)]
    if not _has_between(lines, node.lineno, syntax.last_line(node)):  # A body that is set aside can stay so.
        return _reaching(node.decorator_list, lines)
    if not _has_between(lines, syntax.first_line(node), node.body[0].lineno):
        return [*_statements_near(node.body, lines)]
    near: list[ast.AST] = []
    for field in node._fields:
        if field == "body":
            near += _statements_near(node.body, lines)
        elif (child := getattr(node, field, None)) and not isinstance(child, str):
            near += _reaching(child if isinstance(child, list) else [child], lines)
    return near


def _has_between(lines: list[int], first: int, last: int) -> bool:
    return bisect_left(lines, first) < bisect_right(lines, last)


def _statements_near(body: list[ast.stmt], lines: list[int]) -> Iterator[ast.stmt]:
    """Both the body and the lines can be very many, so each list is searched for the next item of the other."""
    index = 0
    while index < len(body) and (later := bisect_left(lines, syntax.first_line(body[index]))) < len(lines):
        index = bisect_left(body, lines[later], index, key=_LAST_LINE)
        if index < len(body) and syntax.first_line(body[index]) <= lines[later]:
            yield body[index]
            index += 1


def _reaching(nodes: list[Any], lines: list[int]) -> list[ast.AST]:
    """One of the lines is within each node of the result, or the node has no position."""
    found = []
    for node in nodes:
        if not (last := getattr(node, "end_lineno", None)):
            found.append(node)
        elif index := bisect_right(lines, last):
            first = node.decorator_list[0] if getattr(node, "decorator_list", None) else node
            if lines[index - 1] >= first.lineno:
                found.append(node)
    return found


def _spells(node: ast.AST, name: str) -> bool:
    if type(node) is ast.Name:
        return node.id == name
    if type(node) is ast.Attribute:
        return node.attr == name
    if type(node) is ast.Constant:
        return isinstance(node.value, str) and node.value.rpartition(".")[2] == name
    if type(node) is ast.Global:
        return name in node.names
    return (type(node) is ast.alias and node.name == name) or (type(node) is ast.keyword and node.arg == name)
