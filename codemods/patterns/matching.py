"""This module finds the code that a pattern describes. Names match by what they stand for."""

import ast
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from codemods.index import syntax
from codemods.index.module import Function, Module
from codemods.index.nodes import nodes_of
from codemods.index.project import Project
from codemods.index.qualified import imported_name, module_names, refers_to
from codemods.patterns.pattern import (
    Part,
    Pattern,
    PatternError,
    hole_name,
    items_of,
    plain_name,
    run_name,
    whole_names,
)

Parts = dict[str, Part]
# Given a node of the code and a dotted name of the pattern, this tells whether the two mean the same.
SameName = Callable[[ast.AST, str], bool]


class Occurrence(NamedTuple):
    nodes: list[ast.expr] | list[ast.stmt]  # This is one expression, or statements that follow one another.
    parts: Parts


def check_searchable(pattern: Pattern) -> None:
    if not pattern.body or hole_name(pattern.expression):
        raise PatternError("it would match everything")
    if run_name(pattern.body[0]) or run_name(pattern.body[-1]):
        raise PatternError("it cannot begin or end with $$$")


def occurrences(project: Project, module: Module, pattern: Pattern) -> list[Occurrence]:
    check_searchable(pattern)
    # A module that holds a match spells the last word of each name, if only in an import.
    if any(name.rpartition(".")[2] not in module.words for name in whole_names(pattern)):
        return []
    nodes, matcher = nodes_of(module), Matcher(lambda node, name: _means(project, module, node, name))
    found = []
    if expression := pattern.expression:
        kind = ast.Name | ast.Attribute if plain_name(expression) else type(expression)
        for node in nodes.of_type(kind):
            is_value = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
            is_placed = nodes.is_decorator(node) or not pattern.is_decorator
            parts = next(matcher.node(expression, node, {}), None) if is_value and is_placed else None
            if parts is not None and isinstance(node, ast.expr):
                found.append(Occurrence([node], parts))
        return found
    for node in nodes.of_type(type(pattern.body[0])):
        if isinstance(node, ast.stmt) and next(matcher.node(pattern.body[0], node, {}), None) is not None:
            block = nodes.block_of(node)
            rest = block[block.index(node) :]
            if prefix := next(matcher.prefixes(pattern.body, rest, {}), None):
                length, parts = prefix
                found.append(Occurrence(rest[:length], parts))
    return found


def _means(project: Project, module: Module, node: ast.AST, name: str) -> bool:
    if refers_to(project, module, node, name):
        return True
    root = name.partition(".")[0]
    if root in module_names(project) and root != name:
        return False
    # The pattern has a short name, such as `helper`, `np.allclose` or `self.check`.
    if syntax.dotted(node) != name:
        return root == name == imported_name(project, module, node).rpartition(".")[2]
    nodes = nodes_of(module)
    scope = nodes.scope_of(node)
    if nodes.is_shadowed(root, node) or syntax.is_builtin(root):
        return False
    if not isinstance(scope, Function) or root not in scope.locals or root in scope.local_imports:
        return True
    while root not in scope.parameters and scope.enclosing:
        scope = scope.enclosing
    return root in scope.parameters and root not in module.bindings  # It is `self`, or a fixture.


class Matcher:
    """Each method yields the parts for every way in which the code matches."""

    def __init__(self, same_name: SameName) -> None:
        self._same_name = same_name

    def node(self, pattern: object, code: object, parts: Parts) -> Iterator[Parts]:
        if isinstance(pattern, list) and isinstance(code, list):
            yield from self._whole(pattern, code, parts)
        elif not isinstance(pattern, ast.AST) or not isinstance(code, ast.AST):
            if type(pattern) is type(code) and pattern == code:
                yield parts
        elif hole := hole_name(pattern):
            if isinstance(code, ast.expr) and not isinstance(code, ast.Starred | ast.Slice):
                yield from _bind(hole, code, parts)
        elif name := plain_name(pattern):
            is_target = isinstance(getattr(code, "ctx", None), ast.Store) and syntax.dotted(code) == name
            if is_target or self._same_name(code, name):
                yield parts
        elif isinstance(pattern, ast.Call) and isinstance(code, ast.Call):
            for with_function in self.node(pattern.func, code.func, parts):
                yield from self._arguments(pattern, code, with_function)
        elif isinstance(code, type(pattern)):
            fields = [field for field in pattern._fields if field not in syntax.IGNORED_FIELDS]
            wanted, found = ([getattr(node, field) for field in fields] for node in (pattern, code))
            yield from self._whole(wanted, found, parts)

    def prefixes(
        self, patterns: Sequence[object], codes: Sequence[object], parts: Parts, done: int = 0
    ) -> Iterator[tuple[int, Parts]]:
        """This also yields how many of the codes were matched. A run takes as few as it can."""
        if not patterns:
            yield done, parts
        elif run := run_name(patterns[0]):
            for end in range(done, len(codes) + 1):
                for bound in _bind(run, _nodes(codes[done:end]), parts):
                    yield from self.prefixes(patterns[1:], codes, bound, end)
        elif done < len(codes):
            for bound in self.node(patterns[0], codes[done], parts):
                yield from self.prefixes(patterns[1:], codes, bound, done + 1)

    def _whole(self, patterns: Sequence[object], codes: Sequence[object], parts: Parts) -> Iterator[Parts]:
        last_run = run_name(patterns[-1]) if patterns else None
        for count, bound in self.prefixes(patterns[:-1] if last_run else patterns, codes, parts):
            if last_run:  # It takes all the rest, so no shorter run need be tried.
                yield from _bind(last_run, _nodes(codes[count:]), bound)
            elif count == len(codes):
                yield bound

    def _arguments(self, pattern: ast.Call, code: ast.Call, parts: Parts) -> Iterator[Parts]:
        """Keywords match in any order, and a run takes those that the pattern does not name."""
        named = [keyword for keyword in pattern.keywords if keyword.arg]
        by_name = {keyword.arg: keyword for keyword in code.keywords}
        partners = [by_name.get(keyword.arg) for keyword in named]
        others = [item for item in items_of(pattern) or () if item not in named]
        rest = [item for item in items_of(code) or () if item not in partners]
        for bound in self._whole(named, partners, parts):
            yield from self._whole(others, rest, bound)


def _nodes(codes: Sequence[object]) -> list[ast.AST]:
    return [code for code in codes if isinstance(code, ast.AST)]


def _bind(name: str, part: Part, parts: Parts) -> Iterator[Parts]:
    if name == "_":
        yield parts
    elif name not in parts:
        yield {**parts, name: part}
    elif syntax.structure(parts[name]) == syntax.structure(part):
        yield parts
