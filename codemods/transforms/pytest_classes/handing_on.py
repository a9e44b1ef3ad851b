"""Code that is handed the `self` of a test may need it to be a `TestCase`."""

import ast
from collections.abc import Iterator

from codemods.api import Definition, File
from codemods.transforms.pytest_asserts.methods import METHODS, last_name
from codemods.transforms.pytest_asserts.receivers import TEST_CASE, classes_behind
from codemods.transforms.pytest_classes.hierarchy import (
    OF_TEST_CASE,
    HeldError,
    Hierarchy,
    outside_methods,
    reached_from,
)
from codemods.transforms.pytest_classes.hooks import HOOKS
from codemods.transforms.pytest_classes.obstacles import COMMON_WORDS, MESSAGE_SETTINGS

_READERS = ("delattr", "getattr", "hasattr", "id", "isinstance", "print", "repr", "setattr", "super", "type")
_TELLING = OF_TEST_CASE - {*COMMON_WORDS, *MESSAGE_SETTINGS}


def follow_self(hierarchy: Hierarchy) -> None:
    for file, node in _bare_selves(hierarchy):
        parent, outer, *_ = file.ancestors(node)
        call = outer if isinstance(parent, ast.keyword) else parent
        callee = None
        if isinstance(call, ast.Call):
            _require_no_lookup(file, call)
            if file.refers_to(call.func, *_READERS, "unittest.mock.patch.object") or last_name(call) in HOOKS:
                continue
            callee = file.definition(call.func)
        if callee and callee.owner not in hierarchy.classes:
            require_no_need(callee, file, call)
            continue
        for other in file.nodes(ast.Attribute):
            if other.attr in METHODS and _is_unknown(file, other.value):
                message = f"The test's `self` is handed on, and line {other.lineno} may call its {other.attr}."
                raise HeldError("uses-testcase", file, node, message)
        if not callee:
            hierarchy.doubts.append(f"{file.path}:{node.lineno} hands `self` on; see that nothing needs a TestCase.")


def follow_borrowed(hierarchy: Hierarchy) -> None:
    """A function from elsewhere gets `self` too, if the class's body makes a method of it or wraps one with it."""
    for cls in hierarchy.classes:
        file = cls.file
        for node in outside_methods(cls):
            if isinstance(node, ast.Assign) and "expectedFailure" in map(last_name, ast.walk(node.value)):
                raise HeldError("decorator", file, node, "expectedFailure works only on a TestCase.")
            other = file.definition(node) if isinstance(node, ast.Name | ast.Attribute) else None
            if other and other.owner not in hierarchy.classes and not isinstance(other.node, ast.ClassDef):
                require_no_need(other, file, node)


def _bare_selves(hierarchy: Hierarchy) -> Iterator[tuple[File, ast.Name]]:
    """The result holds each `self` that is used for more than one of its attributes."""
    for method in hierarchy.methods:
        file = method.file
        for node in ast.walk(method.node):
            if isinstance(node, ast.Name) and node.id == "self":
                is_bare = not isinstance(file.ancestors(node)[0], ast.Attribute | ast.Compare | ast.FormattedValue)
                if is_bare and classes_behind(file, node):
                    yield file, node


def _is_unknown(file: File, receiver: ast.expr) -> bool:
    return last_name(receiver) != "super" and not classes_behind(file, receiver) and not file.qualified_name(receiver)


def _require_no_lookup(file: File, call: ast.Call) -> None:
    if last_name(call) in ("getattr", "hasattr") and len(call.args) > 1:
        texts = [part.value for part in ast.walk(call.args[1]) if isinstance(part, ast.Constant)]
        if any(text in OF_TEST_CASE or str(text).startswith("assert") for text in texts):
            raise HeldError("uses-testcase", file, call, f"{last_name(call)} looks up a member of TestCase.")


def require_no_need(callee: Definition, file: File, node: ast.AST) -> None:
    """Neither the function or class that is handed the test, nor what that calls, may use `TestCase`."""
    for definition in reached_from(callee):
        home = definition.file
        for part in ast.walk(definition.node):
            is_member = (
                isinstance(part, ast.Attribute)
                and part.attr in _TELLING
                and home.qualified_name(part.value) in ("", TEST_CASE)
            )
            is_named = last_name(part) in ("TestCase", "expectedFailure")
            if is_member or (is_named and not isinstance(home.ancestors(part)[0], ast.arg)):
                message = f"{callee.name} is handed the test, and {definition.name} uses unittest's {last_name(part)}."
                raise HeldError("uses-testcase", file, node, message)
