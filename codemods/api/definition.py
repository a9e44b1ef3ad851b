"""A definition leads a rule across files: to bases, to subclasses and to the code that uses it."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from codemods.index import syntax
from codemods.index.checks import Checking
from codemods.index.fixtures import PYTEST_OWN_FIXTURES
from codemods.index.mentions import Mention
from codemods.index.module import Class, External, Function, Module, Variable
from codemods.index.qualified import name_of, symbol_of
from codemods.index.suite import is_fixture
from codemods.operations.operation import Operation
from codemods.operations.rename import rename

if TYPE_CHECKING:
    from codemods.api.file import File
    from codemods.api.suite import Suite


class Use(NamedTuple):
    """The node is a name, an attribute or a string that may stand for the definition."""

    file: File
    node: ast.expr


class Definition:
    """This is a function, class or variable that a module or class of the project defines."""

    def __init__(self, suite: Suite, symbol: Function | Class | Variable) -> None:
        self._suite, self._project, self._symbol = suite, suite._project, symbol
        self._class = symbol if isinstance(symbol, Class) else None
        self._holder = symbol.scope if isinstance(symbol, Variable) else symbol.owner or symbol.module
        self.name: str = symbol.name

    def __repr__(self) -> str:
        return f"<Definition {self.qualified_name}>"

    @property
    def qualified_name(self) -> str:
        """The result is such as `tests.base.Base.check`."""
        return name_of(self._project, self._symbol)

    @property
    def file(self) -> File:
        """It is written in this file, which may be library code."""
        return self._suite._file(self._holder.module)

    @property
    def node(self) -> ast.stmt:
        """This is its `def`, `class` or assignment."""
        if isinstance(self._symbol, Variable):
            return next(item.statement for item in self._holder.bindings[self.name] if item.target is self._symbol)
        return self._symbol.node

    @property
    def owner(self) -> Definition | None:
        """This is the class in whose body it stands."""
        return self._suite._definition(self._holder)

    @property
    def test_ids(self) -> list[str]:
        """A runner collects these tests from the function or class, in subclasses too. They have no `[row]`."""
        suite, symbol = self._project.suite, self._symbol
        if isinstance(symbol, Class):
            return [test.id for cls in suite.runners_of(symbol) for test in suite.tests_of(cls)]
        return [test.id for test in suite.runs_of(symbol)] if isinstance(symbol, Function) else []

    @property
    def is_test(self) -> bool:
        """This tells whether a runner collects this very function, or this class with at least one test."""
        return bool(self._project.suite.tests_of(self._class) if self._class else self.test_ids)

    @property
    def is_fixture(self) -> bool:
        return isinstance(self._symbol, Function) and is_fixture(self._symbol)

    @property
    def visible_fixtures(self) -> set[str]:
        """A test in its place could ask for these fixtures, of the project's or of pytest's own."""
        cls = self._class or (self._holder if isinstance(self._holder, Class) else None)
        return {*PYTEST_OWN_FIXTURES, *self._project.fixtures.visible(self._holder.module, cls)}

    @property
    def is_mentioned(self) -> bool:
        """This errs further than `uses`: any import, comment or longer string with its name counts too."""
        symbol = self._symbol
        return isinstance(symbol, Variable) or self._project.uses.is_mentioned(symbol)

    @property
    def makes_checks(self) -> bool:
        """This tells whether the function is known to assert something, itself or through test code that it calls."""
        symbol = self._symbol
        return isinstance(symbol, Function) and self._project.checks.in_code(symbol, symbol.body) is Checking.YES

    @property
    def bases(self) -> list[Definition]:
        """These are the project's classes that it inherits from, near or far, in method resolution order."""
        return self._all(self._project.hierarchy.lineage(self._class)[1:] if self._class else ())

    @property
    def external_bases(self) -> list[str]:
        """These name its other ancestors, such as `unittest.TestCase`. One that cannot be resolved is as spelled."""
        return self._project.hierarchy.externals(self._class) if self._class else []

    @property
    def mro(self) -> list[Definition | str]:
        """This has the class itself, its `bases` and its `external_bases`, in the order in which Python asks them."""
        order = self._project.hierarchy.mro(self._class) if self._class else []
        return [self._suite._definition(item) or item.name for item in order]

    @property
    def subclasses(self) -> list[Definition]:
        """These classes of the test code inherit from it, near or far."""
        heirs = self._project.hierarchy.descendants(self._class) if self._class else ()
        return self._all(heir for heir in heirs if heir is not self._class)

    def member(self, name: str) -> Definition | None:
        """The result is what the class defines or inherits under that name, within the project."""
        return self._suite._definition(self._project.hierarchy.find(self._class, name)) if self._class else None

    def uses(self) -> list[Use]:
        """The result holds every place that may mean it, and so errs towards too many. An import is no use."""
        uses, symbol = self._project.uses, self._symbol
        if isinstance(symbol, Function):
            found = uses.of(symbol)
        else:
            found = uses.mentions(self.name, self._holder.module)
            aliases = {node.asname for item in found if isinstance(node := item.node, ast.alias) and node.asname}
            found += [item for alias in sorted(aliases) for item in uses.mentions(alias, self._holder.module)]
            found = [mention for mention in found if self._may_be_meant(mention)]
        return [Use(self._suite._file(m.scope.module), m.node) for m in found if isinstance(m.node, ast.expr)]

    def rename(self, name: str) -> Operation:
        """Rename a function or class with its overrides, imports and uses. It checks what depends on the old name."""
        if isinstance(self._symbol, Variable):
            raise TypeError(f"{self.name} is a variable, and only a function or class can be renamed")
        return rename(self._project, self._symbol, name)

    def _may_be_meant(self, mention: Mention) -> bool:
        node, module = mention.node, mention.scope.module
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            return False
        meaning = symbol_of(self._project, module, node)
        if meaning or not isinstance(node, ast.Name | ast.Attribute):
            return meaning is self._symbol or syntax.string_value(node) is not None
        if isinstance(node, ast.Attribute):
            return not isinstance(symbol_of(self._project, module, node.value), Module | External)
        return not (isinstance(mention.scope, Function) and node.id in mention.scope.locals)

    def _all(self, classes: Iterable[Class]) -> list[Definition]:
        return list(filter(None, map(self._suite._definition, classes)))
