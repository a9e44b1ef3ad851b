"""An override that is identical to what it inherits is removed."""

from collections.abc import Iterator
from functools import partial

from codemods.api.findings import Finding, Proposal, site_of
from codemods.clones.fingerprint import fingerprint
from codemods.edits import classes, excerpts
from codemods.edits.draft import Draft
from codemods.index import syntax
from codemods.index.definitions import header_key, owner_of
from codemods.index.module import Function
from codemods.index.project import Project
from codemods.model import Decline
from codemods.operations import method_resolution
from codemods.operations.meanings import meanings
from codemods.operations.method_resolution import Move
from codemods.operations.move_method import move_concerns
from codemods.operations.operation import Concern, Operation, paths_of, weigh
from codemods.transforms.merge_classes.pool import Pool


def remove_redundant_overrides(pool: Pool) -> Iterator[Finding]:
    project = pool.project
    for method in (method for group in pool.same_shape for method in group):
        owner = owner_of(method)
        inherited = project.hierarchy.find(owner, method.name, owner)
        if not isinstance(inherited, Function) or inherited not in pool.has_copy or method.size < pool.min_lines:
            continue
        if fingerprint(method) != fingerprint(inherited):
            continue
        move = Move([[method]], owner_of(inherited), inherited)
        verdict = weigh(_concerns(project, method, inherited, move))
        pool.taken.add(method)
        if isinstance(verdict, Decline):
            yield site_of(method).decline(verdict)
        else:
            title = f"Remove {method.qualname}, a copy of {inherited.qualname}, {method.size} lines"
            has_words = "#" in method.text or method.body != method.node.body or _has_comment_above(method)
            has_words = has_words and bool(excerpts.comments_from([method], inherited))
            edit = partial(_remove, method, inherited, move)
            yield Proposal(
                site_of(method),
                "redundant-override",
                title,
                Operation(edit, paths_of((inherited,) if has_words else ()), concerns=verdict),
            )


def _has_comment_above(method: Function) -> bool:
    """Read from the text, since finding a file's comments exactly takes as long as parsing it."""
    source = method.module.source
    nearby = (syntax.first_line(method.node) - 1, syntax.last_line(method.node) + 1, syntax.last_line(method.node) + 2)
    return any("#" in source.line(line) for line in nearby)


def _concerns(project: Project, method: Function, inherited: Function, move: Move) -> Iterator[Concern]:
    yield from move_concerns(project, method)
    yield from move_concerns(project, inherited)
    if header_key(method) != header_key(inherited):
        yield Decline("different-decorators", f"It repeats {inherited.qualname} with other decorators or defaults.")
    if meanings(project, method, with_header=True) != meanings(project, inherited, with_header=True):
        yield Decline("different-globals", f"It repeats {inherited.qualname}, where a name means something else.")
    yield from method_resolution.resolution_concerns(project, move)


def _remove(method: Function, inherited: Function, move: Move, draft: Draft) -> None:
    draft.claim(*method_resolution.claims(draft.project, move))
    classes.remove_definition(draft.file(method.module), method)
    for span in excerpts.comments_from([method], inherited):
        draft.file(inherited.module).replace_text(span.start, span.end, span.text)
        draft.claim(inherited)
