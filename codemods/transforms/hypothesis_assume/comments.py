"""A skip's message becomes the comment above its `assume`, unless that would repeat a comment or make no sense."""

import ast
import re

from codemods.index import syntax
from codemods.operations.comments import words_of
from codemods.operations.reject_example.rejections import Rejection

_HOLE = "\N{OBJECT REPLACEMENT CHARACTER}"
_PLACEHOLDER = re.compile(r"\{[^{}]*\}|%(\(\w+\))?[-#0 +.\d]*[a-z]")
_END_OF_CLAUSE = re.compile(r"[,;:.]\s| \(| - ")
_SAYS_IT_SKIPS = re.compile(r"(?i)^skip(ping|ped)?( this| the)?( tests?)?((\s*[:,.-]+| because| since| as)\s+|\.?$)")
_FEWEST_WORDS = 3
_REPEATED = 0.6  # A message of which this share of words stands in a comment already adds nothing.


def message_of(rejection: Rejection) -> str:
    """The result is the part of the skip's message that stands without its placeholders."""
    skip = rejection.skip
    message = syntax.argument(skip, 0, "reason", "msg") if isinstance(skip, ast.Call) else None
    words = " ".join(_template(message).split()) if message else ""
    if _HOLE in words:
        ends = [end.start() for end in _END_OF_CLAUSE.finditer(words, 0, words.index(_HOLE))]
        words = words[: ends[-1]] if ends and len(words[: ends[-1]].split()) >= _FEWEST_WORDS else ""
    return _SAYS_IT_SKIPS.sub("", words)


def comment_for(rejection: Rejection) -> str:
    words, node = message_of(rejection), rejection.place.statement
    source, first = rejection.function.module.source, (rejection.guard or node).lineno
    nearby = [*source.comments_above(first), *source.comments_in(first, syntax.last_line(node))]
    own, present = _vocabulary(words), _vocabulary(words_of(nearby))
    return "" if own and len(own & present) >= _REPEATED * len(own) else words


def _vocabulary(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.lower())) - {"skip", "skipping", "test", "the", "a", "is", "for", "and"}


def _template(message: ast.expr) -> str:
    if isinstance(message, ast.JoinedStr):
        return "".join(syntax.string_value(part) or _HOLE for part in message.values)
    if isinstance(message, ast.BinOp) and isinstance(message.op, ast.Add):
        return _template(message.left) + _template(message.right)
    pattern = message.left if isinstance(message, ast.BinOp) else getattr(syntax.callee(message), "value", None)
    if isinstance(pattern, ast.AST) and (text := syntax.string_value(pattern)):
        return _PLACEHOLDER.sub(_HOLE, text)
    return syntax.string_value(message) or _HOLE
