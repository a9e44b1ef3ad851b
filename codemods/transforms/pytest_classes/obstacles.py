"""These checks find what a class would lose without `TestCase`."""

import ast

from codemods.api import Definition, File, Suite
from codemods.transforms.pytest_asserts.methods import METHODS, last_name
from codemods.transforms.pytest_asserts.receivers import NEUTRAL_BASES, TEST_CASE, classes_behind, patched_members
from codemods.transforms.pytest_asserts.versions import own_member
from codemods.transforms.pytest_classes.hierarchy import (
    OF_TEST_CASE,
    HeldError,
    Hierarchy,
    class_node,
    is_test_case,
    reached_from,
)
from codemods.transforms.pytest_classes.hooks import HOOKS

MESSAGE_SETTINGS = ("maxDiff", "longMessage")
_CONVERTED = {
    *HOOKS,
    *MESSAGE_SETTINGS,
    "addCleanup",
    "enterContext",
    "skipTest",
    "subTest",
    "assertLogs",
    "assertNoLogs",
}
_MAY_NOT_OVERRIDE = sorted(
    {*OF_TEST_CASE, "__init__", "__new__", "__init_subclass__", "runTest"} - {*HOOKS, *MESSAGE_SETTINGS}
)
# Any object may have an attribute of one of these names.
COMMON_WORDS = {"debug", "id", "run", "__call__"}


def require_plain_bases(hierarchy: Hierarchy) -> None:
    for cls in hierarchy.cases:
        if shipped := next((base for base in cls.bases if not base.file.is_test_code and is_test_case(base)), None):
            message = f"{cls.name} inherits from {shipped.qualified_name}, which is library code."
            raise HeldError("library-base", cls.file, cls.node, message)
        if others := [name for name in cls.external_bases if name not in {TEST_CASE, *NEUTRAL_BASES}]:
            raise HeldError("other-base", cls.file, cls.node, f"{cls.name} inherits from {others[0]}.")
    for cls in hierarchy.classes:
        if any(last_name(keyword.value) != "ABCMeta" for keyword in class_node(cls).keywords):
            raise HeldError("other-base", cls.file, cls.node, f"{cls.name} has a metaclass, or passes options to one.")


def require_same_lookup(hierarchy: Hierarchy) -> None:
    """Every class must find the same members as before, and none of them may be one that `TestCase` calls."""
    for cls in hierarchy.classes:
        for name in _MAY_NOT_OVERRIDE:
            if member := own_member(cls, name):
                raise HeldError("overrides", cls.file, member.node, f"{cls.name} has its own {name}.")
    copies: dict[Definition, type] = {}
    for cls in hierarchy.cases:
        order = cls.mro
        for mixin in order[order.index(TEST_CASE) :]:
            if isinstance(mixin, Definition) and (hidden := [name for name in HOOKS if mixin.member(name)]):
                message = f"TestCase hides {mixin.name}.{hidden[0]} from {cls.name}, and it would start to run."
                raise HeldError("hidden-hook", cls.file, cls.node, message)
        if len(cls.bases) > 1 and _order_without_test_case(cls, copies) != [cls, *cls.bases]:
            raise HeldError("hidden-hook", cls.file, cls.node, f"{cls.name} would ask its bases in another order.")


def _order_without_test_case(cls: Definition, copies: dict[Definition, type]) -> list[Definition]:
    """Python works the order out, on empty copies of the classes."""
    try:
        for item in reversed([cls, *cls.bases]):
            if item not in copies:
                nodes = (node.value if isinstance(node, ast.Subscript) else node for node in class_node(item).bases)
                bases = tuple(copies[base] for base in map(item.file.definition, nodes) if base)
                copies[item] = type(item.name, bases, {"original": item})
    except (KeyError, TypeError):
        return []
    return [vars(copy)["original"] for copy in copies[cls].__mro__[:-1]]


def require_no_other_members(hierarchy: Hierarchy) -> None:
    for access in hierarchy.accesses():
        name, is_set = access.node.attr, isinstance(access.node.ctx, ast.Store)
        is_own_attribute = name in COMMON_WORDS and any(
            isinstance(other.node.ctx, ast.Store) for other in hierarchy.accesses(name)
        )
        if (name not in {*_CONVERTED, *METHODS} and not is_own_attribute) or (name in MESSAGE_SETTINGS and not is_set):
            raise access.held("uses-testcase", f"{access.cls.name} uses {name} of TestCase.")


def require_no_patched_members(hierarchy: Hierarchy, suite: Suite) -> None:
    """What other code adds to `TestCase` goes with it. A method that nothing defines may have come in that way."""
    patches, first = patched_members(suite), hierarchy.cases[0]
    if replaced := patches.keys() & (OF_TEST_CASE - {*MESSAGE_SETTINGS, *METHODS}):
        message = f"{patches[min(replaced)]} replaces {min(replaced)} on TestCase itself."
        raise HeldError("overrides", first.file, first.node, message)
    found = [(cls.file, node) for cls in hierarchy.classes for node in ast.walk(cls.node)]
    attributes = [(file, node) for file, node in found if isinstance(node, ast.Attribute)]
    known = {*OF_TEST_CASE, *dir(object), *(node.attr for _, node in attributes if isinstance(node.ctx, ast.Store))}
    for file, node in attributes:
        if node.attr in patches and node.attr not in OF_TEST_CASE:
            raise HeldError("uses-testcase", file, node, f"{patches[node.attr]} adds {node.attr} to TestCase itself.")
        is_called = node.attr not in known and getattr(file.ancestors(node)[0], "func", None) is node
        if is_called and classes_behind(file, node.value) and not any(c.member(node.attr) for c in hierarchy.classes):
            hierarchy.doubts.append(f"No class defines {node.attr}; see that it does not come with TestCase.")


def require_own_streams(hierarchy: Hierarchy) -> None:
    """pytest puts the streams back after a set-up, which inside a `TestCase` it does only after the test."""
    for hook in hierarchy.defining("setUp"):
        for definition in reached_from(hook):
            for node in ast.walk(definition.node):
                if replaces_stream(definition.file, node):
                    message = "The set-up replaces sys.stdout or sys.stderr, which pytest would undo before the test."
                    raise HeldError("replaces-stdout", definition.file, node, message)


def replaces_stream(file: File, node: ast.AST) -> bool:
    streams = ("stdin", "stdout", "stderr")
    if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
        return node.attr in streams and last_name(node.value) == "sys"
    if not isinstance(node, ast.Call):
        return False
    words = [item.value for item in node.args if isinstance(item, ast.Constant) and isinstance(item.value, str)]
    words += [f"sys.{word}" for word in (*words, *(k.arg for k in node.keywords)) if "sys" in map(last_name, node.args)]
    names = tuple(f"sys.{stream}" for stream in streams)
    return any(word.endswith(names) for word in words) or last_name(node) in ("redirect_stdout", "redirect_stderr")
