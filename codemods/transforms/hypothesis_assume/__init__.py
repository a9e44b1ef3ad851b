"""A skip inside `@given` drops one example, and no longer ends the whole test."""

from collections.abc import Iterator
from functools import partial

from codemods.api import Effect, File, rule
from codemods.api.findings import Finding, Site, in_each, propose
from codemods.index.module import Function
from codemods.index.project import Project
from codemods.operations.operation import Operation, checked
from codemods.transforms.hypothesis_assume.drawn import given_call
from codemods.transforms.hypothesis_assume.objections import concerns_about
from codemods.transforms.hypothesis_assume.rejections import rejections_in
from codemods.transforms.hypothesis_assume.rewrite import rewrite

KINDS = {
    "skip": "A skip that depends on a drawn value becomes `assume`.",
    "return": "A `return` that depends on a drawn value becomes `assume`.",
    "skip-in-except": "A skip in an `except` clause becomes `reject()`.",
}
REASONS = {
    "nothing-drawn": "The condition reads nothing that Hypothesis draws, so it holds for all examples or none.",
    "rejects-nearly-all": "So few examples would remain that Hypothesis would give up.",
    "after-check": "The skip comes after a check.",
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
    if file.project.files.with_word("hypothesis"):
        yield from in_each(file.module.all_functions, partial(_examine, file.project))


def _examine(project: Project, function: Function) -> Iterator[Finding]:
    has_nested = "given" in function.module.words and function.text.count("def ") > 1
    nested = [inner for inner in function.nested if given_call(project, inner)] if has_nested else []
    for rejection in (found for holder in (function, *nested) for found in rejections_in(project, holder)):
        site, concerns = Site(function, rejection.place.statement), checked(concerns_about(project, rejection))
        reject = Operation(partial(rewrite, rejection), (function.module.path,), concerns)
        yield propose(site, rejection.kind, rejection.title, reject, key=rejection.key)
