"""These functions move a loop's cases into a table, and its body one level out."""

import ast
from collections.abc import Sequence

from codemods.edits import excerpts, positions
from codemods.edits.draft import Draft, FileDraft
from codemods.index import syntax
from codemods.index.loops import CaseLoop, Level
from codemods.index.tables import Form
from codemods.operations.tables.decorator import Table, add_tables, cell_code, replace_header
from codemods.operations.tables.turns import continues_of
from codemods.workspace.source import Comment, SourceFile, Span, with_line_feeds


def write_loop(loop: CaseLoop, form: Form, annotations: Sequence[str], draft: Draft) -> None:
    test, file = loop.test, draft.file(loop.test.module)
    source, outer = file.source, loop.levels[0].loop
    above: list[Comment] = []
    for level in loop.levels:
        if node := level.assignment:
            comments = source.comments_in(positions.top_line(source, node), syntax.last_line(node))
            file.absorb(comments)
            file.remove(node, test.node.body)
            above += [comment for comment in comments if not _is_in_cases(source, loop, comment)]
    tables = [Table(level.names, _rows(file, level, form)) for level in loop.levels]
    add_tables(file, test, form, tables, [comment.text for comment in above])
    pairs = zip(loop.names, [*annotations, *("" for _ in loop.names)], strict=False)
    parameters = [f"{name}: {kind}" if kind else name for name, kind in pairs]
    replace_header(file, test, form, test.name, parameters, without="subtests" if loop.subtest else "")
    last = positions.bottom_line(source, outer)
    file.absorb(source.comments_in(outer.lineno, last))
    body = _turn(source, loop, last)
    file.replace_lines(outer.lineno, last, [body.removesuffix("\n").replace("\n", source.newline(outer.lineno))])


def _is_in_cases(source: SourceFile, loop: CaseLoop, comment: Comment) -> bool:
    listed = (level.cases for level in loop.levels if not level.constant)
    return any(source.start(cases) < comment.start < source.end(cases) for cases in listed)


def _turn(source: SourceFile, loop: CaseLoop, last: int) -> str:
    """The lines below each header move out to the level of the outermost. The comments of a header stay."""
    indent = source.indent(loop.levels[0].loop.lineno)
    headers = loop.headers
    exits = [place.statement for place in continues_of(loop)]
    text = ""
    for header, end in zip(headers, [*(node.lineno - 1 for node in headers[1:]), last], strict=True):
        colon = source.line_of(positions.colon_before(source, header.body[0]))
        comments = source.comments_in(header.lineno, colon)
        text += "".join(f"{indent}{item.text}\n" for item in comments if not _is_in_cases(source, loop, item))
        if colon < end:
            spans = [
                Span(source.start(node), source.end(node), "return") for node in exits if colon < node.lineno <= end
            ]
            lines = excerpts.excerpt(source, colon + 1, end, spans)
            text += excerpts.reindent(lines, source.indent(syntax.first_line(header.body[0])), indent).lstrip("\n")
    return text


def _rows(file: FileDraft, level: Level, form: Form) -> str:
    """The cases keep their layout and their comments."""
    if level.constant:
        return syntax.last_name(level.loop.iter)
    source, cases = file.source, level.cases
    start, end = source.start(cases), source.end(cases)
    if cell_code(file, cases) == file.code(cases):  # They have brackets of their own.
        start, end = start + 1, end - 1
    # `parameterized` and absl take a case apart if it is a sequence.
    is_plain = all(isinstance(getattr(case, "operand", case), ast.Constant) for case in cases.elts)
    needs_tuples = len(level.names) == 1 and (form is Form.EXPAND or (form is Form.ABSL and not is_plain))
    pieces = []
    if needs_tuples:
        for case in cases.elts:
            pieces += [source.text[start : source.start(case)], f"({source.segment(case)},)"]
            start = source.end(case)
    return with_line_feeds(f"[{''.join(pieces)}{source.text[start:end]}]")
