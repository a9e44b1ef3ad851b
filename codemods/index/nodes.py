"""What is learned about the nodes of a module serves every rule that asks for them."""

import ast
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from types import UnionType
from typing import get_args

from codemods.index import syntax
from codemods.index.memo import cached_property, remembered
from codemods.index.module import Class, Function, Module, Scope

_COMMONEST_SIMPLE = frozenset([ast.Assign, ast.Expr, ast.Assert])


class Nodes:
    """This knows the nodes of a module by their type, and what stands around each.

    A walk of the whole tree costs as much as the parse, and statements are a tenth of it. So statements are listed
    without a look at any expression, and parents are worked out only around the nodes that are asked about.
    """

    def __init__(self, module: Module) -> None:
        self._module = module
        self._parents: dict[ast.AST, ast.AST] = {}
        self._opened: dict[ast.AST, list[ast.stmt]] = {}
        self._of_type: dict[type | UnionType, list[ast.AST]] = {}

    def of_type(self, kind: type | UnionType) -> list[ast.AST]:
        """The nodes come in source order. One that has no position of its own counts as first."""
        if kind not in self._of_type:
            kinds = (kind,) if isinstance(kind, type) else get_args(kind)
            if all(issubclass(item, syntax.Definition) for item in kinds):
                by_type = self._definitions_by_type
            elif all(issubclass(item, ast.stmt) for item in kinds):
                by_type = self._statements_by_type
            else:
                by_type = self._all_by_type
            found = [node for own_kind, nodes in by_type.items() if issubclass(own_kind, kind) for node in nodes]
            self._of_type[kind] = sorted(found, key=syntax.position)
        return list(self._of_type[kind])

    @cached_property
    def _definitions_by_type(self) -> dict[type, list[ast.AST]]:
        """Most functions define nothing, and their bodies may be set aside."""
        return self._statements({item.node for item in self._module.all_functions if not item.sketch.has_definitions})

    @cached_property
    def _statements_by_type(self) -> dict[type, list[ast.AST]]:
        return self._statements(set())

    def _statements(self, closed: set[ast.stmt]) -> dict[type, list[ast.AST]]:
        by_type: defaultdict[type, list[ast.AST]] = defaultdict(list)
        pending = list(self._module.node.body)
        for node in pending:
            by_type[type(node)].append(node)
            if type(node) not in _COMMONEST_SIMPLE and node not in closed:
                for block in syntax.blocks_of(node):
                    pending += block
        return by_type

    @cached_property
    def _all_by_type(self) -> dict[type, list[ast.AST]]:
        by_type: defaultdict[type, list[ast.AST]] = defaultdict(list)
        pending: list[ast.AST] = [self._module.node]
        while pending:
            node = pending.pop()
            by_type[type(node)].append(node)
            for child in reversed(syntax.children(node)):
                self._parents[child] = node
                pending.append(child)
        return by_type

    def parent(self, node: ast.AST) -> ast.AST | None:
        """The result is None for the module, and for a node of another file."""
        if node not in self._parents and node is not self._module.node:
            holder: ast.AST | None = self._module.node
            while holder and node not in self._parents:
                inner = self._open(holder)
                index = bisect_right(inner, syntax.position(node), key=_start)
                holder = inner[index - 1] if index else None
            if node not in self._parents:  # It has no position, or a wrong one, as inside an f-string.
                _ = self._all_by_type
        return self._parents.get(node)

    def _open(self, holder: ast.AST) -> list[ast.stmt]:
        """This notes the parents of all that belongs to the statement itself, and returns those right inside it."""
        if holder not in self._opened:
            inner, pending = [], [holder]
            for node in pending:
                for child in syntax.children(node):
                    self._parents[child] = node
                    if isinstance(child, ast.stmt):
                        inner.append(child)
                    else:
                        pending.append(child)
            self._opened[holder] = sorted(inner, key=_start)
        return self._opened[holder]

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        """The innermost comes first, and the module last."""
        while parent := self.parent(node):
            yield parent
            node = parent

    def statement_of(self, node: ast.AST) -> ast.stmt:
        return next(item for item in (node, *self.ancestors(node)) if isinstance(item, ast.stmt))

    def block_of(self, statement: ast.stmt) -> list[ast.stmt]:
        holder = next(item for item in self.ancestors(statement) if isinstance(item, ast.stmt | ast.Module))
        blocks = [holder.body] if isinstance(holder, ast.Module) else syntax.blocks_of(holder)
        return next(block for block in blocks if statement in block)

    def is_in_string(self, node: ast.AST) -> bool:
        return any(isinstance(ancestor, syntax.INTERPOLATED_STRINGS) for ancestor in self.ancestors(node))

    def is_decorator(self, node: ast.AST) -> bool:
        return node in getattr(self.parent(node), "decorator_list", ())

    def is_shadowed(self, name: str, node: ast.AST) -> bool:
        """This tells whether a lambda, a comprehension or a local class binds the name. `scope_of` passes over them."""
        is_in_function = False
        for inner, outer in pairwise([node, *self.ancestors(node)]):
            if isinstance(outer, ast.Lambda) and inner is outer.body:
                bound = {parameter.arg for parameter in syntax.parameters(outer.args)}
            elif isinstance(outer, ast.ClassDef) and isinstance(inner, ast.stmt) and not is_in_function:
                bound = set() if outer in self._module.scopes else syntax.names_bound(*outer.body)
            else:
                bound = syntax.names_bound(*(loop.target for loop in getattr(outer, "generators", ())))
            if name in bound:
                return True
            is_in_function |= isinstance(outer, syntax.FunctionNode) and isinstance(inner, ast.stmt)
        return False

    def scope_of(self, node: ast.AST) -> Scope:
        """The node is evaluated in this scope. For a decorator or a default, that is the one outside its `def`."""
        path = [node, *self.ancestors(node)][::-1]
        scope: Scope = self._module
        for outer, inner in pairwise(path):
            if not isinstance(inner, ast.stmt):
                continue
            if outer in self._module.scopes:
                scope = self._module.scopes[outer]
            elif isinstance(outer, syntax.FunctionNode) and isinstance(scope, Function):
                is_method_of_local_class = isinstance(self.parent(outer), ast.ClassDef)
                owner = None if is_method_of_local_class else scope.owner
                scope = _nested_function(scope, outer, owner)
        return scope


def _start(node: ast.stmt) -> tuple[int, int]:
    return syntax.first_line(node), node.col_offset


@remembered
def _nested_function(enclosing: Function, node: syntax.FunctionNode, owner: Class | None) -> Function:
    return Function(enclosing.module, owner, node, enclosing)


@remembered
def nodes_of(module: Module) -> Nodes:
    return Nodes(module)
