"""A rule sees the whole suite through this class."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from codemods.index.module import Class, Function, Module, Variable
from codemods.index.project import Project
from codemods.index.qualified import symbol_named
from codemods.index.strays import stray_modules
from codemods.workspace.source import with_line_feeds

if TYPE_CHECKING:
    from codemods.api.definition import Definition
    from codemods.api.file import File


class Line(NamedTuple):
    path: str
    number: int
    text: str


class Suite:
    """This holds read-only facts about all the test code."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._files: dict[Module, File] = {}
        self._definitions: dict[object, Definition] = {}

    @cached_property
    def files(self) -> tuple[File, ...]:
        """These are the files of test code, in the order of their paths."""
        return tuple(map(self._file, self._project.suite.test_code))

    @cached_property
    def tests(self) -> tuple[Definition, ...]:
        """These are the functions and methods that a runner collects. One that several classes inherit is here once."""
        functions = dict.fromkeys(test.function for test in self._project.suite.tests)
        return tuple(filter(None, map(self._definition, functions)))

    @cached_property
    def stray_files(self) -> tuple[File, ...]:
        """These stand beside the tests, but no runner collects them, and nothing imports or names them."""
        return tuple(map(self._file, stray_modules(self._project)))

    def file(self, path: str) -> File:
        """The path starts at the root. `LookupError` is raised if the project has no such readable Python file."""
        module = self._project.files.module_at(path)
        if not module:
            raise LookupError(f"the project has no readable Python file {path}")
        return self._file(module)

    def definition(self, qualified_name: str) -> Definition | None:
        """The result is the project's function, class or variable of a name such as `tests.base.Base.check`."""
        project = self._project
        importers = {module.path.rpartition("/")[0]: module for module in project.suite.test_code}.values()
        symbols = (symbol_named(project, importer, qualified_name) for importer in importers)
        return next(filter(None, map(self._definition, symbols)), None)

    def search(self, pattern: str, *, where: Callable[[str], bool] | None = None) -> list[Line]:
        """The result holds the lines that match a regular expression, in the project's scripts, settings and docs.

        `where` is given each path, and says whether to search that file.
        """
        wanted, found = re.compile(pattern, re.MULTILINE), []
        for path, data in self._project.workspace.other_texts():
            if where and not where(path):
                continue
            text = with_line_feeds(data.decode("utf-8", "replace"))  # `$` does not match before a carriage return.
            if wanted.search(text):
                lines = enumerate(text.splitlines(), 1)
                found += [Line(path, number, line) for number, line in lines if wanted.search(line)]
        return found

    def is_test_name(self, name: str, owner: Definition | None = None) -> bool:
        """This tells whether a runner would collect a function of this name, or a method of that class."""
        return self._project.suite.is_test_name(name, owner._class if owner else None)

    def is_test_class_name(self, name: str) -> bool:
        """This tells whether pytest would collect a class of this name that is no `TestCase`."""
        return self._project.suite.is_test_class_name(name)

    def _file(self, module: Module) -> File:
        if module not in self._files:
            from codemods.api.file import File

            self._files[module] = File(self, module)
        return self._files[module]

    def _definition(self, symbol: object) -> Definition | None:
        if not isinstance(symbol, Function | Class | Variable):
            return None
        if symbol not in self._definitions:
            from codemods.api.definition import Definition

            self._definitions[symbol] = Definition(self, symbol)
        return self._definitions[symbol]
