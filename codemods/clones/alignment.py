"""Copies are walked side by side, to find the smallest expressions in which they differ."""

import ast
import re
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from codemods.clones.fingerprint import local_names, name_may_differ, renamable_locals, value_key
from codemods.clones.template import Hole, Template, is_literal
from codemods.index import syntax
from codemods.index.attribute_name import AttributeName
from codemods.index.definitions import own_class_in_super
from codemods.index.memo import by_text, remembered
from codemods.index.module import Function

Column = Sequence[ast.expr]  # It holds the expression at one place in each copy.
_NEVER_HOLES = (ast.Starred, ast.Slice, ast.FormattedValue)
# These would do something else in a method of their own.
_TIED_TO_THEIR_FUNCTION = (ast.Await, ast.Yield, ast.YieldFrom, ast.NamedExpr)
_READ_THE_FRAME = frozenset(["super", "locals", "vars", "eval", "exec", "dir", "globals"])
_WORD = re.compile(r"\w+")
_MOST_HOLES = 10
_MOST_HOLES_IN_A_CALL = 2


def align(
    copies: Sequence[Function],
    meaning: Callable[[Function, str], Hashable],
    may_be_hole: Callable[[Column], bool],
) -> Template | None:
    """The result is None where the copies differ in more than expressions. They must have the same parameters.

    A global differs if its `meaning` does. Where `may_be_hole` says no, the expression around is tried instead.
    """
    if len({len(_spellings(copy)) for copy in copies}) > 1:
        return None
    aligner = _Aligner(copies, meaning, may_be_hole)
    holes: dict[Hashable, list[Column]] = {}
    for index in range(len(copies[0].body)):
        if (columns := aligner.statement(index)) is None:
            return None
        for column in columns:
            holes.setdefault(tuple(map(value_key, column)), []).append(column)
        if len(holes) > _MOST_HOLES:
            return None
    return Template(tuple(copies), tuple(Hole(tuple(zip(*same, strict=True))) for same in holes.values()))


@remembered
def locals_in(function: Function, node: ast.expr) -> list[str]:
    """The expression reads these locals, in this order. `self` is not one of them."""
    if isinstance(node, ast.Constant):
        return []
    wanted = (syntax.free_names(node) & local_names(function)) - {function.receiver}
    if not wanted:
        return []
    names = sorted((part for part in syntax.walk(node) if isinstance(part, ast.Name)), key=syntax.position)
    return list(dict.fromkeys(name.id for name in names if name.id in wanted))


def numbered_locals(function: Function) -> dict[str, str]:
    """Each local has a key, which is the same for the local that plays its part in a copy."""
    return _numbered_locals(function, renamable_locals(function))


@by_text
def _numbered_locals(function: Function, renamable: frozenset[str]) -> dict[str, str]:
    stored = sorted(
        (n for n in function.name_nodes if n.id in renamable and type(n.ctx) is ast.Store), key=syntax.position
    )
    keys = {name: name for name in local_names(function)}
    keys.update({name: f"#{number}" for number, name in enumerate(dict.fromkeys(node.id for node in stored))})
    return keys | ({function.receiver: "#self"} if function.receiver else {})


@by_text
def _spellings(function: Function) -> list[tuple[str, int]]:
    """Each statement of the body has its lines here, and the column at which it starts."""
    lines = function.module.source.text_of_lines
    return [(lines(syntax.first_line(node), syntax.last_line(node)), node.col_offset) for node in function.body]


@by_text
def _names_in(function: Function, index: int) -> tuple[str, ...]:
    """The result holds the names in that statement of the body."""
    return tuple({node.id: None for node in syntax.walk(function.body[index]) if type(node) is ast.Name})


class _Aligner:
    """Each method returns the columns that differ, or None if the nodes differ in a way that no hole inside covers."""

    def __init__(
        self,
        copies: Sequence[Function],
        meaning: Callable[[Function, str], Hashable],
        may_be_hole: Callable[[Column], bool],
    ) -> None:
        self._copies, self._meaning, self._may_be_hole = copies, meaning, may_be_hole
        self._locals = [numbered_locals(copy) for copy in copies]
        self._alike: dict[tuple[str, ...], bool] = {}
        self._own_classes = {node for copy in copies for node in own_class_in_super(copy)}

    def statement(self, index: int) -> list[Column] | None:
        """Most statements are spelled alike in all copies, and then only the meanings of their names can differ."""
        if len({_spellings(copy)[index] for copy in self._copies}) == 1:
            names = _names_in(self._copies[0], index)
            if all(self._mean_the_same((name,) * len(self._copies)) for name in names):
                return []
        return self._fields([copy.body[index] for copy in self._copies], is_rigid=False)

    def _mean_the_same(self, names: tuple[str, ...]) -> bool:
        if names not in self._alike:
            keys = {
                own.get(name) or (name, self._meaning(copy, name))
                for name, own, copy in zip(names, self._locals, self._copies, strict=True)
            }
            self._alike[names] = len(keys) == 1
        return self._alike[names]

    def _lists(self, lists: Sequence[Sequence[object]], is_rigid: bool) -> list[Column] | None:
        if len(set(map(len, lists))) > 1:
            return None
        found: list[Column] = []
        for items in zip(*lists, strict=True):
            columns = self._any(items, is_rigid)
            if columns is None:
                return None
            found += columns
        return found

    def _any(self, items: Sequence[Any], is_rigid: bool) -> list[Column] | None:
        """The items are one field of each copy, so they are of one sort, unless an optional one is None."""
        if type(items[0]) is list:
            return self._lists(items, is_rigid)
        if isinstance(items[0], ast.expr):
            return None if None in items else self._expression(items, is_rigid)
        if isinstance(items[0], ast.AST):
            return self._fields(items, is_rigid)
        return [] if len(set(map(repr, items))) == 1 else None

    def _fields(self, nodes: Sequence[ast.AST], is_rigid: bool) -> list[Column] | None:
        first = nodes[0]
        if len(set(map(type, nodes))) > 1:
            return None
        found: list[Column] = []
        for name in first._fields:
            if name not in syntax.IGNORED_FIELDS:
                is_fixed = is_rigid or isinstance(first, ast.pattern) or name in ("annotation", "returns")
                columns = self._any([getattr(node, name, None) for node in nodes], is_fixed)
                if columns is None:
                    return None
                found += columns
        return found

    def _expression(self, nodes: Column, is_rigid: bool) -> list[Column] | None:
        inner = self._inside(nodes, is_rigid)
        if inner == [] or is_rigid:
            return inner
        if (inner is None or self._is_one_value(nodes, inner)) and self._can_be_hole(nodes):
            return [nodes]
        return inner

    def _inside(self, nodes: Column, is_rigid: bool) -> list[Column] | None:
        names = [node.id for node in nodes if type(node) is ast.Name]
        if len(names) == len(nodes):
            return [] if self._mean_the_same(tuple(names)) else None
        if self._own_classes and all(map(self._is_plain_super, nodes)):
            return []
        attributes = [node for node in nodes if type(node) is ast.Attribute]
        if len(attributes) == len(nodes) and len({node.attr for node in attributes}) > 1:
            return None if is_rigid else self._attribute_names(attributes)
        return self._fields(nodes, is_rigid)

    def _is_plain_super(self, node: ast.expr) -> bool:
        if not isinstance(node, ast.Call) or syntax.dotted(node.func) != "super":
            return False
        return not node.args or node.args[0] in self._own_classes

    def _attribute_names(self, nodes: Sequence[ast.Attribute]) -> list[Column] | None:
        """A dotted global is a value as a whole, where it can be. Otherwise only the last name differs."""
        root = (syntax.dotted(nodes[0]) or "").partition(".")[0]
        if not all(map(name_may_differ, self._copies, nodes)):
            return None
        if root and root not in self._locals[0] and (self._can_be_hole(nodes) or self._is_assigned_call(nodes[0])):
            return None
        inner = self._expression([node.value for node in nodes], False)
        names = [AttributeName.of(node) for node in nodes]
        return [names] if inner == [] and self._may_be_hole(names) else None

    def _is_assigned_call(self, function: ast.expr) -> bool:
        """A call that builds something reads better as a whole than through `getattr`."""
        parents = self._copies[0].parents
        call = parents.get(function)
        return isinstance(call, ast.Call) and isinstance(parents.get(call), ast.Assign | ast.withitem)

    def _is_one_value(self, nodes: Column, inner: list[Column]) -> bool:
        """A reader takes a literal as a whole, and a call too if much of it differs."""
        count = len({tuple(map(value_key, column)) for column in inner})
        if isinstance(nodes[0], ast.Call):
            return count > _MOST_HOLES_IN_A_CALL
        if isinstance(nodes[0], ast.Dict):
            return count > 1 and all(map(is_literal, nodes))
        is_display = isinstance(nodes[0], ast.List | ast.Tuple | ast.Set) and all(map(is_literal, nodes))
        return is_display or not syntax.names_read(nodes[0])

    def _can_be_hole(self, nodes: Column) -> bool:
        return all(map(_fits_a_hole, self._copies, nodes)) and self._may_be_hole(nodes)


@remembered
def _fits_a_hole(copy: Function, node: ast.expr) -> bool:
    if isinstance(node, _NEVER_HOLES) or type(getattr(node, "ctx", None)) in (ast.Store, ast.Del):
        return False
    parent = copy.parents.get(node)
    # The tuple in `a[:, 1]` can stand nowhere else, and the generator in `sum(x for ...)` holds the call's brackets.
    has_slices = isinstance(node, ast.Tuple) and ast.Slice in map(type, node.elts)
    if has_slices or (isinstance(node, ast.GeneratorExp) and isinstance(parent, ast.Call)):
        return False
    is_whole_check = isinstance(parent, ast.Assert) and node is parent.test
    is_in_string = isinstance(parent, ast.JoinedStr | ast.FormattedValue)
    is_piece_of_text = is_in_string and isinstance(node, ast.Constant | ast.JoinedStr)
    if isinstance(parent, ast.Expr | ast.Await) or is_whole_check or is_piece_of_text:
        return False
    return _can_stand_alone(copy, node)


def _can_stand_alone(copy: Function, node: ast.expr) -> bool:
    """The expression gives the same in a method that is passed its locals."""
    if isinstance(node, ast.Constant):
        return True
    own = local_names(copy)
    for part in syntax.walk(node):
        if isinstance(part, _TIED_TO_THEIR_FUNCTION) or (isinstance(part, ast.Name) and part.id in _READ_THE_FRAME):
            return False
        if isinstance(part, ast.comprehension) and part.is_async:
            return False
        if isinstance(part, ast.Attribute) and part.attr.startswith("assert"):
            return False
        if isinstance(part, ast.Lambda | ast.GeneratorExp) and locals_in(copy, part):  # It reads them later.
            return False
        # A query or a formula may look for the locals that its text names.
        if (text := syntax.string_value(part)) and not own.isdisjoint(_WORD.findall(text)[1:]):
            return False
    return copy.globals.isdisjoint(locals_in(copy, node))
