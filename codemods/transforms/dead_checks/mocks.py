"""A mock makes up any attribute that it is asked for, so `assert m.called_once_with(1)` always passes."""

import ast
import re

from codemods.api import File, Finding
from codemods.transforms.dead_checks.assertions import asserted
from codemods.transforms.dead_checks.purpose import has_pragma, is_watched
from codemods.transforms.dead_checks.shapes import (
    TruthCheck,
    function_around,
    last_name,
    root_of,
    values_of,
)

_WITHOUT_ARGUMENTS = {"called", "called_once", "not_called", "awaited", "awaited_once", "not_awaited"}
_WITH_ARGUMENTS = {"called_with", "called_once_with", "any_call", "has_calls"}
_WITH_ARGUMENTS |= {"awaited_with", "awaited_once_with", "any_await", "has_awaits"}
_REAL = {f"assert_{name}" for name in _WITHOUT_ARGUMENTS | _WITH_ARGUMENTS}
_MADE_UP = (_WITHOUT_ARGUMENTS | _WITH_ARGUMENTS) - {"called", "awaited"}
_LISTS_OF_RECORDS = {"mock_calls", "method_calls", "call_args_list", "await_args_list"}
_MAKES_MOCKS = re.compile("mock|patch|autospec", re.IGNORECASE)


def asserted_mock_attribute(file: File, check: TruthCheck) -> Finding | None:
    has_message = bool(check.message or (check.call and check.call.keywords))
    return _examine(file, check.statement, check.subject, has_message)


def dropped_mock_attribute(file: File, statement: ast.Expr) -> Finding | None:
    value = statement.value
    if isinstance(value, ast.Attribute) and value.attr == "called" and _is_meant_as_check(file, statement, value):
        edit = asserted(file, statement, value)
        return file.change(statement, "Assert that the mock was called", edit, kind="mock-attribute")
    return _examine(file, statement, value, has_message=False)


def _examine(file: File, statement: ast.stmt, node: ast.expr, has_message: bool) -> Finding | None:
    call = node if isinstance(node, ast.Call) else None
    attribute = call.func if call else node
    if not isinstance(attribute, ast.Attribute) or not (
        attribute.attr in _MADE_UP or (attribute.attr in _REAL and (not call or _is_record(attribute.value)))
    ):
        return None
    if not _is_meant_as_check(file, statement, attribute):
        return None
    if any(map(_is_record, (attribute.value, *values_of(file, attribute.value)))):
        text = "This cannot fail, because the record of a call has any attribute. Compare it with mock.call(...)."
        return file.decline(statement, "unclear-intent", text, suspect=True)
    name = attribute.attr.removeprefix("assert_")
    arguments = [*call.args, *call.keywords] if call else []
    fits = not arguments if name in _WITHOUT_ARGUMENTS else bool(call)
    if not fits or has_message:
        text = f"This cannot fail, because a mock has any attribute. Call assert_{name}, or another real assertion."
        return file.decline(statement, "unclear-intent", text, suspect=True)
    edit = file.replace(statement, f"$M.assert_{name}($$$A)", M=attribute.value, A=arguments)
    return file.change(
        statement, f"Call assert_{name}, since {attribute.attr} checks nothing here", edit, kind="mock-attribute"
    )


def _is_record(node: ast.expr) -> bool:
    """On `m.call_args` and `m.mock_calls[0]`, even `assert_called_with` is made up."""
    if isinstance(node, ast.Subscript):
        return isinstance(node.value, ast.Attribute) and node.value.attr in _LISTS_OF_RECORDS
    return isinstance(node, ast.Attribute) and node.attr in ("call_args", "await_args")


def _is_meant_as_check(file: File, statement: ast.stmt, attribute: ast.Attribute) -> bool:
    is_mock = attribute.attr in _REAL or _is_mock(file, attribute)
    return is_mock and not is_watched(file, statement) and not has_pragma(file, statement)


def _is_mock(file: File, attribute: ast.Attribute) -> bool:
    """Spies of other libraries, and of the project, really have such methods."""
    if any(node.name == attribute.attr for node in file.nodes(ast.FunctionDef)):
        return False
    if any(last_name(target) == attribute.attr for node in file.nodes(ast.Assign) for target in node.targets):
        return False
    root = root_of(attribute.value)
    values = values_of(file, root)
    if any(_mentions_mocks(value) for value in (attribute.value, *values)):
        return True
    if root is attribute.value and any(isinstance(value, ast.Call) and file.definition(value.func) for value in values):
        return False
    # What is left was patched in, or came as a parameter.
    function = function_around(file, attribute)
    return function is not None and (_mentions_mocks(function) or _is_mock_fixture(file, last_name(root)))


def _is_mock_fixture(file: File, name: str) -> bool:
    return any(node.name == name and _mentions_mocks(node) for node in file.nodes(ast.FunctionDef))


def _mentions_mocks(node: ast.AST) -> bool:
    return any(_MAKES_MOCKS.search(last_name(item)) for item in ast.walk(node))
