"""A skip may be a decorator only where that does the same, since a decorator runs at import and bypasses set-up."""

import ast
import re
from collections.abc import Iterator

from codemods.edits.spelling import NewImport
from codemods.index import constants, known, skips, syntax
from codemods.index.conditions import condition_key
from codemods.index.decorators import Behavior
from codemods.index.module import Class, Function, Scope, Variable
from codemods.index.project import Project
from codemods.index.suite import Test
from codemods.operations.early_exits import Chains, decorators_over
from codemods.operations.evaluate_earlier import evaluate_condition_earlier
from codemods.operations.skip_test.exits import Exit, Kind, Reason, is_plain_guard

_RETURNS_BOOL = re.compile(r"bool$|hasattr$|callable$|is_?\w|has_|(start|end)swith$")
_HOOKS_AROUND_A_TEST = ("pytest_runtest_setup", "pytest_runtest_teardown", *sorted(known.CALL_HOOKS))
_DEEPEST_ALIAS = 5


def allows_decorator(project: Project, exit: Exit, chains: Chains, reason: Reason) -> bool:
    function = exit.function
    if reason.expression or chains.calls or any(_requests_fixtures(project, test) for test in chains.tests):
        return False
    behaviors = [decorator.behavior for decorator in decorators_over(project, function, chains.tests)]
    if any(Behavior.GIVEN in behavior for behavior in behaviors) or _strands_a_comment(exit, reason):
        return False
    hooked = [test for test in chains.tests if _has_shared_set_up(project, test)]
    if exit.is_empty or exit.kind is Kind.DISABLED:
        is_first = exit.is_empty or all(map(skips.message_in, function.body[: function.body.index(exit.statement)]))
        # The body under a decorator never runs, which a gate on coverage would count against it.
        is_gated = project.workspace.styles.of(function.module.source).demands_full_coverage
        return is_first and not is_gated and all(_has_working_sibling(project, test.cls, function) for test in hooked)
    guard = exit.leading_guard
    if hooked or not guard or any(behavior & (Behavior.WRAPS | Behavior.UNKNOWN) for behavior in behaviors):
        return False
    # The decorator comes before any earlier guard, so those must have no effect either.
    return all(
        isinstance(node, ast.If)
        and (node is guard or is_plain_guard(node))
        and not any(evaluate_condition_earlier(project, function, node.test, function.node.lineno))
        for node in function.body[: function.body.index(guard) + 1]
    )


def _requests_fixtures(project: Project, test: Test) -> bool:
    """It asks for a fixture that its neighbours may not run, and that is not one of pytest's own."""
    used, for_all = project.fixtures.used_by(test), project.fixtures.used_by(test._replace(function=None))
    return not {*used.fixtures, *used.unknown} <= {*for_all.fixtures, *for_all.unknown}


def _has_shared_set_up(project: Project, test: Test) -> bool:
    """It has set-up or tear-down that its neighbours have too."""
    used = project.fixtures.used_by(test)
    if used.fixtures or used.unknown or project.runner.plugins(test.module).unknown:
        return True
    if project.runner.hooks(test.module, *_HOOKS_AROUND_A_TEST) or known.MODULE_HOOKS & test.module.bindings.keys():
        return True
    cls = test.cls
    while cls:
        outside = project.hierarchy.externals(cls)
        if any(name not in known.PLAIN_TEST_CASES and not known.is_standard(name) for name in outside):
            return True
        if project.hierarchy.lineage_where(cls, _defines_set_up):
            return True
        cls = cls.owner
    return False


def _defines_set_up(cls: Class) -> bool:
    return any(map(cls.own, (*known.CLASS_HOOKS, "__init__")))


def _strands_a_comment(exit: Exit, reason: Reason) -> bool:
    """A comment on a line that would go has no other place, and a pragma must stay on its line."""
    source, node = exit.function.module.source, exit.leading_guard or exit.place.statement
    if exit.is_empty and not syntax.is_bare_return(node):
        return False
    last = syntax.last_line(node.test if node is exit.statement and isinstance(node, ast.If) else node)
    above = source.comments_above(node.lineno) if exit.kind is Kind.GUARD else []
    return not {*above, *source.comments_in(node.lineno, last)} <= set(reason.comments)


def _has_working_sibling(project: Project, cls: Class | None, function: Function) -> bool:
    """Another test goes on running the set-up and tear-down that a decorator bypasses."""
    others = [test.function for test in project.suite.tests_of(cls)] if cls else function.module.functions
    return any(
        other
        and other is not function
        and project.suite.runs_of(other)
        and not project.decorators.behavior_on(other) & (Behavior.SKIPS | Behavior.UNKNOWN)
        and not all(map(syntax.is_filler, other.body))
        and not any(map(syntax.is_bare_return, other.body))
        for other in others
    )


def own_decorator(project: Project, exit: Exit, *, allows_marks: bool) -> tuple[str, NewImport | None] | None:
    """The result is the project's own decorator for the exit's very condition, and the import that it takes."""
    function = exit.function
    wanted = condition_key(project, function, exit.conditions[0])
    for name, symbol, needed in _in_reach(project, function):
        if found := skips.skip_condition_of(project, symbol):
            standard, scope, condition = found
            is_usable = allows_marks or not standard.startswith("pytest.")
            if is_usable and condition_key(project, scope, condition) == wanted:
                return name, needed
    return None


def _in_reach(project: Project, function: Function) -> Iterator[tuple[str, object, NewImport | None]]:
    """The module's own names come first, and then the others of the test modules that it imports from."""
    module, line = function.module, function.node.lineno
    in_class = function.owner.bindings if function.owner else {}
    for name, bindings in module.bindings.items():
        if name not in in_class and all(not b.conditional and b.statement.lineno < line for b in bindings):
            yield name, project.names.lookup(module, name), None
    for item in module.imports:
        is_plain = item.member and item.node in module.node.body and item.node.lineno < line
        location = project.names.location(module, item) if is_plain else None
        home = project.files.module_at(location)
        if not home or item.member not in home.bindings or not project.files.looks_like_support(home):
            continue
        for name in home.bindings:
            is_free = name not in in_class and not project.names.lookup(module, name) and name not in module.bindings
            if is_free and not name.startswith("_") and constants.is_always_bound(home, name):
                yield name, home.own(name), NewImport("." * item.level + item.module, name)


def may_be_string(project: Project, scope: Scope, node: ast.expr | None, depth: int = 0) -> bool:
    """`pytest.mark.skipif` evaluates a string as code."""
    if node is None or depth > _DEEPEST_ALIAS:
        return True
    if isinstance(node, ast.BoolOp):
        return any(may_be_string(project, scope, value, depth) for value in node.values)
    if isinstance(node, ast.Constant):
        return isinstance(node.value, str)
    if isinstance(node, ast.Call):
        return not _RETURNS_BOOL.match(syntax.last_name(node.func))
    symbol = project.names.resolve(scope, node)
    if isinstance(symbol, Variable):
        return any(may_be_string(project, symbol.scope, value, depth + 1) for value in constants.values_of(symbol))
    return not isinstance(node, ast.Compare | ast.UnaryOp)
