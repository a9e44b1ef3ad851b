"""Some code can be shared, and yet does not belong in a shared place."""

import re
from collections.abc import Iterator, Sequence

from codemods.clones.naming import snake_case
from codemods.index.definitions import attributes_defined_by, attributes_read_by, attributes_set_by, owner_of
from codemods.index.memo import remembered
from codemods.index.module import Class, Function
from codemods.index.project import Project
from codemods.operations.operation import Doubt

_FROZEN = frozenset(["legacy", "compat", "vendor", "vendored", "deprecated", "frozen", "old"])
_FEW = 4  # Fewer than one in this many are few.
_VERSION = re.compile(r"(?<![a-z])v\d+(?:_\d+)*")


def frozen_copy(classes: Sequence[Class]) -> Iterator[Doubt]:
    """Code that is kept for an old version is a copy on purpose, and is meant to be deleted whole."""
    marks = {
        cls: _FROZEN.intersection(snake_case(f"{cls.module.path} {cls.name}").split("_")).union(
            _VERSION.findall(cls.module.path)
        )
        for cls in classes
    }
    if len(set(marks.values())) > 1:
        cls = max(classes, key=lambda cls: len(marks[cls]))
        yield Doubt(f"{cls.name} in {cls.module.path} may be a frozen copy; see that it should share code.")


def of_few_subclasses(project: Project, base: Class | None, callers: Sequence[Function]) -> Iterator[Doubt]:
    """A base is read as what its classes have in common."""
    count = len(project.suite.runners_of(base)) if base else 0
    if base and _FEW * len(callers) < count:
        yield Doubt(f"Only {len(callers)} of the {count} classes under {base.name} call it; see that it belongs there.")


def unknown_to_base(project: Project, base: Class, method: Function) -> str | None:
    """The method reads this attribute, which only some subclasses have. The base would learn of them."""
    for name in sorted(attributes_read_by(method) - set(attributes_set_by(method))):
        if name in _known_to(project, owner_of(method)) and not _is_general(project, base, name):
            return name
    return None


@remembered
def _is_general(project: Project, base: Class, name: str) -> bool:
    lineage = project.hierarchy.lineage(base)
    if any(name in attributes_read_by(method) for cls in lineage for method in cls.functions):
        return True
    return all(name in _known_to(project, heir) for heir in project.suite.runners_of(base))


@remembered
def _known_to(project: Project, cls: Class) -> frozenset[str]:
    return frozenset().union(*map(attributes_defined_by, project.hierarchy.lineage(cls)))
