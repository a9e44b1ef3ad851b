"""Whether a value in a test's body may be evaluated at import instead."""

import ast
from collections.abc import Iterator

from codemods.index import syntax
from codemods.index.module import Class, Function, Variable
from codemods.index.project import Project
from codemods.model import Decline
from codemods.operations.operation import Concern

# The runners, their fixtures and `contextlib` replace these around a test.
_REPLACED_AT_RUN_TIME = frozenset(
    ["sys.stdin", "sys.stdout", "sys.stderr", "sys.argv", "sys.path", "warnings.filters", "warnings.showwarning"]
)


def is_fixed_at_import(project: Project, function: Function, node: ast.expr, line: int) -> bool:
    """Every name in it is bound above that line, is not shadowed by the class body, and is never patched."""
    module, inner = function.module, {id(part.value) for part in syntax.walk(node) if isinstance(part, ast.Attribute)}
    for part in syntax.walk(node):
        spelled = syntax.dotted(part) if id(part) not in inner else None
        if not spelled or not isinstance(part, ast.expr):
            continue
        names = spelled.split(".")
        bindings = module.bindings.get(names[0], [])
        if any(binding.conditional or syntax.last_line(binding.statement) >= line for binding in bindings):
            return False
        if function.owner and names[0] in function.owner.bindings:
            return False
        if ".".join(project.names.qualified(function, part).split(".")[:2]) in _REPLACED_AT_RUN_TIME:
            return False
        symbol = project.names.resolve(function, part)
        if not symbol and (not bindings or not _is_member_of_known(project, function, part)):
            return False
        homes = [symbol.scope.module] if isinstance(symbol, Variable) else []
        if any(
            project.uses.is_patched(name, *homes)
            for name in {*names, getattr(symbol, "name", "").rpartition(".")[2]}
            if name
        ):
            return False
    return True


def _is_member_of_known(project: Project, function: Function, node: ast.expr) -> bool:
    """An inherited class attribute, an enum's `.value`, or a name that a library module exports lazily."""
    while isinstance(node, ast.Attribute):
        node = node.value
        symbol = project.names.resolve(function, node)
        if symbol:
            return not isinstance(symbol, Variable) or isinstance(symbol.scope, Class)
    return True


def evaluate_earlier(project: Project, function: Function, node: ast.expr, line: int) -> Iterator[Concern]:
    """An expression in the function's body is to be evaluated at import, just above that line of its module."""
    if not is_fixed_at_import(project, function, node, line):
        yield Decline("import-time", f"{ast.unparse(node)} is patched, or not yet defined, at import.")
