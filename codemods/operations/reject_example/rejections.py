"""A rejection is a skip or a `return` that is really about one example."""

import ast
from dataclasses import dataclass
from enum import StrEnum
from itertools import islice, takewhile

from codemods.index import flow, skips, syntax
from codemods.index.conditions import split_condition
from codemods.index.decorators import Behavior
from codemods.index.flow import Condition, Place
from codemods.index.module import Function
from codemods.index.project import Project
from codemods.operations.comments import is_pragma
from codemods.operations.early_exits import Chains, chains_to
from codemods.operations.reject_example.drawn import Origins, given_call, origins_of

_MOST_CHAINS = 200


class Kind(StrEnum):
    SKIP = "skip"
    RETURN = "return"
    SKIP_IN_EXCEPT = "skip-in-except"
    RETURN_IN_EXCEPT = "return-in-except"


@dataclass(frozen=True)
class Rejection:
    kind: Kind
    function: Function
    place: Place
    skip: ast.expr | None
    chains: Chains
    origins: list[Origins]  # There is one for each chain of calls.

    @property
    def is_in_except(self) -> bool:
        return self.kind in (Kind.SKIP_IN_EXCEPT, Kind.RETURN_IN_EXCEPT)

    @property
    def guard(self) -> ast.If | None:
        """This is the `if` of which one branch is this statement and nothing else."""
        parent = self.place.parent
        if not parent or not isinstance(parent.statement, ast.If) or len(self.place.block) > 1:
            return None
        return None if self._is_elif(parent.statement) else parent.statement

    @property
    def replaceable_guard(self) -> ast.If | None:
        """This is the guard, if an `assume` can take its place. Otherwise the statement becomes `reject()`."""
        guard, other = self.guard, self.place.other_branch
        if not guard or self.is_in_except or (len(other) == 1 and self._is_elif(other[0])):
            return None
        # A pragma stays on its line, so the `if` must stay too.
        source = self.function.module.source
        comments = [*source.comments_above(guard.lineno), *source.comments_in(guard.lineno, syntax.last_line(guard))]
        return None if any(map(is_pragma, comments)) else guard

    def _is_elif(self, node: ast.stmt) -> bool:
        source = self.function.module.source
        return source.text.startswith("elif", source.start(node))

    def is_drawn(self, node: ast.AST) -> bool:
        return bool(self.origins) and all(origins.reads_drawn(node) for origins in self.origins)

    def halves(self) -> tuple[list[Condition], list[Condition]]:
        """The innermost condition is split into the alternatives that stay a skip, and those that reject."""
        guard, conditions = self.replaceable_guard, self.place.conditions
        unsplit = conditions[-1:]
        if not guard or guard.orelse or any(self.is_drawn(outer.test) for outer in conditions[:-1]):
            return [], unsplit
        parts = split_condition(conditions[-1], any_of=True)
        # Each half may protect the next from raising, so they keep their order.
        leading = list(takewhile(lambda part: not self.is_drawn(part.test), parts))
        trailing = list(takewhile(lambda part: not self.is_drawn(part.test), reversed(parts)))[::-1]
        environment = leading or trailing
        drawn = [part for part in parts if part not in environment]
        return (environment, drawn) if environment and drawn else ([], unsplit)


def generates_examples(project: Project, function: Function) -> bool:
    return bool(function.node.decorator_list) and Behavior.GENERATES in project.decorators.behavior_on(function)


def rejection_at(project: Project, function: Function, place: Place) -> Rejection | None:
    """The place must hold a conditional skip in code that `@given` runs, or a conditional `return` in such a test."""
    if not place.parent:
        return None
    is_in_except = any(flow.handler_of(node, block) for node, block in place.enclosing())
    if skip := skips.skip_call(project, function, place.statement):
        kind = Kind.SKIP_IN_EXCEPT if is_in_except else Kind.SKIP
    elif _is_leaving(place) and given_call(project, function):
        kind = Kind.RETURN_IN_EXCEPT if is_in_except else Kind.RETURN
    else:
        return None
    chains = chains_to(project, function, stop=lambda caller: given_call(project, caller) is not None)
    origins = list(islice(origins_of(project, function, chains), _MOST_CHAINS))
    is_run = origins or generates_examples(project, function)
    return Rejection(kind, function, place, skip, chains, origins) if is_run else None


def _is_leaving(place: Place) -> bool:
    """A `return` stands alone under `if` or `except`, with work left to do."""
    if not syntax.is_bare_return(place.statement) or len(place.block) > 1:
        return False
    around = list(place.enclosing())
    rest = [
        *place.after(),
        *(item for node, block in around if flow.handler_of(node, block) for item in getattr(node, "orelse", [])),
    ]
    return bool(rest) and all(isinstance(node, ast.If) or flow.handler_of(node, block) for node, block in around)
