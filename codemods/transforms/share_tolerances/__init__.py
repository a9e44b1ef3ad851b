"""One check, written once, with its tolerance as a parameter."""

from collections.abc import Iterator

from codemods.index.project import Project
from codemods.transforms.findings import Finding
from codemods.transforms.share_tolerances.attributes import hoist_repeated_values, report_ignored_parameters
from codemods.transforms.share_tolerances.copies import share_copies
from codemods.transforms.sharing import methods

REASONS = {code: meaning for code, meaning in methods.REASONS.items() if code not in ("under-given", "stateful")} | {
    "already-shared": "Each copy is one call of shared code with its own tolerance, which is the form to aim for.",
    "no-default": "One copy leaves a tolerance out, and no value is known to equal leaving it out.",
    "too-many-values": "The copies would need more than four parameters.",
    "not-worth-a-mixin": "The classes share no base, and the copies hold too little for a new mixin.",
    "ignored-tolerance": "A tolerance parameter is accepted and never used. Using it may make tests fail.",
}


def find(project: Project) -> Iterator[Finding]:
    yield from share_copies(project)
    yield from hoist_repeated_values(project)
    yield from report_ignored_parameters(project)
