"""Duplicate test classes become one definition, and every test still runs for every class that ran it."""

from collections.abc import Iterator

from codemods.api import Effect, Suite, rule
from codemods.api.findings import Finding
from codemods.transforms.merge_classes.copies import merge_copies
from codemods.transforms.merge_classes.hidden import revive_hidden_classes
from codemods.transforms.merge_classes.overrides import remove_redundant_overrides
from codemods.transforms.merge_classes.pool import Pool
from codemods.transforms.merge_classes.twins import merge_twins
from codemods.transforms.sharing import methods

KINDS = {
    "hidden-class": "A class that a later one of its name hid is merged into that one.",
    "redundant-override": "An override that repeats what it inherits is removed.",
    "twin-classes": "Classes that differ in a few values share one body.",
    "pull-up": "Identical methods move to their base class.",
    "shared-helper": "Identical tests call one helper.",
    "new-mixin": "Identical methods move to a new mixin.",
}
REASONS = methods.REASONS | {
    "different-decorators": "The bodies are the same, but the decorators or defaults are not.",
    "different-values": "The copies differ in values, and their classes are not twins.",
    "not-worth-a-mixin": "Sharing it would take a new mixin, and it holds too little, or no test.",
    "conflicting-members": "A hidden class and the one that hides it define one name, or their hooks, differently.",
    "still-used": "Code between the two classes of one name uses the first.",
}


@rule(
    "merge-classes",
    effect=Effect.SAME,
    title="Share the methods that test classes repeat",
    safe_because="Every class runs the same tests, and finds the same methods, as before.",
    kinds=KINDS,
    reasons=REASONS,
    whole_suite=True,
)
def merge_classes(suite: Suite) -> Iterator[Finding]:
    """Methods that several test classes repeat are written once.

    A copied test is fixed in one class and rots in the others. The copies move to a shared base or a mixin, and
    every test still runs for every class that ran it.
    """
    project = suite.project
    pool = Pool(project)  # Each kind takes from the pool what it can merge, and leaves the rest to the next.
    yield from revive_hidden_classes(project)
    yield from remove_redundant_overrides(pool)
    yield from merge_twins(pool)
    yield from merge_copies(pool)
    yield from pool.problems
