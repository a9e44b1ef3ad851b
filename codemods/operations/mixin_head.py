"""A new mixin opens with a docstring that says what its classes must provide, and with the constants that all have."""

import ast
import textwrap
from collections.abc import Collection, Sequence
from itertools import zip_longest

from codemods.index import syntax
from codemods.index.attribute_name import AttributeName
from codemods.index.definitions import names_read_by_body, super_names
from codemods.index.module import Class, Function
from codemods.index.project import Project
from codemods.operations.method_resolution import has_one_line_of_descent
from codemods.operations.own_members import class_mentions

_IMMUTABLE = (ast.Constant, ast.Tuple, ast.UnaryOp, ast.BinOp, ast.operator, ast.unaryop, ast.Load)


def attributes_read(methods: Sequence[Function], holes: Collection[ast.expr]) -> list[str]:
    """The methods spell these attributes of `self`, outside the holes, which stay behind."""
    staying = set(syntax.walk(*(hole for hole in holes if not isinstance(hole, AttributeName))))
    found = (
        node.attr
        for method in methods
        for node in sorted(method.attribute_nodes, key=syntax.position)
        if node not in staying and method.receiver and syntax.dotted(node.value) == method.receiver
    )
    return list(dict.fromkeys(found))


def shared_constants(project: Project, users: Sequence[Class], read: Collection[str]) -> list[list[ast.Assign]]:
    """Every user has each of these assignments to a name in `read`. The copies come in the order of the users."""
    if not all(_may_inherit_its_attributes(project, cls) for cls in users):
        return []
    found = [_constants_of(cls) for cls in users]
    return [
        [own[key] for own in found]
        for key, node in found[0].items()
        if all(key in own for own in found) and not syntax.names_bound(node).isdisjoint(read)
    ]


def _may_inherit_its_attributes(project: Project, cls: Class) -> bool:
    """With several bases, a subclass might find another one's attribute first. `del` finds only a class's own."""
    heirs = project.hierarchy.descendants(cls)
    relatives = {relative for heir in heirs for relative in project.hierarchy.lineage(heir)}
    nodes = [node for relative in relatives for method in relative.functions for node in _deletions_in(method)]
    nodes += [parent for mention in class_mentions(project, cls) for parent in mention.parents[:2]]
    callees = [syntax.last_name(syntax.callee(node)) for node in nodes if isinstance(node, ast.expr)]
    deletes = "delattr" in callees or ast.Delete in map(type, nodes)
    return has_one_line_of_descent(project, cls) and not deletes and not cls.node.decorator_list


def _deletions_in(method: Function) -> list[ast.AST]:
    """Deleting an attribute of an instance is as before, but the method may get hold of its class."""
    reaches_class = method.receiver != "self" or "__class__" in method.text or "type(" in method.text
    return method.nodes if reaches_class and "del" in method.text else []


def _constants_of(cls: Class) -> dict[str, ast.Assign]:
    """Each is bound once to a value that cannot change, and has no comment or docstring. Its text is the key."""
    source, found = cls.module.source, {}
    # `super().size` would find the mixin's value, and the class's body would find none.
    through_super = [super_names(method) for method in cls.functions]
    needed = names_read_by_body(cls).union(*(cls.bindings if names is None else names for names in through_super))
    for node, following in zip_longest(cls.node.body, cls.node.body[1:]):
        has_docstring = isinstance(following, ast.Expr) and syntax.string_value(following.value) is not None
        if has_docstring or syntax.last_line(node) + 1 in source.comments:
            continue
        if isinstance(node, ast.Assign) and all(isinstance(target, ast.Name) for target in node.targets):
            names, text = syntax.names_bound(node), source.segment(node)
            is_plain = source.line(node.lineno).strip() == text and not source.comments_above(node.lineno)
            is_own = all(len(cls.bindings[name]) == 1 and not name.startswith("__") for name in names)
            is_fixed = all(isinstance(part, _IMMUTABLE) for part in syntax.walk(node.value))
            if text.isascii() and is_plain and is_own and is_fixed and names.isdisjoint(needed):
                found[text] = node
    return found


def docstring(users: Sequence[Class], provided: Sequence[str], width: int) -> str:
    """Where the users need provide nothing, the mixin has a docstring only if they all do."""
    summary = f'"""Tests common to {_listed([cls.name for cls in users])}.'
    if len(summary) + 3 > width or len({cls.name for cls in users}) < len(users):
        summary = '"""Tests that several classes share.'
    if not provided:
        return f'{summary}"""' if all(syntax.has_docstring(cls.node) for cls in users) else ""
    listed = _listed([f"`{name}`" for name in provided])
    line = f'"""Shared tests for classes that provide {listed}."""'
    if len(line) <= width:
        return line
    details = textwrap.fill(f"Each class provides {listed}.", width, break_long_words=False)
    return f'{summary}\n\n{details}\n"""'


def _listed(words: Sequence[str]) -> str:
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else words[0]
