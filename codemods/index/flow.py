"""A place says where a statement stands in its function: what runs before it, after it and around it."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from codemods.index import syntax

Loop = ast.For | ast.AsyncFor | ast.While
With = ast.With | ast.AsyncWith
Try = ast.Try | ast.TryStar


@dataclass(frozen=True)
class Condition:
    test: ast.expr
    holds: bool


@dataclass(frozen=True, eq=False)
class Place:
    block: list[ast.stmt]
    index: int
    parent: "Place | None"

    @property
    def statement(self) -> ast.stmt:
        return self.block[self.index]

    def outward(self) -> Iterator["Place"]:
        """This place comes first, and then that of each statement around it."""
        place: Place | None = self
        while place:
            yield place
            place = place.parent

    def enclosing(self) -> Iterator[tuple[ast.stmt, list[ast.stmt]]]:
        """Each compound statement around it comes, innermost first, with the block that leads here."""
        for place in self.outward():
            if place.parent:
                yield place.parent.statement, place.block

    @property
    def conditions(self) -> list[Condition]:
        """The `if`s around it require these. The outermost comes first."""
        branches = [(node, block) for node, block in self.enclosing() if isinstance(node, ast.If)]
        return [Condition(node.test, block is node.body) for node, block in reversed(branches)]

    @property
    def other_branch(self) -> list[ast.stmt]:
        """Where the statement stands right under an `if`, these run in place of its block."""
        branch = self.parent.statement if self.parent else None
        if not isinstance(branch, ast.If):
            return []
        return branch.orelse if self.block is branch.body else branch.body

    def before(self) -> list[ast.AST]:
        """All of these may have run when control gets here."""
        nodes: list[ast.AST] = [node for place in self.outward() for node in place.block[: place.index]]
        for node, block in self.enclosing():
            if isinstance(node, ast.If):
                nodes.append(node.test)
            elif isinstance(node, With):
                nodes += node.items
            elif isinstance(node, Try):
                nodes += [] if block is node.body else node.body
            elif isinstance(node, ast.Match):
                nodes.append(node.subject)
            else:  # An earlier round of a loop has run all of it.
                nodes.append(node)
        return nodes

    def after(self) -> list[ast.stmt]:
        """These run next if this statement does not leave the function."""
        return [node for place in self.outward() for node in place.block[place.index + 1 :]]

    @property
    def is_last(self) -> bool:
        following = [node for node in self.after() if not syntax.is_filler(node)]
        return isinstance(self.statement, ast.Return) or not following or syntax.is_bare_return(following[0])


def places(block: list[ast.stmt], parent: Place | None = None) -> Iterator[Place]:
    """The result holds the place of every statement of one scope, in source order."""
    for index, node in enumerate(block):
        place = Place(block, index, parent)
        yield place
        if not isinstance(node, syntax.Definition):
            for inner in syntax.blocks_of(node):
                yield from places(inner, place)


def handler_of(node: ast.stmt, block: list[ast.stmt]) -> ast.ExceptHandler | None:
    """The result is the `except` clause of the statement whose body is this block."""
    return next((handler for handler in getattr(node, "handlers", ()) if handler.body is block), None)


def caught_by(handler: ast.ExceptHandler) -> set[str]:
    """The result holds the last names of the exceptions that it catches."""
    if not handler.type:
        return {"BaseException"}
    return set(map(syntax.last_name, getattr(handler.type, "elts", [handler.type])))


def catches_missing_import(node: ast.stmt, block: list[ast.stmt]) -> bool:
    handler = handler_of(node, block)
    return bool(handler and caught_by(handler) <= {"ImportError", "ModuleNotFoundError"})
