"""These functions give the full dotted name of what an expression stands for."""

import ast

from codemods.index import known
from codemods.index.checks import receiver_kind
from codemods.index.locator import folders_above
from codemods.index.module import Class, External, Function, Module, Scope, Variable
from codemods.index.project import Project


def qualified_name(project: Project, scope: Scope, node: ast.AST) -> str:
    """The result is empty where the source does not show one meaning."""
    method = scope if isinstance(scope, Function) else None
    if isinstance(node, ast.Attribute) and method and method.owner and (kind := receiver_kind(method, node.value)):
        return _member_name(project, method.owner, node.attr, through_super=kind == "super")
    return _name_of(project, project.names.resolve(scope, node))


def module_name(project: Project, module: Module) -> str:
    """The name starts at the outermost package, or is the file's own name where there is none."""
    top = next((folder for folder in folders_above(module.path) if not project.names.locator.is_package(folder)), "")
    return module.path[len(top) :].lstrip("/").removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def _name_of(project: Project, symbol: object) -> str:
    match symbol:
        case External():
            return symbol.name
        case Module():
            return module_name(project, symbol)
        case Function() | Class():
            return f"{module_name(project, symbol.module)}.{symbol.qualname}"
        case Variable():
            return f"{_name_of(project, symbol.scope)}.{symbol.name}"
    return ""


def _member_name(project: Project, cls: Class, name: str, *, through_super: bool) -> str:
    """A mixin's `self` is each class that inherits it, and all of those must agree."""
    hierarchy = project.hierarchy
    if members := hierarchy.dispatch(cls, name, through_super=through_super):
        return _name_of(project, members[0]) if len(members) == 1 else ""
    users = [cls] if hierarchy.is_test_case(cls) else project.suite.runners_of(cls)
    is_test_case = bool(users) and all(map(hierarchy.is_test_case, users))
    return f"{known.TEST_CASE}.{name}" if is_test_case and known.is_of_test_case(name) else ""
