"""This module finds the methods that may be shared."""

from collections.abc import Sequence

from codemods.index.definitions import is_plainly_bound
from codemods.index.memo import remembered
from codemods.index.module import Class, Function
from codemods.index.project import Project
from codemods.index.suppression import is_suppressed

REASONS = {
    "marked-as-copy": "It is marked `# Copied from`, and a tool keeps it in step with its source.",
    "tied-to-class": "It uses a `__private` name, `__class__` or a name from its class's body, or it is abstract.",
    "reads-own-source": "It looks at its own frame, name or line numbers.",
    "class-decorator": "A decorator of its class rewrites the class's methods.",
    "under-given": "Hypothesis fails a `@given` method that two classes share.",
    "stateful": "A decorator or a mutable default keeps state that each copy has to itself.",
    "different-globals": "The same names mean different things in the copies' modules.",
    "method-resolution": "Some class would find another method than it does now, or gain a test.",
    "no-home": "No module can hold the shared code without a new dependency or an import cycle.",
    "no-good-name": "Every name that would describe the shared code is taken.",
}


@remembered
def test_classes(project: Project) -> list[Class]:
    """These top-level classes run tests, or a class that inherits from them does."""
    return [
        cls
        for module in project.suite.test_code
        for cls in module.classes
        if is_plainly_bound(cls) and (project.suite.tests_of(cls) or project.suite.runners_of(cls))
    ]


def with_work(methods: Sequence[Function]) -> list[Function]:
    return [method for method in methods if method.sketch.work]


def plain_methods(project: Project, transform: str) -> list[Function]:
    return [method for cls in test_classes(project) for method in _plain_in(cls, transform)]


def within_reach(project: Project, methods: Sequence[Function]) -> list[Function]:
    """Where only some files may be rewritten, a method matters only if a class in or below them has one like it."""
    may_rewrite, lineage = project.workspace.may_rewrite, project.hierarchy.lineage
    classes = {cls for cls in test_classes(project) if any(may_rewrite(base.module.path) for base in lineage(cls))}
    near = {(method.name, method.sketch.outline) for method in methods if method.owner in classes}
    return [method for method in methods if (method.name, method.sketch.outline) in near]


@remembered
def _plain_in(cls: Class, transform: str) -> list[Function]:
    return [
        method
        for method in cls.functions
        if is_plainly_bound(method) and not is_suppressed(method.module, method.node.lineno, transform)
    ]


def repeated_lines(copies: Sequence[Function]) -> int:
    sizes = [copy.size for copy in copies]
    return sum(sizes) - max(sizes)
