"""unittest runs the tests of a class by name, and pytest in source order. That matters if they share state."""

import ast
from functools import cache

from codemods.api import Definition
from codemods.transforms.pytest_asserts.methods import last_name
from codemods.transforms.pytest_asserts.values import FunctionNode, is_plain
from codemods.transforms.pytest_classes.hierarchy import Hierarchy, methods_of

_READING = frozenset(
    {"copy", "count", "decode", "encode", "endswith", "format", "get", "index", "items", "join", "keys", "match"}
    | {"replace", "search", "split", "startswith", "strip", "values"}
)
_IMMUTABLE = frozenset({"compile", "frozenset", "Decimal", "Path", "datetime", "dedent", "getLogger", "join", "range"})


def doubt_order(hierarchy: Hierarchy) -> None:
    # Many classes may inherit one method. What it shares depends on each class's own hooks.
    @cache
    def shared_by(method: Definition, for_all: frozenset[str], for_each: frozenset[str]) -> str:
        return _changed_state(method, for_all, for_each) or _changed_by_callee(method)

    for cls in hierarchy.cases:
        lineage = [cls, *cls.bases]
        methods = [
            method for item in reversed(lineage) for method in methods_of(item) if cls.member(method.name) is method
        ]
        tests = [method.name for method in methods if method.name.startswith("test")]
        if not cls.is_test or tests == sorted(tests):
            continue
        for_each = _attributes_set(methods, "setUp")
        for_all = _attributes_set(methods, "setUpClass") - for_each
        per_test = (method for method in methods if method.name not in ("setUpClass", "tearDownClass"))
        if name := next(filter(None, (shared_by(method, for_all, for_each) for method in per_test)), ""):
            note = f"The tests of {cls.name} share `{name}`, and will run in source order; see that they may."
            hierarchy.doubts.append(note)


def _attributes_set(methods: list[Definition], hook: str) -> frozenset[str]:
    nodes = (node for method in methods if method.name == hook for node in ast.walk(method.node))
    return frozenset(node.attr for node in nodes if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store))


def _changed_state(method: Definition, for_all: frozenset[str], for_each: frozenset[str]) -> str:
    """The result names something that outlives a test, and that the method may change."""
    file = method.file
    for node in ast.walk(method.node):
        if isinstance(node, ast.Global):
            return node.names[0]
        if not isinstance(node, ast.Name | ast.Attribute):
            continue
        is_own = isinstance(node, ast.Attribute) and last_name(node.value) == "self"
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store) and not is_own:
            if last_name(node.value) in ("cls", "type", "__class__") or file.qualified_name(node.value):
                return file.code(node)
        elif is_own and last_name(node) in for_each:
            continue
        elif _may_be_changed(method, node) and (
            (is_own and last_name(node) in for_all)
            or _is_mutable(file.definition(node))
            or last_name(node) == "environ"
        ):
            return file.code(node)
    return ""


def _changed_by_callee(method: Definition) -> str:
    """Only the functions that the method calls itself are read, in the library too."""
    calls = (node for node in ast.walk(method.node) if isinstance(node, ast.Call))
    callees = dict.fromkeys(method.file.definition(call.func) for call in calls)
    functions = (item for item in callees if item and not item.owner and isinstance(item.node, FunctionNode))
    return next(filter(None, (_changed_state(function, frozenset(), frozenset()) for function in functions)), "")


def _is_mutable(definition: Definition | None) -> bool:
    value = getattr(definition.node, "value", None) if definition else None
    if isinstance(value, ast.Call):
        return last_name(value) not in _IMMUTABLE
    return isinstance(value, ast.List | ast.Dict | ast.Set | ast.ListComp | ast.DictComp | ast.SetComp)


def _may_be_changed(method: Definition, node: ast.expr) -> bool:
    parent, outer, *_ = method.file.ancestors(node)
    match parent:
        case ast.Attribute() | ast.Subscript() if not isinstance(parent.ctx, ast.Load):
            return parent.value is node
        case ast.Attribute() if isinstance(outer, ast.Call) and outer.func is parent:
            return parent.attr not in _READING
        case ast.Attribute() | ast.Subscript() if parent.value is node:
            return _may_be_changed(method, parent)
        case ast.AugAssign():
            return parent.target is node
        case ast.Assign():  # Another name for it may change it.
            return parent.value is node and all(map(is_plain, parent.targets))
        case ast.Call() if parent.func is not node:
            return not method.file.qualified_name(parent.func).startswith("builtins.") or last_name(parent) in (
                "next",
                "setattr",
            )
    return False
