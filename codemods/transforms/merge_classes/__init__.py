"""Duplicate test classes become one definition, and every test still runs for every class that ran it."""

from collections.abc import Iterator

from codemods.api import Effect, Suite, rule
from codemods.api.findings import Finding
from codemods.transforms.merge_classes.copies import forgotten_pastes, identical_copies
from codemods.transforms.merge_classes.families import Families
from codemods.transforms.merge_classes.hidden import revive_hidden_classes
from codemods.transforms.merge_classes.overrides import remove_redundant_overrides
from codemods.transforms.merge_classes.pool import Pool
from codemods.transforms.sharing import methods

KINDS = {
    "hidden-class": "A class that a later one of its name hid is merged into that one.",
    "redundant-override": "An override that repeats what it inherits is removed.",
    "twin-classes": "A family of classes shares its methods, and each class gives the values that differ.",
    "pull-up": "Identical methods move to their base class.",
    "shared-helper": "Identical tests call one helper.",
    "new-mixin": "The identical methods of a family move to a new mixin.",
}
REASONS = methods.REASONS | {
    "different-decorators": "The bodies are the same, but the decorators or defaults are not.",
    "different-values": "The copies differ in more values than their saving pays for.",
    "not-worth-a-mixin": "Sharing it would take a new mixin, and it holds too little, or no test.",
    "same-test-twice": "Two classes run a test that does exactly the same in both. This is probably a bug.",
    "referenced": "Tests of different names would become one, and other code refers to one of them.",
    "reads-own-name": "Tests of different names would become one, and one of them depends on its name.",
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
    project = suite._project
    pool = Pool(project)  # Each step takes from the pool what it can merge, and leaves the rest to the next.
    yield from revive_hidden_classes(project)
    yield from remove_redundant_overrides(pool)
    yield from forgotten_pastes(pool)
    families = Families(pool)
    yield from families.merge(fewest_tests=2)
    # A single test is better off in a base, or in a helper there, than in a mixin of its own.
    left = list(identical_copies(pool))
    for copies in left:
        yield from copies.pull_up()
    for copies in left:
        yield from copies.helper(in_crowded_base=False)
    for copies in left:
        yield from copies.helper(in_crowded_base=True)
    yield from families.merge(fewest_tests=1)
    yield from families.declines()
    for copies in left:
        yield from copies.declined()
    yield from pool.problems
