"""A skip inside `@given` drops one example, and no longer ends the whole test."""

import ast
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from codemods.api import Effect, File, rule
from codemods.api.findings import Finding, Proposal, Site, in_each, propose
from codemods.index import flow, skips
from codemods.index.module import Function
from codemods.index.project import Project
from codemods.operations.reject_example import reject_example
from codemods.operations.reject_example.drawn import given_call
from codemods.operations.reject_example.rejections import Rejection, rejection_at
from codemods.transforms.hypothesis_assume.comments import comment_for, message_of

KINDS = {
    "skip": "A skip that depends on a drawn value becomes `assume`.",
    "return": "A `return` that depends on a drawn value becomes `assume`.",
    "skip-in-except": "A skip in an `except` clause becomes `reject()`.",
    "return-in-except": "A `return` in an `except` clause becomes `reject()`.",
}
REASONS = {
    "nothing-drawn": "The condition reads nothing that Hypothesis draws, so it holds for all examples or none.",
    "rejects-nearly-all": "So few examples would remain that Hypothesis would give up.",
    "after-check": "The `return` comes after a check, so that example has passed.",
    "caught": "An `except` clause or a `with` block around it could catch the rejection.",
    "expected-failure": "The test, or one of its `@example`s, expects a failure.",
    "opaque-decorator": "A wrapper between `@given` and the test may catch the rejection.",
    "plain-caller": "A test without `@given` calls the helper too.",
    "referenced": "The helper is aliased, passed on or named in a string.",
    "not-from-a-test": "A chain of calls to the helper does not start in a test.",
    "generates-examples": "The skip is in a `@composite` strategy, or in a stateful rule or invariant.",
}


@rule(
    "hypothesis-assume",
    effect=Effect.STRICTER,
    title="Use assume() in place of skips in Hypothesis tests",
    safe_because="The condition reads a drawn value, and enough examples remain.",
    kinds=KINDS,
    reasons=REASONS,
)
def hypothesis_assume(file: File) -> Iterator[Finding]:
    """A skip inside @given drops one example, not the whole test.

    A skip inside `@given` ends the whole test at the first example that meets it, and hides every bug beyond it.
    `assume` drops that one example. The test may then fail, because it finally runs.
    """
    if skips.uses_hypothesis(file._project):
        yield from in_each(file._module.all_functions, partial(_examine, file._project))


def _examine(project: Project, function: Function) -> Iterator[Finding]:
    for holder in (function, *skips.nested_hypothesis_tests(project, function)):
        if skips.may_skip(holder) or given_call(project, holder):
            found = (rejection_at(project, holder, place) for place in flow.places(holder.node.body))
            yield from (_propose(project, function, rejection) for rejection in found if rejection)


def _propose(project: Project, function: Function, rejection: Rejection) -> Finding:
    was = "skipping" if rejection.skip else "returning from"
    found = propose(
        Site(function, rejection.place.statement),
        rejection.kind,
        f"Drop one example instead of {was} {rejection.function.qualname}",
        reject_example(project, rejection, comment_for(rejection)),
        key=" ".join(ast.unparse(condition.test) for condition in rejection.place.conditions),
    )
    return replace(found, summary=message_of(rejection)) if isinstance(found, Proposal) else found
