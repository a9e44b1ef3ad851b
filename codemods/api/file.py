"""A rule reads one file, and edits it, through this class. Its nodes are those of Python's `ast` module."""

import ast
from collections.abc import Iterator
from typing import TypeVar, cast

from codemods.api.findings import Finding, Site, propose
from codemods.api.suite import Suite
from codemods.index import syntax
from codemods.index.module import Function, Module
from codemods.index.nodes import nodes_of
from codemods.index.qualified import qualified_name
from codemods.model import Decline
from codemods.operations import syntax as edits
from codemods.operations.imports import ImportedName, import_name
from codemods.operations.operation import Doubt, Operation, require

Node = TypeVar("Node", bound=ast.AST)


class File:
    """This is one file of test code. Its operations do nothing until they are part of a change that is made."""

    def __init__(self, suite: Suite, module: Module) -> None:
        self.suite = suite
        self.path = module.path
        self.tree = module.node
        self.project, self.module = (
            suite.project,
            module,
        )  # The index is for the built-in transforms, and is not stable.

    def nodes(self, kind: type[Node]) -> list[Node]:
        """The result holds every node of that type, in source order."""
        by_type = nodes_of(self.module).by_type
        found = [node for own_kind, nodes in by_type.items() if issubclass(own_kind, kind) for node in nodes]
        return cast(list[Node], sorted(found, key=lambda n: (getattr(n, "lineno", 0), getattr(n, "col_offset", 0))))

    def calls(self, *names: str) -> list[ast.Call]:
        """The result holds the calls of these functions, however they are imported or spelled."""
        endings = {name.rpartition(".")[2] for name in names}
        return [
            call
            for call in self.nodes(ast.Call)
            if isinstance(call.func, ast.Name) or syntax.last_name(call.func) in endings
            if self.qualified_name(call.func) in names
        ]

    def qualified_name(self, node: ast.expr) -> str:
        """The result is such as `unittest.TestCase.assertTrue` or `builtins.len`, and is empty where it is unknown."""
        return qualified_name(self.project, nodes_of(self.module).scope_of(node), node)

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        """The node's parent comes first, and the module last."""
        return nodes_of(self.module).ancestors(node)

    def code(self, node: ast.expr | ast.stmt) -> str:
        """The result is the node as it is written, with plain newlines."""
        return self.module.source.segment(node).replace("\r\n", "\n").replace("\r", "\n")

    def replace(self, node: ast.expr | ast.stmt, code: str) -> Operation:
        """Replace an expression or a statement. Comments are kept, and parentheses are added where they are needed."""
        if isinstance(node, ast.expr):
            return edits.replace_expression(self.module, node, code)
        return edits.replace_statement(self.module, node, code)

    def remove(self, statement: ast.stmt) -> Operation:
        """Remove a statement, and any import that only it used. Its comments stay."""
        return edits.remove_statement(self.module, statement)

    def insert_before(self, statement: ast.stmt, code: str) -> Operation:
        """Insert statements, which are written from the left margin."""
        return edits.insert_before(self.module, statement, code)

    def decorate(self, definition: syntax.Definition, code: str) -> Operation:
        """Give a function or class a decorator, below those that it has."""
        return edits.add_decorator(self.module, definition, code)

    def import_name(self, qualified: str, at: ast.expr | ast.stmt) -> ImportedName:
        """Make a name such as `pytest.raises` usable at a node. The operation's `code` is how to write it there."""
        return import_name(self.project, nodes_of(self.module).scope_of(at), at.lineno, qualified)

    def change(self, node: ast.AST, title: str, *operations: Operation, kind: str = "", unsafe: str = "") -> Finding:
        """Offer the operations as one change, which is reported at the node. `unsafe` says what to look at."""
        doubts = [Doubt(unsafe)] if unsafe else []
        key = "" if isinstance(node, ast.Module) or hasattr(node, "body") else syntax.structure(node)
        return propose(self._site(node), kind or "change", title, *operations, require(doubts), key=key)

    def decline(self, node: ast.AST, reason: str, message: str, *, suspect: bool = False) -> Finding:
        """Report a place that is left alone. One that is `suspect` is probably a bug, and plain `check` shows it."""
        return self._site(node).decline(Decline(reason, message, suspect))

    def _site(self, node: ast.AST) -> Site:
        scope = self.module.scopes.get(node) or nodes_of(self.module).scope_of(node)
        while isinstance(scope, Function) and scope.enclosing:
            scope = scope.enclosing
        return Site(scope, node)
