"""This module says what may go inside a `pytest.raises` block, where it must not raise the expected exception."""

import ast
import builtins
import datetime
import decimal
import io
from collections.abc import Callable

from codemods.api import File
from codemods.transforms.pytest_asserts.methods import argument_values, last_name
from codemods.transforms.pytest_asserts.values import is_finite_number, is_literal, only_describes, origin, type_of

# These are quick and change nothing, so a call with literals is simply tried.
_TRIED: dict[str, Callable[..., object]] = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module, names in {
        builtins: "complex dict float frozenset int iter list object range reversed set slice tuple",
        datetime: "date datetime time timedelta",
        decimal: "Decimal",
        io: "BytesIO StringIO",
    }.items()
    for name in names.split()
}
_ARITHMETIC = (ast.Add, ast.Sub, ast.Mult)


class Expected:
    """This is the exception or warning that a check expects."""

    def __init__(self, file: File, node: ast.expr, *, is_warning: bool) -> None:
        self._file = file
        types = node.elts if isinstance(node, ast.Tuple) else [node]
        foreign = [item for item in types if not isinstance(getattr(file.definition(item), "node", None), ast.ClassDef)]
        self._is_projects_own = not foreign
        # A misspelt attribute could then pass for the expected exception.
        self.catches_lookups = not is_warning and any(map(self._may_catch_lookup, foreign))

    def cannot_come_from(self, node: ast.AST) -> bool:
        """This tells whether evaluating the node is known not to raise it."""
        file = self._file
        match node:
            case ast.Name() | ast.Constant() | ast.Lambda():
                return True
            case ast.keyword(value=inner) | ast.Starred(value=inner):
                return self.cannot_come_from(inner)
            case ast.List() | ast.Tuple():
                return all(map(self.cannot_come_from, node.elts))
            case ast.Dict() if all(key and is_literal(key) for key in node.keys):
                return all(map(self.cannot_come_from, node.values))
            case ast.Attribute():
                if definition := file.definition(node):
                    return not getattr(definition.node, "decorator_list", None)
                is_own = isinstance(node.value, ast.Name) and node.value.id == "self"
                return not self.catches_lookups and (is_own or bool(file.qualified_name(node)))
            case ast.Call(args=[], keywords=[]) if file.refers_to(node.func, "unittest.mock.Mock"):
                return True
            case ast.Call() | ast.BinOp():
                return _succeeds(file, node) or (self._is_projects_own and _is_standard(file, node))
            case ast.JoinedStr():
                parts = ast.walk(node)
                return only_describes(node) and not any(isinstance(part, ast.Attribute | ast.Call) for part in parts)
        return is_literal(node)

    def _may_catch_lookup(self, node: ast.expr) -> bool:
        name = self._file.qualified_name(node)
        is_broad = issubclass(AttributeError, getattr(builtins, name.removeprefix("builtins."), Warning))
        return is_broad or not name or not last_name(node)[:1].isupper()


def _succeeds(file: File, node: ast.expr) -> bool:
    match node:
        case ast.BinOp(left=ast.Constant(value=str() | bytes()) | ast.List(), op=ast.Mult(), right=count):
            return is_literal(node.left) and isinstance(count, ast.Constant) and isinstance(count.value, int)
        case ast.BinOp(left=ast.Constant(), right=ast.Constant()):
            return isinstance(node.op, _ARITHMETIC) and is_finite_number(file, node)
        case ast.Call() if function := _TRIED.get(file.qualified_name(node.func)):
            try:
                options = {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in node.keywords}
                function(*map(ast.literal_eval, node.args), **options)
            except (ArithmeticError, TypeError, ValueError):
                return False
            return True
    return False


def _is_standard(file: File, node: ast.expr, depth: int = 0) -> bool:
    """Only Python's own code runs on written-out values here, and that raises none of the project's exceptions."""
    home, value = origin(file, node)
    if value is not node:
        is_scalar = type_of(home, value) in ("str", "bytes", "int", "float")
        return is_scalar and depth < 5 and _is_standard(home, value, depth + 1)
    match node:
        case ast.BinOp():
            parts = [node.left, node.right]
        case ast.Call(func=ast.Attribute(value=text)) if type_of(file, text) == "str":
            parts = [text, *argument_values(node)]
        case ast.Call() if file.qualified_name(node.func).partition(".")[0] in ("datetime", "decimal", "io", "math"):
            parts = argument_values(node)
        case ast.Tuple():
            parts = node.elts
        case _:
            return is_literal(node)
    return all(_is_standard(file, part, depth) for part in parts)
