"""One row of a parametrized test can be the target of `codemods tolerance`."""

import ast
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from codemods.edits import calls
from codemods.edits.draft import FileDraft
from codemods.edits.positions import colon_before
from codemods.index import syntax
from codemods.index.module import Function
from codemods.index.project import Project

_PARAMETRIZE, _EXPAND = "pytest.mark.parametrize", "parameterized.parameterized.expand"
_CLOSING_PARENTHESES = re.compile(r"(?:(?:\s|#.*\n)*\))+")


@dataclass(frozen=True, eq=False)
class Table:
    """A decorator lists the rows of a test in place."""

    function: Function
    call: ast.Call
    columns: list[str]
    rows: list[ast.expr]
    is_pytest: bool

    def cells(self, row: ast.expr) -> list[ast.expr]:
        if _is_param(row) and isinstance(row, ast.Call):
            return row.args
        return row.elts if isinstance(row, ast.Tuple | ast.List) and not self.has_bare_rows else [row]

    @property
    def has_bare_rows(self) -> bool:
        """pytest takes each row as the value itself where a string names only one column."""
        names = syntax.string_value(self.call.args[0]) if self.is_pytest else None
        return names is not None and "," not in names

    def stated_id(self, row: ast.expr) -> str | None:
        if not self.is_pytest:
            return syntax.string_value(self.cells(row)[0])
        own = syntax.argument(row, None, "id") if isinstance(row, ast.Call) else None
        listed = getattr(syntax.argument(self.call, None, "ids"), "elts", [])
        return syntax.string_value(own or dict(zip(self.rows, listed, strict=False)).get(row))

    def id_of(self, row: ast.expr) -> str:
        """A row without an id of its own gets the one that pytest makes from its values."""
        index = self.rows.index(row)
        parts = (
            _id_of_cell(cell) or f"{name}{index}" for name, cell in zip(self.columns, self.cells(row), strict=True)
        )
        return self.stated_id(row) or "-".join(parts)


@dataclass(frozen=True)
class Row:
    table: Table
    node: ast.expr

    def cell(self, column: str) -> ast.expr | None:
        return dict(zip(self.table.columns, self.table.cells(self.node), strict=True)).get(column)


def _is_param(row: ast.expr) -> bool:
    return isinstance(row, ast.Call) and syntax.last_name(row.func) == "param"


def _id_of_cell(cell: ast.expr) -> str | None:
    if isinstance(cell, ast.Constant):
        return str(cell.value)
    return ast.unparse(cell) if isinstance(cell, ast.UnaryOp) else syntax.last_name(cell)


def rows_of(project: Project, function: Function) -> Iterator[Row]:
    """A table is passed over if it is computed, or if its rows do not each give every column by position."""
    for call in (node for node in function.node.decorator_list if isinstance(node, ast.Call)):
        name = project.names.qualified(function.outer, call.func)
        position = {_PARAMETRIZE: 1, _EXPAND: 0}.get(name, len(call.args))
        rows = getattr(call.args[position], "elts", None) if position < len(call.args) else None
        if not rows or syntax.argument(call, None, "indirect"):
            continue
        if name == _PARAMETRIZE:
            texts = map(syntax.string_value, getattr(call.args[0], "elts", call.args[:1]))
            columns = [word.strip() for text in texts for word in (text or "").split(",") if word.strip()]
        else:
            width = len(getattr(rows[0], "elts", getattr(rows[0], "args", rows[:1])))
            columns = [parameter for parameter in function.parameters if parameter != function.receiver][:width]
        table = Table(function, call, columns, rows, name == _PARAMETRIZE)
        if columns and all(_is_whole(table, row) for row in rows):
            yield from (Row(table, row) for row in rows)


def _is_whole(table: Table, row: ast.expr) -> bool:
    cells = table.cells(row)
    is_listed = table.has_bare_rows or cells != [row] or isinstance(row, ast.Constant)
    return is_listed and len(cells) == len(table.columns) and not any(isinstance(c, ast.Starred) for c in cells)


def add_columns(file: FileDraft, target: Row, columns: Mapping[str, tuple[str, str]]) -> None:
    """Each new column comes with its value in the other rows, and its value in the target."""
    table, source, node = target.table, file.source, target.table.function.node
    for row in table.rows:
        values = ", ".join(new if row is target.node else old for old, new in columns.values())
        if table.cells(row) == [row]:
            file.replace_text(source.start(row), source.end(row), f"({source.segment(row)}, {values})")
        else:
            end = source.end(table.cells(row)[-1])
            # The node of a cell such as `(1 + 2)` ends before its own parentheses.
            if closing := _CLOSING_PARENTHESES.match(source.text, end, source.end(row) - 1):
                end = closing.end()
            file.replace_text(end, end, f", {values}")
    if table.is_pytest:
        names, all_columns = table.call.args[0], [*table.columns, *columns]
        if isinstance(names, ast.Constant):
            separator = "," if "," in str(names.value) and ", " not in str(names.value) else ", "
            code = file.string(separator.join(all_columns), 1000)
        else:
            listed = ", ".join(file.string(name, 1000) for name in all_columns)
            code = f"[{listed}]" if isinstance(names, ast.List) else f"({listed})"
        file.replace_text(source.start(names), source.end(names), code)
    # `parameterized` passes a row by position, before the mocks of `mock.patch`.
    position = None if table.is_pytest else len(table.columns) + bool(table.function.receiver)
    header = calls.header_with(table.function, positional=list(columns), at=position)
    file.replace_range(source.start(node), colon_before(source, node.body[0]) + 1, header)
    file.moves_code = True
