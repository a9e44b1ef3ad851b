"""This module says what a name means, through imports, aliases, star imports and re-exports."""

import ast
import posixpath
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cache

from codemods.index import known, syntax
from codemods.index.list_items import items_of
from codemods.index.locator import Locator
from codemods.index.memo import remembered
from codemods.index.module import Binding, Class, External, Function, Import, Module, Scope, Variable


@dataclass(frozen=True)
class Package:
    """This is a folder without `__init__.py`."""

    folder: str


Symbol = Function | Class | Variable | Module | Package | External
_END = 1 << 30


class Names:
    """Every answer is None where the source does not show it."""

    def __init__(self, locator: Locator, load: Callable[[str], Module | None]) -> None:
        self.locator = locator
        self._load = load
        self._meanings: dict[Binding, Symbol | None] = {}
        self._globals: dict[tuple[Module, str], Symbol | None] = {}
        self._star_searches: set[tuple[Module, str]] = set()
        self._starred: dict[tuple[Module, str, int], Symbol | None] = {}

    def resolve(self, scope: Scope, node: ast.AST) -> Symbol | None:
        if type(node) is ast.Name:
            return self.lookup(scope, node.id, node.lineno)
        if type(node) is ast.Attribute:
            base = self.resolve(scope, node.value)
            return self.member(base, node.attr) if base else None
        return None

    def resolve_dotted(self, function: Function, dotted: str) -> Symbol | None:
        """This is `resolve` for a name such as `a.b.c` in the function's body."""
        root, *attributes = dotted.split(".")
        symbol = self.lookup(function, root)
        for name in attributes:
            symbol = self.member(symbol, name) if symbol else None
        return symbol

    def qualified(self, scope: Scope, node: ast.AST) -> str:
        """The result is the dotted name of something outside the root, or else empty."""
        symbol = self.resolve(scope, node)
        return symbol.name if isinstance(symbol, External) else ""

    def lookup(self, scope: Scope, name: str, line: int = _END) -> Symbol | None:
        """A function's body runs after the import; all other code sees only the lines above it."""
        if isinstance(scope, Function):
            if name in scope.locals:
                imported = scope.local_imports.get(name)
                return self.imported(scope.module, imported) if imported else None
            if (key := (scope.module, name)) not in self._globals:
                self._globals[key] = self.lookup(*key)
            return self._globals[key]
        if isinstance(scope, Class) and (bindings := _in_force(scope, name, line)):
            return self._bound(scope, name, bindings)
        module = scope.module
        if bindings := _in_force(module, name, line):
            return self._bound(module, name, bindings)
        return self._from_stars(module, name) or (External(f"builtins.{name}") if syntax.is_builtin(name) else None)

    def member(self, base: Symbol, name: str) -> Symbol | None:
        """Members of a class are its own only; `Hierarchy` finds the inherited ones."""
        if isinstance(base, External):
            return _external_member(base.name, name)
        if isinstance(base, Package):
            return self._at(self.locator.at(posixpath.join(base.folder, name)))
        if not isinstance(base, Module | Class):
            return None
        bindings = _in_force(base, name, _END)
        found = self._bound(base, name, bindings) if bindings else None
        if found or isinstance(base, Class):
            return found
        if posixpath.basename(base.path) == "__init__.py":
            found = self.member(Package(posixpath.dirname(base.path)), name)
        return found or (None if bindings else self._from_stars(base, name))

    def location(self, module: Module, item: Import) -> str | None:
        """The result is where the import leads. Nothing is parsed for it."""
        return self.locator.find_member(module.path, item.module, item.level, item.member)

    def locations(self, module: Module) -> Collection[str]:
        """The module's imports lead to these locations."""
        return _locations(module, self.locator)

    def imported(self, module: Module, item: Import) -> Symbol | None:
        location = self.locator.find(module.path, item.module, item.level)
        if location is None:
            source: Symbol | None = None if item.level else External(known.canonical(item.module))
        else:
            source = self._at(location)
        if not source or item.member in (None, "*"):
            return source
        found = self.member(source, item.member or "")
        if not found and isinstance(source, Package) and not item.level:
            return External(f"{item.module}.{item.member}")  # The folder only shares a package's name.
        return found

    def exported(self, module: Module) -> list[str]:
        """A star import of the module brings these names."""
        listed, is_complete = _listed_in_all(module)
        if is_complete:
            return listed
        return [name for name in self.visible(module) if not name.startswith("_") or name in listed]

    def visible(self, module: Module) -> list[str]:
        """These are the module's own names, and those that its star imports from the root bring."""
        names = list(module.bindings)
        if (module, "*") not in self._star_searches:
            self._star_searches.add((module, "*"))
            for star in module.stars:
                if isinstance(source := self.imported(module, star), Module):
                    names += self.exported(source)
            self._star_searches.remove((module, "*"))
        return list(dict.fromkeys(names))

    def _at(self, location: str | None) -> Symbol | None:
        if location is None:
            return None
        return self._load(location) if location.endswith(".py") else Package(location)

    def _bound(self, scope: Module | Class, name: str, bindings: list[Binding]) -> Symbol | None:
        """A star import below the bindings may replace what they gave the name."""
        meaning, line = self._common_meaning(scope.module, bindings), bindings[0].statement.lineno
        if meaning and scope.stars and scope.stars[-1].node.lineno > line:
            return meaning if self._from_stars(scope.module, name, line) in (None, meaning) else None
        return meaning

    def _from_stars(self, module: Module, name: str, below: int = 0) -> Symbol | None:
        """Only the star imports below that line count."""
        if self._star_searches or not module.stars:  # Within a cycle of star imports, an answer is only partial.
            return self._search_stars(module, name, below)
        if (key := (module, name, below)) not in self._starred:
            self._starred[key] = self._search_stars(*key)
        return self._starred[key]

    def _search_stars(self, module: Module, name: str, below: int) -> Symbol | None:
        for star in (star for star in reversed(module.stars) if star.node.lineno > below):
            source = self.imported(module, star)
            if isinstance(source, External) and name in known.STAR_EXPORTS.get(source.name, ()):
                return self.member(source, name)
            if isinstance(source, Module) and (source, name) not in self._star_searches:
                self._star_searches.add((source, name))
                is_offered = name in self.exported(source) if "__all__" in source.bindings else not name.startswith("_")
                found = self.member(source, name) if is_offered else None
                self._star_searches.remove((source, name))
                if found:
                    return found
        return None

    def _common_meaning(self, module: Module, bindings: list[Binding]) -> Symbol | None:
        if len(bindings) == 1:
            return self._meaning(module, bindings[0])
        real = _without_placeholders(bindings)
        meanings = [self._meaning(module, binding) for binding in real]
        if all(meaning == meanings[0] for meaning in meanings):
            return meanings[0]
        for meaning in meanings:  # The real framework may have a stand-in for where it is missing.
            if isinstance(meaning, External) and meaning.name.partition(".")[0] in known.FRAMEWORKS:
                return meaning
        # A variable of this scope has all these bindings, whereas one from elsewhere would stand only for itself.
        own = [meaning for binding, meaning in zip(real, meanings, strict=True) if meaning is binding.target]
        return own[-1] if own and all(isinstance(meaning, Variable) for meaning in meanings) else None

    def _meaning(self, module: Module, binding: Binding) -> Symbol | None:
        target = binding.target
        if not isinstance(target, Import | Variable):
            return target
        if binding not in self._meanings:
            self._meanings[binding] = None  # This ends import cycles.
            if isinstance(target, Import):
                self._meanings[binding] = self.imported(module, target)
            else:
                alias = self._value(target.scope, target.value) if target.value else None
                self._meanings[binding] = alias or target
        return self._meanings[binding]

    def _value(self, scope: Scope, node: ast.expr) -> Symbol | None:
        if isinstance(node, ast.Call) and syntax.last_name(node.func) in ("importorskip", "import_module"):
            name = syntax.string_value(syntax.argument(node, 0)) or ""
            return External(name) if name.partition(".")[0] in known.FRAMEWORKS else None
        return self.resolve(scope, node)


@cache
def _external_member(base: str, name: str) -> External:
    return External(known.canonical(f"{base}.{name}"))


@remembered
def _locations(module: Module, locator: Locator) -> Collection[str]:
    found = (locator.find_member(module.path, item.module, item.level, item.member) for item in module.imports)
    return dict.fromkeys(filter(None, found))


@remembered
def _listed_in_all(module: Module) -> tuple[list[str], bool]:
    """The result holds the names that `__all__` spells out, and says whether it has no others."""
    names = [syntax.string_value(item) for item in items_of(module, "__all__")]
    return list(filter(None, names)), isinstance(module.own("__all__"), Variable) and None not in names


def _without_placeholders(bindings: list[Binding]) -> list[Binding]:
    """`except ImportError: yaml = None` does not change what `yaml` stands for. A None that replaces a value does."""
    real = [binding for binding in bindings if not _is_placeholder(binding)]
    return real if real and real[0].conditional else bindings


def _is_placeholder(binding: Binding) -> bool:
    value = binding.target.value if isinstance(binding.target, Variable) else None
    return value is not None and syntax.is_none(value)


def _in_force(scope: Module | Class, name: str, line: int) -> list[Binding]:
    """One of these bindings holds at that line: the last certain one, and any after it."""
    found: list[Binding] = []
    for binding in scope.bindings.get(name, ()):
        if syntax.last_line(binding.statement) < line:
            found = [*found, binding] if binding.conditional else [binding]
    return found


def sole_value(variable: Variable) -> ast.expr | None:
    """The result is the value of a variable that its scope binds once."""
    return variable.value if len(variable.scope.bindings[variable.name]) == 1 else None
