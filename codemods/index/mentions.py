"""Find the nodes that spell a name, by searching the text first and walking only what holds a hit."""

import ast
import re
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


def mentions(module: Module, name: str) -> Iterator[Mention]:
    """Names, attributes, imports, keywords and strings. A `def` or `class` of that name is no mention."""
    text = module.source.text
    if name not in module.words:
        return
    offsets = [
        hit.start()
        for hit in re.finditer(re.escape(name) + r"\b", text)
        if not re.search(r"(\w|\bdef |\bclass )\Z", text[max(hit.start() - 7, 0) : hit.start()])
    ]
    if offsets:
        yield from _search(module, name, {module.source.line_of(offset) for offset in offsets})


def _search(module: Module, name: str, lines: set[int]) -> Iterator[Mention]:
    scopes: dict[ast.AST, Scope] = {cls.node: cls for cls in module.all_classes}
    scopes.update({function.node: function for function in module.all_functions})
    pending: list[Mention] = [Mention(module, module.node, ())]
    while pending:
        here = pending.pop()
        node = here.node
        if _spells(node, name):
            yield here
        inner = scopes.get(node)
        body = set(map(id, getattr(node, "body", ()))) if inner else ()
        for child in reversed(list(ast.iter_child_nodes(node))):
            if isinstance(child, ast.stmt) and lines.isdisjoint(
                range(syntax.first_line(child), syntax.last_line(child) + 1)
            ):
                continue
            if inner and id(child) in body:
                pending.append(Mention(inner, child, (node,)))
            else:
                pending.append(Mention(here.scope, child, (node, *here.parents)))


def _spells(node: ast.AST, name: str) -> bool:
    if isinstance(node, ast.Name | ast.Attribute):
        return syntax.last_name(node) == name
    if isinstance(node, ast.Constant):
        return isinstance(node.value, str) and node.value.rpartition(".")[2] == name
    if isinstance(node, ast.Global):
        return name in node.names
    return (isinstance(node, ast.alias) and node.name == name) or (isinstance(node, ast.keyword) and node.arg == name)
