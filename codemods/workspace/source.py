"""This module holds one Python file as bytes and as text, with positions that map exactly between the two."""

import ast
import codecs
import re
import sys
import tokenize
import warnings
from array import array
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

from codemods.workspace import tokens

MAX_BYTES = 10_000_000
Located = ast.stmt | ast.expr | ast.alias | ast.arg | ast.keyword | ast.ExceptHandler

_NOT_LINE_ENDS = "\v\f\x1c\x1d\x1e\x85\u2028\u2029"  # `str.splitlines` splits at these, and Python does not.
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_PYTHON_2 = re.compile(r"Missing parentheses in call|leading zeros in decimal")
_NEWER_SYNTAX = [
    (re.compile(r"\s*(type\s+\w+(\[.*\])?\s*=|(async\s+)?(def|class)\s+\w+\[)"), (3, 12)),
    (re.compile(r""".*\b[fF][rR]?(["']).*\{[^}]*(\1|\\)"""), (3, 12)),
    (re.compile(r""".*(?<![\w"'])[tT][rR]?["']"""), (3, 14)),
]


class UnreadableError(Exception):
    def __init__(self, cause: str, line: int = 0) -> None:
        super().__init__(cause)
        self.line = line


class Span(NamedTuple):
    """A span replaces the characters from `start` to `end` with `text`."""

    start: int
    end: int
    text: str


class Comment(NamedTuple):
    line: int
    start: int
    text: str
    own_line: bool

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def words(self) -> str:
        return self.text.lstrip("#").strip()


def split_lines(text: str) -> list[str]:
    return _LINE.findall(text) if any(mark in text for mark in _NOT_LINE_ENDS) else text.splitlines(True)


def with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


class SourceFile:
    """Lines count from 1, as in `ast`. Offsets count characters of `text`."""

    def __init__(self, path: str, data: bytes) -> None:
        if len(data) > MAX_BYTES:
            raise UnreadableError(f"larger than the limit of {MAX_BYTES // 1_000_000} MB")
        if b"\0" in data:
            raise UnreadableError("holds binary data, or is saved as UTF-16")
        self.path = path
        self.data = data
        self._bom = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
        first_lines = [line.decode("ascii", "ignore").encode() for line in data[:4096].splitlines(True)[:2]]
        try:
            self.encoding = tokenize.detect_encoding(iter(first_lines).__next__)[0]
            self.text = data[len(self._bom) :].decode(self.encoding, "surrogateescape")
        except (SyntaxError, UnicodeError, LookupError) as error:
            raise UnreadableError(f"cannot be decoded: {error}", 1) from None

    @classmethod
    def from_text(cls, text: str) -> "SourceFile":
        """The result is a fragment of code that is decoded already."""
        fragment = cls("<fragment>", b"")
        fragment.text, fragment.data = text, text.encode("utf-8", "surrogateescape")
        return fragment

    def parse(self) -> ast.Module:
        return self.parse_part(self.data)

    def parse_part(self, code: str | bytes) -> ast.Module:
        tree = self._compile(code, ast.PyCF_ONLY_AST)
        assert isinstance(tree, ast.Module)
        return tree

    def check_compiles(self) -> None:
        self._compile(self.data, 0)

    def _compile(self, code: str | bytes, flags: int) -> object:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                return compile(code, "<source>", "exec", flags, dont_inherit=True)
        except SyntaxError as error:
            raise UnreadableError(self._explain(error), error.lineno or 0) from None
        except (RecursionError, MemoryError):
            raise UnreadableError("nested too deeply to parse") from None
        except ValueError as error:
            raise UnreadableError(f"cannot be parsed: {error}") from None

    def _explain(self, error: SyntaxError) -> str:
        cause = f"syntax error: {error.msg}"
        if _PYTHON_2.search(error.msg):
            return f"{cause} (this looks like Python 2)"
        if "multiple exception types" in error.msg:
            return f"{cause} (Python 2, or syntax that needs codemods to run on Python 3.14 or later)"
        line = self.line(error.lineno or 0)[:500]
        for pattern, version in _NEWER_SYNTAX:
            if sys.version_info < version and pattern.match(line):
                return f"{cause} (run codemods on Python {version[0]}.{version[1]} or later to read it)"
        return cause

    @cached_property
    def lines(self) -> list[str]:
        """These take three times the text's size, so they are kept only where all are needed."""
        return split_lines(self.text)

    @cached_property
    def _starts(self) -> Sequence[int]:
        return array("i", accumulate(map(len, split_lines(self.text)), initial=0))

    @property
    def line_count(self) -> int:
        return len(self._starts) - 1

    def line(self, number: int) -> str:
        return self.text[self._starts[number - 1] : self._starts[number]] if 0 < number < len(self._starts) else ""

    def text_of_lines(self, first: int, last: int) -> str:
        return self.text[self.line_start(first) : self.line_start(last + 1)]

    def line_start(self, number: int) -> int:
        return self._starts[number - 1] if number <= len(self._starts) else len(self.text)

    def line_end(self, number: int) -> int:
        """The result is the offset before the line's end-of-line characters."""
        return self.line_start(number) + len(self.line(number).rstrip("\r\n"))

    def line_of(self, offset: int) -> int:
        return min(bisect_right(self._starts, offset), self.line_count)

    def is_blank(self, number: int) -> bool:
        """A line with a form feed is not blank: it is a page break that someone put there."""
        return 0 < number <= self.line_count and not self.line(number).strip(" \t\r\n")

    def indent(self, number: int) -> str:
        line = self.line(number)
        return line[: len(line) - len(line.lstrip(" \t\f"))].rpartition("\f")[2]

    def newline(self, number: int) -> str:
        """The result is the line end in use at that line."""
        number = min(max(number, 1), self.line_count)
        for line in (self.line(number), self.line(number - 1)):
            if ending := line[len(line.rstrip("\r\n")) :]:
                return ending
        return "\n"

    def _offset(self, number: int, column: int) -> int:
        line = self.line(number)
        if not line.isascii():  # `ast` counts columns in UTF-8 bytes.
            column = len(line.encode("utf-8", "surrogateescape")[:column].decode("utf-8", "surrogateescape"))
        return self.line_start(number) + column

    def start(self, node: Located) -> int:
        return self._offset(node.lineno, node.col_offset)

    def end(self, node: Located) -> int:
        return self._offset(node.end_lineno or node.lineno, node.end_col_offset or 0)

    def segment(self, node: Located) -> str:
        return self.text[self.start(node) : self.end(node)]

    def text_before(self, node: Located) -> str:
        """The result runs from the start of the node's first line to the node."""
        return self.text[self.line_start(node.lineno) : self.start(node)]

    def starts_line(self, node: Located) -> bool:
        return not self.text_before(node).strip()

    @cached_property
    def _tokens(self) -> tokens.Tokens:
        return tokens.scan(split_lines(self.text))

    @cached_property
    def comments(self) -> dict[int, Comment]:
        comments = {}
        for number, length in self._tokens.comment_lengths.items():
            line = self.line(number).rstrip("\r\n")
            before = line[:-length]
            comments[number] = Comment(
                number, self.line_start(number) + len(before), line[-length:], not before.strip()
            )
        return comments

    @property
    def string_lines(self) -> frozenset[int]:
        """The lines that begin inside a string, whose leading blanks are data."""
        return self._tokens.string_lines

    def comments_in(self, first: int, last: int) -> list[Comment]:
        """The file is scanned for comments only once some line may hold one."""
        lines = range(first, last + 1) if "#" in self.text_of_lines(max(first, 1), last) else ()
        return [self.comments[line] for line in lines if line in self.comments]

    def comments_above(self, number: int) -> list[Comment]:
        """The result is the block of comment lines that ends right above that line."""
        first = number
        while "#" in self.line(first - 1) and (comment := self.comments.get(first - 1)) and comment.own_line:
            first -= 1
        return self.comments_in(first, number - 1)

    def splice(self, spans: Iterable[Span]) -> "SourceFile":
        """This applies spans that do not overlap. Every other byte is copied, never re-encoded."""
        ordered = sorted(spans, key=lambda span: (span.start, span.end))
        if any(left.end > right.start for left, right in pairwise(ordered)):
            raise ValueError("two edits overlap")
        pieces, done = [], 0
        for span in ordered:
            pieces.append(self.data[done : self._byte_offset(span.start)])
            pieces.append(span.text.encode(self.encoding, "surrogateescape"))
            done = self._byte_offset(span.end)
        return SourceFile(self.path, b"".join([*pieces, self.data[done:]]))

    @cached_property
    def _byte_starts(self) -> list[int]:
        lines = self.data[len(self._bom) :].splitlines(keepends=True)
        return list(accumulate(map(len, lines), initial=len(self._bom)))

    def _byte_offset(self, offset: int) -> int:
        if len(self.text) + len(self._bom) == len(self.data):  # Each character takes one byte.
            return offset + len(self._bom)
        number = self.line_of(offset)
        position, wanted = self._byte_starts[number - 1], offset - self.line_start(number)
        decoder = codecs.getincrementaldecoder(self.encoding)("surrogateescape")
        while wanted > 0 and position < len(self.data):
            wanted -= len(decoder.decode(self.data[position : position + 1]))
            position += 1
        return position + wanted  # `wanted` is below zero if an invalid byte was decoded with the next one.
