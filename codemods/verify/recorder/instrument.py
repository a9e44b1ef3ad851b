"""This puts the meter's calls into a module of test code, and notes what the module defines.

A function's key is `path::Class.method`, and a class's is `path::Class.`, with the dot. A module's is its path.
"""

from __future__ import annotations

import ast
import copy
import re
from typing import Any, Iterator

from .tolerances import is_approximate, stated_tolerance

METER = "_codemods_"  # The meter is a builtin of this name.
_CHECK = re.compile(r"_*assert(?!ion|ed|s$)|(raises|warns)(_regexp?)?$|deprecated_call$|check_(call|output)$")
_ANY_MESSAGE = (None, "", ".*", ".*?", "^.*", "^.*$", "^", "$", "(?s).*")
_ONLY_TALKS = re.compile(r"print|debug|info|warn|warning|.*[sS]kip.*")
_COMPARES_TWO = re.compile(r"[eE]qual|[cC]lose|assertIs$")
_CATCHES_A_CHECK = ("AssertionError", "Exception", "BaseException")
_LEAVES = (ast.Return, ast.Break, ast.Continue)
_COMPILED_BY_A_LIBRARY = re.compile(r".*jit|(gu)?vectorize|cfunc")


def last_name(node: ast.AST | None) -> str:
    if isinstance(node, ast.Call):
        node = node.func
    return str(getattr(node, "attr", getattr(node, "id", "")))


class Instrumenter(ast.NodeTransformer):
    def __init__(self, path: str, edited: set[str], *, with_words: bool) -> None:
        self.path, self._edited, self._with_words = path, edited, with_words
        self.names: dict[str, set[str]] = {}  # These are the functions of each class, by its prefix.
        self.key_at: dict[int, str] = {}  # A code object names its first line.
        self.words: dict[str, set[str]] = {}
        self.check_lines: dict[int, int] = {}  # This maps the first line of each check to its last.
        self.lines_in_checks: set[int] = set()
        self._prefix = ""
        self._swallowed: set[ast.AST] = set()  # A check here cannot fail its test, so it does not count.
        self._discarded: set[ast.AST] = set()  # Here that holds for every kind of failure, and not only an assertion's.
        self._in_function = self._counts_steps = self._in_assert = self._is_negated = False

    def _visit_with(self, node: ast.AST, **state: Any) -> None:
        earlier = {name: getattr(self, name) for name in state}
        vars(self).update(state)
        self.generic_visit(node)
        vars(self).update(earlier)

    def visit_Constant(self, node: ast.AST) -> ast.AST:
        return node

    visit_Name = visit_Constant

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        self._visit_with(node, _prefix=f"{self._prefix}{node.name}.")
        return node

    def visit_FunctionDef(self, node: Any) -> Any:
        if any(_COMPILED_BY_A_LIBRARY.fullmatch(last_name(item)) for item in node.decorator_list):
            return node  # Numba and its like cannot compile our calls.
        if self._in_function:
            self._visit_with(node, _counts_steps=False)
            return node
        key = f"{self.path}::{self._prefix}{node.name}"
        self.names.setdefault(self._prefix, set()).add(node.name)
        self.key_at[min(item.lineno for item in [node, *node.decorator_list])] = key
        if self._with_words:
            self.words[key] = _words_of(node)
        is_watched = key in self._edited or node.name.startswith("test") or isinstance(node, ast.AsyncFunctionDef)
        first = node.body[0]
        self._visit_with(node, _in_function=True, _counts_steps=is_watched)
        if is_watched:
            node.body.insert(0 if ast.get_docstring(node, False) is None else 1, _statement(first, "enter", key))
        return node

    visit_AsyncFunctionDef = visit_FunctionDef

    def visit_Expr(self, node: Any) -> Any:
        value = node.value.value if isinstance(node.value, ast.Await) else node.value
        is_step = self._counts_steps and isinstance(value, ast.Call) and not _ONLY_TALKS.fullmatch(last_name(value))
        self.generic_visit(node)
        return [_statement(node, "step"), node] if is_step else node

    visit_Assign = visit_AnnAssign = visit_Return = visit_Expr

    def visit_Assert(self, node: ast.Assert) -> Any:
        cannot_fail = _is_always_true(node.test) or node in self._swallowed
        ticks = [] if cannot_fail else [self._check(node, *stated_tolerance(node.test))]
        if cannot_fail and self._counts_steps and any(isinstance(part, ast.Call) for part in ast.walk(node.test)):
            ticks.append(_statement(node, "step"))
        if not cannot_fail and _compares_with_itself(node.test):
            ticks.append(_statement(node, "with_itself"))
        self._visit_with(node, _in_assert=True)
        return [*ticks, node]

    def visit_If(self, node: Any) -> Any:
        """`if bad: fail()` is a check, and so is a `try` that fails unless something is raised."""
        ticks = [self._check(node)] if _leads_to_failure(node) and node not in self._discarded else []
        self.generic_visit(node)
        return [*ticks, node]

    def visit_Try(self, node: ast.Try) -> Any:
        if not node.orelse and _swallows_failures(node.handlers):
            self._swallow(node.body)
        if any(isinstance(last, _LEAVES) for last in node.finalbody):
            self._discarded.update(set(_run_in_place(node)).difference(*map(_run_in_place, node.finalbody)))
            self._swallowed.update(self._discarded)
        accepting = [item for item in node.handlers if not any(map(_raises, item.body)) and _leads_to_failure(node)]
        visited = self.visit_If(node)
        for handler in accepting:
            handler.body.insert(0, _statement(handler, "expects", *map(_caught, accepting)))
        return visited

    def visit_With(self, node: ast.With) -> ast.AST:
        calls = [item.context_expr for item in node.items if last_name(item.context_expr) == "suppress"]
        if any(_catches_a_check(kind) for call in calls for kind in getattr(call, "args", ())):
            self._swallow(node.body)
        return self.generic_visit(node)

    def _swallow(self, body: list[ast.stmt]) -> None:
        """A block that leaves once its checks pass is a retry, where their result does matter."""
        nodes = [node for statement in body for node in _run_in_place(statement)]
        if not any(isinstance(node, _LEAVES) for node in nodes):
            self._swallowed.update(nodes)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        self._visit_with(node, _is_negated=self._is_negated or isinstance(node.op, ast.Not))
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self._visit_with(node, _is_negated=self._is_negated or isinstance(node.ops[0], ast.NotEq))
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        name = last_name(node)
        is_check = not self._in_assert and bool(_CHECK.match(name) or _checks_exit_status(node))
        if is_check:
            self.lines_in_checks.update(range(node.lineno, (node.end_lineno or node.lineno) + 1))
        if name == "assertTrue" and node.args and _is_always_true(node.args[0]):
            is_check = False
        if node in self._discarded or (node in self._swallowed and re.match("_*assert(?!Raises|Warns)", name)):
            is_check = False
        stated = stated_tolerance(node) if is_check else ()
        with_itself = is_check and _compares_with_itself(node)
        watches = not self._is_negated and is_approximate(name)
        self._visit_with(node, _is_negated=self._is_negated or name in ("assertFalse", "assertNotEqual"))
        if is_check or watches:
            site = self._site(node) if is_check else None
            node.func = _call(node.func, "callee", node.func, name if watches else None, site, *stated)
        if is_check and _names_an_error(name, node):
            node.args[0] = _call(node.args[0], "expects", node.args[0])
        if with_itself:
            node.args[0] = _call(node.args[0], "with_itself", node.args[0])
        if is_check and _checks_message(name, node):
            node.func = _call(node.func, "callee", node.func, None, f"{self._site(node)} (the message)")
        return node

    def _site(self, node: Any) -> str:
        self.check_lines[node.lineno] = node.lineno if isinstance(node, (ast.If, ast.Try)) else node.end_lineno
        return f"{self.path}:{node.lineno}"

    def _check(self, node: ast.stmt, *tolerance: Any) -> ast.stmt:
        return _statement(node, "check", self._site(node), *map(copy.deepcopy, tolerance))


def _call(place: Any, method: str, *arguments: Any) -> ast.expr:
    at = {"lineno": place.lineno, "col_offset": place.col_offset}
    at.update(end_lineno=place.lineno, end_col_offset=place.col_offset)
    values = [item if isinstance(item, ast.expr) else ast.Constant(item, **at) for item in arguments]
    return ast.Call(ast.Attribute(ast.Name(METER, ast.Load(), **at), method, ast.Load(), **at), values, [], **at)


def _statement(place: Any, method: str, *arguments: Any) -> ast.stmt:
    call = _call(place, method, *arguments)
    return ast.copy_location(ast.Expr(call), call)


def _is_always_true(node: ast.expr) -> bool:
    if isinstance(node, ast.BoolOp):
        return (any if isinstance(node.op, ast.Or) else all)(map(_is_always_true, node.values))
    if isinstance(node, ast.Constant):
        return bool(node.value)
    return isinstance(node, (ast.GeneratorExp, ast.Lambda)) or (isinstance(node, ast.Tuple) and bool(node.elts))


def _compares_with_itself(check: ast.expr) -> bool:
    """Such a check still counts, since it may be a test of `__eq__`. Two calls may give two values."""
    if isinstance(check, ast.Call) and last_name(check) == "assertTrue" and check.args:
        check = check.args[0]
    if isinstance(check, ast.Compare):
        sides = [check.left, *check.comparators]
    else:
        sides = check.args[:2] if isinstance(check, ast.Call) and _COMPARES_TWO.search(last_name(check)) else []
    if len(sides) != 2 or not isinstance(sides[0], (ast.Name, ast.Attribute, ast.Subscript, ast.Constant)):
        return False
    return ast.dump(sides[0]) == ast.dump(sides[1]) and not any(isinstance(n, ast.Call) for n in ast.walk(sides[0]))


def _run_in_place(node: ast.AST) -> Iterator[ast.AST]:
    if not isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)):
        yield node
        for child in ast.iter_child_nodes(node):
            yield from _run_in_place(child)


def _catches_a_check(kind: ast.expr | None) -> bool:
    return kind is None or any(last_name(item) in _CATCHES_A_CHECK for item in getattr(kind, "elts", [kind]))


def _swallows_failures(handlers: list[ast.ExceptHandler]) -> bool:
    handler = next((item for item in handlers if _catches_a_check(item.type)), None)
    return handler is not None and all(map(_lets_it_pass, handler.body))


def _lets_it_pass(node: ast.stmt) -> bool:
    """A value that is returned may tell the caller of the failure."""
    if isinstance(node, ast.Return):
        return node.value is None or (isinstance(node.value, ast.Constant) and node.value.value is None)
    if isinstance(node, ast.Raise):
        return last_name(node.exc) == "SkipTest"
    if isinstance(node, ast.Expr):
        name = last_name(node.value)
        return isinstance(node.value, ast.Constant) or name == "xfail" or bool(_ONLY_TALKS.fullmatch(name))
    return isinstance(node, (ast.Pass, ast.Continue, ast.Break))


def _caught(handler: ast.ExceptHandler) -> ast.expr:
    return copy.deepcopy(handler.type) or ast.copy_location(ast.Name("BaseException", ast.Load()), handler)


def _leads_to_failure(node: ast.If | ast.Try) -> bool:
    return any(map(_fails, [*node.body, *node.orelse]))


def _raises(node: ast.stmt) -> bool:
    return isinstance(node, ast.Raise) or _fails(node)


def _fails(node: ast.stmt) -> bool:
    if isinstance(node, ast.Raise):
        return last_name(node.exc) in ("AssertionError", "failureException")
    if isinstance(node, ast.Assert):
        return isinstance(node.test, ast.Constant) and not node.test.value
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Call) and last_name(node.value) == "fail"


def _names_an_error(name: str, node: ast.Call) -> bool:
    expects = "raises" in name.lower() or "warns" in name.lower()
    return expects and bool(node.args) and isinstance(node.args[0], (ast.Name, ast.Attribute, ast.Tuple))


def _checks_message(name: str, node: ast.Call) -> bool:
    """`raises(E, match=...)` counts as two checks, like `raises(E)` with an assertion on the message after it."""
    if name in ("raises", "warns"):
        patterns = [item.value for item in node.keywords if item.arg == "match"]
    else:
        patterns = node.args[1:2] if re.fullmatch(r"assert(Raises|Warns)Regexp?", name) else []
    return any(not isinstance(pattern, ast.Constant) or pattern.value not in _ANY_MESSAGE for pattern in patterns)


def _checks_exit_status(node: ast.Call) -> bool:
    return last_name(node) == "run" and any(
        item.arg == "check" and getattr(item.value, "value", None) is True for item in node.keywords
    )


def _words_of(function: Any) -> set[str]:
    """These say what a function works with: `=value` for a literal, `.name` for a member of `self`, and other names."""
    words: set[str] = set()
    local = {"self", "cls"} | {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}
    pending = function.body[0 if ast.get_docstring(function, False) is None else 1 :]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Assert):
            pending.append(node.test)
        elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub) and isinstance(node.operand, ast.Constant):
            words.add(f"=-{node.operand.value!r}")
        elif isinstance(node, ast.Constant):
            if not isinstance(node.value, (bool, type(None))):
                words.add(f"={node.value!r}"[:200])
        elif isinstance(node, ast.Name):
            (words if isinstance(node.ctx, ast.Load) else local).add(node.id)
        elif not (isinstance(node, ast.keyword) and node.arg in ("msg", "err_msg")) and last_name(node) != "subTest":
            if isinstance(node, ast.Attribute) and not _CHECK.match(node.attr):
                words.add(f".{node.attr}" if last_name(node.value) in ("self", "cls") else node.attr)
            pending.extend(ast.iter_child_nodes(node))
    return words - local
