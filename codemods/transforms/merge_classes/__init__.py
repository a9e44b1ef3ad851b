"""Duplicate test classes become one definition, and every test still runs for every class that ran it."""

from collections.abc import Iterator

from codemods.index.project import Project
from codemods.transforms.findings import Finding
from codemods.transforms.merge_classes.copies import merge_copies
from codemods.transforms.merge_classes.hidden import revive_hidden_classes
from codemods.transforms.merge_classes.overrides import remove_redundant_overrides
from codemods.transforms.merge_classes.pool import Pool
from codemods.transforms.merge_classes.twins import merge_twins
from codemods.transforms.sharing import methods

REASONS = methods.REASONS | {
    "different-decorators": "The bodies are the same, but the decorators or defaults are not.",
    "different-values": "The copies differ in values, and their classes are not twins.",
    "not-worth-a-mixin": "Sharing it would take a new mixin, and it holds too little, or no test.",
    "conflicting-members": "A hidden class and the one that hides it define one name, or their hooks, differently.",
    "still-used": "Code between the two classes of one name uses the first.",
}


def find(project: Project) -> Iterator[Finding]:
    """Each rule takes from the pool what it can merge, and leaves the rest to the next."""
    pool = Pool(project)
    yield from revive_hidden_classes(project)
    yield from remove_redundant_overrides(pool)
    yield from merge_twins(pool)
    yield from merge_copies(pool)
    yield from pool.problems
