"""A test may be made to skip where it has checked nothing, and nothing depends on its passing."""

import ast
from functools import partial

from codemods.index import flow
from codemods.index.module import Function
from codemods.index.project import Project
from codemods.model import Decline
from codemods.operations.comments import delete_comment
from codemods.operations.early_exits import chains_to
from codemods.operations.operation import Operation, checked, combine, require
from codemods.operations.skip_test.exits import Exit, Reason, end_of, exit_at
from codemods.operations.skip_test.preconditions import skip_concerns
from codemods.operations.skip_test.rewrite import rewrite


def skip_test(project: Project, exit: Exit, reason: Reason) -> Operation:
    """Turn the exit into a skip. It is a decorator where that does the same, and else stands where the exit stood."""
    module, chains = exit.function.module, chains_to(project, exit.function)
    concerns = checked(skip_concerns(project, exit, chains))
    skip = Operation(partial(rewrite, exit, chains, reason), (module.path,), concerns)
    return combine(delete_comment(module, reason.comments, reason.words), skip)


def skip_at(project: Project, function: Function, statement: ast.stmt, reason: str) -> Operation:
    """This is `skip_test` for a `return`, for the `if` around a whole body, or for the `def` of an empty test."""
    places = (place for place in flow.places(function.node.body) if place.statement is statement)
    place = end_of(function) if statement is function.node else next(places, None)
    exit = exit_at(project, function, place) if place else None
    if not exit or (statement is function.node and not exit.is_empty):
        return require([Decline("not-an-exit", "A skip here would switch off code that runs today.")])
    return skip_test(project, exit, Reason(reason))
