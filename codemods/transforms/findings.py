"""What a transform yields. The plan turns these into `Change`s and `Declined`s."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from codemods.edits.draft import Draft, Editor
from codemods.index import flow, syntax
from codemods.index.module import Class, Function, Module
from codemods.index.project import Project
from codemods.model import Problem

_IGNORE = re.compile(r"#\s*codemods:\s*ignore(?:\s*\[([^\]]*)\])?(?![\w\[-])")


@dataclass(frozen=True)
class Objection:
    """Why a change is declined."""

    reason: str
    message: str


@dataclass(frozen=True)
class Doubt:
    """Why a change is unsafe: what its reviewer should look at."""

    note: str


Concern = Objection | Doubt


@dataclass(frozen=True)
class Site:
    definition: Function | Class
    statement: ast.stmt

    @property
    def module(self) -> Module:
        return self.definition.module

    def is_ignored(self, transform: str) -> bool:
        """Whether a `# codemods: ignore` stands on the statement, or on anything around it."""
        source = self.module.source
        if "codemods" not in self.module.words:
            return False
        nodes = [self.statement]
        for place in flow.places(self.definition.node.body):
            if place.statement is self.statement:
                nodes += [outer.statement for outer in place.outward()]
        definition: Function | Class | None = self.definition
        while definition:
            nodes.append(definition.node)
            definition = definition.owner
        for node in nodes:
            first, body = syntax.first_line(node), getattr(node, "body", None)
            last = max(syntax.first_line(body[0]) - 1, node.lineno) if body else syntax.last_line(node)
            beside = [c for c in source.comments_in(first, last) if not (body and c.own_line and c.line > node.lineno)]
            for comment in (*source.comments_above(first), *beside):
                hit = _IGNORE.search(comment.text)
                if hit and (hit[1] is None or transform in re.split(r"[,\s]+", hit[1])):
                    return True
        return False


@dataclass(frozen=True)
class Proposal:
    site: Site
    kind: str
    title: str
    edit: Editor
    key: str = ""  # tells it from the others in its definition, in a way that survives edits elsewhere
    doubts: tuple[Doubt, ...] = ()
    # The definitions that it edits or removes, besides that of its site, and any other file that it writes.
    others: tuple[Function | Class, ...] = ()
    other_files: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()  # worth knowing, though the change is safe
    renamed: Mapping[str, str] = field(default_factory=dict)
    revived: tuple[str, ...] = ()
    is_fallback: bool = False  # the safe part of a larger, unsafe proposal, which wins under --unsafe
    invariant: Callable[[Project, Project], None] | None = None  # its own part of the self-check: before, after

    @property
    def files(self) -> tuple[str, ...]:
        return tuple(sorted({self.site.module.path, *(other.module.path for other in self.others), *self.other_files}))


@dataclass(frozen=True)
class Refusal:
    site: Site
    objection: Objection


Finding = Proposal | Refusal | Problem


def exemption_from(proposal: Proposal, transform: str) -> Proposal:
    """Every copy gets the comment, or the others would still be merged."""
    site = proposal.site
    copies = [other for other in proposal.others if isinstance(other, Function) and other is not site.definition]
    copies = [] if proposal.kind == "redundant-override" else copies

    def write(draft: Draft) -> None:
        for module, node in [(site.module, site.statement), *((copy.module, copy.node) for copy in copies)]:
            source, line = module.source, syntax.first_line(node)
            comment = f"{source.indent(line)}# codemods: ignore[{transform}]{source.newline(line)}"
            draft.file(module).replace_text(source.line_start(line), source.line_start(line), comment)

    return Proposal(site, "exemption", proposal.title, write, others=tuple(copies))


def weigh(concerns: Iterable[Concern]) -> Objection | tuple[Doubt, ...]:
    """The first objection, or else all doubts."""
    doubts = []
    for concern in concerns:
        if isinstance(concern, Objection):
            return concern
        doubts.append(concern)
    return tuple(dict.fromkeys(doubts))


def in_each_function(
    project: Project, modules: Iterable[Module], examine: Callable[[Project, Function], Iterable[Finding]]
) -> Iterator[Finding]:
    for module in modules:
        for function in module.all_functions:
            try:
                yield from examine(project, function)
            except RecursionError:
                yield Problem(module.path, function.node.lineno, "nested too deeply to analyse")
