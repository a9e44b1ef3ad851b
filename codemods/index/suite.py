"""This module finds the tests that each runner collects."""

import ast
import fnmatch
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import takewhile
from typing import Literal, NamedTuple

from codemods.index import syntax
from codemods.index.collection import Collection
from codemods.index.editable import find_test_code, folders_outside_testpaths
from codemods.index.files import Files, stem_of
from codemods.index.hierarchy import Hierarchy, Member
from codemods.index.memo import remembered
from codemods.index.module import Class, Function, Import, Module, Variable
from codemods.index.runner import Runner
from codemods.workspace.pytest_config import PytestConfig

_NOT_TESTS = {"fixture", "property", "cached_property"}
_Members = dict[str, Function | Literal[False] | None]


class Test(NamedTuple):
    """This is one test as a runner sees it. An inherited method is one test for each class that runs it."""

    id: str
    module: Module  # It is collected here, and may be written elsewhere.
    cls: Class | None
    function: Function | None  # This is None where the test is the result of an expression.
    under_unittest: bool

    def id_with_name(self, name: str) -> str:
        """The test would have this id if its function had that name."""
        return f"{self.id.rpartition('::')[0]}::{name}"


@cache
def _matches(name: str, patterns: tuple[str, ...]) -> bool:
    return any(name.startswith(pattern) or fnmatch.fnmatchcase(name, pattern) for pattern in patterns)


def is_fixture(function: Function) -> bool:
    return any("fixture" in syntax.last_name(syntax.callee(node)) for node in function.node.decorator_list)


class CollectedTests:
    def __init__(self, files: Files, hierarchy: Hierarchy, runner: Runner) -> None:
        self._files, self._hierarchy, self._names = files, hierarchy, files.names
        self._runner, self._collection = runner, Collection(files, runner)
        self._members: dict[tuple[Class | None, tuple[str, ...]], _Members] = {}
        self._in_name_order: dict[Module | Class, list[Function]] = {}
        self.tests = [test for module in files.modules for test in self._collect(module)]
        self._by_function: dict[Function | None, list[Test]] = {}
        self._by_class: dict[Class | None, list[Test]] = {}
        for test in self.tests:
            self._by_function.setdefault(test.function, []).append(test)
            self._by_class.setdefault(test.cls, []).append(test)

    @cached_property
    def by_id(self) -> dict[str, Test]:
        return {test.id: test for test in self.tests}

    @cached_property
    def with_tests(self) -> set[Module]:
        """A runner that is given one of these modules finds tests in it."""
        return {test.module for test in self.tests}

    def runs_of(self, function: Function) -> list[Test]:
        """The result holds the tests that run this function."""
        return self._by_function.get(function, [])

    def functions_named(self, scope: Module | Class, prefix: str = "") -> Iterator[Function]:
        """The scope defines these test functions whose names have the prefix. They come in the order of the names."""
        if scope not in self._in_name_order:
            self._in_name_order[scope] = sorted(filter(self.runs_of, scope.functions), key=lambda test: test.name)
        tests = self._in_name_order[scope]
        start = bisect_left(tests, prefix, key=lambda test: test.name)
        return takewhile(lambda test: test.name.startswith(prefix), (tests[i] for i in range(start, len(tests))))

    def tests_of(self, cls: Class) -> list[Test]:
        return self._by_class.get(cls, [])

    def runners_of(self, cls: Class) -> list[Class]:
        """The result holds the collected classes that are, or inherit from, this one."""
        return [heir for heir in self._hierarchy.descendants(cls) if heir in self._by_class]

    def would_collect(self, cls: Class) -> bool:
        """The result says whether a runner would run the class's tests, if it had any."""
        return self._hierarchy.may_be_test_case(cls) or self._is_pytest_class(cls.name, cls)

    def is_test_class_name(self, name: str, module: Module | None = None) -> bool:
        """Without a module, the settings of every project in the root count."""
        return any(_matches(name, config.python_classes) for config in self._configs_of(module))

    def is_test_name(self, name: str, cls: Class | None = None, module: Module | None = None) -> bool:
        if cls and self._hierarchy.may_be_test_case(cls):
            return name.startswith("test")
        configs = self._configs_of(cls.module if cls else module)
        return any(_matches(name, config.python_functions) for config in configs)

    def _configs_of(self, module: Module | None) -> list[PytestConfig]:
        return [self._runner.config(module.path)] if module else self._configs

    @cached_property
    def _configs(self) -> list[PytestConfig]:
        configs = (self._runner.config(module.path) for module in self._files.modules)
        return list(dict.fromkeys(configs)) or [self._runner.config("")]

    @cached_property
    def shows_pytest(self) -> bool:
        modules = self._files.modules
        return any(config.present for config in self._configs) or any(
            stem_of(module.path) == "conftest" or module.imports_package("pytest") for module in modules
        )

    def has_pytest(self, module: Module) -> bool:
        """The result says whether pytest is there to run the module, so that code in it may import pytest."""
        text = module.source.text
        return self.shows_pytest or not (
            "unittest.main" in text
            or (self._has_test_cases and "unittest" in text)
            or any(map(self._hierarchy.may_be_test_case, module.classes))
        )

    @cached_property
    def _has_test_cases(self) -> bool:
        return any(self._hierarchy.is_test_case(cls) for module in self._files.modules for cls in module.classes)

    def _collect(self, module: Module) -> Iterator[Test]:
        if not self._files.is_collected(module.path):
            # A runner can still be given the module by name, as CPython's own runner is.
            if self._files.test_folders_of(module.path):
                for cls in module.classes:
                    if module.own(cls.name) is cls and self._hierarchy.may_be_test_case(cls):
                        yield from self._class_tests(module, cls, f"{module.path}::{cls.name}")
            return
        by_pytest = self._files.pytest_collects(module.path) and not _is_switched_off(module.own("__test__"))
        for name in self._names.visible(module):
            target = module.own(name)
            if isinstance(target, Import) and not self._files.is_parsed(self._names.location(module, target) or ""):
                continue
            symbol = target if isinstance(target, Class | Function) else self._names.lookup(module, name)
            if isinstance(symbol, Class):
                if self._hierarchy.may_be_test_case(symbol) or (by_pytest and self._is_pytest_class(name, symbol)):
                    yield from self._class_tests(module, symbol, f"{module.path}::{name}")
            elif (
                isinstance(symbol, Function)
                and by_pytest
                and self.is_test_name(name, module=module)
                and _can_be_test(symbol)
            ):
                yield Test(f"{module.path}::{name}", module, None, symbol, False)

    def _is_pytest_class(self, name: str, cls: Class) -> bool:
        find = self._hierarchy.find
        switch = find(cls, "__test__")
        if _is_switched_off(switch) or find(cls, "__init__") or find(cls, "__new__"):
            return False
        if not switch and not _matches(name, self._runner.config(cls.module.path).python_classes):
            return False
        # Where nothing shows pytest, `class TestFoo:` is a mixin if only a TestCase can run it.
        return self.has_pytest(cls.module) or "self.assert" not in cls.module.source.segment(cls.node)

    def _class_tests(self, module: Module, cls: Class, prefix: str) -> Iterator[Test]:
        under_unittest = self._hierarchy.may_be_test_case(cls)
        methods = self._test_methods(cls).items()
        yield from [Test(f"{prefix}::{name}", module, cls, function, under_unittest) for name, function in methods]
        for inner in () if under_unittest else cls.classes:
            if self._hierarchy.is_test_case(inner) or self._is_pytest_class(inner.name, inner):
                yield from self._class_tests(module, inner, f"{prefix}::{inner.name}")

    def _test_methods(self, cls: Class) -> dict[str, Function | None]:
        is_test_case = self._hierarchy.may_be_test_case(cls)
        prefixes = ("test",) if is_test_case else self._runner.config(cls.module.path).python_functions
        if (cls, prefixes) not in self._members:
            inherited = self._members.get((self._hierarchy.sole_parent(cls), prefixes))
            members = self._members[cls, prefixes] = dict(inherited or {})
            for ancestor in reversed(self._hierarchy.lineage(cls)) if inherited is None else [cls]:
                members.update(_named_like_tests(ancestor, prefixes))
        return {name: member for name, member in self._members[cls, prefixes].items() if member is not False}

    @cached_property
    def test_code(self) -> list[Module]:
        """Only these modules may be edited. `tests` also has those of other modules, which an edit must not harm."""
        classes = set[Class]().union(*(self._hierarchy.lineage(cls) for cls in self._by_class if cls))
        inherited = {cls.module: False for cls in classes}
        inherited.update((function.module, True) for function in self._by_function if function)
        return find_test_code(self._files, self._runner, self._collection, self.with_tests, inherited)

    @property
    def outside_testpaths(self) -> list[str]:
        return folders_outside_testpaths(self._files, self._collection, self.with_tests)

    def is_test_code(self, module: Module) -> bool:
        return module in self._test_code

    @cached_property
    def _test_code(self) -> frozenset[Module]:
        return frozenset(self.test_code)


@remembered
def _named_like_tests(cls: Class, patterns: tuple[str, ...]) -> _Members:
    """None stands for the result of an expression. False stands for no test, which hides an inherited one."""
    has_glob = any(character in pattern for pattern in patterns for character in "*?[")
    names = [name for name in cls.bindings if (_matches(name, patterns) if has_glob else name.startswith(patterns))]
    return {
        name: _can_be_test(member := cls.own(name)) and (member if isinstance(member, Function) else None)
        for name in names
    }


def _is_switched_off(member: Member | None) -> bool:
    return isinstance(member, Variable) and isinstance(member.value, ast.Constant) and not member.value.value


def _can_be_test(member: Member | None) -> bool:
    if isinstance(member, Function):
        return not any(syntax.last_name(syntax.callee(node)) in _NOT_TESTS for node in member.node.decorator_list)
    return isinstance(member, Variable) and isinstance(member.value, ast.Name | ast.Attribute | ast.Call | ast.Lambda)
