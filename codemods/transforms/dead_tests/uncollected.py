"""A class holds tests, but the runner does not collect it, and nothing inherits from it."""

import ast
import re

from codemods.api import Definition, Finding
from codemods.transforms.dead_tests.names import (
    FunctionNode,
    is_collected_as,
    is_decorated_as_test,
    is_free,
    is_switched_off,
    renamed,
    words_of,
)

# A class with one of these words is there to be inherited or used, if only by another project.
_FOR_OTHERS = {"mixin", "mixins", "mix", "base", "abstract", "common", "template", "fake", "mock", "dummy", "stub"}


def uncollected_class(cls: Definition, node: ast.ClassDef) -> Finding | None:
    file = cls.file
    if cls.is_test or cls.owner or cls.subclasses or not file.is_collected or node.keywords:
        return None
    if is_switched_off(cls.name) or not _FOR_OTHERS.isdisjoint(words_of(cls.name)) or not is_decorated_as_test(node):
        return None
    if cls.external_bases or cls.member("__test__") or cls.is_mentioned:
        return None
    methods = [item for item in node.body if isinstance(item, FunctionNode) and file.suite.is_test_name(item.name, cls)]
    if not any(test.makes_checks for test in map(file.definition, methods) if test):
        return None
    if cls.member("__init__") or cls.member("__new__"):
        text = f"pytest does not collect {cls.name}, because it has an __init__, so its tests never run."
        return file.decline(node, "has-init", text, suspect=True) if is_collected_as(cls, cls.name) else None
    missing = _missing_attributes(cls)
    if any(not re.match("assert|fail|skipTest|subTest|addCleanup", name) for name in missing):
        return None  # It waits for a subclass to fill it in.
    if missing or cls.member("setUp") or not file.has_pytest:
        text = f"The tests of {cls.name} never run, because it is no TestCase and nothing inherits from it."
        return file.decline(node, "no-test-case", text, suspect=True)
    if is_collected_as(cls, cls.name):
        return None
    stem = re.sub(r"^[tT]ests?_?|_?(Tests?|TestCase|TestSuite)$", "", cls.name)
    names = (f"Test{stem}", f"{stem}Test", f"{stem}Tests", f"test_{stem}")
    if name := next((name for name in names if is_collected_as(cls, name) and is_free(cls, name)), None):
        return renamed(cls, name, "so that its tests run", "uncollected-class")
    text = f"The tests of {cls.name} never run, because the runner does not collect a class of that name."
    return file.decline(node, "no-good-name", text, suspect=True)


def _missing_attributes(cls: Definition) -> set[str]:
    """The class reads these from `self`, and neither it nor a base sets them."""
    stored = {
        node.attr
        for owner in (cls, *cls.bases)
        for node in ast.walk(owner.node)
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
    }
    attributes = (node for node in ast.walk(cls.node) if isinstance(node, ast.Attribute))
    read = {node.attr for node in attributes if isinstance(node.value, ast.Name) and node.value.id == "self"}
    return {name for name in read - stored if not cls.member(name) and not name.startswith("__")}
