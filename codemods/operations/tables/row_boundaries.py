"""The runner puts a new instance, its hooks and other rows between two rows. Nothing stood between two turns."""

import ast
from collections.abc import Iterator
from itertools import chain

from codemods.index import known, syntax
from codemods.index.bypasses import calls_skip
from codemods.index.decorators import Behavior
from codemods.index.loops import CaseLoop
from codemods.index.module import Function
from codemods.index.project import Project
from codemods.index.receivers import receiver_kind
from codemods.index.surroundings import set_up_of
from codemods.operations.mark_row import row_mark_name
from codemods.operations.operation import Doubt
from codemods.operations.own_members import decorator_name

_KEEP_NO_STATE = ("staticmethod", "classmethod", "property", "contextmanager")
_ONLY_CHECK = ("assert", "fail", "subTest", "skipTest", "maxDiff", "longMessage")
_LEAVE_STATE_ALONE = frozenset({"skip", "xfail", "fail", "importorskip", "add_marker", "print"})
_MARKING_HOOKS = ("pytest_collection_modifyitems", "pytest_itemcollected", "pytest_runtest_setup")
_HOOKS = ("pytest_runtest_setup", "pytest_runtest_protocol", *sorted(known.CALL_HOOKS))


def row_boundary_doubts(project: Project, loop: CaseLoop) -> Iterator[Doubt]:
    test = loop.test
    if not loop.subtest:
        for helper in project.checks.callees_in(test, loop.turn):
            if calls_skip(project, helper):
                yield Doubt(f"A skip in {helper.name} ends all later cases now; see that those pass when they run.")
    if thing := next(chain(_kept_on_the_test(project, loop), _run_between_rows(project, test)), None):
        yield Doubt(f"{thing} will start anew for each row; see that no case needs an earlier one.")
    for hook in project.runner.hooks(test.module, *_MARKING_HOOKS):
        if hook.function and any(syntax.last_name(node) == "xfail" for node in hook.function.nodes):
            yield Doubt(f"{hook.name} may expect the test to fail; see that it does not expect that of each row.")
    for decorator in project.decorators.on(test):
        if Behavior.PARAMETRIZES in decorator.behavior:
            yield Doubt(f"The rows of {decorator.label} will run between the cases; see that none needs the last.")
        if row_mark_name(project, test, decorator.node) == "timeout":
            yield Doubt(
                f"Each row will get all the time that {decorator.label} allows; see that it is only a backstop."
            )


def _kept_on_the_test(project: Project, loop: CaseLoop) -> Iterator[str]:
    test = loop.test
    for node in syntax.walk(*loop.turn):
        if test.owner and isinstance(node, ast.Attribute) and receiver_kind(test, node.value):
            members = project.hierarchy.dispatch(test.owner, node.attr)
            decorators = [item for m in members if isinstance(m, Function) for item in m.node.decorator_list]
            is_of_runner = known.is_of_test_case(node.attr) and not node.attr.startswith(_ONLY_CHECK)
            if is_of_runner or any(syntax.last_name(item) not in _KEEP_NO_STATE for item in decorators):
                yield ast.unparse(node)


def _run_between_rows(project: Project, test: Function) -> Iterator[str]:
    if test.is_async:
        yield "The event loop"
    for run in project.suite.runs_of(test):
        for name, function in set_up_of(project, run.module, run.cls):
            if name not in known.CLASS_HOOKS | known.MODULE_HOOKS:
                yield function.qualname
        for hook in project.runner.hooks(run.module, *_HOOKS):
            if not hook.function or not _only_selects(hook.function):
                yield hook.name
        for decorator in project.decorators.around(test, run.cls, run.module):
            if decorator_name(project, decorator) == "pytest.mark.django_db":
                yield "The database"


def _only_selects(hook: Function) -> bool:
    calls = filter(None, (syntax.call_in(node) for node in syntax.statements(hook.body) if isinstance(node, ast.Expr)))
    is_storing = any(map(syntax.changes_object, hook.nodes))
    return not is_storing and all(syntax.last_name(call.func) in _LEAVE_STATE_ALONE for call in calls)
