"""Identical methods that belong to no family move to their base, or to a helper in it."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial

from codemods.api.findings import Finding, Proposal, site_of
from codemods.clones.fingerprint import group_by
from codemods.clones.template import Template
from codemods.edits.excerpts import best_documented
from codemods.index import syntax
from codemods.index.decorators import Behavior
from codemods.index.definitions import header_key, is_test, owner_of
from codemods.index.memo import remembered
from codemods.index.module import Class, Function
from codemods.index.project import Project
from codemods.model import Decline
from codemods.operations.add_attribute import attribute_concerns
from codemods.operations.extract_helper import helper_concerns
from codemods.operations.home import Home
from codemods.operations.meanings import different_globals, header_meanings, meanings
from codemods.operations.method_resolution import shared_bases
from codemods.operations.movable_method import method_concerns, owner_concerns
from codemods.operations.operation import Concern, Doubt, Operation, checked, paths_of, weigh
from codemods.operations.write_helper import Helper, write_helper
from codemods.transforms.merge_classes import taste
from codemods.transforms.merge_classes.family import Family
from codemods.transforms.merge_classes.merge import Merge, find_home
from codemods.transforms.merge_classes.pool import Pool
from codemods.transforms.merge_classes.proposal import operation_of, propose
from codemods.transforms.sharing import belonging, helpers
from codemods.transforms.sharing.methods import repeated_lines

_SHORTEST_HELPER = 6  # A call in each class would be about as long as a body of fewer lines.
_CROWDED = 10  # A base is crowded for a helper that fewer than one in this many of its classes call.

_NO_MIXIN = Decline(
    "not-worth-a-mixin", "No base can take it, and the classes share too little besides to make a mixin for."
)
_OUTSIDE_PATHS = Decline("outside-paths", "Some are in files that this run may not rewrite.")


def forgotten_pastes(pool: Pool) -> Iterator[Decline]:
    """A test that does the same twice was probably meant to be changed. Sharing it would hide that."""
    by_classes: dict[tuple[Class, ...], list[list[Function]]] = {}
    for near in pool.same_shape:
        if is_test(pool.project, near[0]):
            alike = partial(meanings, pool.project, with_header=True)
            for copies in group_by(filter(pool.is_open, near), pool.fingerprint, header_key, alike):
                if 2 * repeated_lines(copies) >= pool.min_lines and taste.is_forgotten_paste(pool.project, copies):
                    by_classes.setdefault(tuple(map(owner_of, copies)), []).append(copies)
    for groups in by_classes.values():
        pool.taken.update(copy for copies in groups for copy in copies)
        first, second = groups[0][:2]
        more = f", as do {len(groups) - 1} more of its tests" if len(groups) > 1 else ""
        message = (
            f"{second.qualname} does exactly what {first.qualname} does{more}. Was it meant to test something else?"
        )
        yield site_of(second).decline(Decline("same-test-twice", message, suspect=True))


def identical_copies(pool: Pool) -> Iterator["Copies"]:
    for near in pool.same_shape:
        for group in group_by([method for method in near if method not in pool.taken], pool.fingerprint):
            own = [method for method in group if pool.may_rewrite(method)]
            group = own if len(own) > 1 else group
            alike = group_by(group, partial(meanings, pool.project, with_header=False))
            yield from (Copies(pool, copies) for copies in alike if repeated_lines(copies) >= pool.min_lines - 1)
            if not alike and repeated_lines(group) >= pool.min_lines:
                yield Copies(pool, group, different_globals(pool.project, group))


def _sift(
    copies: Sequence[Function], concerns: Callable[[Function], Iterable[Concern]]
) -> tuple[list[Function], list[Doubt], Decline | None]:
    """The result holds the copies that may be merged, the doubts about those, and the first decline of any other."""
    verdicts = {copy: weigh(concerns(copy)) for copy in copies}
    clear = [copy for copy, verdict in verdicts.items() if verdict == ()]
    doubted = {copy: verdict for copy, verdict in verdicts.items() if isinstance(verdict, tuple)}
    decline = next((verdict for verdict in verdicts.values() if isinstance(verdict, Decline)), None)
    if len(clear) > 1:  # The doubted ones can follow, once these are merged.
        return clear, [], decline
    return list(doubted), [doubt for doubts in doubted.values() for doubt in doubts], decline


@remembered
def _versions(project: Project, base: Class) -> Counter[str]:
    """This counts, for each name, the classes under the base that define it."""
    return Counter(name for heir in project.hierarchy.descendants(base) for name in heir.bindings)


class Copies:
    """These methods have the same body. `decline` is the first thing that has stood in their way."""

    def __init__(self, pool: Pool, copies: list[Function], decline: Decline | None = None) -> None:
        self._pool, self._project, self.copies, self._decline = pool, pool.project, copies, decline
        self._are_alike = decline is None

    @property
    def _is_open(self) -> bool:
        return self._are_alike and self._pool.taken.isdisjoint(self.copies)

    def _movable(self) -> list[list[Function]]:
        project = self._project
        movable, _, decline = _sift(
            self.copies, lambda copy: [*owner_concerns(project, owner_of(copy)), *method_concerns(project, copy)]
        )
        groups = group_by(movable, header_key, partial(header_meanings, project))
        if len(movable) > 1 and not groups:
            decline = Decline("different-decorators", "Their decorators or defaults differ.")
        self._decline = self._decline or decline
        return groups

    def pull_up(self) -> Iterator[Proposal]:
        """Classes with a version of their own are unharmed, but a base should hold what most of them do."""
        pool, project, name = self._pool, self._project, self.copies[0].name
        for copies in self._movable() if self._is_open else ():
            family = Family([owner_of(copy) for copy in copies], {name: Template(tuple(copies), ())})
            for base in shared_bases(project, family.members) if family.saving >= pool.min_lines else ():
                two_thirds = 2 * _versions(project, base)[name] / 3
                if len(copies) < two_thirds or belonging.unknown_to_base(project, base, copies[0]):
                    continue
                if isinstance(home := find_home(pool, family, base), Home):
                    merge = Merge(family, home, (), ())
                    if not (operation := operation_of(pool, merge)).decline:
                        pool.taken.update(copies)
                        yield propose(pool, merge, operation, "pull-up")
                        return

    def helper(self, *, in_crowded_base: bool) -> Iterator[Finding]:
        pool, project, first = self._pool, self._project, self.copies[0]
        body = syntax.last_line(first.node) - first.body[0].lineno + 1
        body = min(body, first.size - (first.body[0].lineno - syntax.first_line(first.node)))
        if not self._is_open or not is_test(project, first) or body < min(_SHORTEST_HELPER, pool.min_lines + 1):
            return
        if not shared_bases(project, [owner_of(copy) for copy in self.copies]):
            return
        if body < _SHORTEST_HELPER and self._movable() == [self.copies]:
            return
        copies, doubts, decline = _sift(self.copies, partial(_helper_concerns, project))
        kept = best_documented(copies or self.copies)
        home = helpers.base_for(project, pool.homes, copies, kept) if len(copies) > 1 else decline
        if not isinstance(home, Home) or not home.base:
            self._decline = self._decline or (home if isinstance(home, Decline) else None)
            return
        is_crowded = _CROWDED * len(copies) < len(project.hierarchy.descendants(home.base))
        saved = (len(copies) - 1) * body - len(copies)
        if is_crowded != in_crowded_base or saved + 1 < pool.min_lines * (2 if is_crowded else 1):
            return
        if unknown := belonging.unknown_to_base(project, home.base, kept):
            self._decline = Decline("no-home", f"It reads `{unknown}`, which only some classes under {home.name} have.")
        elif name := helpers.helper_name(project, pool.homes, copies, [home.base]):
            pool.taken.update(copies)
            pool.homes.reserve(name)
            yield _share(project, Helper(name, home, kept, copies), doubts)
        else:
            self._decline = Decline("no-good-name", f"Every name that would describe a helper in {home.name} is taken.")

    def declined(self) -> Iterator[Decline]:
        pool, copies = self._pool, self.copies
        is_left = pool.taken.isdisjoint(copies) and pool.reported.isdisjoint(copies)
        if is_left and repeated_lines(copies) >= pool.min_lines:
            decline = self._decline or (_NO_MIXIN if all(map(pool.may_rewrite, copies)) else _OUTSIDE_PATHS)
            others = [f"{copy.module.path}:{copy.node.lineno}" for copy in copies[1:4]]
            places = ", ".join([*others, "..."] if len(copies) > 4 else others)
            message = f"{_what(copies)} ({repeated_lines(copies)} lines; also at {places}). {decline.message}"
            yield site_of(copies[0]).decline(Decline(decline.reason, message))


def _what(copies: Sequence[Function]) -> str:
    return f"{len(copies)} copies of {copies[0].name}"


def _share(project: Project, helper: Helper, doubts: Sequence[Doubt]) -> Proposal | Decline:
    home, copies = helper.home, helper.copies

    def concerns() -> Iterator[Concern]:
        if not helper.name.isidentifier() or project.suite.is_test_name(helper.name):
            yield Decline("no-good-name", f"{helper.name!r} cannot be the name of a helper.")
        yield from attribute_concerns(project, [home.base] if home.base else [], helper.name)
        yield from doubts
        yield from home.doubts(project, copies)
        yield from belonging.frozen_copy([owner_of(copy) for copy in copies])
        yield from belonging.of_few_subclasses(project, home.base, copies)
        yield from taste.unfit_words(copies, docstrings_stay=True)
        yield from taste.about_one_class(copies)
        if home.base and copies[0].name in home.base.bindings and project.suite.tests_of(home.base):
            yield Doubt(
                f"{home.name} runs its own {copies[0].name}; see that a helper for its overrides belongs there."
            )

    def rename(names: Mapping[str, str]) -> Proposal | Decline:
        return _share(project, Helper(names.get(helper.name, helper.name), home, helper.kept, copies), doubts)

    files = (*paths_of(copies), home.module.path)
    remarks = tuple(home.remarks(project, [helper.kept]))
    operation = Operation(partial(write_helper, helper), files, checked(concerns()), remarks)
    title = f"Share {_what(copies)} as {home.name}.{helper.name}, {repeated_lines(copies)} lines"
    site = site_of(copies[0])
    if operation.decline:
        return site.decline(operation.decline)
    return Proposal(site, "shared-helper", title, operation, copies=tuple(copies), names=(helper.name,), rename=rename)


def _helper_concerns(project: Project, test: Function) -> Iterator[Concern]:
    yield from helper_concerns(project, test)
    if Behavior.GIVEN in project.decorators.behavior_on(test):
        yield Decline("under-given", f"{test.qualname} is under @given, which two classes may not share.")
