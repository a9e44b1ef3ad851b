"""These doubts concern what pytest, and the project's hooks, do differently around a plain class."""

import ast
import re

from codemods.api import File, Suite
from codemods.transforms.pytest_asserts.receivers import TEST_CASE
from codemods.transforms.pytest_asserts.values import imports_any
from codemods.transforms.pytest_classes.hierarchy import OF_TEST_CASE, Hierarchy, reached_from
from codemods.transforms.pytest_classes.obstacles import replaces_stream

# pytest calls these for a plain class, and not for a `TestCase`.
_NEW_HOOKS = {"pytest_generate_tests", "pytest_pyfunc_call"}
_OF_THE_TEST = re.compile(r"(request|request\.node|item)\.(instance|cls)")


def wanting_test_case(suite: Suite) -> list[str]:
    """The result holds each `path:line` at which code that may be handed any test wants a `TestCase`."""
    return [*_type_checks(suite), *_member_uses(suite)]


def _type_checks(suite: Suite) -> list[str]:
    """Test code asks here whether something is a `TestCase`."""
    return [
        f"{file.path}:{call.lineno}"
        for file in suite.files
        for call in file.calls("builtins.isinstance", "builtins.issubclass")
        if any(file.qualified_name(part) == TEST_CASE for types in call.args[1:] for part in ast.walk(types))
    ]


def _member_uses(suite: Suite) -> list[str]:
    """A fixture or a hook takes a member of `TestCase` from its test here, as in `request.instance.addCleanup`."""
    return [
        f"{file.path}:{node.lineno}"
        for file in suite.files
        for node in file.nodes(ast.Attribute)
        if node.attr in OF_TEST_CASE and _OF_THE_TEST.fullmatch(file.code(node.value))
    ]


def doubt_surroundings(hierarchy: Hierarchy, checks: list[str]) -> None:
    doubts = hierarchy.doubts
    files: dict[File, None] = dict.fromkeys(cls.file for cls in hierarchy.cases)
    doubts += [f"{place} asks for a TestCase; see that it does not mean these tests." for place in checks[:1]]
    for name in sorted({name for file in files for name in file.hooks} & _NEW_HOOKS):
        doubts.append(f"{name} will now be called for these tests; see that it suits them.")
    for hook in hierarchy.defining("setUp"):
        if any(imports_any(file, "gc", "weakref") for file in files):
            doubts.append("pytest keeps what the set-up stores on `self`; see that no test needs it to be freed.")
        for node in (node for definition in reached_from(hook) for node in ast.walk(definition.node)):
            if isinstance(node, ast.Attribute) and node.attr == "handlers":
                doubts.append("pytest adds its log handlers again after the set-up; see that the tests allow that.")
        for call in (node for node in ast.walk(hook.node) if isinstance(node, ast.Call)):
            callee = hook.file.definition(call.func)
            if callee and any(replaces_stream(callee.file, node) for node in ast.walk(callee.node)):
                doubts.append(f"{callee.name} may replace a stream of `sys`, which pytest undoes after the set-up.")
