"""A merge is offered as one change, whose names the user may replace."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from codemods.api.findings import Proposal, site_of
from codemods.clones.fingerprint import group_by
from codemods.index import syntax
from codemods.index.module import Class
from codemods.model import Decline
from codemods.operations.method_resolution import Move
from codemods.operations.move_method import move_methods
from codemods.operations.operation import Operation, checked
from codemods.transforms.merge_classes.doubts import doubts_about
from codemods.transforms.merge_classes.family import Family
from codemods.transforms.merge_classes.merge import Merge, find_home
from codemods.transforms.merge_classes.pool import Pool


def operation_of(pool: Pool, merge: Merge) -> Operation:
    family = merge.family
    groups = {merge.test_names.get(name, name): template.copies for name, template in family.methods.items()}
    moving = move_methods(pool.project, Move(groups, merge.home.base), merge.home, merge.values)
    if moving.decline:
        return moving
    doubts = doubts_about(pool.project, merge)
    if merge.on_demand:
        concerns, notes = moving.concerns, [doubt.note for doubt in dict.fromkeys(doubts)]
    else:
        concerns, notes = checked(moving.concerns, doubts), []
    return replace(moving, concerns=concerns, remarks=(*moving.remarks, *notes, *_same_but_for_name(merge)))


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
    names = [*([] if home.base else [home.name]), *(value.name for value in merge.values if not value.is_there)]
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
