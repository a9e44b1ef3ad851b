"""This operation gives a class a new attribute."""

import ast
import unittest
from collections.abc import Sequence

from codemods.index import syntax
from codemods.index.mentions import mentions
from codemods.index.module import Class
from codemods.index.project import Project


def is_free_attribute(project: Project, classes: Sequence[Class], name: str) -> bool:
    """Whether no class that shares a `self` with these defines, sets or reads the name."""
    relatives = {relative for cls in classes for relative in project.hierarchy.family(cls)}
    if hasattr(unittest.TestCase, name) or any(name in relative.bindings for relative in relatives):
        return False
    modules = {relative.module for relative in relatives}
    return not any(
        getattr(mention.scope, "owner", None) in relatives
        and (
            syntax.dotted(getattr(mention.node, "value", mention.node)) in ("self", "cls")
            or isinstance(mention.node, ast.Constant)
        )
        for module in modules
        for mention in mentions(module, name)
    )
