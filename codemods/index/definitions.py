"""These functions answer small questions about one function or class."""

import ast
from collections.abc import Hashable

from codemods.index import syntax
from codemods.index.checks import receiver_kind
from codemods.index.memo import by_text, remembered
from codemods.index.module import Class, Function
from codemods.index.project import Project


def owner_of(method: Function) -> Class:
    assert method.owner
    return method.owner


def is_plainly_bound(definition: Function | Class) -> bool:
    outer = definition.owner or definition.module
    bindings = outer.bindings[definition.name]
    return len(bindings) == 1 and not bindings[0].conditional


def is_test(project: Project, method: Function) -> bool:
    return method.name.startswith("test") or project.suite.is_test_name(method.name)


def header_nodes(function: Function) -> list[ast.expr]:
    """What is evaluated when the `def` runs."""
    arguments = function.node.args
    annotations = [item.annotation for item in syntax.parameters(arguments)]
    nodes = [*function.node.decorator_list, *arguments.defaults, *arguments.kw_defaults, *annotations]
    return [node for node in (*nodes, function.node.returns) if node]


@by_text
def header_names(function: Function) -> frozenset[str]:
    return frozenset(syntax.names_read(*header_nodes(function)))


@by_text
def header_key(function: Function) -> tuple[Hashable, Hashable]:
    arguments = function.node.args
    defaults = [*arguments.defaults, *arguments.kw_defaults]
    return tuple(map(syntax.structure, function.node.decorator_list)), tuple(
        node and syntax.structure(node) for node in defaults
    )


@by_text
def super_names(function: Function) -> frozenset[str] | None:
    """The attributes that it takes from `super()`. None if it uses `super` in any other way."""
    if "super" not in function.text:
        return frozenset()
    nested = {id(inner) for node in function.nodes if isinstance(node, ast.ClassDef) for inner in syntax.walk(node)}
    own = [node for node in function.nodes if id(node) not in nested]
    reads = [n for n in own if isinstance(n, ast.Attribute) and receiver_kind(function, n.value) == "super"]
    uses = sum(isinstance(node, ast.Name) and node.id == "super" for node in own)
    is_plain = len(reads) == uses and not any(getattr(node.value, "args", None) for node in reads)
    return frozenset(node.attr for node in reads) if is_plain else None


@remembered
def defaults_of(function: Function) -> dict[str, ast.expr]:
    arguments = function.node.args
    pairs = [*zip(reversed([*arguments.posonlyargs, *arguments.args]), reversed(arguments.defaults), strict=False)]
    return {
        item.arg: value
        for item, value in [*pairs, *zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)]
        if value
    }
