"""This module finds where the comments and the strings of valid Python code are."""

import re
import sys
import tokenize
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_SURROGATE = re.compile("[\ud800-\udfff]")
_COMMENT_OR_STRING = re.compile(
    r"""
      \#[^\n]*
    | \"\"\"(?:[^"\\]++|\\.|"(?!""))*+\"\"\"
    | '''(?:[^'\\]++|\\.|'(?!''))*+'''
    | "(?:[^"\\\n]++|\\.)*+"
    | '(?:[^'\\\n]++|\\.)*+'
    """,
    re.VERBOSE | re.DOTALL,
)


class Tokens(NamedTuple):
    comment_lengths: dict[int, int]  # The key is a line. A comment ends where its line does.
    string_lines: frozenset[int]  # These lines begin inside a string.


def scan(lines: Sequence[str]) -> Tokens:
    """Before Python 3.12 `tokenize` is slow, and from then on only it can follow what an f-string may hold."""
    return by_pattern(lines) if sys.version_info < (3, 12) else by_tokenizer(lines)


def _with_line_feeds(lines: Sequence[str]) -> Iterator[str]:
    return (line.rstrip("\r\n") + "\n" for line in lines)


def by_pattern(lines: Sequence[str]) -> Tokens:
    text = "".join(lines)
    text = "".join(_with_line_feeds(lines)) if "\r" in text else text
    comments, in_string = {}, set[int]()
    line, counted = 1, 0
    for hit in _COMMENT_OR_STRING.finditer(text):
        if (token := hit[0])[0] == "#" or "\n" in token:
            line, counted = line + text.count("\n", counted, hit.start()), hit.start()
            if token[0] == "#":
                comments[line] = len(token)
            else:
                in_string.update(range(line + 1, line + token.count("\n") + 1))
    return Tokens(comments, frozenset(in_string))


def by_tokenizer(lines: Sequence[str]) -> Tokens:
    readable = (_SURROGATE.sub("?", line) for line in _with_line_feeds(lines))
    comments, in_string = {}, set[int]()
    opened: list[int] = []
    for token in tokenize.generate_tokens(lambda: next(readable, "")):
        kind, line = tokenize.tok_name[token.type], token.start[0]
        if kind == "COMMENT":
            comments[line] = len(token.string)
        elif kind.endswith("STRING_START"):
            opened.append(line)
        elif kind == "STRING" or kind.endswith("STRING_END"):
            first = line if kind == "STRING" else opened.pop()
            in_string.update(range(first + 1, token.end[0] + 1))
    return Tokens(comments, frozenset(in_string))
