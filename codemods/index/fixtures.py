"""This module says which fixtures a test can ask for, and which ones run for it."""

import ast
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from codemods.index import syntax
from codemods.index.files import Files, stem_of
from codemods.index.hierarchy import Hierarchy
from codemods.index.marks import pytestmark_of
from codemods.index.memo import Memo, remembered
from codemods.index.module import Class, External, Function, Import, Module, Scope, Variable
from codemods.index.runner import Runner
from codemods.index.suite import Test

PYTEST_OWN_FIXTURES = frozenset(
    [
        *("cache", "capfd", "capfdbinary", "caplog", "capsys", "capsysbinary", "capteesys", "doctest_namespace"),
        *("monkeypatch", "pytestconfig", "record_property", "record_testsuite_property", "record_xml_attribute"),
        *("recwarn", "request", "subtests", "tmp_path", "tmp_path_factory", "tmpdir", "tmpdir_factory"),
    ]
)


@dataclass(frozen=True)
class Fixture:
    name: str  # Tests ask for it by this name, which may not be the function's.
    holder: Module | Class  # pytest finds it here, and it may be written elsewhere.
    function: Function | None  # This is None where a call made it, and the source does not show its code.
    autouse: bool = False  # This is true too where the value is computed.
    scope: str = "function"  # This is empty where the value is computed.
    has_params: bool = False


class UsedFixtures(NamedTuple):
    fixtures: tuple[Fixture, ...]  # These are the project's own.
    builtin: frozenset[str]  # These are pytest's own.
    unknown: tuple[str, ...]  # These are asked for, and their code cannot be read.


class Fixtures:
    def __init__(self, files: Files, hierarchy: Hierarchy, runner: Runner) -> None:
        self._files, self._names, self._hierarchy, self._runner = files, files.names, hierarchy, runner
        self.memo = Memo()

    @remembered
    def visible(self, module: Module, cls: Class | None) -> dict[str, list[Fixture]]:
        """Each name has its definitions, nearest first. Those of `Runner.plugins(module).unknown` are missing."""
        classes = self._classes_around(cls, self.defined_in)
        holders: list[Module | Class] = [*classes, module, *self._runner.conftests(module)]
        found: dict[str, list[Fixture]] = {}
        for holder in dict.fromkeys([*holders, *self._runner.plugins(module).modules]):
            for fixture in self.defined_in(holder):
                found.setdefault(fixture.name, []).append(fixture)
        return found

    def _classes_around(self, cls: Class | None, holds: Callable[[Class], object]) -> Iterator[Class]:
        while cls:
            yield from self._hierarchy.lineage_where(cls, holds)
            cls = cls.owner

    def used_by(self, test: Test) -> UsedFixtures:
        """This follows parameters, `usefixtures`, `autouse` and `getfixturevalue`, through all fixtures."""
        # The parameters of an assigned test are unknown. A note puts "The fixture" before these words.
        asked = [] if test.function else ["that an assigned test may ask for"]
        marks = list(self._marks(test))
        if test.function:
            # Each `mock.patch` without a replacement fills one leading parameter.
            patches = sum(_passes_a_mock(node) for _, node in marks)
            asked += [] if test.under_unittest else list(required_parameters(test.function))[patches:]
            asked += _asked_at_run_time(test.function)
        given = {name for _, node in marks for name in parametrized_names(node)}
        for scope, node in marks:
            name = self._names.qualified(scope, syntax.callee(node))
            if isinstance(node, ast.Call) and name == "pytest.mark.usefixtures":
                asked += [syntax.string_value(item) or ast.unparse(item) for item in node.args]
        return self._closure(test.module, test.cls, tuple(asked), frozenset(given))

    @remembered
    def _closure(
        self, module: Module, cls: Class | None, asked: tuple[str, ...], given: frozenset[str]
    ) -> UsedFixtures:
        visible = self.visible(module, cls)
        pending = [name for name, definitions in visible.items() if any(item.autouse for item in definitions)]
        pending += [*self._runner.config(module.path).usefixtures, *asked]
        fixtures, builtin, unknown, seen = [], set(), [], set(given)
        for name in pending:
            if name in seen:
                continue
            seen.add(name)
            for fixture in visible.get(name, ()):
                fixtures.append(fixture)
                if not fixture.function:
                    unknown.append(name)
                    break
                needs = [*required_parameters(fixture.function), *_asked_at_run_time(fixture.function)]
                pending += needs
                if name not in needs:  # A fixture that asks for its own name extends the one that it hides.
                    break
            else:
                if name in PYTEST_OWN_FIXTURES:
                    builtin.add(name)
                else:
                    unknown.append(name)
        return UsedFixtures(tuple(fixtures), frozenset(builtin), tuple(unknown))

    def _marks(self, test: Test) -> Iterator[tuple[Scope, ast.expr]]:
        """A mark that is kept in a variable is given as that variable's value."""
        if function := test.function:
            yield from (self._behind_alias(function.outer, node) for node in function.node.decorator_list)
        yield from self._marks_around(test.module, test.cls)

    @remembered
    def _marks_around(self, module: Module, cls: Class | None) -> list[tuple[Scope, ast.expr]]:
        classes = list(self._classes_around(cls, _has_marks))
        written: list[tuple[Scope, ast.expr]] = [
            (item.outer, node) for item in classes for node in item.node.decorator_list
        ]
        holders: list[Module | Class] = [*classes, module]
        for holder in holders:
            written += pytestmark_of(self._names, holder)
        return [self._behind_alias(scope, node) for scope, node in written]

    def _behind_alias(self, scope: Scope, node: ast.expr) -> tuple[Scope, ast.expr]:
        symbol = self._names.resolve(scope, node)
        return (symbol.scope, symbol.value) if isinstance(symbol, Variable) and symbol.value else (scope, node)

    @remembered
    def defined_in(self, holder: Module | Class) -> list[Fixture]:
        """The result includes the fixtures that are imported there, and those that a call makes."""
        found = []
        for name in self._names.visible(holder) if isinstance(holder, Module) else _candidates_in(holder):
            target = holder.own(name)
            if isinstance(target, Import) and not self._may_offer_fixtures(holder.module, target):
                continue
            if isinstance(target, Function) and not target.node.decorator_list:
                continue
            symbol = target if isinstance(target, Function | Class) else self._names.member(holder, name)
            if isinstance(symbol, Function):
                makers = (self._maker(symbol.outer, node) for node in symbol.node.decorator_list)
                found += [_fixture(name, holder, symbol, maker) for maker in makers if maker]
            elif isinstance(symbol, Variable) and isinstance(symbol.value, ast.Call):
                found += self._made_by_call(name, holder, symbol.scope, symbol.value)
        return found

    def _may_offer_fixtures(self, module: Module, item: Import) -> bool:
        """This spares the parsing of library modules that test modules import."""
        location = self._names.location(module, item) or ""
        if not item.member or not location.endswith(".py"):
            return False
        is_near = self._files.is_parsed(location) or stem_of(module.path) == "conftest"
        return is_near or b"fixture" in self._files.data(location)

    def _maker(self, scope: Scope, node: ast.expr) -> ast.expr | None:
        """The result is the `pytest.fixture`, or the call of it, that a decorator stands for."""
        written = syntax.last_name(syntax.callee(node))
        scope, node = self._behind_alias(scope, node)
        name = self._names.qualified(scope, syntax.callee(node)).rpartition(".")[2] or written
        return node if "fixture" in name and name != "usefixtures" else None

    def _made_by_call(self, name: str, holder: Module | Class, scope: Scope, call: ast.Call) -> Iterator[Fixture]:
        factory = self._names.resolve(scope, call.func)
        if isinstance(factory, Function):
            for inner in factory.nested:
                for maker in filter(None, (self._maker(factory, node) for node in inner.node.decorator_list)):
                    yield _fixture(name, holder, inner, maker)
                    return
            calls = (node for node in factory.nodes if isinstance(node, ast.Call))
            if inside := next(filter(None, (self._maker(factory, node) for node in calls)), None):
                yield _fixture(name, holder, None, inside)
        elif call.args and (called := self._maker(scope, call.func)):
            function = self._names.resolve(scope, call.args[0])
            options = called if isinstance(called, ast.Call) else call
            yield _fixture(name, holder, function if isinstance(function, Function) else None, options)
        elif isinstance(factory, External) and factory.name.startswith("pytest_"):
            yield Fixture(name, holder, None, scope="")


@remembered
def _candidates_in(cls: Class) -> list[str]:
    """Most members of a class are methods without a decorator, which are no fixtures."""
    members = {name: cls.own(name) for name in cls.bindings}
    return [name for name, member in members.items() if not isinstance(member, Function) or member.node.decorator_list]


def _has_marks(cls: Class) -> bool:
    return bool(cls.node.decorator_list) or "pytestmark" in cls.bindings


def _fixture(name: str, holder: Module | Class, function: Function | None, maker: ast.expr) -> Fixture:
    options = {keyword.arg: keyword.value for keyword in maker.keywords} if isinstance(maker, ast.Call) else {}
    autouse = options.get("autouse", options.get(None))
    return Fixture(
        syntax.string_value(options.get("name")) or name,
        holder,
        function,
        autouse=autouse is not None and not (isinstance(autouse, ast.Constant) and not autouse.value),
        scope=(syntax.string_value(options["scope"]) or "") if "scope" in options else "function",
        has_params="params" in options,
    )


def _passes_a_mock(node: ast.expr) -> bool:
    if not isinstance(node, ast.Call):
        return False
    name = f".{syntax.dotted(node.func)}"
    position = 1 if name.endswith(".patch") else 2 if name.endswith(".patch.object") else None
    return position is not None and not syntax.argument(node, position, "new")


def _asked_at_run_time(function: Function) -> list[str]:
    if "getfixturevalue" not in function.module.words:
        return []
    calls = (node for node in function.nodes if isinstance(node, ast.Call) and node.args)
    asking = (call for call in calls if syntax.last_name(call.func) == "getfixturevalue")
    return [syntax.string_value(call.args[0]) or ast.unparse(call) for call in asking]


def required_parameters(function: Function) -> Iterator[str]:
    arguments = function.node.args
    positional = syntax.positional_parameters(arguments)
    for parameter in positional[bool(function.receiver) : len(positional) - len(arguments.defaults)]:
        yield parameter.arg
    yield from (p.arg for p, default in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True) if not default)


def parametrized_names(node: ast.expr) -> list[str]:
    """The result holds the parameters that a `parametrize` mark fills directly."""
    if not isinstance(node, ast.Call) or syntax.last_name(node.func) != "parametrize":
        return []
    if syntax.argument(node, 2, "indirect"):
        return []
    names = syntax.argument(node, 0, "argnames")
    listed = names.elts if isinstance(names, ast.List | ast.Tuple) else [names]
    return [name.strip() for item in listed for name in (syntax.string_value(item) or "").split(",")]
