"""The imports that code needs in another module, and whether that module may have them."""

import ast
import re
from collections.abc import Collection, Iterator, Sequence

from codemods.edits.spelling import NewImport
from codemods.edits.text import PRAGMA
from codemods.index import known, syntax
from codemods.index.definitions import header_nodes
from codemods.index.files import stem_of
from codemods.index.import_paths import import_path, imported_from, unproven_way_to_run
from codemods.index.memo import remembered
from codemods.index.mentions import is_near, mentions
from codemods.index.module import Binding, Function, Import, Module
from codemods.index.project import Project
from codemods.operations.meanings import globals_without, meaning, reaches_its_module
from codemods.operations.operation import Doubt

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
    if location and project.files.is_parsed(location) and home.path in imported_from(project, location):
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


def import_from(project: Project, importer: Module, home: Module) -> str | None:
    """The result is the `X` of `from X import name`, or None if the importer is the home itself."""
    if importer is home:
        return None
    path = import_path(project, importer, home.path)
    if not path or (home.path in project.snapshot.paths and importer.path in imported_from(project, home.path)):
        raise NoHomeError(f"{importer.path} cannot import it")
    return path


def move_doubts(
    project: Project, functions: Sequence[Function], home: Module, importers: Collection[Module] = ()
) -> Iterator[Doubt]:
    """`functions` are all the copies that give way to code in the home. `importers` gain an import of it."""
    for importer in importers:
        if importer is not home and (command := unproven_way_to_run(project, importer, home.path)):
            yield Doubt(f"If the tests are run as `{command}`, they cannot import {home.path}.")
            break


def move_remarks(project: Project, functions: Sequence[Function], home: Module) -> Iterator[str]:
    moving = [function for function in functions if function.module is not home]
    has_asserts = any(isinstance(node, ast.Assert) for function in moving for node in function.nodes)
    if has_asserts and not project.runner.rewrites_asserts(home) and project.suite.has_pytest(moving[0].module):
        yield f"For details when an `assert` in {home.path} fails, name it in pytest.register_assert_rewrite."
