"""These functions read the code of a project's own decorator. `test` is what that code calls the test."""

import ast

from codemods.index import known, syntax
from codemods.index.behaviors import Behavior

Local = syntax.FunctionNode | ast.expr
# Python has no other functions that list members, or find one by a computed name.
_FIND_MEMBERS = ("vars", "dir", "getattr", "delattr", "getmembers", "getmembers_static", "getattr_static")
_SKIP_NAMES = {"skip", "skipTest", "SkipTest", "importorskip"}


def results_of(node: syntax.FunctionNode | ast.Lambda) -> list[ast.expr]:
    if isinstance(node, ast.Lambda):
        return [node.body]
    return [item.value for item in syntax.statements(node.body) if isinstance(item, ast.Return) and item.value]


def locals_of(body: list[ast.stmt]) -> dict[str, list[Local]]:
    found: dict[str, list[Local]] = {}
    for node in syntax.statements(body):
        if isinstance(node, syntax.FunctionNode):
            found.setdefault(node.name, []).append(node)
        elif isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
            found.setdefault(node.targets[0].id, []).append(node.value)
    return found


def reaches_into(node: ast.AST, test: str) -> bool:
    """The node calls the test, or gets at the members of a class, which is how methods get wrapped or marked."""
    if isinstance(node, ast.Attribute) and syntax.dotted(node.value) == test:
        is_run = node.attr in known.INTERCEPTORS or node.attr.startswith("test")
        return is_run or node.attr == "__dict__"
    if not isinstance(node, ast.Call):
        return False
    if syntax.dotted(node.func) == "setattr":
        return syntax.string_value(syntax.argument(node, 1)) is None
    if node.args and syntax.dotted(node.args[0]) == test and syntax.last_name(node.func) in _FIND_MEMBERS:
        return syntax.string_value(syntax.argument(node, 1)) is None
    return syntax.dotted(node.func) == test


def behavior_of(wrapper: syntax.FunctionNode, test: str) -> Behavior:
    """The decorator returns this function in place of the test."""
    behavior = Behavior.SKIPS | Behavior.WRAPS if _only_skips_then_calls(wrapper, test) else Behavior.OPAQUE
    return behavior if _passes_everything_on(wrapper, test) else behavior | Behavior.FIXED_SIGNATURE


def _only_skips_then_calls(wrapper: syntax.FunctionNode, test: str) -> bool:
    *guards, last = syntax.body_of(wrapper) or wrapper.body
    call = syntax.call_in(last)
    if not call or syntax.dotted(call.func) != test or test in syntax.names_read(*guards):
        return False
    if syntax.names_read(call) - {test} != {parameter.arg for parameter in syntax.parameters(wrapper.args)}:
        return False
    return all(
        isinstance(guard, ast.If)
        and not guard.orelse
        and any(syntax.last_name(node) in _SKIP_NAMES for node in syntax.walk(guard.body[-1]))
        for guard in guards
    )


def _passes_everything_on(wrapper: syntax.FunctionNode, test: str) -> bool:
    """pytest finds a test's parameters only behind `functools.wraps`, and passes them by keyword."""
    arguments = wrapper.args
    has_wraps = any(syntax.last_name(syntax.callee(node)) == "wraps" for node in wrapper.decorator_list)
    if not (has_wraps and arguments.vararg and arguments.kwarg):
        return False
    if {arguments.vararg.arg, arguments.kwarg.arg} & syntax.names_bound(*wrapper.body):
        return False
    own = [*(item.arg for item in arguments.args), f"*{arguments.vararg.arg}", f"**{arguments.kwarg.arg}"]
    nodes = syntax.walk(*wrapper.body)
    calls = [node for node in nodes if isinstance(node, ast.Call) and syntax.dotted(node.func) == test]
    return bool(calls) and all([*map(ast.unparse, [*call.args, *call.keywords])] == own for call in calls)


def reads_name(decorator: syntax.FunctionNode | ast.Lambda, test: str) -> bool:
    """A name that only goes into a message, or onto the wrapper, does not count."""
    nodes = syntax.walk(decorator)
    harmless = {part for node in nodes if _only_shows_or_copies(node) for part in syntax.walk(node)}
    names = (f"{test}.__name__", f"{test}.__qualname__")
    return any(isinstance(node, ast.Attribute) and syntax.dotted(node) in names for node in {*nodes} - harmless)


def _only_shows_or_copies(node: ast.AST) -> bool:
    if isinstance(node, ast.Assign):
        return syntax.last_name(node.targets[0]) in ("__name__", "__qualname__", "msg", "message", "reason")
    return syntax.is_message(node)
