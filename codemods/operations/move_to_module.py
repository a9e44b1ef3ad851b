"""The imports that code needs in another module, and whether that module may have them."""

import ast
import posixpath
import re
from collections.abc import Collection, Iterator, Sequence

from codemods.edits.spelling import NewImport
from codemods.edits.text import PRAGMA
from codemods.index import known, syntax
from codemods.index.definitions import header_nodes
from codemods.index.files import stem_of
from codemods.index.locator import folders_above
from codemods.index.memo import remembered
from codemods.index.mentions import is_near, mentions
from codemods.index.module import Binding, Function, Import, Module
from codemods.index.project import Project
from codemods.operations.meanings import globals_without, meaning, reaches_its_module

_PATCHES = ("patch", "attr", "swap", "stub", "item", "override")
_NAMES_ANY_MODULE = re.compile(r"\.module\b")


class NoHomeError(Exception):
    """The code cannot live in that module. The message says why."""


def imports_for(
    project: Project, code: Sequence[tuple[Function, bool]], home: Module, line: int, staying: Collection[ast.expr] = ()
) -> list[NewImport]:
    """`code` has each function with whether its decorators and defaults move too; `line` is where it goes.

    The expressions in `staying` are left behind, and need nothing there.
    """
    needed: list[NewImport] = []
    for function, with_header in code:
        annotations = [item.annotation for item in syntax.parameters(function.node.args)] + [function.node.returns]
        early = syntax.names_read(*(header_nodes(function) if with_header else filter(None, annotations)))
        if function.module is not home:
            _check_portable(project, function, home, [node for node in annotations if node])
        for name in sorted(globals_without(function, staying) | early):
            if name in early and name in home.bindings and syntax.last_line(home.bindings[name][-1].statement) >= line:
                raise NoHomeError(f"{name} is defined further down in {home.path}")
            if function.module is not home:
                needed += _imports_of(project, function, name, home)
    return list(dict.fromkeys(needed))


def _check_portable(project: Project, function: Function, home: Module, annotations: list[ast.expr]) -> None:
    names = function.globals
    if tied := names & {"globals", "eval", "exec", "__file__", "__name__", "__package__", "__spec__"}:
        raise NoHomeError(f"it uses {min(tied)}, which depends on its module")
    if reaches_its_module(function):
        raise NoHomeError("it has a `global` statement or a relative import")
    if re.search("__module__|repr|pickle", function.text) and ast.ClassDef in map(type, function.nodes):
        raise NoHomeError("a class that it defines would name another module")
    is_lazy = "annotations" in function.module.bindings and "annotations" not in home.bindings
    if is_lazy and any(isinstance(node, ast.Subscript | ast.BinOp) for node in annotations):
        raise NoHomeError(f"its annotations would be evaluated in {home.path}")
    for name in sorted(names & function.module.bindings.keys()):
        if _is_rebound(project, function.module, name):
            raise NoHomeError(f"{name} is patched in {function.module.path}")


@remembered
def _is_rebound(project: Project, module: Module, name: str) -> bool:
    """By a `global` statement, or by a patch whose string ends in the name."""
    own = mentions(module, name) if _has_global_statement(module) else ()
    if any(isinstance(mention.node, ast.Global) for mention in own):
        return True
    stem = stem_of(module.path)
    return any(
        _NAMES_ANY_MODULE.search(call)
        or (stem in call and re.search(rf"\b{re.escape(stem)}\b", call))
        or (place is module and ("__name__" in call or "globals(" in call))
        for place, call in _patches_of(project, name)
    )


@remembered
def _has_global_statement(module: Module) -> bool:
    return "global" in module.words and bool(re.search(r"[\s;:]global\s", module.source.text))


@remembered
def _patches_of(project: Project, name: str) -> list[tuple[Module, str]]:
    """The text of each call that patches, and that has a string which ends in the name."""
    found = []
    for module in project.files.with_word(name):
        for mention in mentions(module, name, _may_end_a_target):
            call = next((parent for parent in mention.parents[:3] if isinstance(parent, ast.Call)), None)
            if (
                call
                and isinstance(mention.node, ast.Constant)
                and _sounds_like_patch(syntax.dotted(call.func) or "patch")
            ):
                found.append((module, module.source.segment(call)))
    return found


def _may_end_a_target(module: Module, start: int, end: int) -> bool:
    return module.source.text.startswith(("'", '"'), end) and is_near(module, start, _PATCHES)


def _sounds_like_patch(name: str) -> bool:
    return any(word in name.lower() for word in _PATCHES)


def _imports_of(project: Project, function: Function, name: str, home: Module) -> Iterator[NewImport]:
    module = function.module
    is_there = name in home.bindings or (name not in module.bindings) or bool(project.names.lookup(home, name))
    if is_there and meaning(project, function, name) != meaning(project, home, name):
        theirs = project.names.lookup(home, name)  # two imports may still lead to one thing
        if theirs is None or theirs != project.names.lookup(module, name):
            raise NoHomeError(f"{name} means something else in {home.path}")
    guarded = [any(binding.conditional for binding in place.bindings.get(name, ())) for place in (home, module)]
    if guarded == [True, False]:
        raise NoHomeError(f"{home.path} imports {name} only under a condition")
    for binding in module.bindings.get(name, ()):
        item = binding.target
        if not isinstance(item, Import):
            if not is_there:
                raise NoHomeError(f"it uses {name}, which {module.path} defines")
            continue
        for alias in item.node.names:
            is_submodule = "." in alias.name and not alias.asname and alias.name in function.text
            is_needed = not is_there or (is_submodule and f"import {alias.name}" not in home.source.text)
            if syntax.bound_name(alias) == name and is_needed:
                yield _carried(project, module, binding, item, alias, home)


def _carried(
    project: Project, module: Module, binding: Binding, item: Import, alias: ast.alias, home: Module
) -> NewImport:
    if binding.conditional or _follows_set_up(module, binding.statement):
        raise NoHomeError(f"{module.path} guards its import of {alias.name}")
    location = project.names.location(module, item)
    source = item.module
    if item.level or (
        location
        and project.names.locator.find(home.path, item.module) != project.names.locator.find(module.path, item.module)
    ):
        origin = project.names.locator.find(module.path, item.module, item.level)
        if not origin or not item.member or not (source := import_path(project, home, origin) or ""):
            raise NoHomeError(f"{home.path} cannot import {alias.name}")
    if location and project.files.is_parsed(location) and home.path in _imported_from(project, location):
        raise NoHomeError(f"{location} imports {home.path}, so {alias.name} would make a cycle")
    package = item.module.partition(".")[0]
    if not item.level and not known.is_standard(package) and not _requires(project, home, package):
        raise NoHomeError(f"the other users of {home.path} would need {package}")
    trailing = module.source.line(item.node.lineno).partition("#")[2].strip() if len(item.node.names) == 1 else ""
    pragma = f"  # {trailing}" if PRAGMA.match(trailing) and "E402" not in trailing else ""
    return (
        NewImport(source, alias.name, alias.asname, pragma)
        if item.member
        else NewImport(alias.name, None, alias.asname, pragma)
    )


@remembered
def _follows_set_up(module: Module, statement: ast.stmt) -> bool:
    """`importorskip`, a `try`, or a change to `sys.path` above an import may be what lets it work."""
    above = module.node.body[: module.node.body.index(statement)]
    return any(isinstance(node, ast.Call | ast.Raise) for earlier in above for node in syntax.walk_scope(earlier))


@remembered
def _requires(project: Project, home: Module, package: str) -> bool:
    def imports_it(module: Module) -> bool:
        targets = (b.target for bindings in module.bindings.values() for b in bindings if not b.conditional)
        return any(isinstance(t, Import) and not t.level and t.module.partition(".")[0] == package for t in targets)

    runs_by_itself = stem_of(home.path) == "conftest" or home in project.suite.with_tests
    return imports_it(home) or (not runs_by_itself and all(map(imports_it, project.files.importers(home))))


@remembered
def _imported_from(project: Project, path: str) -> frozenset[str]:
    """The test code that importing this file runs, itself included."""
    seen, pending = {path}, [path]
    while pending:
        module = project.files.load(pending.pop())
        fresh = {other.path for other in project.files.imported_by(module)} - seen if module else set()
        seen |= fresh
        pending += fresh
    return frozenset(seen)


def would_cycle(project: Project, importer: Module, home: Module) -> bool:
    return home.path in project.snapshot.paths and importer.path in _imported_from(project, home.path)


def import_path(project: Project, importer: Module, target: str) -> str | None:
    """How the importer would spell the module, which need not exist yet."""
    locator = project.names.locator
    for item in importer.imports:
        if item.member and locator.find(importer.path, item.module, item.level) == target:
            return "." * item.level + item.module
    stem = target.removesuffix(".py").removesuffix("/__init__")
    above, own = list(folders_above(stem + ".py")), list(folders_above(importer.path))
    top = next((folder for folder in above if not locator.is_package(folder)), None)
    absolute = stem[len(top) :].lstrip("/").replace("/", ".") if top is not None else None
    common = next(folder for folder in own if folder in above)
    is_one_package = all(map(locator.is_package, own[: own.index(common) + 1] + above[: above.index(common)]))
    has_absolute = absolute and importer.imports_package(absolute.partition(".")[0])
    has_absolute = has_absolute or (absolute and "__main__" in importer.source.text)  # a script has no package
    if is_one_package and (any(item.level for item in importer.imports) or not has_absolute):
        return "." * (own.index(common) + 1) + stem[len(common) :].lstrip("/").replace("/", ".")
    for item in importer.imports:  # a namespace package, spelled as the importer spells a neighbour
        neighbour = locator.find(importer.path, item.module) if not item.level else None
        is_beside = neighbour and posixpath.dirname(neighbour) == posixpath.dirname(target)
        if is_beside and "." in item.module and not (neighbour or "").endswith("__init__.py"):
            return f"{item.module.rpartition('.')[0]}.{posixpath.basename(stem)}"
    own_top = next((folder for folder in own if not locator.is_package(folder)), None)
    return absolute if has_absolute or top == own_top else None
