"""After methods move, every class must find the same code under each name, and through each `super()`."""

import ast
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from itertools import filterfalse

from codemods.index import known, syntax
from codemods.index.definitions import is_test, owner_of, super_names
from codemods.index.hierarchy import OBJECT, Ancestor, linearize
from codemods.index.memo import remembered
from codemods.index.module import Class, External, Function
from codemods.index.order import shared_state
from codemods.index.project import Project
from codemods.model import Decline
from codemods.operations.operation import Concern, Doubt

_NEW_MIXIN = External("the new mixin")


class Move:
    """Each group of copies leaves its classes for `target`, or else for a new first base of each."""

    def __init__(
        self,
        groups: Mapping[str, Sequence[Function]],
        target: Class | None,
        *,
        members: Sequence[Class] = (),
        inherited: Function | None = None,
    ) -> None:
        """Each group comes under its new name. `members` get the mixin too. `inherited` is the target's own copy."""
        self.groups, self.target, self.inherited = groups, target, inherited
        self.new_names = {copy: name for name, group in groups.items() for copy in group}
        self.owners = dict.fromkeys([*members, *map(owner_of, self.new_names)])

    @cached_property
    def renamed(self) -> dict[Function, str]:
        return {copy: name for copy, name in self.new_names.items() if copy.name != name}

    def identity(self, member: object) -> object:
        """All copies of a group count as one."""
        if isinstance(member, Function) and (member in self.new_names or member is self.inherited):
            return self.groups[self.new_names.get(member, member.name)][0]
        return member


def affected(project: Project, move: Move) -> Sequence[Class]:
    """These classes may find something else afterwards."""
    descendants = project.hierarchy.descendants
    if move.target and not move.inherited:
        return descendants(move.target)
    if _is_plain_removal(project, move):
        return list(move.owners)
    return list(dict.fromkeys(heir for owner in move.owners for heir in descendants(owner)))


def _is_plain_removal(project: Project, move: Move) -> bool:
    """Below a class whose subclasses each have one base, a method that needs no `super()` is found as in that class."""
    if not move.inherited or super_names(move.inherited) or move.inherited.node.decorator_list:
        return False
    return all(has_one_line_of_descent(project, owner) for owner in move.owners)


@remembered
def has_one_line_of_descent(project: Project, cls: Class) -> bool:
    return all(heir is cls for heir in project.hierarchy.descendants_where(cls, _lacks_a_sole_base))


def _lacks_a_sole_base(cls: Class) -> bool:
    return len(cls.node.bases) != 1


def claims(project: Project, move: Move) -> dict[Hashable, object]:
    """Two moves that are each right may be wrong together, where they bear on one name in one class."""
    methods = [group[0] for group in move.groups.values()]
    names = {*move.groups, *(name for method in methods for name in super_names(method) or ())}
    names.update(copy.name for copy in move.renamed)
    has_test = any(is_test(project, method) for method in methods)
    keys: list[Hashable] = []
    for cls in affected(project, move):
        keys += [(cls, name) for name in names]
        if has_test and not project.hierarchy.may_be_test_case(cls):
            keys.append((cls, "the order of its tests"))
        if not move.target:
            keys.append((cls, "its bases"))
    return dict.fromkeys(keys, move)


def resolution_concerns(project: Project, move: Move) -> Iterator[Concern]:
    after = _After(project, move)
    if move.target and not move.inherited and (taken := move.groups.keys() & move.target.bindings.keys()):
        yield Decline("method-resolution", f"{move.target.name} has another {min(taken)} already.")
    disordered = None if move.target else _first_disordered(project, tuple(move.owners))
    for cls in affected(project, move):
        if cls is disordered:
            yield Decline("method-resolution", f"A new mixin would change the order of the bases of {cls.name}.")
        for name, group in move.groups.items():
            if move.renamed and any(copy in move.renamed for copy in group):
                yield from after.compare_renamed(cls, name)
            else:
                yield from after.compare(cls, group[0])
        is_run_in_source_order = project.suite.tests_of(cls) and not project.hierarchy.may_be_test_case(cls)
        if is_run_in_source_order and after.reorders(cls) and (state := shared_state(project, cls)):
            yield Doubt(f"pytest will run the tests in another order, and they share {state}; see that none minds.")


def can_take_mixin(project: Project, users: Sequence[Class]) -> bool:
    return not _first_disordered(project, tuple(users))


@remembered
def _first_disordered(project: Project, users: tuple[Class, ...]) -> Class | None:
    """A new mixin of the users would change the order of the bases of this class."""
    move = Move({}, None, members=users)
    return next(filterfalse(_After(project, move).keeps_order, affected(project, move)), None)


class _After:
    """This answers for the hierarchy as it would be after the move."""

    def __init__(self, project: Project, move: Move) -> None:
        self._project, self._move, self._hierarchy = project, move, project.hierarchy
        self._mros = _orders_with_a_mixin(project, frozenset(move.owners))

    def mro(self, cls: Class) -> list[Ancestor]:
        if self._move.target or self._move.owners.keys().isdisjoint(self._hierarchy.lineage(cls)):
            return self._hierarchy.mro(cls)
        if cls not in self._mros:
            bases = [base for base in self._hierarchy.bases(cls) if base != OBJECT]
            bases = [_NEW_MIXIN, *bases] if cls in self._move.owners else bases
            orders = [self.mro(base) if isinstance(base, Class) else self._hierarchy.order_of(base) for base in bases]
            self._mros[cls] = [cls, *linearize([*orders, bases])]
        return self._mros[cls]

    def keeps_order(self, cls: Class) -> bool:
        """A base that two parents share is moved behind both, which can carry others along or have no solution."""
        order = self.mro(cls)
        for parent in (self.mro(base) for base in self._hierarchy.bases(cls) if isinstance(base, Class)):
            inherited = set(parent)
            if [item for item in order if item in inherited] != parent:
                return False
        is_first = cls not in self._move.owners or order[1] is _NEW_MIXIN
        return is_first and [item for item in order if item is not _NEW_MIXIN] == self._hierarchy.mro(cls)

    def _own(self, ancestor: Ancestor, name: str, is_after: bool) -> object:
        move = self._move
        if is_after and ancestor is (move.target or _NEW_MIXIN) and name in move.groups:
            return move.groups[name][0]
        if isinstance(ancestor, External):
            return ancestor if ancestor is not _NEW_MIXIN and _may_define(ancestor, name) else None
        if name not in ancestor.bindings:
            return None
        member = ancestor.own(name)
        return None if is_after and member in move.new_names else move.identity(member)

    def _trace(self, order: Sequence[Ancestor], name: str, is_after: bool) -> list[object]:
        """The result holds what the name finds, and what each `super()` in that finds in turn."""
        found: list[object] = []
        wanted = {name}
        for ancestor in order:
            members = [(other, member) for other in sorted(wanted) if (member := self._own(ancestor, other, is_after))]
            # A base that cannot be resolved may not define the name after all.
            if isinstance(ancestor, Class) or ancestor is _NEW_MIXIN or not known.is_unresolved_base(ancestor.name):
                wanted.difference_update(other for other, _ in members)
            for other, member in members:
                found.append((other, member))
                further = super_names(member) if isinstance(member, Function) else frozenset()
                wanted.update({other} if further is None else further)
            if not wanted:
                break
        return found

    def compare(self, cls: Class, method: Function) -> Iterator[Concern]:
        name, old_order, new_order = method.name, self._hierarchy.mro(cls), self.mro(cls)
        old, new = self._trace(old_order, name, False), self._trace(new_order, name, True)
        if old != new and (old or not self._may_gain(cls, method)):
            yield Decline("method-resolution", f"{cls.name} would {'run another' if old else 'gain'} {name}.")
        for ancestor in self._hierarchy.lineage_where(cls, _super_callers):
            for caller in _super_callers(ancestor).get(name, ()):
                before, after = (order[order.index(ancestor) + 1 :] for order in (old_order, new_order))
                is_moved = caller in self._move.new_names or caller is self._move.inherited
                if not is_moved and self._trace(before, name, False) != self._trace(after, name, True):
                    message = f"`super().{name}` in {caller.qualname} would reach another method."
                    yield Decline("method-resolution", message)

    def compare_renamed(self, cls: Class, name: str) -> Iterator[Concern]:
        """A test that gets another name must be the only one of its old name, and of its new one."""
        move, hierarchy = self._move, self._hierarchy
        copies = [m for base in hierarchy.lineage(cls) for m in base.functions if move.new_names.get(m) == name]
        if not copies and not self._may_gain(cls, move.groups[name][0]):
            yield Decline("method-resolution", f"{cls.name} would gain {name}.")
        for spelling in {name, *(copy.name for copy in copies)}:
            if len(copies) > 1 or any(member not in copies for member in hierarchy.definitions(cls, spelling)):
                yield Decline("method-resolution", f"{cls.name} has another {spelling}.")
        if any(super_names(copy) for copy in copies):
            yield Decline("method-resolution", f"`super()` in {copies[0].qualname} needs its present name.")

    def _may_gain(self, cls: Class, method: Function) -> bool:
        """Only a base that never runs by itself may get a method that it did not have."""
        suite = self._project.suite
        runs_it = suite.would_collect(cls) if is_test(self._project, method) else bool(suite.tests_of(cls))
        return not runs_it and len(self._hierarchy.descendants(cls)) > 1

    def reorders(self, cls: Class) -> bool:
        return self._test_order(self._hierarchy.mro(cls), False) != self._test_order(self.mro(cls), True)

    def _test_order(self, order: Sequence[Ancestor], is_after: bool) -> list[str]:
        """pytest runs the tests of the most distant base first. A renamed test counts under its new name."""
        seen: set[str] = set()
        runs: list[list[str]] = []
        for ancestor in order:
            names = [name for name in getattr(ancestor, "bindings", ()) if self._own(ancestor, name, is_after)]
            if isinstance(ancestor, Class) and self._move.renamed:
                new_names = {m.name: self._move.renamed[m] for m in ancestor.functions if m in self._move.renamed}
                names = [new_names.get(name, name) for name in names]
            if is_after and ancestor == (self._move.target or _NEW_MIXIN):
                names = list(dict.fromkeys([*names, *self._move.groups]))
            runs.append([name for name in names if name not in seen and self._project.suite.is_test_name(name)])
            seen.update(names)
        return [name for run in reversed(runs) for name in run]


@remembered
def _orders_with_a_mixin(project: Project, users: frozenset[Class]) -> dict[Class, list[Ancestor]]:
    """`_After` fills this in. One family is tried with many choices of methods, which all give the same orders."""
    return {}


@cache
def _may_define(ancestor: External, name: str) -> bool:
    if ancestor.name in known.TEST_CASES:
        return name in known.UNITTEST_HOOKS or known.is_of_test_case(name)
    return not ancestor.name.startswith(("abc.", "typing.")) and not name.startswith(("test", "_test"))


@remembered
def _super_callers(cls: Class) -> Mapping[str, list[Function]]:
    callers: dict[str, list[Function]] = {}
    for method in cls.functions:
        names = super_names(method)
        if names is None:
            names = frozenset(syntax.last_name(node) for node in method.nodes if isinstance(node, ast.Attribute))
        for name in names:
            callers.setdefault(name, []).append(method)
    return callers


def shared_bases(project: Project, classes: Sequence[Class]) -> list[Class]:
    """All the classes have these bases in test code. The nearest comes first, and of unrelated ones the most used."""
    hierarchy = project.hierarchy
    common = set.intersection(*(set(hierarchy.lineage(cls)[1:]) for cls in classes))
    bases = [
        base for base in hierarchy.lineage(classes[0]) if base in common and project.suite.is_test_code(base.module)
    ]
    depth = {base: sum(base in hierarchy.lineage(other)[1:] for other in bases) for base in bases}
    return sorted(bases, key=lambda base: (depth[base], -len(hierarchy.descendants(base))))
