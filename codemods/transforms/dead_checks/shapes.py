"""These functions recognise checks, and the expressions that stand in them, by their shape."""

import ast
import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from codemods.api import File

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef
_QUESTION = re.compile(
    r"(^|_)(is|are|has|can|same)(_|[A-Z]|$)|^(is[a-z]+|all|any|hasattr|callable|exists|startswith|endswith)$"
    r"|(equals?|[cC]lose|[eE]quiv(alent)?|matches|Equals?)(_|$)(?<!^close)"
)


class TruthCheck(NamedTuple):
    """This is `assert subject, message` or `self.assertTrue(subject, message)`."""

    statement: ast.Assert | ast.Expr
    subject: ast.expr
    message: ast.expr | None  # One that is given by its keyword is certainly a message, and is left out.
    call: ast.Call | None


def truth_checks(file: File) -> list[TruthCheck]:
    checks = [TruthCheck(node, node.test, node.msg, None) for node in file.nodes(ast.Assert)]
    for statement in file.nodes(ast.Expr):
        call = statement.value
        if isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute) and call.func.attr == "assertTrue":
            is_plain = len(call.args) in (1, 2) and not any(isinstance(item, ast.Starred) for item in call.args)
            if is_plain and last_name(call.func.value) == "self":
                checks.append(TruthCheck(statement, call.args[0], call.args[1] if call.args[1:] else None, call))
    return checks


def last_name(node: ast.AST | None) -> str:
    """The result is `c` for `a.b.c` and for `c`, and is empty for any other expression."""
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def called_name(node: ast.AST | None) -> str:
    return last_name(node.func) if isinstance(node, ast.Call) else ""


def root_of(node: ast.expr) -> ast.expr:
    """The result is `a` for `a.b[0].c()`, and `self.a` for `self.a.b`."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        inner = node.func if isinstance(node, ast.Call) else node.value
        if isinstance(inner, ast.Name) and inner.id in ("self", "cls"):
            break
        node = inner
    return node


def names_in(*nodes: ast.AST) -> set[str]:
    return {item.id for node in nodes for item in ast.walk(node) if isinstance(item, ast.Name)}


def bound_by(statements: list[ast.stmt]) -> set[str]:
    nodes = (node for statement in statements for node in ast.walk(statement))
    return {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}


def is_check(statement: ast.AST) -> bool:
    if isinstance(statement, ast.Expr):
        return called_name(statement.value).lstrip("_").startswith("assert")
    return isinstance(statement, ast.Assert)


@cache
def sounds_like_question(name: str) -> bool:
    return bool(_QUESTION.search(name))


def is_truth_value(node: ast.expr | None) -> bool:
    """This tells whether the expression evidently gives true or false."""
    if isinstance(node, ast.BoolOp):
        return all(map(is_truth_value, node.values))
    if isinstance(node, ast.UnaryOp):
        return isinstance(node.op, ast.Not)
    if isinstance(node, ast.Constant):
        return isinstance(node.value, bool)
    return isinstance(node, ast.Compare) or called_name(node) == "bool" or sounds_like_question(called_name(node))


def function_around(file: File, node: ast.AST) -> FunctionNode | None:
    return next((outer for outer in file.ancestors(node) if isinstance(outer, FunctionNode)), None)


def values_of(file: File, node: ast.expr) -> list[ast.expr]:
    """The result holds what is assigned to a name in its function or module, or to `self.name` in its class."""
    is_attribute = isinstance(node, ast.Attribute) and last_name(node.value) in ("self", "cls")
    if not is_attribute and not isinstance(node, ast.Name):
        return []
    kind = ast.ClassDef if is_attribute else FunctionNode
    scopes = [outer for outer in file.ancestors(node) if isinstance(outer, kind)]
    found = [value for scope in scopes for target, value in _bindings(scope) if _is_same_variable(target, node)]
    if not found and (definition := file.definition(node)) and definition.file is file:
        return [definition.node.value] if isinstance(definition.node, ast.Assign) else []
    return found


def _is_same_variable(target: ast.expr, node: ast.expr) -> bool:
    return type(target) is type(node) and last_name(target) == last_name(node) and root_of(target) is target


def _bindings(scope: ast.AST) -> Iterator[tuple[ast.expr, ast.expr]]:
    pending = [scope]
    for node in pending:
        if isinstance(node, ast.Assign):
            yield from ((target, node.value) for target in node.targets)
        elif isinstance(node, ast.AnnAssign) and node.value:
            yield node.target, node.value
        elif isinstance(node, ast.withitem) and node.optional_vars:
            yield node.optional_vars, node.context_expr
        else:
            pending += [child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr)]
