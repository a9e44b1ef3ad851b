"""These functions give the full dotted name of what an expression stands for."""

import ast
import sys

from codemods.index import known, syntax
from codemods.index.hierarchy import Member
from codemods.index.memo import remembered
from codemods.index.module import Class, External, Function, Import, Module, Scope, Variable
from codemods.index.names import Symbol
from codemods.index.nodes import nodes_of
from codemods.index.project import Project
from codemods.index.receivers import receiver_kind


def qualified_name(project: Project, module: Module, node: ast.AST) -> str:
    """The result is empty where the source does not show one meaning."""
    scope = nodes_of(module).scope_of(node)
    if members := _members(project, scope, node):
        return name_of(project, members[0]) if len(members) == 1 else ""
    if isinstance(node, ast.Attribute) and (cls := _receiving_class(scope, node)):
        # A mixin's `self` is each class that inherits it, and all of those must agree.
        users = [cls] if project.hierarchy.is_test_case(cls) else project.suite.runners_of(cls)
        is_test_case = bool(users) and all(map(project.hierarchy.is_test_case, users))
        return f"{known.TEST_CASE}.{node.attr}" if is_test_case and known.is_of_test_case(node.attr) else ""
    return name_of(project, symbol_of(project, module, node)) or imported_name(project, module, node)


def symbol_of(project: Project, module: Module, node: ast.AST) -> Symbol | None:
    """Unlike `Names.resolve`, this follows `self`, `super()` and inheritance."""
    nodes = nodes_of(module)
    scope = nodes.scope_of(node)
    if members := _members(project, scope, node):
        return members[0] if len(members) == 1 and not isinstance(members[0], Import) else None
    root, *attributes = (syntax.dotted(node) or "").split(".")
    if not root or nodes.is_shadowed(root, node):
        return None
    return _follow(project, project.names.lookup(scope, root, getattr(node, "lineno", 1)), attributes)


def symbol_named(project: Project, importer: Module, qualified: str) -> Symbol | None:
    """The result is what the full name would mean if that module imported it."""
    parts = qualified.split(".")
    for count in range(len(parts), 0, -1):
        location = project.names.locator.find(importer.path, ".".join(parts[:count]))
        if location and location.endswith(".py"):
            return _follow(project, project.files.load(location), parts[count:])
    return None


def imported_name(project: Project, module: Module, node: ast.AST) -> str:
    """The result is the full name by the file's own import, which may be a re-export. No other file is read."""
    root, dot, rest = (syntax.dotted(node) or "").partition(".")
    origin = origin_of(project, module, root, node) if root else ""
    return known.canonical(origin + dot + rest) if origin else ""


def origin_of(project: Project, module: Module, name: str, at: ast.AST) -> str:
    """The result is the full name of what was imported under this name, as it is seen from a node."""
    nodes = nodes_of(module)
    scope = nodes.scope_of(at)
    if isinstance(scope, Function) and name in scope.locals:
        targets: list[object] = [scope.local_imports.get(name)]
    else:
        holder = scope if isinstance(scope, Class) and name in scope.bindings else module
        targets = [binding.target for binding in holder.bindings.get(name, ())]
        # `except ImportError: torch = None` does not change what `torch` stands for.
        targets = [t for t in targets if not (isinstance(t, Variable) and t.value and syntax.is_none(t.value))]
    origins = {_origin(project, module, target) if isinstance(target, Import) else "" for target in targets}
    return origins.pop() if len(origins) == 1 and not nodes.is_shadowed(name, at) else ""


def refers_to(project: Project, module: Module, node: ast.AST, qualified: str) -> bool:
    """Any import path that leads to the same thing counts."""
    if not isinstance(node, ast.Name | ast.Attribute):
        return False
    if syntax.last_name(node) not in spellings_of(module, qualified.rpartition(".")[2]):
        return False
    wanted = (known.canonical(qualified), f"builtins.{qualified}")
    if imported_name(project, module, node) in wanted or qualified_name(project, module, node) in wanted:
        return True
    symbol = symbol_of(project, module, node)
    return symbol is not None and symbol == symbol_named(project, module, qualified)


@remembered
def spellings_of(module: Module, name: str) -> frozenset[str]:
    """The result holds the name and the module's aliases for it. It is empty if the module never mentions it."""
    if name not in module.words:
        return frozenset()
    statements = nodes_of(module).of_type(ast.Import | ast.ImportFrom)
    imports = (node for statement in statements for node in syntax.children(statement) if isinstance(node, ast.alias))
    names = {name, *(node.asname for node in imports if node.asname and node.name.rpartition(".")[2] == name)}
    for alias, bindings in module.bindings.items():
        target = bindings[-1].target
        if isinstance(target, Variable) and target.value and syntax.last_name(target.value) in names:
            names.add(alias)
    return frozenset(names)


@remembered
def module_names(project: Project) -> frozenset[str]:
    """These top-level names are known to be modules."""
    imports = (item for module in project.files.modules for item in module.imports if not item.level)
    return sys.stdlib_module_names | known.FRAMEWORKS | {item.module.partition(".")[0] for item in imports}


def module_name(project: Project, module: Module) -> str:
    """The name starts at the outermost package, or is the file's own name where there is none."""
    return project.names.locator.module_name(module.path)


def name_of(project: Project, symbol: object) -> str:
    match symbol:
        case External():
            return symbol.name
        case Module():
            return module_name(project, symbol)
        case Function() | Class():
            return f"{module_name(project, symbol.module)}.{symbol.qualname}"
        case Variable():
            return f"{name_of(project, symbol.scope)}.{symbol.name}"
    return ""


def _origin(project: Project, module: Module, item: Import) -> str:
    package = []
    if item.level:
        is_package = module.path.endswith("__init__.py")
        package = (module_name(project, module).split(".") + ([""] if is_package else []))[: -item.level]
    return known.canonical(".".join(filter(None, [*package, item.module, item.member])))


def _follow(project: Project, symbol: Symbol | None, attributes: list[str]) -> Symbol | None:
    for name in attributes:
        if isinstance(symbol, Class):
            symbol = next((cls for cls in project.hierarchy.lineage(symbol) if name in cls.bindings), None)
        symbol = project.names.member(symbol, name) if symbol else None
    return symbol


def _receiving_class(scope: Scope, node: ast.Attribute) -> Class | None:
    return scope.owner if isinstance(scope, Function) and receiver_kind(scope, node.value) else None


def _members(project: Project, scope: Scope, node: ast.AST) -> list[Member]:
    """The result holds all that an attribute of `self` or `super()` can be."""
    return (project.hierarchy.dispatch_on_self(scope, node) or []) if isinstance(scope, Function) else []
