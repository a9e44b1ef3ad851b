"""An override that is identical to what it inherits is removed."""

from collections.abc import Iterator

from codemods.api.findings import Finding, propose, site_of
from codemods.index.definitions import owner_of
from codemods.index.module import Function
from codemods.operations.move_method import remove_override
from codemods.transforms.merge_classes.pool import Pool


def remove_redundant_overrides(pool: Pool) -> Iterator[Finding]:
    project = pool.project
    for group in pool.same_shape:
        copies = set(group)
        for method in (method for method in group if method.size >= pool.min_lines):
            inherited = project.hierarchy.find(owner_of(method), method.name, owner_of(method))
            if not isinstance(inherited, Function) or inherited not in copies:
                continue
            if pool.fingerprint(method) == pool.fingerprint(inherited):
                pool.taken.add(method)
                title = f"Remove {method.qualname}, a copy of {inherited.qualname}, {method.size} lines"
                yield propose(site_of(method), "redundant-override", title, remove_override(project, method, inherited))
