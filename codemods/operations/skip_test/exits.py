"""An exit is a place where a function leaves without doing its work."""

import ast
from dataclasses import dataclass
from enum import StrEnum

from codemods.index import flow, skips, syntax
from codemods.index.flow import Condition, Place
from codemods.index.module import Function
from codemods.index.project import Project
from codemods.workspace.source import Comment


class Kind(StrEnum):
    EMPTY_OVERRIDE = "empty-override"
    EMPTY_TEST = "empty-test"
    DISABLED = "disabled"  # A `return` has dead code after it.
    GUARD = "guard"
    MISSING_IMPORT = "missing-import"
    WRAPPED_BODY = "wrapped-body"
    UNRAISED_SKIP = "unraised-skip"


@dataclass(frozen=True)
class Reason:
    words: str = ""
    expression: ast.expr | None = None  # The message is computed, and this takes the place of the words.
    comments: tuple[Comment, ...] = ()  # These and the statement go, since the reason now says what they said.
    statement: ast.stmt | None = None
    is_derived: bool = False  # The words are not an author's, so a decorator with a reason of its own may replace them.


@dataclass(frozen=True)
class Exit:
    kind: Kind
    function: Function
    place: Place

    @property
    def is_empty(self) -> bool:
        return self.kind in (Kind.EMPTY_OVERRIDE, Kind.EMPTY_TEST)

    @property
    def statement(self) -> ast.stmt:
        return self.function.node if self.is_empty else self.place.statement

    @property
    def conditions(self) -> list[Condition]:
        """The function does nothing when all of these hold."""
        node = self.place.statement
        return [Condition(node.test, False)] if isinstance(node, ast.If) else self.place.conditions

    @property
    def skipped(self) -> list[ast.stmt]:
        """These statements do not run then."""
        node = self.place.statement
        return node.body if isinstance(node, ast.If) else [*getattr(self.attempt, "orelse", []), *self.place.after()]

    @property
    def attempt(self) -> ast.Try | None:
        """This is the `try` around the import that is missing."""
        return _import_attempt(self.place)

    @property
    def leading_guard(self) -> ast.If | None:
        """This is the `if` at the top level of the function that holds the exit and nothing else."""
        node, parent = self.statement, self.place.parent
        if isinstance(node, ast.If):
            return node
        guard = parent.statement if parent and not parent.parent and self.kind is Kind.GUARD else None
        return guard if isinstance(guard, ast.If) and is_plain_guard(guard) else None


def exit_at(project: Project, function: Function, place: Place) -> Exit | None:
    """The place holds a `return`, a skip that is not raised, the `if` around the body, or an empty body's end."""
    node = place.statement
    if skips.is_empty(function):
        return Exit(Kind.EMPTY_OVERRIDE if _overrides(project, function) else Kind.EMPTY_TEST, function, place)
    if node is skips.wrapping_if(function):
        return Exit(Kind.WRAPPED_BODY, function, place)
    if skips.unraised_skip(project, function, node):
        return Exit(Kind.UNRAISED_SKIP, function, place)
    if not isinstance(node, ast.Return) or syntax.call_in(node):
        return None
    if _import_attempt(place):
        return Exit(Kind.MISSING_IMPORT, function, place)
    return Exit(Kind.GUARD if place.parent else Kind.DISABLED, function, place)


def end_of(function: Function) -> Place:
    return Place(function.node.body, len(function.node.body) - 1, None)


def is_plain_guard(node: ast.If) -> bool:
    """It returns, after one constant message at most."""
    *messages, last = node.body
    calls = [skips.message_in(message) for message in messages]
    are_constant = all(call and len(call.args) == 1 and syntax.string_value(call.args[0]) for call in calls)
    return not node.orelse and syntax.is_bare_return(last) and len(calls) <= 1 and are_constant


def _overrides(project: Project, function: Function) -> bool:
    owner, hierarchy = function.owner, project.hierarchy
    return bool(owner and any(hierarchy.find(heir, function.name, owner) for heir in hierarchy.descendants(owner)))


def _import_attempt(place: Place) -> ast.Try | None:
    attempt = place.parent.statement if place.parent else None
    if not isinstance(attempt, ast.Try) or attempt.finalbody or not flow.catches_missing_import(attempt, place.block):
        return None
    imports = [node for node in attempt.body if isinstance(node, ast.Import | ast.ImportFrom)]
    runs_nothing_else = not any(isinstance(part, ast.Call | ast.Assert) for part in syntax.walk(*attempt.body))
    return attempt if imports and runs_nothing_else else None
