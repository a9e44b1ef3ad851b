"""A local may be renamed, removed or added only if nothing reads it in another way than by its name in the code."""

import ast
import re
from collections.abc import Iterator

from codemods.index import syntax
from codemods.index.module import Function
from codemods.model import Decline
from codemods.operations.operation import Concern, Doubt

# Python has no other built-in ways to read the locals by name.
_REFLECTIVE = frozenset({"locals", "vars", "dir", "eval", "exec"})


def local_concerns(function: Function, name: str) -> Iterator[Concern]:
    """The local loses this name. A library may find it through a string, as pandas does in `query("@limit")`."""
    yield from reflection_concerns(function)
    word = re.compile(rf"\b{re.escape(name)}\b")
    for node in function.nodes:
        text = syntax.string_value(node)
        if text and word.search(text) and not _is_for_people(function, node):
            yield Doubt(f"A string in {function.name} holds `{name}`; see that it does not mean the local.")


def reflection_concerns(function: Function) -> Iterator[Concern]:
    for node in function.nodes:
        if isinstance(node, ast.Call) and (name := syntax.dotted(node.func)) in _REFLECTIVE:
            if name in ("eval", "exec") and len(node.args) == 1:
                yield Doubt(f"{function.name} calls `{name}`, which sees its locals; see that it gets the same ones.")
            elif not node.args:
                yield Decline("reads-locals", f"{function.name} calls `{name}()`, which lists its locals.")


def names_bound_otherwise(function: Function) -> set[str]:
    """The body binds these without a `Name` node, as an inner parameter, a `def`, an import or an `except` does."""
    names: set[str] = set()
    for node in function.nodes:
        match node:
            case ast.Nonlocal():
                names.update(node.names)
            case ast.alias():
                names.add(syntax.bound_name(node))
            case ast.arg(arg=name) | ast.MatchMapping(rest=str(name)):
                names.add(name)
            case _ if isinstance(defined := getattr(node, "name", None), str):
                names.add(defined)
    return names


def becomes_local_concerns(function: Function, value: ast.AST) -> Iterator[Concern]:
    """A literal or a global at this place in the function is replaced by one of its locals."""
    node = value
    while (parent := function.parents.get(node, function.node)) is not function.node:
        if node in (getattr(parent, "annotation", None), getattr(parent, "returns", None)):
            yield Decline("reads-locals", "An annotation differs, and may be looked up later, among the globals.")
        if isinstance(parent, syntax.Definition) and isinstance(node, ast.stmt):
            yield Doubt(f"The inner {parent.name} becomes a closure; see that nothing compiles it from its source.")
        if isinstance(parent, ast.Lambda) and node is parent.body and not _runs_in_place(function, parent):
            yield Doubt(
                f"A lambda in {function.name} becomes a closure; see that nothing pickles it or reads its text."
            )
        node = parent


def _is_for_people(function: Function, node: ast.AST) -> bool:
    while isinstance(parent := function.parents.get(node), ast.JoinedStr | ast.BinOp | ast.keyword):
        if isinstance(parent, ast.keyword) and parent.arg in ("msg", "err_msg"):
            return True
        node = parent
    is_note = isinstance(parent, ast.Expr) or (isinstance(parent, ast.Assert) and node is parent.msg)
    return is_note or (parent is not None and syntax.is_message(parent))


def _runs_in_place(function: Function, node: ast.Lambda) -> bool:
    """An assertion, a built-in function and a mock only call what they are given."""
    parent = function.parents[node]
    if isinstance(parent, ast.keyword):
        return parent.arg in ("key", "side_effect")
    name = syntax.last_name(parent.func) if isinstance(parent, ast.Call) else ""
    return syntax.is_builtin(name) or name.startswith(("assert", "raises", "patch"))


def closure_doubts(function: Function, value: ast.AST) -> Iterator[Doubt]:
    """The value comes to be read from `self`. An inner function that uses `self` already is no different for that."""
    for inner in function.ancestors(value):
        is_handed_on = isinstance(inner, ast.Lambda) and not _runs_in_place(function, inner)
        if is_handed_on and function.receiver not in syntax.names_read(inner):
            yield Doubt(f"A lambda in {function.name} will hold the test; see that nothing pickles or compiles it.")
        if isinstance(inner, syntax.FunctionNode) and function.receiver not in syntax.names_read(inner):
            uses = (node for node in function.name_nodes if node.id == inner.name)
            if inner.decorator_list or not all(map(function.is_called, uses)):
                yield Doubt(f"The inner {inner.name} becomes a closure; see that nothing compiles it from its source.")
