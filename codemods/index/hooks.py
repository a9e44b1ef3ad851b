"""Set-up, tear-down and fixtures run around a test."""

from codemods.index import known
from codemods.index.module import Function
from codemods.index.suite import is_fixture


def is_hook(function: Function) -> bool:
    return function.name in known.CLASS_HOOKS or function.name in known.MODULE_HOOKS or is_fixture(function)
