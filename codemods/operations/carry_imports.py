"""Code that moves to another module takes its imports along. This module says which, and whether they may go."""

import ast
from collections.abc import Collection, Iterator, Sequence

from codemods.edits.spelling import NewImport
from codemods.edits.text import PRAGMA
from codemods.index import known, syntax
from codemods.index.definitions import header_names
from codemods.index.files import stem_of
from codemods.index.guards import environment_change, first_set_up, follows_set_up
from codemods.index.import_paths import import_path, imported_from
from codemods.index.memo import remembered
from codemods.index.mentions import has_name_node
from codemods.index.module import Binding, Function, Import, Module
from codemods.index.project import Project
from codemods.operations.meanings import is_replaced_by_a_star, meaning, stars_that_may_bind
from codemods.operations.operation import Doubt


class NoHomeError(Exception):
    """The code cannot live in that module. The message says why."""


def imports_of(
    project: Project, function: Function, name: str, home: Module, importers: Collection[Module]
) -> Iterator[NewImport]:
    """The result gives the name the same meaning in the home."""
    module = function.module
    is_there = name in home.bindings or (name not in module.bindings) or bool(project.names.lookup(home, name))
    if is_there:
        require_same_meaning(project, module, name, home)
    elif is_replaced_by_a_star(project, module, name):
        raise NoHomeError(f"a star import in {module.path} may replace {name}")
    if _is_guarded(home, name) and not _is_guarded(module, name):
        raise NoHomeError(f"{home.path} imports {name} only under a condition")
    for binding in module.bindings.get(name, ()):
        item = binding.target
        if not isinstance(item, Import):
            if not is_there:
                raise NoHomeError(f"it uses {name}, which {module.path} defines")
            continue
        for alias in item.node.names:
            if syntax.bound_name(alias) == name and (not is_there or _lacks_submodule(function, alias, home)):
                _require_no_cycle(project, project.names.location(module, item), name, [home, *importers])
                yield _carried(project, module, binding, item, alias, home)


def _is_guarded(module: Module, name: str) -> bool:
    return any(binding.conditional for binding in module.bindings.get(name, ()))


def require_same_meaning(project: Project, module: Module, name: str, home: Module) -> None:
    if meaning(project, module, name) != meaning(project, home, name):
        theirs = project.names.lookup(home, name)  # Two imports may still lead to one thing.
        is_unknown = theirs is None or any(stars_that_may_bind(project, item, name) for item in (module, home))
        if is_unknown or theirs != project.names.lookup(module, name):
            raise NoHomeError(f"{name} means something else in {home.path}")


def _require_no_cycle(project: Project, location: str | None, name: str, needing: Sequence[Module]) -> None:
    """The modules in `needing` are the home, and those that will import it."""
    if location and project.files.is_parsed(location):
        for module in needing:
            if module.path in imported_from(project, location):
                raise NoHomeError(f"importing {name} from {location} would make a cycle with {module.path}")


def _lacks_submodule(function: Function, alias: ast.alias, home: Module) -> bool:
    """`import a.b` binds `a`, and so does `import a`, which may not load `a.b`."""
    if "." not in alias.name or alias.asname:
        return False
    nodes = syntax.walk(*function.node.decorator_list) + function.nodes
    is_used = any(isinstance(node, ast.Attribute) and syntax.dotted(node) == alias.name for node in nodes)
    plain = (item.node for item in home.imports if isinstance(item.node, ast.Import))
    return is_used and not any(f"{other.name}.".startswith(f"{alias.name}.") for node in plain for other in node.names)


def _carried(
    project: Project, module: Module, binding: Binding, item: Import, alias: ast.alias, home: Module
) -> NewImport:
    if binding.conditional or (follows_set_up(module, binding.statement) and not _is_standard(item)):
        raise NoHomeError(f"{module.path} guards its import of {alias.name}")
    find, location, source = project.names.locator.find, project.names.location(module, item), item.module
    if item.level or (location and find(home.path, item.module) != find(module.path, item.module)):
        origin = find(module.path, item.module, item.level)
        if not origin or not item.member or not (source := import_path(project, home, origin) or ""):
            raise NoHomeError(f"{home.path} cannot import {alias.name}")
    package = _package(item)
    if not item.level and not _is_standard(item) and not _requires(project, home, package):
        raise NoHomeError(f"the other users of {home.path} would need {package}")
    comment = module.source.comments.get(item.node.lineno) if len(item.node.names) == 1 else None
    pragma = f"  # {comment.words}" if comment and PRAGMA.match(comment.words) and "E402" not in comment.words else ""
    if item.member:
        return NewImport(source, alias.name, alias.asname, pragma)
    return NewImport(alias.name, None, alias.asname, pragma)


def _package(item: Import) -> str:
    return item.module.partition(".")[0]


def _is_standard(item: Import) -> bool:
    return not item.level and known.is_standard(item.module)


@remembered
def _requires(project: Project, home: Module, package: str) -> bool:
    def imports_it(module: Module) -> bool:
        targets = (b.target for bindings in module.bindings.values() for b in bindings if not b.conditional)
        return any(isinstance(t, Import) and not t.level and _package(t) == package for t in targets)

    runs_by_itself = stem_of(home.path) == "conftest" or home in project.suite.with_tests
    return imports_it(home) or (not runs_by_itself and all(map(imports_it, project.files.importers(home))))


def import_order_doubts(
    project: Project, functions: Sequence[Function], home: Module, importers: Collection[Module]
) -> Iterator[Doubt]:
    """An import that moves runs when the home is imported, which may be before something that prepares it."""
    loaded = {_unit(project, home, item) for item in home.imports}
    moving = {
        unit: item
        for function in functions
        for name in sorted(function.globals | header_names(function))
        if isinstance(item := function.module.own(name), Import) and function.module is not home
        if (unit := _unit(project, function.module, item)) and unit not in loaded
    }
    if moving and (set_up := environment_change(home)):
        yield Doubt(f"{min(moving)} would be imported before {home.path}:{set_up}, which may prepare it.")
        return
    users = [*(function.module for function in functions), *importers, *project.files.importers(home)]
    for module in dict.fromkeys(users):
        if module is home:
            continue
        is_new_user = module in importers and home not in project.files.imported_by(module)
        early = moving.keys() | (loaded if is_new_user else set())
        prepared = _prepared_imports(project, module) if early else {}
        for unit in sorted(prepared.keys() & early):
            yield Doubt(f"{unit} may be imported before {module.path}:{prepared[unit]}, which may prepare it.")
            return


def _unit(project: Project, module: Module, item: Import) -> str:
    """The result names what an import loads: a package, or one module of test code. It is empty if that is harmless."""
    location = project.names.location(module, item) or ""
    if project.files.is_parsed(location):
        return location
    return "" if _is_standard(item) or _package(item) in known.FRAMEWORKS else _package(item) or location


@remembered
def _prepared_imports(project: Project, module: Module) -> dict[str, int]:
    """Each thing that the module first imports after some set-up has the line of that set-up here."""
    set_up = first_set_up(module)
    line = set_up.lineno if set_up else None
    found: dict[str, int | None] = {}
    bound = [(name, b.target) for name, bindings in module.bindings.items() for b in bindings]
    for name, item in sorted(((n, t) for n, t in bound if isinstance(t, Import)), key=lambda pair: pair[1].node.lineno):
        if unit := _unit(project, module, item):
            found.setdefault(unit, line if line and line < item.node.lineno else None)
            if (not line or item.node.lineno < line) and _is_for_its_effect(project, module, name, item):
                line = item.node.lineno
    return {unit: line for unit, line in found.items() if line}


def _is_for_its_effect(project: Project, module: Module, name: str, item: Import) -> bool:
    """Nothing uses the whole module that it imports, or that module changes the environment."""
    location = project.names.location(module, item) or ""
    other = project.files.load(location) if project.files.is_parsed(location) else None
    if other and environment_change(other):
        return True
    is_module = not item.member or stem_of(location) == item.member
    return is_module and not has_name_node(module, name)
