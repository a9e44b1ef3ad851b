"""This module says whether an import has run when a line is reached, and what runs before it."""

import ast
from enum import Enum, auto

from codemods.index import syntax
from codemods.index.memo import remembered
from codemods.index.module import Binding, Function, Import, Module, Scope

_SHARED_STATE = ("sys.path.", "sys.modules.", "os.environ.", "environ.")
_SET_UP_CALLS = ("putenv", "load_dotenv", "setup", "configure", "use", "monkey_patch", "patch_all")


class Availability(Enum):
    CERTAIN = auto()
    OPTIONAL = auto()  # The import is tried, and the module goes on without it.
    NOT_SHOWN = auto()  # It stands under a condition, such as `if TYPE_CHECKING:`.


def availability(scope: Scope, line: int, name: str) -> Availability:
    """The result says whether the module's import of that name has run when the code at that line runs."""
    module = scope.module
    is_later = isinstance(scope, Function)
    bindings = [item for item in module.bindings.get(name, ()) if is_later or item.statement.lineno < line]
    if not bindings or any(not binding.conditional for binding in bindings):
        return Availability.CERTAIN
    imports = [binding for binding in bindings if isinstance(binding.target, Import)]
    if _has_run(module.node.body, {binding.statement for binding in imports}, line):
        return Availability.CERTAIN
    if any(_is_used_on_import(scope, line, binding) for binding in imports):
        return Availability.CERTAIN
    tried = [node for node in syntax.statements(module.node.body) if isinstance(node, ast.Try)]
    is_tried = any(binding.statement in node.body + node.orelse for binding in imports for node in tried)
    return Availability.OPTIONAL if is_tried else Availability.NOT_SHOWN


def _has_run(block: list[ast.stmt], imports: set[ast.stmt], line: int) -> bool:
    """Every way through the block to that line, or to the block's end, runs one of the imports or stops."""
    for node in block:
        if node in imports or _stops_import(node):
            return True
        if isinstance(node, syntax.Definition):
            continue
        blocks = [inner for inner in syntax.blocks_of(node) if inner]
        holding = [inner for inner in blocks if syntax.first_line(inner[0]) <= line <= syntax.last_line(inner[-1])]
        if holding:
            ways = [node.body + node.orelse] if isinstance(node, ast.Try) and holding[0] is node.orelse else holding
        elif isinstance(node, ast.If):
            ways = [node.body, node.orelse]
        elif isinstance(node, ast.Try):
            ways = [node.body + node.orelse, *(handler.body for handler in node.handlers)]
        else:
            ways = [node.body] if isinstance(node, ast.With) and not _suppresses(node) else []
        if ways and all(_has_run(way, imports, line) for way in ways):
            return True
    return False


def _stops_import(node: ast.stmt) -> bool:
    call = syntax.call_in(node)
    return isinstance(node, ast.Raise) or bool(call and syntax.last_name(call.func) in ("skip", "exit"))


def _suppresses(node: ast.With) -> bool:
    return any(syntax.last_name(syntax.callee(item.context_expr)) != "catch_warnings" for item in node.items)


def _is_used_on_import(scope: Scope, line: int, binding: Binding) -> bool:
    """A decorator around that line needs the same statement, so the line exists only if the statement has run."""
    assert isinstance(binding.target, Import)
    names = set(map(syntax.bound_name, binding.target.node.names))
    around = [node for node in scope.module.scopes if isinstance(node, syntax.Definition)]
    around = [node for node in around if syntax.first_line(node) <= line <= syntax.last_line(node)]
    return any(names & syntax.names_read(*node.decorator_list) for node in around)


def for_type_checkers(tree: ast.Module) -> dict[ast.stmt, ast.If]:
    """Each statement under `if TYPE_CHECKING:` has that guard here."""
    guards = (node for node in tree.body if isinstance(node, ast.If) and syntax.last_name(node.test) == "TYPE_CHECKING")
    return {statement: guard for guard in guards for statement in guard.body}


@remembered
def first_set_up(module: Module) -> ast.stmt | None:
    """The result is the first statement that may prepare an import, such as a change to `os.environ` or `sys.path`."""
    return next((node for node in module.node.body if _may_be_set_up(node)), None)


def _may_be_set_up(statement: ast.stmt) -> bool:
    if isinstance(statement, syntax.Definition | ast.Import | ast.ImportFrom):
        return False
    return any(
        isinstance(node, ast.Call | ast.Raise | ast.Assert | ast.AugAssign) or syntax.changes_object(node)
        for node in syntax.walk_scope(statement)
    )


def follows_set_up(module: Module, statement: ast.stmt) -> bool:
    set_up = first_set_up(module)
    return set_up is not None and set_up.lineno < statement.lineno


@remembered
def environment_change(module: Module) -> int | None:
    """The result is the line at which an import of the module first changes what later imports see."""
    if module.words.isdisjoint(("environ", "sys", *_SET_UP_CALLS)):
        return None
    statements = (node for node in module.node.body if not isinstance(node, syntax.Definition | ast.ImportFrom))
    return next((node.lineno for node in statements if any(map(_changes_environment, syntax.walk_scope(node)))), None)


def _changes_environment(node: ast.AST) -> bool:
    if isinstance(node, ast.Subscript) and not isinstance(node.ctx, ast.Load):
        return syntax.last_name(node.value) in ("environ", "modules", "path")
    if not isinstance(node, ast.Call):
        return False
    name = syntax.last_name(node.func)
    return name in _SET_UP_CALLS or ((syntax.dotted(node.func) or "").startswith(_SHARED_STATE) and name != "get")


def certain_imports(module: Module) -> set[str]:
    """These dotted names have been imported once the module has."""
    names = {name for node in module.node.body for name in dotted_imports(node)}
    return {name.rsplit(".", cut)[0] for name in names for cut in range(name.count(".") + 1)}


def dotted_imports(node: ast.stmt) -> list[str]:
    """The result holds the full name of each thing that the statement imports."""
    if isinstance(node, ast.ImportFrom):
        return [f"{'.' * node.level}{node.module or ''}.{alias.name}" for alias in node.names]
    return [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
