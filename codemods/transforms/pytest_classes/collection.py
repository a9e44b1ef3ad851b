"""This module makes pytest collect the same tests from the plain classes as from the `TestCase`s."""

import ast
import re
from collections.abc import Mapping

from codemods.api import Definition, Suite
from codemods.transforms.pytest_asserts.methods import last_name
from codemods.transforms.pytest_classes.hierarchy import (
    HeldError,
    Hierarchy,
    class_node,
    is_test_case,
    methods_of,
    outside_methods,
)


def require_same_tests(hierarchy: Hierarchy, suite: Suite) -> None:
    for method in hierarchy.methods:
        if method.name.startswith("test") != suite.is_test_name(method.name) and not method.is_fixture:
            message = f"unittest and the setting python_functions disagree on whether {method.name} is a test."
            raise HeldError("collection", method.file, method.node, message)
    for cls in hierarchy.classes:
        if switch := cls.member("__test__"):
            raise HeldError("collection", switch.file, switch.node, f"`__test__` decides whether {cls.name} runs.")
        nested = (node for node in class_node(cls).body if isinstance(node, ast.ClassDef))
        for inner in filter(None, map(cls.file.definition, nested)):
            if is_test_case(inner) or suite.is_test_class_name(inner.name):
                raise HeldError("collection", cls.file, inner.node, f"pytest would start to collect {inner.name}.")
        if call := _generating_call(cls):
            raise HeldError("collection", cls.file, call, f"{cls.name} makes tests at run time, which cannot be read.")
        if cls not in hierarchy.cases and cls.is_test:
            hierarchy.doubts.append(f"pytest also collects the mixin {cls.name} by itself; see that it should.")
    for cls in hierarchy.cases:
        paths = {test_id.partition("::")[0] for test_id in cls.test_ids}
        if paths and not any(suite.file(path).is_collected_by_pytest for path in paths):
            raise HeldError("collection", cls.file, cls.node, f"pytest does not look for tests in {min(paths)}.")
        if _is_alternative(cls) and not suite.is_test_class_name(cls.name):
            raise HeldError("collection", cls.file, cls.node, f"{cls.name} needs a new name, and is defined again.")


def _generating_call(cls: Definition) -> ast.Call | None:
    calls = (node for node in outside_methods(cls) if isinstance(node, ast.Call))
    return next((call for call in calls if last_name(call) in ("exec", "locals", "vars")), None)


def _is_alternative(cls: Definition) -> bool:
    """It stands under `if` or `try`, and a later definition takes its name. It may be the one that runs."""
    is_conditional = not isinstance(cls.file.ancestors(cls.node)[0], ast.Module | ast.ClassDef)
    has_tests = any(method.name.startswith("test") for owner in (cls, *cls.bases) for method in methods_of(owner))
    return is_conditional and has_tests and cls.file.is_collected and not cls.is_test


def require_no_other_use(hierarchy: Hierarchy, going: set[ast.AST]) -> None:
    """A class that is made by hand, or is passed on, has to be a `TestCase`. The statements in `going` are removed."""
    for cls in hierarchy.cases:
        for file, node in cls.uses():
            parent, *outer = file.ancestors(node)
            if not isinstance(node, ast.Name | ast.Attribute) or not going.isdisjoint([parent, *outer]):
                continue
            is_base = isinstance(parent, ast.ClassDef) and file.definition(parent) in hierarchy.cases
            is_named = isinstance(parent, ast.Attribute | ast.Delete) or last_name(parent) == "super"
            if not (
                is_base or (is_named and not isinstance(getattr(parent, "ctx", None), ast.Store)) or _sets_data(parent)
            ):
                raise HeldError("class-is-used", file, node, f"{cls.name} is used here, perhaps as a TestCase.")


def _sets_data(node: ast.AST) -> bool:
    return isinstance(node, ast.Attribute) and not node.attr.startswith(("test", "setUp", "tearDown", "_"))


def rename_classes(hierarchy: Hierarchy, suite: Suite, given: Mapping[str, str]) -> list[str]:
    """The result holds the names that were made up. `given` has the user's names for some of them."""
    invented: list[str] = []
    taken: set[tuple[str, str]] = set()
    for cls in hierarchy.cases:
        if not cls.is_test:
            continue
        heirs = {heir.name for heir in cls.subclasses}
        for alias in {test_id.split("::")[-2] for test_id in cls.test_ids} - {cls.name, *heirs}:
            if not suite.is_test_class_name(alias):
                raise HeldError("collection", cls.file, cls.node, f"pytest would not collect {cls.name} as {alias}.")
        if not suite.is_test_class_name(cls.name):
            name = _new_name(suite, cls, taken)
            invented.append(name)
            name = given.get(name, name)
            if not suite.is_test_class_name(name):
                raise HeldError("no-good-name", cls.file, cls.node, f"pytest would not collect a class named {name}.")
            taken.add((cls.file.path, name))
            hierarchy.add(cls.file, cls.node, cls.rename(name))
    return invented


def _new_name(suite: Suite, cls: Definition, taken: set[tuple[str, str]]) -> str:
    whole = cls.name.strip("_")
    subject = re.sub(r"_?(Unit)?(Test(s|Cases?|Suite)?|Case)$|(^Unit)?Tests?(Case)?(?=[A-Z_\d])|^tests?_?", "", whole)
    for stem in (subject, whole):
        name = f"Test{stem[:1].upper()}{stem[1:]}"
        is_free = (cls.file.path, name) not in taken and not cls.file.binds(name, cls.node)
        if stem and is_free and suite.is_test_class_name(name):
            return name
    raise HeldError(
        "no-good-name", cls.file, cls.node, f"{cls.name} needs a name that pytest collects, and none is free."
    )
