"""When a skip must not become `assume`."""

import ast
from collections.abc import Iterator

from codemods.index import flow, syntax
from codemods.index.decorators import Behavior
from codemods.index.flow import Place
from codemods.index.module import Function, Module
from codemods.index.project import Project
from codemods.model import Decline
from codemods.operations import early_exits
from codemods.operations.operation import Concern, Doubt
from codemods.transforms.hypothesis_assume.drawn import given_call
from codemods.transforms.hypothesis_assume.estimate import estimate
from codemods.transforms.hypothesis_assume.rejections import Kind, Rejection, generates_examples

# Hypothesis's health check failed 0, 0, 4 and 93 runs in 100 with 50%, 33%, 25% and 10% remaining.
_ENOUGH = 0.25
_NEARLY_NONE = 0.1
_CATCHES_BOTH = {
    "",
    "Exception",
    "BaseException",
    "SkipTest",
    "Skipped",
    "HypothesisException",
    "UnsatisfiedAssumption",
}
_CATCHING_CONTEXTS = ("assertRaises", "raises", "suppress", "subTest")


def concerns_about(project: Project, rejection: Rejection) -> Iterator[Concern]:
    function, place, chains = rejection.function, rejection.place, rejection.chains
    if any(generates_examples(project, item) for item in chains.functions):
        yield Decline("generates-examples", "It is part of a strategy, a stateful rule or an invariant.")
    yield from _nothing_drawn(rejection)
    yield from _caught(project, function, place)
    yield from early_exits.after_check(project, function, place.before(), "It")
    yield from _callers(project, rejection)
    yield from _decorators(project, rejection)
    if rejection.kind is Kind.IN_EXCEPT:
        yield Doubt("The source does not show how often this exception is raised; see that enough examples remain.")
    else:
        yield from _too_few_remain(project, rejection)
    if rejection.kind is Kind.RETURN:
        yield Doubt("Examples that return count as passed today; see that Hypothesis still finds enough without them.")
    if not _has_hypothesis(function.module) and not _imports_plainly(rejection):
        yield Doubt("This module would import Hypothesis itself; see that it is not an optional dependency.")


def _has_hypothesis(module: Module) -> bool:
    return module.imports_package("hypothesis") or "hypothesis" in module.bindings


def _imports_plainly(rejection: Rejection) -> bool:
    """A helper's module may import Hypothesis if only modules that do so themselves call it."""
    callers = [site.caller.module for site in rejection.chains.calls]
    return bool(callers) and all(map(_has_hypothesis, callers))


def _nothing_drawn(rejection: Rejection) -> Iterator[Concern]:
    deciding: list[ast.AST] = [condition.test for condition in rejection.place.conditions]
    if rejection.kind is Kind.IN_EXCEPT:
        tries = [node for node, _ in rejection.place.enclosing() if isinstance(node, flow.Try)]
        is_import = any(
            syntax.last_name(h.type or h) in ("ImportError", "ModuleNotFoundError") for h in tries[0].handlers
        )
        deciding += [] if is_import else tries[0].body
    if not any(map(rejection.is_drawn, deciding)):
        yield Decline(
            "nothing-drawn",
            "The condition reads nothing that is drawn, so it holds for every example or for none.",
        )


def _caught(project: Project, function: Function, place: Place) -> Iterator[Concern]:
    for node, block in place.enclosing():
        if isinstance(node, flow.Try) and block is node.body:
            types = [
                item
                for h in node.handlers
                for item in (h.type.elts if isinstance(h.type, ast.Tuple) else [h.type or h])
            ]
            if any(syntax.last_name(item) in _CATCHES_BOTH for item in types):
                yield Decline("caught", f"An `except` clause in {function.qualname} would catch the rejection.")
        for item in node.items if isinstance(node, flow.With) else ():
            head = syntax.callee(item.context_expr)
            if syntax.last_name(head).startswith(_CATCHING_CONTEXTS) or syntax.dotted(head) == "subtests.test":
                yield Decline("caught", f"`with {syntax.last_name(head)}` would catch the rejection.")
            elif any(_may_swallow(callee) for callee in project.checks.callees_in(function, [item.context_expr])):
                yield Decline("caught", f"`with {syntax.last_name(head)}` may catch the rejection.")


def _may_swallow(manager: Function) -> bool:
    return manager.name.endswith("exit__") or any(getattr(n, "handlers", None) for n in syntax.statements(manager.body))


def _callers(project: Project, rejection: Rejection) -> Iterator[Concern]:
    chains = rejection.chains
    for function in chains.functions:
        if project.suite.runs_of(function) and not given_call(project, function):
            yield Decline("plain-caller", f"{function.qualname} calls it too, and is not under @given.")
    yield from chains.concerns
    for site in chains.calls:
        yield from _caught(project, site.caller, site.place)
        yield from early_exits.after_check(project, site.caller, site.place.before(), f"The call in {site.where}")


def _decorators(project: Project, rejection: Rejection) -> Iterator[Concern]:
    """Hypothesis catches the rejection, so a wrapper above `@given` never sees it."""
    for function in rejection.chains.functions:
        own = project.decorators.on(function)
        given = next((index for index, decorator in enumerate(own) if Behavior.GIVEN in decorator.behavior), -1)
        test = function.enclosing or function
        for decorator in dict.fromkeys(
            [*own, *early_exits.decorators_over(project, test, project.suite.runs_of(test))]
        ):
            if decorator in own[given + 1 :] or Behavior.EXPECTS_FAILURE in decorator.behavior:
                yield from early_exits.decorator_concerns(decorator)


def _too_few_remain(project: Project, rejection: Rejection) -> Iterator[Concern]:
    conditions = rejection.place.conditions
    for origins in rejection.origins:
        result = estimate(project, origins, rejection.place, conditions[:-1], rejection.halves()[1])
        if result.remains < _NEARLY_NONE:
            yield Decline("rejects-nearly-all", "Nearly every example would be rejected; narrow the strategy instead.")
        elif result.remains < _ENOUGH - 1e-9:
            yield Doubt(
                f"Only about {result.remains:.0%} of examples may remain, which can fail Hypothesis's health check."
            )
        for limit in result.limits:
            yield Doubt(f"The limit {limit} is not fixed in the source; see that it never rejects most examples.")
        for name in result.opaque:
            yield Doubt(f"The source does not show what {name} returns; see that it never rejects most examples.")
        for name in result.varying:
            yield Doubt(f"The environment decides what {name} can be; see that enough examples remain in each.")
