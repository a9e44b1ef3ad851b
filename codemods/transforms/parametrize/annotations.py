"""A new parameter of an annotated test gets the type that its values show."""

import ast
from collections.abc import Sequence

from codemods.index import constants, syntax
from codemods.index.annotations import has_lazy_annotations
from codemods.index.guards import Availability, availability
from codemods.index.memo import remembered
from codemods.index.module import Class, Function, Module, Variable
from codemods.index.project import Project

_DEEPEST = 3  # A type with more brackets than this is no help to a reader.
_CONTAINERS = {ast.List: "list", ast.Set: "set", ast.Tuple: "tuple", ast.Dict: "dict"}
_GENERICS_SINCE = 9  # Before Python 3.9, `list[int]` raises.


def annotation_for(project: Project, test: Function, values: Sequence[ast.expr]) -> str:
    """The result is empty where the values do not show one type that the module can spell."""
    annotation = _common_type(project, test, values)
    return annotation if annotation and fits_header(project, test, ast.parse(annotation, mode="eval").body) else ""


def fits_header(project: Project, test: Function, annotation: ast.expr) -> bool:
    """Python never evaluates the annotation of a local, but it does evaluate that of a parameter."""
    if has_lazy_annotations(test.module):
        return True
    for node in syntax.walk(annotation):
        if isinstance(node, ast.BinOp) and not _writes_unions(test.module):
            return False
        if isinstance(node, ast.Subscript) and not _takes_arguments(project, test, node.value):
            return False
    return all(_is_defined(test, name) for name in syntax.names_read(annotation))


def _takes_arguments(project: Project, test: Function, generic: ast.expr) -> bool:
    """Many classes take them only in their stubs."""
    package = project.names.qualified(test, generic).partition(".")[0]
    if package in ("builtins", "collections"):
        oldest = project.workspace.styles.of(test.module.source).oldest_python
        return oldest is None or oldest >= _GENERICS_SINCE
    return package in ("typing", "typing_extensions")


def _is_defined(test: Function, name: str) -> bool:
    """An annotation runs with its `def`, so each name in it must stand for its type by then."""
    module, line = test.module, test.node.lineno
    if test.owner and any(binding.statement.lineno < line for binding in test.owner.bindings.get(name, ())):
        return False
    if any(binding.statement.lineno < line for binding in module.bindings.get(name, ())):
        return availability(module, line, name) is Availability.CERTAIN
    return syntax.is_builtin(name) or name not in module.bindings


def _common_type(project: Project, test: Function, values: Sequence[ast.expr]) -> str:
    present = [value for value in values if not syntax.is_none(value)]
    kind = _type_of(project, test, present) if present else ""
    if not kind or len(present) == len(values):
        return kind
    if "Optional" in test.module.bindings:
        return f"Optional[{kind}]"
    return f"{kind} | None" if _writes_unions(test.module) else ""


def _type_of(project: Project, test: Function, values: Sequence[ast.expr]) -> str:
    values = [value.operand if isinstance(value, ast.UnaryOp) else value for value in values]
    if all(isinstance(value, ast.Constant) for value in values):
        kinds = {type(getattr(value, "value", None)).__name__ for value in values}
        if kinds == {"int", "float"}:
            return "float"
        # The type of `...` has no builtin name.
        return min(kinds) if len(kinds) == 1 and syntax.is_builtin(min(kinds)) else ""
    if len(set(map(type, values))) == 1 and type(values[0]) in _CONTAINERS:
        return _container_type(project, test, values)
    owners = {(syntax.dotted(value) or "").rpartition(".")[0] for value in values}
    symbols = [project.names.resolve(test, value) for value in values]
    if len(owners) == 1 and all(isinstance(s, Variable) and constants.is_enum(project, s.scope) for s in symbols):
        return min(owners)
    if all(syntax.last_name(value).endswith(("Error", "Exception")) for value in values):
        return f"{_generic(test.module, 'type')}[Exception]"
    makers = {syntax.dotted(value.func) if isinstance(value, ast.Call) else None for value in values}
    is_made = len(makers) == 1 and isinstance(project.names.resolve(test, syntax.callee(values[0])), Class)
    return (makers.pop() or "") if is_made else ""


def _container_type(project: Project, test: Function, values: Sequence[ast.expr]) -> str:
    name = _generic(test.module, _CONTAINERS[type(values[0])])
    if isinstance(values[0], ast.Dict):
        groups = [[item for value in values for item in getattr(value, part)] for part in ("keys", "values")]
    else:
        groups = [[item for value in values for item in getattr(value, "elts", ())]]
    parts = [_common_type(project, test, group) if group and None not in group else "" for group in groups]
    if not all(parts) or max(part.count("[") for part in parts) >= _DEEPEST:
        return ""
    return f"{name}[{parts[0]}, ...]" if isinstance(values[0], ast.Tuple) else f"{name}[{', '.join(parts)}]"


def _generic(module: Module, name: str) -> str:
    is_imported = any(item.module == "typing" and item.member == name.title() for item in module.imports)
    return name.title() if is_imported else name


@remembered
def _writes_unions(module: Module) -> bool:
    """`X | None` fails before Python 3.10, unless annotations are not evaluated."""
    if has_lazy_annotations(module):
        return True
    parameters = (item for function in module.all_functions for item in syntax.parameters(function.node.args))
    return any(isinstance(item.annotation, ast.BinOp) for item in parameters)
