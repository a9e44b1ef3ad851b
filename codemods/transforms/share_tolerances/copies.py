"""Copies of a test that differ only in tolerances: one calls the other through `super()`, or all call a helper."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from codemods.api.findings import Finding, Proposal, site_of
from codemods.clones.fingerprint import fingerprint, group_by, outline
from codemods.edits import calls, excerpts
from codemods.edits.draft import Draft
from codemods.index import syntax
from codemods.index.decorators import Behavior
from codemods.index.definitions import defaults_of, is_test, owner_of, super_names
from codemods.index.memo import by_text, remembered
from codemods.index.module import Function
from codemods.index.project import Project
from codemods.model import Decline
from codemods.operations import method_resolution
from codemods.operations.meanings import different_globals, meanings
from codemods.operations.operation import Operation, paths_of, weigh
from codemods.transforms.share_tolerances import naming
from codemods.transforms.share_tolerances.effective import check_unchanged
from codemods.transforms.share_tolerances.slots import Slot, parameters_of, tolerances
from codemods.transforms.sharing import helpers
from codemods.transforms.sharing.homes import Home, Homes
from codemods.transforms.sharing.methods import repeated_lines, shareable_methods

_ATTRIBUTE = re.compile(r"\.[^\W\deE]\w*")
_COMMENT = re.compile(r"#.*")
_MOST_PARAMETERS = 4
_HAS_TOLERANCE = re.compile(r"tol|delta|places|decimal|lmost|lose|approx|\de-\d|\b0?\.\d|Less|Greater|<")


@dataclass(frozen=True)
class Column:
    """Slots that hold one value in each copy, and not the same in all."""

    name: str
    slots: dict[Function, list[Slot]]

    def value(self, copy: Function) -> str:
        slot = self.slots[copy][0]
        return copy.module.source.segment(slot.node) if slot.node else slot.default or ""


def share_copies(project: Project) -> Iterator[Finding]:
    homes = Homes(project)
    methods = [m for m in shareable_methods(project, "share-tolerances") if is_test(project, m)]

    similar = group_by(methods, lambda method: method.name, outline, _words_but_tolerances)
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


@by_text
def _words_but_tolerances(method: Function) -> object:
    """Cheap, and the same for all copies: the attributes that it reads, which no tolerance is."""
    return "".join(_ATTRIBUTE.findall(_COMMENT.sub("", method.body_text)))


def _only_delegates(project: Project, method: Function) -> bool:
    call = syntax.call_in(method.body[0]) if len(method.sketch.work) == 1 and len(method.body) == 1 else None
    return bool(call and tolerances(project).callee(method, call))


def _key(slot: Slot) -> object:
    if slot.node:
        return getattr(slot.node, "value", None) if slot.is_literal else "as written"
    return float(slot.default) if slot.default and slot.default[0].isdigit() else None


class _Reading(NamedTuple):
    code: object  # without the tolerances
    tolerances: tuple[object, ...]


@remembered
def _read(project: Project, method: Function) -> _Reading:
    seen = method.for_a_glance()
    if not _may_have_tolerance(seen):
        return _Reading(method, ())
    slots = tolerances(project).find(seen)
    defaults = (defaults_of(method).get(name) for name in parameters_of(method, slots))
    return _Reading(
        fingerprint(seen, {slot.holder for slot in slots if slot.is_literal}) if slots else method,
        (*map(_key, slots), *(getattr(node, "value", None) for node in defaults)),
    )


@by_text
def _may_have_tolerance(method: Function) -> bool:
    return any(map(syntax.call_in, method.body)) or bool(_HAS_TOLERANCE.search(method.text))


def _differ(project: Project, copies: Sequence[Function]) -> bool:
    return len({_read(project, copy).tolerances for copy in copies}) > 1


def _declined(copies: Sequence[Function], decline: Decline) -> Decline:
    message = f"{len(copies)} copies of {copies[0].name} differ only in tolerances. {decline.message}"
    return site_of(copies[0]).decline(Decline(decline.reason, message))


def _columns(project: Project, copies: list[Function], kept: Function) -> list[Column] | Decline:
    rows = [tolerances(project).slots(copy) for copy in copies]
    if len({tuple(slot.kind for slot in row) for row in rows}) > 1:
        return Decline("no-default", "Their comparisons do not take the same tolerances.")
    found: dict[object, dict[Function, list[Slot]]] = {}
    for slots in zip(*rows, strict=True):
        if len(set(map(_key, slots))) > 1:
            if any(not slot.node and not (slot.default and slot.is_open) for slot in slots):
                return Decline("no-default", f"One leaves out {slots[0].keyword}, and no value is known to equal that.")
            for copy, slot in zip(copies, slots, strict=True):
                found.setdefault((slots[0].kind, *map(_key, slots)), {}).setdefault(copy, []).append(slot)
    if len(found) > _MOST_PARAMETERS:
        return Decline("too-many-values", f"They would need {len(found)} parameters.")
    names = naming.name_slots(project, [slots[kept][0] for slots in found.values()], naming.words_in(project, copies))
    if names is None:
        return Decline("no-good-name", "Every name for one of the parameters is taken.")
    return list(map(Column, names, found.values()))


def _share(project: Project, homes: Homes, copies: list[Function]) -> Proposal | Decline:
    verdicts = {copy: weigh(helpers.helper_concerns(project, copy)) for copy in copies}
    copies = [copy for copy, verdict in verdicts.items() if not isinstance(verdict, Decline)]
    if len(copies) < 2 or not _differ(project, copies):
        return next(verdict for verdict in verdicts.values() if isinstance(verdict, Decline))
    doubts = tuple({d: None for copy in copies if isinstance(v := verdicts[copy], tuple) for d in v})
    lineage = project.hierarchy.lineage
    base = next((c for c in copies if all(owner_of(c) in lineage(owner_of(other)) for other in copies)), None)
    kept = base or excerpts.best_documented(copies)
    columns = _columns(project, copies, kept)
    if isinstance(columns, Decline):
        return columns
    lines, invariant = repeated_lines(copies), partial(check_unchanged, copies, ())
    overrides = [copy for copy in copies if copy is not base]
    if base and all(_can_call_super(project, copy, base) for copy in overrides):
        title = f"Call {base.qualname} with other tolerances where {len(overrides)} copied it, {lines} lines"
        edit = partial(_call_super, base, overrides, columns)
        return Proposal(
            site_of(overrides[0]),
            "super-call",
            title,
            Operation(edit, paths_of(tuple(copies)), concerns=doubts, invariants=(invariant,)),
            copies=tuple(copies),
        )
    home = _home(project, homes, copies, kept, base)
    if isinstance(home, Decline):
        return home
    name = helpers.helper_name(project, homes, copies, [home.base] if home.base else list(home.users))
    if not name:
        return Decline("no-good-name", "Every name that would describe a helper is taken.")
    homes.reserve(name, home.name)
    return Proposal(
        site_of(copies[0]),
        "shared-helper",
        f"Share {len(copies)} copies of {kept.name} as {home.name}.{name}, {lines} lines",
        Operation(
            partial(_call_helper, name, home, kept, copies, columns),
            (*paths_of(tuple(copies[1:])), *(home.module.path,)),
            concerns=doubts,
            remarks=tuple(home.remarks(project, [kept])),
            invariants=(invariant,),
        ),
        copies=tuple(copies),
    )


def _home(
    project: Project, homes: Homes, copies: list[Function], kept: Function, base: Function | None
) -> Home | Decline:
    home = homes.in_base(owner_of(base), [(kept, False)]) if base else helpers.base_for(project, homes, copies, kept)
    if isinstance(home, Home):
        return home
    if repeated_lines(copies) < homes.mixin_lines:
        return home or Decline("not-worth-a-mixin", "They share no base, and hold too little for a new mixin.")
    owners = [owner_of(copy) for copy in copies]
    users = [cls for cls in owners if set(owners).isdisjoint(project.hierarchy.lineage(cls)[1:])]
    if not method_resolution.can_take_mixin(project, users):
        return Decline("method-resolution", "A new mixin would change the order of some class's bases.")
    return homes.in_mixin(users, [(kept, False)])


def _can_call_super(project: Project, override: Function, base: Function) -> bool:
    """`super()` runs the base's decorators again, and reaches the next class in each subclass's order."""
    own = {syntax.structure(node) for node in override.node.decorator_list}
    for decorator in project.decorators.on(base):
        is_repeated_skip = decorator.behavior is Behavior.SKIPS and syntax.structure(decorator.node) in own
        if decorator.behavior not in (Behavior.NONE, Behavior.PARAMETRIZES) and not is_repeated_skip:
            return False
    owner, hierarchy = owner_of(override), project.hierarchy
    reached = hierarchy.dispatch(owner, base.name, through_super=True)
    return reached == [base] and not super_names(base) and "super" not in override.locals


def _call_super(base: Function, overrides: list[Function], columns: list[Column], draft: Draft) -> None:
    draft.claim(base, *overrides)
    file, (first, last) = draft.file(base.module), excerpts.body_lines(base)
    for span in helpers.parameter_spans(base, _parameters(columns, {})):
        file.replace_text(span.start, span.end, span.text)
    declared = [naming.declaration(file, base, c.name, c.slots[base][0].kind, c.value(base)) for c in columns]
    if declared:
        calls.add_keyword_parameters(file, base, declared)
    shared = {comment.words for comment in file.source.comments_in(first, last)}
    for copy in overrides:
        values = [f"{c.name}={c.value(copy)}" for c in columns if _key(c.slots[copy][0]) != _key(c.slots[base][0])]
        helpers.replace_body(draft, copy, helpers.call_statement(copy, f"super().{base.name}", values), shared)


def _parameters(columns: list[Column], annotations: dict[str, str]) -> list[helpers.Parameter]:
    return [
        helpers.Parameter(
            column.name,
            annotations.get(column.name, ""),
            {copy: column.value(copy) for copy in column.slots},
            {copy: [slot.node or (slot.site, slot.keyword) for slot in slots] for copy, slots in column.slots.items()},
        )
        for column in columns
    ]


def _call_helper(
    name: str, home: Home, kept: Function, copies: list[Function], columns: list[Column], draft: Draft
) -> None:
    file = draft.file(home.module)
    annotations = {
        c.name: naming.annotation(file, kept, c.slots[kept][0].kind, optional="None" in map(c.value, copies))
        for c in columns
    }
    draft.claim(*((cls, "its bases") for cls in home.users))
    helpers.write_helper(helpers.Helper(name, home, kept, copies, _parameters(columns, annotations)), draft)
