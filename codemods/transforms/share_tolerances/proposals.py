"""The copies either call the test of their base, or all call one helper."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

from codemods.api.findings import Proposal, site_of
from codemods.edits import calls, excerpts
from codemods.edits.draft import Draft
from codemods.index import syntax
from codemods.index.module import Function
from codemods.index.project import Project
from codemods.model import Decline
from codemods.operations.add_attribute import attribute_concerns
from codemods.operations.add_parameter import parameter_concerns
from codemods.operations.home import Home
from codemods.operations.keep_tolerances import check_unchanged
from codemods.operations.operation import Doubt, Operation, checked, paths_of
from codemods.operations.write_helper import (
    Helper,
    Parameter,
    call_statement,
    parameter_spans,
    replace_body,
    write_helper,
)
from codemods.transforms.share_tolerances import naming
from codemods.transforms.share_tolerances.columns import Column, value_of
from codemods.transforms.sharing.methods import repeated_lines


@dataclass(frozen=True)
class Sharing:
    copies: list[Function]
    kept: Function  # The shared code has the text of this copy.
    columns: list[Column]
    doubts: tuple[Doubt, ...]

    def renamed(self, project: Project, names: Mapping[str, str]) -> "Sharing | Decline":
        columns = [replace(column, name=names.get(column.name, column.name)) for column in self.columns]
        taken = naming.names_in_use(project, self.copies)
        for column in columns:
            if not syntax.is_name(column.name):
                return Decline("no-good-name", f"{column.name!r} is not a valid name.")
            if column.name in taken:
                return Decline("no-good-name", f"{self.kept.name} uses the name {column.name} already.")
            taken.add(column.name)
        return replace(self, columns=columns)

    def parameters(self, annotations: Mapping[str, str]) -> list[Parameter]:
        return [
            Parameter(
                column.name,
                annotations.get(column.name, ""),
                {copy: column.value(copy) for copy in column.slots},
                {copy: [s.node or (s.site, s.keyword) for s in slots] for copy, slots in column.slots.items()},
                column.default,
            )
            for column in self.columns
        ]


def propose_super(project: Project, ours: Sharing, renames: Mapping[str, str]) -> Proposal | Decline:
    sharing = ours.renamed(project, renames)
    if isinstance(sharing, Decline):
        return sharing
    base, copies = sharing.kept, sharing.copies
    overrides = [copy for copy in copies if copy is not base]
    concerns = [concern for column in sharing.columns for concern in parameter_concerns(project, base, column.name)]
    operation = Operation(
        partial(_call_super, sharing),
        paths_of(copies),
        checked([*sharing.doubts, *concerns]),
        invariants=(partial(check_unchanged, copies, ()),),
    )
    return operation.decline or Proposal(
        site_of(overrides[0]),
        "super-call",
        f"Call {base.qualname} with other tolerances where {len(overrides)} copied it, {repeated_lines(copies)} lines",
        operation,
        copies=tuple(copies),
        names=tuple(column.name for column in sharing.columns),
        rename=partial(propose_super, project, sharing),
    )


def propose_helper(
    project: Project, ours: Sharing, home: Home, name: str, renames: Mapping[str, str]
) -> Proposal | Decline:
    sharing, name = ours.renamed(project, renames), renames.get(name, name)
    if isinstance(sharing, Decline):
        return sharing
    if project.suite.is_test_name(name) or name.startswith("test"):
        return Decline("no-good-name", f"A helper called {name} would run as a test.")
    copies = sharing.copies
    holders = [home.base] if home.base else list(home.users)
    operation = Operation(
        partial(_call_helper, sharing, home, name),
        (*paths_of(copies), home.module.path),
        checked([*sharing.doubts, *attribute_concerns(project, holders, name), *home.doubts(project, copies)]),
        remarks=tuple(home.remarks(project, [sharing.kept])),
        invariants=(partial(check_unchanged, copies, ()),),
    )
    return operation.decline or Proposal(
        site_of(copies[0]),
        "shared-helper",
        f"Share {len(copies)} copies of {sharing.kept.name} as {home.name}.{name}, {repeated_lines(copies)} lines",
        operation,
        copies=tuple(copies),
        names=(name, *(column.name for column in sharing.columns)),
        rename=partial(propose_helper, project, sharing, home, name),
    )


def _call_super(sharing: Sharing, draft: Draft) -> None:
    base, columns = sharing.kept, sharing.columns
    draft.claim(*sharing.copies)
    file, (first, last) = draft.file(base.module), excerpts.body_lines(base)
    for span in parameter_spans(base, sharing.parameters({})):
        file.replace_text(span.start, span.end, span.text)
    declared = [naming.declaration(file, base, c.name, c.slots[base][0].kind, c.value(base)) for c in columns]
    if declared:
        calls.add_keyword_parameters(file, base, declared)
    shared = {comment.words for comment in file.source.comments_in(first, last)}
    for copy in (copy for copy in sharing.copies if copy is not base):
        differing = [c for c in columns if value_of(c.slots[copy][0]) != value_of(c.slots[base][0])]
        keywords = [f"{column.name}={column.value(copy)}" for column in differing]
        replace_body(draft, copy, call_statement(copy, f"super().{base.name}", keywords), shared)


def _call_helper(sharing: Sharing, home: Home, name: str, draft: Draft) -> None:
    file, kept, copies = draft.file(home.module), sharing.kept, sharing.copies
    annotations = {
        c.name: naming.annotation(file, kept, c.slots[kept][0].kind, optional="None" in map(c.value, copies))
        for c in sharing.columns
    }
    draft.claim(*((cls, "its bases") for cls in home.users))
    write_helper(Helper(name, home, kept, copies, sharing.parameters(annotations)), draft)
