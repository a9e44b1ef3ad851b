"""These functions say which of the project's functions a call reaches, and which parameter an argument fills."""

import ast
import builtins
import contextlib
import inspect

from codemods.index import syntax
from codemods.index.module import Class, External, Function, Import, Scope, Variable
from codemods.index.project import Project
from codemods.index.receivers import receiver_kind
from codemods.index.suite import is_fixture


def helper_called(project: Project, function: Function, call: ast.Call) -> Function | None:
    """This is `function_called`, but a method that is named like an assertion is no helper."""
    is_assertion = isinstance(call.func, ast.Attribute) and call.func.attr.startswith("assert")
    return None if is_assertion else function_called(project, function, call)


def function_called(project: Project, function: Function, call: ast.Call) -> Function | None:
    """The result is the function of the test code, or the one method, that the call reaches."""
    head = call.func
    found: list[object] = []
    if isinstance(head, ast.Name) and head.id in function.module.bindings:
        target = function.module.own(head.id)
        location = project.names.location(function.module, target) if isinstance(target, Import) else None
        found = [project.names.resolve(function, head) if project.files.is_parsed(location or "") else target]
    elif isinstance(head, ast.Attribute) and function.owner and syntax.dotted(head.value) == function.receiver:
        found = [*project.hierarchy.dispatch(function.owner, head.attr)]
    return found[0] if len(found) == 1 and isinstance(found[0], Function) else None


def parameter_filled(project: Project, function: Function, call: ast.Call, position: int) -> str | None:
    """The result is a hint for a name, and may be wrong: the class of an object is taken from where it is made."""
    if any(isinstance(item, ast.Starred) for item in call.args[:position]):
        return None
    target = _likely_meaning(project, function, call.func)
    if isinstance(target, External) and target.name == f"builtins.{syntax.dotted(call.func)}":
        with contextlib.suppress(AttributeError, TypeError, ValueError):
            listed = inspect.signature(getattr(builtins, target.name.removeprefix("builtins."))).parameters.values()
            return next(iter([item.name for item in listed if item.kind < item.VAR_POSITIONAL][position:]), None)
    if isinstance(target, Class):
        fields = [syntax.last_name(node.target) for node in target.node.body if isinstance(node, ast.AnnAssign)]
        target = project.hierarchy.find(target, "__init__") or project.hierarchy.find(target, "__new__")
        if not target:
            return next(iter(fields[position:]), None)
    if not isinstance(target, Function):
        return None
    arguments = target.node.args
    names = [item.arg for item in syntax.positional_parameters(arguments) if item.arg != target.receiver]
    return next(iter(names[position:]), None)


def _likely_meaning(project: Project, function: Function, node: ast.expr) -> object:
    if symbol := project.names.resolve(function, node):
        return symbol
    if not isinstance(node, ast.Attribute):
        return None
    holder = project.names.resolve(function, node.value)
    cls = holder if isinstance(holder, Class) else _class_of(project, function, node.value, 0)
    return project.hierarchy.find(cls, node.attr) if cls else None


def _class_of(project: Project, scope: Scope, node: ast.expr, depth: int) -> Class | None:
    if isinstance(scope, Function) and receiver_kind(scope, node):
        return scope.owner
    if isinstance(node, ast.Call):
        symbol = project.names.resolve(scope, node.func)
        return symbol if isinstance(symbol, Class) else None
    made = _where_made(project, scope, node) if depth < 2 else None
    return _class_of(project, *made, depth + 1) if made else None


def _where_made(project: Project, scope: Scope, node: ast.expr) -> tuple[Scope, ast.expr] | None:
    name, symbol = syntax.dotted(node), project.names.resolve(scope, node)
    if isinstance(symbol, Variable) and symbol.value:
        return symbol.scope, symbol.value
    if not name or not isinstance(scope, Function):
        return None
    if name in scope.parameters:
        fixtures = project.fixtures.visible(scope.module, scope.owner).get(name, ())
        for maker in (fixture.function for fixture in fixtures if fixture.function):
            for part in maker.nodes:
                if isinstance(part, ast.Return | ast.Yield) and part.value:
                    return maker, part.value
    lineage = project.hierarchy.lineage(scope.owner) if scope.owner and "." in name else []
    methods = (method for cls in lineage for method in cls.functions)
    for maker in (scope, *(item for item in methods if item.name.lower().startswith("setup") or is_fixture(item))):
        for statement in syntax.statements(maker.body):
            if isinstance(statement, ast.Assign) and syntax.dotted(statement.targets[0]) == name:
                return maker, statement.value
    return None
