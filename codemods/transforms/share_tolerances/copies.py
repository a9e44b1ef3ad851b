"""This finds the copies of a test that differ only in tolerances, and a place for what they share."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from codemods.api.findings import Finding, Proposal, site_of
from codemods.clones.fingerprint import fingerprint, group_by, outline
from codemods.edits import excerpts, positions
from codemods.index import syntax
from codemods.index.decorators import Behavior
from codemods.index.definitions import defaults_of, is_test, owner_of
from codemods.index.memo import remembered
from codemods.index.module import Function
from codemods.index.project import Project
from codemods.index.tolerances.candidates import outline_without_tolerances
from codemods.index.tolerances.slots import parameters_of, tolerances
from codemods.model import Decline
from codemods.operations import method_resolution
from codemods.operations.extract_helper import can_call_super, helper_concerns
from codemods.operations.home import Home
from codemods.operations.meanings import different_globals, meanings
from codemods.operations.operation import Doubt, weigh
from codemods.transforms.share_tolerances.columns import columns_of, value_of
from codemods.transforms.share_tolerances.proposals import Sharing, propose_helper, propose_super
from codemods.transforms.sharing import belonging, helpers
from codemods.transforms.sharing.homes import Homes
from codemods.transforms.sharing.methods import plain_methods, repeated_lines, with_work, within_reach

_CALLS_ITSELF_A_COPY = re.compile(r"(?i)\b(copy of|copied|identical|same as (in|above|below))\b")


def share_copies(project: Project) -> Iterator[Finding]:
    homes = Homes(project)
    methods = [m for m in with_work(plain_methods(project, "share-tolerances")) if is_test(project, m)]

    similar = group_by(within_reach(project, methods), lambda method: method.name, outline, outline_without_tolerances)
    # Copies with one text differ in no tolerance, and are for merge-classes.
    varied = (group for group in similar if len({method.text for method in group}) > 1)
    for group in (group for some in varied for group in group_by(some, lambda method: _read(project, method).code)):
        own = [method for method in group if project.workspace.may_rewrite(method.module.path)]
        group = own if len(own) > 1 else group
        if repeated_lines(group) < project.settings.min_lines or not _differ(project, group):
            continue
        if _only_delegates(project, group[0]):
            yield _declined(group, Decline("already-shared", "Each is one call of the shared check already."))
            continue
        alike = [
            copies
            for copies in group_by(group, partial(meanings, project, with_header=False))
            if _differ(project, copies)
        ]
        for copies in alike:
            result = _share(project, homes, copies)
            yield _declined(copies, result) if isinstance(result, Decline) else result
        if not alike:
            yield _declined(group, different_globals(project, group))


def _only_delegates(project: Project, method: Function) -> bool:
    call = syntax.call_in(method.body[0]) if len(method.body) == 1 else None
    return bool(call and tolerances(project).callee(method, call))


class _Reading(NamedTuple):
    code: object  # This leaves the tolerances out.
    tolerances: tuple[object, ...]


@remembered
def _read(project: Project, method: Function) -> _Reading:
    slots = tolerances(project).slots(method)
    defaults = (defaults_of(method).get(name) for name in parameters_of(method, slots))
    return _Reading(
        fingerprint(method, {slot.holder for slot in slots if slot.is_literal}) if slots else method,
        (*map(value_of, slots), *(getattr(node, "value", None) for node in defaults)),
    )


def _differ(project: Project, copies: Sequence[Function]) -> bool:
    return len({_read(project, copy).tolerances for copy in copies}) > 1


def _declined(copies: Sequence[Function], decline: Decline) -> Decline:
    message = f"{len(copies)} copies of {copies[0].name} differ only in tolerances. {decline.message}"
    return site_of(copies[0]).decline(Decline(decline.reason, message))


def _share(project: Project, homes: Homes, copies: list[Function]) -> Proposal | Decline:
    verdicts = {copy: weigh(helper_concerns(project, copy)) for copy in copies}
    copies = [copy for copy, verdict in verdicts.items() if not isinstance(verdict, Decline)]
    if len(copies) < 2 or not _differ(project, copies):
        return next(verdict for verdict in verdicts.values() if isinstance(verdict, Decline))
    if all(_never_runs(project, copy) for copy in copies):
        return Decline("too-short", "Each is always skipped.")
    doubts = [doubt for verdict in verdicts.values() if isinstance(verdict, tuple) for doubt in verdict]
    lineage = project.hierarchy.lineage
    base = next((c for c in copies if all(owner_of(c) in lineage(owner_of(other)) for other in copies)), None)
    kept = base or excerpts.best_documented(copies)
    columns = columns_of(project, copies, kept)
    if isinstance(columns, Decline):
        return columns
    frozen = belonging.frozen_copy([owner_of(copy) for copy in copies])
    sharing = Sharing(copies, kept, columns, (*doubts, *_stale_comments(copies), *frozen))
    if base and all(can_call_super(project, copy, base) for copy in copies if copy is not base):
        proposal = propose_super(project, sharing, {})
        if isinstance(proposal, Proposal):
            return proposal
    if len(kept.body) == 1 and not hasattr(kept.body[0], "body"):
        return Decline("too-short", "Each is one statement, which a helper would only hide.")
    home = _home(project, homes, copies, kept, base)
    if isinstance(home, Decline):
        return home
    name = helpers.helper_name(project, homes, copies, [home.base] if home.base else list(home.users))
    if not name:
        return Decline("no-good-name", "Every name that would describe a helper is taken.")
    homes.reserve(name, home.name)
    sharing = replace(sharing, doubts=(*sharing.doubts, *_home_doubts(project, home, sharing)))
    return propose_helper(project, sharing, home, name, {})


def _home_doubts(project: Project, home: Home, sharing: Sharing) -> Iterator[Doubt]:
    if home.base and (unknown := belonging.unknown_to_base(project, home.base, sharing.kept)):
        yield Doubt(f"{home.name} would read `{unknown}`, which only some of its subclasses have.")
    if home.is_name_a_guess:
        yield Doubt(f"The name {home.name} is a guess; see that it says what it is.")
    elif not home.base and all(copy.module is not home.module for copy in sharing.copies):
        yield Doubt(f"One helper gets a mixin in another file, {home.module.path}; see that it is worth one.")


def _never_runs(project: Project, test: Function) -> bool:
    return Behavior.ALWAYS_SKIPS in project.decorators.behavior_on(test)


def _stale_comments(copies: Sequence[Function]) -> Iterator[Doubt]:
    for copy in copies:
        for comment in positions.comments_of(copy.module.source, copy.node):
            if _CALLS_ITSELF_A_COPY.search(comment.words):
                yield Doubt(
                    f"The comment at {copy.module.path}:{comment.line} speaks of a copy; see that it still holds."
                )


def _home(
    project: Project, homes: Homes, copies: list[Function], kept: Function, base: Function | None
) -> Home | Decline:
    home = homes.in_base(owner_of(base), [(kept, False)]) if base else helpers.base_for(project, homes, copies, kept)
    if isinstance(home, Home):
        return home
    # A mixin that holds one helper is more for a reader to learn than the helper, so it must save more.
    if repeated_lines(copies) < 4 * project.settings.min_lines - 3:
        return home or Decline("not-worth-a-mixin", "They share no base, and hold too little for a new mixin.")
    owners = [owner_of(copy) for copy in copies]
    users = [cls for cls in owners if set(owners).isdisjoint(project.hierarchy.lineage(cls)[1:])]
    if not method_resolution.can_take_mixin(project, users):
        return Decline("method-resolution", "A new mixin would change the order of some class's bases.")
    return homes.in_mixin(users, [(kept, False)])
