"""A comment may go only whole, and only where its words live on. A pragma always stays on its line."""

import re
from collections.abc import Iterator, Sequence

from codemods.edits.draft import Draft
from codemods.edits.text import PRAGMA
from codemods.index.module import Module
from codemods.model import Decline
from codemods.operations.operation import Concern, Operation, checked
from codemods.workspace.source import Comment, SourceFile

# Tools that we have never heard of take their orders in the same few forms.
_DIRECTIVE = re.compile(
    r"(^|#)\s*([\w-]+\s*:\s*(ignore|disable|enable|off|on|allow)\b(?! \w+ \w+)|NO[A-Z]+\b(?<!NOTE)(?<!NOT))"
)
_ORDER_TO_SKIP = re.compile(
    r"(?i)^skip(ping)?( (the|this|these))?( tests?)? (because|since|if(?= the )) (?=\S+ \S)"
    r"|[,;]? (so|then|hence) (we |just )?skip( (the|this))?( tests?| it)?\.?$"
)


def is_pragma(comment: Comment) -> bool:
    """A tool reads the comment, or a part of it."""
    return bool(PRAGMA.search(comment.words) or _DIRECTIVE.search(comment.words))


def whole_comment(source: SourceFile, comment: Comment) -> list[Comment]:
    """A run of comment lines is one comment. A pragma on a line of its own ends the run."""

    def continues(line: int) -> bool:
        other = source.comments.get(line)
        return bool(other and other.own_line and not is_pragma(other))

    first = last = comment.line
    while comment.own_line and continues(first - 1):
        first -= 1
    while comment.own_line and continues(last + 1):
        last += 1
    return source.comments_in(first, last)


def words_of(comments: Sequence[Comment]) -> str:
    return " ".join(word for comment in comments for word in comment.words.split())


def without_order_to_skip(words: str) -> str:
    """A skip says "skip the test because" by itself, so its reason needs only the rest."""
    return _ORDER_TO_SKIP.sub("", words)


def delete_comment(module: Module, comments: Sequence[Comment], lives_on_in: str) -> Operation:
    """Delete comment lines. `lives_on_in` is the text that the change writes elsewhere, with their words in it."""

    def edit(draft: Draft) -> None:
        draft.file(module).absorb(comments)

    return Operation(edit, (module.path,), checked(_concerns(module.source, comments, lives_on_in)))


def _concerns(source: SourceFile, comments: Sequence[Comment], lives_on_in: str) -> Iterator[Concern]:
    kept = " ".join(lives_on_in.split())
    is_kept = without_order_to_skip(words_of(comments)) == kept
    for comment in comments:
        if is_pragma(comment):
            yield Decline("comment", f"The comment on line {comment.line} is a pragma, which must stay on its line.")
        elif not set(whole_comment(source, comment)) <= set(comments):
            yield Decline("comment", f"Line {comment.line} is only a part of its comment.")
        elif not is_kept and words_of([comment]) not in kept:
            yield Decline("comment", f"The words of the comment on line {comment.line} would be lost.")
