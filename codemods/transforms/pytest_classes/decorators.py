"""This module turns unittest's decorators into marks, and checks the ones that stay."""

import ast

from codemods.api import Definition, File
from codemods.transforms.pytest_asserts.code import NewCode
from codemods.transforms.pytest_asserts.comparisons import negation
from codemods.transforms.pytest_asserts.methods import KeptError, bind, callee, last_name
from codemods.transforms.pytest_asserts.values import FunctionNode, origin, type_of
from codemods.transforms.pytest_classes.handing_on import require_no_need
from codemods.transforms.pytest_classes.hierarchy import HeldError, Hierarchy, reached_from
from codemods.transforms.pytest_classes.tables import TABLE_DECORATORS, write_table

_MARKS = ("unittest.skip", "unittest.skipIf", "unittest.skipUnless", "unittest.expectedFailure")
# These treat a plain class as they treat a `TestCase`.
_HARMLESS = ("pytest.", "unittest.mock.patch", "builtins.", "typing.", "typing_extensions.", "hypothesis.", "abc.")
_OPPOSITES: dict[type, str] = {ast.Eq: "!=", ast.NotEq: "==", ast.Lt: ">=", ast.LtE: ">", ast.Gt: "<=", ast.GtE: "<"}
_ORDERED = ("sys.platform", "sys.version_info", "sys.maxsize", "sys.maxunicode", "os.name")


def convert_decorators(hierarchy: Hierarchy) -> None:
    tests = [method for method in hierarchy.methods if method.name.startswith("test") and not method.is_fixture]
    for target in [*hierarchy.classes, *tests]:
        file, node = target.file, target.node
        assert isinstance(node, ast.ClassDef | FunctionNode)
        filled = 0
        for decorator in node.decorator_list:
            name = _name_of(file, decorator)
            if name in _MARKS:
                _require_only_run(target, decorator)
                _write_mark(hierarchy, file, decorator, name)
            elif name == "pytest.mark.parametrize":
                raise HeldError("decorator", file, decorator, "pytest ignores this mark on a TestCase.")
            elif name == "ddt.ddt":
                hierarchy.add(file, decorator, file.remove(decorator))
            elif not name.startswith(_HARMLESS) and name not in TABLE_DECORATORS:
                _check_unknown(hierarchy, target, decorator)
            filled += _passes_mock(file, decorator)
        if isinstance(node, FunctionNode):
            _check_parameters(hierarchy, target, node, filled)


def _name_of(file: File, decorator: ast.expr) -> str:
    return file.qualified_name(callee(decorator))


def _passes_mock(file: File, decorator: ast.expr) -> bool:
    position = {"unittest.mock.patch": 1, "unittest.mock.patch.object": 2}.get(_name_of(file, decorator))
    if position is None or not isinstance(decorator, ast.Call):
        return False
    return len(decorator.args) <= position and all(keyword.arg != "new" for keyword in decorator.keywords)


def _check_parameters(hierarchy: Hierarchy, test: Definition, node: FunctionNode, mocks: int) -> None:
    """pytest takes every parameter for a fixture, unless `mock.patch` or Hypothesis fills it."""
    file, owner = test.file, test.owner
    assert owner
    inner = {
        part
        for item in ast.walk(node)
        if item is not node and isinstance(item, FunctionNode)
        for part in ast.walk(item)
    }
    if isinstance(node, ast.AsyncFunctionDef) or any(
        isinstance(part, ast.Yield | ast.YieldFrom) for part in ast.walk(node) if part not in inner
    ):
        raise HeldError("collection", file, node, f"{test.name} is a coroutine or a generator, which pytest refuses.")
    mocks += sum(_passes_mock(file, decorator) for decorator in getattr(owner.node, "decorator_list", ()))
    names = [_name_of(file, decorator) for decorator in node.decorator_list]
    if any(name in TABLE_DECORATORS for name in names):
        write_table(hierarchy, test, mocks)
        return
    required = len(node.args.args) - len(node.args.defaults) - ("builtins.staticmethod" not in names)
    if (required > mocks or None in node.args.kw_defaults) and "hypothesis.given" not in names:
        message = f"{test.name} takes an argument that pytest would take for a fixture."
        raise HeldError("parameters", file, node, message)


def _require_only_run(target: Definition, decorator: ast.expr) -> None:
    """A mark acts only where pytest sees it, whereas unittest's decorator wraps the method."""
    file, node = target.file, target.node
    if not isinstance(node, FunctionNode):
        return
    if any(home.definition(use) is target for home, use in target.uses()):
        raise HeldError(
            "decorator", file, decorator, f"Other code calls {target.name}, and a mark would not stop that."
        )
    for outer in node.decorator_list[: node.decorator_list.index(decorator)]:
        wrapper = file.definition(callee(outer))
        parts = list(ast.walk(wrapper.node))[1:] if wrapper else []
        if any(isinstance(part, FunctionNode) for part in parts) and "wraps" not in map(last_name, parts):
            raise HeldError("decorator", file, outer, f"@{last_name(outer)} would hide the mark below it from pytest.")


def _check_unknown(hierarchy: Hierarchy, target: Definition, decorator: ast.expr) -> None:
    file, head = target.file, callee(decorator)
    label = f"@{file.code(head)}"
    if isinstance(target.node, ast.ClassDef):
        raise HeldError("decorator", file, decorator, f"{label} may work only on a TestCase.")
    definition = file.definition(head)
    if not definition:
        hierarchy.doubts.append(f"{label} could not be read; see that it needs no TestCase.")
        return
    require_no_need(definition, file, decorator)
    words = {last_name(part) for item in reached_from(definition) for part in ast.walk(item.node)}
    if words & {"skip", "skipIf", "skipUnless"} and hierarchy.defining("setUp", "tearDown"):
        hierarchy.doubts.append(f"{label} will skip {target.name} only after its set-up; see that the set-up can run.")


def _write_mark(hierarchy: Hierarchy, file: File, decorator: ast.expr, name: str) -> None:
    if not isinstance(decorator, ast.Call):
        mark = "pytest.mark.skip" if name == "unittest.skip" else "pytest.mark.xfail(strict=True)"
        hierarchy.add(file, decorator, file.replace(decorator, mark, imports=["import pytest"]))
        return
    code = NewCode(file, decorator)
    try:
        if name == "unittest.skip":
            mark = f"{code.imported('pytest.mark.skip')}(reason={code.as_text(bind(decorator, ['reason'])['reason'])})"
        else:
            arguments = bind(decorator, ["condition", "reason"])
            condition = (_opposite if name == "unittest.skipUnless" else _truth)(code, arguments["condition"])
            mark = f"{code.imported('pytest.mark.skipif')}({condition}, reason={code.as_text(arguments['reason'])})"
    except KeptError as kept:
        raise HeldError("decorator", file, decorator, kept.message) from None
    code.lines.append(mark)
    hierarchy.add(file, decorator, code.replacing(decorator, {}))


def _truth(code: NewCode, node: ast.expr) -> str:
    """pytest would evaluate a condition that is a string."""
    return code.hole(node) if _is_boolean(code.file, node) else f"{code.builtin('bool')}({code.hole(node)})"


def _opposite(code: NewCode, node: ast.expr) -> str:
    match node:
        case ast.UnaryOp(op=ast.Not()):
            return _truth(code, node.operand)
        case ast.Compare(ops=[operator], comparators=[right]) if type(operator) in _OPPOSITES:
            left = node.left.value if isinstance(node.left, ast.Subscript) else node.left
            if code.file.refers_to(left, *_ORDERED):
                return f"{code.hole(node.left)} {_OPPOSITES[type(operator)]} {code.hole(right)}"
    return negation(code, node)


def _is_boolean(file: File, node: ast.expr, depth: int = 0) -> bool:
    file, node = origin(file, node)
    match node:
        case ast.Compare() | ast.UnaryOp(op=ast.Not()):
            return True
        case ast.BoolOp() if depth < 5:
            return all(_is_boolean(file, value, depth + 1) for value in node.values)
        case ast.Call(func=ast.Attribute(attr="startswith" | "endswith")):
            return True
        case ast.Name() | ast.Attribute() if (flag := file.definition(node)) and not flag.owner:
            # A flag is often set to True in a `try`, and to False in its handler.
            settings = (item for item in flag.file.nodes(ast.Assign) if flag.name in map(last_name, item.targets))
            types = {type_of(flag.file, item.value) for item in settings}
            return types == {"bool"}
    return type_of(file, node) in ("bool", "int")
