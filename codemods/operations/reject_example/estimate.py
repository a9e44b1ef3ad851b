"""This bounds the share of examples that a test's rejections leave, in the worst environment.

Nothing is guessed. A condition whose value is unknown rejects the example for the lower bound, and keeps it for the
upper one.
"""

import ast
import math
import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

from codemods.index import flow, skips, syntax
from codemods.index.conditions import simplified, split_condition
from codemods.index.flow import Condition
from codemods.index.project import Project
from codemods.operations.early_exits import CallSite
from codemods.operations.reject_example.drawn import Computed, Origins, origins_in_callee, result_of
from codemods.operations.reject_example.rejections import Rejection
from codemods.operations.reject_example.strategies import Scale, constant, samples
from codemods.operations.reject_example.values import UnknownError, evaluate

_MOST_EXAMPLES = 600
_MOST_SWITCHES = 5
_MOST_CALLS = 200
DrawnVariable = tuple[Origins, str]
Example = dict[DrawnVariable, Any]
Term = tuple[Origins, Condition]


@dataclass(frozen=True)
class Estimate:
    at_least: float
    at_most: float
    unknown: list[str]  # The value of these conditions does not follow from the source.


@dataclass(frozen=True)
class _Filter:
    """It rejects an example when all of `path` and any of `alternatives` hold."""

    path: list[Term]
    alternatives: list[Term]
    statement: ast.stmt
    rejects_already: bool  # It is an `assume` or a `reject()`, and not a skip or a `return`.


def estimate(project: Project, test: Origins, own: Rejection) -> Estimate:
    """`test` is the `@given` test, and `own` is the rejection to be made, in it or in a helper."""
    found = list(_filters(project, test, [], own, []))
    last = max((index for index, item in enumerate(found) if item.statement is own.place.statement), default=len(found))
    # A skip further on ends the test and so starves nothing. Those on the way may become rejections too.
    filters = [item for index, item in enumerate(found) if item.rejects_already or index <= last]
    if last == len(found):
        return Estimate(0, 1, ["the call that leads here"])
    models = [_Model(project, filters, scale) for scale in Scale]
    bounds = [model.worst_bounds() for model in (models if models[0].has_wide_strategy else models[:1])]
    unknown = sorted({text for model in models for text in model.unknown})
    return Estimate(min(low for low, _ in bounds), max(high for _, high in bounds), unknown)


def _filters(
    project: Project, origins: Origins, outer: list[Term], own: Rejection, calls: list[ast.Call]
) -> Iterator[_Filter]:
    """Each statement that drops examples comes in the order of a run."""
    function = origins.function
    for place in flow.places(function.node.body):
        node, call = place.statement, syntax.call_in(place.statement)
        is_own = node is own.place.statement
        path = [*outer, *((origins, condition) for condition in place.conditions)]
        name = project.names.qualified(function, call.func) if call else ""
        if any(flow.handler_of(*pair) for pair in place.enclosing()):
            path.append((origins, Condition(ast.Name("an exception", lineno=0), True)))
        if call and call.args and name == "hypothesis.assume":
            if origins.reads_drawn(call) or any(holder.reads_drawn(item.test) for holder, item in path):
                yield _Filter(path, [(origins, Condition(call.args[0], False))], node, rejects_already=True)
        elif path and (name == "hypothesis.reject" or is_own or skips.skip_call(project, function, node)):
            *around, (holder, last) = path
            parts = [(holder, part) for part in split_condition(last, any_of=True)]
            if not any(other.reads_drawn(item.test) for other, item in around) and not _is_exception(last.test):
                # An alternative that reads nothing drawn stays a skip, unless the rewrite cannot split it off.
                may_stay = own.halves()[0] if is_own else [part for _, part in parts]
                parts = [(holder, part) for _, part in parts if holder.reads_drawn(part.test) or part not in may_stay]
            if parts:
                yield _Filter(around, parts, node, rejects_already=name == "hypothesis.reject")
        elif not hasattr(node, "body"):
            for inner in (part for part in syntax.walk(node) if isinstance(part, ast.Call)):
                for callee in project.checks.callees_in(function, [ast.Call(inner.func, [], [])]):
                    if len(calls) < _MOST_CALLS and not origins.passes_through(callee):
                        calls.append(inner)
                        called = origins_in_callee(origins, CallSite(function, place, inner, callee))
                        yield from _filters(project, called, path, own, calls)


def _is_exception(node: ast.expr) -> bool:
    """The node stands for "an `except` clause is reached", which the source never decides."""
    return isinstance(node, ast.Name) and not node.id.isidentifier()


def _atoms(node: ast.expr) -> Iterator[ast.expr]:
    if isinstance(node, ast.BoolOp):
        for value in node.values:
            yield from _atoms(value)
    elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        yield from _atoms(node.operand)
    else:
        yield node


def _all(answers: Iterable[bool | None]) -> bool | None:
    """This is `all` for answers that may be unknown."""
    found = set(answers)
    return False if False in found else None if None in found else True


def _not(answer: bool | None) -> bool | None:
    return None if answer is None else not answer


class _Model:
    """Drawn variables range over their samples. Each test of the environment is a switch, which is on or off."""

    def __init__(self, project: Project, filters: list[_Filter], scale: Scale) -> None:
        self._project, self._filters, self._scale = project, filters, scale
        self._domains: dict[DrawnVariable, list[Any]] = {}
        self._switches: dict[tuple[Origins, ast.expr], tuple[str, bool]] = {}
        self._constants: dict[ast.expr, Any] = {}
        self._results: dict[tuple[Origins, ast.expr], Computed] = {}
        self._collected: set[DrawnVariable] = set()
        self.unknown: set[str] = set()
        self.has_wide_strategy = False
        for origins, condition in (term for item in filters for term in (*item.path, *item.alternatives)):
            for atom in _atoms(condition.test):
                if origins.reads_drawn(atom):
                    self._collect(origins, atom)
                elif not _is_exception(atom):
                    self._switches[origins, atom] = _switch(atom)

    def _collect(self, origins: Origins, node: ast.expr) -> None:
        if not origins.reads_drawn(node) and not syntax.names_read(node) & origins.values.keys():
            try:
                self._constants[node] = constant(self._project, origins.function, node)
            except UnknownError:
                return
        elif isinstance(node, ast.Call) and (result := result_of(self._project, origins, node)):
            self._results[origins, node] = result
            self._collect(result.origins, result.node)
        elif not isinstance(node, ast.Name):
            for child in syntax.children(node):
                if isinstance(child, ast.expr):
                    self._collect(origins, child)
        elif (origins, node.id) not in self._collected and (origin := origins.value_of(node)):
            self._collected.add((origins, node.id))
            if isinstance(origin, Computed):
                self._collect(origin.origins, origin.node)
            else:
                try:
                    small, large = (samples(self._project, origin.scope, origin.node, scale) for scale in Scale)
                except UnknownError:
                    return
                self.has_wide_strategy |= small != large
                self._domains[origins, node.id] = small if self._scale is Scale.SMALL else large

    def worst_bounds(self) -> tuple[float, float]:
        names = sorted({name for name, _ in self._switches.values()})[:_MOST_SWITCHES]
        examples = [(example, dict[Any, bool | None]()) for example in self._examples()]
        bounds = []
        for values in product((True, False), repeat=len(names)):
            switches = dict(zip(names, values, strict=True))
            kept = [self._is_kept(example, switches, answers) for example, answers in examples]
            bounds.append((kept.count(True) / len(kept), 1 - kept.count(False) / len(kept)))
        return min(low for low, _ in bounds), min(high for _, high in bounds)

    def _examples(self) -> Iterator[Example]:
        if math.prod(map(len, self._domains.values())) <= _MOST_EXAMPLES:
            yield from (dict(zip(self._domains, row, strict=True)) for row in product(*self._domains.values()))
        else:
            choose = random.Random(0).choice
            yield from ({key: choose(values) for key, values in self._domains.items()} for _ in range(_MOST_EXAMPLES))

    def _is_kept(self, example: Example, switches: dict[str, bool], answers: dict[Any, bool | None]) -> bool | None:
        def truth(origins: Origins, node: ast.expr, holds: bool) -> bool | None:
            if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
                return truth(origins, node.operand, not holds)
            if isinstance(node, ast.BoolOp):
                is_and = isinstance(node.op, ast.And)
                answer = _all(truth(origins, value, is_and) for value in node.values)
                return answer if holds == is_and else _not(answer)
            if switch := self._switches.get((origins, node)):
                answer = switches[switch[0]] == switch[1] if switch[0] in switches else None
            else:
                if (origins, node) not in answers:
                    answers[origins, node] = self._truth(origins, node, example)
                answer = answers[origins, node]
            if answer is None:
                self.unknown.add(ast.unparse(node))
            return answer if holds else _not(answer)

        def rejects(item: _Filter) -> bool | None:
            misses = _all(truth(origins, c.test, not c.holds) for origins, c in item.alternatives)
            return _all([*(truth(origins, c.test, c.holds) for origins, c in item.path), _not(misses)])

        return _all(_not(rejects(item)) for item in self._filters)

    def _truth(self, origins: Origins, node: ast.expr, example: Example) -> bool | None:
        try:
            return bool(self._value(origins, node, example))
        except UnknownError:
            return None

    def _value(self, origins: Origins, node: ast.expr, example: Example) -> Any:
        def value_of(name: ast.expr) -> Any:
            if isinstance(name, ast.Name) and (origin := origins.value_of(name)):
                if (origins, name.id) in example:
                    return example[origins, name.id]
                if isinstance(origin, Computed):
                    return self._value(origin.origins, origin.node, example)
            if result := self._results.get((origins, name)):
                return self._value(result.origins, result.node, example)
            raise UnknownError

        def name_of(head: ast.expr) -> str:
            return self._project.names.qualified(origins.function, head)

        return evaluate(node, value_of, name_of, self._constants)


def _switch(atom: ast.expr) -> tuple[str, bool]:
    """`a == b` and `a != b` are one switch, in its two positions."""
    if isinstance(atom, ast.Compare) and isinstance(atom.ops[0], ast.NotEq | ast.NotIn | ast.IsNot):
        opposite = simplified(Condition(atom, False))
        return syntax.structure(opposite.test), not opposite.holds
    return syntax.structure(atom), True
