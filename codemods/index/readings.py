"""This module finds the code that reads a test's name, keywords, marks or parameters.

pytest hands these out through a request, an item or a metafunc, which we call handles here.
unittest has them on `self`.
"""

import ast
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from codemods.index import known, syntax
from codemods.index.marks import strings_in
from codemods.index.memo import by_text, remembered
from codemods.index.module import Class, External, Function, Scope, Variable
from codemods.index.project import Project
from codemods.index.receivers import receiver_kind


class Subject(Enum):
    NAME = auto()
    CLASS_NAME = auto()
    KEYWORD = auto()
    MARK = auto()
    FUNCTION_MARK = auto()  # It is read from the function, which lacks the marks of a row.
    PARAMETER = auto()


Words = frozenset[str] | None


class Reading(NamedTuple):
    subject: Subject
    words: Words  # The code only compares with these. None means that it may do anything.
    where: str


_LEADS_TO_HANDLE = frozenset(
    ["node", "definition", "function", "obj", "_obj", "__func__", "session", "items", "_pyfuncitem", "_request", "copy"]
)
_SUBJECTS = {
    attribute: subject
    for subject, attributes in {
        Subject.NAME: "name nodeid _nodeid originalname __name__ __qualname__ __doc__ __code__ location reportinfo "
        "listnames getmodpath",
        Subject.KEYWORD: "keywords",
        Subject.MARK: "get_closest_marker iter_markers iter_markers_with_node own_markers",
        Subject.FUNCTION_MARK: "pytestmark",
        Subject.PARAMETER: "parametrize fixturenames funcargs callspec",
    }.items()
    for attribute in attributes.split()
}
_ON_ANY_OBJECT = frozenset(
    {"PYTEST_CURRENT_TEST", "_testMethodName", "_testMethodDoc", "id", "shortDescription", "__name__", "__qualname__"}
)
_KEEPS_ITEMS = frozenset({"list", "tuple", "set", "sorted", "reversed", "enumerate", "filter", "iter", "next"})
_TAKES_ITEMS = frozenset({"append", "extend", "insert", "add", "remove", "index", "pytest_deselected"})
_KEEPS_TEXT = frozenset({"str", "repr", "format", "lower", "upper", "strip"})
_MAKES_SCRATCH_FILES = frozenset({"mktemp", "mkdtemp", "mkstemp", "TemporaryDirectory", "NamedTemporaryFile"})
_DEEPEST = 5


@remembered
def readings_in(project: Project, function: Function, handles: frozenset[str], depth: int) -> list[Reading]:
    """`handles` are the parameters that hold one. Functions that are given a handle are followed."""
    if not handles and not _may_read_without_a_handle(function):
        return []
    reader = _Reader(project, function, handles, depth)
    return list(dict.fromkeys(reading for node in function.nodes for reading in reader.at(node)))


@by_text
def _may_read_without_a_handle(function: Function) -> bool:
    """It spells one of the words that matter on any object, or uses `self` as a whole."""
    holders = [node.value for node in function.attribute_nodes if type(node.value) is ast.Name]
    words = [node.attr for node in function.attribute_nodes]
    words += [node.value for node in function.nodes if type(node) is ast.Constant and type(node.value) is str]
    bare = {node.id for node in set(function.name_nodes).difference(holders)}
    return not _ON_ANY_OBJECT.isdisjoint(words) or function.receiver in bare


class _Reader:
    def __init__(self, project: Project, function: Function, handles: frozenset[str], depth: int) -> None:
        self._project, self._function, self._depth = project, function, depth
        self._handles = set(handles)
        count = 0
        while len(self._handles) > count:
            count = len(self._handles)
            self._handles.update(name for node in function.nodes for name in self._given_a_handle(node))

    def _given_a_handle(self, node: ast.AST) -> set[str]:
        match node:
            case ast.Assign(targets=[target], value=value) | ast.NamedExpr(target=target, value=value):
                return syntax.names_bound(target) if self._is_handle(value) else set()
            case ast.For(target=target, iter=value) | ast.comprehension(target=target, iter=value):
                return syntax.names_bound(target) if self._is_handle(value) else set()
            case ast.Call(func=ast.Attribute(value=ast.Name(id=name), attr="append"), args=[value]):
                return {name} if self._is_handle(value) else set()
            case ast.keyword(arg="key", value=ast.Lambda(args=arguments)):
                return {item.arg for item in arguments.args}
            case ast.arg(arg="item" | "request" as name):
                return {name}
        return set()

    def _is_handle(self, node: ast.AST) -> bool:
        if isinstance(node, ast.Name):
            return node.id in self._handles
        if access := _attribute_access(node):
            return access[1] in _LEADS_TO_HANDLE and self._is_handle(access[0])
        if isinstance(node, ast.Call):
            return syntax.dotted(node.func) in _KEEPS_ITEMS and any(map(self._is_handle, node.args))
        if isinstance(node, ast.ListComp | ast.GeneratorExp):
            return self._is_handle(node.elt)
        return isinstance(node, ast.Subscript) and self._is_handle(node.value)

    def at(self, node: ast.AST) -> Iterator[Reading]:
        function = self._function
        if syntax.string_value(node) == "PYTEST_CURRENT_TEST":
            if not isinstance(function.parents[node], ast.Compare):
                yield self._reading(Subject.NAME, None, node)
        elif access := _attribute_access(node):
            yield from self._at_attribute(node, *access)
        elif _shows_the_test(self._project, function, node):
            yield self._reading(Subject.NAME, self._uses_of_text(node, 0), node)
        elif isinstance(node, ast.Call) and self._handles:
            arguments = [*enumerate(node.args), *((item.arg, item.value) for item in node.keywords)]
            for position in (position for position, value in arguments if self._is_handle(value)):
                yield from self._at_call(node, position)
        elif isinstance(node, ast.FormattedValue) and self._is_handle(node.value):
            yield self._reading(Subject.NAME, self._uses_of_text(node, 0), node)
        elif isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Attribute):
            if self._is_handle(node.value):  # Any method of the object may read it later.
                yield self._reading(Subject.NAME, None, node)
        elif isinstance(node, ast.Return | ast.Yield) and node.value and self._is_handle(node.value):
            yield self._reading(Subject.NAME, None, node)

    def _reading(self, subject: Subject, words: Words, node: ast.AST) -> Reading:
        return Reading(subject, words, f"{self._function.module.path}:{getattr(node, 'lineno', 1)}")

    def _at_attribute(self, node: ast.AST, holder: ast.expr, name: str) -> Iterator[Reading]:
        function = self._function
        subject = _SUBJECTS.get(name)
        if name in ("_testMethodName", "_testMethodDoc"):
            yield self._reading(Subject.NAME, self._uses_of_text(node, 0), node)
        elif name in ("id", "shortDescription"):
            call = function.parents[node]
            is_called = isinstance(call, ast.Call) and call.func is node and not call.args
            is_test = receiver_kind(function, holder) or "test" in f"{syntax.last_name(holder)} {function.name}".lower()
            if is_called and is_test:
                yield self._reading(Subject.NAME, self._uses_of_text(call, 0), node)
        elif name == "callspec" and self._is_handle(holder) and not _asks_for_one_parameter(function, node):
            yield self._reading(Subject.NAME, None, node)  # It may go by any row's id, index or values.
        elif subject is Subject.NAME and self._is_handle(holder):
            yield self._reading(subject, self._uses_of_text(node, 0), node)
        elif subject and self._is_handle(holder):
            yield self._reading(subject, self._looked_up(node, name), node)
        elif subject is Subject.NAME and name.endswith("name__") and _is_class(function, holder):
            yield self._reading(Subject.CLASS_NAME, self._uses_of_text(node, 0), node)

    def _at_call(self, call: ast.Call, position: int | str | None) -> Iterator[Reading]:
        project, function, name = self._project, self._function, syntax.last_name(call.func)
        target: object = project.names.resolve(function, call.func)
        is_bound = isinstance(target, Class)
        if isinstance(target, Class):
            target = project.hierarchy.find(target, "__init__")
        elif function.owner and receiver_kind(function, getattr(call.func, "value", call.func)):
            target, is_bound = project.hierarchy.find(function.owner, name), True
        callees = [target] if isinstance(target, Function) else []
        if not target and name not in _TAKES_ITEMS and (access := _attribute_access(call.func)):
            callees, is_bound = _methods_called(project, access[1]), True
        if callees and self._depth < _DEEPEST:
            for callee in callees:
                names = callee.parameters[1:] if is_bound and callee.receiver else callee.parameters
                handles = names[position : position + 1] if isinstance(position, int) else [position or ""]
                yield from readings_in(project, callee, frozenset(handles), self._depth + 1)
        elif name == "hasattr" and syntax.string_value(call.args[-1]) == "callspec":
            if not any(syntax.last_name(node) == "callspec" for node in function.nodes):  # It only asks for a table.
                yield self._reading(Subject.MARK, frozenset({"parametrize"}), call)
        elif name in _KEEPS_TEXT:
            yield self._reading(Subject.NAME, self._uses_of_text(call, 0), call)
        elif not (isinstance(target, External) and known.is_standard(target.name)):
            is_nested = any(inner.name == name for inner in function.nested)
            if not (name in _TAKES_ITEMS or is_nested or syntax.is_message(call)):
                yield self._reading(Subject.NAME, None, call)

    def _looked_up(self, node: ast.AST, name: str) -> Words:
        """The result is what the code looks up. A computed key is taken to be one of the module's strings."""
        parent, key = self._function.parents[node], None
        while isinstance(parent, ast.Attribute) and parent.attr in ("get", "params", "getparam"):
            node, parent = parent, self._function.parents[parent]
        if isinstance(parent, ast.Call) and parent.func is node:
            key = syntax.argument(parent, 0, "name", "argnames")
        elif isinstance(parent, ast.Compare):
            key = parent.left
        elif isinstance(parent, ast.Subscript):
            key = parent.slice
        words = self._strings(self._function, key, 0) if key else None
        if name == "parametrize":
            return words and frozenset(part.strip() for word in words for part in word.split(","))
        return strings_in(self._function.module) if words is None else words

    def _uses_of_text(self, node: ast.AST, depth: int) -> Words:
        """The node holds a name. The result is what it is compared with, and is empty if it is only shown."""
        function, parent = self._function, self._function.parents[node]
        if syntax.is_message(parent) or (isinstance(parent, ast.Assert) and node is parent.msg):
            return frozenset()
        match parent:
            case ast.JoinedStr() | ast.FormattedValue() | ast.BinOp() | ast.keyword() | ast.Tuple():
                return self._uses_of_text(parent, depth)
            case ast.Compare(left=left, comparators=[right], ops=[ast.Eq() | ast.NotEq() | ast.In() | ast.NotIn()]):
                return self._strings(function, right if node is left else left, 0)
            case ast.Attribute(attr=method) if isinstance(call := function.parents[parent], ast.Call):
                if method in ("startswith", "endswith") and call.args:
                    return self._strings(function, call.args[0], 0)
                if ast.unparse(function.parents[call]).endswith(".split('::')[0]"):  # This is only the path.
                    return frozenset()
                return self._uses_of_text(call, depth) if method in _KEEPS_TEXT else None
            case ast.Call(func=head):
                name = syntax.last_name(head)
                if name in _MAKES_SCRATCH_FILES or (name == "getattr" and receiver_kind(function, parent.args[0])):
                    return frozenset()
                is_error = isinstance(function.parents[parent], ast.Raise)
                return self._uses_of_text(parent, depth) if name in _KEEPS_TEXT or is_error else None
            case ast.Assign(targets=[ast.Name(id=name)]) if depth < _DEEPEST:
                loads = [item for item in function.name_nodes if item.id == name and isinstance(item.ctx, ast.Load)]
                return _union([self._uses_of_text(item, depth + 1) for item in loads])
        return None

    def _strings(self, scope: Scope, node: ast.AST, depth: int) -> Words:
        """The result holds each string that the node can be or hold."""
        if isinstance(node, ast.Constant):
            return frozenset([str(node.value)])
        if depth > _DEEPEST:
            return None
        if isinstance(node, ast.List | ast.Tuple | ast.Set | ast.Dict):
            parts = node.keys if isinstance(node, ast.Dict) else node.elts
            return _union([self._strings(scope, part, depth + 1) if part else None for part in parts]) or None
        if isinstance(scope, Function) and isinstance(node, ast.Name) and node.id in scope.locals:
            stores = [item for item in scope.name_nodes if item.id == node.id and isinstance(item.ctx, ast.Store)]
            binders = [scope.parents[item] for item in stores]
            values = [getattr(item, "iter", None) or getattr(item, "value", None) for item in binders]
            return _union([self._strings(scope, value, depth + 1) if value else None for value in values]) or None
        symbol = self._project.names.resolve(scope, node)
        if isinstance(symbol, Variable) and symbol.value and len(symbol.scope.bindings[symbol.name]) == 1:
            return self._strings(symbol.scope, symbol.value, depth + 1)
        return None


def _attribute_access(node: ast.AST) -> tuple[ast.expr, str] | None:
    match node:
        case ast.Attribute(value=holder, attr=name):
            return holder, name
        case ast.Call(func=ast.Name(id="getattr"), args=[holder, ast.Constant(value=str(name)), *_]):
            return holder, name
    return None


def _methods_called(project: Project, name: str) -> list[Function]:
    """An object of unknown class may be of any class in the test code that has a method of this name."""
    functions = (function for module in project.files.with_word(name) for function in module.all_functions)
    return [function for function in functions if function.owner and function.name == name]


def _shows_the_test(project: Project, function: Function, node: ast.AST) -> bool:
    """The text of a `TestCase` is its id."""
    match node:
        case (
            ast.Call(func=ast.Name(id="str" | "repr"), args=[ast.Name(id=name)])
            | ast.FormattedValue(value=ast.Name(id=name))
        ):
            return name == function.receiver and bool(function.owner and project.suite.runners_of(function.owner))
    return False


def _is_class(function: Function, node: ast.expr) -> bool:
    return bool(receiver_kind(function, node)) or syntax.last_name(node) == "cls"


def _union(parts: list[Words]) -> Words:
    return None if None in parts else frozenset(word for part in parts for word in part or ())


def _asks_for_one_parameter(function: Function, callspec: ast.AST) -> bool:
    parent = function.parents[callspec]
    if syntax.last_name(parent) != "params":
        return syntax.last_name(parent) == "getparam"
    user = function.parents[parent]
    return isinstance(user, ast.Subscript | ast.Compare) or syntax.last_name(user) == "get"
