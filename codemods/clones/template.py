"""A template is a group of copies seen as one body with holes, with the value of each hole in each copy."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass, field

from codemods.clones.fingerprint import fingerprint, leaves_of, value_key
from codemods.index import syntax
from codemods.index.memo import Memo, cached_property
from codemods.index.module import Function
from codemods.index.mutation import MAY_BE_MUTABLE


@dataclass(frozen=True, eq=False)
class Hole:
    """These places hold the same value as each other, in every copy. `places[i]` are those in copy `i`."""

    places: tuple[tuple[ast.expr, ...], ...]

    @cached_property
    def values(self) -> Sequence[ast.expr]:
        return [places[0] for places in self.places]


@dataclass(frozen=True, eq=False)
class Template:
    copies: tuple[Function, ...]
    holes: tuple[Hole, ...]
    memo: Memo = field(default_factory=Memo, init=False, repr=False, compare=False)


def generalise(copies: Sequence[Function], leaves: Sequence[list[ast.expr]] = ()) -> Template:
    """The copies must have one shape, or else come with leaves that line up."""
    if not leaves and len({fingerprint(copy).values for copy in copies}) == 1:
        return Template(tuple(copies), ())
    columns: dict[object, list[tuple[ast.expr, ...]]] = {}
    for nodes in zip(*(leaves or map(leaves_of, copies)), strict=True):
        for column in _narrowed(nodes):
            columns.setdefault(tuple(map(value_key, column)), []).append(column)
    return Template(tuple(copies), tuple(Hole(tuple(zip(*group, strict=True))) for group in columns.values()))


def _narrowed(nodes: Sequence[ast.expr]) -> list[tuple[ast.expr, ...]]:
    """The result holds the parts in which the nodes differ. Calls of one function differ in their arguments alone."""
    if len(set(map(value_key, nodes))) == 1:
        return []
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    forms = {
        (syntax.structure(call.func), len(call.args), *(keyword.arg for keyword in call.keywords)) for call in calls
    }
    if len(calls) < len(nodes) or len(forms) > 1 or any(isinstance(a, ast.Starred) for c in calls for a in c.args):
        return [tuple(nodes)]
    arguments = ([*call.args, *(keyword.value for keyword in call.keywords)] for call in calls)
    return [part for column in zip(*arguments, strict=True) for part in _narrowed(column)]


def is_literal(node: ast.expr) -> bool:
    """A literal is a constant, or a container that holds nothing but constants and dotted names."""
    if isinstance(node, ast.Dict):
        return all(part and (is_literal(part) or syntax.dotted(part)) for part in (*node.keys, *node.values))
    if isinstance(node, ast.Tuple | ast.List | ast.Set):
        return all(is_literal(part) or syntax.dotted(part) for part in node.elts)
    return isinstance(node.operand if isinstance(node, ast.UnaryOp) else node, ast.Constant)


def is_mutable(node: ast.expr) -> bool:
    return any(isinstance(part, MAY_BE_MUTABLE) for part in syntax.walk(node))
