"""These facts find the statements that skip a test or leave it early, and the conditions of skip decorators."""

import ast
import re
from collections.abc import Iterator

from codemods.index import syntax
from codemods.index.decorators import Behavior
from codemods.index.flow import Condition
from codemods.index.memo import remembered
from codemods.index.module import Function, Import, Module, Scope, Variable
from codemods.index.names import sole_value
from codemods.index.project import Project
from codemods.index.receivers import receiver_kind

SKIP_EXCEPTIONS = ("unittest.SkipTest", "pytest.skip.Exception")
SKIP_DECORATORS = ("unittest.skip", "pytest.mark.skip")
_SKIPS_IF = {"unittest.skipIf": True, "unittest.skipUnless": False, "pytest.mark.skipif": True}
_UNRAISED_SKIP = re.compile(r"(?:^|[:;])[ \t(]*(?:return[\s(\\]+)?[\w.]*kip(?!Test\((?<=\.skipTest\())", re.MULTILINE)
_DEEPEST_ALIAS = 3


def is_empty(function: Function) -> bool:
    """Its body holds nothing but `pass`, `...`, strings and `return`."""
    return set(function.sketch.work) <= {ast.Return} and all(
        syntax.is_filler(node) or syntax.is_bare_return(node) for node in function.body
    )


def wrapping_if(function: Function) -> ast.If | None:
    """The result is the `if` without an `else` that is the function's whole body."""
    only = function.body[0] if function.sketch.work == (ast.If,) and len(function.body) == 1 else None
    return only if isinstance(only, ast.If) and not only.orelse else None


def may_leave_early(function: Function) -> bool:
    """This is false where it has no early `return`, and builds no skip without raising it."""
    return function.sketch.returns_early or _may_build_skip(function) or _renames_a_skip(function.module)


def may_skip(function: Function) -> bool:
    """This is false where no statement of its own skips. The text is searched for both `skip` and `Skip`."""
    return ("kip" in function.text and "kip" in function.body_text) or _renames_a_skip(function.module)


def uses_hypothesis(project: Project) -> bool:
    return bool(project.files.with_word("hypothesis"))


def nested_hypothesis_tests(project: Project, function: Function) -> list[Function]:
    """These functions inside the function stand under `@given`."""
    if "given" not in function.module.words or function.text.count("def ") < 2:
        return []
    return [inner for inner in function.nested if Behavior.GIVEN in project.decorators.behavior_on(inner)]


@remembered
def _may_build_skip(function: Function) -> bool:
    return "kip" in (text := function.body_text) and bool(_UNRAISED_SKIP.search(text))


@remembered
def _renames_a_skip(module: Module) -> bool:
    return any("kip" not in name and "skip" in f"{name} {_origin(module, name)}".lower() for name in module.bindings)


def _may_name_skip(module: Module, node: ast.expr) -> bool:
    """This spares resolving the name of every call."""
    origin = _origin(module, node.id) if isinstance(node, ast.Name) else ""
    return "skip" in f"{syntax.last_name(node)} {origin}".lower()


def _origin(module: Module, name: str) -> str:
    """The result is the last name of what the global is imported as, or is assigned from."""
    target = module.own(name)
    if isinstance(target, Import):
        return target.member or ""
    return syntax.last_name(target.value) if isinstance(target, Variable) and target.value else ""


def skip_call(project: Project, function: Function, statement: ast.stmt) -> ast.expr | None:
    """The result is the expression that skips the test, if the statement does that."""
    if isinstance(statement, ast.Raise) and statement.exc:
        if project.names.qualified(function, syntax.callee(statement.exc)) in SKIP_EXCEPTIONS:
            return statement.exc
        call = statement.exc if isinstance(statement.exc, ast.Call) else None  # It may be `raise self.skipTest(...)`.
    else:
        call = syntax.call_in(statement)
    if call is None or not _may_name_skip(function.module, call.func):
        return None
    head = call.func
    if isinstance(head, ast.Attribute) and head.attr == "skipTest" and receiver_kind(function, head.value):
        return None if overrides_skip_test(project, function) else call
    return call if project.names.qualified(function, head) == "pytest.skip" else None


def overrides_skip_test(project: Project, function: Function) -> bool:
    return bool(function.owner and project.hierarchy.dispatch(function.owner, "skipTest"))


def unraised_skip(project: Project, function: Function, statement: ast.stmt) -> ast.expr | None:
    """The result is the `SkipTest(...)`, or the skip decorator, that the statement returns or drops."""
    value = statement.value if isinstance(statement, ast.Expr | ast.Return) else None
    if value is None or not _may_name_skip(function.module, syntax.callee(value)):
        return None
    name = project.names.qualified(function, syntax.callee(value))
    return value if name in SKIP_EXCEPTIONS + SKIP_DECORATORS else None


def builds_skip_decorator(project: Project, function: Function, statement: ast.stmt) -> bool:
    value = unraised_skip(project, function, statement)
    return value is not None and project.names.qualified(function, syntax.callee(value)) in SKIP_DECORATORS


def message_in(statement: ast.stmt) -> ast.Call | None:
    """The result is the call, if all that the statement does is to print or log, perhaps under `if verbose:`."""
    if isinstance(statement, ast.If) and len(statement.body) == 1 and not statement.orelse:
        return message_in(statement.body[0]) if "verbose" in (syntax.dotted(statement.test) or "").lower() else None
    call = syntax.call_in(statement) if isinstance(statement, ast.Expr) else None
    owner, _, name = (syntax.dotted(call.func) or "").lower().rpartition(".") if call else ("", "", "")
    is_logged = name in ("debug", "info", "warning", "warn", "error") and ("log" in owner or owner == "warnings")
    is_printed = (owner, name) in (("", "print"), ("sys.stdout", "write"), ("sys.stderr", "write"))
    return call if is_logged or is_printed else None


def skip_condition(
    project: Project, scope: Scope, node: ast.expr, depth: int = 0
) -> tuple[str, Scope, Condition] | None:
    """For a decorator that does nothing but skip, this gives the standard one behind it, and when that skips."""
    if isinstance(node, ast.Call):
        name, test = project.names.qualified(scope, node.func), syntax.argument(node, 0, "condition")
        if name not in _SKIPS_IF or not test or isinstance(test, ast.Constant):
            return None
        return name, scope, Condition(test, _SKIPS_IF[name])
    symbol = project.names.resolve(scope, node)
    return skip_condition_of(project, symbol, depth + 1) if depth < _DEEPEST_ALIAS else None


def skip_condition_of(project: Project, symbol: object, depth: int = 0) -> tuple[str, Scope, Condition] | None:
    """This is `skip_condition` for a variable or a function of the project."""
    if isinstance(symbol, Variable) and (value := sole_value(symbol)):
        return skip_condition(project, symbol.scope, value, depth)
    if isinstance(symbol, Function) and len(symbol.parameters) == 1 and not symbol.node.decorator_list:
        match symbol.body:
            case [ast.Return(value=ast.Call(func=applied, args=[ast.Name(id=name)]))] if name in symbol.parameters:
                return skip_condition(project, symbol, applied, depth)
    return None


def leading_skips(project: Project, function: Function) -> Iterator[Condition]:
    """The function skips under each of these, in an `if` at its top level."""
    for node in function.body if may_skip(function) else ():
        if isinstance(node, ast.If) and skip_call(project, function, node.body[-1]):
            yield Condition(node.test, True)
