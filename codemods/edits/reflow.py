"""Lay out again the statements whose text an edit changed. Code that only moved is left as it is."""

import ast
import contextlib
from collections.abc import Iterator, Sequence

from codemods.edits.layout import Layout, NewCode
from codemods.edits.positions import colon_before
from codemods.index import syntax
from codemods.index.module import Module
from codemods.workspace.source import SourceFile, Span, UnreadableError, split_lines
from codemods.workspace.style import Style


def reflow(
    files: Sequence[tuple[Module, SourceFile, Style]], old_lines: set[str], layout: Layout
) -> Iterator[SourceFile]:
    found = {source: _pieces(old, source, old_lines, style) for old, source, style in files}
    layout.prepare(piece for pieces in found.values() for piece in pieces.values())
    for source, pieces in found.items():
        yield source.splice(Span(start, end, layout.text(piece)) for (start, end), piece in pieces.items())


def _pieces(old: Module, source: SourceFile, old_lines: set[str], style: Style) -> dict[tuple[int, int], NewCode]:
    """Where the project has no formatter, only what has become too long is touched."""
    changed = {
        number
        for number, line in enumerate(source.lines, 1)
        if line.strip() not in old_lines and (style.has_formatter or len(line.rstrip()) > style.line_length)
    }
    pieces = {}
    for start, end in _units(source, _parse_what_changed(old, source).body, changed) if changed else ():
        line = source.line_of(start)
        code = source.text[start:end].replace("\r\n", "\n").replace("\r", "\n")
        is_alone = not source.text[source.line_start(line) : start].strip()
        if is_alone and not code.startswith("elif") and "fmt:" not in source.line(source.line_of(end)):
            pieces[start, end] = NewCode(code, source.indent(line), source.newline(line), style)
    return pieces


def _parse_what_changed(old: Module, source: SourceFile) -> ast.Module:
    """The functions that are as they were are left out, with every other line in its place."""
    pieces, done = [], 0
    for function in old.all_functions:
        start = source.text.find(f"\n{function.text}", max(done - 1, 0)) + 1
        if start and function.text.endswith("\n"):
            indent, lines = old.source.indent(function.node.lineno), len(split_lines(function.text))
            pieces += [source.text[done:start], f"{indent}pass", "\n" * lines]
            done = start + len(function.text)
    with contextlib.suppress(UnreadableError):  # one has gained a decorator above, or a line below
        return source.parse_part("".join([*pieces, source.text[done:]]))
    return source.parse()


def _units(source: SourceFile, block: list[ast.stmt], changed: set[int]) -> Iterator[tuple[int, int]]:
    """The simple statements and the headers that hold a changed line."""
    for node in block:
        if changed.isdisjoint(range(syntax.first_line(node), syntax.last_line(node) + 1)):
            continue
        blocks = list(syntax.blocks_of(node))
        if not blocks and not syntax.is_filler(node) and not isinstance(node, ast.Import | ast.ImportFrom):
            yield source.start(node), source.end(node)
        elif isinstance(node, syntax.Definition | ast.With | ast.If | ast.For):
            colon = colon_before(source, node.body[0])
            if node.body[0].lineno > source.line_of(colon) and changed & {
                *range(node.lineno, source.line_of(colon) + 1)
            }:
                yield source.start(node), colon + 1
        for inner in blocks:
            yield from _units(source, inner, changed)
