"""This module holds what one file defines and imports. These facts depend on no other file."""

from __future__ import annotations

import ast
import re
import sys
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from weakref import WeakValueDictionary

from codemods.index import bodies, syntax
from codemods.index.memo import Memo, by_text, cached_property
from codemods.workspace.source import SourceFile

_BINDERS = frozenset(
    [
        ast.FunctionDef,
        ast.AsyncFunctionDef,
        ast.ClassDef,
        ast.Lambda,
        ast.comprehension,
        ast.alias,
        ast.Global,
        ast.Nonlocal,
        ast.ExceptHandler,
        ast.Match,
    ]
)
_BETWEEN_WORDS = {code: " " for code in range(128) if not (chr(code).isalnum() or chr(code) == "_")}
_TEXT_MEMOS: WeakValueDictionary[tuple[str, bool], Memo] = WeakValueDictionary()


class External(NamedTuple):
    """This is something outside the root, by its dotted name."""

    name: str


@dataclass(frozen=True, slots=True)
class Import:
    module: str  # This lacks the dots of a relative import.
    level: int
    member: str | None
    node: ast.Import | ast.ImportFrom


@dataclass(eq=False, slots=True)
class Variable:
    scope: Module | Class
    name: str
    value: ast.expr | None  # This is None where a loop, unpacking or the like binds it.


@dataclass(eq=False, slots=True)
class Binding:
    target: Function | Class | Variable | Import | None  # This is None for `del`.
    statement: ast.stmt
    conditional: bool


def imports_in(node: ast.Import | ast.ImportFrom) -> Iterator[tuple[str, Import]]:
    for alias in node.names:
        if isinstance(node, ast.ImportFrom):
            yield syntax.bound_name(alias), Import(node.module or "", node.level, alias.name, node)
        else:
            name = syntax.bound_name(alias)
            yield name, Import(alias.name if alias.asname else name, 0, None, node)


class Function:
    """This is a function or method. Functions inside functions are indexed only on request."""

    def __init__(
        self, module: Module, owner: Class | None, node: syntax.FunctionNode, enclosing: Function | None = None
    ) -> None:
        self.module, self.owner, self.node, self.enclosing = module, owner, node, enclosing
        self.name = node.name

    def __repr__(self) -> str:
        return f"<function {self.module.path}::{self.qualname}>"

    @cached_property
    def memo(self) -> Memo:
        return Memo()

    @cached_property
    def text_memo(self) -> Memo:
        """This is shared with every function that has the same text, and the same idea of `self`."""
        return Memo() if self.enclosing else _TEXT_MEMOS.setdefault((self.text, bool(self.owner)), Memo())

    @property
    def qualname(self) -> str:
        outer = self.enclosing or self.owner
        return f"{outer.qualname}.{self.name}" if outer else self.name

    @property
    def outer(self) -> Scope:
        """Its decorators and defaults are evaluated in this scope."""
        return self.enclosing or self.owner or self.module

    @cached_property
    def nested(self) -> list[Function]:
        nodes = (node for node in syntax.statements(self.node.body) if isinstance(node, syntax.FunctionNode))
        return [Function(self.module, self.owner, node, self) for node in nodes]

    @property
    def body(self) -> list[ast.stmt]:
        """This leaves out the docstring."""
        return syntax.body_of(self.node)

    @cached_property
    def sketch(self) -> bodies.Sketch:
        return bodies.sketch(self.node)

    @cached_property
    def body_to_leave_out(self) -> bodies.Body | None:
        return bodies.worth_leaving_out(self.node, self.sketch, self.module.source)

    def for_a_glance(self) -> Function:
        """The result is itself or, if its body is set aside, a stand-in whose body is freed along with it."""
        node = bodies.second_copy(self.node)
        return Function(self.module, self.owner, node) if node else self

    @cached_property
    def parameters(self) -> list[str]:
        return [parameter.arg for parameter in syntax.parameters(self.node.args)]

    @property
    def is_async(self) -> bool:
        return isinstance(self.node, ast.AsyncFunctionDef)

    def is_decorated(self, builtin: str) -> bool:
        return builtin in map(syntax.last_name, self.node.decorator_list)

    @cached_property
    def receiver(self) -> str | None:
        """This is what the method calls `self` or `cls`."""
        if self.enclosing:
            return self.enclosing.receiver
        positional = syntax.positional_parameters(self.node.args)
        is_bound = self.owner and positional and not self.is_decorated("staticmethod")
        return positional[0].arg if is_bound else None

    @property
    @by_text
    def assigned(self) -> frozenset[str]:
        if self.is_flat:
            return frozenset(node.id for node in self.name_nodes if type(node.ctx) is not ast.Load)
        return frozenset(syntax.names_bound(*self.node.body))

    @cached_property
    def name_nodes(self) -> list[ast.Name]:
        return [node for node in self.nodes if type(node) is ast.Name]

    @cached_property
    def attribute_nodes(self) -> list[ast.Attribute]:
        return [node for node in self.nodes if type(node) is ast.Attribute]

    @cached_property
    def call_nodes(self) -> list[ast.Call]:
        return [node for node in self.nodes if type(node) is ast.Call]

    @cached_property
    @by_text
    def is_flat(self) -> bool:
        """Most functions bind names only by assignment and hold no other scope, which makes their names simple."""
        return _BINDERS.isdisjoint(map(type, self.nodes))

    @cached_property
    @by_text
    def locals(self) -> frozenset[str]:
        statements = syntax.statements(self.node.body) if "global" in self.text else ()
        shared = {name for node in statements if isinstance(node, ast.Global) for name in node.names}
        return (self.assigned - shared).union(self.parameters, self.enclosing.locals if self.enclosing else ())

    @property
    @by_text
    def globals(self) -> frozenset[str]:
        """Its body reads these names from the module."""
        if self.is_flat and not syntax.names_read(self.node.args):
            return frozenset({node.id for node in self.name_nodes} - self.locals)
        return frozenset(set[str]().union(*map(syntax.free_names, self.body)) - self.locals)

    @cached_property
    def local_imports(self) -> dict[str, Import]:
        statements = syntax.statements(self.node.body) if "import" in self.text else ()
        nodes = (node for node in statements if isinstance(node, ast.Import | ast.ImportFrom))
        own = {name: target for node in nodes for name, target in imports_in(node)}
        return (self.enclosing.local_imports if self.enclosing else {}) | own

    @cached_property
    def nodes(self) -> list[ast.AST]:
        """These are the nodes of its parameters and body, but not of its decorators."""
        return syntax.walk(self.node.args, *self.node.body)

    @cached_property
    def parents(self) -> dict[ast.AST, ast.AST]:
        inner = [node for node in self.nodes if type(node) is not ast.Name and type(node) is not ast.Constant]
        return {child: node for node in (self.node, *inner) for child in syntax.children(node)}

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        """The node's parent comes first. The function itself is left out."""
        while (node := self.parents.get(node, self.node)) is not self.node:
            yield node

    def is_called(self, node: ast.AST) -> bool:
        """The node is the `f` of a call `f(...)` in this function."""
        parent = self.parents.get(node)
        return isinstance(parent, ast.Call) and parent.func is node

    @cached_property
    def text(self) -> str:
        """These are its lines, decorators included."""
        return self.module.source.text_of_lines(syntax.first_line(self.node), syntax.last_line(self.node))

    @property
    def body_text(self) -> str:
        """These are its lines from the first statement after the docstring."""
        return self.module.source.text_of_lines(self.node.lineno + self.sketch.offset, syntax.last_line(self.node))

    @cached_property
    @by_text
    def size(self) -> int:
        """This counts its lines that are not blank."""
        return sum(map(bool, map(str.strip, self.text.splitlines())))

    @cached_property
    def is_generator(self) -> bool:
        nodes = syntax.walk_scope(*self.node.body) if "yield" in self.text else ()
        return any(isinstance(node, ast.Yield | ast.YieldFrom) for node in nodes)


class _Namespace:
    def __init__(self) -> None:
        self.bindings: dict[str, list[Binding]] = {}
        self.functions: list[Function] = []
        self.classes: list[Class] = []
        self.stars: list[Import] = []
        self.memo = Memo()

    def _read(self, block: list[ast.stmt], module: Module, owner: Class | None, conditional: bool) -> None:
        for node in block:
            for name, target in self._targets(node, module, owner):
                self.bindings.setdefault(name, []).append(Binding(target, node, conditional))
            if not isinstance(node, syntax.Definition):
                for inner in syntax.blocks_of(node):
                    self._read(inner, module, owner, True)

    def _targets(
        self, node: ast.stmt, module: Module, owner: Class | None
    ) -> Iterator[tuple[str, Function | Class | Variable | Import | None]]:
        scope = owner or module
        if isinstance(node, syntax.FunctionNode):
            self.functions.append(Function(module, owner, node))
            yield node.name, self.functions[-1]
        elif isinstance(node, ast.ClassDef):
            self.classes.append(Class(module, owner, node))
            yield node.name, self.classes[-1]
        elif isinstance(node, ast.Import | ast.ImportFrom):
            for name, target in imports_in(node):
                if name == "*":
                    self.stars.append(target)
                else:
                    yield name, target
        elif isinstance(node, ast.Delete):
            yield from ((target.id, None) for target in node.targets if isinstance(target, ast.Name))
        elif isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            for left in node.targets if isinstance(node, ast.Assign) else [node.target]:
                value = node.value if isinstance(left, ast.Name) else None
                yield from ((name, Variable(scope, name, value)) for name in sorted(syntax.names_bound(left)))
        elif isinstance(node, ast.AugAssign | ast.For | ast.With):
            heads = node.items if isinstance(node, ast.With) else [node.target]
            yield from ((name, Variable(scope, name, None)) for name in sorted(syntax.names_bound(*heads)))

    def own(self, name: str) -> Function | Class | Variable | Import | None:
        """The result is what the name means at the end of this body."""
        bindings = self.bindings.get(name)
        return bindings[-1].target if bindings else None


class Class(_Namespace):
    def __init__(self, module: Module, owner: Class | None, node: ast.ClassDef) -> None:
        super().__init__()
        self.module, self.owner, self.node, self.name = module, owner, node, node.name
        self.qualname: str = f"{owner.qualname}.{node.name}" if owner else node.name
        self._read(node.body, module, self, False)

    @property
    def outer(self) -> Module | Class:
        return self.owner or self.module

    def __repr__(self) -> str:
        return f"<class {self.module.path}::{self.qualname}>"


class Module(_Namespace):
    def __init__(self, source: SourceFile, left_out: Sequence[bodies.Body] = ()) -> None:
        """The bodies in `left_out` are parsed only when something asks for them."""
        super().__init__()
        self.source, self.path = source, source.path
        self.node = source.parse_part(bodies.without(source.data, left_out)) if left_out else source.parse()
        self._read(self.node.body, self, None, False)
        by_line = {body.def_line: body for body in left_out}
        for function in self.all_functions if left_out else ():
            if body := by_line.get(function.node.lineno):
                function.body_to_leave_out, function.sketch = body, body.sketch
                bodies.set_aside(function.node, source)

    def set_bodies_aside(self) -> None:
        for function in self.all_functions:
            if function.body_to_leave_out:
                bodies.set_aside(function.node, self.source)

    @property
    def module(self) -> Module:
        return self

    @cached_property
    def all_classes(self) -> list[Class]:
        found = list(self.classes)
        for outer in found:
            found.extend(outer.classes)
        return found

    @cached_property
    def all_functions(self) -> list[Function]:
        methods = (function for owner in self.all_classes for function in owner.functions)
        return sorted([*self.functions, *methods], key=lambda function: function.node.lineno)

    @cached_property
    def imports(self) -> list[Import]:
        targets = (binding.target for bindings in self.bindings.values() for binding in bindings)
        return [*(target for target in targets if isinstance(target, Import)), *self.stars]

    @cached_property
    def words(self) -> frozenset[str]:
        text = self.source.text
        found = text.translate(_BETWEEN_WORDS).split() if text.isascii() else re.findall(r"\w+", text)
        return frozenset(set(map(sys.intern, set(found))))  # A copy of a set has no room to spare.

    @cached_property
    def scopes(self) -> dict[ast.AST, Class | Function]:
        definitions: list[Class | Function] = [*self.all_classes, *self.all_functions]
        return {definition.node: definition for definition in definitions}

    def function_at(self, line: int) -> Function | None:
        """The result is the function whose `def` or body is on that line."""
        index = bisect_right(self.all_functions, line, key=lambda function: function.node.lineno)
        above = self.all_functions[index - 1] if index else None
        return above if above and line <= syntax.last_line(above.node) else None

    def imports_package(self, *names: str) -> bool:
        return not self._packages.isdisjoint(names)

    @cached_property
    def _packages(self) -> frozenset[str]:
        return frozenset(item.module.partition(".")[0] for item in self.imports if not item.level)

    def __repr__(self) -> str:
        return f"<module {self.path}>"


Scope = Module | Class | Function
