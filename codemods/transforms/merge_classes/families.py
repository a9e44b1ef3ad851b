"""This finds the families of a suite. Where they overlap, the one that saves most goes first."""

import heapq
import posixpath
import shlex
from collections.abc import Iterator, Sequence
from itertools import count

from codemods.api.findings import Finding, site_of
from codemods.clones.fingerprint import group_by, outline
from codemods.clones.naming import words_in
from codemods.index.definitions import header_key, is_test, owner_of
from codemods.index.module import Class, Function
from codemods.model import Decline
from codemods.transforms.merge_classes import own_words
from codemods.transforms.merge_classes.family import Family, family_of
from codemods.transforms.merge_classes.planning import (
    TOO_LITTLE,
    is_worth_a_mixin,
    is_worth_moving_up,
    own_bases,
    plan_family,
)
from codemods.transforms.merge_classes.pool import Pool
from codemods.transforms.merge_classes.proposal import describe
from codemods.transforms.sharing.methods import repeated_lines

Members = tuple[Class, ...]
_DIFFERENT_VALUES = Decline("different-values", "The copies differ in more than their saving pays for.")


class Families:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._candidates = [family_of(pool, members) for members in _candidates(pool)]
        self._by_member: dict[Class, list[Family]] = {}
        for family in self._candidates:
            for cls in family.members if family.methods else ():
                self._by_member.setdefault(cls, []).append(family)
        self._declines: dict[Members, Decline] = {}

    def merge(self, *, fewest_tests: int) -> Iterator[Finding]:
        """A family with fewer tests is passed over, unless it can move to its base."""
        pool, order = self._pool, count()
        heap = [(-family.saving, next(order), family) for family in self._candidates if family.methods]
        heapq.heapify(heap)
        while heap:
            family = heapq.heappop(heap)[2]
            if not all(map(pool.is_open, family.copies)):
                smaller = family_of(pool, family.members)
                if smaller.methods:
                    heapq.heappush(heap, (-smaller.saving, next(order), smaller))
            elif tuple(family.members) not in self._declines and self._is_due(family, fewest_tests):
                for chosen in (*self._whole_of(family, fewest_tests), family):
                    result = plan_family(pool, chosen.members)
                    if isinstance(result, Decline):
                        self._declines[tuple(chosen.members)] = result
                    else:
                        pool.taken.update(result[0].family.copies)
                        pool.homes.reserve(result[0].home.name)
                        yield result[1]
                        break

    def _whole_of(self, part: Family, fewest_tests: int) -> list[Family]:
        """More classes may share half of the methods. They get the first mixin, so that nothing is written twice."""
        wider = [
            family
            for family in self._by_member.get(part.members[0], ())
            if len(family.members) > len(part.members) and family.size >= part.size / 2
            if tuple(family.members) not in self._declines and set(family.members).issuperset(part.members)
            if all(map(self._pool.is_open, family.copies)) and self._is_due(family, fewest_tests)
        ]
        return sorted(wider, key=lambda family: -family.saving)[:1]

    def _is_due(self, family: Family, fewest_tests: int) -> bool:
        pool = self._pool
        tests = family.count_tests(pool)
        if tests and is_worth_moving_up(pool, family) and own_bases(pool, family.members):
            return True
        is_more_than_a_test = bool(family.values) or len(family.methods) > 2
        return is_worth_a_mixin(pool, family) and (tests >= fewest_tests or is_more_than_a_test)

    def declines(self) -> Iterator[Decline]:
        """Each family that is left is reported once, with what `codemods merge` would make of it."""
        pool = self._pool
        declined, pool.declined = pool.declined, {}
        left = [(family_of(pool, family.members, on_demand=True), family) for family in self._candidates]
        pool.declined = declined
        for whole, paying in sorted(left, key=lambda pair: -pair[0].saving):
            tests = [copy for copy in whole.copies if is_test(pool.project, copy)]
            if tests and whole.saving >= pool.min_lines and pool.reported.isdisjoint(tests):
                pool.reported.update(whole.copies)
                has_more_holes = len(whole.values) > len(paying.values)
                of_tests = declined[tests[0]] if all(test in declined for test in tests) else TOO_LITTLE
                decline = self._declines.get(tuple(paying.members), of_tests)
                yield _declined(whole, _DIFFERENT_VALUES if decline is TOO_LITTLE and has_more_holes else decline)


def _declined(family: Family, decline: Decline) -> Decline:
    message = f"Sharing {describe(family)} would save {family.saving} lines. {decline.message}"
    if decline in (TOO_LITTLE, _DIFFERENT_VALUES):
        paths = [f"./{cls.module.path}" if cls.module.path[0] == "-" else cls.module.path for cls in family.members]
        targets = [f"{path}::{cls.name}" for path, cls in zip(paths, family.members, strict=True)]
        message += f" To do it anyway: {shlex.join(['codemods', 'merge', *targets])}"
    return site_of(family.copies[0]).decline(Decline(decline.reason, message))


def _candidates(pool: Pool) -> Iterator[Members]:
    """The classes that share a test may be a family, and so may those of them that are in one file."""
    seen: set[Members] = set()
    shared_tests = list(_shared_tests(pool))
    groups = [*pool.same_shape, *shared_tests]
    group_of = {method: number for number, group in enumerate(groups) for method in group}
    for group in (*shared_tests, *_similar_neighbours(pool, shared_tests)):
        for copies in (group, *group_by(group, pool.fingerprint), *group_by(group, lambda copy: copy.module)):
            classes = _unrelated(pool, [owner_of(copy) for copy in copies if pool.may_rewrite(copy)])
            if len(classes) < 2 or classes in seen:
                continue
            for members in dict.fromkeys([classes, *_with_the_same_set_up(classes)]):
                if members not in seen and _alike_lines(members, group_of) >= pool.min_lines:
                    yield members
                seen.add(members)


def _shared_tests(pool: Pool) -> Iterator[list[Function]]:
    """The tests of a group have one shape, and one name but for the words of their classes."""
    project = pool.project
    for group in pool.same_shape:
        if is_test(project, group[0]):
            yield from group_by([copy for copy in group if pool.is_open(copy)], header_key)
    stems = {
        test: stem
        for test in pool.methods
        if pool.may_rewrite(test) and is_test(project, test) and pool.is_open(test)
        if (stem := own_words.other_words(test, own_words.own_words(owner_of(test)))) != words_in(test.name)
    }
    for group in group_by(stems, stems.get, outline, header_key):
        if len({test.name for test in group}) > 1:
            yield from group_by(group, pool.shape)


def _similar_neighbours(pool: Pool, shared_tests: Sequence[list[Function]]) -> list[list[Function]]:
    """Other classes of the folder may have a shared test too, with a whole expression written otherwise."""
    names = {group[0].name for group in shared_tests}
    tests = [test for test in pool.methods if test.name in names and pool.is_open(test)]
    return group_by(tests, lambda test: (test.name, posixpath.dirname(test.module.path)), outline, header_key)


def _unrelated(pool: Pool, classes: Sequence[Class]) -> Members:
    """The subclass of a member has overrides, and is no member itself."""
    members, lineage = dict.fromkeys(classes), pool.project.hierarchy.lineage
    return tuple(cls for cls in members if not any(base in members for base in lineage(cls)[1:]))


def _with_the_same_set_up(classes: Members) -> Iterator[Members]:
    """A method cannot move if one class lacks it, so the family may be better off without that class."""
    holders: dict[str, list[Class]] = {}
    for cls in classes if len(classes) > 2 else ():
        for method in cls.functions:
            if not method.name.startswith("test"):
                holders.setdefault(method.name, []).append(cls)
    two_thirds = 2 * len(classes) / 3
    yield from (tuple(own) for own in holders.values() if two_thirds <= len(own) < len(classes))


def _alike_lines(members: Members, group_of: dict[Function, int]) -> int:
    """The members repeat this many lines in methods of one shape. It is a quick guide to what they may save."""
    groups: dict[int, list[Function]] = {}
    for method in (method for cls in members for method in cls.functions if method in group_of):
        groups.setdefault(group_of[method], []).append(method)
    return sum(repeated_lines(group) for group in groups.values() if len(group) > len(members) / 2)
