"""These functions read what a name or a decorator says, and offer a new name."""

import ast
import re
from collections.abc import Mapping

from codemods.api import Definition, Finding

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef
_OFF_WORDS = {"disable", "disabled", "skip", "skipped", "ignore", "ignored", "off", "broken", "todo", "fixme", "wip"}
_OFF_WORDS |= {"manual", "old", "obsolete", "slow", "flaky", "failing"}
_OFF_WORDS |= {"bench", "benchmark", "debug", "demo", "example"}
_OFF_START = re.compile(
    r"_|x+_|x{2,}|t_?est_|te_st|tes_t|est_|[nd]o_?n[o']?t_|no(t)?_?test|[a-z]{1,3}test", re.IGNORECASE
)
_FOR_TESTS = re.compile(r"\b(mark\.\w+|patch(\.\w+)?|skip\w*|expectedFailure|override_settings)$")


def words_of(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+\d*(?![a-z])|[A-Za-z][a-z]*\d*|\d+", name)]


def is_switched_off(name: str) -> bool:
    """The name was spoiled on purpose, as in `_test_x`, `xtest_x` or `disabled_test_x`."""
    words = words_of(name)
    return bool(_OFF_START.match(name)) or not _OFF_WORDS.isdisjoint(words[:1] + words[-1:])


def decorator_names(node: FunctionNode | ast.ClassDef) -> list[str]:
    return [ast.unparse(item.func if isinstance(item, ast.Call) else item) for item in node.decorator_list]


def is_decorated_as_test(node: FunctionNode | ast.ClassDef) -> bool:
    """Any decorator but a mark, a patch or a skip may register it somewhere, or run it."""
    return all(map(_FOR_TESTS.search, decorator_names(node)))


def renamed(definition: Definition, name: str, why: str, kind: str) -> Finding:
    """The result offers the name, and checks one of the user's in the same way."""
    file, node = definition.file, definition.node
    if not is_collected_as(definition, name):
        return file.decline(node, "no-good-name", f"The test runner would not collect {name}.")

    def with_other_name(names: Mapping[str, str]) -> Finding:
        return renamed(definition, names[name], why, kind)

    title = f"Rename {definition.name} to {name}, {why}"
    return file.change(node, title, definition.rename(name), kind=kind, names=[name], rename=with_other_name)


def is_collected_as(definition: Definition, name: str) -> bool:
    suite = definition.file.suite
    if isinstance(definition.node, ast.ClassDef):
        return suite.is_test_class_name(name) or any("Test" in base for base in definition.external_bases)
    return suite.is_test_name(name, definition.owner)


def is_free(definition: Definition, name: str) -> bool:
    if definition.owner:
        return not any(cls.member(name) for cls in (definition.owner, *definition.owner.subclasses))
    return all(getattr(node, "name", "") != name for node in definition.file.tree.body)
