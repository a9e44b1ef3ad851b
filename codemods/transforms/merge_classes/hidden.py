"""A class that a later one of its name hides is merged into it, so that its tests run again."""

from collections.abc import Iterator

from codemods.api.findings import Finding, propose, site_of
from codemods.index.module import Class
from codemods.index.project import Project
from codemods.index.suppression import is_suppressed
from codemods.model import count
from codemods.operations.merge_hidden_class import merge_hidden_class


def revive_hidden_classes(project: Project) -> Iterator[Finding]:
    for module in project.suite.test_code:
        for bindings in module.bindings.values():
            if len(bindings) < 2:
                continue
            first, second = bindings[-2:]  # The next stage takes the one before.
            if first.conditional or second.conditional:
                continue
            old, new = first.target, second.target
            if isinstance(old, Class) and isinstance(new, Class) and _hides_tests(project, old, new):
                yield _propose(project, old, new)


def _hides_tests(project: Project, old: Class, new: Class) -> bool:
    return (
        any(project.suite.is_test_name(method.name, old) for method in old.functions)
        and bool(project.suite.runners_of(new))
        and old not in project.hierarchy.lineage(new)
        and not is_suppressed(new.module, new.node.lineno, "merge-classes")
    )


def _propose(project: Project, old: Class, new: Class) -> Finding:
    operation = merge_hidden_class(project, old, new)
    title = f"Merge the two classes named {old.name}, so that {count(len(operation.revived), 'hidden test')} can run"
    return propose(site_of(old), "hidden-class", title, operation)
