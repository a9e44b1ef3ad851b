"""Lines that are lined up with a bracket move sideways when the text before that bracket gets longer or shorter."""

from collections import Counter
from collections.abc import Iterator, Sequence

from codemods.workspace.source import SourceFile, Span


def realigning(source: SourceFile, replacements: Sequence[Span]) -> list[Span]:
    """These spans keep the continuation lines in line once the replacements are made."""
    shifts: Counter[int] = Counter()
    for span in replacements:
        line = source.line_of(span.start)
        if source.line_of(span.end) == line and "\n" not in span.text:
            lines = _lined_up(source, line, span.end - source.line_start(line))
            shifts.update(dict.fromkeys(lines, len(span.text) - (span.end - span.start)))
    spans = []
    for line, shift in shifts.items():
        indent = source.indent(line)
        width = len(indent) - len(indent.rstrip(" "))  # Tabs indent, and only spaces line up.
        start = source.line_start(line) + len(indent) - width
        if shift and not any(span.start < source.line_start(line) < span.end for span in replacements):
            spans.append(Span(start, start + width, " " * (width + shift)))
    return spans


def _lined_up(source: SourceFile, first: int, column: int) -> Iterator[int]:
    """These lines start under a bracket that the first line opens from that column on, or further right."""
    text = source.line(first).rstrip()
    leftmost = None
    for line in range(first + 1, source.line_count + 1):
        if leftmost and line in source.string_lines:
            continue
        indent = source.indent(line)
        rest = text[len(indent) - 1 :] if len(indent) > column else ""
        if len(rest) > 1 and rest[0] in "([{" and sum(map(rest.count, "([{")) > sum(map(rest.count, ")]}")):
            leftmost = min(len(indent), leftmost or len(indent))
        if leftmost is None or len(indent) < leftmost or line in source.string_lines:
            return
        yield line
