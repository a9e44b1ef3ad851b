"""These checks say when a skip or a `return` must not become a rejection."""

import ast
from collections.abc import Iterator

from codemods.index import flow, known, syntax
from codemods.index.decorators import Behavior
from codemods.index.flow import Place
from codemods.index.module import External, Function, Module, Scope, Variable
from codemods.index.project import Project
from codemods.model import Decline
from codemods.operations import early_exits
from codemods.operations.imports import import_name
from codemods.operations.operation import Concern, Doubt
from codemods.operations.reject_example.drawn import given_call
from codemods.operations.reject_example.estimate import estimate
from codemods.operations.reject_example.leftovers import leftover_doubts
from codemods.operations.reject_example.rejections import Rejection, generates_examples

# Hypothesis's health check failed 0, 0, 4 and 93 runs in 100 with 50%, 33%, 25% and 10% remaining.
_ENOUGH = 0.25
_NEARLY_NONE = 0.1
_CATCHES_BOTH = {
    "Exception",
    "BaseException",
    "SkipTest",
    "Skipped",
    "HypothesisException",
    "UnsatisfiedAssumption",
}
_REJECTS = ("hypothesis.assume", "hypothesis.reject")
_CATCHING_CONTEXTS = ("assertRaises", "raises", "suppress", "subTest")


def rejection_concerns(project: Project, rejection: Rejection) -> Iterator[Concern]:
    function, place, chains = rejection.function, rejection.place, rejection.chains
    if any(generates_examples(project, item) for item in chains.functions):
        yield Decline("generates-examples", "It is part of a strategy, a stateful rule or an invariant.")
    yield from _nothing_drawn(rejection)
    yield from _caught(project, function, place)
    if not rejection.skip:  # A skip ends the whole test wherever it stands, and a `return` after a check is a pass.
        yield from early_exits.after_check(project, function, place.before(), "It")
    yield from _callers(project, rejection)
    yield from _decorators(project, rejection)
    yield from _way_of_running(project, rejection)
    yield from leftover_doubts(project, rejection)
    if rejection.is_in_except:
        yield Doubt("The source does not show how often this exception is raised; see that enough examples remain.")
    else:
        yield from _too_few_remain(project, rejection)
    if not rejection.skip:
        yield Doubt("Examples that return count as passed today; see that Hypothesis still finds enough without them.")
    yield from import_name(project, function, place.statement.lineno, "hypothesis.assume", short=True).concerns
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
    if rejection.is_in_except:
        node, block = next(pair for pair in rejection.place.enclosing() if flow.handler_of(*pair))
        deciding += [] if flow.catches_missing_import(node, block) else getattr(node, "body", [])
    if not any(map(rejection.is_drawn, deciding)):
        yield Decline(
            "nothing-drawn",
            "The condition reads nothing that is drawn, so it holds for every example or for none.",
        )


def _caught(project: Project, function: Function, place: Place) -> Iterator[Concern]:
    for node, block in place.enclosing():
        handlers = node.handlers if isinstance(node, flow.Try) and block is node.body else []
        if any(flow.caught_by(handler) & _CATCHES_BOTH for handler in handlers):
            yield Decline("caught", f"An `except` clause in {function.qualname} would catch the rejection.")
        for item in node.items if isinstance(node, flow.With) else ():
            head = syntax.callee(item.context_expr)
            if syntax.last_name(head).startswith(_CATCHING_CONTEXTS) or syntax.dotted(head) == "subtests.test":
                yield Decline("caught", f"`with {syntax.last_name(head)}` would catch the rejection.")
            elif any(_may_swallow(callee) for callee in project.checks.callees_in(function, [item.context_expr])):
                yield Decline("caught", f"`with {syntax.last_name(head)}` may catch the rejection.")
            elif not _lets_exceptions_through(project, function, head):
                yield Doubt(f"`with {ast.unparse(head)}` is not known; see that it lets the rejection through.")


def _lets_exceptions_through(project: Project, function: Function, manager: ast.expr) -> bool:
    symbol = project.names.resolve(function, manager)
    if isinstance(symbol, External):
        if symbol.name.endswith("ExitStack"):  # It may hold any other manager.
            return False
        return known.is_standard(symbol.name) or symbol.name.startswith(("torch.", "numpy."))
    return bool(project.checks.callees_in(function, [ast.Call(manager, [], [])]))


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
        is_repeated = any(isinstance(node, flow.Loop) for node, _ in site.place.enclosing())
        if is_repeated and any(syntax.last_name(node) == "draw" for node in rejection.function.nodes):
            yield Doubt(f"Each turn of the loop in {site.where} draws anew; see that enough examples pass them all.")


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
    for test in {origins.test.function: origins.test for origins in rejection.origins}.values():
        result = estimate(project, test, rejection)
        may_be_too_few = result.at_least < _ENOUGH - 1e-9  # A share of exactly a quarter may be rounded down.
        if result.at_most < _NEARLY_NONE:
            yield Decline("rejects-nearly-all", "Nearly every example would be rejected; narrow the strategy instead.")
        elif may_be_too_few and result.unknown:
            yield Doubt(
                f"The source does not show how often {result.unknown[0]} holds; see that enough examples remain."
            )
        elif may_be_too_few:
            yield Doubt(
                f"As few as {result.at_least:.0%} of examples may remain, which can fail Hypothesis's health check."
            )
        elif name := _rejecting_strategy(project, test.function):
            yield Doubt(f"The strategy {name} rejects examples too; see that enough remain.")


def _rejecting_strategy(project: Project, test: Function) -> str | None:
    """The result names a `filter`, or a strategy of the project's that calls `assume`, among what the test draws."""
    draws = [node for node in test.nodes if isinstance(node, ast.Call) and syntax.last_name(node.func) == "draw"]
    pending: list[tuple[Scope, ast.AST]] = [(test, node) for node in draws]
    pending += [(test.outer, given)] if (given := given_call(project, test)) else []
    seen = set()
    for scope, root in pending:
        for node in syntax.walk(root):
            if isinstance(node, ast.Attribute) and node.attr == "filter":
                return ast.unparse(node)
            if isinstance(scope, Function) and project.names.qualified(scope, node) in _REJECTS:
                return scope.name
            symbol = project.names.resolve(scope, node)
            if isinstance(symbol, Function | Variable) and symbol not in seen:
                seen.add(symbol)
                if isinstance(symbol, Function):
                    pending += [(symbol, statement) for statement in symbol.body]
                elif symbol.value:
                    pending.append((symbol.scope, symbol.value))
    return None


def _way_of_running(project: Project, rejection: Rejection) -> Iterator[Concern]:
    """An executor stands between Hypothesis and the test, and a test that draws nothing passes with no example."""
    for test in rejection.chains.tests:
        if test.cls and project.hierarchy.find(test.cls, "execute_example"):
            yield Doubt(f"{test.cls.name} has an executor of its own; see that it lets the rejection through.")
    for function in rejection.chains.functions:
        for node in function.node.decorator_list:
            is_example = syntax.last_name(syntax.callee(node)) == "example"
            if any(map(_may_generate_nothing, [node, *(_shared_settings(project) if is_example else ())])):
                yield Doubt(f"{function.name} may generate no examples; see that one of those that it has remains.")


def _shared_settings(project: Project) -> Iterator[ast.AST]:
    """A profile, a variable or a class's decorator may choose the phases of any test."""
    for mention in project.uses.mentions("phases"):
        if isinstance(mention.node, ast.keyword) and not isinstance(mention.parents[1], syntax.FunctionNode):
            yield mention.parents[0]


def _may_generate_nothing(settings: ast.AST) -> bool:
    phases = syntax.argument(settings, None, "phases") if isinstance(settings, ast.Call) else None
    return phases is not None and "generate" not in map(syntax.last_name, syntax.walk(phases))
