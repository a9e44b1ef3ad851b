"""What every class would find after methods move: the same as now, or the move is wrong."""

import ast
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

from codemods.index import known, syntax
from codemods.index.definitions import is_test, owner_of, super_names
from codemods.index.hierarchy import Ancestor, linearize
from codemods.index.memo import remembered
from codemods.index.module import Class, External, Function
from codemods.index.project import Project
from codemods.model import Decline
from codemods.operations.operation import Concern, Doubt

NEW_MIXIN = External("the new mixin")


@dataclass
class Move:
    """Each group of copies leaves its classes for `target`, or for a new first base of each."""

    groups: Sequence[Sequence[Function]]
    target: Class | None
    kept: Function | None = None  # the definition that `target` has already
    _group_of: dict[Function, Sequence[Function]] = field(init=False)

    def __post_init__(self) -> None:
        self._group_of = {copy: group for group in self.groups for copy in (*group, self.kept) if copy}
        self.leaving = {copy for group in self.groups for copy in group}
        self.owners = dict.fromkeys(owner_of(copy) for group in self.groups for copy in group)
        self.by_name = {group[0].name: group[0] for group in self.groups}

    def identity(self, member: object) -> object:
        """All copies of a group count as one."""
        group = self._group_of.get(member) if isinstance(member, Function) else None
        return group[0] if group else member


def affected(project: Project, move: Move) -> list[Class]:
    roots = [*move.owners, *([move.target] if move.target and not move.kept else [])]
    return list(dict.fromkeys(heir for root in roots for heir in project.hierarchy.descendants(root)))


def claims(project: Project, move: Move) -> Iterator[Hashable]:
    """Two moves that are each right may be wrong together, where they bear on one name in one class."""
    names = {*move.by_name, *(name for method in move.by_name.values() for name in super_names(method) or ())}
    for cls in affected(project, move):
        yield from ((cls, name) for name in names)
        if not project.hierarchy.may_be_test_case(cls) and any(is_test(project, m) for m in move.by_name.values()):
            yield cls, "the order of its tests"
    if not move.target:
        for cls in affected(project, move):
            if (len(cls.node.bases) > 1 and cls not in move.owners) or not cls.node.bases:
                yield cls, "its bases"


def resolution_concerns(project: Project, move: Move) -> Iterator[Concern]:
    after = _After(project, move)
    for cls in affected(project, move):
        if not move.target and not after.keeps_order(cls):
            yield Decline("method-resolution", f"A new mixin would change the order of the bases of {cls.name}.")
        for method in move.by_name.values():
            yield from after.compare(cls, method)
        if project.suite.tests_of(cls) and not project.hierarchy.may_be_test_case(cls) and after.reorders(cls):
            yield Doubt("pytest will run the tests in another order; see that none depends on the one before it.")


def can_take_mixin(project: Project, users: Sequence[Class]) -> bool:
    move = Move([], None)
    move.owners = dict.fromkeys(users)
    return all(map(_After(project, move).keeps_order, affected(project, move)))


class _After:
    def __init__(self, project: Project, move: Move) -> None:
        self._project, self._move, self._hierarchy = project, move, project.hierarchy
        self._mros: dict[Class, list[Ancestor]] = {}

    def mro(self, cls: Class) -> list[Ancestor]:
        if self._move.target:
            return self._hierarchy.mro(cls)
        if cls not in self._mros:
            bases = [base for base in self._hierarchy.bases(cls) if base != External("builtins.object")]
            bases = [NEW_MIXIN, *bases] if cls in self._move.owners else bases
            orders = [self.mro(base) if isinstance(base, Class) else self._hierarchy.order_of(base) for base in bases]
            self._mros[cls] = [cls, *linearize([*orders, bases])]
        return self._mros[cls]

    def keeps_order(self, cls: Class) -> bool:
        """A base that two parents share is moved behind both, which can carry others along or have no solution."""
        order = self.mro(cls)
        parents = [self.mro(base) for base in self._hierarchy.bases(cls) if isinstance(base, Class)]
        is_solved = all([item for item in order if item in parent] == parent for parent in parents)
        is_first = cls not in self._move.owners or order[1] is NEW_MIXIN
        return is_solved and is_first and [item for item in order if item is not NEW_MIXIN] == self._hierarchy.mro(cls)

    def _own(self, ancestor: Ancestor, name: str, is_after: bool) -> object:
        move = self._move
        if is_after and ancestor is (move.target or NEW_MIXIN) and name in move.by_name:
            return move.by_name[name]
        if isinstance(ancestor, External):
            return ancestor if ancestor is not NEW_MIXIN and _may_define(ancestor, name) else None
        if name not in ancestor.bindings:
            return None
        member = ancestor.own(name)
        return None if is_after and member in move.leaving else move.identity(member)

    def _trace(self, order: Sequence[Ancestor], name: str, is_after: bool) -> Hashable:
        """What the name finds, with what each `super()` in that finds in turn."""
        for index, ancestor in enumerate(order):
            if member := self._own(ancestor, name, is_after):
                rest = order[index + 1 :]
                if isinstance(member, External) and _is_unresolved(member):  # it may not define the name after all
                    return member, self._trace(rest, name, is_after)
                further = super_names(member) if isinstance(member, Function) else frozenset()
                return member, *(
                    self._trace(rest, other, is_after) for other in sorted({name} if further is None else further)
                )
        return None

    def compare(self, cls: Class, method: Function) -> Iterator[Concern]:
        name, old_order, new_order = method.name, self._hierarchy.mro(cls), self.mro(cls)
        old, new = self._trace(old_order, name, False), self._trace(new_order, name, True)
        if old != new and not (old is None and self._may_gain(cls, method)):
            what = "would gain" if old is None else "would run another"
            yield Decline("method-resolution", f"{cls.name} {what} {name}.")
        for ancestor in self._hierarchy.lineage(cls):
            for caller in _super_callers(ancestor).get(name, ()):
                starts = [order[order.index(ancestor) + 1 :] for order in (old_order, new_order)]
                is_moved = caller in self._move.leaving or caller is self._move.kept
                if not is_moved and self._trace(starts[0], name, False) != self._trace(starts[1], name, True):
                    yield Decline(
                        "method-resolution", f"`super().{name}` in {caller.qualname} would reach another method."
                    )

    def _may_gain(self, cls: Class, method: Function) -> bool:
        """Only a base that never runs by itself may get a method that it did not have."""
        suite = self._project.suite
        runs_it = suite.would_collect(cls) if is_test(self._project, method) else bool(suite.tests_of(cls))
        return not runs_it and len(self._hierarchy.descendants(cls)) > 1

    def reorders(self, cls: Class) -> bool:
        return self._test_order(self._hierarchy.mro(cls), False) != self._test_order(self.mro(cls), True)

    def _test_order(self, order: Sequence[Ancestor], is_after: bool) -> list[str]:
        seen: set[str] = set()
        runs: list[list[str]] = []
        for ancestor in order:
            names = [name for name in getattr(ancestor, "bindings", ()) if self._own(ancestor, name, is_after)]
            if is_after and ancestor == (self._move.target or NEW_MIXIN):
                names = list(dict.fromkeys([*names, *self._move.by_name]))
            runs.append([name for name in names if name not in seen and self._project.suite.is_test_name(name)])
            seen.update(names)
        return [name for run in reversed(runs) for name in run]


def _is_unresolved(ancestor: External) -> bool:
    return ancestor.name not in known.TEST_CASES and not known.is_standard(ancestor.name)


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
        for name in (
            {syntax.last_name(n) for n in method.nodes if isinstance(n, ast.Attribute)} if names is None else names
        ):
            callers.setdefault(name, []).append(method)
    return callers


@remembered
def is_only_a_base(project: Project, cls: Class) -> bool:
    """Whether every class that inherits from it is one that we see."""
    for mention in project.uses.mentions(cls.name, cls.module):
        parent, scope = mention.parents[0] if mention.parents else None, mention.scope
        is_base = isinstance(parent, ast.ClassDef) and mention.node in parent.bases
        if isinstance(mention.node, ast.Name | ast.Attribute) and project.names.resolve(scope, mention.node) is cls:
            is_seen_base = is_base and not isinstance(scope, Function) and project.files.is_parsed(scope.module.path)
            if not is_seen_base and not isinstance(parent, ast.Attribute) and not _is_super_argument(parent):
                return False
    return not project.files.unreadable_with(cls.name)


def _is_super_argument(parent: ast.AST | None) -> bool:
    return isinstance(parent, ast.Call) and syntax.last_name(parent.func) in ("super", "isinstance", "issubclass")


def shared_bases(project: Project, classes: Sequence[Class]) -> list[Class]:
    """The bases in test code that all have, nearest first; of unrelated mixins, the most used first."""
    hierarchy = project.hierarchy
    common = set.intersection(*(set(hierarchy.lineage(cls)[1:]) for cls in classes))
    bases = [
        base for base in hierarchy.lineage(classes[0]) if base in common and project.suite.is_test_code(base.module)
    ]
    depth = {base: sum(base in hierarchy.lineage(other)[1:] for other in bases) for base in bases}
    return sorted(bases, key=lambda base: (depth[base], -len(hierarchy.descendants(base))))
