"""Identical methods move to their base, to a helper in it, or to a new mixin."""

from collections.abc import Iterator, Sequence
from functools import partial

from codemods.api.findings import Finding, Proposal, site_of
from codemods.clones.fingerprint import fingerprint, group_by
from codemods.clones.template import count_holes
from codemods.edits.excerpts import best_documented
from codemods.index import syntax
from codemods.index.decorators import Behavior
from codemods.index.definitions import header_key, is_test, owner_of
from codemods.index.module import Class, Function
from codemods.model import Decline
from codemods.operations.meanings import different_globals, meanings
from codemods.operations.method_resolution import shared_bases
from codemods.operations.move_method import move_concerns
from codemods.operations.operation import Concern, Operation, paths_of
from codemods.transforms.merge_classes.pool import Merge, Pool, plan_move, propose_merge, sift
from codemods.transforms.sharing import helpers
from codemods.transforms.sharing.homes import Home
from codemods.transforms.sharing.methods import repeated_lines

_SHORTEST_HELPER = 6  # lines; a call in each class would be about as long as anything shorter
_CROWDED = 10  # a base is crowded for a helper that fewer than one in this many of its classes call


def merge_copies(pool: Pool) -> Iterator[Finding]:
    """A base that all can inherit it from is best; then a helper in a base; a new mixin comes last."""
    project = pool.project
    left: list[list[Function]] = []
    for near in pool.same_shape:
        near = [method for method in near if method not in pool.taken]
        exact = group_by(near, lambda method: fingerprint(method).values)
        for group in exact:
            own = [method for method in group if pool.may_rewrite(method)]
            group = own if len(own) > 1 else group
            alike = group_by(group, lambda method: meanings(project, method, with_header=False))
            left += alike
            if not alike and repeated_lines(group) >= pool.min_lines:
                yield _declined(group, different_globals(project, group))
        if not exact and len(near) > 1 and is_test(project, near[0]) and repeated_lines(near) >= pool.min_lines:
            count = count_holes(near)
            yield _declined(
                near,
                Decline(
                    "different-values",
                    f"They differ in {count} value{'s' * (count > 1)}, and their classes are no twins.",
                ),
            )
    candidates = [_Candidate(pool, copies) for copies in left]
    for candidate in candidates:
        yield from candidate.pull_up()
    for candidate in candidates:
        yield from candidate.helper(in_crowded_base=False)
    yield from _new_mixins(pool, candidates, fewest_tests=2)
    for candidate in candidates:
        yield from candidate.helper(in_crowded_base=True)
    yield from _new_mixins(pool, candidates, fewest_tests=1)
    for candidate in candidates:
        if candidate.is_open and candidate.decline and repeated_lines(candidate.copies) >= pool.min_lines:
            yield _declined(candidate.copies, candidate.decline)


def _declined(copies: Sequence[Function], decline: Decline) -> Decline:
    others = ", ".join(f"{copy.module.path}:{copy.node.lineno}" for copy in copies[1:4]) + ", ..." * (len(copies) > 4)
    message = f"{_what(copies)} ({repeated_lines(copies)} lines; also at {others}). {decline.message}"
    return site_of(copies[0]).decline(Decline(decline.reason, message))


def _what(copies: Sequence[Function]) -> str:
    return f"{len(copies)} copies of {copies[0].name}"


class _Candidate:
    """Copies whose bodies mean the same, and the first thing that has stood in their way."""

    def __init__(self, pool: Pool, copies: list[Function]) -> None:
        self._pool, self._project, self.copies = pool, pool.project, copies
        movable, _, self.decline = sift(copies, partial(move_concerns, pool.project))
        self.movable = group_by(movable, header_key, lambda method: meanings(pool.project, method, with_header=True))
        if len(movable) > 1 and not self.movable:
            self.decline = Decline("different-decorators", "Their decorators, defaults or annotations differ.")

    @property
    def is_open(self) -> bool:
        return self._pool.taken.isdisjoint(self.copies)

    def pull_up(self) -> Iterator[Proposal]:
        hierarchy = self._project.hierarchy
        for copies in (group for group in self.movable if repeated_lines(group) >= self._pool.min_lines):
            for base in shared_bases(self._project, [owner_of(copy) for copy in copies]):
                # Classes with a version of their own are unharmed, but a base should hold what most of them do.
                versions = sum(copies[0].name in heir.bindings for heir in hierarchy.descendants(base))
                merge = (
                    plan_move(self._pool, [copies], base, [best_documented(copies)])
                    if 3 * len(copies) >= 2 * versions
                    else None
                )
                if isinstance(merge, Merge):
                    yield propose_merge(self._pool, merge, "pull-up", _what(copies))
                    return

    def helper(self, *, in_crowded_base: bool) -> Iterator[Proposal]:
        pool, project, first = self._pool, self._project, self.copies[0]
        body = first.size - (first.node.lineno + first.sketch.offset - syntax.first_line(first.node))
        if not self.is_open or not is_test(project, first) or body < min(_SHORTEST_HELPER, pool.min_lines + 1):
            return
        if body < _SHORTEST_HELPER and self.movable == [self.copies]:
            return
        copies, doubts, decline = sift(self.copies, partial(_helper_concerns, pool))
        kept = best_documented(copies or self.copies)
        home = helpers.base_for(project, pool.homes, copies, kept) if len(copies) > 1 else decline
        if not isinstance(home, Home) or not home.base:
            self.decline = self.decline or (home if isinstance(home, Decline) else None)
            return
        is_crowded = _CROWDED * len(copies) < len(project.hierarchy.descendants(home.base))
        saved = (len(copies) - 1) * body - len(copies)
        if is_crowded != in_crowded_base or saved + 1 < pool.min_lines * (2 if is_crowded else 1):
            return
        name = helpers.helper_name(project, pool.homes, copies, [home.base])
        if not name:
            self.decline = Decline("no-good-name", f"Every name that would describe a helper in {home.name} is taken.")
            return
        pool.taken.update(copies)
        pool.homes.reserve(name)
        yield Proposal(
            site_of(copies[0]),
            "shared-helper",
            f"Share {_what(copies)} as {home.name}.{name}, {repeated_lines(copies)} lines",
            Operation(
                partial(helpers.write_helper, helpers.Helper(name, home, kept, copies)),
                (*paths_of(tuple(copies[1:])), *(home.module.path,)),
                concerns=tuple(dict.fromkeys(doubts)),
                remarks=tuple(home.remarks(project, [kept])),
            ),
            copies=tuple(copies),
        )


def _helper_concerns(pool: Pool, test: Function) -> Iterator[Concern]:
    yield from helpers.helper_concerns(pool.project, test)
    if Behavior.GIVEN in pool.project.decorators.behavior_on(test):
        yield Decline("under-given", f"{test.qualname} is under @given, which two classes may not share.")


def _new_mixins(pool: Pool, candidates: list[_Candidate], fewest_tests: int) -> Iterator[Proposal]:
    """One mixin for all that a set of classes shares."""
    by_classes: dict[tuple[Class, ...], list[tuple[_Candidate, list[Function]]]] = {}
    for candidate in (candidate for candidate in candidates if candidate.is_open):
        for group in (group for group in candidate.movable if not _is_wrapper(group[0])):
            owners = set(map(owner_of, group))
            topmost = [copy for copy in group if owners.isdisjoint(pool.project.hierarchy.lineage(owner_of(copy))[1:])]
            by_classes.setdefault(tuple(map(owner_of, topmost)), []).append((candidate, topmost))
    for users, found in by_classes.items():
        groups = sorted((group for _, group in found), key=lambda group: group[0].node.lineno)
        tests = [group for group in groups if is_test(pool.project, group[0])]
        if len(users) < 2 or (len(tests) < fewest_tests and fewest_tests > 1):
            continue
        result = _too_little(pool, groups, tests) or plan_move(pool, groups, None, list(map(best_documented, groups)))
        if isinstance(result, Merge):
            names = ", ".join(group[0].name for group in groups[:3]) + f" and {len(groups) - 3} more" * (
                len(groups) > 3
            )
            yield propose_merge(pool, result, "new-mixin", f"{len(users)} copies of {names}")
        elif fewest_tests == 1:
            for candidate, _ in found:
                candidate.decline = candidate.decline or result


def _is_wrapper(test: Function) -> bool:
    """What is left of a test whose body went to a helper."""
    call = syntax.call_in(test.body[0]) if len(test.body) == 1 else None
    return bool(
        call
        and syntax.last_name(call.func).startswith(("_test_", "_check_"))
        and test.name[4:] in syntax.last_name(call.func)
    )


def _too_little(pool: Pool, groups: list[list[Function]], tests: list[list[Function]]) -> Decline | None:
    """Set-up and builders move only along with tests, and a few one-line tests do not make a class."""
    if not tests:
        return Decline("not-worth-a-mixin", "No base can take it, and the classes share no test to make a mixin for.")
    is_enough = (
        sum(map(repeated_lines, groups)) >= pool.homes.mixin_lines
        and 2 * sum(map(repeated_lines, tests)) >= pool.homes.mixin_lines
        and sum(group[0].size for group in tests) >= 3 * pool.min_lines // 2
    )
    return (
        None
        if is_enough
        else Decline("not-worth-a-mixin", "No base can take it, and it is too little for a new mixin.")
    )
