"""What is asserted is true whatever the code does: a tuple, a generator, a constant or an uncalled method."""

import ast

from codemods.api import File, Finding, Operation
from codemods.transforms.dead_checks.purpose import has_pragma
from codemods.transforms.dead_checks.shapes import (
    TruthCheck,
    called_name,
    is_truth_value,
    last_name,
    root_of,
    sounds_like_question,
    values_of,
)

_OF_PATHS = {"exists", "is_file", "is_dir", "is_symlink", "is_absolute"}
_OF_STRINGS = {"isdigit", "isalpha", "isalnum", "islower", "isupper", "isspace", "isidentifier"}


def always_true(file: File, check: TruthCheck) -> Finding | None:
    if isinstance(check.subject, ast.Compare | ast.Call | ast.Name | ast.UnaryOp):
        return None
    what = _always_true_thing(file, check.subject)
    if not what or has_pragma(file, check.statement):
        return None
    if edit := _mended(file, check):
        return file.change(check.statement, f"Check what was meant: {what} is always true", edit, kind="always-true")
    return file.decline(check.statement, "unclear-intent", f"This cannot fail: {what} is always true.", suspect=True)


def _always_true_thing(file: File, subject: ast.expr) -> str:
    match subject:
        case ast.Tuple(items) | ast.List(items) if any(not isinstance(item, ast.Starred) for item in items):
            return "a tuple" if isinstance(subject, ast.Tuple) else "a list with an item"
        case ast.GeneratorExp():
            return "a generator"
        case ast.ListComp(item) if is_truth_value(item):
            return "a list of results"
        case ast.Lambda():
            return "a lambda"
        case ast.Constant(str(text)) if text:
            return "a string"
        case ast.JoinedStr(parts) if any(isinstance(part, ast.Constant) for part in parts):
            return "a string"
        case ast.BoolOp(ast.Or(), [ast.Compare(), *_, ast.Constant(value)]) if value and value is not True:
            return f"`or {value!r}`"
        case ast.BoolOp(
            ast.Or(), [ast.Compare(), *_, ast.Tuple([ast.Constant(), *_]) | ast.List([ast.Constant(), *_])]
        ):
            return "what follows `or`"
        case ast.Attribute() if _is_uncalled_method(file, subject):
            return f"the uncalled method {subject.attr}"
    return ""


def _mended(file: File, check: TruthCheck) -> Operation | None:
    """The result is None where the code does not show what was meant."""
    match check.subject:
        case ast.Tuple([condition, message]) if not check.message and not check.call and _is_message(message):
            return file.replace(check.statement, "assert $A, $B", A=condition, B=message)
        case ast.Tuple([condition, message]) if check.call and not check.message and _is_message(message):
            if not check.call.keywords:
                return file.replace(check.call, "self.assertTrue($A, $B)", A=condition, B=message)
        case ast.Tuple([condition]) | ast.List([condition]) if is_truth_value(condition):
            return file.replace(check.subject, "$A", A=condition)
        case ast.GeneratorExp(item) | ast.ListComp(item) if is_truth_value(item):
            return file.replace(check.subject, "all($A)", A=check.subject)
        case ast.Attribute():
            return file.replace(check.subject, "$A()", A=check.subject)
    return None


def _is_message(node: ast.expr) -> bool:
    """One word may as well be the value that was expected."""
    texts = (part.value for part in ast.walk(node) if isinstance(part, ast.Constant))
    has_words = any(isinstance(text, str) and " " in text for text in texts)
    return not is_truth_value(node) and (has_words or last_name(node) in ("msg", "message"))


def _is_uncalled_method(file: File, node: ast.Attribute) -> bool:
    """Only a method that is named like a question counts, since `assert module.function` may test that it exists."""
    if node.attr in ("all", "any"):
        return isinstance(node.value, ast.Compare)
    if not sounds_like_question(node.attr):
        return False
    values = values_of(file, node.value) or [node.value]
    if node.attr in _OF_STRINGS or (node.attr in _OF_PATHS and all(_is_path(file, value) for value in values)):
        return True
    classes = [file.definition(value.func) if isinstance(value, ast.Call) else None for value in values]
    members = [cls.member(node.attr) if cls else None for cls in classes]
    return all(member and _is_plain_method(member.node) for member in members)


def _is_plain_method(node: ast.stmt) -> bool:
    return (
        isinstance(node, ast.FunctionDef)
        and not node.decorator_list
        and len(node.args.args) == len(node.args.defaults) + 1
    )


def _is_path(file: File, node: ast.expr) -> bool:
    while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div):
        node = node.left
    if called_name(node) == "joinpath" or last_name(root_of(node)) == "tmp_path":
        return True
    return isinstance(node, ast.Call) and file.refers_to(node.func, "pathlib.Path")
