"""What runs around a test: set-up, tear-down and fixtures."""

import ast
import posixpath
from collections.abc import Iterator

from codemods.index import known, syntax
from codemods.index.decorators import Behavior, Decorators
from codemods.index.files import Files
from codemods.index.hierarchy import Hierarchy
from codemods.index.locator import folders_above
from codemods.index.memo import Memo, remembered
from codemods.index.module import Class, Function, Module
from codemods.index.suite import Test, is_fixture

PYTEST_OWN_FIXTURES = frozenset(
    [
        "cache",
        "capfd",
        "capfdbinary",
        "caplog",
        "capsys",
        "capsysbinary",
        "monkeypatch",
        "pytestconfig",
        "recwarn",
        "request",
        "subtests",
        "tmp_path",
        "tmp_path_factory",
        "tmpdir",
        "tmpdir_factory",
    ]
)


def is_hook(function: Function) -> bool:
    return function.name in known.CLASS_HOOKS or function.name in known.MODULE_HOOKS or is_fixture(function)


class Hooks:
    def __init__(self, files: Files, hierarchy: Hierarchy, decorators: Decorators) -> None:
        self._files, self._hierarchy, self._decorators = files, hierarchy, decorators
        self.memo = Memo()

    @remembered
    def conftests(self, module: Module) -> list[Module]:
        paths = (posixpath.join(folder, "conftest.py") for folder in folders_above(module.path))
        return [found for path in paths if path in self._files.snapshot.paths and (found := self._files.load(path))]

    def has_shared(self, test: Test) -> bool:
        """Whether the test has set-up or tear-down that its neighbours have too."""
        if self._files.snapshot.workspace.settings.pytest.usefixtures:
            return True
        if test.cls:
            outside = self._hierarchy.externals(test.cls)
            if any(name not in known.PLAIN_TEST_CASES and not known.is_standard(name) for name in outside):
                return True
        classes: list[Class] = []
        cls = test.cls
        while cls:
            classes, cls = classes + self._hierarchy.lineage(cls), cls.owner
        modules = [test.module, *self.conftests(test.module)]
        return (
            any(not (known.CLASS_HOOKS | {"__init__"}).isdisjoint(cls.bindings) for cls in classes)
            or any(self._has_module_hook(module) for module in modules)
            or any(_is_autouse(function) for cls in classes for function in cls.functions)
        )

    def _has_module_hook(self, module: Module) -> bool:
        return (
            not (
                known.MODULE_HOOKS
                | known.CALL_HOOKS
                | {"pytest_plugins", "pytest_runtest_setup", "pytest_runtest_teardown"}
            ).isdisjoint(module.bindings)
            or any(map(_is_autouse, module.functions))
            or any(any(map(_is_autouse, m.functions)) for m in self._files.imported_by(module))
        )

    def requests_fixtures(self, test: Test) -> bool:
        """Whether it asks for a fixture that is not one of pytest's own."""
        if not test.function:
            return True
        around = list(self._decorators.around(test.function, test.cls, test.module))
        if any(Behavior.USES_FIXTURES in decorator.behavior for decorator in around):
            return True
        if test.under_unittest:
            return False
        given = {name for d in around if Behavior.PARAMETRIZES in d.behavior for name in _parametrized(d.node)}
        return bool(set(required_parameters(test.function)) - given - PYTEST_OWN_FIXTURES)


def required_parameters(function: Function) -> Iterator[str]:
    arguments = function.node.args
    positional = [*arguments.posonlyargs, *arguments.args]
    for parameter in positional[bool(function.receiver) : len(positional) - len(arguments.defaults)]:
        yield parameter.arg
    yield from (p.arg for p, default in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True) if not default)


def _parametrized(node: ast.expr) -> list[str]:
    if not isinstance(node, ast.Call) or syntax.argument(node, 2, "indirect"):
        return []
    names = syntax.argument(node, 0, "argnames")
    listed = names.elts if isinstance(names, ast.List | ast.Tuple) else [names]
    return [name.strip() for item in listed for name in (syntax.string_value(item) or "").split(",")]


def _is_autouse(function: Function) -> bool:
    return any(
        isinstance(node, ast.Call) and syntax.argument(node, None, "autouse") for node in function.node.decorator_list
    )
