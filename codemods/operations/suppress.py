"""This operation writes the comments that keep a change from being found again."""

from collections.abc import Sequence

from codemods.edits.draft import Draft
from codemods.index import syntax
from codemods.index.module import Module
from codemods.index.suppression import statements_around
from codemods.operations.operation import Operation


def suppress(places: Sequence[tuple[Module, int]], transform: str) -> Operation:
    """The comment goes above the statement that holds each line."""

    def edit(draft: Draft) -> None:
        for module, inner_line in dict.fromkeys(places):
            source, line = module.source, syntax.first_line([*statements_around(module, inner_line)][-1])
            comment = f"{source.indent(line)}# codemods: ignore[{transform}]{source.newline(line)}"
            draft.file(module).replace_text(source.line_start(line), source.line_start(line), comment)

    return Operation(edit, tuple(sorted({module.path for module, _ in places})))
