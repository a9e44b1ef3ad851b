"""This module finds the code that stands around a check, in its own function and in those that call it.

`pytest.fail` and `pytest.skip` raise other exceptions than unittest does, which matters to code that catches them.
"""

import ast
from collections.abc import Iterator
from enum import Flag, auto
from itertools import pairwise

from codemods.api import File
from codemods.transforms.pytest_asserts.methods import argument_values, callee, last_name
from codemods.transforms.pytest_asserts.values import FunctionNode, function_around, names_in


class Context(Flag):
    NONE = 0
    CATCHES = auto()  # Some exception is caught.
    CATCHES_FAILURE = auto()  # An `AssertionError` is caught, and pytest's `Failed` is not.
    READS_FAILURE = auto()  # It expects a failure with certain words, or of a framework's own type.
    CATCHES_SKIP = auto()
    RECORDS_WARNINGS = auto()
    SUBTEST = auto()
    EXPECTS_FAILURE = auto()
    CALLBACK = auto()  # The function is handed to other code, which may catch anything.


_CATCHING = {"assertRaises", "assertRaisesRegex", "assertRaisesRegexp", "assertRaisesMessage", "raises", "suppress"}
_RECORDING = {"assertWarns", "assertWarnsRegex", "catch_warnings", "deprecated_call", "warns"}
_FAILURES = {"AssertionError", "failureException", "FailTest"}


class Contexts:
    """This remembers what stands around the calls of each function."""

    def __init__(self) -> None:
        self._of_function: dict[ast.AST, Context] = {}

    def at(self, file: File, node: ast.AST) -> Context:
        """The node is a check, or the name of a function that holds one."""
        is_handed_on = isinstance(node, ast.Name | ast.Attribute | ast.Constant) and not _is_called(file, node)
        found = Context.CALLBACK if is_handed_on else Context.NONE
        for inner, outer in pairwise([node, *file.ancestors(node)]):
            if isinstance(outer, FunctionNode):
                return found | self._around_calls(file, outer)
            if isinstance(outer, ast.Try | ast.TryStar) and inner in outer.body:
                for handler in outer.handlers:
                    found |= _handled(handler)
            elif isinstance(outer, ast.With | ast.AsyncWith):
                for item in outer.items[: outer.items.index(inner) if inner in outer.items else None]:
                    found |= _managed(item.context_expr, is_read=bool(item.optional_vars))
            elif isinstance(outer, ast.Call) and inner is not outer.func:
                found |= _managed(outer, is_read=not isinstance(file.ancestors(outer)[0], ast.Expr))
                found |= _retried(file, outer) if Context.CALLBACK in found else Context.NONE
            elif isinstance(outer, ast.Lambda):
                found |= Context.CALLBACK
        return found

    def _around_calls(self, file: File, function: FunctionNode) -> Context:
        if function not in self._of_function:
            self._of_function[function] = Context.NONE  # This ends a recursion.
            found = _decorated(file, function)
            for home, use in _uses(file, function):
                found |= self.at(home, use)
            self._of_function[function] = found
        return self._of_function[function]


def _is_called(file: File, node: ast.expr) -> bool:
    return getattr(file.ancestors(node)[0], "func", None) is node


def _retried(file: File, call: ast.Call) -> Context:
    """A helper such as `eventually(check)` or `retry(AssertionError)` catches the failure of what it is handed."""
    helper = file.definition(call.func)
    nodes = ast.walk(helper.node) if helper and isinstance(helper.node, FunctionNode) else ()
    handlers = (node for node in nodes if isinstance(node, ast.ExceptHandler))
    given = (item for value in argument_values(call) for item in getattr(value, "elts", [value]))
    is_told = any(last_name(item) == "AssertionError" for item in given)
    catches = is_told or any(Context.CATCHES_FAILURE in _handled(handler) for handler in handlers)
    return Context.CATCHES_FAILURE if catches else Context.NONE


def _uses(file: File, function: FunctionNode) -> Iterator[tuple[File, ast.expr]]:
    if definition := file.definition(function):
        yield from () if definition.is_test else definition.uses()
    elif outer := function_around(file, function):
        yield from ((file, node) for node in names_in(outer, function.name))


def _decorated(file: File, function: FunctionNode) -> Context:
    owner = file.ancestors(function)[0]
    is_local_method = isinstance(owner, ast.ClassDef) and not file.definition(owner)
    found = Context.CALLBACK if is_local_method else Context.NONE
    for decorator in [*function.decorator_list, *(owner.decorator_list if isinstance(owner, ast.ClassDef) else ())]:
        found |= _retried(file, decorator) if isinstance(decorator, ast.Call) else Context.NONE
        definition = file.definition(callee(decorator))
        for node in ast.walk(definition.node if definition else decorator):
            if last_name(node) == "expectedFailure":
                found |= Context.EXPECTS_FAILURE
            elif isinstance(node, ast.ExceptHandler):
                found |= _handled(node)
            elif isinstance(node, ast.keyword) and node.arg == "raises":  # This is an argument of `xfail`.
                found |= _caught(node.value, is_read=False)
    return found


def _handled(handler: ast.ExceptHandler) -> Context:
    return _caught(handler.type, is_read=bool(handler.name)) if handler.type else Context.CATCHES


def _managed(node: ast.expr, *, is_read: bool) -> Context:
    name = last_name(node)
    if not isinstance(node, ast.Call):
        return Context.NONE
    if name in _CATCHING and node.args:
        has_pattern = name.endswith(("Regex", "Regexp", "Message")) or any(k.arg == "match" for k in node.keywords)
        types = ast.Tuple(node.args) if name == "suppress" else node.args[0]
        return _caught(types, is_read=is_read or has_pattern)
    return Context.RECORDS_WARNINGS if name in _RECORDING else Context.SUBTEST if name == "subTest" else Context.NONE


def _caught(types: ast.expr, *, is_read: bool) -> Context:
    names = {last_name(node) for node in ast.walk(types)}
    found = Context.CATCHES
    if names & {*_FAILURES, "Exception"}:
        found |= Context.CATCHES_FAILURE
    if names & {"SkipTest", "Exception"}:
        found |= Context.CATCHES_SKIP
    if names & _FAILURES and (is_read or "AssertionError" not in names):
        found |= Context.READS_FAILURE
    return found
