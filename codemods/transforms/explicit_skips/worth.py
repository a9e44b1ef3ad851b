"""This decides which exits are worth a change, or a line in the list of declines."""

import ast
import re
from collections.abc import Iterator
from functools import partial

from codemods.index import skips, syntax
from codemods.index.checks import Checking, always_fails
from codemods.index.conditions import condition_key, simplified, split_condition
from codemods.index.decorators import Behavior
from codemods.index.flow import Condition
from codemods.index.guards import certain_imports, dotted_imports
from codemods.index.hooks import is_hook
from codemods.index.module import Function, Scope, Variable
from codemods.index.names import sole_value
from codemods.index.project import Project
from codemods.index.suite import Test
from codemods.operations.comments import words_of
from codemods.operations.early_exits import chains_to
from codemods.operations.skip_test.exits import Exit, Kind
from codemods.transforms.explicit_skips.switches import switch_values

_NAMED_LIKE_A_TEST = re.compile(r"_*(run_|do_)?(test|check)")
_AGAINST_A_SKIP = re.compile(
    r"(?i)(n't|\bnot|\bavoid|instead of|rather than) (use |using |want |to |a )*(pytest\.)?skip"
)
_SET_UP = ("setUp", "setUpClass", "setup_method", "setup_class")


def is_worth_judging(project: Project, exit: Exit) -> bool:
    """Most early returns in helpers are ordinary code."""
    function = exit.function
    is_test = bool(project.suite.runs_of(function))
    if exit.is_empty:
        is_doctest = ">>>" in (ast.get_docstring(function.node) or "")
        return is_test and not is_doctest and not _is_always_skipped(project, function)
    if function.is_generator or (is_test and _is_always_skipped(project, function)):
        return False
    never_runs = bool(function.owner and not project.suite.runners_of(function.owner))
    if is_test or (never_runs and function.name.startswith("test")):
        return True  # The second is declined, since its class may be made runnable at run time.
    if is_hook(function):
        return exit.kind is Kind.UNRAISED_SKIP or (exit.kind is Kind.GUARD and function.name.lower().startswith("set"))
    if function.name.lstrip("_").startswith("assert") or never_runs:
        return False  # An assertion that returns has held.
    if exit.kind is Kind.UNRAISED_SKIP:
        is_returned = isinstance(exit.statement, ast.Return)
        is_factory = is_returned and skips.builds_skip_decorator(project, function, exit.statement)
        return not is_factory and bool(chains_to(project, function).tests)
    returns = (node for node in syntax.statements(function.body) if isinstance(node, ast.Return))
    if any(not syntax.is_bare_return(node) and not syntax.call_in(node) for node in returns):
        return False
    if exit.kind is Kind.WRAPPED_BODY and always_fails(exit.skipped):
        return False
    if not _NAMED_LIKE_A_TEST.match(function.name) and project.checks.in_code(function, exit.skipped) is Checking.NO:
        return False
    return bool(chains_to(project, function).tests)


def _is_always_skipped(project: Project, function: Function) -> bool:
    return all(
        any(Behavior.ALWAYS_SKIPS in d.behavior for d in project.decorators.around(function, test.cls, test.module))
        for test in project.suite.runs_of(function)
    )


def passes_on_purpose(project: Project, exit: Exit) -> bool:
    """The authors know of skips and want none here. They say so, or return where the next statement would skip."""
    line = exit.statement.lineno
    source, branch = exit.function.module.source, exit.place.parent.statement if exit.place.parent else exit.statement
    if _AGAINST_A_SKIP.search(
        words_of([*source.comments_above(branch.lineno), *source.comments_in(branch.lineno, line)])
    ):
        return True
    if exit.kind is not Kind.GUARD:
        return False
    otherwise = exit.place.other_branch or exit.skipped
    return any(skips.skip_call(project, exit.function, node) for node in otherwise[:1])


def why_it_never_fires(project: Project, exit: Exit) -> str | None:
    function = exit.function
    if exit.attempt and exit.kind is Kind.MISSING_IMPORT:
        wanted = {name for node in exit.attempt.body for name in dotted_imports(node)}
        if len(wanted) >= len(exit.attempt.body) and wanted <= certain_imports(function.module):
            return "The module has imported the same already, so the import cannot fail."
    required = [part for condition in exit.conditions for part in split_condition(condition, any_of=False)]
    if not required or exit.kind is Kind.UNRAISED_SKIP:
        return None
    for part in required:
        if isinstance(simplified(part).test, ast.Constant) and not _is_true(simplified(part)):
            return "The condition is a constant, and never holds."
        if oldest := _rules_out_by_version(project, function, simplified(part)):
            return f"The project requires Python 3.{oldest} or later, so the condition never holds."
        values = switch_values(project, function, simplified(part).test)
        # In a class by itself, the attribute is there to be switched by hand.
        if len(values) > 1 and all(bool(value) != simplified(part).holds for value in values):
            return "No class that runs it has a value that makes the condition hold."
        if name := _empty_list_in(project, function, simplified(part)):
            return f"{name} is empty, so the condition never holds."
    # One of the required parts cannot hold if each of its alternatives has skipped the test already.
    meaning = partial(condition_key, project, by_value=True)
    needed = [{meaning(function, item) for item in split_condition(p, any_of=True)} for p in required]
    for test in (tests := project.suite.runs_of(function)):
        covered = {
            meaning(scope, part)
            for scope, condition in _skipped_when(project, function, test)
            for part in split_condition(condition, any_of=True)
        }
        if not any(alternatives <= covered for alternatives in needed):
            return None
    return "The test is already skipped on that condition." if tests else None


def _is_true(constant: Condition) -> bool:
    return bool(getattr(constant.test, "value", None)) == constant.holds


def _rules_out_by_version(project: Project, function: Function, condition: Condition) -> int | None:
    """The result is the project's oldest Python, if the condition holds only on older ones."""
    match condition.test:
        case ast.Compare(left, [ast.Lt() | ast.GtE() as op], [ast.Tuple([ast.Constant(3), ast.Constant(int(minor))])]):
            version = left.value if isinstance(left, ast.Subscript) and ast.unparse(left.slice) == ":2" else left
            is_for_older = isinstance(op, ast.Lt) == condition.holds
            if is_for_older and project.names.qualified(function, version) == "sys.version_info":
                oldest = project.workspace.styles.of(function.module.source).oldest_python
                return oldest if oldest and minor <= oldest else None
    return None


def _empty_list_in(project: Project, function: Function, condition: Condition) -> str | None:
    test = condition.test
    if not condition.holds or not isinstance(test, ast.Compare) or not isinstance(test.ops[0], ast.In):
        return None
    symbol = project.names.resolve(function, test.comparators[0])
    value = sole_value(symbol) if isinstance(symbol, Variable) else None
    if not isinstance(symbol, Variable) or not value or ast.unparse(value) not in ("[]", "()", "{}", "set()"):
        return None
    # It stays empty only if nothing but `in` ever reads it.
    for mention in project.uses.mentions(symbol.name, symbol.scope.module):
        is_meant = project.names.resolve(mention.scope, mention.node) is symbol
        if is_meant and not isinstance(mention.parents[0], ast.Compare):
            return None
    return None if project.uses.is_patched(symbol.name, symbol.scope.module) else symbol.name


def _skipped_when(project: Project, function: Function, test: Test) -> Iterator[tuple[Scope, Condition]]:
    for decorator in project.decorators.around(function, test.cls, test.module):
        if found := skips.skip_condition(project, decorator.scope, decorator.node):
            yield found[1:]
    for name in _SET_UP:
        hook = project.hierarchy.find(test.cls, name) if test.cls else None
        if isinstance(hook, Function):
            yield from ((hook, condition) for condition in skips.leading_skips(project, hook))
