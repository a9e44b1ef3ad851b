"""This module finds bases, descendants and the method resolution order."""

import ast
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import TypeVarTuple

from codemods.index import known, syntax
from codemods.index.memo import Memo, remembered
from codemods.index.module import Class, External, Function, Import, Variable
from codemods.index.names import Names
from codemods.index.receivers import receiver_kind

Ancestor = Class | External
Member = Function | Class | Variable | Import
Given = TypeVarTuple("Given")
OBJECT = External("builtins.object")


class Hierarchy:
    """A base that cannot be resolved stands in an MRO as `External`, under its spelling."""

    def __init__(self, names: Names, classes: Iterable[Class]) -> None:
        self._names = names
        self.memo = Memo()
        self._chosen: dict[object, dict[Class, list[Class]]] = {}
        self._bases: dict[Class, list[Ancestor]] = {}
        self._mros: dict[Class, list[Ancestor]] = {}
        self._lineages: dict[Class, list[Class]] = {}
        self._descendants: dict[Class, list[Class]] = defaultdict(list)
        self._externals: dict[Class, list[str]] = {}
        self._families: dict[Class, list[Class]] = {}
        self._sole_parents: dict[Class, Class | None] = {}
        self._dispatched: dict[tuple[Class, str, bool], list[Member]] = {}
        for cls in classes:
            for ancestor in self.lineage(cls):
                self._descendants[ancestor].append(cls)

    def bases(self, cls: Class) -> list[Ancestor]:
        if cls not in self._bases:
            self._bases[cls] = [self._base(cls, node) for node in cls.node.bases]
        return self._bases[cls]

    def _base(self, cls: Class, node: ast.expr) -> Ancestor:
        symbol = self._names.resolve(cls.outer, node.value if isinstance(node, ast.Subscript) else node)
        if isinstance(symbol, Class | External) and symbol is not cls:
            return symbol
        return External(syntax.dotted(syntax.callee(node)) or "a computed base")

    def mro(self, cls: Class) -> list[Ancestor]:
        if cls not in self._mros:
            self._mros[cls] = [cls]  # This ends cycles.
            bases = [base for base in self.bases(cls) if base != OBJECT]
            self._mros[cls] = [cls, *linearize([*map(self.order_of, bases), bases])]
        return self._mros[cls]

    def order_of(self, base: Ancestor) -> list[Ancestor]:
        if isinstance(base, Class):
            return self.mro(base)
        return [base, External(known.TEST_CASE)] if base.name in known.TEST_CASES - {known.TEST_CASE} else [base]

    def lineage(self, cls: Class) -> list[Class]:
        """The result holds the class and its ancestors in the root, in MRO order."""
        if cls not in self._lineages:
            if (parent := self.sole_parent(cls)) and parent in self._lineages:
                self._lineages[cls] = [cls, *self._lineages[parent]]
            else:
                self._lineages[cls] = [ancestor for ancestor in self.mro(cls) if isinstance(ancestor, Class)]
        return self._lineages[cls]

    def lineage_where(self, cls: Class, holds: Callable[[Class], object]) -> list[Class]:
        """The result holds those of the lineage for which the function is true. It is kept, so pass no lambda."""
        chosen = self._chosen.setdefault(holds, {})
        if cls not in chosen:
            if (parent := self.sole_parent(cls)) and parent in chosen:
                chosen[cls] = [cls, *chosen[parent]] if holds(cls) else chosen[parent]
            else:
                chosen[cls] = list(filter(holds, self.lineage(cls)))
        return chosen[cls]

    def descendants(self, cls: Class) -> list[Class]:
        """The class itself is among them."""
        return self._descendants.get(cls) or [cls]

    def family(self, cls: Class) -> list[Class]:
        """The result holds every class whose methods can run on the same `self` as this one's."""
        if cls not in self._families:
            found: dict[Class, None] = {}
            for heir in self.descendants(cls):
                found.update(dict.fromkeys([heir] if self.sole_parent(heir) in found else self.lineage(heir)))
            self._families[cls] = list(found)
        return self._families[cls]

    def descendants_where(self, cls: Class, holds: Callable[[*Given, Class], object], *given: *Given) -> list[Class]:
        """This is like `lineage_where`. The function gets the `given` arguments before each class."""
        return self._where(self.descendants, cls, holds, *given)

    def family_where(self, cls: Class, holds: Callable[[*Given, Class], object], *given: *Given) -> list[Class]:
        """This is like `descendants_where`."""
        return self._where(self.family, cls, holds, *given)

    def _where(
        self,
        relatives: Callable[[Class], list[Class]],
        cls: Class,
        holds: Callable[[*Given, Class], object],
        *given: *Given,
    ) -> list[Class]:
        """A class's relatives are among those of its parent. If the parent has none to show, neither has the class."""
        chosen = self._chosen.setdefault((relatives, holds, given), {})
        if cls not in chosen:
            has_none = (parent := self.sole_parent(cls)) and cls in self._descendants and chosen.get(parent) == []
            chosen[cls] = [] if has_none else [relative for relative in relatives(cls) if holds(*given, relative)]
        return chosen[cls]

    def sole_parent(self, cls: Class) -> Class | None:
        """The class's MRO is itself and then that of the result, so a long chain need not be walked again."""
        if cls not in self._sole_parents:
            order, bases = self.mro(cls), self.bases(cls)
            parent = bases[0] if len(bases) == 1 and isinstance(bases[0], Class) else None
            self._sole_parents[cls] = parent if parent and len(self.mro(parent)) == len(order) - 1 else None
        return self._sole_parents[cls]

    def externals(self, cls: Class) -> list[str]:
        if cls not in self._externals:
            if (parent := self.sole_parent(cls)) and parent in self._externals:
                self._externals[cls] = self._externals[parent]
            else:
                self._externals[cls] = [ancestor.name for ancestor in self.mro(cls) if isinstance(ancestor, External)]
        return self._externals[cls]

    @remembered
    def unresolved_bases(self, cls: Class) -> list[str]:
        return [name for name in self.externals(cls) if known.is_unresolved_base(name)]

    def is_test_case(self, cls: Class) -> bool:
        return known.TEST_CASE in self.externals(cls)

    def may_be_test_case(self, cls: Class) -> bool:
        return self.is_test_case(cls) or any("Test" in name for name in self.unresolved_bases(cls))

    def definitions(self, cls: Class, name: str) -> Iterator[Member]:
        """The result is what `cls.name` finds, and then what that hides."""
        return filter(None, (ancestor.own(name) for ancestor in self.lineage(cls)))

    def find(self, cls: Class, name: str, after: Class | None = None) -> Member | None:
        """The result is what `cls.name` finds. With `after`, it is what `super()` finds there."""
        lineage = self.lineage(cls)
        for ancestor in lineage[lineage.index(after) + 1 :] if after else lineage:
            if name in ancestor.bindings and (member := ancestor.own(name)):
                return member
        return None

    def dispatch(self, cls: Class, name: str, *, through_super: bool = False) -> list[Member]:
        """The result holds all that `self.name` or `super().name` can be, in a method of this class."""
        if name not in self._member_names and cls in self._descendants:
            return []
        if (key := (cls, name, through_super)) not in self._dispatched:
            found: dict[Class | None, Member | None] = {}
            for heir in self.descendants(cls):
                if (parent := self.sole_parent(heir)) in found and (through_super or name not in heir.bindings):
                    found[heir] = found[parent]
                else:
                    found[heir] = self.find(heir, name, cls if through_super else None)
            self._dispatched[key] = list(dict.fromkeys(filter(None, found.values())))
        return self._dispatched[key]

    @cached_property
    def _member_names(self) -> set[str]:
        return set[str]().union(*(cls.bindings for cls in self._descendants))

    def dispatch_on_self(self, method: Function, node: ast.AST) -> list[Member] | None:
        """This is `dispatch` for a node in the method. The result is None unless it is `self.x` or `super().x`."""
        if isinstance(node, ast.Attribute) and method.owner and (kind := receiver_kind(method, node.value)):
            return self.dispatch(method.owner, node.attr, through_super=kind == "super")
        return None


def linearize(orders: list[list[Ancestor]]) -> list[Ancestor]:
    """This is Python's C3 order. Where Python would refuse the bases, the first head wins."""
    if len(orders) == 2:
        return orders[0]
    merged: list[Ancestor] = []
    while orders := [order for order in orders if order]:
        heads = (order[0] for order in orders)
        head = next((h for h in heads if not any(h in order[1:] for order in orders)), orders[0][0])
        merged.append(head)
        orders = [[ancestor for ancestor in order if ancestor != head] for order in orders]
    return merged
