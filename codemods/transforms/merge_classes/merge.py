"""A family becomes one change: its methods move to the base that it has, or to a new mixin."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from codemods.api.findings import Proposal, site_of
from codemods.clones.fingerprint import group_by
from codemods.edits.excerpts import best_documented
from codemods.index import known, syntax
from codemods.index.module import Class
from codemods.index.project import Project
from codemods.model import Decline
from codemods.operations.class_values import ClassValue, may_be_bound
from codemods.operations.home import Home
from codemods.operations.method_resolution import Move
from codemods.operations.move_method import move_methods
from codemods.operations.operation import Doubt, Operation, combine, require
from codemods.transforms.merge_classes import taste
from codemods.transforms.merge_classes.family import Family, staying_in
from codemods.transforms.merge_classes.pool import Pool
from codemods.transforms.merge_classes.value_names import name_values
from codemods.transforms.sharing import belonging

_SHORT_VALUE = 50  # This many characters are taken in at a glance.


@dataclass(frozen=True)
class Merge:
    """This is a family with the home and the names that it will have."""

    family: Family
    home: Home
    values: Sequence[ClassValue]
    guesses: Sequence[str]  # These names of values are guesses.
    on_demand: bool = False  # The user has asked for it, so what is only a matter of taste is no doubt.
    test_names: Mapping[str, str] = field(default_factory=dict)  # The user has given these to renamed tests.

    @property
    def renamed_tests(self) -> list[str]:
        methods = self.family.methods.items()
        return [name for name, template in methods if any(copy.name != name for copy in template.copies)]

    @property
    def getters_of_names(self) -> list[ClassValue]:
        """A maintainer would rather move the definition up, and write an attribute."""
        methods = (value for value in self.values if value.is_method)
        return [value for value in methods if all(syntax.dotted(nodes[0]) for nodes in value.places.values())]

    @property
    def values_of_one_method(self) -> list[ClassValue]:
        """A few short ones are fine, and then the result is empty. What set-up uses is a property of the class."""
        own = [
            value
            for value in self.values
            if len(value.places) == len(value.sources) and next(iter(value.places)).name not in known.CLASS_HOOKS
        ]
        is_short = all(
            len(copy.module.source.segment(nodes[0])) <= _SHORT_VALUE or value.name.startswith("make")
            for value in own
            for copy, nodes in value.places.items()
        )
        return [] if len(own) <= 2 and is_short else own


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


def operation_of(pool: Pool, merge: Merge) -> Operation:
    family = merge.family
    groups = {merge.test_names.get(name, name): template.copies for name, template in family.methods.items()}
    moving = move_methods(pool.project, Move(groups, merge.home.base), merge.home, merge.values)
    if moving.decline:
        return moving
    doubts = [] if merge.on_demand else list(_doubts(pool.project, merge))
    remarks = [doubt.note for doubt in _doubts(pool.project, merge)] if merge.on_demand else []
    return combine(moving, replace(require(doubts), remarks=(*remarks, *_same_but_for_name(merge))))


def _doubts(project: Project, merge: Merge) -> Iterator[Doubt]:
    guesses = [*([merge.home.name] if merge.home.is_name_a_guess else []), *merge.guesses]
    if len(guesses) == 1:
        yield Doubt(f"The name {guesses[0]} is a guess; see that it says what it is.")
    elif guesses:
        yield Doubt(f"The names {', '.join(guesses)} are guesses; see that they say what they are.")
    if own := merge.values_of_one_method:
        names = ", ".join(value.name for value in own)
        yield Doubt(f"Data of single methods moves away from them, to {names}; see that they still read well.")
    if getters := merge.getters_of_names:
        yield Doubt(f"{getters[0].name} only returns a name, which is not fixed at import; see that it reads well.")
    elif getters := [value for value in merge.values if value.is_method and value.name.startswith("get")]:
        yield Doubt(f"{getters[0].name} only returns data that stood in the tests; see that it reads well.")
    tops = {module.path.partition("/")[0] for module in (merge.home.module, *(cls.module for cls in merge.home.users))}
    if len(tops) > 1 and "/" in merge.home.module.path:
        yield Doubt(f"{merge.home.module.path} is far from the classes; see that the mixin belongs there.")
    if len(merge.family.members) == 2 and not merge.home.module.source.text:
        yield Doubt(f"{merge.home.module.path} is a new module for only two classes; see that it is worth one.")
    if wrapped := [value for value in merge.values if _wraps_a_class(project, value)]:
        yield Doubt(f"{wrapped[0].name} is wrapped in `staticmethod`, which it does not need if it is a class.")
    if merge.home.base:
        yield from taste.tests_in_an_adapter(project, merge.home.base, merge.family.copies)
    yield from belonging.frozen_copy(merge.family.members)
    yield from taste.left_behind(merge.family.members, merge.family.copies)
    for template in merge.family.methods.values():
        yield from taste.unfit_words(template.copies)
        yield from () if template.holes else taste.about_one_class(template.copies)


def _wraps_a_class(project: Project, value: ClassValue) -> bool:
    places = () if value.is_method else ((copy, nodes[0]) for copy, nodes in value.places.items())
    foreign = ((copy, node) for copy, node in places if not known.is_standard(project.names.qualified(copy, node)))
    return any(syntax.last_name(node)[:1].isupper() and may_be_bound(project, copy, node) for copy, node in foreign)


def _same_but_for_name(merge: Merge) -> Iterator[str]:
    moved = set(merge.family.copies)

    def rest(cls: Class) -> object:
        others = [node for node in syntax.body_of(cls.node) if cls.module.scopes.get(node) not in moved]
        values = [value.by_class.get(cls) for value in merge.family.values]
        return *values, *map(syntax.structure, [*cls.node.bases, *cls.node.decorator_list, *others])

    emptied = [cls for cls in merge.family.members if moved.issuperset(cls.functions)]
    for same in group_by(emptied, rest)[:1]:
        yield f"{same[0].name} and {same[1].name} differ in nothing but name or place; you may want to delete one."


def propose(pool: Pool, merge: Merge, operation: Operation, kind: str = "") -> Proposal:
    family, home = merge.family, merge.home
    copies = family.copies
    names = [*([] if home.base else [home.name]), *(value.name for value in merge.values)]
    names += [merge.test_names.get(name, name) for name in merge.renamed_tests]
    return Proposal(
        site_of(copies[0]),
        kind or _kind(merge),
        f"Move {describe(family)} to {home.name if home.base else f'a new {home.name}'}, {family.saving} lines",
        operation,
        copies=tuple(copies),
        names=tuple(names),
        rename=lambda wanted: _with_names(pool, merge, wanted),
    )


def _kind(merge: Merge) -> str:
    family = merge.family
    is_whole = len(family.copies) == sum(len(cls.functions) for cls in family.members)
    if merge.values or is_whole:
        return "twin-classes"
    return "pull-up" if merge.home.base else "new-mixin"


def describe(family: Family) -> str:
    names = list(family.methods)
    if len(names) == 1:
        return f"{len(family.copies)} copies of {names[0]}"
    listed = ", ".join(cls.name for cls in family.members[:2]) + (", ..." if len(family.members) > 2 else "")
    return f"{len(names)} methods of {len(family.members)} classes ({listed})"


def _with_names(pool: Pool, merge: Merge, wanted: Mapping[str, str]) -> Proposal | Decline:
    """The user's names are checked as ours are."""
    suite = pool.project.suite
    home = merge.home
    if not home.base and home.name in wanted:
        found = find_home(pool, merge.family, None, wanted[home.name])
        if isinstance(found, Decline):
            return found
        home = found
    values = [replace(value, name=wanted.get(value.name, value.name)) for value in merge.values]
    tests = {name: wanted.get(name, name) for name in merge.renamed_tests}
    members = [*(value.name for value in values), *(tests.get(name, name) for name in merge.family.methods)]
    for name in [*(value.name for value in values), *tests.values()]:
        if not syntax.is_name(name):
            return Decline("no-good-name", f"{name!r} is not a valid name.")
        if members.count(name) > 1:
            return Decline("no-good-name", f"The change would define {name} twice.")
        if suite.is_test_name(name) != (name in tests.values()):
            verb = "would not" if name in tests.values() else "would"
            return Decline("no-good-name", f"The test runner {verb} take {name} for a test.")
    guesses = [name for name in merge.guesses if name not in wanted]
    renamed = replace(merge, home=home, values=values, guesses=guesses, test_names=tests)
    operation = operation_of(pool, renamed)
    return operation.decline or propose(pool, renamed, operation)
