"""A Hypothesis example may be rejected where enough examples are known to remain, over all rejections together."""

from functools import partial

from codemods.index.project import Project
from codemods.operations.operation import Operation, checked
from codemods.operations.reject_example.preconditions import rejection_concerns
from codemods.operations.reject_example.rejections import Rejection
from codemods.operations.reject_example.rewrite import rewrite


def reject_example(project: Project, rejection: Rejection, comment: str = "") -> Operation:
    """Turn the skip or `return` into `assume` or `reject()`, with the comment above it."""
    concerns = checked(rejection_concerns(project, rejection))
    return Operation(partial(rewrite, rejection, comment), (rejection.function.module.path,), concerns)
