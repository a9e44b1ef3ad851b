"""This operation moves methods to a base or a new mixin, so that their classes inherit one definition.

It is safe where every class finds the same code, and that code is expanded, decorated and bound as before.
"""

import ast
from collections.abc import Collection, Iterator, Sequence

from codemods.edits import classes, excerpts
from codemods.edits.draft import Draft
from codemods.edits.positions import offset_of_name
from codemods.index import syntax
from codemods.index.decorators import Behavior
from codemods.index.definitions import (
    attributes_defined_by,
    attributes_set_by,
    header_key,
    header_names,
    own_class_in_super,
    owner_of,
)
from codemods.index.module import Class, Function
from codemods.index.project import Project
from codemods.index.reflection import runner_reads_locations
from codemods.model import Decline
from codemods.operations import mixin_head
from codemods.operations.change_id import id_concerns, order_concerns, own_name_concerns
from codemods.operations.class_values import ClassValue, value_concerns, write_values
from codemods.operations.home import Home
from codemods.operations.meanings import different_globals, meanings
from codemods.operations.method_resolution import Move, affected, claims, resolution_concerns
from codemods.operations.movable_method import method_concerns, owner_concerns
from codemods.operations.needless_locals import needless_locals, removals
from codemods.operations.operation import Concern, Doubt, Operation, checked, paths_of
from codemods.operations.own_members import changes_methods, decorator_name, is_only_a_base
from codemods.operations.rename import new_name_concerns, removal_concerns
from codemods.workspace.source import Span

# As class decorators, these touch no method that the class inherits.
_LEAVE_METHODS_ALONE = ("django.test.", "ddt.ddt")


def move_methods(project: Project, move: Move, home: Home, values: Sequence[ClassValue] = ()) -> Operation:
    """The copies of each group must be alike, but for the `values`, which each class then gives."""

    def concerns() -> Iterator[Concern]:
        yield from move_concerns(project, move, [node for v in values for nodes in v.places.values() for node in nodes])
        if values:
            yield from _inherits_two(project, move)
            yield from value_concerns(project, values, [move.target] if move.target else list(move.owners))
        yield from renaming_concerns(project, move)

    def doubts() -> Iterator[Doubt]:
        yield from home.doubts(project, list(move.new_names))
        if any(cls.module is not home.module for cls in move.owners) and (where := runner_reads_locations(project)):
            yield Doubt(f"{where} asks which file a test is written in; see that {home.module.path} suits it.")

    return Operation(
        lambda draft: _write(draft, move, home, values),
        tuple(sorted({*paths_of(move.owners), home.module.path})),
        checked(concerns(), doubts()),
        remarks=tuple(home.remarks(project, list(move.new_names))),
        renamed=_new_ids(project, move),
    )


def _new_ids(project: Project, move: Move) -> dict[str, str]:
    runs = ((test, name) for copy, name in move.renamed.items() for test in project.suite.runs_of(copy))
    return {test.id: test.id_with_name(name) for test, name in runs}


def renaming_concerns(project: Project, move: Move) -> Iterator[Concern]:
    for copy, name in move.renamed.items():
        yield from removal_concerns(project, copy)
        yield from own_name_concerns(project, copy)
        yield from new_name_concerns(project, owner_of(copy), name)
    renamed = _new_ids(project, move)
    yield from id_concerns(project, renamed)
    yield from order_concerns(project, renamed)


def remove_override(project: Project, override: Function, inherited: Function) -> Operation:
    """The override must repeat what it inherits. Comments that only it has move to the inherited method."""
    move = Move({override.name: [override]}, owner_of(inherited), inherited=inherited)
    comments = excerpts.comments_from([override], inherited) if excerpts.may_have_words(override) else []

    def edit(draft: Draft) -> None:
        draft.claims.update(claims(project, move))
        classes.remove_definition(draft.file(override.module), override)
        for span in comments:
            draft.file(inherited.module).replace_text(span.start, span.end, span.text)
            draft.claim(inherited)

    files = paths_of([override, inherited] if comments else [override])
    return Operation(edit, files, checked(move_concerns(project, move)))


def move_concerns(project: Project, move: Move, holes: Collection[ast.expr] = ()) -> Iterator[Concern]:
    """These concerns hold whichever module the methods go to. The expressions in `holes` stay in their classes."""
    yield from resolution_concerns(project, move)
    staying = {*holes, *(node for copy in move.new_names for node in own_class_in_super(copy))}
    for group in move.groups.values():
        copies = [*group, move.inherited] if move.inherited else group
        if len(set(map(header_key, copies))) > 1:
            yield Decline("different-decorators", "Their decorators or defaults differ.")
        if len({meanings(project, copy, with_header=True, apart_from=staying) for copy in copies}) > 1:
            yield different_globals(project, copies)
        for copy in copies:
            yield from method_concerns(project, copy)
        if move.target and (hidden := header_names(group[0]) & move.target.bindings.keys()):
            yield Decline("tied-to-class", f"{group[0].name} would read {min(hidden)} from {move.target.name}.")
    for owner in move.owners:
        yield from owner_concerns(project, owner)
    if move.target and not move.inherited and not is_only_a_base(project, move.target):
        yield Decline("method-resolution", f"Classes that are made at run time may inherit from {move.target.name}.")
    yield from _class_decorator_concerns(project, move)
    yield from _expansion_concerns(project, move)


def _class_decorator_concerns(project: Project, move: Move) -> Iterator[Concern]:
    """A class decorator must not get hold of a method that it did not see, or change one that others now share."""
    hierarchy = project.hierarchy
    wrapped = [
        name
        for name, group in move.groups.items()
        if project.decorators.behavior_on(group[0]) & (Behavior.PATCHES | Behavior.EXPANDS | Behavior.OPAQUE)
    ]
    decorated = (hierarchy.lineage_where(heir, project.decorators.on) for heir in affected(project, move))
    for cls in dict.fromkeys(base for bases in decorated for base in bases):
        for decorator in changes_methods(project, cls):
            name, lineage = decorator_name(project, decorator), hierarchy.lineage(cls)
            if name.startswith(_LEAVE_METHODS_ALONE):
                continue
            if move.owners.keys().isdisjoint(lineage):
                sees_more = cls is move.target or not cls.bindings.keys() >= move.groups.keys()
                if move.target in lineage and sees_more:
                    yield Decline("class-decorator", f"{decorator.label} rewrites the methods of {cls.name}.")
            elif name.startswith("unittest.mock."):
                # `patch` adds itself to the patches that a function has. `patch.dict` wraps it anew.
                if wrapped and not name.endswith(".dict"):
                    message = f"{decorator.label} on {cls.name} would patch {wrapped[0]} for every class."
                    yield Decline("class-decorator", message)
            elif cls not in move.owners and not name.startswith("parameterized."):
                yield Doubt(f"{decorator.label} on {cls.name} may change a method that other classes now share.")


def _expansion_concerns(project: Project, move: Move) -> Iterator[Concern]:
    """An expanded test becomes several under other names, and no override hides those."""
    for name, group in move.groups.items():
        if Behavior.EXPANDS in project.decorators.behavior_on(group[0]):
            if any(copy in move.renamed for copy in group):
                yield Decline("method-resolution", f"The rows of {group[0].name} are named after it.")
            owners = set(map(owner_of, group))
            for cls in affected(project, move):
                if project.suite.would_collect(cls) and owners.isdisjoint(project.hierarchy.lineage(cls)):
                    yield Decline("method-resolution", f"{cls.name} would gain the rows of {name}.")


def _inherits_two(project: Project, move: Move) -> Iterator[Concern]:
    for cls in affected(project, move):
        if sum(base in move.owners for base in project.hierarchy.lineage(cls)) > 1:
            yield Decline("method-resolution", f"{cls.name} would inherit the values of two of the classes.")


def _write(draft: Draft, move: Move, home: Home, values: Sequence[ClassValue]) -> None:
    draft.claims.update(claims(draft.project, move))
    methods = [_shared_method(name, group, home, values) for name, group in move.groups.items()]
    for copy in move.new_names:
        classes.remove_definition(draft.file(copy.module), copy)
    home.receive(draft, methods, () if home.base else _move_head(draft, move, home, values))
    given: dict[Class, list[tuple[ClassValue, Function]]] = {}
    for value in values:
        if not value.is_there:
            for cls, copy in value.sources.items():
                given.setdefault(cls, []).append((value, copy))
    for cls, own in given.items():
        definitions = [node for node in cls.node.body if isinstance(node, syntax.Definition)]
        write_values(draft, cls, own, is_emptied=len(definitions) == sum(m in move.new_names for m in cls.functions))


def _shared_method(
    name: str, copies: Sequence[Function], home: Home, values: Sequence[ClassValue]
) -> tuple[Function, str]:
    """The result is the copy that is written, and its new text."""
    kept = excerpts.best_documented(copies)
    source, comments = kept.module.source, excerpts.comments_from([copy for copy in copies if copy is not kept], kept)
    uses = {node: value.use_in(kept) for value in values for node in value.places.get(kept, ())}
    uses.update(dict.fromkeys(own_class_in_super(kept), home.name))
    needless = list(needless_locals(kept, copies, values, comments))
    for local in needless:
        uses.update(dict.fromkeys(local.reads, uses.pop(local.assignment.value)))
    spans = [*excerpts.replacing(source, uses), *removals(kept, needless), *comments]
    if name != kept.name:
        start = offset_of_name(source, kept.node, kept.name)
        spans.append(Span(start, start + len(kept.name), name))
    return kept, excerpts.whole(kept, spans)


def _move_head(draft: Draft, move: Move, home: Home, values: Sequence[ClassValue]) -> list[str]:
    """The constants that go along leave their classes. The result holds the paragraphs that open the new mixin."""
    users, methods = list(home.users), [group[0] for group in move.groups.values()]
    read = mixin_head.attributes_read(methods, [n for v in values for m in methods for n in v.places.get(m, ())])
    constants = mixin_head.shared_constants(draft.project, users, read)
    for nodes in constants:
        for cls, node in zip(users, nodes, strict=True):
            draft.claim((cls, "its attributes"))
            draft.file(cls.module).remove(node, cls.node.body)
    firsts = [nodes[0] for nodes in constants]
    held = {*move.groups, *syntax.names_bound(*firsts)}.union(*map(attributes_set_by, methods))
    own = set[str]().union(*map(attributes_defined_by, users)) - held
    provided = list(dict.fromkeys([*(value.name for value in values), *(name for name in read if name in own)]))
    style = draft.file(home.module).style
    opening = mixin_head.docstring(users, provided, style.line_length - len(style.indent.expandtabs(4)))
    return [part for part in (opening, "\n".join(map(users[0].module.source.segment, firsts))) if part]
