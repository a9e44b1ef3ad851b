"""This module says how to write a dotted name at one place in a file, and which import that takes."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from codemods.edits.errors import EditError
from codemods.index import known, syntax
from codemods.index.dotted_names import split_name
from codemods.index.guards import Availability, availability, for_type_checkers
from codemods.index.import_paths import import_path, imported_from
from codemods.index.memo import remembered
from codemods.index.module import Class, Function, Import, Module, Scope
from codemods.index.names import Symbol
from codemods.index.project import Project

_SUBMODULES = ("mock", "strategies")  # Everyone imports these by `from`, so that shows no habit.


@dataclass(frozen=True)
class NewImport:
    module: str  # This has the dots of a relative import.
    member: str | None = None
    alias: str | None = None
    pragma: str = field(default="", compare=False)  # This comment for a linter follows the statement.
    is_guarded: bool = False  # It belongs under the guard of the file's other imports from its package.

    @property
    def bound(self) -> str:
        return self.alias or self.member or self.module.partition(".")[0]

    def is_same(self, target: object) -> bool:
        if not isinstance(target, Import):
            return False
        module = self.module if self.member or self.alias else self.bound
        return ("." * target.level + target.module, target.member) == (module, self.member)

    @property
    def item(self) -> str:
        return (self.member or self.module) + (f" as {self.alias}" if self.alias else "")

    @property
    def code(self) -> str:
        return f"from {self.module} import {self.item}" if self.member else f"import {self.item}"


class NoSpellingError(EditError):
    """The name cannot be made usable there. The message says why."""


class Spelling(NamedTuple):
    code: str
    needed: NewImport | None = None
    is_optional: bool = False  # The file's import may have failed, and the file goes on without it.


def spell(project: Project, scope: Scope, line: int, qualified: str, *, short: bool) -> Spelling:
    """`short` asks for `from package import name`, where the file has that habit or none."""
    module = scope.module
    source, rest = split_name(project.names.locator, module.path, qualified)
    location = project.names.locator.find(module.path, source) or ""
    if location == module.path and rest:
        return _own_name(scope, line, rest)
    has_habit = any(item.module == source and item.member not in (None, *_SUBMODULES) for item in module.imports)
    options = _new_imports(project, module, source, rest, short=short or has_habit)
    existing = sorted(
        _existing(project, scope, line, source, rest), key=lambda item: (item.is_optional, len(item.code))
    )
    if existing and not (short and has_habit and "." in existing[0].code and _is_free(project, scope, options[0])):
        return existing[0]
    if location.endswith(".py") and module.path in imported_from(project, location):
        raise NoSpellingError(f"{location} imports {module.path}, so {qualified} cannot be imported there")
    states = _guards_of_package(scope, line, source)
    for option in options:
        if option.needed and _is_free(project, scope, option):
            needed = replace(option.needed, is_guarded=Availability.CERTAIN in states)
            return Spelling(option.code, needed, is_optional=bool(states) and not needed.is_guarded)
    raise NoSpellingError(f"every spelling of {qualified} is taken in {module.path}")


def _guards_of_package(scope: Scope, line: int, source: str) -> set[Availability]:
    """The result is empty unless the file imports that library only under a guard, as one does that may be missing."""
    module, package = scope.module, source.partition(".")[0]
    states = set()
    for name in _last_imports(module) if not known.is_standard(source) else ():
        for binding in module.bindings[name]:
            item = binding.target
            if isinstance(item, Import) and not item.level and item.module.partition(".")[0] == package:
                if not binding.conditional:
                    return set()
                if item.node not in for_type_checkers(module.node):
                    states.add(availability(scope, line, name))
    return states


def _own_name(scope: Scope, line: int, rest: str) -> Spelling:
    name, module = rest.partition(".")[0], scope.module
    bindings = module.bindings.get(name, [])
    is_bound = any(isinstance(scope, Function) or syntax.last_line(item.statement) < line for item in bindings)
    if not is_bound or _is_shadowed(scope, name):
        raise NoSpellingError(f"{name} is not defined at line {line} of {module.path}")
    return Spelling(rest)


def _new_imports(project: Project, module: Module, source: str, rest: str, *, short: bool) -> list[Spelling]:
    """The most usual spelling comes first."""
    package, _, last = source.rpartition(".")
    member, tail = rest.partition(".")[0], f".{rest}" if rest else ""
    location = project.names.locator.find(module.path, source) or ""
    is_ours = location.endswith(".py")
    written = source
    if is_ours and any(item.level and project.names.location(module, item) for item in module.imports):
        written = import_path(project, module, location) or source
    by_module = Spelling(last + tail, NewImport(package, last) if package else NewImport(source))
    by_member = [Spelling(rest, NewImport(written, member))] if rest else []
    is_member_first = short or is_ours or (bool(package) and not known.is_standard(source))
    aliased = Spelling(f"_{last}{tail}", NewImport(source, alias=f"_{last}"))
    return [*by_member, by_module, aliased] if is_member_first else [by_module, *by_member, aliased]


def _existing(project: Project, scope: Scope, line: int, source: str, rest: str) -> Iterator[Spelling]:
    module, parts = scope.module, [*source.split("."), *filter(None, rest.split("."))]
    imports, local = _last_imports(module), _local_imports(scope, line)
    for name in sorted({*imports, *local, *parts}):
        item = local.get(name) or imports.get(name)
        # Only names that can lead there are resolved, since resolving may parse library code.
        if item and {name, item.member, item.module.rpartition(".")[2]}.isdisjoint(parts):
            continue
        state = Availability.CERTAIN if name in local else availability(scope, line, name)
        if state is Availability.NOT_SHOWN or (name not in local and _is_shadowed(scope, name)):
            continue
        length = _parts_covered(project, module, project.names.lookup(scope, name, line), parts)
        if length and (length > source.count(".") or _has_loaded(project, module, source)):
            yield Spelling(".".join([name, *parts[length:]]), is_optional=state is Availability.OPTIONAL)


@remembered
def _last_imports(module: Module) -> dict[str, Import]:
    return {name: item for name in module.bindings for item in _imports_of(module, name)}


def _imports_of(module: Module, name: str) -> list[Import]:
    return [binding.target for binding in module.bindings.get(name, ()) if isinstance(binding.target, Import)]


def _local_imports(scope: Scope, line: int) -> dict[str, Import]:
    if not isinstance(scope, Function):
        return {}
    own = scope.local_imports.items()
    return {name: item for name, item in own if item.node in scope.node.body and item.node.lineno < line}


def _parts_covered(project: Project, module: Module, symbol: Symbol | None, parts: list[str]) -> int:
    """The result is the number of leading parts that name the symbol, or 0."""
    if symbol is None:
        return 0
    found = project.names.imported(module, Import(parts[0], 0, None, ast.Import([])))
    for length, part in enumerate([*parts[1:], ""], 1):
        if found == symbol:
            return length
        found = project.names.member(found, part) if found and part else None
        if found and isinstance(symbol, Module) and project.names.member(symbol, part) == found:
            return length  # A module of the project's stands in for the library, and offers its names.
    return 0


def _has_loaded(project: Project, module: Module, source: str) -> bool:
    """`import unittest` does not load `unittest.mock`. A library that we cannot read is taken to offer its parts."""
    if not known.is_standard(source) and not project.names.locator.find(module.path, source):
        return True
    imports = (node for node in module.node.body if isinstance(node, ast.Import))
    return any(f"{alias.name}.".startswith(f"{source}.") for node in imports for alias in node.names)


def _is_shadowed(scope: Scope, name: str) -> bool:
    if isinstance(scope, Function):
        return name in scope.locals
    return isinstance(scope, Class) and name in scope.bindings


def _is_free(project: Project, scope: Scope, option: Spelling) -> bool:
    assert option.needed
    name, module = option.needed.bound, scope.module
    if _is_shadowed(scope, name):
        return False
    if bindings := module.bindings.get(name):
        # The same import may stand under a condition, or further down. It does no harm to run it first.
        return all(option.needed.is_same(binding.target) for binding in bindings)
    if project.names.lookup(module, name):
        return False
    # A star import that we cannot read may bring a name that the module uses.
    return not (module.stars and name in module.words and name in syntax.names_read(module.node))
