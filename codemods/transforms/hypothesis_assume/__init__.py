"""A skip inside `@given` drops one example, and no longer ends the whole test."""

from collections.abc import Iterable, Iterator
from functools import partial

from codemods.index.module import Function, Module
from codemods.index.project import Project
from codemods.transforms.findings import Finding, Objection, Proposal, Refusal, Site, in_each_function, weigh
from codemods.transforms.hypothesis_assume.drawn import given_call
from codemods.transforms.hypothesis_assume.objections import concerns_about
from codemods.transforms.hypothesis_assume.rejections import rejections_in
from codemods.transforms.hypothesis_assume.rewrite import rewrite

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


def find(project: Project, modules: Iterable[Module]) -> Iterator[Finding]:
    if any("hypothesis" in module.source.text for module in project.files.modules):
        yield from in_each_function(project, modules, _examine)


def _examine(project: Project, function: Function) -> Iterator[Finding]:
    has_nested = "given" in function.module.words and function.text.count("def ") > 1
    nested = [inner for inner in function.nested if given_call(project, inner)] if has_nested else []
    for rejection in (found for holder in (function, *nested) for found in rejections_in(project, holder)):
        site = Site(function, rejection.place.statement)
        verdict = weigh(concerns_about(project, rejection))
        if isinstance(verdict, Objection):
            yield Refusal(site, verdict)
        else:
            yield Proposal(site, rejection.kind, rejection.title, partial(rewrite, rejection), rejection.key, verdict)
