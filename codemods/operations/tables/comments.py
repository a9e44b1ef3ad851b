"""When copies become one test, each run of comments goes whole to one place: the body, or a row."""

import ast
from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from codemods.edits import positions
from codemods.index import syntax
from codemods.index.module import Function
from codemods.model import Decline
from codemods.operations.comments import is_pragma
from codemods.operations.operation import Concern, Doubt
from codemods.workspace.source import Comment

Anchor = tuple[int, bool]  # This is the number of a statement, where 0 is the `def`, and whether the comment is on it.
_HEADER: Anchor = (0, False)
_LONGEST_ROW_COMMENT = 2  # This is a number of lines.


@dataclass
class CommentPlan:
    """The first copy is the one whose text is kept."""

    rows: dict[Function, list[str]]  # These are the lines of each copy's row comment.
    above: list[str] = field(default_factory=list)  # These lose their statement, and go above the table.
    inserted: dict[ast.stmt, list[str]] = field(default_factory=dict)  # Only other copies have these.
    dropped: list[Comment] = field(default_factory=list)  # These leave their place in the first copy.
    concerns: list[Concern] = field(default_factory=list)


def plan_comments(
    copies: Sequence[Function], moved: Sequence[Collection[ast.expr]], removed: Collection[ast.stmt], *, has_body: bool
) -> CommentPlan:
    """`moved` holds each copy's values and marks that go to its row. `removed` holds statements of the first copy."""
    kept, plan = copies[0], CommentPlan({copy: [] for copy in copies})
    statements = _statements(kept)
    varying = {_statement_of(kept, node) for node in moved[0]}
    by_place: dict[Anchor, dict[Function, list[Comment]]] = {}
    for copy, values in zip(copies, moved, strict=True):
        for place, comment in _placed(copy, values):
            by_place.setdefault(place, {}).setdefault(copy, []).append(comment)
    for place, holders in sorted(by_place.items()):
        statement = statements[place[0]]
        is_gone = statement in removed or (not has_body and place[0] > 0)
        is_about_row = statement in varying or place[0] <= 1
        texts = {tuple(comment.words for comment in run) for run in holders.values()}
        first = next(iter(holders.values()))
        if any(is_pragma(comment) for run in holders.values() for comment in run):
            is_shared = len(texts) == 1 and len(holders) == len(copies)
            plan.concerns += _pragma_concerns(first[0], is_kept=is_shared and not is_gone, varies=statement in varying)
        elif place == _HEADER and list(holders) == [kept]:
            continue  # It is a heading for all of them.
        elif len(texts) > 1 or (is_about_row and 2 * len(holders) <= len(copies)):
            plan.dropped += holders.get(kept, [])
            for copy, run in holders.items():
                plan.rows[copy] += [comment.text for comment in run]
            if not is_about_row:
                plan.concerns.append(Doubt("Comments move from the body to the rows; see that they still make sense."))
        elif is_gone or (kept not in holders and place[0] == 0):
            plan.dropped += holders.get(kept, [])
            plan.above += [comment.text for comment in first]
        elif kept not in holders:
            plan.inserted.setdefault(statement, []).extend(comment.text for comment in first)
    if any(len(lines) > _LONGEST_ROW_COMMENT for lines in plan.rows.values()):
        plan.concerns.append(Doubt("Long comments move to the rows; see that the table is still easy to read."))
    plan.concerns += _headings_between(copies)
    return plan


def _headings_between(copies: Sequence[Function]) -> Iterator[Doubt]:
    source = copies[0].module.source
    for upper, lower in pairwise(copies):
        line = positions.top_line(source, lower.node) - 1
        while source.is_blank(line):
            line -= 1
        comment = source.comments.get(line)
        if comment and comment.own_line and line > positions.bottom_line(source, upper.node):
            yield Doubt(f"The comment at line {line} loses the test below it; see that it is still in its place.")


def _pragma_concerns(comment: Comment, *, is_kept: bool, varies: bool) -> Iterator[Concern]:
    if not is_kept:
        yield Decline("comment", f"The comment at line {comment.line} is for a tool, and could not stay on its line.")
    elif varies:
        yield Doubt(f"A value leaves the line that `{comment.text}` is about; see that it is still needed there.")


def _statements(function: Function) -> list[ast.stmt]:
    nodes = [node for node in syntax.walk(*function.body) if isinstance(node, ast.stmt)]
    return [function.node, *sorted(nodes, key=syntax.position)]


def _statement_of(function: Function, node: ast.AST) -> ast.AST | None:
    found: ast.AST | None = getattr(node, "attribute", node)
    while found is not None and not isinstance(found, ast.stmt):
        found = function.parents.get(found)
    return None if found is function.node else found


def _placed(function: Function, moved: Collection[ast.expr]) -> Iterator[tuple[Anchor, Comment]]:
    """A comment speaks of the simple statement that it is in, or else of the next. One inside a value stays there."""
    source = function.module.source
    comments = positions.comments_of(source, function.node)
    statements = _statements(function) if comments else []
    ends = [node.lineno if hasattr(node, "body") else syntax.last_line(node) for node in statements]
    for comment in comments:
        if not any(source.start(node) <= comment.start < source.end(node) for node in moved):
            number = min(bisect_left(ends, comment.line), len(ends) - 1)
            yield (number, not comment.own_line), comment
