"""A function checks something and could be a test, but its name lacks the prefix, and nothing calls it."""

import ast
import re

from codemods.api import Definition, Finding
from codemods.transforms.dead_tests.names import (
    FunctionNode,
    decorator_names,
    is_decorated_as_test,
    is_free,
    is_switched_off,
    renamed,
    words_of,
)

# A runner or a framework finds these by their names, or they are helpers that have fallen out of use.
_NO_TEST = re.compile(
    r"(async)?(set_?up|tear_?down)|pytest_|load_tests$|run|main$|assert|do_|on_|helper|generate", re.IGNORECASE
)
_MISSPELLED = {"tset", "tets", "tst", "tes", "tet", "teest", "text", "test", "tests"}


def missing_prefix(function: Definition, node: FunctionNode) -> Finding | None:
    name, words = node.name, words_of(node.name)
    if not words or is_switched_off(name) or _NO_TEST.match(name) or "test" in words[1:-1] or "helper" in words:
        return None
    if not is_decorated_as_test(node) or not _would_run(function, node) or function.is_mentioned:
        return None
    if not _takes_only_fixtures(function, node) or _gives_a_value(node) or not function.makes_checks:
        return None
    new, suite = _with_prefix(name, words), function.file.suite
    if not suite.is_test_name(new, function.owner) or suite.is_test_name(name, function.owner):
        return None
    if not is_free(function, new):
        return None  # It is probably an older form of the test that has the name.
    return renamed(function, new, "so that it runs", "no-prefix")


def _would_run(function: Definition, node: FunctionNode) -> bool:
    """It stands among tests, and is no hook of a base."""
    file, owner = function.file, function.owner
    if not owner:
        definitions = (file.definition(item) for item in file.tree.body if isinstance(item, FunctionNode))
        return file.is_collected and any(item.is_test for item in definitions if item)
    if not owner.is_test or any(base.member(node.name) for base in owner.bases):
        return False
    has_unknown_base = any(not base.startswith("unittest.") for base in owner.external_bases)
    return len(words_of(node.name)) >= (3 if has_unknown_base else 1)


def _takes_only_fixtures(function: Definition, node: FunctionNode) -> bool:
    arguments = node.args
    if arguments.vararg or arguments.kwarg or arguments.defaults or arguments.kwonlyargs or arguments.posonlyargs:
        return False
    names = [item.arg for item in arguments.args]
    if function.owner and names[:1] != ["self"]:
        return False
    patches = sum(name.endswith(("patch", "patch.object")) for name in decorator_names(node))
    wanted = set(names[bool(function.owner) + patches :])
    for mark in node.decorator_list:
        if isinstance(mark, ast.Call) and mark.args and ast.unparse(mark.func).endswith("parametrize"):
            wanted -= set(re.findall(r"\w+", ast.unparse(mark.args[0])))
    if function.owner and any("Test" in base for base in function.owner.external_bases):
        return not wanted
    return not wanted or wanted <= function.visible_fixtures


def _gives_a_value(node: FunctionNode) -> bool:
    pending: list[ast.AST] = list(node.body)
    for item in pending:
        if isinstance(item, ast.Yield | ast.YieldFrom) or (isinstance(item, ast.Return) and item.value):
            return True
        if not isinstance(item, FunctionNode):
            pending += ast.iter_child_nodes(item)
    return False


def _with_prefix(name: str, words: list[str]) -> str:
    if words[0] in _MISSPELLED:
        return "test" + name[len(words[0]) :]
    name = re.sub(r"(_test|Test)$", "", name)
    return f"test_{name}" if "_" in name or name.islower() else f"test{name[0].upper()}{name[1:]}"
