"""These functions write a table as a decorator, and give the test the table's parameters."""

import ast
from collections.abc import Sequence
from typing import NamedTuple

from codemods.edits import calls, classes, positions
from codemods.edits.draft import FileDraft
from codemods.edits.precedence import Precedence, parenthesized
from codemods.edits.spelling import NewImport
from codemods.index import syntax
from codemods.index.module import Function
from codemods.index.tables import Form, argument_names_style, has_ddt, plain_absl_base
from codemods.operations.comments import is_pragma


class Table(NamedTuple):
    parameters: Sequence[str]
    rows: str  # This is the code of a list, or the name of one.
    has_labels: bool = False  # Each row begins with its label, unless the form is pytest's.


def add_tables(file: FileDraft, test: Function, form: Form, tables: Sequence[Table], above: Sequence[str] = ()) -> None:
    """The first table varies slowest. The comments in `above` come to stand above the tables."""
    source, node = file.source, test.node
    # pytest's mark goes innermost, so that its ids come first. The others leave nothing above them to decorate.
    line = node.lineno if form is Form.MARK else syntax.first_line(node)
    while (comment := source.comments.get(line - 1)) and comment.own_line and is_pragma(comment):
        line -= 1
    indent = source.indent(node.lineno)
    if above:
        classes.insert_lines(file, line, "".join(f"{indent}{text}\n" for text in above))
    for table in reversed(tables):
        for code in _decorators(file, test, form, table):
            file.insert_above(line, code)
    if test.owner and form is Form.DDT and not has_ddt(file.project, test.owner):
        cls = test.owner.node
        file.insert_above(cls.lineno, f"@{file.name(test.owner.outer, syntax.first_line(cls), 'ddt.ddt')}")
        file.replace_text(source.start(cls), source.start(cls) + len("class"), "class")  # Only one change may add it.
    if test.owner and form is Form.ABSL and (base := plain_absl_base(file.project, test.owner)):
        file.replace_text(source.start(base), source.end(base), _absl(file, test, "TestCase", base.lineno))


def _decorators(file: FileDraft, test: Function, form: Form, table: Table) -> list[str]:
    scope, line = test.outer, syntax.first_line(test.node)
    is_listed = table.rows.startswith("[")
    if form is Form.MARK:
        mark = file.name(scope, line, "pytest.mark.parametrize")
        return [f"@{mark}({_argument_names(file, table.parameters)}, {table.rows})"]
    if form is Form.EXPAND:
        return [f"@{file.name(scope, line, 'parameterized.parameterized.expand', short=True)}({table.rows})"]
    arguments = table.rows[1:-1] if is_listed else f"*{table.rows}"
    if form is Form.ABSL:
        return [f"@{_absl(file, test, 'named_parameters' if table.has_labels else 'parameters', line)}({arguments})"]
    data = f"@{file.name(scope, line, 'ddt.named_data' if table.has_labels else 'ddt.data')}({arguments})"
    unpacks = len(table.parameters) > 1 and not table.has_labels
    return [data, f"@{file.name(scope, line, 'ddt.unpack')}"] if unpacks else [data]


def _absl(file: FileDraft, test: Function, name: str, line: int) -> str:
    if not file.project.names.lookup(test.module, "parameterized", line):
        file.imports.append(NewImport("absl.testing", "parameterized"))
    return f"parameterized.{name}"


def _argument_names(file: FileDraft, names: Sequence[str]) -> str:
    style = argument_names_style(file.project, file.module) if len(names) > 1 else ","
    if style in ("()", "[]"):
        return style[0] + ", ".join(string(file, name) for name in names) + style[1]
    return string(file, style.join(names))


def string(file: FileDraft, text: str) -> str:
    return file.string(text, len(ascii(text)) + 2)


def replace_header(
    file: FileDraft, test: Function, form: Form, name: str, parameters: Sequence[str], without: str = ""
) -> None:
    """pytest passes a row by keyword. The others pass it by position, before the mocks of `mock.patch`."""
    source, node = file.source, test.node
    header = calls.header_with(
        test, positional=parameters, at=None if form is Form.MARK else 1, name=name, without=without
    )
    file.replace_range(source.start(node), positions.colon_before(source, node.body[0]) + 1, header)
    file.moves_code = True


def cell_code(file: FileDraft, value: ast.expr) -> str:
    """The result is one item of a list, so a tuple has its parentheses."""
    code = file.code(value)
    return parenthesized(code, Precedence.LAMBDA, in_brackets=True) if isinstance(value, ast.Tuple) else code
