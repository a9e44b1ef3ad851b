"""Each library names the rows of a table in its own way. These functions say what a row's test will be called."""

import ast
import re
from collections.abc import Sequence

from codemods.index import syntax
from codemods.index.tables import Form


def labelled_name(form: Form, test: str, index: int, count: int, label: str) -> str:
    """The table has `count` rows, and gives this one a label."""
    if form is Form.MARK:
        return f"{test}[{_escaped(label)}]"
    if form is Form.ABSL:
        return f"{test}_{label}" if test.startswith("test_") and not label.startswith("_") else test + label
    if form is Form.DDT:
        return re.sub(r"\W", "_", f"{test}_{index + 1:0{len(str(count))}}_{label}")
    if form is Form.EXPAND:
        return f"{test}_{index:0{len(str(count - 1))}}_{re.sub('[^a-zA-Z0-9_]+', '_', label)}"
    return test


def automatic_names(form: Form, test: str, parameters: Sequence[str], rows: Sequence[Sequence[ast.expr]]) -> list[str]:
    """The rows have no labels. Where `has_plain_id` is false for a cell, the name is only the likeliest one."""
    if form is Form.MARK:
        return [f"{test}[{label}]" for label in automatic_ids(parameters, rows)]
    if form is Form.ABSL:
        return [f"{test}{index}" for index in range(len(rows))]
    names = []
    for index, row in enumerate(rows):
        label = syntax.string_value(row[0])
        if form is Form.DDT:
            value = _literal(row[0] if len(row) == 1 else ast.Tuple(list(row)))
            label = None if value is ... else str(value)
        name = labelled_name(form, test, index, len(rows), label or "")
        names.append(name.removesuffix("_") if label is None else name)
    return names


def automatic_ids(parameters: Sequence[str], rows: Sequence[Sequence[ast.expr]]) -> list[str]:
    """pytest joins the values, and numbers the ids that come out the same."""
    ids = [
        "-".join(_id_of(cell, f"{name}{index}") for name, cell in zip(parameters, row, strict=False))
        for index, row in enumerate(rows)
    ]
    places: dict[str, list[int]] = {}
    for index, label in enumerate(ids):
        places.setdefault(label, []).append(index)
    for label, indexes in places.items():
        if len(indexes) > 1:
            for number, index in enumerate(indexes):
                ids[index] = f"{label}_{number}" if label[-1:].isdigit() else f"{label}{number}"
    return ids


def may_repeat_an_id(rows: Sequence[Sequence[ast.expr]]) -> bool:
    """pytest numbers a container by its row. Any two values that the source does not show may print alike."""

    def shown(cell: ast.expr, index: int) -> str:
        is_known = isinstance(cell, ast.List | ast.Tuple | ast.Set | ast.Dict) or _literal(cell) is not ...
        return _id_of(cell, f"row{index}") if is_known else ""

    return len({"-".join(shown(cell, index) for cell in row) for index, row in enumerate(rows)}) < len(rows)


def has_plain_id(cell: ast.expr) -> bool:
    """pytest shows such a value as it is written."""
    return isinstance(_literal(cell), str | int | float | None)


def _id_of(cell: ast.expr, fallback: str) -> str:
    value = _literal(cell)
    if isinstance(value, str | bytes):
        return _escaped(value if isinstance(value, str) else value.decode("latin-1"))
    if isinstance(value, int | float | complex | None):
        return str(value)
    parts = (syntax.dotted(cell) or fallback).split(".")
    is_enum_member = len(parts) > 1 and parts[-1].isupper() and parts[-2][:1].isupper()
    return ".".join(parts[-2:]) if is_enum_member else parts[-1]


def _literal(node: ast.expr) -> object:
    """The result is `...` for what is no literal."""
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        return ...


def _escaped(label: str) -> str:
    return label.encode("unicode_escape").decode()
