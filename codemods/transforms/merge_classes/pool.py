"""The methods that no rule has taken yet, and the move that several rules end in."""

import ast
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from codemods.api.findings import Proposal, site_of
from codemods.clones.fingerprint import fingerprint, group_by, outline
from codemods.edits import classes, excerpts
from codemods.edits.draft import Draft
from codemods.index.definitions import owner_of
from codemods.index.module import Class, Function
from codemods.index.project import Project
from codemods.model import Decline, Problem
from codemods.operations import method_resolution
from codemods.operations.method_resolution import Move
from codemods.operations.move_method import move_concerns
from codemods.operations.operation import Concern, Doubt, Operation, paths_of, weigh
from codemods.transforms.sharing.homes import Home, Homes
from codemods.transforms.sharing.methods import repeated_lines, shareable_methods

Groups = Sequence[Sequence[Function]]


class Pool:
    def __init__(self, project: Project) -> None:
        self.project, self.homes = project, Homes(project)
        self.min_lines = project.settings.min_lines
        self.problems: list[Problem] = []
        self.taken: set[Function] = set()
        self.methods = shareable_methods(project, "merge-classes")
        self.same_shape = group_by(self.methods, lambda method: method.name, outline, self.shape)
        self.has_copy = {method for group in self.same_shape for method in group}

    def shape(self, method: Function) -> object:
        try:
            return fingerprint(method).shape
        except RecursionError:
            self.problems.append(Problem(method.module.path, method.node.lineno, "nested too deeply to analyse"))
            return method

    def may_rewrite(self, method: Function) -> bool:
        return self.project.workspace.may_rewrite(method.module.path)


def sift(
    copies: Sequence[Function], concerns: Callable[[Function], Iterable[Concern]]
) -> tuple[list[Function], list[Doubt], Decline | None]:
    """The copies that may be merged, the doubts about those, and the first decline to any other."""
    verdicts = {copy: weigh(concerns(copy)) for copy in copies}
    clear = [copy for copy, verdict in verdicts.items() if verdict == ()]
    doubted = {copy: verdict for copy, verdict in verdicts.items() if isinstance(verdict, tuple)}
    decline = next((verdict for verdict in verdicts.values() if isinstance(verdict, Decline)), None)
    if len(clear) > 1:  # the doubted ones can follow, once these are merged
        return clear, [], decline
    return list(doubted), [doubt for doubts in doubted.values() for doubt in doubts], decline


@dataclass(frozen=True)
class Merge:
    move: Move
    home: Home
    kept: list[Function]
    doubts: tuple[Doubt, ...]
    # For twins: what replaces each value that differs, and the statements that each class gains.
    names: Mapping[ast.expr, str] = field(default_factory=dict)
    attributes: Mapping[Class, list[str]] = field(default_factory=dict)


def plan_move(
    pool: Pool,
    groups: Groups,
    target: Class | None,
    kept: list[Function],
    topic: Sequence[str] = (),
    staying: Collection[ast.expr] = (),
) -> Merge | Decline:
    """Into `target`, or else into a new mixin."""
    project, move = pool.project, Move(groups, target)
    if target and any(group[0].name in target.bindings for group in groups):
        return Decline("method-resolution", f"{target.name} has another {groups[0][0].name} already.")
    verdict = weigh(method_resolution.resolution_concerns(project, move))
    if isinstance(verdict, Decline):
        return verdict
    if target and not method_resolution.is_only_a_base(project, target):
        return Decline("method-resolution", f"Classes that are made at run time may inherit from {target.name}.")
    code = [(method, True) for method in kept]
    home = (
        pool.homes.in_base(target, code, staying)
        if target
        else pool.homes.in_mixin(list(move.owners), code, topic, staying)
    )
    if isinstance(home, Decline):
        return home
    doubts = [d for group in groups for copy in group for d in move_concerns(project, copy) if isinstance(d, Doubt)]
    return Merge(move, home, kept, tuple(dict.fromkeys([*verdict, *doubts])))


def propose_merge(pool: Pool, merge: Merge, kind: str, what: str, remarks: Sequence[str] = ()) -> Proposal:
    groups, home, project = merge.move.groups, merge.home, pool.project
    copies = [copy for group in groups for copy in group]
    pool.taken.update(copies)
    pool.homes.reserve(home.name)
    where = home.name if home.base else f"a new {home.name}"
    return Proposal(
        site_of(copies[0]),
        kind,
        f"Move {what} to {where}, {sum(map(repeated_lines, groups))} lines",
        Operation(
            lambda draft: _write(merge, draft),
            (*paths_of((*copies[1:], *(merge.attributes or ()))), *(home.module.path,)),
            concerns=merge.doubts,
            remarks=(*remarks, *home.remarks(project, merge.kept)),
        ),
        copies=tuple(copies),
    )


def _write(merge: Merge, draft: Draft) -> None:
    draft.claim(*method_resolution.claims(draft.project, merge.move))
    methods = []
    for group, kept in zip(merge.move.groups, merge.kept, strict=True):
        own = set(kept.nodes) if merge.names else set()
        spans = excerpts.replacing(
            kept.module.source, {node: name for node, name in merge.names.items() if node in own}
        )
        spans += excerpts.comments_from([copy for copy in group if copy is not kept], kept)
        methods.append((kept, excerpts.whole(kept, spans)))
        for copy in group:
            classes.remove_definition(draft.file(owner_of(copy).module), copy)
    merge.home.receive(draft, methods)
    for cls, statements in merge.attributes.items():
        classes.add_attributes(
            draft.file(cls.module),
            cls,
            statements,
            methods_remain=any(m not in merge.move.leaving for m in cls.functions),
        )
