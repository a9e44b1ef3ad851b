"""These functions edit classes and whole definitions."""

import ast
from collections.abc import Sequence

from codemods.edits import positions
from codemods.edits.draft import Edit, FileDraft
from codemods.index import syntax
from codemods.index.module import Class, Function

_AFTER_MEMBERS = 1


def member_indent(cls: Class) -> str:
    return cls.module.source.indent(syntax.first_line(cls.node.body[0]))


def has_block(cls: Class) -> bool:
    """The result is false for `class Base: pass`."""
    return cls.module.source.starts_line(cls.node.body[0])


def remove_definition(file: FileDraft, definition: Function | Class) -> None:
    """Its comments go too, so the caller must have kept their words somewhere."""
    source, node, outer = file.source, definition.node, definition.outer
    file.absorb(positions.comments_of(source, node))
    file.remove_lines(node, outer.node.body, positions.top_line(source, node), positions.bottom_line(source, node))
    file.moves_code = True


def insert_lines(file: FileDraft, line: int, text: str, rank: int = 0) -> None:
    """The text goes above that line. `text` has plain newlines, and is indented already."""
    source = file.source
    offset = source.line_start(line)
    if offset == len(source.text) and source.text and not source.text.endswith(("\n", "\r")):
        text = "\n" + text.removesuffix("\n")
    file.edits.append(Edit(offset, offset, (text.replace("\n", source.newline(line - 1)),), rank))
    file.moves_code = True


def _drop_placeholder(file: FileDraft, cls: Class) -> bool:
    body = syntax.body_of(cls.node)
    file.filled.append(cls.node)
    is_placeholder = len(body) == 1 and syntax.is_filler(body[0])
    if is_placeholder:
        file.remove(body[0], cls.node.body)
    return is_placeholder and not syntax.has_docstring(cls.node)


def add_methods(file: FileDraft, cls: Class, methods: Sequence[str]) -> None:
    is_first = _drop_placeholder(file, cls)
    insert_lines(file, positions.bottom_line(file.source, cls.node) + 1, "\n" * (not is_first) + "\n".join(methods))


def add_attributes(file: FileDraft, cls: Class, statements: Sequence[str]) -> None:
    """The statements go after the docstring and the attributes that open the class."""
    line, is_after_docstring = _end_of_attributes(file, cls)
    text = "".join(f"{member_indent(cls)}{statement}\n" for statement in statements)
    file.filled.append(cls.node)
    above, below = "\n" if is_after_docstring else "", "" if file.source.is_blank(line + 1) else "\n"
    insert_lines(file, line + 1, above + text + below)


def add_members(file: FileDraft, cls: Class, code: str, *, opens_with_method: bool, methods_remain: bool) -> None:
    """The code is written from the left margin, and goes after the attributes that open the class."""
    source, (line, is_after_docstring) = file.source, _end_of_attributes(file, cls)
    piece, newline = file.new_code(code, line, member_indent(cls)), source.newline(line)
    is_first = line < syntax.first_line(cls.node.body[0])
    above = newline if is_after_docstring or (opens_with_method and not is_first) else ""
    # An attribute that leaves from below another keeps the blank line after it.
    replaces = not is_first and any(r.first == line + 1 and isinstance(r.statement, ast.Assign) for r in file.removals)
    below = newline if methods_remain and not source.is_blank(line + 1) and not replaces else ""
    offset = source.line_start(line + 1)
    file.filled.append(cls.node)
    file.edits.append(Edit(offset, offset, (above + piece.indent, piece, newline + below)))


def _end_of_attributes(file: FileDraft, cls: Class) -> tuple[int, bool]:
    """The result is the last line of the attributes that open the class, and whether only a docstring opens it."""
    source, body = file.source, cls.node.body
    count = next((index for index, node in enumerate(body) if isinstance(node, syntax.Definition)), len(body))
    leaving = {removal.statement for removal in file.removals}
    while count and body[count - 1] in leaving:
        count -= 1
    line = syntax.last_line(body[count - 1]) if count else source.line_of(positions.colon_before(source, body[0]))
    return line, count == 1 and syntax.has_docstring(cls.node)


def add_class_above(file: FileDraft, cls: Class, text: str) -> None:
    insert_lines(file, positions.top_line(file.source, cls.node), f"{text}\n\n", _AFTER_MEMBERS)


def add_class_below(file: FileDraft, cls: Class | None, text: str) -> None:
    """Without a class, at the end of the file."""
    line = positions.bottom_line(file.source, cls.node) if cls else file.source.line_count
    insert_lines(file, line + 1, "\n\n" * bool(file.source.text) + text, _AFTER_MEMBERS)


def add_first_base(file: FileDraft, cls: Class, name: str) -> None:
    source, node = file.source, cls.node
    arguments: list[ast.expr | ast.keyword] = [*node.bases, *node.keywords]
    file.moves_code = True
    colon = positions.colon_before(source, node.body[0])
    # The bound of a type parameter may have parentheses too.
    after_name = max(map(source.end, getattr(node, "type_params", ())), default=source.start(node))
    opening = source.text.find("(", after_name, colon)
    if arguments:
        start = min(map(source.start, arguments))
        if (lead := source.text[opening + 1 : start].lstrip()).startswith("("):  # `class Test((Base)):`
            start -= len(lead)
        line = source.line_of(start)
        is_alone = source.line(line).strip().rstrip(",") == source.segment(arguments[0])
        file.replace_text(start, start, f"{name},{source.newline(line) + source.indent(line) if is_alone else ' '}")
    else:
        file.replace_text(opening if opening >= 0 else colon, colon, f"({name})")
