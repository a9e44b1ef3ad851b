"""A skip and a rejection both raise an exception, so both ask what came before it and what it would unwind."""

import ast
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from codemods.index import flow, syntax
from codemods.index.checks import Checking
from codemods.index.decorators import Behavior, Decorator
from codemods.index.flow import Place
from codemods.index.listings import listing_of, script_that_calls
from codemods.index.mentions import Mention
from codemods.index.module import Function
from codemods.index.project import Project
from codemods.index.suite import Test
from codemods.model import Decline
from codemods.operations.operation import Concern, Doubt


def after_check(project: Project, function: Function, nodes: list[ast.AST], what: str) -> Iterator[Concern]:
    checking = project.checks.in_code(function, nodes)
    if checking is Checking.YES:
        yield Decline("after-check", f"{what} comes after a check, so the test has done real work by then.")
    elif checking is Checking.PERHAPS:
        yield Doubt(
            f"{function.qualname} first calls a method of a base class outside the root; see that it checks nothing."
        )


def decorator_concerns(decorator: Decorator) -> Iterator[Concern]:
    if Behavior.EXPECTS_FAILURE in decorator.behavior:
        yield Decline("expected-failure", f"{decorator.label} expects a failure, and a skip would hide a pass.")
    elif Behavior.OPAQUE in decorator.behavior:
        yield Decline(
            "opaque-decorator",
            f"{decorator.label} wraps the test, and may repeat it, catch a skip or check afterwards. "
            "If it does none of these, list it under transparent-decorators.",
        )
    elif Behavior.UNKNOWN in decorator.behavior:
        yield Doubt(
            f"{decorator.label} could not be resolved; see that it calls the test once and lets a skip through."
        )


def decorators_over(project: Project, function: Function, tests: list[Test]) -> list[Decorator]:
    around = (d for test in tests for d in project.decorators.around(function, test.cls, test.module))
    return list(dict.fromkeys([*project.decorators.on(function), *around]))


@dataclass(frozen=True)
class CallSite:
    caller: Function
    place: Place
    call: ast.Call
    callee: Function

    @property
    def where(self) -> str:
        return f"{self.caller.qualname} ({self.caller.module.path}:{self.call.lineno})"


@dataclass
class Chains:
    """This holds every chain of calls that leads to a function."""

    functions: list[Function] = field(default_factory=list)  # The function itself comes first.
    calls: list[CallSite] = field(default_factory=list)
    tests: list[Test] = field(default_factory=list)
    concerns: list[Concern] = field(default_factory=list)  # These are about uses that are not plain calls.


def chains_to(project: Project, function: Function, stop: Callable[[Function], bool] = lambda _: False) -> Chains:
    chains = Chains([function])
    for current in chains.functions:
        runs = project.suite.runs_of(current)
        chains.tests += runs
        if stop(current):
            continue
        uses = project.uses.of(current)
        if path := project.files.unreadable_with(current.name):
            chains.concerns.append(Decline("referenced", f"{path} could not be parsed, and it names {current.name}."))
        if lookup := project.uses.computed_lookup(current):
            chains.concerns.append(
                Doubt(f"{lookup.where} looks up methods by name; see that it does not call {current.name}.")
            )
        if not current.owner and (listing := listing_of(project, current.module)):
            chains.concerns.append(
                Doubt(f"{listing.where} goes through a whole module; see that it does not call {current.name}.")
            )
        if where := script_that_calls(project, current):
            chains.concerns.append(Doubt(f"A script at {where} calls {current.name}; see that it can take a skip."))
        if not uses and not runs and not _is_replaced_test(project, current):
            chains.concerns.append(Decline("not-from-a-test", f"No test is seen to call {current.qualname}."))
        for mention in uses:
            if site := _call_site(mention, current):
                chains.calls.append(site)
                if site.caller not in chains.functions:
                    chains.functions.append(site.caller)
            else:
                message = f"{current.name} is used at {mention.where} other than by a plain call from a test."
                chains.concerns.append(Decline("referenced", message))
    return chains


def _is_replaced_test(project: Project, function: Function) -> bool:
    """A test that every class overrides never runs, so its calls do not count."""
    return bool(function.owner and function.name.startswith("test") and project.suite.runners_of(function.owner))


def _call_site(mention: Mention, callee: Function) -> CallSite | None:
    caller, call = mention.scope, mention.call
    if not call or not isinstance(caller, Function) or mention.is_nested:
        return None
    for place in flow.places(caller.node.body):
        if syntax.call_in(place.statement) is call:
            is_awaited = isinstance(mention.parents[1], ast.Await)
            return CallSite(caller, place, call, callee) if is_awaited == callee.is_async else None
    return None
