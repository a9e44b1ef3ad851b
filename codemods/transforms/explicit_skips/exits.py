"""The ways in which a function does nothing."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from codemods.index import flow, syntax
from codemods.index.flow import Condition, Place
from codemods.index.memo import by_text, remembered
from codemods.index.module import Function, Module
from codemods.index.project import Project
from codemods.operations.early_exits import SKIP_EXCEPTIONS, may_name_skip, skip_call

SKIP_DECORATORS = ("unittest.skip", "pytest.mark.skip")
_UNRAISED_SKIP = re.compile(r"(?:^|[:;])[ \t(]*(?:return[\s(\\]+)?[\w.]*kip(?!Test\((?<=\.skipTest\())", re.MULTILINE)


class Kind(StrEnum):
    EMPTY_OVERRIDE = "empty-override"
    EMPTY_TEST = "empty-test"
    DISABLED = "disabled"  # `return`, with dead code after it
    GUARD = "guard"
    WRAPPED_BODY = "wrapped-body"
    UNRAISED_SKIP = "unraised-skip"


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
        """When the function does nothing."""
        node = self.place.statement
        return [Condition(node.test, False)] if isinstance(node, ast.If) else self.place.conditions

    @property
    def skipped(self) -> list[ast.stmt]:
        """What does not run then."""
        node = self.place.statement
        return node.body if isinstance(node, ast.If) else self.place.after()

    @property
    def key(self) -> str:
        return " ".join(ast.unparse(condition.test) for condition in self.conditions)

    @property
    def title(self) -> str:
        name = self.function.qualname
        return {
            Kind.EMPTY_OVERRIDE: f"Skip {name}, an empty override",
            Kind.EMPTY_TEST: f"Skip {name}, which is empty",
            Kind.DISABLED: f"Skip {name}, which a return switches off",
            Kind.GUARD: f"Skip {name} instead of returning early",
            Kind.WRAPPED_BODY: f"Skip {name} when the `if` around its body is false",
            Kind.UNRAISED_SKIP: f"Raise the skip that {name} only builds",
        }[self.kind]


def exits_of(project: Project, function: Function) -> Iterator[Exit]:
    work = function.sketch.work
    if set(work) <= {ast.Return} and all(syntax.is_filler(n) or syntax.is_bare_return(n) for n in function.body):
        yield Exit(
            Kind.EMPTY_OVERRIDE if _overrides(project, function) else Kind.EMPTY_TEST, function, _end_of(function)
        )
        return
    only = function.body[0] if work == (ast.If,) and len(function.body) == 1 else None
    if isinstance(only, ast.If) and not only.orelse and _does_work(project, function, only.body):
        yield Exit(Kind.WRAPPED_BODY, function, _end_of(function))
    if not function.sketch.returns_early and not _may_build_skip(function) and not _renames_a_skip(function.module):
        return
    for place in flow.places(function.node.body):
        node = place.statement
        earlier = place.block[: place.index]
        if unraised_skip(project, function, node):
            yield Exit(Kind.UNRAISED_SKIP, function, place)
        elif isinstance(node, ast.Return) and not syntax.call_in(node) and _leaves_work_undone(place):
            is_dead = any(
                isinstance(other, ast.Return | ast.Raise)
                or skip_call(project, function, other)
                or unraised_skip(project, function, other)
                for other in earlier
            )
            if not is_dead:
                yield Exit(Kind.GUARD if place.parent else Kind.DISABLED, function, place)


@by_text
def _may_build_skip(function: Function) -> bool:
    return "kip" in function.text and bool(_UNRAISED_SKIP.search(function.body_text))


def _end_of(function: Function) -> Place:
    return Place(function.node.body, len(function.node.body) - 1, None)


@remembered
def _renames_a_skip(module: Module) -> bool:
    return any("kip" not in name and may_name_skip(module, ast.Name(name)) for name in module.bindings)


def unraised_skip(project: Project, function: Function, statement: ast.stmt) -> ast.expr | None:
    """`SkipTest(...)`, or a skip decorator, that is returned or dropped."""
    value = statement.value if isinstance(statement, ast.Expr | ast.Return) else None
    if value is None or not may_name_skip(function.module, syntax.callee(value)):
        return None
    return (
        value if project.names.qualified(function, syntax.callee(value)) in SKIP_EXCEPTIONS + SKIP_DECORATORS else None
    )


def is_decorator(project: Project, exit: Exit) -> bool:
    """Whether the skip that is not raised is `unittest.skip(...)` or its like, rather than an exception."""
    value = unraised_skip(project, exit.function, exit.statement)
    return value is not None and project.names.qualified(exit.function, syntax.callee(value)) in SKIP_DECORATORS


def _overrides(project: Project, function: Function) -> bool:
    owner, hierarchy = function.owner, project.hierarchy
    return bool(owner and any(hierarchy.find(heir, function.name, owner) for heir in hierarchy.descendants(owner)))


def _does_work(project: Project, function: Function, block: list[ast.stmt]) -> bool:
    last = block[-1]
    if skip_call(project, function, last) or unraised_skip(project, function, last):
        return False
    return not all(syntax.is_filler(node) or syntax.is_bare_return(node) or message_in(node) for node in block)


def _leaves_work_undone(place: Place) -> bool:
    others = [
        node.orelse if block is node.body else node.body
        for node, block in place.enclosing()
        if isinstance(node, ast.If)
    ]
    rest = [*place.after(), *(node for block in others for node in block)]
    return any(not syntax.is_filler(node) and not isinstance(node, ast.Return) for node in rest) or any(
        map(syntax.call_in, rest)
    )


def message_in(statement: ast.stmt) -> ast.Call | None:
    """The call, if all that the statement does is to print or log."""
    if isinstance(statement, ast.If) and len(statement.body) == 1 and not statement.orelse:  # `if verbose:`
        return message_in(statement.body[0]) if "verbose" in (syntax.dotted(statement.test) or "").lower() else None
    call = syntax.call_in(statement) if isinstance(statement, ast.Expr) else None
    *owners, name = (syntax.dotted(call.func) or "").lower().split(".") if call else [""]
    owner = ".".join(owners)
    is_logged = name in ("debug", "info", "warning", "warn", "error") and ("log" in owner or owner == "warnings")
    return (
        call
        if is_logged or (owner, name) in (("", "print"), ("sys.stdout", "write"), ("sys.stderr", "write"))
        else None
    )
