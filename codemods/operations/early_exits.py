"""What both skip transforms ask about an early exit: what it is, and what it would unwind."""

import ast
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from codemods.index import flow, known, syntax
from codemods.index.checks import Checking, receiver_kind
from codemods.index.decorators import Behavior, Decorator
from codemods.index.flow import Place
from codemods.index.mentions import Mention
from codemods.index.module import Function, Module, Variable
from codemods.index.project import Project
from codemods.index.suite import Test
from codemods.model import Decline
from codemods.operations.operation import Concern, Doubt

SKIP_EXCEPTIONS = ("unittest.SkipTest", "pytest.skip.Exception")
_RANK = re.compile(r"(^|_)rank(_|$)|is_(local_)?(main_process|master)|global_zero|process_(index|zero)", re.IGNORECASE)


def skip_call(project: Project, function: Function, statement: ast.stmt) -> ast.expr | None:
    """The expression, if the statement skips the test."""
    if isinstance(statement, ast.Raise) and statement.exc:
        if project.names.qualified(function, syntax.callee(statement.exc)) in SKIP_EXCEPTIONS:
            return statement.exc
        call = statement.exc if isinstance(statement.exc, ast.Call) else None  # `raise self.skipTest(...)`
    else:
        call = syntax.call_in(statement)
    if call is None or not may_name_skip(function.module, call.func):
        return None
    head = call.func
    is_method = (
        isinstance(head, ast.Attribute) and head.attr == "skipTest" and bool(receiver_kind(function, head.value))
    )
    is_method = is_method and not overrides_skip_test(project, function)
    return call if is_method or project.names.qualified(function, head) == "pytest.skip" else None


def overrides_skip_test(project: Project, function: Function) -> bool:
    return bool(function.owner and project.hierarchy.dispatch(function.owner, "skipTest"))


def may_name_skip(module: Module, node: ast.expr) -> bool:
    """A cheap test that spares resolving the name of every call."""
    name = syntax.last_name(node)
    if "skip" in name.lower():
        return True
    target = module.own(name) if isinstance(node, ast.Name) else None
    origin = (
        syntax.last_name(target.value)
        if isinstance(target, Variable) and target.value
        else getattr(target, "member", "")
    )
    return "skip" in (origin or "").lower()


def after_check(project: Project, function: Function, nodes: list[ast.AST], what: str) -> Iterator[Concern]:
    checking = project.checks.in_code(function, nodes)
    if checking is Checking.YES:
        yield Decline("after-check", f"{what} comes after a check, so the test has done real work by then.")
    elif checking is Checking.PERHAPS:
        yield Doubt(
            f"{function.qualname} first calls a method of a base class outside the root; see that it checks nothing."
        )


def keyword_of(node: ast.stmt) -> str:
    return type(node).__name__.lower().removeprefix("async").removesuffix("star")


def on_rank(function: Function, place: Place) -> Iterator[Concern]:
    """One process of many returns early, while the others do the checking."""
    nodes: list[ast.AST] = [condition.test for condition in place.conditions]
    for earlier in reversed([node for node in place.before() if isinstance(node, ast.Assign)]):
        if len(names := syntax.names_bound(earlier)) == 1 and names <= syntax.names_read(*nodes):
            is_text = [syntax.string_value(item) for item in getattr(earlier.value, "args", [])[:1]]
            nodes.append(earlier.value if any(is_text) else syntax.callee(earlier.value))  # `getenv("RANK")`
    parts = (part for node in nodes for part in syntax.walk(node))
    if any(_RANK.search(syntax.string_value(part) or syntax.last_name(part)) for part in parts):
        yield Decline("on-rank", "The condition reads a process's rank; another process does the checking.")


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


def runner_doubts(project: Project, tests: list[Test]) -> Iterator[Doubt]:
    """Hooks and classes that may put something between the runner and the test."""
    for module in dict.fromkeys(test.module for test in tests):
        for conftest in project.hooks.conftests(module):
            for name in sorted(known.CALL_HOOKS.intersection(conftest.bindings)):
                yield Doubt(f"{conftest.path} defines {name}; see that it checks nothing after the test.")
    for cls in dict.fromkeys(test.cls for test in tests if test.cls):
        for base in project.hierarchy.unresolved_bases(cls):
            yield Doubt(f"The base class {base} could not be resolved; see that it runs tests as usual.")
        for ancestor in project.hierarchy.lineage(cls):
            metaclasses = [k.value for k in ancestor.node.keywords if syntax.last_name(k.value) != "ABCMeta"]
            intercepts = sorted(ancestor.bindings.keys() & known.INTERCEPTORS)
            if metaclasses or intercepts:
                how = f"defines {intercepts[0]}" if intercepts else "has a metaclass"
                yield Doubt(f"{ancestor.qualname} {how}; see that it calls each test once and lets a skip through.")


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
    """Every chain of calls that leads to a function."""

    functions: list[Function] = field(default_factory=list)  # the function itself comes first
    calls: list[CallSite] = field(default_factory=list)
    tests: list[Test] = field(default_factory=list)
    concerns: list[Concern] = field(default_factory=list)  # about uses that are not plain calls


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
        if not uses and not runs and not _is_replaced_test(project, current):
            chains.concerns.append(Decline("not-from-a-test", f"No test is seen to call {current.qualname}."))
        for mention in uses:
            if site := _call_site(mention, current):
                chains.calls.append(site)
                chains.functions += [site.caller] if site.caller not in chains.functions else []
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
