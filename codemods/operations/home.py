"""Shared methods go to a home: a base that their classes have, or a new mixin."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from codemods.edits import classes, excerpts
from codemods.edits.draft import Draft
from codemods.edits.spelling import NewImport
from codemods.index import syntax
from codemods.index.definitions import nodes_spelling
from codemods.index.listings import listing_of
from codemods.index.memo import remembered
from codemods.index.module import Class, Function, Module
from codemods.index.project import Project
from codemods.operations.create_module import licence_heading
from codemods.operations.move_to_module import move_doubts, move_remarks
from codemods.operations.operation import Doubt

_BASES = ("__base__", "__bases__", "__mro__", "mro")


@dataclass(frozen=True)
class Home:
    module: Module
    imports: list[NewImport]
    base: Class | None = None  # It takes the methods itself.
    mixin: str = ""  # Without a base, a new class of this name takes them.
    beside: Class | None = None  # The mixin goes above this user, or below this other class.
    users: dict[Class, NewImport | None] = field(default_factory=dict)
    is_name_a_guess: bool = False

    @property
    def name(self) -> str:
        return self.base.name if self.base else self.mixin

    def remarks(self, project: Project, functions: Sequence[Function]) -> Iterator[str]:
        return move_remarks(project, functions, self.module)

    def doubts(self, project: Project, copies: Sequence[Function]) -> Iterator[Doubt]:
        yield from move_doubts(project, copies, self.module, [cls.module for cls in self.users])
        for cls in self.users:
            yield from _new_base_doubts(project, cls)

    def receive(self, draft: Draft, methods: Sequence[tuple[Function, str]], head: Sequence[str] = ()) -> None:
        """Each method comes as text, indented as the function beside it is. A new mixin opens with `head`."""
        file = draft.file(self.module)
        file.imports += self.imports
        unit = file.style.indent if self.module.source.text else draft.file(methods[0][0].module).style.indent
        indent = classes.member_indent(self.base) if self.base else unit
        texts = []
        for function, text in methods:
            old = function.module.source.indent(function.node.lineno)
            old_unit = draft.project.workspace.styles.of(function.module.source).indent
            texts.append(excerpts.reindent(text, old, indent, old_unit, unit))
        if self.base:
            classes.add_methods(file, self.base, texts)
            return
        text = f"class {self.mixin}:\n" + "\n".join([*(textwrap.indent(f"{part}\n", indent) for part in head), *texts])
        if self.beside in self.users:
            classes.add_class_above(file, self.beside, text)
        else:
            heading = "" if self.module.source.text else licence_heading(methods[0][0].module)
            classes.add_class_below(file, self.beside, heading + text)
        for cls, needed in self.users.items():
            user = draft.file(cls.module)
            if needed:
                user.imports.append(needed)
            classes.add_first_base(user, cls, self.mixin)


def _new_base_doubts(project: Project, cls: Class) -> Iterator[Doubt]:
    """The class gains a first base, and its module gains that name."""
    if listing := listing_of(project, cls.module):
        yield Doubt(f"{listing.where} goes through all of {cls.module.path}; see that it passes over a mixin.")
    for method in (method for relative in project.hierarchy.family(cls) for method in _readers_of_bases(relative)):
        yield Doubt(f"{method.qualname} reads the bases of a class; see that a new first base suits it.")


@remembered
def _readers_of_bases(cls: Class) -> list[Function]:
    return [
        method
        for method in cls.functions
        if any(syntax.last_name(node) in _BASES for node in nodes_spelling(method, *_BASES))
    ]
