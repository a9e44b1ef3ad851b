"""Old suites define stand-ins for the members of `TestCase` that Python 2 lacked. Those never take effect."""

import ast
import operator
from collections.abc import Callable
from typing import Any

from codemods.api import Definition, File

_OLDEST = (3, 8, 0)  # pytest needs at least this version.
# `== old` cannot hold either if the oldest version is above `old`.
_BELOW: dict[type, Callable[[Any, Any], bool]] = {ast.Lt: operator.lt, ast.LtE: operator.le, ast.Eq: operator.le}


def own_member(cls: Definition, name: str) -> Definition | None:
    """The result is what the class itself defines under that name, on a Python of today."""
    member = cls.member(name)
    return member if member and member.owner is cls and not old_python_block(member) else None


def old_python_block(member: Definition) -> ast.If | None:
    """The result is the `if` around it, if that holds only on a Python that is too old for pytest."""
    block = member.file.ancestors(member.node)[0]
    if isinstance(block, ast.If) and not block.orelse and _is_too_old(member.file, block.test):
        return block
    return None


def _is_too_old(file: File, test: ast.expr) -> bool:
    if not (isinstance(test, ast.Compare) and len(test.ops) == 1 and type(test.ops[0]) in _BELOW):
        return False
    whole = test.left.value if isinstance(test.left, ast.Subscript | ast.Attribute) else test.left
    parts = {"": _OLDEST, "[0]": _OLDEST[0], ".major": _OLDEST[0], "[:2]": _OLDEST[:2]}
    version = test.left if file.refers_to(test.left, "sys.version_info") else whole
    oldest = parts.get(ast.unparse(test.left).removeprefix(ast.unparse(version)))
    try:
        is_false = not _BELOW[type(test.ops[0])](oldest, ast.literal_eval(test.comparators[0]))
    except (TypeError, ValueError):
        return False
    return is_false and file.refers_to(version, "sys.version_info")
