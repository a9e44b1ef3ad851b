"""Code before an exit may check something without an assertion. Only what is known to prepare a test is set-up."""

import ast
import re
from collections.abc import Iterable, Iterator

from codemods.index import flow, known, skips, syntax
from codemods.index.checks import Checking
from codemods.index.module import Function
from codemods.index.project import Project
from codemods.operations.early_exits import decorators_over
from codemods.operations.operation import Doubt

TIDYING = re.compile(
    r"(?i)(?<!all)(?<!all_)(?<!is)(?<!is_)close|clean_?up|tear_?down|shutdown|destroy|rmtree|unlink|release"
)
# A call that is named for one of these verbs prepares a test, and checks nothing.
_PREPARES = re.compile(
    r"_*(?i:set(up|attr|item|default|env|locale)?|reset|seed|manual_seed|add|append|extend|insert|update|pop|remove"
    r"|pre(fetch|load)|warm_?up|flush"
    r"|clear|sort|shuffle|init(iali[sz]e)?|create|make(dirs)?|mkdir|build|load(?=_)|write(lines)?|save|register|enable"
    r"|disable|use|patch|start|stop|enter|eval$|train$|to$|cuda$|cpu$|empty_cache|collect$|sleep|chdir|requires?"
    r"|skip(if)?|importorskip|assume$|note$|del(env|attr|item)|monkeypatch|override|temp(orary|dir|file)?|open)(?![a-z])"
)
_MANAGERS_THAT_PREPARE = ("torch.", "numpy.errstate", "freezegun.")
_STATES_AN_EXPECTATION = re.compile(r"status(_code)?$|expect|assert")


def earlier_work_doubts(project: Project, function: Function, earlier: Iterable[ast.AST]) -> Iterator[Doubt]:
    """The project's code is read, and the rest is unknown."""
    nodes = [node for node in earlier if not (isinstance(node, ast.stmt) and skips.message_in(node))]
    statements = [node for node in nodes if isinstance(node, ast.stmt)]
    for node in syntax.statements(statements):
        for part in _run_for_effect(project, function, node):
            if not isinstance(part, ast.Call):
                yield Doubt(f"{function.qualname} first evaluates {ast.unparse(part)}; see that this checks nothing.")
            elif not _prepares(project, function, part):
                yield _first_calls(function, part)
    for call in (node for node in syntax.walk_scope(*nodes) if isinstance(node, ast.Call)):
        if _states_an_expectation(project, function, call):
            yield _first_calls(function, call)
    has_call = any(isinstance(node, ast.Call) for node in syntax.walk_scope(*statements))
    if has_call and _forbids_warnings(project, function):
        yield Doubt(f"{function.qualname} first runs code with warnings as errors; see that this is not its check.")


def _states_an_expectation(project: Project, function: Function, call: ast.Call) -> bool:
    """WebTest checks with `get(url, status=404)`, SciPy with `xp_assert_close`, and NumPy with `errstate`."""
    name = syntax.last_name(call.func)
    if name in ("errstate", "seterr"):
        return any(syntax.string_value(keyword.value) not in ("ignore", "warn") for keyword in call.keywords)
    if any(_STATES_AN_EXPECTATION.match(keyword.arg or "") for keyword in call.keywords):
        return True
    return "assert" in name.lower() and not project.checks.callees_in(function, [call.func])


def _first_calls(function: Function, call: ast.Call) -> Doubt:
    return Doubt(f"{function.qualname} first calls {ast.unparse(call.func)}; see that this checks nothing.")


def _run_for_effect(project: Project, function: Function, node: ast.stmt) -> Iterator[ast.expr]:
    """A value that is dropped either prepares or checks, and so does the end of a `with` block."""
    if isinstance(node, ast.Expr) and not syntax.is_filler(node) and not skips.message_in(node):
        yield syntax.call_in(node) or node.value
    if isinstance(node, flow.With):
        for item in node.items:
            name = project.names.qualified(function, syntax.callee(item.context_expr))
            if not known.is_standard(name) and not name.startswith(_MANAGERS_THAT_PREPARE):
                yield item.context_expr


def _prepares(project: Project, function: Function, call: ast.Call) -> bool:
    name = syntax.last_name(call.func)
    if project.checks.callees_in(function, [call.func]):
        return True  # The checks in test code are found by `after_check`.
    callee = project.names.resolve(function, call.func)
    if _PREPARES.match(name) or TIDYING.search(name):
        return not (isinstance(callee, Function) and _asserts(callee))
    if not isinstance(callee, Function) or any(isinstance(part, ast.Assert | ast.Raise) for part in callee.nodes):
        return False
    # A result that the test drops shows that it only wants to see the call succeed.
    gives_a_result = any(isinstance(node, ast.Return) and not syntax.is_bare_return(node) for node in callee.nodes)
    return not gives_a_result and project.checks.in_code(callee, callee.body) is Checking.NO


def _asserts(function: Function) -> bool:
    return any(isinstance(node, ast.Assert) or syntax.last_name(node) == "AssertionError" for node in function.nodes)


def _forbids_warnings(project: Project, function: Function) -> bool:
    marks = (decorator.node for decorator in decorators_over(project, function, project.suite.runs_of(function)))
    filters = [mark for mark in marks if syntax.last_name(syntax.callee(mark)) == "filterwarnings"]
    return any((syntax.string_value(part) or "").startswith("error") for part in syntax.walk(*filters))
