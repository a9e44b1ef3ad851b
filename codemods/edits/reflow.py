"""This module lays out again the statements that an edit changed.

Where the project has no formatter, it touches only those that have become too long, or have lost their alignment.
"""

import ast
import contextlib
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from codemods.edits.layout import Layout, NewCode
from codemods.edits.positions import colon_before
from codemods.index import syntax
from codemods.index.module import Module
from codemods.workspace.source import SourceFile, Span, UnreadableError, split_lines, with_line_feeds
from codemods.workspace.style import Style


class EditedFile(NamedTuple):
    old: Module
    new: SourceFile
    style: Style
    misaligned: set[str]  # A statement with a new line that holds one of these is laid out again.


def reflow(files: Sequence[EditedFile], old_lines: set[str], layout: Layout) -> Iterator[SourceFile]:
    """`old_lines` holds every line of the edited files as they were."""
    old_texts = {line.lstrip() for line in old_lines}
    found = {}
    for old, source, style, misaligned in files:
        if style.formatter.name:  # At another depth, a statement may fit its lines differently.
            changed = {number for number, line in enumerate(source.lines, 1) if line.rstrip() not in old_lines}
            changed |= _around_removed_lines(old.source, source)
        else:
            changed = {
                number
                for number, line in enumerate(source.lines, 1)
                if len(line.rstrip()) > style.line_length or any(text in line for text in misaligned)
                if line.strip() not in old_texts
            }
        found[source] = _pieces(old, source, changed - _switched_off(source), style)
    layout.prepare(piece for pieces in found.values() for piece in pieces.values())
    for source, pieces in found.items():
        yield source.splice(Span(start, end, layout.text(piece)) for (start, end), piece in pieces.items())


def _around_removed_lines(old: SourceFile, new: SourceFile) -> set[int]:
    """A line in brackets that has a new neighbour belongs to a statement that changed."""
    pairs = set(pairwise(old.lines))
    return {
        number
        for number, pair in enumerate(pairwise(new.lines), 1)
        if pair not in pairs and pair[0].rstrip().endswith((",", "(", "[", "{")) and pair[0] in old.text
    }


def _switched_off(source: SourceFile) -> set[int]:
    """The result holds the lines between `# fmt: off` and `# fmt: on`."""
    lines: set[int] = set()
    start = None
    for comment in source.comments.values() if "fmt:" in source.text else ():
        if switch := re.match(r"fmt: ?(off|on)", comment.words):
            lines.update(range(start, comment.line) if start else ())
            start = comment.line if switch[1] == "off" else None
    return lines.union(range(start, source.line_count + 1) if start else ())


def _pieces(old: Module, source: SourceFile, changed: set[int], style: Style) -> dict[tuple[int, int], NewCode]:
    pieces = {}
    for start, end in _spans_to_lay_out(source, _parse_what_changed(old, source).body, changed) if changed else ():
        line, last = source.line_of(start), source.line_of(end)
        comment = source.comments.get(last)
        is_header = source.text[end - 1] == ":"
        # A formatter counts the comment at the end of a statement towards its width.
        if comment and style.formatter.name and not is_header and not source.text[end : comment.start].strip():
            end = comment.end
        code = with_line_feeds(source.text[start:end])
        is_alone = not source.text[source.line_start(line) : start].strip()
        is_exempt = code.startswith("elif") or "fmt:" in source.line(last) or (code.endswith(":") and not is_header)
        if is_alone and not is_exempt:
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
    with contextlib.suppress(UnreadableError):  # One has gained a decorator above, or a line below.
        return source.parse_part("".join([*pieces, source.text[done:]]))
    return source.parse()


def _spans_to_lay_out(source: SourceFile, block: list[ast.stmt], changed: set[int]) -> Iterator[tuple[int, int]]:
    """The result holds the simple statements, decorators and headers that have a changed line."""
    for node in block:
        if changed.isdisjoint(range(syntax.first_line(node), syntax.last_line(node) + 1)):
            continue
        for decorator in getattr(node, "decorator_list", ()):
            start = source.start(decorator) - 1
            lines = range(decorator.lineno, syntax.last_line(decorator) + 1)
            if source.text[start] == "@" and changed.intersection(lines):
                yield start, source.end(decorator)
        blocks = list(syntax.blocks_of(node))
        if not blocks and not syntax.is_filler(node) and not isinstance(node, ast.Import | ast.ImportFrom):
            yield source.start(node), source.end(node)
        elif isinstance(node, syntax.Definition | ast.With | ast.If | ast.For):
            colon = colon_before(source, node.body[0])
            header = range(node.lineno, source.line_of(colon) + 1)
            if node.body[0].lineno not in header and changed.intersection(header):
                yield source.start(node), colon + 1
        for inner in blocks:
            yield from _spans_to_lay_out(source, inner, changed)
