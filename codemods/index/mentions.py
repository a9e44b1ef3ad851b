"""Find the nodes that spell a name, by searching the text first and walking only what holds a hit."""

import ast
import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass

from codemods.index import syntax
from codemods.index.module import Module, Scope


@dataclass(frozen=True)
class Mention:
    scope: Scope  # where the node is evaluated
    node: ast.AST
    parents: tuple[ast.AST, ...]  # innermost first, up to the scope's own node

    @property
    def line(self) -> int:
        return getattr(self.node, "lineno", 0)

    @property
    def where(self) -> str:
        return f"{self.scope.module.path}:{self.line}"

    @property
    def call(self) -> ast.Call | None:
        """The call of which this is the function."""
        parent = self.parents[0] if self.parents else None
        return parent if isinstance(parent, ast.Call) and parent.func is self.node else None

    @property
    def is_nested(self) -> bool:
        """Whether it is in a function, class or lambda inside its scope."""
        return any(isinstance(parent, syntax.Definition | ast.Lambda) for parent in self.parents[:-1])


def mentions(module: Module, name: str, followed_by: str = "") -> Iterator[Mention]:
    """Names, attributes, imports, keywords and strings. A `def` or `class` of that name is no mention.

    With a pattern for what follows the name, only the lines that have such a hit are searched.
    """
    if name not in module.words:
        return
    text = module.source.text
    offsets = [
        start
        for hit in re.finditer(rf"{re.escape(name)}\b{followed_by}", text)
        if not _is_part_of_word_or_definition(text, start := hit.start())
    ]
    if offsets:
        yield from _search(module, name, sorted({module.source.line_of(offset) for offset in offsets}))


def _is_part_of_word_or_definition(text: str, start: int) -> bool:
    before = text[max(start - 7, 0) : start]
    return before[-1:].isalnum() or before.endswith(("_", " def ", "\ndef ", "\nclass ", " class "))


def _search(module: Module, name: str, lines: list[int]) -> Iterator[Mention]:
    pending: list[tuple[Scope, ast.AST, tuple[ast.AST, ...]]] = [(module, module.node, ())]
    while pending:
        scope, node, parents = pending.pop()
        if _spells(node, name):
            yield Mention(scope, node, parents)
        inner = module.scopes.get(node)
        # Inside an f-string, positions are not to be trusted before Python 3.12.
        may_skip = not any(isinstance(outer, ast.JoinedStr) for outer in (node, *parents[:1]))
        for child in reversed(syntax.children(node)):
            if may_skip and (last := getattr(child, "end_lineno", None)):
                first = syntax.first_line(child) if isinstance(child, ast.stmt) else getattr(child, "lineno", 0)
                index = bisect_left(lines, first)
                if index == len(lines) or lines[index] > last:
                    continue
            is_in_body = inner and isinstance(child, ast.stmt)
            pending.append((inner, child, (node,)) if inner and is_in_body else (scope, child, (node, *parents)))


def _spells(node: ast.AST, name: str) -> bool:
    if isinstance(node, ast.Name | ast.Attribute):
        return syntax.last_name(node) == name
    if isinstance(node, ast.Constant):
        return isinstance(node.value, str) and node.value.rpartition(".")[2] == name
    if isinstance(node, ast.Global):
        return name in node.names
    return (isinstance(node, ast.alias) and node.name == name) or (isinstance(node, ast.keyword) and node.arg == name)
