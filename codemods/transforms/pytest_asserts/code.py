"""This module gathers the statements that take the place of one call."""

import ast
import keyword
import re
from collections.abc import Mapping
from typing import Any

from codemods.api import File, Operation
from codemods.transforms.pytest_asserts.methods import KeptError, last_name
from codemods.transforms.pytest_asserts.values import function_around, is_plain, type_of


class NewCode:
    """Its lines are patterns, whose holes stand for parts of the old call."""

    def __init__(self, file: File, call: ast.Call) -> None:
        self.file, self.call = file, call
        self.lines: list[str] = []
        self.imports: list[str] = []
        self.holes: dict[str, ast.AST | list[ast.AST]] = {}
        self.doubts: list[str] = []
        self._locals: set[str] = set()

    def hole(self, node: ast.AST) -> str:
        name = f"H{len(self.holes)}"
        self.holes[name] = node
        return f"${name}"

    def text_of(self, pattern: str) -> str:
        """The result is near enough to the new code to measure its lines."""

        def filling(hole: re.Match[str]) -> str:
            node = self.holes[hole[1]]
            return self.file.code(node) if isinstance(node, ast.expr) else ""

        return re.sub(r"\$(\w+)", filling, pattern)

    def builtin(self, name: str) -> str:
        if self.file.binds(name, self.call):
            raise KeptError("name-taken", f"The new code needs the built-in `{name}`, which means something else here.")
        return name

    def as_text(self, node: ast.expr) -> str:
        """pytest takes only a string as a reason, whereas unittest is often given an exception or None."""
        return self.hole(node) if type_of(self.file, node) == "str" else f"{self.builtin('str')}({self.hole(node)})"

    def imported(self, dotted_name: str) -> str:
        self.imports.append(f"import {dotted_name.partition('.')[0]}")
        return dotted_name

    def local(self, node: ast.expr, *names: str) -> str:
        """The node is evaluated now, into a new local. The result is the first of the names that is free."""
        usable = [name for name in names if name.isidentifier() and not keyword.iskeyword(name)]
        numbered = (f"{usable[-1]}_{number}" for number in range(2, 100))
        name = next(name for name in (*usable, *numbered) if self._is_free(name))
        self._locals.add(name)
        self.lines.append(f"{name} = {self.hole(node)}")
        return name

    def reusable(self, node: ast.expr, *names: str) -> str:
        """The result may be written several times, and the node is still evaluated once."""
        return self.hole(node) if is_plain(node) else self.local(node, *names)

    def _is_free(self, name: str) -> bool:
        function = function_around(self.file, self.call) or self.file.tree
        is_read = any(isinstance(node, ast.Name) and node.id == name for node in ast.walk(function))
        return not (is_read or name in self._locals or self.file.binds(name, self.call))

    def replacing(self, node: ast.expr | ast.stmt, inner: Mapping[Any, str]) -> Operation:
        return self.file.replace(node, "\n".join(self.lines), imports=self.imports, inner=inner, **self.holes)


def noun_for(node: ast.expr) -> str:
    """The result names an attribute or a new object after itself, and is empty for any other expression."""
    name = last_name(node)
    if isinstance(node, ast.Call):
        is_class = name[:1].isupper() and not name.isupper()
        return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower() if is_class else ""
    return name.strip("_") if isinstance(node, ast.Attribute) else ""
