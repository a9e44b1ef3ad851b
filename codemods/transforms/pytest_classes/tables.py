"""This module turns the rows of `parameterized.expand` and of ddt into `pytest.mark.parametrize`."""

import ast

from codemods.api import Definition, File
from codemods.transforms.pytest_asserts.methods import callee
from codemods.transforms.pytest_asserts.values import origin
from codemods.transforms.pytest_classes.hierarchy import HeldError, Hierarchy, class_node, function_node

_EXPAND, _DATA, _UNPACK = "parameterized.parameterized.expand", "ddt.data", "ddt.unpack"
TABLE_DECORATORS = frozenset({_EXPAND, _DATA, _UNPACK})


def write_table(hierarchy: Hierarchy, test: Definition, mocks: int) -> None:
    file, node = test.file, function_node(test)
    named = [(file.qualified_name(callee(item)), item) for item in node.decorator_list]
    tables = [(name, item) for name, item in named if name in (_EXPAND, _DATA)]
    unpacking = [item for name, item in named if name == _UNPACK]
    parameters = [item.arg for item in node.args.args[1:]]

    def held(why: str) -> HeldError:
        return HeldError("table", file, node, f"The rows of {test.name} cannot become a table of pytest's: {why}.")

    if len(tables) != 1 or not isinstance(call := tables[0][1], ast.Call) or call.keywords or not call.args:
        raise held("its decorator has options, or it has several")
    if mocks or node.args.defaults or node.args.vararg or node.args.kwarg or node.args.kwonlyargs or not parameters:
        raise held("they do not fill exactly its parameters")
    if taken := {*parameters} & test.visible_fixtures:
        raise held(f"{min(taken)} is the name of a fixture")
    is_ddt = tables[0][0] == _DATA
    if is_ddt and not (
        test.owner and any(file.refers_to(item, "ddt.ddt") for item in class_node(test.owner).decorator_list)
    ):
        raise held("its class lacks @ddt")
    starred = call.args[0].value if len(call.args) == 1 and isinstance(call.args[0], ast.Starred) else None
    table = starred if is_ddt else call.args[0]
    rows = _items(file, table) if table else call.args
    is_whole = is_ddt and not unpacking  # Each row is then one argument, whatever it holds.
    if not rows or (not is_ddt and len(call.args) > 1):
        raise held("they are not written out")
    if is_whole and len(parameters) > 1:
        raise held("they do not fill exactly its parameters")
    are_strings = not is_ddt and all(isinstance(row, ast.Constant) and isinstance(row.value, str) for row in rows)
    is_unpacked = not is_whole and not (are_strings and len(parameters) == 1)
    if is_unpacked and not all(_is_row_of(file, row, len(parameters)) for row in rows):
        raise held("they do not fill exactly its parameters")
    names = _names(file, parameters)
    inner: dict[ast.expr, str] = {}
    if is_unpacked and len(parameters) == 1:
        if (
            call in file.ancestors(rows[0])
            and not file.comments(call)
            and all(row.lineno == row.end_lineno for row in rows)
        ):
            inner = {row: file.code(_items(file, row)[0]) for row in rows}
        else:
            names = f"({names},)"  # pytest unpacks a row of one item only if the names are a tuple too.
    code = f"pytest.mark.parametrize({names}, {'$ROWS' if table else '[$$$ROWS]'})"
    hierarchy.add(file, call, file.replace(call, code, imports=["import pytest"], inner=inner, ROWS=table or call.args))
    hierarchy.add(file, call, *map(file.remove, unpacking))
    hierarchy.doubts.append("The rows of parametrized tests get pytest's ids; see that nothing selects them by name.")


def _names(file: File, parameters: list[str]) -> str:
    """They are written as in the file's other tables, and else as a tuple, as `parametrize` writes them."""
    firsts = [call.args[0] for call in file.calls("pytest.mark.parametrize") if call.args]
    if len(parameters) == 1 or any(isinstance(node, ast.Constant) and "," in str(node.value) for node in firsts):
        return file.literal(", ".join(parameters))
    return f"({', '.join(map(file.literal, parameters))})"


def _is_row_of(file: File, row: ast.expr, length: int) -> bool:
    return isinstance(row, ast.Tuple | ast.List) and len(_items(file, row)) == length


def _items(file: File, node: ast.expr) -> list[ast.expr]:
    """The result is empty unless the source shows every item."""
    value = node if isinstance(node, ast.List | ast.Tuple) else origin(file, node)[1]
    items = value.elts if isinstance(value, ast.List | ast.Tuple) else []
    return [] if any(isinstance(item, ast.Starred) for item in items) else items
