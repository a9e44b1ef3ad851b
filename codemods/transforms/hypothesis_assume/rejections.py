"""The skips and returns that are really about one example."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from itertools import islice, takewhile

from codemods.index import flow, syntax
from codemods.index.decorators import Behavior
from codemods.index.flow import Condition, Place
from codemods.index.module import Function
from codemods.index.project import Project
from codemods.operations.early_exits import Chains, chains_to, skip_call
from codemods.transforms.hypothesis_assume.drawn import Origins, given_call, origins_of

_MOST_CHAINS = 200


class Kind(StrEnum):
    SKIP = "skip"
    RETURN = "return"
    IN_EXCEPT = "skip-in-except"


@dataclass(frozen=True)
class Rejection:
    kind: Kind
    function: Function
    place: Place
    skip: ast.expr | None
    chains: Chains
    origins: list[Origins]  # one for each chain of calls

    @property
    def guard(self) -> ast.If | None:
        """The `if` of which one branch is this statement and nothing else."""
        parent = self.place.parent
        if not parent or not isinstance(parent.statement, ast.If) or len(self.place.block) > 1:
            return None
        source = self.function.module.source
        is_elif = source.text.startswith("elif", source.start(parent.statement))
        return None if is_elif else parent.statement

    def is_drawn(self, node: ast.AST) -> bool:
        return bool(self.origins) and all(origins.reads_drawn(node) for origins in self.origins)

    def halves(self) -> tuple[list[Condition], list[Condition]]:
        """The innermost condition as `environment or drawn`."""
        *outer, innermost = self.place.conditions
        parts = _alternatives(innermost)
        if not self.guard or self.guard.orelse or any(self.is_drawn(condition.test) for condition in outer):
            return [], [innermost]
        # Each half may protect the next from raising, so they keep their order.
        leading = list(takewhile(lambda part: not self.is_drawn(part.test), parts))
        trailing = list(takewhile(lambda part: not self.is_drawn(part.test), reversed(parts)))[::-1]
        environment = leading or trailing
        drawn = [part for part in parts if part not in environment]
        return (environment, drawn) if environment else ([], [innermost])

    @property
    def key(self) -> str:
        return " ".join(ast.unparse(condition.test) for condition in self.place.conditions)

    @property
    def title(self) -> str:
        was = "returning from" if self.kind is Kind.RETURN else "skipping"
        return f"Drop one example instead of {was} {self.function.qualname}"


def _alternatives(condition: Condition) -> list[Condition]:
    test, holds = condition.test, condition.holds
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not) and isinstance(test.operand, ast.BoolOp):
        return _alternatives(Condition(test.operand, not holds))
    if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.Or if holds else ast.And):
        return [part for value in test.values for part in _alternatives(Condition(value, holds))]
    return [condition]


def generates_examples(project: Project, function: Function) -> bool:
    return bool(function.node.decorator_list) and Behavior.GENERATES in project.decorators.behavior_on(function)


def rejections_in(project: Project, function: Function) -> Iterator[Rejection]:
    is_given = given_call(project, function) is not None
    if not is_given and ("kip" not in function.text or "kip" not in function.body_text):
        return
    exits = [
        (place, skip)
        for place in flow.places(function.node.body)
        if place.parent and ((skip := skip_call(project, function, place.statement)) or (is_given and _is_guard(place)))
    ]
    if not exits:
        return
    chains = chains_to(project, function, stop=lambda caller: given_call(project, caller) is not None)
    origins = list(islice(origins_of(project, function, chains), _MOST_CHAINS))
    for place, skip in exits if origins or generates_examples(project, function) else ():
        is_in_handler = any(
            block is handler.body for node, block in place.enclosing() for handler in getattr(node, "handlers", ())
        )
        kind = Kind.RETURN if not skip else Kind.IN_EXCEPT if is_in_handler else Kind.SKIP
        yield Rejection(kind, function, place, skip, chains, origins)


def _is_guard(place: Place) -> bool:
    is_only_under_if = all(isinstance(node, ast.If) for node, _ in place.enclosing())
    return syntax.is_bare_return(place.statement) and is_only_under_if and len(place.block) == 1 and bool(place.after())
