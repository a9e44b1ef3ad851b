"""These functions move code to the left margin and back. A line that begins inside a string is data, and stays."""

import contextlib
import io
import tokenize
from collections.abc import Sequence

from codemods.workspace.source import SourceFile, Span, split_lines, with_line_feeds


def from_margin(source: SourceFile, start: int, end: int, spans: Sequence[Span] = ()) -> str:
    """The result is that part of the file with plain newlines, less the indentation of its first line."""
    indent, pieces = source.indent(source.line_of(start)), []
    for span in sorted(span for span in spans if start <= span.start and span.end <= end):
        pieces += [_unindented(source, start, span.start, indent), span.text]
        start = span.end
    return "".join([*pieces, _unindented(source, start, end, indent)])


def _unindented(source: SourceFile, start: int, end: int, indent: str) -> str:
    first = source.line_of(start)
    lines = [with_line_feeds(line) for line in split_lines(source.text[start:end])]
    return "".join(
        line if number == first or number in source.string_lines else line.removeprefix(indent)
        for number, line in enumerate(lines, first)
    )


def indented(code: str, indent: str, newline: str = "\n") -> str:
    """The first line is left as it is, since it goes where the indentation is already."""
    if "\n" not in code:
        return code
    in_strings = _fragment(code).string_lines
    return newline.join(
        indent + line if number > 1 and line and number not in in_strings else line
        for number, line in enumerate(code.split("\n"), 1)
    )


def misaligned_lines(code: str) -> set[str]:
    """Each of these lines opens a bracket whose later lines do not hang below it, as after code has moved sideways."""
    found: set[str] = set()
    opened: list[tokenize.TokenInfo] = []
    hanging: set[tokenize.TokenInfo] = set()
    previous = None
    with contextlib.suppress(tokenize.TokenError, SyntaxError):  # The code may be cut from between brackets.
        for token in tokenize.generate_tokens(io.StringIO(code).readline) if "\n" in code else ():
            if token.type == tokenize.COMMENT:
                continue
            if token.type == tokenize.NL and opened and previous is opened[-1]:
                hanging.add(opened[-1])
            elif token.type == tokenize.NL and opened and opened[-1] not in hanging:
                found.add(opened[-1].line.strip())
            elif token.type == tokenize.OP and token.string in "([{":
                opened.append(token)
            elif token.type == tokenize.OP and token.string in ")]}" and opened:
                opened.pop()
            previous = token
    return found


def comments_in_code(code: str) -> list[str]:
    return [comment.text for comment in _fragment(code).comments.values()] if "#" in code else []


def _fragment(code: str) -> SourceFile:
    """Inside parentheses, the tokenizer accepts any indentation."""
    return SourceFile.from_text(f"({code}\n)")
