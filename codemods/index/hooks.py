"""Set-up, tear-down and fixtures run around a test."""

from codemods.index import known
from codemods.index.decorators import Decorators
from codemods.index.files import Files
from codemods.index.fixtures import PYTEST_OWN_FIXTURES as PYTEST_OWN_FIXTURES
from codemods.index.fixtures import required_parameters as required_parameters
from codemods.index.hierarchy import Hierarchy
from codemods.index.module import Function, Module
from codemods.index.runner import Runner
from codemods.index.suite import is_fixture


def is_hook(function: Function) -> bool:
    return function.name in known.CLASS_HOOKS or function.name in known.MODULE_HOOKS or is_fixture(function)


class Hooks:
    def __init__(self, files: Files, hierarchy: Hierarchy, decorators: Decorators, runner: Runner) -> None:
        self._runner = runner
        self._files, self._hierarchy, self._decorators = files, hierarchy, decorators

    def conftests(self, module: Module) -> list[Module]:
        return self._runner.conftests(module)
