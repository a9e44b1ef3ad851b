"""A switch is a class attribute that a guard reads through `self`, and that each class sets to a literal."""

import ast

from codemods.index import syntax
from codemods.index.definitions import sets_attribute
from codemods.index.module import Class, Function, Variable
from codemods.index.names import sole_value
from codemods.index.project import Project


def switch_values(project: Project, function: Function, node: ast.expr) -> list[object]:
    """The result holds its value in each class that runs the function. It is empty if any is not known."""
    if not (isinstance(node, ast.Attribute) and function.owner and syntax.dotted(node.value) == function.receiver):
        return []
    runners = project.suite.runners_of(function.owner)
    written = [_written_value(project, cls, node.attr) for cls in runners]
    if not all(written) or project.uses.is_patched(node.attr, function.module):
        return []
    try:
        return [ast.literal_eval(value) for value in written if value]
    except (ValueError, TypeError):
        return []


def _written_value(project: Project, cls: Class, name: str) -> ast.expr | None:
    """A class decorator may make copies of the class with other values."""
    lineage, found = project.hierarchy.lineage(cls), project.hierarchy.find(cls, name)
    is_set_later = any(sets_attribute(base, name) for base in lineage)
    is_decorated = any(base.node.decorator_list for base in lineage)
    return sole_value(found) if isinstance(found, Variable) and not is_set_later and not is_decorated else None
