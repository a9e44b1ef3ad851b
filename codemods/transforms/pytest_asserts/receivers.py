"""This module says whether the `self.assertEqual` at some place is really unittest's."""

import ast
from typing import NamedTuple
from weakref import WeakKeyDictionary

from codemods.api import Definition, File, Suite
from codemods.transforms.pytest_asserts.methods import ALIASES, METHODS, KeptError, last_name
from codemods.transforms.pytest_asserts.values import FunctionNode, class_around, function_around, names_in, origin
from codemods.transforms.pytest_asserts.versions import own_member

TEST_CASE = "unittest.TestCase"
NEUTRAL_BASES = frozenset({"abc.ABC", "builtins.object", "typing.Generic"})
# Each of these frameworks has unittest's assertion methods, but for the ones that are listed.
_FRAMEWORKS = {
    "unittest.": set(),
    "django.test.": set(),
    "django.contrib.staticfiles.testing.": set(),
    "rest_framework.test.": set(),
    "tornado.testing.": set(),
    "absl.testing.": {"assertDictEqual", "assertMultiLineEqual", "assertSetEqual", "fail"},
    "twisted.trial.": {"assertAlmostEqual", "assertNotAlmostEqual", "assertWarns"},
}
# `assertEqual` hands two values of one type to one of these.
_BEHIND_EQUAL = frozenset(
    {
        *("addTypeEqualityFunc", "_baseAssertEqual", "_getAssertEqualityFunc", "assertSequenceEqual"),
        *("assertDictEqual", "assertListEqual", "assertMultiLineEqual", "assertSetEqual", "assertTupleEqual"),
    }
)
_WATCHED = METHODS | _BEHIND_EQUAL | {"failureException"}
_CHANGED: WeakKeyDictionary[Definition, frozenset[str]] = WeakKeyDictionary()
_SET: WeakKeyDictionary[File, set[tuple[int, str]]] = WeakKeyDictionary()
_PATCHED: WeakKeyDictionary[Suite, dict[str, str]] = WeakKeyDictionary()


class Receiver(NamedTuple):
    has_own_runner: bool  # Its framework may run it without pytest.
    doubt: str


def receiver_of(file: File, node: ast.Attribute) -> Receiver | None:
    """The result is None where the attribute has nothing to do with unittest."""
    owners = classes_behind(file, node.value) or _class_of_super(file, node)
    is_telling = node.attr.startswith("assert") and last_name(node.value) != "super"
    if not owners:
        is_bare = isinstance(node.value, ast.Call) and file.refers_to(node.value.func, TEST_CASE)
        if is_bare or not is_telling or file.qualified_name(node.value) not in ("", TEST_CASE):
            return None
        raise KeptError("unknown-receiver", f"`{file.code(node.value)}` is not known to be a TestCase.")
    heirs = [heir for owner in owners for heir in (owner, *owner.subclasses)]
    classes = list(dict.fromkeys(cls for heir in heirs for cls in (heir, *heir.bases)))
    externals = {name for heir in heirs for name in heir.external_bases} - NEUTRAL_BASES
    names = {*externals, *(cls.qualified_name for cls in classes if not cls.file.is_test_code)}
    frameworks = {prefix for prefix in _FRAMEWORKS if any(name.startswith(prefix) for name in names)}
    unknown = sorted(name for name in externals if not name.startswith(tuple(_FRAMEWORKS)))
    if not frameworks and not is_telling and (not unknown or any(heir.member(node.attr) for heir in heirs)):
        return None
    method = ALIASES.get(node.attr, node.attr)
    depends_on = {node.attr, method, "failureException", "fail", *(_BEHIND_EQUAL if method == "assertEqual" else ())}
    if method == "skipTest":  # It reports no failure.
        depends_on = {method}
    for cls in classes:
        if changed := _changed_by(cls) & depends_on:
            if not externals:
                return None
            raise KeptError("overridden", f"{cls.name} changes what {node.attr} does, through {min(changed)}.")
    patches = patched_members(file.suite)
    if externals and (patched := patches.keys() & depends_on):
        raise KeptError("overridden", f"{patches[min(patched)]} replaces {min(patched)} on TestCase itself.")
    if any(method in _FRAMEWORKS[prefix] for prefix in frameworks):
        raise KeptError("overridden", f"The framework's base class has its own {node.attr}.")
    if not externals:
        raise KeptError("unknown-receiver", f"No TestCase in the tests inherits from {owners[0].name}.")
    doubt = f"The base class {unknown[0]} could not be read; see that it has unittest's assertions." if unknown else ""
    return Receiver(bool(unknown or frameworks - {"unittest."}), doubt)


def patched_members(suite: Suite) -> dict[str, str]:
    """The test code sets these members on `TestCase` itself. Each comes with its `path:line`."""
    if suite not in _PATCHED:
        _PATCHED[suite] = {}
        for file in suite.files:
            stores = (node for node in file.nodes(ast.Attribute) if isinstance(node.ctx, ast.Store))
            settings = [(node.value, node.attr) for node in stores]
            for call in file.calls("builtins.setattr", "unittest.mock.patch.object"):
                match call.args:
                    case [target, ast.Constant(value=str(name)), *_]:
                        settings.append((target, name))
            for target, name in settings:
                if last_name(target) != "self" and file.qualified_name(target) == TEST_CASE:
                    _PATCHED[suite][name] = f"{file.path}:{target.lineno}"
    return _PATCHED[suite]


def classes_behind(file: File, node: ast.expr, depth: int = 0) -> list[Definition]:
    """The node is a `self`, a copy of one, or a parameter that every caller fills with one. Else the list is empty."""
    if not isinstance(node, ast.Name) or depth > 4:
        return []
    for function in (outer for outer in file.ancestors(node) if isinstance(outer, FunctionNode | ast.Lambda)):
        parameters = [item.arg for item in (*function.args.posonlyargs, *function.args.args)]
        if node.id in parameters:
            return _filled_with(file, function, parameters.index(node.id), node.id, depth)
        if node.id != "self" and isinstance(function, FunctionNode):
            stores = [item for item in names_in(function, node.id) if isinstance(item.ctx, ast.Store)]
            if stores and function_around(file, stores[0]) is function:
                value = origin(file, stores[0])[1]
                return classes_behind(file, value, depth + 1) if value is not stores[0] else []
    return []


def _class_of_super(file: File, node: ast.Attribute) -> list[Definition]:
    """`super().assertEqual` is `self.assertEqual`, unless it stands in an override."""
    function = function_around(file, node)
    method = file.definition(function) if function and ast.unparse(node.value) == "super()" else None
    return [method.owner] if method and method.owner and method.name not in _WATCHED else []


def _filled_with(file: File, function: ast.AST, position: int, name: str, depth: int) -> list[Definition]:
    definition = file.definition(function)
    if not definition:
        return _decorated_by(file, function) if (position, name) == (0, "self") else []
    if definition.owner:
        is_unbound = {"staticmethod", "classmethod"} & {*map(last_name, getattr(function, "decorator_list", ()))}
        return [definition.owner] if position == 0 and not is_unbound else []
    found: list[Definition] = []
    for home, use in definition.uses():
        call = home.ancestors(use)[0]
        if not isinstance(call, ast.Call) or call.func is not use:
            return []
        given = [*call.args[position : position + 1], *(item.value for item in call.keywords if item.arg == name)]
        if not given or not (classes := classes_behind(home, given[0], depth + 1)):
            return []
        found += classes
    return list(dict.fromkeys(found))


def _decorated_by(file: File, wrapper: ast.AST) -> list[Definition]:
    """The `self` of a decorator's wrapper is that of the methods which it decorates."""
    outer = file.ancestors(wrapper)
    functions = [node for node in outer if isinstance(node, FunctionNode)]
    decorator = file.definition(functions[-1]) if functions and not isinstance(outer[0], ast.ClassDef) else None
    found = []
    for home, use in decorator.uses() if decorator else ():
        parent, above = [*home.ancestors(use), None][:2]
        applied, target = (parent, above) if isinstance(parent, ast.Call) and parent.func is use else (use, parent)
        method = (
            home.definition(target) if isinstance(target, FunctionNode) and applied in target.decorator_list else None
        )
        if not method or not method.owner:
            return []
        found.append(method.owner)
    return list(dict.fromkeys(found))


def _set_in(file: File) -> set[tuple[int, str]]:
    """Each member that the file sets comes with the line of the class around that place, or with 0."""
    if file not in _SET:
        _SET[file] = set()
        for node in file.nodes(ast.Attribute):
            if node.attr in _WATCHED and (isinstance(node.ctx, ast.Store) or node.attr == "addTypeEqualityFunc"):
                holder = class_around(file, node)
                _SET[file].add((holder.lineno if holder else 0, node.attr))
    return _SET[file]


def _changed_by(cls: Definition) -> frozenset[str]:
    """The class, or code outside classes in its file, defines or sets these members of `TestCase`."""
    if cls not in _CHANGED:
        file = cls.file
        names = {name for name in _WATCHED if own_member(cls, name)}
        names.update(name for line, name in _set_in(file) if line in (0, cls.node.lineno))
        is_framework = cls.qualified_name.startswith(tuple(_FRAMEWORKS)) and not file.is_test_code
        _CHANGED[cls] = frozenset(() if is_framework else names)
    return _CHANGED[cls]
