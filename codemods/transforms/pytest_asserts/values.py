"""These functions say what the source shows about the value of an expression."""

import ast
import math
from weakref import WeakKeyDictionary

from codemods.api import File
from codemods.transforms.pytest_asserts.methods import last_name

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef

_SPELLED: WeakKeyDictionary[ast.AST, dict[str, list[ast.Name | ast.arg]]] = WeakKeyDictionary()
_DISPLAYS: dict[type, str] = {
    ast.List: "list",
    ast.ListComp: "list",
    ast.Tuple: "tuple",
    ast.Set: "set",
    ast.SetComp: "set",
    ast.Dict: "dict",
    ast.DictComp: "dict",
    ast.JoinedStr: "str",
}
_RESULTS = {
    **{f"builtins.{name}": name for name in ("list", "tuple", "set", "frozenset", "dict", "str", "int", "bool")},
    **{f"builtins.{name}": "bool" for name in ("all", "any", "callable", "hasattr", "isinstance", "issubclass")},
    **{f"os.path.{name}": "bool" for name in ("exists", "isdir", "isfile")},
    "builtins.sorted": "list",
    "builtins.repr": "str",
    "builtins.len": "int",
    "re.compile": "pattern",
    "textwrap.dedent": "str",
}
_STRING_METHODS = {"format": "str", "join": "str", "strip": "str", "split": "list", "splitlines": "list"}
# A message that calls only these changes nothing, so it need not be built while the check holds.
_DESCRIBING = frozenset(
    "abs as_text decode dir dumps format get getvalue hex id items join json keys len list lower max min pformat repr "  # noqa: SIM905
    "replace round set sorted split str strip sum tolist tuple type upper values vars".split()
)


def function_around(file: File, node: ast.AST) -> FunctionNode | None:
    return next((outer for outer in file.ancestors(node) if isinstance(outer, FunctionNode)), None)


def class_around(file: File, node: ast.AST) -> ast.ClassDef | None:
    """A class inside a function does not count."""
    classes = (outer for outer in file.ancestors(node) if isinstance(outer, ast.ClassDef))
    return next(filter(file.definition, classes), None)


def names_in(scope: ast.AST, name: str) -> list[ast.Name]:
    return [node for node in _spelled_in(scope).get(name, ()) if isinstance(node, ast.Name)]


def _spelled_in(scope: ast.AST) -> dict[str, list[ast.Name | ast.arg]]:
    """A module is asked about many names, so it is walked only once."""
    if scope not in _SPELLED:
        found: dict[str, list[ast.Name | ast.arg]] = {}
        for node in ast.walk(scope):
            if isinstance(node, ast.Name | ast.arg):
                found.setdefault(node.id if isinstance(node, ast.Name) else node.arg, []).append(node)
        _SPELLED[scope] = found
    return _SPELLED[scope]


def imports_any(file: File, *packages: str) -> bool:
    modules = [alias.name for node in file.nodes(ast.Import) for alias in node.names]
    modules += [node.module or "" for node in file.nodes(ast.ImportFrom)]
    return any(module.partition(".")[0] in packages for module in modules)


def origin(file: File, node: ast.expr, depth: int = 0) -> tuple[File, ast.expr]:
    """The result is the value of a variable that is assigned once, with its file, and else the node itself."""
    if depth > 5 or not isinstance(node, ast.Name | ast.Attribute):
        return file, node
    scope: ast.AST | None = function_around(file, node)
    home, name = file, last_name(node)
    if (definition := file.definition(node)) and not definition.owner:
        home, scope, name = definition.file, definition.file.tree, definition.name
    elif not scope or isinstance(node, ast.Attribute):
        return file, node
    assert scope
    stores = [item for item in names_in(scope, name) if not isinstance(item.ctx, ast.Load)]
    is_parameter = any(isinstance(item, ast.arg) for item in _spelled_in(scope).get(name, ()))
    statement = home.ancestors(stores[0])[0] if len(stores) == 1 and not is_parameter else None
    if isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
        return origin(home, statement.value, depth + 1)
    return file, node


def type_of(file: File, node: ast.expr, depth: int = 0) -> str:
    """The result is such as `list`, and is empty where the source does not show it."""
    file, node = origin(file, node)
    match node:
        case _ if depth > 5:
            return ""
        case ast.Constant():
            return type(node.value).__name__
        case ast.UnaryOp(op=ast.Not()) | ast.Compare(ops=[ast.In() | ast.NotIn() | ast.Is() | ast.IsNot()]):
            return "bool"
        case ast.BinOp(op=ast.Mod()) if type_of(file, node.left, depth + 1) == "str":
            return "str"
        case ast.BinOp(op=ast.Add()) if "str" in (type_of(file, side, depth + 1) for side in (node.left, node.right)):
            return "str"
        case ast.Call(func=ast.Attribute(value=ast.Constant(value=str()), attr=method)):
            return _STRING_METHODS.get(method, "")
        case ast.Call():
            return _RESULTS.get(file.qualified_name(node.func), "")
    return _DISPLAYS.get(type(node), "")


def number_in(node: ast.expr | None) -> float | None:
    """The result is the value of a finite number that is written out."""
    if (
        isinstance(node, ast.UnaryOp)
        and isinstance(node.op, ast.USub)
        and (value := number_in(node.operand)) is not None
    ):
        return -value
    if isinstance(node, ast.Constant) and isinstance(node.value, int | float) and not isinstance(node.value, bool):
        return node.value if abs(node.value) < 1e300 and math.isfinite(node.value) else None
    return None


def is_finite_number(file: File, node: ast.expr, depth: int = 0) -> bool:
    file, node = origin(file, node)
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub | ast.Mult | ast.Div) and depth < 5:
        return is_finite_number(file, node.left, depth + 1) and is_finite_number(file, node.right, depth + 1)
    is_constant = isinstance(node, ast.Attribute) and file.refers_to(node, "math.pi", "math.e", "math.tau")
    return number_in(node) is not None or is_constant or type_of(file, node) == "int"


def is_literal(node: ast.AST) -> bool:
    """Nothing that runs can change a literal, and evaluating one changes nothing."""
    parts = (ast.Constant, ast.List, ast.Tuple, ast.Set, ast.Dict, ast.UnaryOp, ast.unaryop, ast.expr_context)
    return all(isinstance(part, parts) for part in ast.walk(node))


def is_plain(node: ast.expr) -> bool:
    """A plain expression runs no code, so it may be evaluated twice, or at another moment."""
    return isinstance(node, ast.Name) or is_literal(node)


def equals_either_way(node: ast.expr) -> bool:
    """`literal == x` calls the same methods as `x == literal` if the literal holds only integers, strings and None."""
    constants = (part.value for part in ast.walk(node) if isinstance(part, ast.Constant))
    has_set = any(isinstance(part, ast.Set) for part in ast.walk(node))
    return is_literal(node) and not has_set and all(type(value) in (int, str, bytes, type(None)) for value in constants)


def only_describes(message: ast.expr) -> bool:
    return all(
        last_name(node) in _DESCRIBING if isinstance(node, ast.Call) else not isinstance(node, ast.Await)
        for node in ast.walk(message)
    )


def shows_own_object(file: File, message: ast.expr) -> bool:
    """Such a message runs the project's `__repr__` or `__str__`, which no other test may cover."""
    for node in ast.walk(message):
        if (
            isinstance(node, ast.Name)
            and node is not message
            and not isinstance(file.ancestors(node)[0], ast.Attribute)
        ):
            home, value = origin(file, node)
            cls = home.definition(value.func) if isinstance(value, ast.Call) else None
            if cls and not cls.file.is_test_code and any(map(cls.member, ("__repr__", "__str__", "__format__"))):
                return True
    return False
