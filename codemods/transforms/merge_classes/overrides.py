"""An override that is identical to what it inherits is removed."""

from collections.abc import Iterator
from dataclasses import replace

from codemods.api.findings import Finding, Proposal, propose, site_of
from codemods.edits.excerpts import words_of
from codemods.index import syntax
from codemods.index.definitions import owner_of
from codemods.index.module import Class, Function
from codemods.index.project import Project
from codemods.operations.move_method import remove_override
from codemods.operations.operation import Doubt, Operation, combine, require
from codemods.transforms.merge_classes import taste
from codemods.transforms.merge_classes.pool import Pool

_KIND = "redundant-override"


def remove_redundant_overrides(pool: Pool) -> Iterator[Finding]:
    """A long override is a change by itself. The short ones of a class are judged together, or go along with it."""
    project = pool.project
    short: dict[Class, dict[Function, Function]] = {}
    with_long: set[Class] = set()
    for method, inherited in _repeated(pool):
        if method.size >= pool.min_lines:
            pool.taken.add(method)
            title = f"Remove {method.qualname}, a copy of {inherited.qualname}, {method.size} lines"
            removal = _removal(project, method, inherited)
            if not removal.decline and not removal.doubts:
                with_long.add(owner_of(method))
            yield propose(site_of(method), _KIND, title, removal)
        else:
            short.setdefault(owner_of(method), {})[method] = inherited
    for cls, found in short.items():
        fewest = 1 if cls in with_long else pool.min_lines
        if sum(method.size for method in found) < fewest:
            continue
        removals = {method: _removal(project, method, inherited) for method, inherited in found.items()}
        methods = [method for method in cls.functions if method in removals and not removals[method].decline]
        if (lines := sum(method.size for method in methods)) >= fewest:
            pool.taken.update(methods)
            what = (
                f"{len(methods)} methods of {cls.name} that repeat"
                if len(methods) > 1
                else f"{methods[0].qualname}, which repeats"
            )
            title = f"Remove {what} what it inherits, {lines} lines"
            finding = propose(site_of(methods[0]), _KIND, title, *(removals[method] for method in methods))
            yield replace(finding, copies=tuple(methods)) if isinstance(finding, Proposal) else finding


def _removal(project: Project, method: Function, inherited: Function) -> Operation:
    """The override's own comments and docstring move to the base, where they may not be true."""
    note = f"The comments of {method.qualname} move to {inherited.qualname}; see that they fit there."
    cls = owner_of(method)
    doubts = [Doubt(note)] if words_of(method) - words_of(inherited) else []
    doubts += taste.headings_left([cls], {method})
    is_only_member = len(syntax.body_of(cls.node)) == 1
    if is_only_member and len(cls.node.bases) == 1 and not cls.node.decorator_list:
        doubts.append(Doubt(f"{cls.name} would add nothing to its base; see whether it was meant to differ."))
    return combine(remove_override(project, method, inherited), require(doubts))


def _repeated(pool: Pool) -> Iterator[tuple[Function, Function]]:
    """Each override comes with the method that it repeats."""
    for group in pool.same_shape:
        copies = set(group)
        for method in group:
            inherited = pool.project.hierarchy.find(owner_of(method), method.name, owner_of(method))
            if not isinstance(inherited, Function) or inherited not in copies:
                continue
            if pool.fingerprint(method) == pool.fingerprint(inherited):
                yield method, inherited
