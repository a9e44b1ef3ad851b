"""A fingerprint is a function's body without comments, docstrings, formatting and the names of its locals."""

import ast
import re
from collections.abc import Callable, Collection, Hashable, Iterable
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

from codemods.index import syntax
from codemods.index.attribute_name import AttributeName
from codemods.index.memo import by_text, remembered
from codemods.index.module import Function

Item = TypeVar("Item")
_READS_LOCAL_NAMES = re.compile(r"[^\w.](?:locals|vars|eval|exec|dir) *\(|f_locals")
_REFLECTIVE = frozenset(["locals", "vars", "eval", "exec", "dir", "f_locals"])
_SEQUENCES = (ast.Tuple, ast.List, ast.Set)
_VALUES = frozenset([ast.Constant, ast.Name, ast.Attribute, ast.UnaryOp, ast.Dict, *_SEQUENCES])
_COMPUTED = _VALUES | {ast.Call, ast.BinOp, ast.Subscript}
_MAY_BE_LEAVES = {False: _VALUES, True: _COMPUTED}  # by whether it is an argument or an assigned value
_NAMELESS = _COMPUTED | {ast.keyword, ast.Assign, ast.Expr}
_RIGID = frozenset([*syntax.INTERPOLATED_STRINGS, *ast.pattern.__subclasses__()])
_TIED_TO_ITS_PLACE = frozenset([ast.Await, ast.Yield, ast.NamedExpr, ast.Lambda])


class Fingerprint(NamedTuple):
    """Copies have the same `shape`. They are exact if their `values` are the same too."""

    shape: Hashable
    values: Hashable  # These are the literals, literal containers and dotted global names.


_Both = dict[bool, Fingerprint]  # The key says whether the names of attributes are values. One walk gives both.


@lru_cache(maxsize=20_000)
def value_key(node: ast.expr) -> str:
    """`1`, `1.0` and `True` differ; `1e-3` and `0.001` do not."""
    return f".{node.value!r}" if type(node) is AttributeName else syntax.structure(node)


def fingerprint(
    function: Function, left_out: Collection[ast.AST | None] = (), *, attributes: bool = False
) -> Fingerprint:
    """With `attributes`, the name of an attribute that is read is a value too, unless it belongs to `self` or asserts.

    Copies may differ in the arguments and operands that are `left_out`, or in having them at all.
    """
    return _fingerprints(function, left_out, computed=False)[attributes]


def shape_of(
    function: Function, left_out: Collection[ast.AST | None] = (), *, computed: bool = False, attributes: bool = False
) -> Hashable:
    """This is a fingerprint's shape. With `computed`, any argument or assigned value that reads no local is a value."""
    return _fingerprints(function, left_out, computed=computed)[attributes].shape


def _fingerprints(function: Function, left_out: Collection[ast.AST | None], *, computed: bool) -> _Both:
    if left_out:
        return _partial_fingerprints(function, computed, frozenset(left_out))
    return _whole_fingerprints(function, computed, renamable_locals(function))


@remembered
def _partial_fingerprints(function: Function, computed: bool, left_out: frozenset[ast.AST | None]) -> _Both:
    return _Flattener(function, computed, left_out).fingerprints()


@by_text
def _whole_fingerprints(function: Function, computed: bool, renamed: frozenset[str]) -> _Both:
    """`renamed` is all that it depends on besides the text."""
    return _Flattener(function, computed).fingerprints()


def leaves_of(
    function: Function, left_out: Collection[ast.AST | None] = (), *, computed: bool = False, attributes: bool = False
) -> list[ast.expr]:
    """The result holds the node of each value. An attribute's name is an `AttributeName`."""
    return _leaves(function, computed, attributes, frozenset(left_out))


@remembered
def _leaves(
    function: Function, computed: bool, attributes: bool, left_out: frozenset[ast.AST | None]
) -> list[ast.expr]:
    return _Flattener(function, computed, left_out).leaves(attributes)


def name_may_differ(function: Function, node: ast.Attribute) -> bool:
    """Copies may read another attribute here. Those that assert, or call another method of `self`, are other tests."""
    if type(node.ctx) is not ast.Load or node.attr.startswith(("assert", "__")):
        return False
    owner = syntax.callee(node.value)
    return type(owner) is not ast.Name or owner.id not in (function.receiver, "super")


def outline(function: Function) -> Hashable:
    """The result is equal for all copies, and far cheaper than a fingerprint."""
    return function.sketch.outline, len(function.parameters)


def group_by(items: Iterable[Item], *keys: Callable[[Item], Hashable]) -> list[list[Item]]:
    """Each group has two or more items that agree on every key. A key is asked only of those still in a group."""
    groups = [list(items)]
    for key in keys:
        finer: list[list[Item]] = []
        for group in groups:
            buckets: dict[Hashable, list[Item]] = {}
            for item in group if len(group) > 1 else ():
                buckets.setdefault(key(item), []).append(item)
            finer += [bucket for bucket in buckets.values() if len(bucket) > 1]
        groups = finer
    return groups


class _Locals(NamedTuple):
    names: frozenset[str]
    renamable: frozenset[str]  # These may have another name in a copy.


@by_text
def _locals_of(function: Function) -> _Locals:
    stored = frozenset(node.id for node in function.name_nodes if type(node.ctx) is not ast.Load)
    nodes = [] if function.is_flat else [node for node in function.nodes if type(node) not in _NAMELESS]
    fixed = {*function.parameters, *(name for node in nodes for name in _names_given_by(node))}
    shared = {name for node in nodes if isinstance(node, ast.Global | ast.Nonlocal) for name in node.names}
    is_reflective = not _REFLECTIVE.isdisjoint(function.module.words) and _READS_LOCAL_NAMES.search(function.text)
    renamable = frozenset[str]() if is_reflective else stored - (fixed - {function.receiver}) - shared
    return _Locals(stored.union(fixed, filter(None, [function.receiver])), renamable)


def local_names(function: Function) -> frozenset[str]:
    """The function binds these names, or a scope inside it does."""
    return _locals_of(function).names


@remembered
def renamable_locals(function: Function) -> frozenset[str]:
    """A name that is a global too may be the global wherever only a comprehension binds it."""
    names, bindings = _locals_of(function).renamable, function.module.bindings
    return names if bindings.keys().isdisjoint(names) else names.difference(bindings)


class _Flattener:
    def __init__(self, function: Function, computed: bool, left_out: Collection[ast.AST | None] = ()) -> None:
        self._function = function
        self._computed, self._left_out = computed, left_out
        self._locals, self._renamed = local_names(function), renamable_locals(function)
        self._numbers: dict[str, str] = {function.receiver: "#self"} if function.receiver else {}
        self._values: list[ast.expr] = []
        self._attributes: list[tuple[int, ast.Attribute]] = []  # Each comes after that many values.
        arguments = function.node.args
        kinds = (len(arguments.posonlyargs), len(arguments.args), bool(arguments.vararg), bool(arguments.kwarg))
        names = [name for name in function.parameters if name != function.receiver]
        self._out = [str(function.is_async), str(kinds), *names]
        self._visit_all(function.body, False)

    def fingerprints(self) -> _Both:
        """Computed values are long, and nothing compares them."""
        code, names = " ".join(self._out), " ".join([node.attr for _, node in self._attributes])
        values = "" if self._computed else "\0".join([syntax.structure(node) for node in self._values])
        return {True: Fingerprint(code, (values, names)), False: Fingerprint((code, names), values)}

    def leaves(self, attributes: bool) -> list[ast.expr]:
        leaves = list(self._values)
        for index, node in reversed(self._attributes) if attributes else ():
            leaves.insert(index, AttributeName.of(node))
        return leaves

    def _visit_all(self, nodes: Iterable[object], is_rigid: bool, is_slot: bool = False) -> None:
        for node in nodes:
            if isinstance(node, ast.AST):
                self._visit(node, is_rigid, is_slot)
            else:
                self._out.append(repr(node))
        self._out.append("]")

    def _visit(self, node: Any, is_rigid: bool, is_slot: bool) -> None:
        """Nothing inside an f-string, a template string, a pattern or a target is a leaf: those are rigid.

        A slot is an argument or an assigned value, where those may be computed.
        """
        kind, out = type(node), self._out
        if node in self._left_out:
            return
        if kind is ast.Name and (node.id in self._numbers or node.id in self._renamed):
            out.append(self._numbers.get(node.id) or self._numbers.setdefault(node.id, f"#{len(self._numbers)}"))
        elif not is_rigid and (
            kind is ast.Constant or (kind in _MAY_BE_LEAVES[is_slot] and self._is_leaf(node, is_slot))
        ):
            out.append("?")
            self._values.append(node)
        elif kind is ast.Attribute:
            if not is_rigid and name_may_differ(self._function, node):
                out.append(".?")
                self._attributes.append((len(self._values), node))
            else:
                out.append(f".{node.attr}")
            self._visit(node.value, is_rigid, False)
        elif kind is ast.Call:
            out.append("(")
            self._visit(node.func, is_rigid, False)
            for argument in node.args + node.keywords:
                self._visit(argument, is_rigid, self._computed)
            out.append(")")
        elif kind is ast.keyword:
            out.append(f"={node.arg}")
            self._visit(node.value, is_rigid, self._computed)
        elif kind is ast.Assign:
            out.append("Assign")
            self._visit_all(node.targets, is_rigid)
            self._visit(node.value, is_rigid, self._computed)
        elif kind is ast.Constant:
            out.append(f"!{node.value!r}")
        else:
            self._visit_fields(node, is_rigid or kind in _RIGID)

    def _visit_fields(self, node: ast.AST, is_rigid: bool) -> None:
        kind = type(node)
        self._out.append(kind.__name__)
        for name in node._fields:
            if name in syntax.IGNORED_FIELDS:
                continue
            child = getattr(node, name, None)
            if type(child) is list:
                self._out.append("[")
                self._visit_all(child, is_rigid or (kind is ast.ClassDef and name == "body"))
            elif child is not None and isinstance(child, ast.AST):
                self._visit(child, is_rigid, False)
            else:
                self._out.append(repr(child))

    def _is_leaf(self, node: ast.expr, is_slot: bool) -> bool:
        if self._is_value(node):
            return type(getattr(node, "ctx", None)) not in (ast.Store, ast.Del)
        return is_slot and self._can_be_computed_elsewhere(node)

    def _can_be_computed_elsewhere(self, node: ast.expr) -> bool:
        parts: list[ast.AST] = [node]
        for part in parts:
            if type(part) in _TIED_TO_ITS_PLACE or (type(part) is ast.Name and not self._is_value(part)):
                return False
            parts += syntax.children(part)
        return True

    def _is_value(self, node: Any) -> bool:
        if type(node) is ast.Constant:
            return True
        while type(node) is ast.Attribute:
            node = node.value
            if type(node) is not ast.Name and type(node) is not ast.Attribute:
                return False
        if type(node) is ast.Name:
            return node.id not in self._locals and node.id != "super"
        if type(node) is ast.UnaryOp:
            return type(node.op) is ast.USub and type(node.operand) is ast.Constant
        if type(node) is ast.Dict:
            return all(map(self._is_value, (*node.keys, *node.values)))
        return type(node) in _SEQUENCES and all(map(self._is_value, node.elts))


def _names_given_by(node: ast.AST) -> Collection[str]:
    """Such a name shows from outside, as a keyword, a `__name__` or an attribute, so it is part of the shape."""
    if isinstance(node, ast.arg):
        return [node.arg]
    if isinstance(node, ast.alias):
        return [syntax.bound_name(node)]
    if isinstance(node, ast.ClassDef):
        return [node.name, *syntax.names_bound(*node.body)]
    return [name] if (name := getattr(node, "name", None)) else []
