"""What a decorator does to a test. The project's own decorators are read."""

import ast
import fnmatch
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import Flag, auto

from codemods.index import syntax
from codemods.index.hierarchy import Hierarchy
from codemods.index.module import Class, External, Function, Module, Scope, Variable
from codemods.index.names import Names


class Behavior(Flag):
    NONE = 0  # a plain mark
    SKIPS = auto()
    ALWAYS_SKIPS = auto()
    EXPECTS_FAILURE = auto()
    USES_FIXTURES = auto()
    PARAMETRIZES = auto()  # pytest's mark
    EXPANDS = auto()  # replaces the method with several: parameterized, ddt
    PATCHES = auto()
    WRAPS = auto()  # calls the test once, and lets its exceptions through
    GIVEN = auto()
    GENERATES = auto()  # Hypothesis's strategies, rules and invariants
    OPAQUE = auto()  # may repeat the test, catch a skip, check afterwards or drop an argument
    UNKNOWN = auto()  # could not be resolved


_BEHAVIORS = {
    name: behavior
    for behavior, names in {
        Behavior.NONE: "builtins.staticmethod builtins.classmethod typing.override typing.final "
        "typing.no_type_check typing_extensions.override hypothesis.settings hypothesis.example "
        "hypothesis.seed hypothesis.reproduce_failure django.test.tag",
        Behavior.SKIPS: "unittest.skipIf unittest.skipUnless pytest.mark.skipif "
        "django.test.skipIfDBFeature django.test.skipUnlessDBFeature",
        Behavior.SKIPS | Behavior.ALWAYS_SKIPS: "unittest.skip pytest.mark.skip",
        Behavior.EXPECTS_FAILURE: "unittest.expectedFailure pytest.mark.xfail",
        Behavior.USES_FIXTURES: "pytest.mark.usefixtures",
        Behavior.PARAMETRIZES: "pytest.mark.parametrize",
        Behavior.EXPANDS: "parameterized.parameterized.expand parameterized.parameterized_class ddt.ddt ddt.data "
        "ddt.idata ddt.file_data ddt.named_data ddt.unpack absl.testing.parameterized.parameters "
        "absl.testing.parameterized.named_parameters absl.testing.parameterized.product",
        Behavior.PATCHES: "unittest.mock.patch unittest.mock.patch.object unittest.mock.patch.dict "
        "unittest.mock.patch.multiple django.test.override_settings django.test.modify_settings "
        "django.test.utils.override_settings freezegun.freeze_time",
        Behavior.WRAPS: "torch.no_grad torch.enable_grad torch.inference_mode torch.autocast",
        Behavior.GIVEN: "hypothesis.given",
        Behavior.GENERATES: "hypothesis.strategies.composite hypothesis.stateful.rule hypothesis.stateful.invariant "
        "hypothesis.stateful.initialize hypothesis.stateful.precondition",
        Behavior.OPAQUE: "abc.abstractmethod builtins.property contextlib.contextmanager functools.wraps "
        "contextlib.asynccontextmanager functools.cache functools.lru_cache pytest.fixture",
    }.items()
    for name in names.split()
}
_SKIP_NAMES = {"skip", "skipTest", "SkipTest", "importorskip"}
_Local = syntax.FunctionNode | ast.expr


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
    def __init__(self, names: Names, hierarchy: Hierarchy, transparent: tuple[str, ...]) -> None:
        self._names, self._hierarchy, self._transparent = names, hierarchy, transparent
        self._on: dict[Scope, list[Decorator]] = {}
        self._read: dict[tuple[ast.AST, bool], Behavior] = {}

    def on(self, target: Scope) -> list[Decorator]:
        """Its own decorators, and for a class or module its `pytestmark`."""
        if target not in self._on:
            nodes: list[tuple[Scope, ast.expr]] = []
            if not isinstance(target, Module):
                nodes += [(target.outer, node) for node in target.node.decorator_list]
            if not isinstance(target, Function) and isinstance(marks := target.own("pytestmark"), Variable):
                listed = marks.value.elts if isinstance(marks.value, ast.List | ast.Tuple) else [marks.value]
                nodes += [(target, node) for node in listed if node]
            self._on[target] = [Decorator(scope, node, self._behavior(scope, node, {})) for scope, node in nodes]
        return self._on[target]

    def behavior_on(self, target: Scope) -> Behavior:
        return combined(decorator.behavior for decorator in self.on(target))

    def around(self, function: Function, cls: Class | None, module: Module) -> Iterator[Decorator]:
        """All that applies when the function runs as a test of that class and module."""
        scopes: list[Scope] = [function, *(self._hierarchy.lineage(cls) if cls else ()), module]
        while cls and (cls := cls.owner):
            scopes.append(cls)
        for scope in scopes:
            yield from self.on(scope)

    def _behavior(self, scope: Scope, node: ast.expr, local: Mapping[str, list[_Local]]) -> Behavior:
        """The behavior of applying this expression to a test."""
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
                else (Behavior.OPAQUE if is_call else self._applied(scope, value, rest))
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
            return self._own_behavior(constructor, True) if isinstance(constructor, Function) else Behavior.OPAQUE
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
        behavior = _BEHAVIORS.get(name, Behavior.NONE if name.startswith("pytest.mark.") else Behavior.UNKNOWN)
        condition = (
            syntax.argument(node, 0) if isinstance(node, ast.Call) and name.lower().endswith(".skipif") else None
        )
        if isinstance(condition, ast.Constant) and condition.value in (True, 1):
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
        if (node, is_call) not in self._read:
            self._read[node, is_call] = Behavior.NONE  # ends recursion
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
                local = _locals_of(symbol.node.body)
                results = _results(symbol.node)
                behavior = combined(self._behavior(symbol, result, local) for result in results)
                behavior = behavior & ~Behavior.ALWAYS_SKIPS if results else Behavior.OPAQUE
            else:
                behavior = self._applied(symbol, symbol.node, {})
            self._read[node, is_call] = behavior
        return self._read[node, is_call]

    def _applied(
        self, scope: Scope, node: syntax.FunctionNode | ast.Lambda, outer: Mapping[str, list[_Local]]
    ) -> Behavior:
        """The behavior of a function that is given the test, from what it returns."""
        names, results = [parameter.arg for parameter in syntax.parameters(node.args)], _results(node)
        if not names or not results:
            return Behavior.OPAQUE
        test, body = names[0], [] if isinstance(node, ast.Lambda) else node.body
        local = {**outer, **_locals_of(body)}
        if any(_reaches_into(part, test) for part in syntax.walk_scope(*body)):
            return Behavior.OPAQUE

        def of(value: _Local, followed: frozenset[str]) -> Behavior:
            if isinstance(value, syntax.FunctionNode):
                return Behavior.SKIPS | Behavior.WRAPS if _only_skips_then_calls(value, test) else Behavior.OPAQUE
            if isinstance(value, ast.IfExp):
                return of(value.body, followed) | of(value.orelse, followed)
            if isinstance(value, ast.Name) and (value.id == test or value.id in local):
                values = [] if value.id in followed else local.get(value.id, [])
                return combined(of(item, followed | {value.id}) for item in values)
            if isinstance(value, ast.Call) and len(value.args) == 1 and not value.keywords:
                return self._behavior(scope, value.func, local) | of(value.args[0], followed)
            return Behavior.OPAQUE

        return combined(of(result, frozenset()) for result in results) & ~Behavior.ALWAYS_SKIPS


def _results(node: syntax.FunctionNode | ast.Lambda) -> list[ast.expr]:
    if isinstance(node, ast.Lambda):
        return [node.body]
    return [item.value for item in syntax.statements(node.body) if isinstance(item, ast.Return) and item.value]


def _locals_of(body: list[ast.stmt]) -> dict[str, list[_Local]]:
    found: dict[str, list[_Local]] = {}
    for node in syntax.statements(body):
        if isinstance(node, syntax.FunctionNode):
            found.setdefault(node.name, []).append(node)
        elif isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
            found.setdefault(node.targets[0].id, []).append(node.value)
    return found


def _reaches_into(node: ast.AST, target: str) -> bool:
    """Calling the test, or setting attributes by computed names, which is how methods get wrapped."""
    if not isinstance(node, ast.Call):
        return False
    if syntax.dotted(node.func) == "setattr":
        return syntax.string_value(syntax.argument(node, 1)) is None
    return syntax.dotted(node.func) == target


def _only_skips_then_calls(wrapper: syntax.FunctionNode, test: str) -> bool:
    *guards, last = syntax.body_of(wrapper) or wrapper.body
    call = syntax.call_in(last)
    if not call or syntax.dotted(call.func) != test or test in syntax.names_read(*guards):
        return False
    if syntax.names_read(call) - {test} != {parameter.arg for parameter in syntax.parameters(wrapper.args)}:
        return False
    return all(
        isinstance(guard, ast.If)
        and not guard.orelse
        and any(syntax.last_name(node) in _SKIP_NAMES for node in syntax.walk(guard.body[-1]))
        for guard in guards
    )
