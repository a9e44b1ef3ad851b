"""A rule yields findings. The plan gives each proposal an id, and so makes it a `Change`."""

import ast
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

from codemods.index.module import Class, Function, Module, Scope
from codemods.model import Decline, Problem
from codemods.operations.operation import Operation, combine

Examined = TypeVar("Examined", bound=Scope)


@dataclass(frozen=True)
class Site:
    """A finding is reported at this node. The name of its scope is part of a change's id."""

    scope: Scope
    node: ast.AST

    @property
    def module(self) -> Module:
        return self.scope.module

    @property
    def line(self) -> int:
        return getattr(self.node, "lineno", 1)

    @property
    def qualname(self) -> str:
        return "" if isinstance(self.scope, Module) else self.scope.qualname

    def decline(self, decline: Decline) -> Decline:
        return replace(decline, path=self.module.path, line=self.line)


def site_of(definition: Function | Class) -> Site:
    return Site(definition, definition.node)


@dataclass(frozen=True)
class Proposal:
    """A rule offers this change."""

    site: Site
    kind: str
    title: str
    operation: Operation
    key: str = ""  # This tells it from the others in its scope, in a way that survives edits elsewhere.
    summary: str = ""  # A pull request shows this beside the title. It may be a skip's reason.
    copies: tuple[Function, ...] = ()  # A suppression comment must stand on these too, or they would still be merged.
    is_fallback: bool = False  # It is the safe part of a larger, unsafe proposal, which wins under --unsafe.
    names: tuple[str, ...] = ()  # The change invents these names.
    # Given some of `names`, each with the user's name for it, this builds and checks the same change again.
    rename: "Callable[[Mapping[str, str]], Proposal | Decline] | None" = None

    @property
    def files(self) -> tuple[str, ...]:
        return tuple(sorted({self.site.module.path, *self.operation.files}))


Finding = Proposal | Decline | Problem


def propose(site: Site, kind: str, title: str, *operations: Operation, key: str = "") -> Proposal | Decline:
    """The result is a decline if any of the operations is impossible."""
    operation = combine(*operations)
    return site.decline(operation.decline) if operation.decline else Proposal(site, kind, title, operation, key)


def in_each(scopes: Iterable[Examined], examine: Callable[[Examined], Iterable[Finding]]) -> Iterator[Finding]:
    """A scope that is too deep to analyse costs only its own findings."""
    for scope in scopes:
        try:
            yield from examine(scope)
        except RecursionError:
            yield Problem(scope.module.path, getattr(scope.node, "lineno", 0), "nested too deeply to analyse")
