"""These spans remove statements and comments, and leave the spacing that a person would."""

import ast
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import groupby

from codemods.edits.draft import Removal
from codemods.workspace.source import Comment, SourceFile, Span


def removal_spans(
    source: SourceFile, removals: Sequence[Removal], absorbed: set[Comment], filled: Sequence[ast.ClassDef] = ()
) -> Iterator[Span]:
    ordered = sorted(removals, key=lambda removal: (id(removal.block), removal.first))
    for _, same_block in groupby(ordered, key=lambda removal: id(removal.block)):
        runs: list[list[Removal]] = []
        for removal in same_block:
            between = range(runs[-1][-1].last + 1, removal.first) if runs else None
            if between is not None and all(_is_void(source, line, absorbed) for line in between):
                runs[-1].append(removal)
            else:
                runs.append([removal])
        is_emptied = sum(map(len, runs)) == len(runs[0][0].block) and not any(
            node.body is runs[0][0].block for node in filled
        )
        for run in runs:
            yield _span_of(source, run, absorbed, needs_pass=is_emptied and run is runs[-1])


def _is_void(source: SourceFile, line: int, absorbed: set[Comment]) -> bool:
    return source.is_blank(line) or _is_absorbed_line(source, line, absorbed)


def _is_absorbed_line(source: SourceFile, line: int, absorbed: set[Comment]) -> bool:
    comment = source.comments.get(line)
    return comment is not None and comment.own_line and comment in absorbed


def _span_of(source: SourceFile, run: list[Removal], absorbed: set[Comment], *, needs_pass: bool) -> Span:
    first, last, block = run[0].first, run[-1].last, run[0].block
    indent, newline = source.indent(run[0].statement.lineno), source.newline(first)
    stays = [comment.text for comment in source.comments_in(first, last) if comment not in absorbed]
    stays += ["pass"] if needs_pass and indent else []
    while _is_absorbed_line(source, first - 1, absorbed):
        first -= 1
    above, below = _blanks(source, first, -1), _blanks(source, last, 1)
    follows_code = run[0].statement is not block[0] or source.line(first - above - 1).lstrip().startswith("#")
    if stays:
        above = below = 0
    elif run[-1].statement is block[-1] and (indent or last + below >= source.line_count):
        below = 0
    elif not follows_code or above >= below:
        above = 0
    else:
        below = 0
    text = "".join(f"{indent}{line}{newline}" for line in stays)
    start, end = source.line_start(first - above), source.line_start(last + below + 1)
    if end == len(source.text) and not source.text.endswith(("\n", "\r")) and text:
        text = text.removesuffix(newline)
    return Span(start, end, text)


def _blanks(source: SourceFile, line: int, step: int) -> int:
    count = 0
    while source.is_blank(line + step * (count + 1)):
        count += 1
    return count


def comment_spans(source: SourceFile, absorbed: set[Comment], others: Sequence[Span]) -> Iterator[Span]:
    """These spans remove the absorbed comments that no other span covers."""
    covering = sorted((span.start, span.end) for span in others if span.end > span.start)
    for comment in absorbed:
        index = bisect_right(covering, (comment.start, len(source.text) + 1))
        if not index or comment.end > covering[index - 1][1]:
            yield without_comment(source, comment)


def without_comment(source: SourceFile, comment: Comment) -> Span:
    """The span takes the comment's own line, or else the blanks before it."""
    start = source.line_start(comment.line)
    if comment.own_line:
        return Span(start, source.line_start(comment.line + 1), "")
    return Span(start + len(source.text[start : comment.start].rstrip()), comment.end, "")
