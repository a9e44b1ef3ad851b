"""Write the table and the one test, where the first copy stood."""

import ast
from collections.abc import Sequence

from codemods.edits import calls, classes, excerpts, positions
from codemods.edits.draft import Draft, FileDraft
from codemods.edits.layout import NewCode
from codemods.edits.text import PRAGMA
from codemods.index import syntax
from codemods.index.module import Function
from codemods.transforms.parametrize.table import Form, Table
from codemods.transforms.sharing.helpers import Parameter, parameter_spans
from codemods.workspace.source import Comment, SourceFile, Span


def rewrite(table: Table, draft: Draft) -> None:
    kept, top = table.copies[0], min(table.copies, key=lambda copy: copy.node.lineno)
    file = draft.file(kept.module)
    source, indent = file.source, file.source.indent(top.node.lineno)
    shared = set.intersection(*({c.words for c in positions.comments_of(source, copy.node)} for copy in table.copies))
    shared |= {comment.words for comment in positions.comments_of(source, kept.node) if PRAGMA.match(comment.words)}
    body = _body(file, table, shared)
    in_body = {comment.words for comment in SourceFile.from_text(body).comments.values()}
    above = [c.text for c in positions.comments_of(source, kept.node) if c.words in shared - in_body]
    if table.inlined:
        above += [c.text for c in positions.comments_of(source, table.inlined.helper.node) if c.words not in in_body]
    rows = _rows(file, table, shared)

    def new(code: str, levels_in: int = 0) -> list[str | NewCode]:
        piece = file.new_code(code, top.node.lineno, indent + file.style.indent * levels_in)
        return [piece.indent, piece, "\n"]

    common = [f"{indent}@{file.code(node)}\n" for node in kept.node.decorator_list if node not in table.marks[0]]
    names = [column.name for column in table.columns]
    parts: list[str | NewCode] = [f"{indent}{comment}\n" for comment in above]
    if table.form is Form.MARK:  # innermost, so that each old test's cases still run together
        mark = file.name(kept.outer, top.node.lineno, "pytest.mark.parametrize")
        parts += [*common, *new(f"@{mark}({_argument_names(file, names)}, {rows})"), *new(_header(table, names, None))]
        parts += [_docstring(table), body]
    elif table.form is Form.EXPAND:  # outermost, and its row comes before the mocks of `mock.patch`
        expand = file.name(kept.outer, top.node.lineno, "parameterized.parameterized.expand", short=True)
        parts += [
            *new(f"@{expand}({rows})"),
            *common,
            *new(_header(table, [_id_name(table), *names], 1)),
            _docstring(table),
            body,
        ]
    else:
        label, inner = _id_name(table), indent + file.style.indent
        parts += [
            *common,
            *new(_header(table, [], None)),
            _docstring(table),
            *new(f"for {', '.join([label, *names])} in {rows}:", 1),
        ]
        parts += [
            *new(f"with {kept.receiver}.subTest({label}):", 2),
            excerpts.reindent(body, inner, inner + file.style.indent * 2),
        ]
    newline = source.newline(top.node.lineno)
    parts = [part for part in parts if part]
    parts[-1] = str(parts[-1]).removesuffix("\n")
    file.absorb(positions.comments_of(source, top.node))
    lines = positions.top_line(source, top.node), positions.bottom_line(source, top.node)
    file.replace_lines(*lines, [part.replace("\n", newline) if isinstance(part, str) else part for part in parts])
    for other in [
        *(copy for copy in table.copies if copy is not top),
        *([table.inlined.helper] if table.inlined else []),
    ]:
        classes.remove_definition(file, other)
    if kept.owner:
        draft.claim(*((heir, table.name) for heir in draft.project.hierarchy.descendants(kept.owner)))


def _id_name(table: Table) -> str:
    text = table.copies[0].text + (table.inlined.helper.text if table.inlined else "")
    taken = {column.name for column in table.columns} | syntax.names_read(
        ast.parse(f"if 1:\n{text}" if text[0].isspace() else text)
    )
    taken |= table.copies[0].locals
    return next(name for name in ("name", "case", "_name", "_case_name") if name not in taken)


def _argument_names(file: FileDraft, names: Sequence[str]) -> str:
    """As one string where the file writes them so."""
    is_habit = any(
        f"parametrize({quote}" in line and "," in line.split(quote)[1]
        for line in file.source.lines
        if "parametrize(" in line
        for quote in "\"'"
        if quote in line
    )
    if len(names) == 1 or is_habit:
        return file.string(", ".join(names), 1000)
    return f"({', '.join(file.string(name, 1000) for name in names)})"


def _header(table: Table, names: list[str], at: int | None) -> str:
    annotations = {}
    if table.inlined:
        source = table.inlined.helper.module.source
        items = syntax.parameters(table.inlined.helper.node.args)
        annotations = {item.arg: f": {source.segment(item.annotation)}" for item in items if item.annotation}
    parameters = [name + annotations.get(name, "") for name in names]
    return calls.header_with(table.copies[0], positional=parameters, at=at, name=table.name)


def _shared_docstring(table: Table) -> Function | None:
    """The function whose docstring the new test gets. The others' go to their rows."""
    if table.inlined and syntax.has_docstring(table.inlined.helper.node):
        return table.inlined.helper
    texts = {ast.get_docstring(copy.node) for copy in table.copies}
    return table.copies[0] if len(texts) == 1 and None not in texts else None


def _docstring(table: Table) -> str:
    function = _shared_docstring(table)
    if not function:
        return ""
    source, node = function.module.source, function.node.body[0]
    text = source.segment(node).replace("\r\n", "\n")
    return f"{source.indent(function.body[0].lineno)}{text}\n" + "\n" * source.is_blank(syntax.last_line(node) + 1)


def _body(file: FileDraft, table: Table, shared: set[str]) -> str:
    source, kept = file.source, table.copies[0]
    if table.inlined:
        indent = source.indent(table.inlined.helper.body[0].lineno)
        assignments = "".join(f"{indent}{statement}\n" for statement in table.inlined.assignments)
        return assignments + excerpts.excerpt(source, *excerpts.body_lines(table.inlined.helper))
    first, last = excerpts.body_lines(kept)
    needless = [column.assignment for column in table.columns if column.assignment]
    spans = [Span(source.line_start(n.lineno), source.line_start(syntax.last_line(n) + 1), "") for n in needless]
    parameters = [
        Parameter(c.name, "", {}, {kept: [p for p in c.places if p is not getattr(c.assignment, "value", None)]})
        for c in table.columns
    ]
    spans += parameter_spans(kept, parameters)
    for comment in source.comments_in(first, last):
        if comment.words not in shared and not any(span.start <= comment.start < span.end for span in spans):
            spans.append(_without(source, comment))
    return excerpts.excerpt(source, first, last, spans).lstrip("\n")


def _without(source: SourceFile, comment: Comment) -> Span:
    start = source.line_start(comment.line)
    if comment.own_line:
        return Span(start, source.line_start(comment.line + 1), "")
    return Span(start + len(source.text[start : comment.start].rstrip()), comment.end, "")


def _rows(file: FileDraft, table: Table, shared: set[str]) -> str:
    source, rows, comments = file.source, [], []
    holder = _shared_docstring(table)
    cells = [
        [_cell(source, copy, column.values[index]) for column in table.columns]
        for index, copy in enumerate(table.copies)
    ]
    # pytest makes these very ids from the values.
    is_plain = (
        len(table.columns) == 1
        and [str(getattr(v, "value", "")) for v in table.columns[0].values if isinstance(v, ast.Constant)] == table.ids
    )
    for index, copy in enumerate(table.copies):
        label, marks = file.string(table.ids[index], 1000), [file.code(mark) for mark in table.marks[index]]
        if table.form is not Form.MARK:
            rows.append(f"({', '.join([label, *cells[index]])})")
        elif is_plain and not marks:
            rows.append(cells[index][0])
        else:
            extra = [f"marks={marks[0] if len(marks) == 1 else '[' + ', '.join(marks) + ']'}"] if marks else []
            param = file.name(copy.outer, copy.node.lineno, "pytest.param")
            rows.append(f"{param}({', '.join([*cells[index], *extra, f'id={label}'])})")
        docstring = ast.get_docstring(copy.node)
        own = [
            c.words
            for c in positions.comments_of(source, copy.node)
            if c.words not in shared and c.text not in "".join(marks)
        ]
        own = [docstring, *own] if docstring and docstring != (holder and ast.get_docstring(holder.node)) else own
        comments.append("".join(file.comment(words, copy.body[0].lineno, 1) for words in own))
    if is_plain and not any(comments):
        return f"[{', '.join(rows)}]"
    return "[\n" + "".join(f"{comment}{row},\n" for comment, row in zip(comments, rows, strict=True)) + "]"


def _cell(source: SourceFile, copy: Function, value: ast.expr) -> str:
    """A helper's default may come from another file, and a value on several lines may hold comments."""
    is_as_written = value in copy.parents and value.lineno == value.end_lineno
    text = source.segment(value) if is_as_written else ast.unparse(value)
    return f"({text})" if isinstance(value, ast.Tuple) and not text.startswith("(") else text
