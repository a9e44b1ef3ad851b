"""A family becomes one change: its methods move to the base that it has, or to a new mixin."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from codemods.edits.excerpts import best_documented
from codemods.index.module import Class
from codemods.model import Decline
from codemods.operations.class_values import ClassValue
from codemods.operations.home import Home
from codemods.transforms.merge_classes.family import Family, staying_in
from codemods.transforms.merge_classes.pool import Pool
from codemods.transforms.merge_classes.value_names import name_values


@dataclass(frozen=True)
class Merge:
    """This is a family with the home and the names that it will have."""

    family: Family
    home: Home
    values: Sequence[ClassValue]  # There is one for each of the family's values, in their order.
    guesses: Sequence[str]  # These names of values are guesses.
    on_demand: bool = False  # The user has asked for it, so what is only a matter of taste is no doubt.
    test_names: Mapping[str, str] = field(default_factory=dict)  # The user has given these to renamed tests.

    @property
    def renamed_tests(self) -> list[str]:
        methods = self.family.methods.items()
        return [name for name, template in methods if any(copy.name != name for copy in template.copies)]


def find_home(pool: Pool, family: Family, target: Class | None, name: str = "") -> Home | Decline:
    templates = family.methods.values()
    code = [(best_documented(template.copies), True) for template in templates]
    if target:
        return pool.homes.in_base(target, code, staying_in(templates))
    return pool.homes.in_mixin(family.members, code, staying_in(templates), name)


def prepare(pool: Pool, family: Family, home: Home, *, on_demand: bool = False) -> Merge | Decline:
    named = name_values(pool.project, family, [home.base] if home.base else list(family.members))
    if len(named) < len(family.values):
        return Decline("no-good-name", "Every name that would describe one of their values is taken.")
    values = [value for value, _ in named.values()]
    return Merge(family, home, values, [name for name, (_, is_guess) in named.items() if is_guess], on_demand)
