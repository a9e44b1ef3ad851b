"""A value stands where the message goes, as in `assertTrue(x.dtype, np.uint8)`.

People also pass a value on purpose, to see it when the check fails. So the two must look like things to compare.
"""

import ast
import re

from codemods.api import File, Finding
from codemods.transforms.dead_checks.comparisons import comes_from_arrays, is_scalar
from codemods.transforms.dead_checks.purpose import has_pragma
from codemods.transforms.dead_checks.shapes import (
    TruthCheck,
    called_name,
    is_truth_value,
    last_name,
    names_in,
    sounds_like_question,
    values_of,
)

# Nobody asks whether one of these is merely true.
_NEVER_FLAGS = {"shape", "dtype", "type", "__class__", "__name__", "ndim", "device", "status_code", "repr"}
_HOLDS_A_WORD = re.compile(r"(^|_)(name|type|dtype|id|key|path|url|value|status|state|mode|format|str|title)_*$")
_SOUNDS_LIKE_MESSAGE = re.compile("msg|message|err|reason|text|desc|label|info|why|hint|fail", re.IGNORECASE)


def value_as_message(file: File, check: TruthCheck) -> Finding | None:
    statement, subject, value, call = check
    if not value or isinstance(value, ast.JoinedStr) or _is_condition(subject) or not _is_value(file, subject, value):
        return None
    if has_pragma(file, statement) or any(map(_is_condition, values_of(file, subject))):
        return None
    is_instance = _is_class(file, value) and not _gives_type(subject)
    if not is_instance and not is_scalar(subject) and comes_from_arrays(file, subject) and not _is_number(value):
        text = "The second value is taken as the message, so nothing is compared. The two may be arrays."
        return file.decline(statement, "compares-arrays", text, suspect=True)
    if call:
        edit = file.replace(call.func, "self.assertIsInstance" if is_instance else "self.assertEqual")
    else:
        edit = file.replace(
            statement, "assert isinstance($A, $B)" if is_instance else "assert $A == $B", A=subject, B=value
        )
    return file.change(statement, "Compare the value that stands where the message goes", edit, kind="value-as-message")


def _is_condition(node: ast.expr) -> bool:
    return is_truth_value(node) or isinstance(node, ast.BoolOp) or sounds_like_question(last_name(node))


def _is_value(file: File, subject: ast.expr, value: ast.expr) -> bool:
    if isinstance(value, ast.Constant) and isinstance(value.value, str):
        is_word = bool(re.fullmatch(r"\S+", value.value)) and value.value not in ast.unparse(subject)
        return is_word and not isinstance(subject, ast.Name) and bool(_HOLDS_A_WORD.search(_aspect(subject)))
    if _is_literal(value):
        return True
    if ast.unparse(value) in ast.unparse(subject) or _SOUNDS_LIKE_MESSAGE.search(last_name(value)):
        return False
    if _aspect(subject) and _aspect(subject) == _aspect(value) and not isinstance(value, ast.Name):
        return True
    if isinstance(value, ast.Name | ast.Attribute) and _is_class(file, value):
        return True
    if _aspect(subject) in _NEVER_FLAGS and not isinstance(subject, ast.Name):
        return not names_in(value) <= names_in(subject) and not _may_be_text(file, value)
    is_expected = last_name(value).lower().startswith("expected")
    if is_expected or called_name(subject) == "len":
        values = values_of(file, value)
        return all(map(_is_literal, values)) if values else is_expected and not _may_be_text(file, value)
    return False


def _aspect(node: ast.expr) -> str:
    """The result is `shape` for `x.shape` and `x["shape"]`, and `len` for `len(x)`."""
    if isinstance(node, ast.Subscript):
        key = node.slice.value if isinstance(node.slice, ast.Constant) else None
        return key if isinstance(key, str) else "shape" if last_name(node.value) == "shape" else ""
    return called_name(node) or last_name(node)


def _is_number(node: ast.expr) -> bool:
    node = node.operand if isinstance(node, ast.UnaryOp) else node
    return isinstance(node, ast.Constant) and type(node.value) in (int, float)


def _is_literal(node: ast.expr) -> bool:
    """It is a number, or a collection of constants."""
    if isinstance(node, ast.List | ast.Tuple | ast.Set | ast.Dict):
        return not names_in(node) and not any(
            " " in str(getattr(item, "value", "")) for item in ast.walk(node) if isinstance(item, ast.Constant)
        )
    return _is_number(node)


def _may_be_text(file: File, node: ast.expr) -> bool:
    parts = (part for value in (node, *values_of(file, node)) for part in ast.walk(value))
    return any(
        isinstance(part, ast.JoinedStr)
        or (isinstance(part, ast.Constant) and isinstance(part.value, str) and " " in part.value)
        for part in parts
    )


def _gives_type(node: ast.expr) -> bool:
    return bool(re.search("(type|class|cls|model)_*$", _aspect(node), re.IGNORECASE))


def _is_class(file: File, node: ast.expr) -> bool:
    name = last_name(node)
    if name in ("int", "float", "str", "bytes", "bool", "list", "tuple", "dict", "set", "ndarray"):
        return bool(file.qualified_name(node))
    if not re.fullmatch(r"[A-Z]\w*[a-z]\w*", name):
        return False
    definition = file.definition(node)
    return isinstance(definition.node, ast.ClassDef) if definition else bool(file.qualified_name(node))
