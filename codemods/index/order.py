"""The order of a class's tests matters only where one can leave something behind for the next."""

import ast
from collections.abc import Iterator

from codemods.index import syntax
from codemods.index.behaviors import Behavior
from codemods.index.fixtures import Fixture
from codemods.index.memo import remembered
from codemods.index.module import Class, Function, Variable
from codemods.index.mutation import MAY_BE_MUTABLE, Use, global_changed_by, use_of
from codemods.index.project import Project
from codemods.index.receivers import receiver_kind

_CALLS_FOLLOWED = 2
_RUN_ONCE = frozenset(["setup_class", "setUpClass", "setUpTestData"])
# These are called for what they check or print, or for an effect that ends with the test.
_LEAVE_NOTHING = ("pytest.", "builtins.", "numpy.testing.", "torch.testing.", "warnings.", "gc.", "time.sleep")


@remembered
def shared_state(project: Project, cls: Class) -> str | None:
    """The result names something that outlasts one test of the class, and that a test may change."""
    lineage = project.hierarchy.lineage(cls)
    for test in project.suite.tests_of(cls):
        fixtures, _, unknown = project.fixtures.used_by(test)
        if lasting := [*(item.name for item in fixtures if _hands_out_lasting_state(item)), *unknown]:
            return f"the fixture {min(lasting)}"
    for base in lineage:
        if hooks := _RUN_ONCE & base.bindings.keys():
            return f"what {min(hooks)} makes"
    found = (name for base in lineage for method in base.functions for name in _changed_by(project, cls, method))
    return next(found, None)


def _hands_out_lasting_state(fixture: Fixture) -> bool:
    """A test gets nothing from an autouse fixture, unless that sets an attribute, as on `request.cls`."""
    if fixture.scope == "function":
        return False
    if not fixture.autouse or not fixture.function:
        return True
    reaches_class = fixture.function.owner or "request" in fixture.function.parameters
    return bool(reaches_class) and any(
        syntax.last_name(node) == "setattr" or (isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store))
        for node in fixture.function.nodes
    )


def _changed_by(project: Project, cls: Class, method: Function) -> Iterator[str]:
    for decorator in project.decorators.on(method):
        if Behavior.UNKNOWN in decorator.behavior:
            yield decorator.label  # It may be a mark that orders the tests, or makes one depend on another.
    if name := global_changed_by(project, method, _CALLS_FOLLOWED):
        yield name
    for node in method.nodes:
        if syntax.changes_object(node):
            if _root(node) not in method.locals or _is_class(method, node.value):
                yield ast.unparse(node)
        elif isinstance(node, ast.Expr) and isinstance(call := node.value, ast.Call):
            if _may_change_the_world(project, method, call):
                yield f"what {ast.unparse(call.func)} changes"
        elif isinstance(node, ast.Call) and _writes_a_fixed_path(method, node):
            yield f"the file {ast.unparse(node.args[0])}"
        elif isinstance(node, ast.Name | ast.Attribute):
            is_own = isinstance(node, ast.Attribute) and receiver_kind(method, node.value)
            held = project.hierarchy.find(cls, syntax.last_name(node)) if is_own else None
            if isinstance(node, ast.Name):
                held = method.module.own(node.id) if node.id not in method.locals else None
            if isinstance(held, Variable) and _may_be_mutable(held) and use_of(method, node) is not Use.READ:
                yield held.name


def _writes_a_fixed_path(method: Function, call: ast.Call) -> bool:
    if syntax.last_name(call.func) != "open" or not call.args or syntax.names_read(call.args[0]) & method.locals:
        return False
    mode = syntax.argument(call, 1, "mode")
    return mode is not None and syntax.string_value(mode) not in ("r", "rb", "rt")


def _root(node: ast.expr) -> str:
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""


def _is_class(method: Function, node: ast.expr) -> bool:
    return bool(receiver_kind(method, node)) and (not isinstance(node, ast.Name) or method.is_decorated("classmethod"))


def _may_be_mutable(variable: Variable) -> bool:
    value = variable.value
    if isinstance(value, ast.Call) and syntax.last_name(value.func) in ("staticmethod", "importorskip", "compile"):
        return False
    return value is None or any(isinstance(part, MAY_BE_MUTABLE) for part in syntax.walk(value))


def _may_change_the_world(project: Project, method: Function, call: ast.Call) -> bool:
    """A call whose result is dropped is there for its effect. That is harmless if it is on something of the test's."""
    if syntax.last_name(call.func).lstrip("_").startswith(("assert", "check")):
        return False
    name = project.names.qualified(method, call.func)
    subjects = [call.func, *call.args[:1]]
    return not name.startswith(_LEAVE_NOTHING) and not any(_root(node) in method.locals for node in subjects)
