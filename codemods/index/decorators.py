"""This module says what a decorator does to a test. The project's own decorators are read."""

import ast
import fnmatch
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from codemods.index import syntax, wrappers
from codemods.index.behaviors import KNOWN_DECORATORS, UNREADABLE
from codemods.index.behaviors import Behavior as Behavior
from codemods.index.hierarchy import Hierarchy
from codemods.index.marks import Marks, pytestmark_of
from codemods.index.memo import Memo, remembered
from codemods.index.module import Class, External, Function, Module, Scope, Variable
from codemods.index.names import Names
from codemods.index.wrappers import Local


@dataclass(frozen=True)
class Decorator:
    scope: Scope
    node: ast.expr
    behavior: Behavior

    @property
    def label(self) -> str:
        return f"@{syntax.dotted(syntax.callee(self.node)) or 'a computed decorator'}"


def combined(behaviors: Iterable[Behavior]) -> Behavior:
    total = Behavior.NONE
    for behavior in behaviors:
        total |= behavior
    return total


class Decorators:
    def __init__(self, names: Names, hierarchy: Hierarchy, marks: Marks, transparent: tuple[str, ...]) -> None:
        self.memo = Memo()
        self._names, self._hierarchy, self._marks, self._transparent = names, hierarchy, marks, transparent
        self._on: dict[Scope, list[Decorator]] = {}
        self._own_behaviors: dict[tuple[ast.AST, bool], Behavior] = {}

    def on(self, target: Scope) -> list[Decorator]:
        """The result holds its own decorators, and for a class or module its `pytestmark`."""
        if target not in self._on:
            nodes: list[tuple[Scope, ast.expr]] = []
            if not isinstance(target, Module):
                nodes += [(target.outer, node) for node in target.node.decorator_list]
            if not isinstance(target, Function):
                nodes += pytestmark_of(self._names, target)
            self._on[target] = [Decorator(scope, node, self._behavior(scope, node, {})) for scope, node in nodes]
        return self._on[target]

    def behavior_on(self, target: Scope) -> Behavior:
        return combined(decorator.behavior for decorator in self.on(target))

    def around(self, function: Function, cls: Class | None, module: Module) -> Iterator[Decorator]:
        """The result holds all that applies when the function runs as a test of that class and module."""
        yield from self.on(function)
        yield from self._above(cls, module)

    @remembered
    def _above(self, cls: Class | None, module: Module) -> list[Decorator]:
        scopes: list[Scope] = [*(self._hierarchy.lineage_where(cls, self.on) if cls else ()), module]
        while cls and (cls := cls.owner):
            scopes.append(cls)
        return [decorator for scope in scopes for decorator in self.on(scope)]

    def _behavior(self, scope: Scope, node: ast.expr, local: Mapping[str, list[Local]]) -> Behavior:
        """The result is the behavior of applying this expression to a test."""
        if isinstance(node, ast.IfExp):
            either = self._behavior(scope, node.body, local) | self._behavior(scope, node.orelse, local)
            return either & ~Behavior.ALWAYS_SKIPS
        if isinstance(node, ast.Lambda):
            return self._applied(scope, node, local)
        head, is_call = syntax.callee(node), isinstance(node, ast.Call)
        if isinstance(head, ast.Name) and head.id in local:
            rest = {name: values for name, values in local.items() if name != head.id}
            return combined(
                self._behavior(scope, value, rest)
                if isinstance(value, ast.expr)
                else (UNREADABLE if is_call else self._applied(scope, value, rest))
                for value in local[head.id]
            )
        if isinstance(head, ast.Attribute) and isinstance(head.value, ast.Call):  # `example(...).xfail()`
            own = Behavior.EXPECTS_FAILURE if head.attr == "xfail" else Behavior.NONE
            return own | self._behavior(scope, head.value, local)
        symbol = self._names.resolve(scope, head)
        if self._is_declared_transparent(head, symbol):
            return Behavior.SKIPS
        if isinstance(symbol, External):
            return self._outside_behavior(scope, node, symbol.name)
        if isinstance(symbol, Class):
            constructor = self._hierarchy.find(symbol, "__new__")
            return self._own_behavior(constructor, True) if isinstance(constructor, Function) else UNREADABLE
        if isinstance(symbol, Function | Variable):
            return self._own_behavior(symbol, is_call)
        return Behavior.UNKNOWN

    def _is_declared_transparent(self, head: ast.expr, symbol: object) -> bool:
        spellings = [syntax.dotted(head) or "", getattr(symbol, "name", "")]
        if isinstance(symbol, Function | Class):
            spellings.append(f"{symbol.module.path.removesuffix('.py').replace('/', '.')}.{symbol.qualname}")
        return any(
            fnmatch.fnmatchcase(spelling, pattern) or fnmatch.fnmatchcase(spelling, f"*.{pattern}")
            for spelling in spellings
            for pattern in self._transparent
        )

    def _outside_behavior(self, scope: Scope, node: ast.expr, name: str) -> Behavior:
        behavior = KNOWN_DECORATORS.get(name, Behavior.UNKNOWN)
        if behavior is Behavior.UNKNOWN and name.startswith("pytest.mark."):
            is_known = self._marks.is_known(scope.module, name.split(".")[2], has_arguments=isinstance(node, ast.Call))
            return Behavior.NONE if is_known else Behavior.UNKNOWN
        if behavior is Behavior.PATCHES and _adds_arguments(name, node):
            return behavior | Behavior.ADDS_ARGUMENTS
        condition = (
            syntax.argument(node, 0) if isinstance(node, ast.Call) and name.lower().endswith(".skipif") else None
        )
        if isinstance(condition, ast.Constant) and condition.value == 1:
            return behavior | Behavior.ALWAYS_SKIPS
        if behavior is Behavior.PARAMETRIZES and self._mentions_xfail(scope, node, set()):
            return behavior | Behavior.EXPECTS_FAILURE
        return behavior

    def _mentions_xfail(self, scope: Scope, root: ast.AST, seen: set[object]) -> bool:
        for node in syntax.walk(root):
            if syntax.last_name(node) == "xfail":
                return True
            symbol = self._names.resolve(scope, node) if isinstance(node, ast.Name) else None
            if isinstance(symbol, Variable) and symbol.value and symbol not in seen:
                seen.add(symbol)
                if self._mentions_xfail(symbol.scope, symbol.value, seen):
                    return True
        return False

    def _own_behavior(self, symbol: Function | Variable, is_call: bool) -> Behavior:
        node = symbol.node if isinstance(symbol, Function) else symbol.value
        if node is None:
            return Behavior.UNKNOWN
        if (node, is_call) not in self._own_behaviors:
            self._own_behaviors[node, is_call] = Behavior.NONE  # This ends a recursion.
            if isinstance(symbol, Variable):
                targets = [binding.target for binding in symbol.scope.bindings[symbol.name]]
                behavior = combined(
                    self._behavior(symbol.scope, target.value, {})
                    if isinstance(target, Variable) and target.value
                    else Behavior.UNKNOWN
                    for target in targets
                )
                behavior = behavior & ~Behavior.ALWAYS_SKIPS if len(targets) > 1 else behavior
            elif is_call:
                local = wrappers.locals_of(symbol.node.body)
                results = wrappers.results_of(symbol.node)
                behavior = combined(self._behavior(symbol, result, local) for result in results)
                behavior = behavior & ~Behavior.ALWAYS_SKIPS if results else UNREADABLE
            else:
                behavior = self._applied(symbol, symbol.node, {})
            if isinstance(symbol, Function) and "abstractmethod" in symbol.text:  # It may set `__isabstractmethod__`.
                behavior |= Behavior.ABSTRACT
            self._own_behaviors[node, is_call] = behavior
        return self._own_behaviors[node, is_call]

    def _applied(
        self, scope: Scope, node: syntax.FunctionNode | ast.Lambda, outer: Mapping[str, list[Local]]
    ) -> Behavior:
        """The behavior of a function that is given the test follows from what it returns."""
        names, results = [parameter.arg for parameter in syntax.parameters(node.args)], wrappers.results_of(node)
        if not names or not results:
            return UNREADABLE
        test, body = names[0], [] if isinstance(node, ast.Lambda) else node.body
        local = {**outer, **wrappers.locals_of(body)}
        if any(wrappers.reaches_into(part, test) for part in syntax.walk_scope(*body)):
            return UNREADABLE

        def of(value: Local, followed: frozenset[str]) -> Behavior:
            if isinstance(value, syntax.FunctionNode):
                return wrappers.behavior_of(value, test)
            if isinstance(value, ast.IfExp):
                return of(value.body, followed) | of(value.orelse, followed)
            if isinstance(value, ast.Name) and (value.id == test or value.id in local):
                values = [] if value.id in followed else local.get(value.id, [])
                return combined(of(item, followed | {value.id}) for item in values)
            if isinstance(value, ast.Call) and len(value.args) == 1 and not value.keywords:
                return self._behavior(scope, value.func, local) | of(value.args[0], followed)
            return UNREADABLE

        behavior = combined(of(result, frozenset()) for result in results) & ~Behavior.ALWAYS_SKIPS
        return behavior | Behavior.READS_NAME if wrappers.reads_name(node, test) else behavior


def _adds_arguments(name: str, node: ast.expr) -> bool:
    """A patch that is given no replacement makes a mock, and passes it to the test."""
    position = {"unittest.mock.patch": 1, "unittest.mock.patch.object": 2}.get(name)
    if position is None:
        return name == "unittest.mock.patch.multiple"
    replacement = syntax.argument(node, position, "new") if isinstance(node, ast.Call) else None
    return replacement is None or syntax.last_name(replacement) == "DEFAULT"
