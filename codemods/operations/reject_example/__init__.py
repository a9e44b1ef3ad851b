"""A Hypothesis example may be rejected where enough examples are known to remain, over all rejections together."""

import ast
from functools import partial

from codemods.index import flow
from codemods.index.module import Function
from codemods.index.project import Project
from codemods.model import Decline
from codemods.operations.operation import Operation, checked, require
from codemods.operations.reject_example.preconditions import rejection_concerns
from codemods.operations.reject_example.rejections import Rejection, rejection_at
from codemods.operations.reject_example.rewrite import rewrite


def reject_example(project: Project, rejection: Rejection, comment: str = "") -> Operation:
    """Turn the skip or `return` into `assume` or `reject()`, with the comment above it."""
    concerns = checked(rejection_concerns(project, rejection))
    return Operation(partial(rewrite, rejection, comment), (rejection.function.module.path,), concerns)


def reject_at(project: Project, function: Function, statement: ast.stmt, comment: str = "") -> Operation:
    """This is `reject_example` for a skip or a `return` in the function."""
    for place in flow.places(function.node.body):
        if place.statement is statement and (rejection := rejection_at(project, function, place)):
            return reject_example(project, rejection, comment)
    return require([Decline("not-an-exit", "This is no conditional skip or `return` under @given.")])
