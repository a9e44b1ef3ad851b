"""A hierarchy holds the classes that must leave `TestCase` together."""

import ast
import unittest
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from codemods.api import Definition, File, Operation, Suite
from codemods.transforms.pytest_asserts.methods import METHODS, last_name
from codemods.transforms.pytest_asserts.receivers import NEUTRAL_BASES, TEST_CASE, classes_behind
from codemods.transforms.pytest_asserts.values import FunctionNode

_INTERNALS = ("__unittest_skip__", "_cleanups", "_outcome", "_subtest", "_testMethodDoc", "_testMethodName")
# A class without `TestCase` lacks these. Some are set only on an instance, or came after Python 3.11.
OF_TEST_CASE = frozenset(
    {*dir(unittest.TestCase), *METHODS, *_INTERNALS} - {*dir(object), "__dict__", "__module__", "__weakref__"}
)


class HeldError(Exception):
    """This one thing keeps a hierarchy in `TestCase`."""

    def __init__(self, reason: str, file: File, node: ast.AST, message: str) -> None:
        super().__init__(message)
        self.reason, self.file, self.node, self.message = reason, file, node, message


class Access(NamedTuple):
    """Code in the class `cls` takes a member of `TestCase` from `self`, `cls`, `super()` or a named class."""

    cls: Definition
    node: ast.Attribute

    @property
    def file(self) -> File:
        return self.cls.file

    @property
    def call(self) -> ast.Call | None:
        parent = self.file.ancestors(self.node)[0]
        return parent if isinstance(parent, ast.Call) and parent.func is self.node else None

    @property
    def statement(self) -> ast.stmt | None:
        """This is the statement, if it is nothing but the call. A method may end by returning it."""
        _, holder, outer, *_ = self.file.ancestors(self.node)
        is_last = isinstance(holder, ast.Return) and isinstance(outer, FunctionNode) and holder is outer.body[-1]
        return (
            holder if self.call and isinstance(holder, ast.stmt) and (is_last or isinstance(holder, ast.Expr)) else None
        )

    @property
    def method(self) -> Definition | None:
        """This is the method in which it stands, unless a nested function or a lambda comes between."""
        inner = (item for item in self.file.ancestors(self.node) if isinstance(item, FunctionNode | ast.Lambda))
        function = next(inner, None)
        return self.file.definition(function) if function else None

    def held(self, reason: str, message: str) -> HeldError:
        return HeldError(reason, self.file, self.node, message)


@dataclass
class Hierarchy:
    cases: list[Definition]  # These inherit from `TestCase`.
    operations: list[Operation] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)

    @cached_property
    def classes(self) -> list[Definition]:
        """These are the cases and their mixins."""
        return list(dict.fromkeys([*self.cases, *(base for case in self.cases for base in case.bases)]))

    @cached_property
    def methods(self) -> list[Definition]:
        return [method for cls in self.classes for method in methods_of(cls)]

    @cached_property
    def roots(self) -> list[Definition]:
        return [case for case in self.cases if not any(map(is_test_case, case.bases))]

    @cached_property
    def _accesses(self) -> list[Access]:
        return [access for cls in self.classes for access in accesses_in(cls)]

    def accesses(self, *names: str) -> list[Access]:
        """Without names, the result holds all of them."""
        return [access for access in self._accesses if not names or access.node.attr in names]

    def defining(self, *names: str) -> list[Definition]:
        return [method for method in self.methods if method.name in names]

    def add(self, file: File, node: ast.AST, *operations: Operation) -> None:
        for operation in operations:
            if operation.decline:
                raise HeldError(operation.decline.reason, file, node, operation.decline.message)
        self.operations += operations


def is_test_case(cls: Definition) -> bool:
    """A base that cannot be resolved counts if its name says so."""
    return any("Test" in name for name in cls.external_bases if name not in NEUTRAL_BASES)


def is_plain_test_case(cls: Definition) -> bool:
    return set(cls.external_bases) - NEUTRAL_BASES == {TEST_CASE}


def classes_in(file: File) -> Iterator[Definition]:
    return filter(None, map(file.definition, file.nodes(ast.ClassDef)))


def class_node(cls: Definition) -> ast.ClassDef:
    assert isinstance(cls.node, ast.ClassDef)
    return cls.node


def function_node(method: Definition) -> FunctionNode:
    assert isinstance(method.node, FunctionNode)
    return method.node


def methods_of(cls: Definition) -> list[Definition]:
    """A method under an `if` counts too."""
    functions = (node for node in outside_methods(cls) if isinstance(node, FunctionNode))
    return list(filter(None, map(cls.file.definition, functions)))


def outside_methods(cls: Definition) -> Iterator[ast.AST]:
    """The result holds the nodes that run when the class is defined, but for those of its nested classes."""
    nodes: list[ast.AST] = list(class_node(cls).body)
    for node in nodes:
        yield node
        if not isinstance(node, ast.ClassDef):
            nodes += node.decorator_list if isinstance(node, FunctionNode) else ast.iter_child_nodes(node)


def accesses_in(cls: Definition) -> Iterator[Access]:
    file = cls.file
    for node in ast.walk(cls.node):
        if isinstance(node, ast.Attribute) and node.attr in OF_TEST_CASE and _is_own(cls, node.value):
            holder = next(outer for outer in file.ancestors(node) if isinstance(outer, ast.ClassDef))
            if holder is cls.node or classes_behind(file, node.value):
                yield Access(cls, node)


def _is_own(cls: Definition, node: ast.expr) -> bool:
    file = cls.file
    if isinstance(node, ast.Call) and last_name(node) == "type" and node.args:
        return _is_own(cls, node.args[0])
    if isinstance(node, ast.Attribute) and node.attr == "__class__":
        return _is_own(cls, node.value)
    if last_name(node) in ("super", "cls") or cls in classes_behind(file, node):
        return True
    named = file.definition(node)
    return named in (cls, *cls.bases) or is_test_case(named) if named else file.refers_to(node, TEST_CASE)


def hierarchies(suite: Suite, together: list[list[Definition]]) -> Iterator[Hierarchy]:
    """A mixin ties its classes only if it has to change. Each list in `together` is tied as well."""
    cases = [cls for file in suite.files for cls in classes_in(file) if is_test_case(cls)]
    position = {cls: index for index, cls in enumerate(cases)}
    ties: dict[Definition, list[Definition]] = {}
    needs_change: dict[Definition, bool] = {}
    pairs = [(cls, group[0]) for group in together for cls in group]
    for cls in cases:
        for base in cls.bases:
            if base not in needs_change:
                needs_change[base] = base.file.is_test_code and (is_test_case(base) or _uses_unittest(base))
            pairs += [(cls, base)] if needs_change[base] else []
    for one, other in pairs:
        ties.setdefault(one, []).append(other)
        ties.setdefault(other, []).append(one)
    seen: set[Definition] = set()
    for start in cases:
        if start not in seen:
            seen.add(start)
            group = [start]
            for cls in group:
                fresh = [other for other in dict.fromkeys(ties.get(cls, ())) if other not in seen]
                seen.update(fresh)
                group += fresh
            yield Hierarchy(sorted((cls for cls in group if cls in position), key=position.__getitem__))


def _uses_unittest(mixin: Definition) -> bool:
    file = mixin.file
    named = (node for node in ast.walk(mixin.node) if isinstance(node, ast.Name))
    return (
        any(mixin.member(name) for name in OF_TEST_CASE)
        or any(accesses_in(mixin))
        or any(
            file.qualified_name(node).partition(".")[0] in ("unittest", "parameterized", "ddt")
            and not file.qualified_name(node).startswith("unittest.mock")
            for node in named
        )
    )


def reached_from(start: Definition) -> Iterator[Definition]:
    """The result holds the definition, and the functions of test code that it names, however indirectly."""
    found = [start, *start.bases]
    for definition in found:
        yield definition
        for node in ast.walk(definition.node):
            other = definition.file.definition(node) if isinstance(node, ast.Name | ast.Attribute) else None
            is_near = other and (other.file.is_test_code or other.file is start.file)
            if other and is_near and other not in found and not isinstance(other.node, ast.ClassDef):
                found.append(other)
