"""This module reads `pytestmark`, and says which marks are known. Any other may belong to an unreadable plugin."""

import ast
import re

from codemods.index import syntax
from codemods.index.list_items import items_of
from codemods.index.memo import Memo, remembered
from codemods.index.module import Class, Import, Module, Scope, Variable
from codemods.index.names import Names
from codemods.index.runner import Runner

# pytest and the plugins behind these read them from each test as it runs, so they work on a row too.
ROW_MARKS = frozenset({"skip", "skipif", "xfail", "filterwarnings", "timeout", "django_db"})
# These work only on a whole function, and do not depend on its name or parameters.
FUNCTION_MARKS = frozenset({"parametrize", "usefixtures", "asyncio", "anyio", "trio"})
# Projects use these as labels for `-m`, often without registering them.
_LABELS = frozenset({"slow", "fast", "smoke", "unit", "integration", "functional", "network", "gpu"})


class Marks:
    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self.memo = Memo()

    def is_known(self, module: Module, name: str, *, has_arguments: bool) -> bool:
        """A mark with arguments has a reader, so it is known only if that reader is in the project."""
        if name in ROW_MARKS or name in FUNCTION_MARKS:
            return True
        if not has_arguments and (name in _LABELS or name in self.registered(module)):
            return True
        return any(name in strings_in(source) for source in self._sources(module))

    @remembered
    def registered(self, module: Module) -> frozenset[str]:
        lines = [*self._runner.config(module.path).options.get("markers", ())]
        lines += [text for source in self._sources(module) for text in strings_in(source) if ":" in text]
        return frozenset(re.split(r"[:(]", line)[0].strip() for line in lines)

    def _sources(self, module: Module) -> list[Module]:
        return [*self._runner.conftests(module), *self._runner.plugins(module).modules]


def pytestmark_of(names: Names, holder: Module | Class) -> list[tuple[Scope, ast.expr]]:
    """Each mark in the `pytestmark` of a module or class comes with the scope in which it is written."""
    own = holder.own("pytestmark")
    is_imported = isinstance(own, Import) or (not own and holder.stars)
    marks: list[tuple[Scope, ast.expr]] = []
    if is_imported and isinstance(symbol := names.lookup(holder, "pytestmark"), Variable):
        marks += [(symbol.scope, node) for node in items_of(symbol.scope, symbol.name)]
    return marks + [(holder, node) for node in items_of(holder, "pytestmark")]


@remembered
def strings_in(module: Module) -> frozenset[str]:
    return frozenset(filter(None, map(syntax.string_value, syntax.walk(module.node))))
