"""A plain `TestCase` calls an `async def` test and drops the coroutine, so the test passes without running."""

import ast

from codemods.api import Definition, Finding
from codemods.transforms.dead_tests.names import FunctionNode, is_decorated_as_test

# A class with one of these may run its coroutines itself.
_TAKES_OVER = ("run", "__call__", "_callTestMethod", "__init__", "__new__", "__init_subclass__", "__getattribute__")


def never_awaited(test: Definition, node: FunctionNode) -> Finding | None:
    if not isinstance(node, ast.AsyncFunctionDef) or not test.owner or not is_decorated_as_test(node):
        return None
    runners = [cls for cls in (test.owner, *test.owner.subclasses) if cls.is_test]
    if not runners or not all(map(_is_plain_test_case, runners)) or test.is_mentioned:
        return None
    text = f"A plain TestCase does not await {test.name}, so it passes without running. Use IsolatedAsyncioTestCase."
    return test.file.decline(node, "never-awaited", text, suspect=True)


def _is_plain_test_case(cls: Definition) -> bool:
    if cls.external_bases != ["unittest.TestCase"] or any(map(cls.member, _TAKES_OVER)):
        return False
    nodes = [owner.node for owner in (cls, *cls.bases)]
    return all(isinstance(node, ast.ClassDef) and not node.keywords and is_decorated_as_test(node) for node in nodes)
