"""This module says whether the same text means the same thing in two places."""

import ast
import re
from collections.abc import Collection, Hashable, Sequence

from codemods.clones.fingerprint import fingerprint
from codemods.clones.template import is_mutable
from codemods.index import known, syntax
from codemods.index.annotations import has_lazy_annotations, inner_annotations
from codemods.index.definitions import header_key, header_names, header_nodes, is_plainly_bound
from codemods.index.memo import by_text, remembered
from codemods.index.mentions import mentions
from codemods.index.module import External, Function, Import, Module, Scope
from codemods.index.patched_globals import is_rebound
from codemods.index.project import Project
from codemods.index.strings import names_in_conditions
from codemods.model import Decline

# NumPy, PySpark, `math` and `os` have their own versions of these built-ins.
_OFTEN_REPLACED = re.compile("abs|all|any|bin|bool|divmod|filter|hash|max|min|open|pow|round|slice|sum")


def meaning(project: Project, scope: Scope, name: str) -> Hashable:
    """The result is equal for names that stand for one thing. Imports are compared without parsing what they name."""
    return _meaning(project, scope.module, name)


@remembered
def _meaning(project: Project, module: Module, name: str) -> Hashable:
    if name in module.bindings and is_rebound(project, module, name):
        return module, name
    if stars := stars_that_may_bind(project, module, name):
        return _plain_meaning(project, module, name), stars
    return (module, name) if is_replaced_by_a_star(project, module, name) else _plain_meaning(project, module, name)


def _plain_meaning(project: Project, module: Module, name: str) -> Hashable:
    bindings = module.bindings.get(name, [])
    target = bindings[0].target if len(bindings) == 1 else None
    if isinstance(target, Import):
        location = project.names.locator.find(module.path, target.module, target.level)
        if not location or not project.files.is_parsed(location):
            return location or target.module, target.member
    symbol = project.names.lookup(module, name)
    if isinstance(symbol, Function) and _is_stateless(project, symbol):  # It was pasted into each module.
        return name, fingerprint(symbol), header_key(symbol), meanings(project, symbol, with_header=True)
    return (module, name) if name.startswith("__") or symbol is None else symbol


def stars_that_may_bind(project: Project, module: Module, name: str) -> tuple[str, ...]:
    """`import *` from one of these packages outside the root may replace a built-in, or what was imported above it."""
    stars = _stars_below(module, name)
    if _OFTEN_REPLACED.fullmatch(name) and project.names.lookup(module, name) == External(f"builtins.{name}"):
        stars = module.stars
    pending, seen, found = [(module, star) for star in stars], {module}, []
    for importer, star in pending:
        source = project.names.imported(importer, star)
        if isinstance(source, Module) and source not in seen:
            seen.add(source)
            pending += [(source, further) for further in source.stars]
        elif isinstance(source, External) and not _is_for_testing(source.name):
            found.append(source.name)
    return tuple(found)


def _stars_below(module: Module, name: str) -> list[Import]:
    """The name comes from `from ... import`, and these follow it. A module's own name means the same everywhere."""
    item = module.own(name) if module.stars else None
    if not isinstance(item, Import) or not item.member:
        return []
    return [star for star in module.stars if star.node.lineno > item.node.lineno]


def is_replaced_by_a_star(project: Project, module: Module, name: str) -> bool:
    """The name's import alone may not give it the meaning that it has in this module."""
    if not _stars_below(module, name):
        return False
    return bool(stars_that_may_bind(project, module, name)) or not project.names.lookup(module, name)


def _is_for_testing(package: str) -> bool:
    return package.partition(".")[0] in known.FRAMEWORKS or package.endswith(".testing")


def _is_stateless(project: Project, function: Function) -> bool:
    """It reads only imports and builtins, and its module only ever calls it."""
    module = function.module
    if function.node.decorator_list or "#" in function.text or any(map(is_mutable, header_nodes(function))):
        return False
    if not all(name not in module.bindings or isinstance(module.own(name), Import) for name in function.globals):
        return False
    return is_plainly_bound(function) and not any(mentions(module, function.name, _is_not_called))


def _is_not_called(module: Module, start: int, end: int) -> bool:
    return not module.source.text.startswith("(", end)


def globals_without(function: Function, apart_from: Collection[ast.expr]) -> frozenset[str]:
    if not apart_from:
        return function.globals
    inside = set(syntax.walk(*filter(apart_from.__contains__, function.nodes)))
    return function.globals & {node.id for node in function.name_nodes if node not in inside}


def meanings(
    project: Project, function: Function, *, with_header: bool, apart_from: Collection[ast.expr] = ()
) -> Hashable:
    return _meanings(project, function, with_header, globals_without(function, apart_from))


@remembered
def _meanings(project: Project, function: Function, with_header: bool, names: frozenset[str]) -> Hashable:
    module = function.module
    if with_header:
        names |= header_names(function)
        names |= names_in_conditions(project, function) & module.bindings.keys()
    is_tied = not names.isdisjoint(("globals", "eval", "exec")) or reaches_its_module(function)
    is_lazy = has_lazy_annotations(module) and bool(inner_annotations(function))
    return is_tied and module, is_lazy, *[(name, _meaning(project, module, name)) for name in sorted(names)]


def header_meanings(project: Project, function: Function) -> Hashable:
    """The result is equal for copies whose decorators and defaults read the same things."""
    return tuple((name, meaning(project, function, name)) for name in _read_by_header(function))


@by_text
def _read_by_header(function: Function) -> list[str]:
    arguments = function.node.args
    defaults = filter(None, [*arguments.defaults, *arguments.kw_defaults])
    return sorted(syntax.names_read(*function.node.decorator_list, *defaults))


@by_text
def reaches_its_module(function: Function) -> bool:
    """A `global` statement does, and so does a relative import."""
    nodes = function.nodes if "global" in function.text or "import" in function.text else ()
    return any(isinstance(node, ast.Global) or (isinstance(node, ast.ImportFrom) and node.level) for node in nodes)


def different_globals(project: Project, copies: Sequence[Function]) -> Decline:
    names = [name for name in sorted(copies[0].globals) if len({meaning(project, c, name) for c in copies}) > 1]
    return Decline(
        "different-globals", f"`{names[0]}` is not the same in each." if names else "They use their own modules."
    )
