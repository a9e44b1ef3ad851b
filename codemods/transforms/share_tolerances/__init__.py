"""A check is written once, with its tolerance as a parameter."""

from collections.abc import Iterator

from codemods.api import Effect, Suite, rule
from codemods.api.findings import Finding
from codemods.transforms.share_tolerances.attributes import name_repeated_values
from codemods.transforms.share_tolerances.copies import share_copies
from codemods.transforms.share_tolerances.unused_parameters import report_unused_parameters
from codemods.transforms.sharing import methods

KINDS = {
    "super-call": "An override that only loosened a tolerance calls `super()` with it.",
    "shared-helper": "Copies that differ in tolerances call one helper.",
    "class-attribute": "A tolerance that a class repeats becomes its attribute.",
}
REASONS = {code: meaning for code, meaning in methods.REASONS.items() if code not in ("under-given", "stateful")} | {
    "already-shared": "Each copy is one call of shared code with its own tolerance, which is the form to aim for.",
    "no-default": "One copy leaves a tolerance out, and no value is known to equal leaving it out.",
    "too-many-values": "The copies would need more than four parameters.",
    "not-worth-a-mixin": "The classes share no base, and the copies hold too little for a new mixin.",
    "too-short": "The copies hold one statement, or never run, so a helper would only hide them.",
    "not-worth-a-name": "A class repeats a value, but a name for it would not make the class easier to read.",
    "reads-locals": "The test lists its locals, and would find a new parameter among them.",
    "ignored-tolerance": "A tolerance parameter is accepted and never used. Using it may make tests fail.",
}


@rule(
    "share-tolerances",
    effect=Effect.SAME,
    title="Make test tolerances parameters and attributes",
    safe_because="Every comparison keeps its effective tolerance.",
    kinds=KINDS,
    reasons=REASONS,
    whole_suite=True,
)
def share_tolerances(suite: Suite) -> Iterator[Finding]:
    """A test that was copied to loosen a tolerance is written once, with a parameter.

    Numeric suites copy a whole test to change one number, and scatter the same number over a class. Every
    comparison keeps the tolerance that it has.
    """
    yield from share_copies(suite._project)
    yield from name_repeated_values(suite._project)
    yield from report_unused_parameters(suite._project)
