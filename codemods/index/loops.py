"""This module finds the loop over a list of cases with which a test ends."""

import ast
from dataclasses import dataclass

from codemods.index import syntax
from codemods.index.module import Function, Variable
from codemods.index.names import sole_value
from codemods.index.project import Project
from codemods.index.receivers import receiver_kind

Listing = ast.List | ast.Tuple


@dataclass(frozen=True)
class Level:
    """This is one `for`. Its list is in its header, in a local of the test, or in a constant."""

    loop: ast.For
    names: list[str]
    cases: Listing
    assignment: ast.Assign | None = None  # This binds the local.
    constant: Variable | None = None

    @property
    def rows(self) -> list[list[ast.expr]]:
        if len(self.names) == 1:
            return [[case] for case in self.cases.elts]
        return [case.elts for case in self.cases.elts if isinstance(case, Listing)]


@dataclass(frozen=True)
class CaseLoop:
    test: Function
    levels: list[Level]  # The outermost comes first.
    subtest: ast.With | None  # This ends the innermost loop.

    @property
    def names(self) -> list[str]:
        return [name for level in self.levels for name in level.names]

    @property
    def headers(self) -> list[ast.For | ast.With]:
        """These statements go, and their bodies stay."""
        loops: list[ast.For | ast.With] = [level.loop for level in self.levels]
        return [*loops, self.subtest] if self.subtest else loops

    @property
    def set_up(self) -> list[ast.stmt]:
        assignments = [level.assignment for level in self.levels]
        return [node for node in self.test.body[:-1] if node not in assignments]

    @property
    def turn(self) -> list[ast.stmt]:
        """These statements run for each case."""
        block = self.levels[-1].loop.body
        return [*block[:-1], *self.subtest.body] if self.subtest else block


def case_loop(project: Project, test: Function) -> CaseLoop | None:
    if test.sketch.work[-1:] != (ast.For,):
        return None
    levels: list[Level] = []
    block = test.body[-1:]
    while len(block) == 1 and isinstance(loop := block[0], ast.For) and (level := _level(project, test, loop)):
        levels.append(level)
        block = loop.body
    return CaseLoop(test, levels, _subtest(test, block[-1])) if levels else None


def outermost_only(loop: CaseLoop) -> CaseLoop:
    return loop if len(loop.levels) == 1 else CaseLoop(loop.test, loop.levels[:1], None)


def _level(project: Project, test: Function, loop: ast.For) -> Level | None:
    targets = loop.target.elts if isinstance(loop.target, Listing) else [loop.target]
    names = [target.id for target in targets if isinstance(target, ast.Name)]
    if len(set(names)) < len(targets) or (isinstance(loop.target, Listing) and len(targets) < 2):
        return None
    assignment, constant = _assignment(test, loop.iter), _constant(project, test, loop.iter)
    cases = assignment.value if assignment else sole_value(constant) if constant else loop.iter
    if not isinstance(cases, Listing) or len(cases.elts) < 2:
        return None
    if not constant and not test.locals.isdisjoint(syntax.free_names(cases)):
        return None
    level = Level(loop, names, cases, assignment, constant)
    is_regular = len(level.rows) == len(cases.elts) and all(len(row) == len(names) for row in level.rows)
    has_stars = any(isinstance(cell, ast.Starred) for row in level.rows for cell in row)
    return level if is_regular and not has_stars else None


def _assignment(test: Function, node: ast.expr) -> ast.Assign | None:
    """The local is there only to be looped over."""
    if not isinstance(node, ast.Name) or sum(other.id == node.id for other in test.name_nodes) != 2:
        return None
    for statement in test.body:
        if isinstance(statement, ast.Assign) and list(map(syntax.dotted, statement.targets)) == [node.id]:
            return statement
    return None


def _constant(project: Project, test: Function, node: ast.expr) -> Variable | None:
    if isinstance(node, ast.Attribute) and test.owner and receiver_kind(test, node.value) == "self":
        members = project.hierarchy.dispatch(test.owner, node.attr)
        symbol: object = members[0] if members == [test.owner.own(node.attr)] else None
    else:
        symbol = project.names.resolve(test, node) if isinstance(node, ast.Name) else None
    return symbol if isinstance(symbol, Variable) else None


def _subtest(test: Function, node: ast.stmt) -> ast.With | None:
    match node:
        case ast.With(items=[ast.withitem(context_expr=ast.Call(func=head), optional_vars=None)]):
            is_fixture = "subtests" in test.parameters and sum(item.id == "subtests" for item in test.name_nodes) == 1
            return (
                node if syntax.dotted(head) == ("subtests.test" if is_fixture else f"{test.receiver}.subTest") else None
            )
    return None
