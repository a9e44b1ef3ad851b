"""This finds the code that can get hold of a test class or its instances, and the attributes that it touches."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from codemods.index import known, syntax
from codemods.index.memo import by_text, remembered
from codemods.index.module import Class, External, Function, Module, Scope, Variable
from codemods.index.project import Project

# pytest hands out a test's class or instance as these attributes of a request, an item or a metafunc.
_HANDLES = ("cls", "instance", "obj", "_testcase")
_BY_NAME = ("getattr", "setattr", "hasattr", "delattr")
_LISTS_ATTRIBUTES = ("builtins.vars", "builtins.dir", "inspect.getmembers")
_DEEPEST = 4


@dataclass
class Touched:
    """Each entry comes with the place that shows it."""

    names: dict[str, str] = field(default_factory=dict)
    patterns: dict[str, str] = field(default_factory=dict)  # These are regular expressions for computed names.
    strangers: dict[str, str] = field(default_factory=dict)  # This code gets the object, and is outside the root.

    def add(self, other: "Touched") -> None:
        self.names.update(other.names)
        self.patterns.update(other.patterns)
        self.strangers.update(other.strangers)


def _where(scope: Scope, node: ast.AST) -> str:
    return f"{scope.module.path}:{getattr(node, 'lineno', 1)}"


@remembered
def touched_by_class(project: Project, cls: Class) -> Touched:
    """The class's own body, methods and decorators touch these, and so does the code to which they hand `self`."""
    touched = Touched()
    for method in cls.functions:
        if method.receiver:
            touched.add(_through_parameter(project, method, method.receiver, 0))
    for decorator in (*cls.node.decorator_list, *(keyword.value for keyword in cls.node.keywords)):
        touched.add(_by_decorator(project, cls.outer, decorator))
    return touched


@remembered
def touched_by_runner(project: Project) -> Touched:
    """Fixtures and hooks touch these, on whichever class pytest hands them."""
    touched = Touched()
    plugins = {plugin: None for module in project.files.modules for plugin in project.runner.plugins(module).modules}
    in_library = [plugin for plugin in plugins if not project.files.is_parsed(plugin.path)]
    for handle in _HANDLES:
        for mention in project.uses.mentions(handle, *in_library):
            node, scope = mention.node, mention.scope
            if isinstance(node, ast.Attribute) and isinstance(scope, Function) and _is_runner_object(scope, node):
                touched.add(_through(project, scope, {syntax.structure(node)}, 0))
    return touched


def _is_runner_object(function: Function, node: ast.AST) -> bool:
    root = (syntax.dotted(node) or "").partition(".")[0]
    return root == "request" or (function.name.startswith("pytest_") and root != function.receiver)


def _through_parameter(project: Project, function: Function, parameter: str, depth: int) -> Touched:
    return _attributes_only(function, parameter) or _through_other_code(project, function, parameter, depth)


@remembered
def _through_other_code(project: Project, function: Function, parameter: str, depth: int) -> Touched:
    return _through(project, function, {parameter}, depth)


@remembered
def _attributes_only(function: Function, parameter: str) -> Touched | None:
    """Most methods only name attributes of `self`, and what they touch depends on no other code."""
    if (lines := _lines_of_attributes(function, parameter)) is None:
        return None
    return Touched({name: f"{function.module.path}:{function.node.lineno + line}" for name, line in lines.items()})


def hands_over_self(method: Function) -> bool:
    """It uses `self`, its class or its `__dict__` as a whole, so that other code may set any attribute."""
    return bool(method.receiver and _lines_of_attributes(method, method.receiver) is None)


@by_text
def _lines_of_attributes(function: Function, parameter: str) -> dict[str, int] | None:
    """Each comes with its first line, counted from the `def`. The result is None if the object has other uses."""
    uses = {node for node in function.name_nodes if node.id == parameter}
    for node in function.attribute_nodes if "super" in function.text else ():
        if type(node.value) is ast.Call and syntax.dotted(node.value.func) == "super":
            uses.difference_update(node.value.args[1:])  # `super(Own, self).name` is only the long form of `super()`.
    nodes = [node for node in function.attribute_nodes if node.value in uses]
    lines = {node.attr: node.lineno - function.node.lineno for node in reversed(nodes)}
    return lines if len(nodes) == len(uses) and "__class__" not in lines and "__dict__" not in lines else None


def _through(project: Project, function: Function, holders: set[str], depth: int) -> Touched:
    """`holders` are the expressions that stand for the object, as `syntax.structure` writes them."""
    touched, uses = Touched(), _uses_of_object(function, frozenset(holders))
    if function.owner and 0 < depth < _DEEPEST:
        for stored in uses.stores:  # A helper object keeps the test, as in `self.parent = parent`.
            for method in (m for base in project.hierarchy.lineage(function.owner) for m in base.functions):
                if method is not function:
                    touched.add(_through(project, method, stored, _DEEPEST))
    for node, position in uses.places:
        if isinstance(node, ast.Call):
            touched.add(_by_call(project, function, node, position, depth))
        else:
            touched.names.setdefault(node.attr, _where(function, node))
            if node.attr == "__dict__":
                touched.patterns[".*"] = _where(function, node)
    return touched


class _ObjectUses(NamedTuple):
    stores: list[set[str]]  # Each assignment of the object to attributes gives the new holders.
    # Each is an attribute of the object, or a call with the object's position or keyword.
    places: list[tuple[ast.Attribute | ast.Call, int | str | None]]


@remembered
def _uses_of_object(function: Function, holders: frozenset[str]) -> _ObjectUses:
    uses = _ObjectUses([], [])

    def is_it(node: ast.AST) -> bool:
        if type(node) is ast.Name:
            return node.id in holders
        if type(node) is ast.Call:
            return getattr(node.func, "id", "") == "type" and len(node.args) == 1 and is_it(node.args[0])
        if type(node) is not ast.Attribute:
            return False
        if node.attr == "__class__":
            return is_it(node.value)
        return node.attr in "".join(holders) and syntax.structure(node) in holders

    for node in function.nodes:
        if type(node) is ast.Assign and is_it(node.value):
            holders = holders | {syntax.structure(target) for target in node.targets}
            if stored := [target for target in node.targets if isinstance(target, ast.Attribute)]:
                uses.stores.append(set(map(syntax.structure, stored)))
    for node in function.nodes:
        if type(node) is ast.Attribute and is_it(node.value):
            uses.places.append((node, None))
        elif type(node) is ast.Call:
            for position, value in enumerate(node.args):
                if is_it(value):
                    uses.places.append((node, position))
            for keyword in node.keywords:
                if is_it(keyword.value):
                    uses.places.append((node, keyword.arg))
    return uses


def _by_call(project: Project, function: Function, call: ast.Call, position: int | str | None, depth: int) -> Touched:
    """The object is the call's argument at that position, or under that keyword."""
    head, where = call.func, _where(function, call)
    if syntax.last_name(head) in (*_BY_NAME, "object") and position == 0 and len(call.args) > 1:
        if (name := syntax.string_value(call.args[1])) is not None:
            return Touched(names={name: where})
        is_the_test = syntax.last_name(call.args[1]) == "_testMethodName"
        return Touched(patterns={} if is_the_test else {syntax.name_pattern(call.args[1]): where})
    targets: list[object] = [project.names.resolve(function, head)]
    is_bound = isinstance(targets[0], Class)
    if (members := project.hierarchy.dispatch_on_self(function, head)) is not None:
        targets, is_bound = [*members], True
    touched = Touched()
    for target in targets:
        target = project.hierarchy.find(target, "__init__") if isinstance(target, Class) else target
        if isinstance(target, Function) and depth < _DEEPEST:
            names = target.parameters[1:] if is_bound and target.receiver else target.parameters
            name = position if not isinstance(position, int) else next(iter(names[position:]), None)
            touched.add(_through_parameter(project, target, name or "", depth + 1))
        elif isinstance(target, External) and target.name in _LISTS_ATTRIBUTES:
            touched.patterns[".*"] = where
        elif isinstance(target, External) and not _is_known(target.name):
            touched.strangers[target.name] = where
    return touched


def _is_known(name: str) -> bool:
    return known.is_standard(name) or name.partition(".")[0] in known.FRAMEWORKS


def _by_decorator(project: Project, scope: Module | Class, node: ast.expr) -> Touched:
    """A class decorator may set any attribute that its arguments name, as `parameterized_class` does."""
    where = _where(scope, node)
    touched = Touched(names=dict.fromkeys(_words_in(project, scope, node, set()), where))
    symbol = project.names.resolve(scope, syntax.callee(node))
    if isinstance(symbol, External) and symbol.name == "parameterized.parameterized_class":
        if any(
            isinstance(part, ast.Call) for value in getattr(node, "args", ()) for part in _rows(project, scope, value)
        ):
            touched.patterns[".*"] = where
    elif isinstance(symbol, Function | Class):
        for part in syntax.walk(symbol.node):
            if word := syntax.string_value(part) or (isinstance(part, ast.Attribute) and part.attr):
                touched.names.setdefault(word, _where(symbol, part))
    return touched


def _rows(project: Project, scope: Module | Class, node: ast.expr) -> Iterator[ast.expr]:
    """This yields the table and its rows, which say what the attributes are called."""
    symbol = project.names.resolve(scope, node)
    node = symbol.value if isinstance(symbol, Variable) and symbol.value else node
    yield node
    yield from getattr(node, "elts", ())


def _words_in(project: Project, scope: Scope, root: ast.AST, seen: set[Variable]) -> Iterator[str]:
    for node in syntax.walk(root):
        if isinstance(node, ast.keyword) and node.arg:
            yield node.arg
        yield from re.findall(r"\w+", syntax.string_value(node) or "")
        symbol = project.names.resolve(scope, node) if isinstance(node, ast.Name) else None
        if isinstance(symbol, Variable) and symbol.value and symbol not in seen:
            seen.add(symbol)
            yield from _words_in(project, symbol.scope, symbol.value, seen)
