"""These facts say what may keep an expression in a test from being evaluated, or may catch what it raises."""

import ast
from collections.abc import Iterator
from itertools import pairwise

from codemods.index import flow, known, syntax
from codemods.index.decorators import Behavior
from codemods.index.memo import by_text, remembered
from codemods.index.module import Class, Function, Module
from codemods.index.project import Project

_ALWAYS_RUNS_IT = Behavior.PARAMETRIZES | Behavior.EXPANDS | Behavior.PATCHES | Behavior.WRAPS | Behavior.GIVEN
_SKIPPING_HOOKS = ("pytest_collection_modifyitems", "pytest_itemcollected", "pytest_runtest_setup")
_CONDITIONAL = ast.If | ast.IfExp | ast.BoolOp | ast.Match | ast.While | ast.Lambda | syntax.Definition | flow.Try
_RAISES = ("raises", "assertRaises", "assertRaisesRegex", "assertRaisesMessage", "assert_raises")
_PLAIN_MANAGERS = ("subTest", "open", "no_grad", "inference_mode", "TemporaryDirectory", "NamedTemporaryFile")


def bypass_of(project: Project, function: Function, node: ast.expr) -> str | None:
    """The result names what may keep the node from being evaluated in a run that passes."""
    path = [node, *function.ancestors(node)]
    if any(isinstance(parent, _CONDITIONAL) for parent in path[1:]):
        return "a condition around it"
    for inner, outer in pairwise(path):
        if isinstance(outer, ast.Assert) and inner is outer.msg:
            return "a passing assertion"
        if isinstance(outer, ast.Compare) and inner in outer.comparators[1:]:
            return "a condition around it"
        if _may_not_reach(outer, path):
            return "a loop around it"
    statements = syntax.statements(function.body)
    if any(isinstance(other, ast.Return | ast.Continue) and other.lineno < node.lineno for other in statements):
        return "an early exit"
    return _skipper_of(project, function)


def _may_not_reach(loop: ast.AST, path: list[ast.AST]) -> bool:
    """It is a loop or a comprehension that may end before it gets to the first node of the path."""
    if isinstance(loop, ast.For | ast.AsyncFor):
        breaks = any(isinstance(statement, ast.Break) for statement in syntax.statements(loop.body))
        return loop.iter not in path and (breaks or not _has_items(loop.iter))
    clauses: list[ast.comprehension] = getattr(loop, "generators", [])
    if not clauses or clauses[0].iter in path:
        return False
    return any(clause.ifs or not _has_items(clause.iter) for clause in clauses)


def _has_items(node: ast.expr) -> bool:
    match node:
        case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
            return any(not isinstance(item, ast.Starred) for item in items)
        case ast.Call(func=ast.Name(id="range"), args=[ast.Constant(value=int(count))]):
            return count > 0
    return isinstance(node, ast.Constant) and bool(node.value)


@remembered
def _skipper_of(project: Project, function: Function) -> str | None:
    if calls_skip(project, function):
        return "a skip in the test"
    runs = project.suite.runs_of(function)
    if not runs and function.owner:  # A helper or a hook runs only if a test of its class does.
        runs = [test for cls in project.suite.runners_of(function.owner) for test in project.suite.tests_of(cls)[:1]]
    for test in runs:
        for decorator in project.decorators.around(test.function or function, test.cls, test.module):
            if not decorator.behavior or decorator.behavior & ~_ALWAYS_RUNS_IT:
                return decorator.label
        if skipper := _skipper_around(project, test.cls, test.module):
            return skipper
        used = project.fixtures.used_by(test)
        skipping = (item.name for item in used.fixtures if item.function and calls_skip(project, item.function))
        for name in (*used.unknown, *skipping):
            return f"the fixture {name}"
    return None if runs else "its callers"


@remembered
def _skipper_around(project: Project, cls: Class | None, module: Module) -> str | None:
    for base in project.hierarchy.unresolved_bases(cls) if cls else ():
        return f"the base class {base}"
    for plugin in project.runner.plugins(module).unknown:
        return f"the plugin {plugin}"
    for hook in project.runner.hooks(module, *_SKIPPING_HOOKS):
        if not hook.function or calls_skip(project, hook.function):
            return f"{hook.name} in {hook.module.path}"
    scopes: list[Class | Module] = [*(project.hierarchy.lineage(cls) if cls else ()), module]
    for function in (function for scope in scopes for function in scope.functions):
        if function.name in known.CLASS_HOOKS | known.MODULE_HOOKS and calls_skip(project, function):
            return function.qualname
    return None


@remembered
def calls_skip(project: Project, function: Function) -> bool:
    """It names a skip or an xfail, itself or in the test code that it calls."""
    reached = [function]
    for current in reached:
        if _names_a_skip(current):
            return True
        reached += [callee for callee in project.checks.callees_in(current, current.body) if callee not in reached]
    return False


@by_text
def _names_a_skip(function: Function) -> bool:
    names = {syntax.last_name(node) for node in function.nodes}
    return any("skip" in name or name == "xfail" for name in map(str.lower, names))


def catchers_of(function: Function, node: ast.expr, *, any_error: bool) -> Iterator[ast.expr | flow.Try]:
    """These `with` items and `try` statements around the node may expect it to warn or raise.

    Without `any_error`, the node only reads attributes, and so can raise nothing but `AttributeError`.
    """
    inner: ast.AST = node
    for parent in function.ancestors(node):
        if isinstance(parent, flow.Try) and inner in parent.body:
            if parent.handlers and (any_error or not all(_is_another_error(h.type) for h in parent.handlers)):
                yield parent
        elif isinstance(parent, flow.With):
            heads = [item.context_expr for item in parent.items if item is not inner]
            yield from (head for head in heads if not _lets_through(head, any_error))
        inner = parent


def _lets_through(manager: ast.expr, any_error: bool) -> bool:
    name = syntax.last_name(syntax.callee(manager))
    if name in _RAISES and isinstance(manager, ast.Call) and not any_error:
        return _is_another_error(syntax.argument(manager, 0))
    return name in _PLAIN_MANAGERS


def _is_another_error(node: ast.expr | None) -> bool:
    names = [syntax.last_name(item) for item in getattr(node, "elts", [node])]
    return all(name.endswith("Error") and name not in ("AttributeError", "ImportError") for name in names)
