"""What runs around a test: set-up, tear-down and fixtures."""

import ast

from codemods.index import known, syntax
from codemods.index.decorators import Behavior, Decorators
from codemods.index.files import Files
from codemods.index.fixtures import PYTEST_OWN_FIXTURES as PYTEST_OWN_FIXTURES
from codemods.index.fixtures import parametrized_names
from codemods.index.fixtures import required_parameters as required_parameters
from codemods.index.hierarchy import Hierarchy
from codemods.index.module import Class, Function, Module
from codemods.index.runner import Runner
from codemods.index.suite import Test, is_fixture


def is_hook(function: Function) -> bool:
    return function.name in known.CLASS_HOOKS or function.name in known.MODULE_HOOKS or is_fixture(function)


class Hooks:
    def __init__(self, files: Files, hierarchy: Hierarchy, decorators: Decorators, runner: Runner) -> None:
        self._runner = runner
        self._files, self._hierarchy, self._decorators = files, hierarchy, decorators

    def conftests(self, module: Module) -> list[Module]:
        return self._runner.conftests(module)

    def has_shared(self, test: Test) -> bool:
        """Whether the test has set-up or tear-down that its neighbours have too."""
        if self._runner.config(test.module.path).usefixtures:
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
        given = {name for d in around if Behavior.PARAMETRIZES in d.behavior for name in parametrized_names(d.node)}
        return bool(set(required_parameters(test.function)) - given - PYTEST_OWN_FIXTURES)


def _is_autouse(function: Function) -> bool:
    return any(
        isinstance(node, ast.Call) and syntax.argument(node, None, "autouse") for node in function.node.decorator_list
    )
