"""A rule reads one file, and edits it, through this class. Its nodes are those of Python's `ast` module."""

import ast
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar, cast

from codemods.api.definition import Definition
from codemods.api.findings import Finding, Proposal, Site, propose
from codemods.api.match import Match
from codemods.api.suite import Suite
from codemods.edits.margin import from_margin
from codemods.edits.text import string_literal
from codemods.index import syntax
from codemods.index.module import Class, External, Function, Module
from codemods.index.nodes import nodes_of
from codemods.index.qualified import qualified_name, refers_to, spellings_of, symbol_of
from codemods.model import Decline
from codemods.operations import headers
from codemods.operations import syntax as edits
from codemods.operations.comments import is_pragma
from codemods.operations.operation import Concern, Doubt, Operation, combine, require
from codemods.operations.register_asserts import register_asserts
from codemods.operations.skip_test import skip_at
from codemods.patterns.matching import occurrences
from codemods.patterns.pattern import Part, parse_pattern
from codemods.patterns.rewriting import new_code, rewrite

Node = TypeVar("Node", bound=ast.AST)
Statement = TypeVar("Statement", bound=ast.stmt)
Filling = ast.AST | Sequence[ast.AST]


class Comment(NamedTuple):
    text: str  # It begins with `#`.
    line: int
    is_pragma: bool  # A linter or another tool acts on it.


class File:
    """This is one Python file. Its operations do nothing until they are part of a change that is made.

    New code is written from the left margin. Its holes, such as `$A`, are filled with the nodes that are passed under
    those names. `imports` holds the import statements that it needs, and only those that the file lacks are added.
    """

    def __init__(self, suite: Suite, module: Module) -> None:
        self.suite: Suite = suite
        self.path: str = module.path  # It starts at the root, and has forward slashes.
        self.tree: ast.Module = module.node
        self._project, self._module = suite._project, module

    def __repr__(self) -> str:
        return f"<File {self.path}>"

    @property
    def is_test_code(self) -> bool:
        """Only test code can be changed. A `Definition` or a `Use` may lead to other files."""
        return self._project.suite.is_test_code(self._module)

    @property
    def is_selected(self) -> bool:
        """This tells whether it is among the paths of this run, and not excluded. Findings elsewhere are dropped."""
        return self._project.workspace.may_rewrite(self.path)

    @property
    def has_pytest(self) -> bool:
        """This tells whether pytest is there to run the file, so that new code may import it."""
        return self._project.suite.has_pytest(self._module)

    @property
    def rewrites_asserts(self) -> bool:
        """This tells whether pytest shows the values of a failed `assert` here, which it does not in every helper."""
        return self._project.runner.rewrites_asserts(self._module)

    @property
    def is_collected(self) -> bool:
        """This tells whether its name makes the project's runner look for tests in it."""
        files = self._project.files
        return files.pytest_collects(self.path) or (files.is_collected(self.path) and not self.has_pytest)

    @property
    def is_collected_by_pytest(self) -> bool:
        """This tells whether pytest would look for tests in it, whichever runner the project has."""
        return self._project.files.pytest_collects(self.path)

    @property
    def hooks(self) -> set[str]:
        """These name the project's pytest hooks that apply to its tests, such as `pytest_generate_tests`."""
        return {hook.name for hook in self._project.runner.hooks(self._module)}

    def nodes(self, kind: type[Node]) -> list[Node]:
        """The result holds every node of that type, in source order. Statements are far cheaper than the rest."""
        return cast(list[Node], nodes_of(self._module).of_type(kind))

    def calls(self, *names: str) -> list[ast.Call]:
        """The result holds the calls of these functions, however they are imported or spelled."""
        present = [name for name in names if spellings_of(self._module, name.rpartition(".")[2])]
        return [call for call in self.nodes(ast.Call) if self.refers_to(call.func, *present)] if present else []

    def find(self, pattern: str) -> list[Match]:
        """The result holds the places that match a pattern such as `self.assertTrue($A, $B)`."""
        return [Match(self, found) for found in occurrences(self._project, self._module, parse_pattern(pattern))]

    def refers_to(self, node: ast.AST, *names: str) -> bool:
        """This tells whether the node stands for one of these full names, by any import path."""
        return any(refers_to(self._project, self._module, node, name) for name in names)

    def qualified_name(self, node: ast.AST) -> str:
        """The result is such as `unittest.TestCase.assertTrue` or `builtins.len`, and is empty where it is unknown."""
        return qualified_name(self._project, self._module, node)

    def definition(self, node: ast.AST) -> Definition | None:
        """The result is what a name or attribute stands for, or what a `def` or `class` outside functions defines."""
        return self.suite._definition(self._module.scopes.get(node) or symbol_of(self._project, self._module, node))

    def binds(self, name: str, node: ast.AST) -> bool:
        """This tells whether the file gives the name a meaning at that node. A built-in does not count."""
        nodes, module = nodes_of(self._module), self._module
        scope = nodes.scope_of(node)
        if (isinstance(scope, Function) and name in scope.locals) or nodes.is_shadowed(name, node):
            return True
        meaning = self._project.names.lookup(scope, name)
        return name in module.bindings or meaning not in (None, External(f"builtins.{name}"))

    def literal(self, text: str) -> str:
        """The result is a string literal in the file's own quotes."""
        source = self._module.source
        return string_literal(text, self._project.workspace.styles.of(source).quote, source.encoding)

    def room(self, node: ast.expr | ast.stmt) -> int:
        """This many columns fit between the indentation of the node's line and the project's line length."""
        source = self._module.source
        return self._project.workspace.styles.of(source).line_length - len(source.indent(node.lineno).expandtabs(4))

    def ancestors(self, node: ast.AST) -> list[ast.AST]:
        """The node's parent comes first, and the module last."""
        return list(nodes_of(self._module).ancestors(node))

    def block(self, statement: ast.stmt) -> list[ast.stmt]:
        """The result holds the statement and its siblings, in order."""
        return list(nodes_of(self._module).block_of(statement))

    def code(self, node: ast.expr | ast.stmt) -> str:
        """The result is the node as it is written, from the left margin. A definition's decorators are left out."""
        source = self._module.source
        return from_margin(source, source.start(node), source.end(node))

    def comments(self, node: ast.expr | ast.stmt) -> list[Comment]:
        """The result holds the comments on the node's lines, and for a statement also those right above it."""
        source = self._module.source
        first = syntax.first_line(node) if isinstance(node, ast.stmt) else node.lineno
        above = source.comments_above(first) if isinstance(node, ast.stmt) else []
        found = (*above, *source.comments_in(first, syntax.last_line(node)))
        return [Comment(item.text, item.line, is_pragma(item)) for item in found]

    def replace(
        self,
        node: ast.expr | ast.stmt,
        code: str,
        /,
        *,
        imports: Sequence[str] = (),
        inner: Mapping[ast.expr, str] | None = None,
        **holes: Filling,
    ) -> Operation:
        """Replace an expression or a statement. Comments are kept, and parentheses are added where they are needed.

        `inner` gives new code for expressions inside the holes, since two operations may not overlap.
        """
        return rewrite(self._project, self._module, [node], parse_pattern(code), imports, _parts(holes), inner=inner)

    def replace_name(self, node: syntax.Definition | ast.Attribute, name: str) -> Operation:
        """Replace the name of one `def`, `class` or attribute. Unlike `Definition.rename`, this checks nothing."""
        return headers.replace_name(self._module, node, name)

    def request_fixture(self, node: ast.stmt, name: str) -> Operation:
        """Give a test or a fixture a parameter that pytest fills. This checks its callers and its decorators."""
        if not isinstance(function := self._module.scopes.get(node), Function):
            raise TypeError("request_fixture takes a function or method that stands in no other function")
        return headers.request_fixture(self._project, function, name)

    def register_asserts(self) -> Operation:
        """Make pytest show the values of a failed `assert` in this file. This edits nothing if it does already."""
        return register_asserts(self._project, self._module)

    def remove(self, node: ast.stmt | ast.expr | Comment) -> Operation:
        """Remove a statement, decorator, base, `as` name or comment. Its comments stay, and unused imports go."""
        if isinstance(node, Comment):
            return edits.remove_comment(self._module, node.line)
        parent = self.ancestors(node)[0]
        if isinstance(parent, ast.ClassDef) and isinstance(node, ast.expr) and node in parent.bases:
            return headers.remove_base(self._module, parent, node)
        if isinstance(parent, ast.withitem) and node is parent.optional_vars:
            return headers.remove_target(self._module, parent)
        return self.replace(node, "")

    def insert_before(
        self, node: ast.stmt, code: str, /, *, imports: Sequence[str] = (), **holes: Filling
    ) -> Operation:
        """Insert statements above this one, and above its comments."""
        return self._add(edits.insert_before, node, code, imports, holes)

    def insert_after(self, node: ast.stmt, code: str, /, *, imports: Sequence[str] = (), **holes: Filling) -> Operation:
        """Insert statements below this one."""
        return self._add(edits.insert_after, node, code, imports, holes)

    def move_out(self, statement: ast.stmt) -> Operation:
        """Move a statement, and those after it in its block, one level out. Other operations may edit inside them."""
        return edits.move_out(self._module, statement)

    def decorate(self, node: ast.stmt, code: str, /, *, imports: Sequence[str] = (), **holes: Filling) -> Operation:
        """Give a function or class a decorator, below those that it has."""
        if not isinstance(node, syntax.Definition):
            raise TypeError(f"only a function or class can be decorated, and this is {type(node).__name__}")
        return self._add(edits.add_decorator, node, code, imports, holes)

    def skip(self, statement: ast.stmt, reason: str) -> Operation:
        """Make a test skip where it returns early, or has an empty body. This checks that it had checked nothing."""
        scope = self._module.scopes.get(statement) or nodes_of(self._module).scope_of(statement)
        if not isinstance(scope, Function):
            raise TypeError("skip takes a test function, or a statement inside one")
        return skip_at(self._project, scope, statement, reason)

    def change(
        self,
        node: ast.AST,
        title: str,
        *operations: Operation,
        kind: str = "change",
        unsafe: str = "",
        revived: Sequence[str] = (),
        names: Sequence[str] = (),
        rename: Callable[[Mapping[str, str]], Finding] | None = None,
    ) -> Finding:
        """Offer the operations, on any files, as one change that is reported at a node of this file.

        `unsafe` says what a reviewer should look at. `revived` holds the ids of tests that run only after the change.
        `names` holds the names that it invents, and `rename` offers it again, given the user's name for some of those.
        The result is a decline if an operation is impossible.
        """
        if not operations or not all(isinstance(operation, Operation) for operation in operations):
            raise TypeError(
                "after its node and title, a change takes one or more operations, such as file.replace(...)"
            )
        concerns: list[Concern] = [Doubt(unsafe)] if unsafe else []
        for path in combine(*operations).files:
            module = self._project.files.module_at(path)
            if module and not self._project.suite.is_test_code(module):
                concerns.append(Decline("library-code", f"It would edit {path}, which is not test code."))
        key = "" if hasattr(node, "body") else syntax.structure(node)
        own = replace(require(concerns), revived=tuple(revived))
        finding = propose(self._site(node), kind, title, *operations, own, key=key)
        if isinstance(finding, Decline):
            return finding
        return replace(finding, names=tuple(names), rename=cast("Callable[..., Proposal | Decline] | None", rename))

    def decline(self, node: ast.AST, reason: str, message: str, *, suspect: bool = False) -> Finding:
        """Report a place that is left alone. One that is `suspect` is probably a bug, and plain `check` shows it."""
        return self._site(node).decline(Decline(reason, message, suspect))

    def _add(
        self,
        add: Callable[[Module, Statement, str], Operation],
        node: Statement,
        code: str,
        imports: Sequence[str],
        holes: dict[str, Filling],
    ) -> Operation:
        code, importing = new_code(self._project, self._module, node, parse_pattern(code), imports, _parts(holes))
        return combine(importing, add(self._module, node, code))

    def _site(self, node: ast.AST) -> Site:
        if not isinstance(node, ast.AST):
            raise TypeError(f"a finding is reported at a node of `ast`, and this is {type(node).__name__}")
        if definition := self._module.scopes.get(node):
            return Site(definition, node)
        nodes = nodes_of(self._module)
        if node is not self.tree and not nodes.parent(node):
            raise ValueError(f"the node is not in {self.path}")
        # A decorator belongs to what it decorates, so that its change keeps its id when a neighbour's is made.
        scopes = (self._module.scopes.get(outer) for outer in nodes.ancestors(node))
        scope: Function | Class | None = next(filter(None, scopes), None)
        return Site(scope or self._module, node)


def _parts(holes: dict[str, Filling]) -> dict[str, Part]:
    parts: dict[str, Part] = {name: part if isinstance(part, ast.AST) else list(part) for name, part in holes.items()}
    for name, part in parts.items():
        if not all(isinstance(node, ast.AST) for node in (part if isinstance(part, list) else ())):
            raise TypeError(f"the hole {name} takes a node of this file, or a list of them")
    return parts
