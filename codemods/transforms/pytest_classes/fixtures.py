"""This module writes the fixture that runs a set-up after other fixtures, and clean-ups after the tear-down."""

import ast
from enum import Enum, auto

from codemods.api import Definition, File
from codemods.transforms.pytest_asserts.methods import last_name
from codemods.transforms.pytest_asserts.values import origin
from codemods.transforms.pytest_classes.hierarchy import Access, HeldError, Hierarchy, class_node, function_node

FIXTURE_HOOKS = {"setUp": "set_up", "tearDown": "tear_down"}  # These are the new names in `Form.FIXTURE`.
_PYTEST = ["import pytest"]
_STACK = "cleanups"
_STACK_METHODS = {"addCleanup": "callback", "enterContext": "enter_context"}


class Form(Enum):
    HOOKS = auto()  # `setUp` becomes `setup_method`.
    FIXTURE = auto()  # It becomes `set_up`, which is a fixture or is called by one.


def write_fixtures(hierarchy: Hierarchy) -> Form:
    cleanups = hierarchy.accesses(*_STACK_METHODS)
    has_hooks = bool(hierarchy.defining("setUp", "tearDown"))
    earlier = _earlier_fixtures(hierarchy) if has_hooks or cleanups else {}
    if not cleanups and not earlier:
        return Form.HOOKS
    if not earlier and _can_use_finalizers(hierarchy, cleanups):
        return _write_finalizers(hierarchy, cleanups)
    # A mixin's `setUp` may serve several roots, and can ask only for fixtures that they all have.
    names = [name for names in earlier.values() for name in names]
    is_alike = all({*earlier.get(root, ())} == {*names} for root in hierarchy.roots)
    if is_alike and not hierarchy.defining("tearDown") and not cleanups and (hook := _only_set_up(hierarchy)):
        file, node = hook.file, hook.node
        hierarchy.add(file, node, *(file.request_fixture(node, name) for name in dict.fromkeys(names)))
        hierarchy.add(file, node, file.decorate(node, "pytest.fixture(autouse=True)", imports=_PYTEST))
        return Form.FIXTURE
    for access in cleanups:
        if not isinstance(access.node.value, ast.Name):
            raise access.held("hook", f"{access.node.attr} is not called on `self`.")
        if access.method and _is_borrowed(hierarchy, access.method):
            raise access.held("hook", f"Code outside the hierarchy uses {access.method.name}, which adds a clean-up.")
        code = f"$SELF.{_STACK}.{_STACK_METHODS[access.node.attr]}"
        hierarchy.add(access.file, access.node, access.file.replace(access.node, code, SELF=access.node.value))
    for root in hierarchy.roots:
        _write_driver(hierarchy, root, earlier.get(root, []), has_cleanups=bool(cleanups))
    return Form.FIXTURE


def _is_borrowed(hierarchy: Hierarchy, method: Definition) -> bool:
    """Another class that takes the method, as in `test_a = Other.test_a`, would lack the new fixture."""
    own = {cls.node for cls in hierarchy.classes}
    return any(file.definition(use) is method and own.isdisjoint(file.ancestors(use)) for file, use in method.uses())


def _earlier_fixtures(hierarchy: Hierarchy) -> dict[Definition, list[str]]:
    """These ran before `setUp`, and would run after `setup_method`. Each root has those that it must ask for."""
    found: dict[Definition, list[str]] = {}
    for cls in hierarchy.classes:
        roots = [root for root in hierarchy.roots if cls is root or cls in root.bases]
        holders = [cls.node, *(method.node for method in hierarchy.methods if method.owner is cls)]
        marks = [(node, item) for node in holders for item in getattr(node, "decorator_list", ())]
        marks += [(cls.node, node) for node in (*cls.file.tree.body, *class_node(cls).body) if _sets_marks(node)]
        for holder, mark in marks:
            if names := _names_in(cls.file, holder, mark):
                is_for_all = holder is cls.node or last_name(mark) == "fixture"
                if not roots or not is_for_all or not all(name.isidentifier() for name in names):
                    message = "A fixture runs before the set-up for some tests only, and would run after it."
                    raise HeldError("fixture-order", cls.file, mark, message)
                for root in roots:
                    found.setdefault(root, []).extend(names)
    return found


def _sets_marks(node: ast.stmt) -> bool:
    return isinstance(node, ast.Assign) and last_name(node.targets[0]) == "pytestmark"


def _names_in(file: File, holder: ast.AST, mark: ast.AST) -> list[str]:
    """A name that is computed is given as an empty one."""
    names: list[str] = []
    values = [origin(file, node)[1] for node in ast.walk(mark) if isinstance(node, ast.Name | ast.Attribute)]
    calls = (node for value in (mark, *values) for node in ast.walk(value) if isinstance(node, ast.Call))
    for call in dict.fromkeys(calls):
        options = {keyword.arg: getattr(keyword.value, "value", "") for keyword in call.keywords}
        if last_name(call) == "usefixtures":
            names += [str(node.value) if isinstance(node, ast.Constant) else "" for node in call.args]
        elif last_name(call) == "fixture" and options.get("autouse", False) is not False:
            is_for_each_test = options.get("scope") not in ("class", "module", "package", "session")
            names += [str(options.get("name", getattr(holder, "name", "")))] if is_for_each_test else []
    return names


def _only_set_up(hierarchy: Hierarchy) -> Definition | None:
    """A `setUp` can itself be a fixture if nothing overrides it or calls it."""
    hooks = hierarchy.defining("setUp")
    calls = [access for access in hierarchy.accesses("setUp") if access.method not in hooks or not access.statement]
    return hooks[0] if len(hooks) == 1 and not calls else None


def _can_use_finalizers(hierarchy: Hierarchy, cleanups: list[Access]) -> bool:
    """A finalizer would run before a tear-down, and needs `request` in the very method that adds it."""
    if hierarchy.defining("tearDown"):
        return False
    for access in cleanups:
        method, call = access.method, access.call
        if not (method and call and call.args and access.node.attr == "addCleanup"):
            return False
        if not (method.is_test or method is _only_set_up(hierarchy)) or function_node(method).decorator_list:
            return False
        if method.file.request_fixture(method.node, "request").decline:
            return False
    return True


def _write_finalizers(hierarchy: Hierarchy, cleanups: list[Access]) -> Form:
    for access in cleanups:
        file, call = access.file, access.call
        assert call
        arguments: list[ast.AST] = [*call.args, *call.keywords]
        if len(arguments) == 1 and not isinstance(arguments[0], ast.Starred):
            hierarchy.add(file, call, file.replace(access.node, "request.addfinalizer"))
        else:
            code, imports = "request.addfinalizer(partial($$$ALL))", ["from functools import partial"]
            hierarchy.add(file, call, file.replace(call, code, imports=imports, ALL=arguments))
    form = Form.HOOKS
    for method in filter(None, dict.fromkeys(access.method for access in cleanups)):
        file, node = method.file, method.node
        hierarchy.add(file, node, file.request_fixture(node, "request"))
        if method.name == "setUp":
            hierarchy.add(file, node, file.decorate(node, "pytest.fixture(autouse=True)", imports=_PYTEST))
            form = Form.FIXTURE
    return form


def _write_driver(hierarchy: Hierarchy, root: Definition, earlier: list[str], *, has_cleanups: bool) -> None:
    """An `ExitStack` runs the clean-ups last first, and also when the set-up has failed."""
    heirs = [cls for cls in hierarchy.cases if cls is root or root in cls.bases]
    steps, defaults, needed = ["yield"], [], [_STACK]
    for old, new in FIXTURE_HOOKS.items():
        if any(cls.member(old) for cls in heirs):
            steps.insert(0 if old == "setUp" else len(steps), f"self.{new}()")
            needed.append(new)
            defaults += [] if root.member(old) else [f"def {new}(self):\n    pass"]
    if any(sum(other is cls or other in cls.bases for other in hierarchy.roots) > 1 for cls in heirs):
        raise HeldError("hook", root.file, root.node, "A class has two bases that would each need the same fixture.")
    if steps == ["yield"] and not has_cleanups:
        return
    name = "_clean_up" if steps == ["yield"] else "_set_up_and_tear_down"
    for cls in hierarchy.classes:
        used = {node.attr for node in ast.walk(cls.node) if isinstance(node, ast.Attribute)}
        if taken := next((word for word in (name, *needed) if word in used or cls.member(word)), None):
            raise HeldError("name-taken", cls.file, cls.node, f"{cls.name} uses the name {taken} already.")
    imports = list(_PYTEST)
    if has_cleanups:
        steps = [f"with ExitStack() as self.{_STACK}:", *(f"    {step}" for step in steps)]
        imports.append("from contextlib import ExitStack")
    header = f"@pytest.fixture(autouse=True)\ndef {name}({', '.join(['self', *dict.fromkeys(earlier)])}):"
    code = "\n\n".join(["\n    ".join([header, *steps]), *defaults])
    file, body = root.file, class_node(root).body
    first = next((node for node in body if isinstance(node, ast.FunctionDef)), None)
    insertion = (
        file.insert_before(first, code, imports=imports)
        if first
        else file.insert_after(body[-1], code, imports=imports)
    )
    hierarchy.add(file, root.node, insertion)
