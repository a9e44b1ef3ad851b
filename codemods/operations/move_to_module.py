"""This operation says whether code means the same in another module, and what it needs there."""

import ast
import re
from collections.abc import Collection, Iterator, Sequence

from codemods.edits.spelling import NewImport
from codemods.index import syntax
from codemods.index.annotations import has_lazy_annotations, inner_annotations, own_annotations, quoted_names
from codemods.index.calling_file import call_that_sees_its_file, what_goes_by_its_module
from codemods.index.definitions import header_nodes
from codemods.index.import_paths import import_path, imported_from, unproven_way_to_run
from codemods.index.memo import by_text
from codemods.index.module import Function, Module
from codemods.index.patched_globals import is_rebound
from codemods.index.project import Project
from codemods.index.strings import doctest_code, names_in_conditions, names_in_strings_of
from codemods.operations.carry_imports import NoHomeError, import_order_doubts, imports_of, require_same_meaning
from codemods.operations.meanings import globals_without, meaning, reaches_its_module
from codemods.operations.operation import Doubt

_OF_THE_MODULE = frozenset(
    ["globals", "eval", "exec", "__file__", "__name__", "__package__", "__spec__", "__doc__", "__loader__", "__path__"]
)


def imports_for(
    project: Project,
    code: Sequence[tuple[Function, bool]],
    home: Module,
    line: int,
    staying: Collection[ast.expr] = (),
    importers: Collection[Module] = (),
) -> list[NewImport]:
    """The result holds the imports that the home needs. `NoHomeError` says why the code cannot go there.

    `code` has each function with whether its decorators and defaults move too, and `line` is where it goes.
    The expressions in `staying` are left behind, and need nothing there. `importers` gain an import of the home.
    """
    needed: list[NewImport] = []
    for function, with_header in code:
        annotations = own_annotations(function)
        early = syntax.names_read(*(header_nodes(function) if with_header else annotations))
        names = globals_without(function, staying) | early
        if function.module is not home:
            _require_portable(project, function, home, names)
            needed += _future_import(function, home, [other for other, _ in code])
            names |= quoted_names(annotations) & function.module.bindings.keys()
            if with_header:
                for name in sorted(names_in_conditions(project, function)):
                    if name in function.module.bindings or name in home.bindings:
                        require_same_meaning(project, function.module, name, home)
        for name in sorted(names):
            if name in early and name in home.bindings and syntax.last_line(home.bindings[name][-1].statement) >= line:
                raise NoHomeError(f"{name} is defined further down in {home.path}")
            if function.module is not home:
                needed += imports_of(project, function, name, home, importers)
    return list(dict.fromkeys(needed))


def _require_portable(project: Project, function: Function, home: Module, names: frozenset[str]) -> None:
    if tied := names & _OF_THE_MODULE:
        raise NoHomeError(f"it uses {min(tied)}, which depends on its module")
    if reaches_its_module(function):
        raise NoHomeError("it has a `global` statement or a relative import")
    if not function.is_flat and ast.ClassDef in map(type, function.nodes) and any(map(_shows_modules, function.nodes)):
        raise NoHomeError("a class that it defines would name another module")
    try:
        function.text.encode(home.source.encoding, "surrogateescape")
    except UnicodeEncodeError as error:
        character = error.object[error.start]
        raise NoHomeError(f"{home.path} is saved as {home.source.encoding}, which has no {character!a}") from None
    for name in sorted(names & function.module.bindings.keys()):
        for module in (function.module, home):
            if name in module.bindings and is_rebound(project, module, name):
                raise NoHomeError(f"{name} is patched in {module.path}")


def _shows_modules(node: ast.AST) -> bool:
    name = syntax.last_name(node) or syntax.string_value(node) or ""
    return getattr(node, "conversion", None) == ord("r") or any(
        word in name for word in ("__module__", "repr", "pickle")
    )


def _future_import(function: Function, home: Module, others: list[Function]) -> list[NewImport]:
    """`from __future__ import annotations` decides whether annotations are evaluated, or kept as strings."""
    is_lazy = has_lazy_annotations(function.module)
    if is_lazy == has_lazy_annotations(home):
        return []
    is_plain = all(isinstance(node, ast.Name | ast.Constant) for node in own_annotations(function))
    if not inner_annotations(function) and (is_plain or not is_lazy):
        return []
    if is_lazy and not home.source.text and all(has_lazy_annotations(other.module) for other in others):
        return [NewImport("__future__", "annotations")]
    raise NoHomeError(f"its annotations would {'be' if is_lazy else 'not be'} evaluated in {home.path}")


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
    moving = [function for function in functions if function.module is not home]
    if moving or importers:
        yield from import_order_doubts(project, moving, home, importers)
    for function in moving:
        if doubt := next(_doubts_about(project, function, home), None):
            yield doubt
            break


def _doubts_about(project: Project, function: Function, home: Module) -> Iterator[Doubt]:
    module = function.module
    if call := call_that_sees_its_file(project, function):
        yield Doubt(f"{function.name} uses {call}, which may depend on the file that the code is in.")
    if place := _asks_where_it_was_reported(function):
        yield Doubt(f"{function.name} reads the {place} of a warning or a log record, which may become {home.path}.")
    if reader := what_goes_by_its_module(project, function):
        yield Doubt(f"{reader} may go by the module of {function.name}; see that {home.path} suits it.")
    for name in sorted(names_in_strings_of(function) & module.bindings.keys() - function.globals):
        if meaning(project, module, name) != meaning(project, home, name):
            yield Doubt(f"A string in {function.name} may read {name}, which {home.path} lacks.")
    if project.runner.runs_doctests(module) and doctest_code(ast.get_docstring(function.node) or ""):
        yield Doubt(f"The doctest of {function.name} would run among the names of {home.path}.")
    reads_messages = "AssertionError" in function.globals
    if (
        reads_messages
        and _has_assert(function)
        and project.runner.rewrites_asserts(module) != project.runner.rewrites_asserts(home)
    ):
        yield Doubt(f"{function.name} handles an AssertionError, whose message would differ in {home.path}.")


@by_text
def _asks_where_it_was_reported(function: Function) -> str | None:
    place = next((node.attr for node in function.attribute_nodes if node.attr in ("filename", "pathname")), None)
    return place if place and re.search(r"(?i)warn|caplog|assertLogs|deprecated_call", function.text) else None


@by_text
def _has_assert(function: Function) -> bool:
    return ast.Assert in map(type, function.nodes)


def move_remarks(project: Project, functions: Sequence[Function], home: Module) -> Iterator[str]:
    moving = [function for function in functions if function.module is not home]
    has_asserts = any(map(_has_assert, moving))
    if has_asserts and not project.runner.rewrites_asserts(home) and project.suite.has_pytest(moving[0].module):
        yield f"For details when an `assert` in {home.path} fails, name it in pytest.register_assert_rewrite."
