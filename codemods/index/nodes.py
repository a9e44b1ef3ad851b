"""One walk of a module serves every rule that asks for its nodes."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from types import UnionType

from codemods.index import syntax
from codemods.index.memo import remembered
from codemods.index.module import Class, Function, Module, Scope


class Nodes:
    """This knows the nodes of a module by their type, and what stands around each."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self.parents: dict[ast.AST, ast.AST] = {}
        self.by_type: defaultdict[type, list[ast.AST]] = defaultdict(list)
        pending: list[ast.AST] = [module.node]
        while pending:
            node = pending.pop()
            self.by_type[type(node)].append(node)
            for child in reversed(syntax.children(node)):
                self.parents[child] = node
                pending.append(child)

    def of_type(self, kind: type | UnionType) -> list[ast.AST]:
        """The nodes come in source order. One that has no position of its own counts as first."""
        found = [node for own_kind, nodes in self.by_type.items() if issubclass(own_kind, kind) for node in nodes]
        return sorted(found, key=lambda node: (getattr(node, "lineno", 0), getattr(node, "col_offset", 0)))

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        """The innermost comes first, and the module last."""
        while node in self.parents:
            node = self.parents[node]
            yield node

    def statement_of(self, node: ast.AST) -> ast.stmt:
        return next(item for item in (node, *self.ancestors(node)) if isinstance(item, ast.stmt))

    def block_of(self, statement: ast.stmt) -> list[ast.stmt]:
        holder = next(item for item in self.ancestors(statement) if isinstance(item, ast.stmt | ast.Module))
        blocks = [holder.body] if isinstance(holder, ast.Module) else syntax.blocks_of(holder)
        return next(block for block in blocks if statement in block)

    def is_in_string(self, node: ast.AST) -> bool:
        return any(isinstance(ancestor, syntax.INTERPOLATED_STRINGS) for ancestor in self.ancestors(node))

    def is_decorator(self, node: ast.AST) -> bool:
        return node in getattr(self.parents.get(node), "decorator_list", ())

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
                is_method_of_local_class = isinstance(self.parents[outer], ast.ClassDef)
                owner = None if is_method_of_local_class else scope.owner
                scope = _nested_function(scope, outer, owner)
        return scope


@remembered
def _nested_function(enclosing: Function, node: syntax.FunctionNode, owner: Class | None) -> Function:
    return Function(enclosing.module, owner, node, enclosing)


@remembered
def nodes_of(module: Module) -> Nodes:
    return Nodes(module)
