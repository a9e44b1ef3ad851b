"""A function's body with comments, docstrings, formatting and the names of its locals set aside."""

import ast
import re
from collections.abc import Callable, Collection, Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar
from weakref import WeakKeyDictionary

from codemods.index import syntax
from codemods.index.module import Function

Item = TypeVar("Item")
_READS_LOCAL_NAMES = re.compile(r"[ (\[{*=](?:locals|vars|eval|exec|dir)\(|f_locals")
_SET_ASIDE = {"ctx", "kind", "type_comment"}
_CONTAINERS = (ast.Tuple, ast.List, ast.Set, ast.Dict)
_COMPUTED = (ast.Call, ast.BinOp, ast.Subscript, ast.UnaryOp, ast.Attribute, *_CONTAINERS)
_FIELDS: dict[type[ast.AST], tuple[str, ...]] = {}


@dataclass(frozen=True)
class Fingerprint:
    """Copies have the same `shape`. They are exact if their `values` are the same too."""

    shape: tuple[object, ...]
    leaves: tuple[ast.expr, ...]  # literals, literal containers and dotted global names, in order

    @cached_property
    def values(self) -> tuple[str, ...]:
        return tuple(map(value_key, self.leaves))

    @cached_property
    def exact(self) -> Hashable:
        return self.shape, self.values


def value_key(node: ast.expr) -> str:
    """`1`, `1.0` and `True` differ; `1e-3` and `0.001` do not."""
    return repr(node.value) if isinstance(node, ast.Constant) else syntax.dotted(node) or ast.dump(node)


_cache: WeakKeyDictionary[Function, dict[bool, Fingerprint]] = WeakKeyDictionary()


def fingerprint(function: Function, *, computed: bool = False) -> Fingerprint:
    """With `computed`, any argument or assigned value that reads no local is a leaf."""
    known = _cache.setdefault(function, {})
    if computed not in known:
        known[computed] = _Flattener(function, computed).result()
    return known[computed]


def fingerprint_without(
    function: Function, left_out: Collection[ast.AST | None], *, computed: bool = False
) -> Fingerprint:
    """The same for copies that differ only in these arguments and operands, or in having them at all."""
    return _Flattener(function, computed, left_out).result()


def exact_without(function: Function, left_out: Collection[ast.AST | None]) -> Hashable:
    return fingerprint_without(function, left_out).exact


def outline(function: Function) -> Hashable:
    """Equal for all copies, and far cheaper than a fingerprint."""
    return type(function.node), len(function.parameters), *map(type, syntax.statements(function.body))


def group_by(items: Iterable[Item], *keys: Callable[[Item], Hashable]) -> list[list[Item]]:
    """The groups of two or more that agree on every key. A key is asked only of those still in a group."""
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


class _Flattener:
    def __init__(self, function: Function, computed: bool, left_out: Collection[ast.AST | None] = ()) -> None:
        self._function, self._computed, self._left_out = function, computed, left_out
        self._out: list[object] = []
        self._leaves: list[ast.expr] = []
        self._numbers: dict[str, int] = {function.receiver: -1} if function.receiver else {}
        stored = {node.id for node in function.name_nodes if type(node.ctx) is not ast.Load}
        nodes = [] if function.is_flat else function.nodes
        fixed = {*function.parameters, *(name for node in nodes if (name := _name_given_by(node)))} - {
            function.receiver
        }
        shared = {name for node in nodes if isinstance(node, ast.Global | ast.Nonlocal) for name in node.names}
        self._locals = stored | fixed | self._numbers.keys()
        reads_names = bool(_READS_LOCAL_NAMES.search(function.text))
        # A name that is a global too may be the global wherever only a comprehension binds it.
        self._renamed = set() if reads_names else stored - fixed - shared - function.module.bindings.keys()

    def result(self) -> Fingerprint:
        arguments = self._function.node.args
        kinds = (len(arguments.posonlyargs), len(arguments.args), bool(arguments.vararg), bool(arguments.kwarg))
        names = [name for name in self._function.parameters if name != self._function.receiver]
        self._out += [type(self._function.node), kinds, *names]
        self._visit_all(self._function.body, False)
        return Fingerprint(tuple(self._out), tuple(self._leaves))

    def _visit_all(self, nodes: Iterable[object], is_rigid: bool, is_slot: bool = False) -> None:
        self._out.append("[")
        for node in nodes:
            if isinstance(node, ast.AST):
                self._visit(node, is_rigid, is_slot)
            else:
                self._out.append(node)
        self._out.append("]")

    def _visit(self, node: ast.AST, is_rigid: bool, is_slot: bool) -> None:
        """Nothing inside an f-string, a pattern or a target is a leaf: those are rigid."""
        kind, out = type(node), self._out
        if node in self._left_out:
            return
        if isinstance(node, ast.Name) and (node.id in self._renamed or node.id in self._numbers):
            out.append(self._numbers.setdefault(node.id, len(self._numbers)))
            return
        if not is_rigid and isinstance(node, ast.expr) and self._is_leaf(node, is_slot):
            out.append("?")
            self._leaves.append(node)
            return
        if isinstance(node, ast.Constant):
            out.append(repr(node.value))
            return
        out.append(kind)
        if kind not in _FIELDS:
            _FIELDS[kind] = tuple(name for name in node._fields if name not in _SET_ASIDE)
        is_rigid = is_rigid or kind is ast.JoinedStr or isinstance(node, ast.pattern)
        for name in _FIELDS[kind]:
            child = getattr(node, name, None)
            is_slot = self._computed and (name == "args" or (name == "value" and kind in (ast.keyword, ast.Assign)))
            if isinstance(child, ast.AST):
                self._visit(child, is_rigid, is_slot)
            elif isinstance(child, list):
                is_definition = name == "body" and isinstance(node, syntax.Definition)
                self._visit_all(child, is_rigid or (is_definition and kind is ast.ClassDef), is_slot)
            else:
                out.append(child)

    def _is_leaf(self, node: ast.expr, is_slot: bool) -> bool:
        if self._is_value(node):
            return type(getattr(node, "ctx", None)) not in (ast.Store, ast.Del)
        if not (is_slot and isinstance(node, _COMPUTED)):
            return False
        parts = list(ast.walk(node))
        return not any(
            isinstance(part, ast.Await | ast.Yield | ast.NamedExpr | ast.Lambda)
            or (isinstance(part, ast.Name) and (part.id in self._locals or part.id == "super"))
            for part in parts
        )

    def _is_value(self, node: ast.expr | None) -> bool:
        while isinstance(node, ast.Attribute):
            node = node.value
            if not isinstance(node, ast.Name | ast.Attribute):
                return False
        if isinstance(node, ast.Name):
            return node.id not in self._locals and node.id != "super"
        if isinstance(node, ast.UnaryOp):
            return isinstance(node.op, ast.USub) and isinstance(node.operand, ast.Constant)
        if isinstance(node, ast.Dict):
            return all(map(self._is_value, (*node.keys, *node.values)))
        if isinstance(node, ast.Tuple | ast.List | ast.Set):
            return all(map(self._is_value, node.elts))
        return isinstance(node, ast.Constant)


def _name_given_by(node: ast.AST) -> str | None:
    """Such a name shows from outside, as a keyword or a `__name__`, so it is part of the shape."""
    if isinstance(node, ast.arg):
        return node.arg
    if isinstance(node, ast.alias):
        return syntax.bound_name(node)
    return getattr(node, "name", None)
