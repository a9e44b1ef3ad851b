"""A test may also leave early because it has already seen the right result. A skip would misreport that."""

import ast
import re
from collections.abc import Iterator

from codemods.index import skips, syntax
from codemods.index.checks import always_fails
from codemods.index.conditions import simplified
from codemods.index.definitions import defaults_of
from codemods.index.flow import Condition
from codemods.index.project import Project
from codemods.model import Decline
from codemods.operations.operation import Concern, Doubt
from codemods.operations.skip_test.earlier_work import TIDYING
from codemods.operations.skip_test.exits import Exit, Kind
from codemods.operations.skip_test.results import Results

_ASKS_THE_ENVIRONMENT = re.compile(r"^(os|sys|platform)\.|avail|^isinstance$")
_COMPARES = re.compile(r"(?i)equal|close$|^(file)?cmp$|same|match(es)?$")


def success_concerns(project: Project, exit: Exit) -> Iterator[Concern]:
    if exit.kind in (Kind.GUARD, Kind.MISSING_IMPORT):
        yield from _runs_other_code(exit)
    earlier = [node for node in exit.place.before() if isinstance(node, ast.stmt) and not skips.message_in(node)]
    if exit.kind is Kind.DISABLED and any(map(_has_call, earlier)):
        yield Doubt("The test runs code before it returns; see that this part is not a test of its own.")
    if exit.attempt and always_fails(exit.skipped):
        imported = syntax.names_bound(*exit.attempt.body)
        if imported.isdisjoint(syntax.names_read(*exit.skipped)):
            yield Doubt("The test fails where the import works; see that a failing import is not its check.")
    if exit.kind not in (Kind.GUARD, Kind.WRAPPED_BODY):
        return
    yield from _other_branch_fails(exit)
    yield from _optional_check(project, exit)
    results = Results(project, exit)
    for condition in exit.conditions:
        for atom in _atoms(condition):
            yield from _compares_result(exit, atom, results)
            yield from _reads_result(exit, atom, results)


def _atoms(condition: Condition) -> Iterator[Condition]:
    plain = simplified(condition)
    if isinstance(plain.test, ast.BoolOp):
        for value in plain.test.values:
            yield from _atoms(Condition(value, plain.holds))
    else:
        yield plain


def _runs_other_code(exit: Exit) -> Iterator[Concern]:
    """A branch that calls the library and returns is a smaller test, and not the lack of one."""
    for node in exit.place.block[: exit.place.index]:
        call = syntax.call_in(node)
        is_tidying = call and TIDYING.search(syntax.last_name(call.func))
        if not skips.message_in(node) and not is_tidying and _has_call(node):
            yield Decline("other-path", "The branch runs code of its own before it returns, which may be the test.")


def _has_call(node: ast.AST) -> bool:
    return any(isinstance(part, ast.Call) for part in syntax.walk(node))


def _other_branch_fails(exit: Exit) -> Iterator[Concern]:
    """`if result == 4: return` and then a failure is an assertion, spelled out."""
    if not always_fails([*exit.place.other_branch, *exit.skipped]):
        return
    function = exit.function
    follows_work = any(
        isinstance(node, ast.Expr) and syntax.call_in(node) and not skips.message_in(node)
        for node in exit.place.before()
    )

    def is_result(node: ast.AST) -> bool:
        if isinstance(node, ast.Call):
            name = syntax.dotted(node.func) or ""
            return not _ASKS_THE_ENVIRONMENT.search(name) and not _asks_about_version(node)
        if isinstance(node, ast.Attribute):
            return follows_work and syntax.dotted(node.value) == function.receiver
        return isinstance(node, ast.Name) and node.id in function.assigned

    atoms = [atom for condition in exit.conditions for atom in _atoms(condition) if not _misses_a_feature(atom)]
    parts = [part for atom in atoms for part in _outside_hasattr(atom.test)]
    if exit.kind is Kind.WRAPPED_BODY or any(map(is_result, parts)):
        yield Decline("is-the-check", "The other branch only fails, so this condition is the test's check.")


def _asks_about_version(call: ast.Call) -> bool:
    return "version" in syntax.last_name(call.func).lower()


def _misses_a_feature(atom: Condition) -> bool:
    """It reads as `if not has_gpu()` or `if not check_installed("scipy")`."""
    call = atom.test
    if atom.holds or not isinstance(call, ast.Call) or syntax.names_read(*call.args, *call.keywords):
        return False
    return isinstance(call.func, ast.Name) and bool(re.match(r"_*(has|have|supports?|check|ensure)_", call.func.id))


def _outside_hasattr(node: ast.AST) -> Iterator[ast.AST]:
    if not (isinstance(node, ast.Call) and syntax.dotted(node.func) == "hasattr"):
        yield node
        for child in syntax.children(node):
            yield from _outside_hasattr(child)


def _optional_check(project: Project, exit: Exit) -> Iterator[Concern]:
    """A helper that runs something, and checks more only on request, has done all that its caller asked for."""
    function = exit.function
    if project.suite.runs_of(function):
        return
    asked = defaults_of(function).keys() & syntax.names_read(*(condition.test for condition in exit.conditions))
    work = [node for node in exit.place.before() if isinstance(node, ast.stmt) and not isinstance(node, ast.If)]
    if asked and any(map(_has_call, work)):
        yield Decline("is-the-check", f"The helper has done its work by then, and {min(asked)} only asks for more.")


def _compares_result(exit: Exit, atom: Condition, results: Results) -> Iterator[Concern]:
    """`if got == wanted: return` has passed, where what follows explains or forgives their difference."""
    test, sides = atom.test, []
    if isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.Eq | ast.Is):
        sides = [test.left, test.comparators[0]]
    elif isinstance(test, ast.Call) and _COMPARES.search(syntax.last_name(test.func)):
        sides = test.args[:2]
    if not atom.holds or len(sides) != 2 or any(isinstance(side, ast.Constant) for side in sides):
        return
    function = exit.function
    variables = function.locals - {function.receiver}
    left, right = (syntax.names_read(side) & variables for side in sides)
    following = syntax.names_read(*exit.skipped[:1])
    is_repeated = left & following and right & following and left != right and _asserts_equality(exit.skipped[0])
    has_result = any(name for side in sides for name in results.read_by(side))
    computed = [node for node in exit.place.before() if isinstance(node, ast.Assign) and _has_call(node)]
    has_result |= any(isinstance(side, ast.Name) and side.id in syntax.names_bound(*computed) for side in sides)
    are_read_again = all(syntax.names_read(side) & syntax.names_read(*exit.skipped) for side in sides)
    if is_repeated or (has_result and are_read_again):
        yield Decline("is-the-check", "The condition is a quick form of the check that follows it.")


def _asserts_equality(node: ast.stmt) -> bool:
    if isinstance(node, ast.Assert):
        return not any(isinstance(part, ast.NotEq | ast.IsNot | ast.Not) for part in syntax.walk(node.test))
    call = syntax.call_in(node)
    return bool(call and re.match("(?i)assert(?!.*not)", syntax.last_name(call.func)))


def _reads_result(exit: Exit, atom: Condition, results: Results) -> Iterator[Concern]:
    empty = atom.test.id if not atom.holds and isinstance(atom.test, ast.Name) else None
    if empty and exit.skipped and _asserts_emptiness(empty, exit.skipped[0]):
        yield Decline("is-the-check", "The check that follows holds exactly when this condition does.")
    if _misses_a_feature(atom) or _lacks_items(atom):
        return
    if name := next(results.read_by(atom.test), None):
        yield Doubt(f"{name} may be a result of the code under test; see that leaving on it does not mean a pass.")


def _lacks_items(atom: Condition) -> bool:
    """`len(rows) < 2` says that there is too little to test with. Having none at all may be the right result."""
    match atom.test:
        case ast.Compare(ast.Call(ast.Name("len")), [ast.Lt()], [ast.Constant(int(needed))]):
            return atom.holds and needed > 1
    return False


def _asserts_emptiness(name: str, node: ast.stmt) -> bool:
    """`if not problems: return` may stand before `assertEqual(problems, [])`, which gives a better message."""
    call = syntax.call_in(node)
    operands: list[ast.expr] = []
    if isinstance(node, ast.Assert):
        asserted = simplified(Condition(node.test, True))
        if isinstance(asserted.test, ast.Compare) and isinstance(asserted.test.ops[0], ast.Eq):
            operands = [asserted.test.left, *asserted.test.comparators]
        elif not asserted.holds:
            operands = [asserted.test]
    elif call and syntax.last_name(call.func) == "assertFalse":
        operands = call.args[:1]
    elif call and _asserts_equality(node) and len(call.args) > 1:
        operands = call.args[:2]
    spelled = {ast.unparse(operand) for operand in operands}
    return spelled - {"[]", "{}", "()", "''", "0", "set()"} == {name}
