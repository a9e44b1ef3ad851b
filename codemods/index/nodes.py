"""One walk of a module serves every rule that asks for its nodes."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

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
