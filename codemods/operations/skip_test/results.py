"""This finds what a guard's condition reads of the work that the test has done so far.

A condition that asks only what an object is or can do is about set-up. Any other reading may be a verdict.
"""

import ast
import re
from collections.abc import Iterator

from codemods.index import flow, skips, syntax
from codemods.index.definitions import attributes_set_by
from codemods.index.fixtures import parametrized_names
from codemods.index.module import Class, Variable
from codemods.index.project import Project
from codemods.index.receivers import receiver_kind
from codemods.operations.skip_test.exits import Exit

_ASKS_ABOUT_KIND = ("hasattr", "isinstance", "issubclass", "getattr", "callable", "type")
_ASKS_ABOUT_ABILITY = re.compile(
    r"(?i)^_*(has|have|is|can|supports?|uses?|needs?|should)(_|$)|avail|version|support|enabled"
)
_LOOKS_UP = re.compile(r"(?i)^_*(get|find|which|import|load|lookup)")
_DESCRIBES = re.compile(
    r"(?i)config|settings|param(eter)?s|^_*(name|class|d?type|device|ndim|backend|kind|mode|tags)_*$"
)
_VERDICT = re.compile(r"(?i)^is_?(ok|valid|success\w*|equal|close|empty)$|^has_?(errors?|failed|warnings?)$")
_ENVIRONMENT = (
    "os",
    "sys",
    "platform",
    "inspect",
    "shutil",
    "importlib",
    "locale",
    "socket",
    "sysconfig",
    "torch.cuda",
)


def is_question(name: str) -> bool:
    """A function or attribute of this name tells what can be done, and not what came out."""
    return bool(_ASKS_ABOUT_ABILITY.search(name)) and not _VERDICT.search(name)


class Results:
    """These are the variables of a test that may hold, or may have been changed by, the work before an exit."""

    def __init__(self, project: Project, exit: Exit) -> None:
        self._project, self._function = project, exit.function
        self._read_later = syntax.names_read(*exit.skipped)
        self._names: set[str] = set()
        self._looked_up: set[str] = set()  # Each of these may be None because something is missing.
        self._built: dict[str, list[Class]] = {}  # Each of these is an instance of one of its classes.
        earlier = [node for node in exit.place.before() if isinstance(node, ast.stmt)]
        for node in sorted(syntax.statements(earlier), key=lambda node: node.lineno):
            self._follow(node)

    def _follow(self, node: ast.stmt) -> None:
        if isinstance(node, flow.With):
            self._names |= syntax.names_bound(*node.items)
        elif isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign) and node.value:
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            names = syntax.names_bound(node) | set(filter(None, map(syntax.dotted, targets)))
            self._built |= dict.fromkeys(filter(None, map(syntax.dotted, targets)), self._classes_of(node.value))
            is_collector = isinstance(node.value, ast.List) and not node.value.elts
            if is_collector or any(self.read_by(node.value)):
                self._names |= names
            elif isinstance(node.value, ast.Call) and self._is_own_lookup(node.value) and names & self._read_later:
                self._looked_up |= names
        elif syntax.call_in(node) and not skips.message_in(node):
            self._names |= self._fixtures()

    def _classes_of(self, node: ast.expr) -> list[Class]:
        """The result is empty unless the node builds an object, as `Client()` and `self.client_class()` do."""
        project, function = self._project, self._function
        if not isinstance(node, ast.Call):
            return []
        found: list[object] = [project.names.resolve(function, node.func)]
        if isinstance(node.func, ast.Attribute) and function.owner and receiver_kind(function, node.func.value):
            members = project.hierarchy.dispatch(function.owner, node.func.attr)
            values = [(item.scope, item.value) for item in members if isinstance(item, Variable) and item.value]
            found = [project.names.resolve(scope, value) for scope, value in values if not syntax.is_none(value)]
        classes = [item for item in found if isinstance(item, Class)]
        return classes if len(classes) == len(found) else []

    def _is_class_constant(self, node: ast.Attribute) -> bool:
        """No work changes an attribute that each class states as a literal, and that no method sets."""
        hierarchy, classes = self._project.hierarchy, self._built.get(syntax.dotted(node.value) or "", [])
        members = [hierarchy.find(cls, node.attr) for cls in classes]
        methods = (method for cls in classes for base in hierarchy.lineage(cls) for method in base.functions)
        return (
            bool(classes)
            and all(isinstance(item, Variable) and isinstance(item.value, ast.Constant) for item in members)
            and not any(node.attr in attributes_set_by(method) for method in methods)
            and not self._project.uses.is_patched(node.attr, *dict.fromkeys(cls.module for cls in classes))
        )

    def _fixtures(self) -> set[str]:
        """A fixture such as `recwarn` or `tmp_path` records what any call does."""
        function = self._function
        tests = [test for test in self._project.suite.runs_of(function) if not test.under_unittest]
        around = [d for test in tests for d in self._project.decorators.around(function, test.cls, test.module)]
        given = {name for decorator in around for name in parametrized_names(decorator.node)}
        return set(function.parameters) - given - {function.receiver} if tests else set()

    def _is_own_lookup(self, call: ast.Call) -> bool:
        name = syntax.last_name(call.func)
        return bool(_LOOKS_UP.search(name)) and not is_question(name) and not self._asks_the_environment(call)

    def _asks_the_environment(self, call: ast.Call) -> bool:
        name = self._project.names.qualified(self._function, call.func)
        return name.startswith(tuple(f"{package}." for package in _ENVIRONMENT))

    def read_by(self, node: ast.AST) -> Iterator[str]:
        """The result names each variable or call in the node that may be a result."""
        name = syntax.dotted(node)
        if name in self._names or name in self._looked_up:
            yield name
        elif isinstance(node, ast.Attribute):
            if not is_question(node.attr) and not _DESCRIBES.search(node.attr) and not self._is_class_constant(node):
                # What is looked up is an object under test, and its attributes are how it was set up.
                yield from (found for found in self.read_by(node.value) if found not in self._looked_up)
        elif isinstance(node, ast.Call):
            yield from self._read_by_call(node)
        elif not (_is_none_test(node) and syntax.dotted(getattr(node, "left", node)) in self._looked_up):
            for child in syntax.children(node):
                yield from self.read_by(child)

    def _read_by_call(self, call: ast.Call) -> Iterator[str]:
        name, head = syntax.last_name(call.func), call.func
        if syntax.dotted(head) in _ASKS_ABOUT_KIND or is_question(name) or name == "signature":
            return
        qualified = self._project.names.qualified(self._function, head)
        is_conversion = qualified.startswith("builtins.") or hasattr(str, name) or hasattr(dict, name)
        if not (is_conversion or _LOOKS_UP.search(name) or self._asks_the_environment(call) or _DESCRIBES.search(name)):
            yield f"{ast.unparse(head)}(...)"
        for part in (head, *call.args, *call.keywords):
            yield from self.read_by(part)


def _is_none_test(node: ast.AST) -> bool:
    return isinstance(node, ast.Compare) and syntax.is_none(node.comparators[0])
