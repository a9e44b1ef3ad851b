"""This module takes a definition out as text, changes parts of it, and fits it to another place."""

import ast
from collections.abc import Iterable, Mapping, Sequence

from codemods.edits import positions
from codemods.edits.continuation import realigning
from codemods.edits.text import PRAGMA
from codemods.index import syntax
from codemods.index.attribute_name import AttributeName
from codemods.index.memo import by_text
from codemods.index.module import Function
from codemods.workspace.source import Comment, SourceFile, Span, with_line_feeds


def excerpt(source: SourceFile, first: int, last: int, spans: Iterable[Span] = ()) -> str:
    """The result is whole lines with the spans applied, each ending in a plain newline."""
    pieces, done = [], source.line_start(first)
    for span in sorted(spans, key=lambda span: (span.start, span.end)):
        pieces += [source.text[done : span.start], span.text]
        done = max(span.end, done)
    text = "".join([*pieces, source.text[done : source.line_start(last + 1)]])
    return with_line_feeds(text).removesuffix("\n") + "\n"


def reindent(text: str, old: str, new: str, old_unit: str = "", new_unit: str = "") -> str:
    """Lines that begin inside a string are data, and stay."""
    if (old, old_unit) == (new, new_unit):
        return text
    fragment = SourceFile.from_text(text)
    lines = []
    for number, line in enumerate(fragment.lines, 1):
        if line.strip() and line.startswith(old) and number not in fragment.string_lines:
            rest = line[len(old) :]
            levels = (len(rest) - len(rest.lstrip(old_unit[:1]))) // len(old_unit) if old_unit != new_unit else 0
            line = new + new_unit * levels + rest[len(old_unit) * levels :]
        lines.append(line)
    return "".join(lines)


def replacing(source: SourceFile, names: Mapping[ast.expr, str]) -> list[Span]:
    """A literal may stand right against a keyword, as in `in"abc"`; a name may not."""
    spans = []
    for node, name in names.items():
        start, end = source.start(node), source.end(node)
        if isinstance(node, AttributeName):
            gap = " " if source.text[start - 1].isalnum() else ""
            spans += [
                Span(start, start, f"{gap}getattr("),
                Span(source.text.rindex(".", start, end), end, f", {name})"),
            ]
            continue
        before, after = source.text[start - 1].isalnum(), source.text[end : end + 1].isalnum()
        spans.append(Span(start, end, " " * before + name + " " * after))
    return [*spans, *realigning(source, spans)]


def _statements(function: Function) -> list[ast.stmt]:
    nodes = [node for node in function.nodes if isinstance(node, ast.stmt)]
    docstring = function.node.body[0] if syntax.has_docstring(function.node) else None
    return [function.node, *(node for node in nodes if node is not docstring)]


def comments_from(others: Sequence[Function], kept: Function) -> list[Span]:
    """These insertions give `kept` each comment and docstring that only its copies have."""
    source, targets = kept.module.source, _statements(kept)
    seen = {comment.words for comment in positions.comments_of(source, kept.node)}
    seen.update(_docstring_lines(kept))
    spans = []
    for other in filter(may_have_words, others):
        own = _statements(other)
        found = [(0, words) for words in _docstring_lines(other)]
        found += [(_holder(own, c), c.words) for c in positions.comments_of(other.module.source, other.node)]
        for index, words in found:
            if words and words not in seen:
                seen.add(words)
                line = syntax.first_line(targets[index])
                if PRAGMA.match(words) and line == syntax.last_line(targets[index]):  # It speaks of its own line.
                    spans.append(Span(source.line_end(line), source.line_end(line), f"  # {words}"))
                    continue
                if source.text[source.line_start(line) : source.start(targets[index])].strip("@ \t") and index:
                    line = syntax.first_line(kept.node)  # It shares its line with another statement.
                offset = source.line_start(line)
                spans.append(Span(offset, offset, f"{source.indent(line)}# {words}{source.newline(line)}"))
    return spans


def _docstring_lines(function: Function) -> list[str]:
    lines = (ast.get_docstring(function.node) or "").splitlines()
    return ["".join(c if c.isprintable() else ascii(c)[1:-1] for c in line.strip()) for line in lines]


def _holder(statements: list[ast.stmt], comment: Comment) -> int:
    """The statement that a comment speaks of: the simple one that it is in, or else the next."""
    by_line = sorted(range(len(statements)), key=lambda index: statements[index].lineno)
    for index in by_line:
        node = statements[index]
        if comment.line <= (node.lineno if hasattr(node, "body") else syntax.last_line(node)):
            return index
    return by_line[-1]


def may_have_words(function: Function) -> bool:
    """The answer is no only where it has no docstring and no comment. Finding a file's comments exactly is slow."""
    source, first, last = function.module.source, syntax.first_line(function.node), syntax.last_line(function.node)
    nearby = [function.text, *map(source.line, (first - 1, last + 1, last + 2))]
    return function.sketch.has_docstring or any("#" in text for text in nearby)


def words_of(function: Function, *, docstring: bool = True) -> frozenset[str]:
    """The result holds each line of its docstring, and the words of each of its comments."""
    comments = positions.comments_of(function.module.source, function.node) if may_have_words(function) else ()
    lines = [*(_docstring_lines(function) if docstring else ()), *(comment.words for comment in comments)]
    return frozenset(filter(None, lines))


def best_documented(copies: Sequence[Function]) -> Function:
    return max(copies, key=lambda copy: (copy.sketch.has_docstring, copy.text.count("#")))


def whole(function: Function, spans: Iterable[Span] = ()) -> str:
    source = function.module.source
    return excerpt(
        source, positions.top_line(source, function.node), positions.bottom_line(source, function.node), spans
    )


def body_lines(function: Function) -> tuple[int, int]:
    """The result runs from below the header and docstring to the end, comments included."""
    source, node = function.module.source, function.node
    header_end = source.line_of(positions.colon_before(source, node.body[0]))
    first = (syntax.last_line(node.body[0]) if syntax.has_docstring(node) else header_end) + 1
    while source.is_blank(first):
        first += 1
    return first, positions.bottom_line(source, node)


@by_text
def has_own_lines(function: Function) -> bool:
    """The result is false for `def test(self): check()`, and where the body shares the docstring's line."""
    return bool(function.body) and function.module.source.starts_line(function.body[0])
