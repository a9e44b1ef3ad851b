"""Estimate the share of examples that a rejection leaves, in the worst environment."""

import ast
import math
import random
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

from codemods.index import flow, syntax
from codemods.index.flow import Condition, Place
from codemods.index.project import Project
from codemods.operations.early_exits import skip_call
from codemods.transforms.hypothesis_assume.drawn import Computed, Origins, Strategy
from codemods.transforms.hypothesis_assume.strategies import VariesError, constant, is_pure, samples
from codemods.transforms.hypothesis_assume.values import UnknownError, evaluate

_MOST_EXAMPLES = 1500
_MOST_SWITCHES = 5
_RARE = 0.05  # how often a value that we cannot work out equals a given one
Variable = tuple[Origins, str]


@dataclass(frozen=True)
class Estimate:
    remains: float
    limits: list[str]  # what drawn values are compared with, where the source does not fix it
    varying: list[str]  # drawn variables whose strategy depends on the environment
    opaque: list[str]  # functions whose result decides, and which may read the environment


@dataclass(frozen=True)
class _Filter:
    """Rejects an example when all of `path` and any of `alternatives` hold."""

    origins: Origins
    path: list[Condition]
    alternatives: list[Condition]


def estimate(
    project: Project, origins: Origins, place: Place, path: list[Condition], alternatives: list[Condition]
) -> Estimate:
    own = _Filter(origins, path, alternatives)
    model = _Model(project, [own, *_other_filters(project, origins, place)])
    alone = _Model(project, [own])
    return Estimate(model.worst_remaining(), sorted(alone.limits), sorted(alone.varying), sorted(alone.opaque))


def _other_filters(project: Project, origins: Origins, own: Place) -> Iterator[_Filter]:
    """Rejections add up: count the `assume`s on the way, and the skips that may become one."""
    function = origins.function
    for place in flow.places(function.node.body):
        node, call = place.statement, syntax.call_in(place.statement)
        if call and call.args and project.names.qualified(function, call.func) == "hypothesis.assume":
            if origins.reads_drawn(call):
                yield _Filter(origins, place.conditions, [Condition(call.args[0], False)])
        elif node.lineno < own.statement.lineno and place.conditions and skip_call(project, function, node):
            *path, last = place.conditions
            is_split = isinstance(last.test, ast.BoolOp) and isinstance(last.test.op, ast.Or) and last.holds
            parts = [Condition(value, True) for value in getattr(last.test, "values", [])] if is_split else [last]
            if drawn := [part for part in parts if origins.reads_drawn(part.test)]:
                yield _Filter(origins, path, drawn)
    if origins.site:
        outer, site = origins.site
        yield from _other_filters(project, outer, site.place)


def _atoms(node: ast.expr) -> Iterator[ast.expr]:
    if isinstance(node, ast.BoolOp):
        for value in node.values:
            yield from _atoms(value)
    elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        yield from _atoms(node.operand)
    else:
        yield node


class _Model:
    """Drawn variables range over their samples. Each test of the environment is a switch, on or off."""

    def __init__(self, project: Project, filters: list[_Filter]) -> None:
        self._project, self._filters = project, filters
        self._domains: dict[Variable, list[Any]] = {}
        self._switches: dict[ast.expr, str] = {}
        self._constants: dict[ast.expr, Any] = {}
        self.limits: set[str] = set()
        self.varying: set[str] = set()
        self.opaque: set[str] = set()
        for item in filters:
            for condition in (*item.path, *item.alternatives):
                for atom in _atoms(condition.test):
                    if item.origins.reads_drawn(atom):
                        self._collect(item.origins, atom, is_compared=isinstance(atom, ast.Compare))
                    else:
                        self._switches[atom] = syntax.structure(atom)

    def _collect(self, origins: Origins, node: ast.AST, *, is_compared: bool) -> None:
        name = syntax.dotted(node)
        if not name or not isinstance(node, ast.expr):
            is_plain_call = isinstance(node, ast.Call) and not origins.reads_drawn(node.func)
            if is_plain_call and is_compared and not origins.reads_drawn(node) and isinstance(node, ast.expr):
                self._note_constant(origins, node)
                return
            if is_plain_call and isinstance(node, ast.Call) and not is_pure(self._project, origins.function, node.func):
                self.opaque.add(ast.unparse(node.func))
            for child in ast.iter_child_nodes(node):
                if not (is_plain_call and child is getattr(node, "func", None)):
                    self._collect(origins, child, is_compared=is_compared)
            return
        root = name.partition(".")[0]
        origin = origins.values.get(root)
        if isinstance(origin, Computed):
            # What goes into a call along with drawn values is no limit on them.
            is_result = origins.reads_drawn(node) and isinstance(origin.node, ast.Call)
            self._collect(origin.origins, origin.node, is_compared=is_compared and not is_result)
        elif isinstance(origin, Strategy):
            try:
                self._domains[origins, root] = samples(self._project, origin.scope, origin.node)
            except VariesError:
                self.varying.update([] if origins.reads_drawn(origin.node) else [root])
            except UnknownError:
                pass
        elif not origins.reads_drawn(node):
            self._note_constant(origins, node, is_limit=is_compared or root == origins.function.receiver)

    def _note_constant(self, origins: Origins, node: ast.expr, *, is_limit: bool = True) -> None:
        try:
            self._constants[node] = constant(self._project, origins.function, node)
        except UnknownError:
            self.limits.update([ast.unparse(node)] if is_limit else [])

    def worst_remaining(self) -> float:
        names = sorted(set(self._switches.values()))
        settings = [
            dict(zip(names, values, strict=False))
            for values in product((True, False), repeat=min(len(names), _MOST_SWITCHES))
        ]
        examples = list(self._examples())
        return min(sum(self._kept(example, switches) for example in examples) / len(examples) for switches in settings)

    def _examples(self) -> Iterator[dict[Variable, Any]]:
        if math.prod(map(len, self._domains.values())) <= _MOST_EXAMPLES:
            yield from (dict(zip(self._domains, row, strict=True)) for row in product(*self._domains.values()))
        else:
            choose = random.Random(0).choice
            yield from ({key: choose(values) for key, values in self._domains.items()} for _ in range(_MOST_EXAMPLES))

    def _kept(self, example: dict[Variable, Any], switches: dict[str, bool]) -> float:
        def chance(origins: Origins, node: ast.expr, holds: bool = True) -> float:
            if not holds:
                return 1 - chance(origins, node)
            if isinstance(node, ast.BoolOp):
                if isinstance(node.op, ast.And):
                    return math.prod(chance(origins, value) for value in node.values)
                return 1 - math.prod(chance(origins, value, False) for value in node.values)
            if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
                return chance(origins, node.operand, False)
            if node in self._switches:
                return float(switches.get(self._switches[node], True))
            try:
                return float(bool(self._value(origins, node, example)))
            except UnknownError:
                return self._guess(node)

        return math.prod(
            1
            - math.prod(chance(item.origins, c.test, c.holds) for c in item.path)
            * (1 - math.prod(chance(item.origins, c.test, not c.holds) for c in item.alternatives))
            for item in self._filters
        )

    def _guess(self, node: ast.expr) -> float:
        is_open = isinstance(node, ast.Compare) and not self.varying and not self.limits
        operator = node.ops[0] if is_open and isinstance(node, ast.Compare) else None
        return _RARE if isinstance(operator, ast.Eq) else 1 - _RARE if isinstance(operator, ast.NotEq) else 0.5

    def _value(self, origins: Origins, node: ast.expr, example: dict[Variable, Any]) -> Any:
        def value_of(name: ast.expr) -> Any:
            if name in self._constants:
                return self._constants[name]
            if isinstance(name, ast.Name):
                if (origins, name.id) in example:
                    return example[origins, name.id]
                if isinstance(origin := origins.values.get(name.id), Computed):
                    return self._value(origin.origins, origin.node, example)
            raise UnknownError

        return evaluate(node, value_of, lambda head: self._project.names.qualified(origins.function, head))
