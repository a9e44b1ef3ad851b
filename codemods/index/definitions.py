"""These functions answer small questions about one function or class."""

import ast
from collections.abc import Collection, Hashable
from typing import NamedTuple

from codemods.index import syntax
from codemods.index.memo import by_text, remembered
from codemods.index.module import Class, Function
from codemods.index.project import Project
from codemods.index.receivers import receiver_kind


def owner_of(method: Function) -> Class:
    assert method.owner
    return method.owner


def is_plainly_bound(definition: Function | Class) -> bool:
    outer = definition.owner or definition.module
    bindings = outer.bindings[definition.name]
    return len(bindings) == 1 and not bindings[0].conditional


def is_test(project: Project, method: Function) -> bool:
    return method.name.startswith("test") or project.suite.is_test_name(method.name)


def has_metaclass(cls: Class) -> bool:
    """Its header has a keyword other than `ABCMeta`, which leaves tests alone."""
    return any(syntax.last_name(item.value) != "ABCMeta" for item in cls.node.keywords)


def header_nodes(function: Function) -> list[ast.expr]:
    """These are evaluated when the `def` runs."""
    arguments = function.node.args
    annotations = [item.annotation for item in syntax.parameters(arguments)]
    nodes = [*function.node.decorator_list, *arguments.defaults, *arguments.kw_defaults, *annotations]
    return [node for node in (*nodes, function.node.returns) if node]


@by_text
def header_names(function: Function) -> frozenset[str]:
    return frozenset(syntax.names_read(*header_nodes(function)))


@remembered
def names_read_by_body(cls: Class) -> frozenset[str]:
    """These are read while the class is built: by its statements, and by the headers of its methods."""
    others = [node for node in cls.node.body if not isinstance(node, syntax.FunctionNode)]
    return frozenset(syntax.names_read(*others)).union(*map(header_names, cls.functions))


@by_text
def header_key(function: Function) -> tuple[Hashable, Hashable]:
    arguments = function.node.args
    defaults = tuple(node and syntax.structure(node) for node in (*arguments.defaults, *arguments.kw_defaults))
    return tuple(map(syntax.structure, function.node.decorator_list)), defaults


def nodes_spelling(function: Function, *words: str) -> list[ast.AST]:
    """The result holds all the function's nodes, or none if none of them can spell one of the words."""
    return function.nodes if _may_spell(function, words) else []


@by_text
def _may_spell(function: Function, words: Collection[str]) -> bool:
    return not function.text.isascii() or any(map(function.text.__contains__, words))


@by_text
def spells(function: Function, names: frozenset[str]) -> bool:
    """One of the names stands in its parameters or body, alone or after a dot."""
    return any(syntax.last_name(node) in names for node in nodes_spelling(function, *names))


@by_text
def attributes_in(function: Function) -> frozenset[str]:
    """Its parameters and body spell these attributes, of any object."""
    return frozenset(node.attr for node in function.for_a_glance().attribute_nodes)


def spells_attribute(function: Function, names: frozenset[str]) -> bool:
    """Its parameters or body spell one of these attributes, of any object."""
    if function.module.words.isdisjoint(names) and function.text.isascii():
        return False
    return _may_spell(function, names) and not names.isdisjoint(attributes_in(function))


@by_text
def names_called(function: Function) -> list[tuple[str, str | None]]:
    """Each is a method's name with its `receiver_kind`, or else a dotted name with None. Other calls are left out."""
    found: list[tuple[str, str | None]] = []
    for head in (call.func for call in function.call_nodes):
        if type(head) is ast.Attribute and (kind := receiver_kind(function, head.value)):
            found.append((head.attr, kind))
        elif name := syntax.dotted(head):
            found.append((name, None))
    return list(dict.fromkeys(found))


@by_text
def has_plain_receiver(method: Function) -> bool:
    """It has a `self` or `cls`, and uses that name for nothing else."""
    receivers = [node.arg for node in method.nodes if type(node) is ast.arg].count(method.receiver or "")
    return receivers == 1 and method.receiver not in method.assigned


@by_text
def attributes_read_by(method: Function) -> frozenset[str]:
    """The method spells these attributes of `self` or `cls`."""
    return frozenset(node.attr for node in method.attribute_nodes if syntax.dotted(node.value) == method.receiver)


@by_text
def attributes_set_by(method: Function) -> list[str]:
    """The method assigns to these attributes of `self` or `cls`."""
    stores = (node for node in method.attribute_nodes if type(node.ctx) is ast.Store)
    return list(dict.fromkeys(node.attr for node in stores if receiver_kind(method, node.value)))


@remembered
def sets_attribute(cls: Class, name: str) -> bool:
    """One of its methods assigns to that attribute of `self` or `cls`."""
    return any(name in attributes_set_by(method) for method in cls.functions if _may_spell(method, (name,)))


@remembered
def attributes_defined_by(cls: Class) -> frozenset[str]:
    """Its body binds these names, or its methods assign to them."""
    return frozenset(cls.bindings).union(*map(attributes_set_by, cls.functions))


def _super_calls(function: Function) -> list[ast.AST]:
    """The result holds each attribute of a `super()`, and each name `super`, outside the classes that it defines."""
    nodes = nodes_spelling(function, "super")
    nested = {inner for node in nodes if type(node) is ast.ClassDef for inner in syntax.walk(node)}
    return [
        node
        for node in nodes
        if node not in nested
        if (type(node) is ast.Name and node.id == "super")
        or (type(node) is ast.Attribute and receiver_kind(function, node.value) == "super")
    ]


@remembered
def own_class_in_super(function: Function) -> list[ast.expr]:
    """The result holds the `Own` of each `super(Own, self)`, which is the long way to write `super()`."""
    found = _super_calls(function) if _uses_of_super(function).with_arguments else []
    calls = (node.value for node in found if isinstance(node, ast.Attribute))
    expected = [function.owner.name if function.owner else None, function.receiver]
    return [
        call.args[0] for call in calls if isinstance(call, ast.Call) and [*map(syntax.dotted, call.args)] == expected
    ]


def super_names(function: Function) -> frozenset[str] | None:
    """It takes these attributes from `super()`. The result is None if it uses `super` in any other way."""
    names, with_arguments = _uses_of_super(function)
    return names if not with_arguments or with_arguments == len(own_class_in_super(function)) else None


class _UsesOfSuper(NamedTuple):
    names: frozenset[str] | None  # This is None if some `super` is not followed by an attribute.
    with_arguments: int


@by_text
def _uses_of_super(function: Function) -> _UsesOfSuper:
    found = _super_calls(function)
    reads = [node for node in found if isinstance(node, ast.Attribute)]
    names = frozenset(node.attr for node in reads) if 2 * len(reads) == len(found) else None
    return _UsesOfSuper(names, sum(bool(getattr(node.value, "args", None)) for node in reads))


@remembered
def defaults_of(function: Function) -> dict[str, ast.expr]:
    arguments = function.node.args
    positional = zip(reversed(syntax.positional_parameters(arguments)), reversed(arguments.defaults), strict=False)
    keyword_only = zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
    return {item.arg: value for item, value in (*positional, *keyword_only) if value}
