"""These operations keep comments, precedence and layout, and claim nothing about what the new code means.

New code is written from the left margin, with plain newlines.
"""

import ast
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from codemods.edits import positions
from codemods.edits.draft import Draft, Edit, FileDraft
from codemods.edits.margin import comments_in_code, indented, misaligned_lines
from codemods.edits.precedence import Precedence, parenthesized, required_by
from codemods.index import syntax
from codemods.index.module import Module
from codemods.index.nodes import nodes_of
from codemods.model import Decline
from codemods.operations.comments import is_pragma
from codemods.operations.operation import Concern, Doubt, Operation, checked
from codemods.workspace.source import Comment, SourceFile

_DEFINITION = re.compile(r"@|(async )?def |class ")
_SHARED_LINE = Decline("shared-line", "The statement shares its line with another, which leaves no room for new lines.")


def replace_expression(module: Module, node: ast.expr, code: str) -> Operation:
    """The new code gets the parentheses that it needs. Comments that it lacks go above the statement."""
    source, nodes = module.source, nodes_of(module)
    start, end = source.start(node), source.end(node)
    displaced = _displaced_comments(source, start, end, code)

    def edit(draft: Draft) -> None:
        file, parent = draft.file(module), next(nodes.ancestors(node))
        before, after = source.text[start - 1 : start], source.text[end : end + 1]
        required, in_brackets = required_by(parent, node), (before, after) == ("(", ")")
        if isinstance(parent, ast.Call) and isinstance(node, ast.GeneratorExp) and source.end(parent) == end:
            new = f"({parenthesized(code, required, in_brackets=True)})"  # It shared the parentheses of the call.
        else:
            new = parenthesized(code, min(required, Precedence.LAMBDA) if in_brackets else required)
            new = (" " if before.isalnum() else "") + new
        new += " " if after.isalnum() else ""
        file.replace_text(start, end, indented(new, source.indent(node.lineno), source.newline(node.lineno)))
        file.moves_code = True
        file.misaligned |= misaligned_lines(new)
        decorators = [item for item in (node, *nodes.ancestors(node)) if nodes.is_decorator(item)]
        line = getattr(decorators[0], "lineno", 1) if decorators else nodes.statement_of(node).lineno
        _put_above(file, line, displaced)

    return Operation(edit, (module.path,), checked([*f_string_concerns(module, node, code), *_pragmas(displaced)]))


def replace_statements(module: Module, statements: Sequence[ast.stmt], code: str) -> Operation:
    """The statements follow one another. The decorators of the first stay, and so do all comments."""
    source, first, last = module.source, statements[0], statements[-1]
    start, end, line = source.start(first), source.end(last), first.lineno
    is_compound = len(statements) > 1 or any(syntax.blocks_of(first))
    if is_compound and (trailing := source.comments.get(syntax.last_line(last))) and not _shares_end(source, last):
        end = trailing.end
    displaced = _displaced_comments(source, start, end, code)
    header, newline, rest = code.partition("\n")
    if displaced and displaced[0].line == line and header.endswith(":") and "#" not in header:
        code = f"{header}  {displaced.pop(0).text}{newline}{rest}"
    is_on_header = source.text_before(first).rstrip().endswith(":")

    def edit(draft: Draft) -> None:
        file = draft.file(module)
        file.moves_code = True
        file.misaligned |= misaligned_lines(code)
        if is_on_header and "\n" in code:
            indent, gap = source.indent(line) + file.style.indent, len(source.text[:start].rstrip(" \t"))
            file.replace_text(gap, end, indented(f"\n{code}", indent, source.newline(line)))
        else:
            file.replace_text(start, end, indented(code, source.indent(line), source.newline(line)))
        _put_above(file, line, displaced)

    concerns = [*_elif_concerns(source, first), *_pragmas(displaced)]
    if "\n" in code and (_shares_end(source, last) or not (source.starts_line(first) or is_on_header)):
        concerns.append(_SHARED_LINE)
    return Operation(edit, (module.path,), checked(concerns))


def remove_statement(module: Module, node: ast.stmt) -> Operation:
    """Its comments stay, and a block that it leaves empty gets `pass`."""
    block, concerns = nodes_of(module).block_of(node), checked(_elif_concerns(module.source, node))
    return Operation(lambda draft: draft.file(module).remove(node, block), (module.path,), concerns)


def insert_before(module: Module, node: ast.stmt, code: str) -> Operation:
    """The code goes above the statement's decorators and comments."""
    source = module.source

    def edit(draft: Draft) -> None:
        file, line = draft.file(module), positions.top_line(source, node)
        piece, offset = file.new_code(code, line, source.indent(node.lineno)), source.line_start(line)
        file.edits.append(Edit(offset, offset, (piece.indent, piece, piece.newline * (1 + _blank_lines(node, code)))))

    return Operation(edit, (module.path,), checked(_insertion_concerns(source, node)))


def insert_after(module: Module, node: ast.stmt, code: str) -> Operation:
    """The code goes below the statement's last line."""
    source = module.source

    def edit(draft: Draft) -> None:
        file = draft.file(module)
        piece = file.new_code(code, node.lineno)
        separator = piece.newline * (1 + _blank_lines(node, code)) + piece.indent
        file.append_code(source.line_end(syntax.last_line(node)), separator, piece)

    return Operation(edit, (module.path,), checked(_insertion_concerns(source, node)))


def move_out(module: Module, node: ast.stmt) -> Operation:
    """The statement, and those after it in its block, move one level out. They end the statement around them."""
    source, nodes = module.source, nodes_of(module)
    block, holder = nodes.block_of(node), nodes.parent(node)
    if not isinstance(holder, ast.stmt) or [*syntax.blocks_of(holder)][-1] is not block or node is block[0]:
        raise ValueError("only the end of a statement's last block can move out, and something must stay in it")

    def edit(draft: Draft) -> None:
        file, first = draft.file(module), positions.top_line(source, node)
        blank = first - 1 - max(line for line in range(1, first) if source.line(line).strip())
        if (missing := _blank_lines(holder, "") - blank) > 0:
            file.replace_text(source.line_end(first - 1), source.line_end(first - 1), source.newline(first) * missing)
        last = positions.bottom_line(source, block[-1])
        file.dedent(first, last, source.indent(node.lineno), source.indent(holder.lineno))

    return Operation(
        edit, (module.path,), checked([*_insertion_concerns(source, node), *_elif_concerns(source, holder)])
    )


def add_decorator(module: Module, node: syntax.Definition, code: str) -> Operation:
    """The new decorator is the innermost."""
    return Operation(lambda draft: draft.file(module).insert_above(node.lineno, f"@{code}"), (module.path,))


def remove_decorator(module: Module, node: ast.expr) -> Operation:
    """Its comments stay."""
    source, first, last = module.source, node.lineno, syntax.last_line(node)

    def edit(draft: Draft) -> None:
        draft.file(module).drop_lines(first, last, source.indent(first))

    return Operation(edit, (module.path,), checked(_pragmas(source.comments_in(first, last))))


def remove_comment(module: Module, line: int) -> Operation:
    """A comment that stands alone takes its line with it."""
    comment = module.source.comments[line]
    return Operation(lambda draft: draft.file(module).absorb([comment]), (module.path,), deletes_comments=True)


def _blank_lines(neighbour: ast.stmt, code: str) -> int:
    if isinstance(neighbour, syntax.Definition) or _DEFINITION.match(code):
        return 1 if neighbour.col_offset else 2
    return int(isinstance(neighbour, ast.Import | ast.ImportFrom) and not code.startswith(("import ", "from ")))


def _put_above(file: FileDraft, line: int, comments: list[Comment]) -> None:
    source = file.source
    for comment in comments:
        offset = source.line_start(line)
        file.replace_text(offset, offset, source.indent(line) + comment.text + source.newline(line))


def _displaced_comments(source: SourceFile, start: int, end: int, code: str) -> list[Comment]:
    """The result holds the comments in that range which the new code lacks."""
    if "#" not in source.text[start:end]:
        return []
    kept, displaced = Counter(comments_in_code(code)), []
    for comment in source.comments_in(source.line_of(start), source.line_of(end)):
        if start <= comment.start < end:
            kept[comment.text] -= 1
            if kept[comment.text] < 0:
                displaced.append(comment)
    return displaced


def _pragmas(displaced: list[Comment]) -> Iterator[Concern]:
    for comment in displaced:
        if is_pragma(comment):
            yield Doubt(f"The comment `{comment.text}` leaves its line; see that it still applies.")


def f_string_concerns(module: Module, node: ast.expr, code: str) -> Iterator[Concern]:
    """Before Python 3.12, an f-string cannot hold every expression, and the positions inside it may be wrong."""
    nodes = nodes_of(module)
    if not nodes.is_in_string(node):
        return
    fields = [item for item in nodes.ancestors(node) if isinstance(item, syntax.INTERPOLATIONS)]
    source = module.source
    is_located = bool(fields) and source.segment(node) == ast.unparse(node)
    prints_itself = any(re.match(r"\s*=", source.text[source.end(field.value) :][:80]) for field in fields)
    if not is_located or prints_itself or re.search(r"""['"\\#{\n]""", code):
        yield Decline("f-string", "The code stands inside an f-string, where it cannot be replaced exactly.")


def _shares_end(source: SourceFile, node: ast.stmt) -> bool:
    return source.text[source.end(node) : source.line_end(syntax.last_line(node))].lstrip().startswith(";")


def _insertion_concerns(source: SourceFile, node: ast.stmt) -> Iterator[Concern]:
    yield from _elif_concerns(source, node)
    if not source.starts_line(node) or _shares_end(source, node):
        yield _SHARED_LINE


def _elif_concerns(source: SourceFile, node: ast.stmt) -> Iterator[Concern]:
    if isinstance(node, ast.If) and source.text.startswith("elif", source.start(node)):
        yield Decline("elif", "An `elif` is part of the `if` above it, and cannot be edited as a statement.")
