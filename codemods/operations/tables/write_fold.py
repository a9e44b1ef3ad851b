"""These functions turn the first copy into the test with the table, and remove the others."""

import ast
import re

from codemods.edits import classes, excerpts, positions
from codemods.edits.calls import keyword_spans
from codemods.edits.draft import Draft, FileDraft
from codemods.edits.removals import without_comment
from codemods.index import syntax
from codemods.index.attribute_name import AttributeName
from codemods.index.module import Function
from codemods.index.tables import Form
from codemods.operations.tables.decorator import Table, add_tables, cell_code, replace_header, string
from codemods.operations.tables.folded import Fold
from codemods.workspace.source import Comment, SourceFile, Span, with_line_feeds


def write_fold(fold: Fold, draft: Draft) -> None:
    kept, file = fold.kept, draft.file(fold.kept.module)
    source = file.source
    first, last = excerpts.body_lines(kept)
    start = source.line_of(positions.colon_before(source, kept.node.body[0])) + 1
    file.absorb([*fold.comments.dropped, *source.comments_in(start, last)])
    for mark in fold.marks[0]:
        file.absorb(source.comments_in(mark.lineno, syntax.last_line(mark)))
        file.replace_text(source.line_start(mark.lineno), source.line_start(syntax.last_line(mark) + 1), "")
    names = [column.name for column in fold.columns]
    body, indent = _body(source, fold), source.indent(kept.body[0].lineno)
    newline = source.newline(first)
    opening = "".join(f"{indent}{comment.text}\n" for comment in _above_docstring(fold, start, first))
    opening += _docstring(fold)
    if fold.form is Form.SUBTEST:
        unit, label = file.style.indent, fold.label_parameter
        loop = file.new_code(f"for {', '.join([label, *names])} in {_rows(file, fold)}:", first, indent)
        opening += "".join(f"{indent}{text}\n" for text in fold.comments.above)
        body = f"\n{indent}{unit}with {kept.receiver}.subTest({label}):\n" + excerpts.reindent(
            body, indent, indent + unit * 2
        )
        replace_header(file, kept, fold.form, fold.name, [])
        file.replace_lines(
            start, last, [opening.replace("\n", newline), indent, loop, body[:-1].replace("\n", newline)]
        )
    else:
        table = Table(names, _rows(file, fold), has_labels=bool(fold.labels))
        add_tables(file, kept, fold.form, [table], [*fold.comments.above, *_above_helper(fold)])
        replace_header(file, kept, fold.form, fold.name, _parameters(fold))
        file.replace_lines(start, last, [(opening + body)[:-1].replace("\n", newline)])
    for other in fold.copies[1:]:
        classes.remove_definition(file, other)
    if fold.inlined:
        classes.remove_definition(file, fold.inlined.helper)
    holders = draft.project.hierarchy.descendants(kept.owner) if kept.owner else [kept.module]
    draft.claim(*((holder, fold.name) for holder in holders))


def _parameters(fold: Fold) -> list[str]:
    pairs = [(fold.label_parameter, fold.label_annotation)] if fold.label_parameter else []
    pairs += [(column.name, column.annotation) for column in fold.columns]
    return [f"{name}: {annotation}" if annotation else name for name, annotation in pairs]


def _above_docstring(fold: Fold, start: int, first: int) -> list[Comment]:
    comments = fold.kept.module.source.comments_in(start, first - 1)
    return [comment for comment in comments if comment not in fold.comments.dropped]


def _above_helper(fold: Fold) -> list[str]:
    if not fold.inlined:
        return []
    helper = fold.inlined.helper
    first = excerpts.body_lines(helper)[0]
    return [
        comment.text for comment in positions.comments_of(helper.module.source, helper.node) if comment.line < first
    ]


def _docstring(fold: Fold) -> str:
    function = fold.documented
    if not function:
        return ""
    source, node = function.module.source, function.node.body[0]
    text = with_line_feeds(source.segment(node))
    gap = "\n" if source.is_blank(syntax.last_line(node) + 1) else ""
    return f"{source.indent(function.body[0].lineno)}{text}\n{gap}"


def _body(source: SourceFile, fold: Fold) -> str:
    if fold.inlined:
        indent = source.indent(fold.inlined.helper.body[0].lineno)
        assignments = "".join(f"{indent}{statement}\n" for statement in fold.inlined.assignments)
        return assignments + excerpts.excerpt(source, *excerpts.body_lines(fold.inlined.helper))
    first, last = excerpts.body_lines(fold.kept)
    needless = [_lines_of(source, column.assignment) for column in fold.columns if column.assignment]
    spans = _value_spans(source, fold)
    spans += [without_comment(source, comment) for comment in fold.comments.dropped if first <= comment.line <= last]
    spans = [span for span in spans if not any(gone.start <= span.start < gone.end for gone in needless)]
    for statement, texts in fold.comments.inserted.items():
        line = syntax.first_line(statement)
        offset = source.line_start(line)
        spans.append(Span(offset, offset, "".join(f"{source.indent(line)}{text}\n" for text in texts)))
    return _without_extra_gaps(excerpts.excerpt(source, first, last, [*needless, *spans]), bool(needless))


def _without_extra_gaps(body: str, has_lost_lines: bool) -> str:
    """The blank lines above and below a removed statement become one."""
    if not has_lost_lines or "\n\n\n" not in body:
        return body.lstrip("\n")
    fragment = SourceFile.from_text(body)
    numbered = enumerate(fragment.lines, 1)
    lines = (
        line
        for number, line in numbered
        if line.strip() or number in fragment.string_lines or (number > 1 and not fragment.is_blank(number - 1))
    )
    return "".join(lines).lstrip("\n")


def _lines_of(source: SourceFile, statement: ast.stmt) -> Span:
    return Span(source.line_start(statement.lineno), source.line_start(syntax.last_line(statement) + 1), "")


def _value_spans(source: SourceFile, fold: Fold) -> list[Span]:
    names: dict[ast.expr, str] = {node: fold.locals[node.id] for node in fold.kept.name_nodes if node.id in fold.locals}
    keywords: dict[ast.Call, list[str]] = {}
    for column in fold.columns:
        for place in column.places:
            if isinstance(place, ast.expr):
                names[place] = column.name
            else:
                keywords.setdefault(place[0], []).append(f"{place[1]}={column.name}")
    added = [span for call, listed in keywords.items() for span in keyword_spans(source, call, listed)]
    values = (
        place for place in names if not isinstance(place, AttributeName) and syntax.dotted(place) not in fold.locals
    )
    brackets = [span for place in values for span in _needless_parentheses(source, fold.kept, place)]
    return [*excerpts.replacing(source, names), *added, *brackets]


def _needless_parentheses(source: SourceFile, test: Function, value: ast.expr) -> list[Span]:
    """A name needs none of its own. Those of a call of which it is the only argument stay."""
    start, end = source.start(value), source.end(value)
    opening, closing = start - 1, end
    while source.text[opening].isspace():
        opening -= 1
    while source.text[closing : closing + 1].isspace():
        closing += 1
    is_enclosed = source.text[opening] == "(" and source.text.startswith(")", closing)
    if not is_enclosed or not re.match(r"[\s=,(]", source.text[opening - 1]):
        return []
    parent = test.parents[value]
    if isinstance(parent, ast.ClassDef) or (isinstance(parent, ast.Call) and source.end(parent) == closing + 1):
        return []
    touches_a_word = source.text[closing + 1 : closing + 2].isalnum()
    if touches_a_word or source.comments_in(source.line_of(opening), source.line_of(closing)):
        return []
    return [Span(opening, start, ""), Span(end, closing + 1, "")]


def _rows(file: FileDraft, fold: Fold) -> str:
    rows, comments, previous = [], [], ""
    needs_param = fold.form is Form.MARK and (fold.labels or any(fold.marks))
    param = file.name(fold.kept.outer, syntax.first_line(fold.kept.node), "pytest.param") if needs_param else ""
    for index in fold.order:
        copy = fold.copies[index]
        rows.append(_row(file, fold, index, param))
        comment = _row_comment(file, fold, copy)
        comments.append("" if comment == previous else comment)
        previous = comment
    if not any(comments) and not fold.labels and len(fold.columns) == 1:
        return f"[{', '.join(rows)}]"
    return "[\n" + "".join(f"{comment}{row},\n" for comment, row in zip(comments, rows, strict=True)) + "]"


def _row(file: FileDraft, fold: Fold, index: int, param: str) -> str:
    copy = fold.copies[index]
    cells = [_cell(file, copy, column.values[index]) for column in fold.columns]
    label = [string(file, fold.labels[copy])] if fold.labels else []
    if fold.form is not Form.MARK:
        if label or len(cells) > 1:
            return f"({', '.join([*label, *cells])})"
        return f"({cells[0]},)" if fold.form is Form.EXPAND else cells[0]
    marks = [file.code(mark) for mark in fold.marks[index]]
    extra = [f"marks={marks[0]}" if len(marks) == 1 else f"marks=[{', '.join(marks)}]"] if marks else []
    extra += [f"id={text}" for text in label]
    if not extra:
        return cells[0] if len(cells) == 1 else f"({', '.join(cells)})"
    return f"{param}({', '.join([*cells, *extra])})"


def _cell(file: FileDraft, copy: Function, value: ast.expr) -> str:
    if isinstance(value, AttributeName):
        return string(file, value.attribute.attr)
    if value in copy.parents:
        return cell_code(file, value)
    text = syntax.string_value(value)  # It is a helper's default, and may come from another file.
    return ast.unparse(value) if text is None else string(file, text)


def _row_comment(file: FileDraft, fold: Fold, copy: Function) -> str:
    docstring = ast.get_docstring(copy.node)
    is_own = docstring != (fold.documented and ast.get_docstring(fold.documented.node))
    opening = file.comment(docstring, copy.body[0].lineno, 1) if docstring and is_own else ""
    room = file.room(copy.body[0].lineno, 1)
    texts = fold.comments.rows[copy]
    if any(len(text) > room for text in texts):
        return opening + file.comment(" ".join(text.lstrip("#") for text in texts), copy.body[0].lineno, 1)
    return opening + "".join(f"{text}\n" for text in texts)
