"""This works out how much of what some classes share can move, and where to."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from codemods.api.findings import Proposal
from codemods.clones.template import Template
from codemods.index.definitions import owner_of
from codemods.index.module import Class
from codemods.model import Decline
from codemods.operations.add_attribute import borrowed_concerns
from codemods.operations.method_resolution import Move, shared_bases
from codemods.operations.movable_method import method_concerns, owner_concerns
from codemods.operations.move_method import move_concerns, renaming_concerns
from codemods.operations.operation import Concern, first_decline
from codemods.transforms.merge_classes import taste
from codemods.transforms.merge_classes.doubts import doubtful_methods
from codemods.transforms.merge_classes.family import Family, family_of, staying_in
from codemods.transforms.merge_classes.merge import Merge, find_home, prepare
from codemods.transforms.merge_classes.pool import Pool
from codemods.transforms.merge_classes.proposal import operation_of, propose

TOO_LITTLE = Decline("not-worth-a-mixin", "No base can take it, and it is too little for a new mixin.")


def is_worth_a_mixin(pool: Pool, family: Family) -> bool:
    """A class is more for a reader to learn than a method, and a few short lines do not make one."""
    tests = family.count_tests(pool)
    everything = sum(method.size for cls in family.members for method in cls.functions)
    is_incidental = tests < 3 and sum(copy.size for copy in family.copies) < everything / 3
    if is_incidental and family.saving < 4 * pool.min_lines:
        return False
    lines_for_one_test = pool.min_lines if len(family.methods) > 1 else 3 * pool.min_lines // 2
    has_substance = tests > 1 or (tests == 1 and family.size >= lines_for_one_test)
    return has_substance and family.saving >= max(2 * pool.min_lines - 2, 1)


def is_worth_moving_up(pool: Pool, family: Family) -> bool:
    return family.saving >= pool.min_lines


@dataclass
class Attempt:
    """The methods are to go to `target`, or else to a new mixin."""

    pool: Pool
    members: Sequence[Class]
    target: Class | None
    is_worth: Callable[[Pool, Family], bool]
    on_demand: bool = False
    mixin: str = ""  # The user has chosen this name.
    left: dict[str, Decline] = field(default_factory=dict)  # These methods cannot go, each for its reason.

    def run(self) -> tuple[Merge, Proposal] | Decline:
        """A method that cannot move is left, for as long as the rest is worth a change."""
        pool = self.pool
        while len(members := self._movable_members()) > 1:
            family = family_of(pool, members, self.left, on_demand=self.on_demand)
            if not family.methods or not self.is_worth(pool, family):
                break
            if self._decline_copies(family):
                continue
            result = self._build(family)
            if not isinstance(result, Decline):
                return result
            count = len(self.left)
            for name in family.methods:
                if obstacle := self._obstacle(family, name):
                    self.left[name] = obstacle
            if len(self.left) == count:
                return result
        declines = (pool.declined[m] for cls in self.members for m in cls.functions if m in pool.declined)
        return next(iter(self.left.values()), None) or next(declines, TOO_LITTLE)

    def _movable_members(self) -> list[Class]:
        return [cls for cls in self.members if any(map(self.pool.is_open, cls.functions))]

    def _decline_copies(self, family: Family) -> bool:
        """The answer is yes if some copy can go nowhere. It stays, as an override."""
        pool, project = self.pool, self.pool.project
        count = len(pool.declined)
        for copy in family.copies:
            if decline := first_decline([*owner_concerns(project, owner_of(copy)), *method_concerns(project, copy)]):
                pool.declined[copy] = decline
        return len(pool.declined) > count

    def _build(self, family: Family) -> tuple[Merge, Proposal] | Decline:
        home = find_home(self.pool, family, self.target, self.mixin)
        merge = home if isinstance(home, Decline) else prepare(self.pool, family, home, on_demand=self.on_demand)
        if isinstance(merge, Decline):
            return merge
        operation = operation_of(self.pool, merge)
        return operation.decline or (merge, propose(self.pool, merge, operation))

    def _obstacle(self, family: Family, name: str) -> Decline | None:
        """The result says why this one method cannot go."""
        template = family.methods[name]
        home = find_home(self.pool, Family(family.members, {name: template}), self.target, self.mixin)
        homeless = home if isinstance(home, Decline) and home.reason == "no-home" else None
        if homeless and self.left and not self.on_demand:  # Only the first reason is shown, so any will do here.
            return homeless
        return first_decline(self._concerns(family, name, template)) or homeless

    def _concerns(self, family: Family, name: str, template: Template) -> Iterator[Concern]:
        project = self.pool.project
        move = Move({name: template.copies}, self.target, members=() if self.target else family.members)
        yield from move_concerns(project, move, staying_in([template]))
        yield from renaming_concerns(project, move)
        for copy in template.copies if template.holes else ():
            yield from borrowed_concerns(project, copy)

    def safe_part(self, merge: Merge) -> tuple[Merge, Proposal] | None:
        """Where a few methods bring all the doubts, the others can go first. Those few can follow under --unsafe."""
        family, doubtful = merge.family, doubtful_methods(self.pool.project, merge)
        if not doubtful:
            return None
        left = self.left | dict.fromkeys(doubtful, TOO_LITTLE)
        result = Attempt(self.pool, family.members, self.target, self.is_worth, left=left).run()
        if isinstance(result, Decline) or result[1].operation.doubts or result[0].family.saving < family.saving / 2:
            return None
        return result


def own_bases(pool: Pool, members: Sequence[Class]) -> list[Class]:
    """These bases serve the members alone, and so can take whatever those share."""
    bases = shared_bases(pool.project, members)
    return [base for base in bases if pool.may_rewrite(base) and taste.is_for_all(pool.project, base, members)]


def plan_family(pool: Pool, members: Sequence[Class]) -> tuple[Merge, Proposal] | Decline:
    """A base that the family has is better than a new mixin, unless it can take much less."""
    attempts = [Attempt(pool, members, base, is_worth_moving_up) for base in own_bases(pool, members)[:2]]
    attempts.append(Attempt(pool, members, None, is_worth_a_mixin))
    best: tuple[Attempt, Merge, Proposal] | None = None
    declines = []
    for attempt in attempts:
        result = attempt.run()
        if isinstance(result, Decline):
            declines.append(result)
            continue
        if not best or best[1].family.saving < result[0].family.saving / 2:
            best = attempt, *result
        if not attempt.left:
            break
    if not best:
        return declines[-1]
    attempt, merge, proposal = best
    return (attempt.safe_part(merge) if proposal.operation.doubts else None) or (merge, proposal)
