"""These facts find values that look like constants, and that code computes or replaces at run time."""

import ast
import re

from codemods.index import syntax
from codemods.index.memo import remembered
from codemods.index.mentions import mentions
from codemods.index.module import Class, Function, Module, Scope, Variable
from codemods.index.project import Project

_PLAIN_METHODS = ("staticmethod", "classmethod")


def why_it_varies(project: Project, scope: Scope, node: ast.expr) -> str | None:
    """The result says why a name or an attribute may give something else at import."""
    symbol = project.names.resolve(scope, node)
    decorators = symbol.node.decorator_list if isinstance(symbol, Function) and symbol.owner else []
    if any(syntax.last_name(item) not in _PLAIN_METHODS for item in decorators):
        return "a decorator may compute it"
    if not isinstance(symbol, Variable):
        return None
    if isinstance(symbol.scope, Module) and _sets_its_globals(symbol.scope):
        return f"{symbol.scope.path} sets its globals by name"
    maker = class_of(project, symbol)
    if maker and any(project.hierarchy.find(maker, name) for name in ("__get__", "__getattr__", "__getattribute__")):
        return f"{maker.name} computes it"
    return None


def class_of(project: Project, variable: Variable) -> Class | None:
    """The variable holds an instance of this class of the project's."""
    value = variable.value
    maker = project.names.resolve(variable.scope, value.func) if isinstance(value, ast.Call) else None
    return maker if isinstance(maker, Class) else None


@remembered
def _sets_its_globals(module: Module) -> bool:
    """One of its functions does more with `globals()` than to look a name up."""
    for mention in mentions(module, "globals"):
        if mention.call and isinstance(mention.scope, Function):
            user = mention.parents[1]
            is_read = isinstance(user, ast.Subscript) and isinstance(user.ctx, ast.Load)
            if not (is_read or isinstance(user, ast.Compare) or syntax.last_name(user) in ("get", "items", "keys")):
                return True
    return False


def is_imported_submodule(project: Project, package: str, name: str) -> bool:
    """A package gains this attribute only when the test code imports it."""
    imports = (item for module in project.files.with_word(name) for item in module.imports)
    prefixed = ((f"{item.module}." if item.member else "", alias) for item in imports for alias in item.node.names)
    return any(f"{prefix}{alias.name}.".startswith(f"{package}.{name}.") for prefix, alias in prefixed)


@remembered
def may_be_added(project: Project, holder: str, name: str) -> bool:
    """Any file of the project may import this submodule, or set this attribute, while the tests run."""
    owner, member = re.escape(holder.rpartition(".")[2]), re.escape(name)
    adds = re.compile(
        rf"setattr\(\s*{owner}\s*,|\b{owner}\.{member}\s*=(?!=)|(import|from) [\w.]*{owner}\.{member}\b"
        rf"|from [\w.]*{owner} import [^\n]*\b{member}\b".encode()
    )
    needle = name.encode()
    texts = map(project.files.data, project.snapshot.paths)
    return any(needle in text and adds.search(text) for text in texts)
