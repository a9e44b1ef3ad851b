"""When an early exit must not become a skip."""

import ast
import re
from collections.abc import Iterator

from codemods.index import syntax
from codemods.index.checks import Checking, always_fails
from codemods.index.decorators import Behavior
from codemods.index.flow import Condition, Place
from codemods.index.hooks import is_hook
from codemods.index.module import Function
from codemods.index.project import Project
from codemods.model import Decline
from codemods.operations import early_exits
from codemods.operations.early_exits import Chains
from codemods.operations.operation import Concern, Doubt
from codemods.transforms.explicit_skips.exits import Exit, Kind, is_decorator, message_in

_NAMED_LIKE_A_TEST = re.compile(r"_*(run_|do_)?(test|check)")
_TIDYING = re.compile(r"close|clean_?up|tear_?down|shutdown|destroy|rmtree|unlink|release", re.IGNORECASE)


def is_worth_judging(project: Project, exit: Exit) -> bool:
    """Most early returns in helpers are ordinary code, and not worth a line in the list of declines."""
    function = exit.function
    is_test = bool(project.suite.runs_of(function))
    if exit.is_empty:
        is_doctest = ">>>" in (ast.get_docstring(function.node) or "")
        return is_test and not is_doctest and not _is_always_skipped(project, function)
    if function.is_generator or (is_test and _is_always_skipped(project, function)):
        return False
    if is_test or (
        function.owner and function.name.startswith("test") and not project.suite.runners_of(function.owner)
    ):
        return True  # the second is declined: its class may be made runnable at run time
    if is_hook(function):
        return exit.kind is Kind.UNRAISED_SKIP or (exit.kind is Kind.GUARD and function.name.lower().startswith("set"))
    if function.name.lstrip("_").startswith("assert") or (
        function.owner and not project.suite.runners_of(function.owner)
    ):
        return False  # an assertion that returns has held
    if exit.kind is Kind.UNRAISED_SKIP:
        is_factory = isinstance(exit.statement, ast.Return) and is_decorator(project, exit)
        return not is_factory and bool(early_exits.chains_to(project, function).tests)
    returns = (node for node in syntax.statements(function.body) if isinstance(node, ast.Return))
    if any(not syntax.is_bare_return(node) and not syntax.call_in(node) for node in returns):
        return False
    if exit.kind is Kind.WRAPPED_BODY and always_fails(exit.skipped):
        return False
    if not _NAMED_LIKE_A_TEST.match(function.name) and project.checks.in_code(function, exit.skipped) is Checking.NO:
        return False
    return bool(early_exits.chains_to(project, function).tests)


def _is_always_skipped(project: Project, function: Function) -> bool:
    return all(
        any(Behavior.ALWAYS_SKIPS in d.behavior for d in project.decorators.around(function, test.cls, test.module))
        for test in project.suite.runs_of(function)
    )


def concerns_about(project: Project, exit: Exit, chains: Chains) -> Iterator[Concern]:
    function, place = exit.function, exit.place
    yield from _in_hook(function)
    yield from _returns_value(exit)
    is_unraised = exit.kind is Kind.UNRAISED_SKIP
    yield from _inside_block(place, "The skip" if is_unraised else "The return", allows_handlers=is_unraised)
    tested = [condition.test for condition in exit.conditions]
    yield from early_exits.after_check(project, function, [*place.before(), *tested], "The exit")
    yield from _is_the_check(exit)
    yield from _is_a_shortcut(exit)
    yield from _has_a_companion(project, exit)
    yield from _runs_other_code(exit)
    yield from early_exits.on_rank(function, _inner_place(exit))
    yield from _decorators(project, chains)
    yield from _callers(project, chains)
    yield from _not_collected(project, chains)
    yield from early_exits.runner_doubts(project, chains.tests)
    if exit.kind is Kind.EMPTY_TEST:
        yield Doubt("It overrides nothing; see that its fixtures, setUp or imports are not the check.")
    if (
        exit.kind is Kind.UNRAISED_SKIP
        and isinstance(place.statement, ast.Expr)
        and not place.parent
        and not place.is_last
    ):
        yield Doubt("The rest of the test runs today and will never run again; see that the skip is still meant.")


def _inner_place(exit: Exit) -> Place:
    node = exit.place.statement
    return Place(node.body, 0, exit.place) if isinstance(node, ast.If) else exit.place


def _in_hook(function: Function) -> Iterator[Concern]:
    if is_hook(function):
        yield Decline("in-hook", f"Leaving {function.name} early does not end the test, and a skip would.")


def _returns_value(exit: Exit) -> Iterator[Concern]:
    node = exit.statement
    if isinstance(node, ast.Return) and exit.kind is not Kind.UNRAISED_SKIP and not syntax.is_bare_return(node):
        yield Decline("returns-value", "It returns a value, which something may read.")


def _inside_block(place: Place, what: str, *, allows_handlers: bool = False) -> Iterator[Concern]:
    for node, block in place.enclosing():
        is_handler = any(block is handler.body for handler in getattr(node, "handlers", ()))
        if not isinstance(node, ast.If) and not (allows_handlers and is_handler):
            message = (
                f"{what} is inside `{early_exits.keyword_of(node)}`, where an exception is not the same as a return."
            )
            yield Decline("inside-block", message)


def _is_the_check(exit: Exit) -> Iterator[Concern]:
    """`if result == 4: return` and then a failure is an assertion, spelled out."""
    if exit.kind not in (Kind.GUARD, Kind.WRAPPED_BODY):
        return
    branch = exit.place.parent.statement if exit.place.parent else None
    otherwise = (
        (branch.orelse if exit.place.block is branch.body else branch.body) if isinstance(branch, ast.If) else []
    )
    if not always_fails([*otherwise, *exit.skipped]):
        return
    parts = [part for condition in exit.conditions for part in _outside_hasattr(condition.test)]
    follows_work = any(
        isinstance(node, ast.Expr) and syntax.call_in(node) and not message_in(node) for node in exit.place.before()
    )
    reads_result = any(
        (isinstance(part, ast.Name) and part.id in exit.function.assigned)
        or (
            isinstance(part, ast.Call)
            and not re.search(r"^(os|sys|platform)\.|avail|^isinstance$", syntax.dotted(part.func) or "")
        )
        or (follows_work and isinstance(part, ast.Attribute) and syntax.dotted(part.value) == exit.function.receiver)
        for part in parts
    )
    if reads_result or exit.kind is Kind.WRAPPED_BODY:
        yield Decline("is-the-check", "The other branch only fails, so this condition is the test's check.")


def _is_a_shortcut(exit: Exit) -> Iterator[Concern]:
    """`if got == wanted: return` before a looser comparison of the two has passed."""
    if exit.kind is Kind.GUARD and exit.conditions and _asserts_the_condition(exit.conditions[-1], exit.skipped[:1]):
        yield Decline("is-the-check", "The check that follows holds exactly when this condition does.")
    checked = syntax.names_read(*exit.skipped[:1])
    for condition in exit.conditions if exit.kind in (Kind.GUARD, Kind.WRAPPED_BODY) else ():
        for node in syntax.walk(condition.test):
            if isinstance(node, ast.Compare) and isinstance(
                node.ops[0], ast.Eq | ast.Is if condition.holds else ast.NotEq | ast.IsNot
            ):
                variables = exit.function.locals - {exit.function.receiver}
                left, right = (syntax.names_read(side) & variables for side in (node.left, node.comparators[0]))
                if left & checked and right & checked and left != right and _asserts_equality(exit.skipped[0]):
                    yield Decline("is-the-check", "The condition is a quick form of the check that follows it.")


def _asserts_the_condition(condition: Condition, following: list[ast.stmt]) -> bool:
    """`if not problems: return`, and then `assertEqual(problems, [])` for a better message."""
    test = condition.test
    if not (condition.holds and following and isinstance(test, ast.UnaryOp) and isinstance(test.operand, ast.Name)):
        return False
    name, empty = re.escape(test.operand.id), r"(\[\]|\{\}|\(\)|''|0|set\(\))"
    statement = rf"assert (not {name}|{name} == {empty})(,|$)"
    method = rf"\w+\.assert(False\({name}|\w*Equal\(({name}, {empty}|{empty}, {name}))[,)]"
    return bool(re.match(f"{statement}|{method}", ast.unparse(following[0])))


def _asserts_equality(node: ast.stmt) -> bool:
    if isinstance(node, ast.Assert):
        return not any(isinstance(part, ast.NotEq | ast.IsNot | ast.Not) for part in syntax.walk(node.test))
    call = syntax.call_in(node)
    return bool(call and re.match("(?i)assert(?!.*not)", syntax.last_name(call.func)))


def _has_a_companion(project: Project, exit: Exit) -> Iterator[Concern]:
    """CPython's socket tests are empty on the server's side; `setUp` runs `_test_x` as the client."""
    function = exit.function
    if function.owner and project.hierarchy.dispatch(function.owner, f"_{function.name}"):
        sources = (cls.module.source.segment(cls.node) for cls in project.hierarchy.family(function.owner))
        if any(re.search(r"\.id\(\)|_testMethodName", source) for source in sources):
            yield Decline(
                "has-companion",
                f"The class reads the test's name, and may run _{function.name} as its other half.",
            )


def _outside_hasattr(node: ast.AST) -> Iterator[ast.AST]:
    if not (isinstance(node, ast.Call) and syntax.dotted(node.func) == "hasattr"):
        yield node
        for child in ast.iter_child_nodes(node):
            yield from _outside_hasattr(child)


def _runs_other_code(exit: Exit) -> Iterator[Concern]:
    """A branch that calls the library and returns is a smaller test, and not the lack of one."""
    for node in exit.place.block[: exit.place.index] if exit.kind is Kind.GUARD else ():
        call = syntax.call_in(node)
        is_tidying = call and _TIDYING.search(syntax.last_name(call.func))
        if not message_in(node) and not is_tidying and any(isinstance(part, ast.Call) for part in syntax.walk(node)):
            yield Decline("other-path", "The branch runs code of its own before it returns, which may be the test.")


def _decorators(project: Project, chains: Chains) -> Iterator[Concern]:
    for function in chains.functions:
        for decorator in early_exits.decorators_over(project, function, project.suite.runs_of(function)):
            if decorator.behavior & (Behavior.GIVEN | Behavior.GENERATES):
                yield Decline("under-given", "Under Hypothesis a return drops one example; a skip would end them all.")
            yield from early_exits.decorator_concerns(decorator)


def _callers(project: Project, chains: Chains) -> Iterator[Concern]:
    """A skip unwinds its callers, and a return does not."""
    yield from chains.concerns
    for site in chains.calls:
        yield from _in_hook(site.caller)
        yield from _inside_block(site.place, f"The call in {site.where}")
        if not site.place.is_last or site.caller.is_generator:
            yield Decline("not-called-last", f"{site.where} goes on after calling it; a skip would cut that short.")
        earlier = [*site.place.before(), *site.call.args, *site.call.keywords]
        yield from early_exits.after_check(project, site.caller, earlier, f"The call in {site.where}")


def _not_collected(project: Project, chains: Chains) -> Iterator[Concern]:
    if not chains.tests:
        yield Decline("not-from-a-test", f"No test is seen to call {chains.functions[0].qualname}.")
    elif not any(test.under_unittest or project.suite.has_pytest(test.module) for test in chains.tests):
        yield Decline("not-collected", "Only pytest would run this, and nothing shows that the project uses it.")
