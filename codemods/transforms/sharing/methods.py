"""The methods that may be shared, and what is asked of each."""

import ast
from collections.abc import Hashable, Sequence

from codemods.index import syntax
from codemods.index.checks import receiver_kind
from codemods.index.memo import by_text, remembered
from codemods.index.module import Class, Function
from codemods.index.project import Project
from codemods.transforms.findings import Site

REASONS = {
    "marked-as-copy": "It is marked `# Copied from`, and a tool keeps it in step with its source.",
    "tied-to-class": "It uses a `__private` name, `__class__` or a name from its class's body.",
    "reads-own-source": "It looks at its own frame, name or line numbers.",
    "class-decorator": "A decorator of its class rewrites the class's methods.",
    "under-given": "Hypothesis fails a `@given` method that two classes share.",
    "stateful": "A decorator or a mutable default keeps state that each copy has to itself.",
    "different-globals": "The same names mean different things in the copies' modules.",
    "method-resolution": "Some class would find another method than it does now, or gain a test.",
    "no-home": "No module can hold the shared code without a new dependency or an import cycle.",
    "no-good-name": "Every name that would describe the shared code is taken.",
}


def site_of(function: Function) -> Site:
    return Site(function, function.node)


def owner_of(method: Function) -> Class:
    assert method.owner
    return method.owner


@remembered
def test_classes(project: Project) -> list[Class]:
    """The top-level classes that run tests, or that such a class inherits from."""
    return [
        cls
        for module in project.suite.test_code
        for cls in module.classes
        if is_plainly_bound(cls) and project.suite.runners_of(cls)
    ]


def is_plainly_bound(definition: Function | Class) -> bool:
    outer = definition.owner or definition.module
    bindings = outer.bindings[definition.name]
    return len(bindings) == 1 and not bindings[0].conditional


def shareable_methods(project: Project, transform: str) -> list[Function]:
    return [method for cls in test_classes(project) for method in _shareable_in(cls, transform)]


@remembered
def _shareable_in(cls: Class, transform: str) -> list[Function]:
    return [
        method
        for method in cls.functions
        if is_plainly_bound(method) and method.sketch.work and not site_of(method).is_ignored(transform)
    ]


def is_test(project: Project, method: Function) -> bool:
    return method.name.startswith("test") or project.suite.is_test_name(method.name)


def repeated_lines(copies: Sequence[Function]) -> int:
    return sum(copy.size for copy in copies) - max(copy.size for copy in copies)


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
