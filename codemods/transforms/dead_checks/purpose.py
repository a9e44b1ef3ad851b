"""An expression whose value is dropped may be there on purpose: to raise, to warn, or to be counted."""

import ast
import re
from itertools import takewhile

from codemods.api import File
from codemods.transforms.dead_checks.shapes import (
    FunctionNode,
    called_name,
    function_around,
    is_check,
    last_name,
    names_in,
    values_of,
)

_WATCHES = re.compile(
    "raise|warn|assert|expect|catch|capture|record|suppress|error|exc|fail|check|count|deprecat|log|ignore|profil"
    "|trace|timeout|verify|benchmark|forbid|queries",
    re.IGNORECASE,
)
_DECORATOR_WATCHES = re.compile("raise|fail|warn|deprecat|benchmark", re.IGNORECASE)
_PRAGMA = re.compile(
    r"noqa(?!:)|B015|B018|WPS428|pointless|expression-not-assigned|W010[46]|unused-?(expr|result|call)|no-effect"
    r"|F631|PGH005|assert-on-|evals-to-constant",
    re.IGNORECASE,
)
_ONLY_RUNS = re.compile(
    r"(not|n't|no|without|never|nt)[ _](\w+[ _])?(rais|throw|crash|fail|err|exception|warn|segfault|hang|blow|recurs)"
    r"|smoke|side.effect|trigger|warm.?up|populate|force",
    re.IGNORECASE,
)
_COUNTS_CALLS = re.compile(r"(^|_)(calls?|called|count|counter|hits|misses|accessed|cached?|evaluated|log)(_|$)")
_OPERATORS = {"__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__", "__contains__", "__instancecheck__"}


def has_pragma(file: File, statement: ast.stmt) -> bool:
    """A linter has been told that the statement is meant, on its line, its function or its file."""
    comments = file.comments(statement)
    for node in (file.tree.body[0], *(outer for outer in file.ancestors(statement) if isinstance(outer, FunctionNode))):
        wide = [item for item in file.comments(node) if re.search("disable|(ruff|flake8):", item.text)]
        # A comment beside another statement is about that one alone.
        taken = {inner.end_lineno for inner in ast.walk(node) if isinstance(inner, ast.stmt)} if wide else set()
        comments += [item for item in wide if item.line not in taken]
    return any(comment.is_pragma and _PRAGMA.search(comment.text) for comment in comments)


def is_watched(file: File, statement: ast.stmt) -> bool:
    """Something around the statement waits for it to raise or warn."""
    inner: ast.AST = statement
    for outer in file.ancestors(statement):
        if isinstance(outer, ast.Try | ast.TryStar) and outer.handlers and inner in outer.body:
            return True
        if isinstance(outer, ast.With | ast.AsyncWith) and any(_may_watch(item.context_expr) for item in outer.items):
            return True
        if isinstance(outer, FunctionNode):
            return any(map(_decorator_watches, outer.decorator_list))
        inner = outer
    return False


def _decorator_watches(decorator: ast.expr) -> bool:
    name = called_name(decorator) or last_name(decorator)
    return "'error" in ast.unparse(decorator) if name == "filterwarnings" else bool(_DECORATOR_WATCHES.search(name))


def _may_watch(context: ast.expr) -> bool:
    """A context that comes from a variable may be `pytest.raises`."""
    name = called_name(context)
    return not name or bool(_WATCHES.search(name)) or name in ("ctx", "context", "cm")


def is_dropped_on_purpose(file: File, statement: ast.Expr) -> bool:
    function = function_around(file, statement)
    if not function or is_watched(file, statement) or has_pragma(file, statement):
        return True
    definition = file.definition(function)
    if not (definition and definition.is_test) and not _is_for_checking(function):
        return True  # It may be handed to `assertRaises`.
    if any(_ONLY_RUNS.search(text) for text in (function.name, *(item.text for item in file.comments(statement)))):
        return True
    return _is_counted(file, statement) or _tries_an_operator(file, statement, function)


def _is_for_checking(function: FunctionNode) -> bool:
    return bool(re.match("_*(test|check|assert|verify)", function.name)) or any(map(is_check, ast.walk(function)))


def _is_counted(file: File, statement: ast.Expr) -> bool:
    """The next check is about the calls that were made, and the statement itself is not."""
    withs = takewhile(lambda outer: isinstance(outer, ast.With), file.ancestors(statement))
    later = []
    for inner in (statement, *(outer for outer in withs if isinstance(outer, ast.With))):
        block = file.block(inner)
        later += block[block.index(inner) + 1 :]
    following = next((item for item in later if is_check(item) or not isinstance(item, ast.Expr)), None)
    return following is not None and is_check(following) and _counts_calls(following) and not _counts_calls(statement)


def _counts_calls(statement: ast.stmt) -> bool:
    return any(_COUNTS_CALLS.search(last_name(node)) for node in ast.walk(statement))


def _tries_an_operator(file: File, statement: ast.Expr, function: FunctionNode) -> bool:
    """An operand is of a class that the tests define in order to see its operator run."""
    names = [node for node in ast.walk(statement) if isinstance(node, ast.Name)]
    used = names_in(statement, *(value for name in names for value in values_of(file, name)))
    classes = (node for node in (*file.tree.body, *ast.walk(function)) if isinstance(node, ast.ClassDef))
    methods = (item for cls in classes if cls.name in used for item in cls.body if isinstance(item, FunctionNode))
    return any(method.name in _OPERATORS and not isinstance(method.body[0], ast.Return) for method in methods)
