"""This module adds an import to a file."""

import ast
import contextlib
import re
from itertools import groupby, takewhile

from codemods.edits.import_order import ImportNode, module_of, name_position, section_of, statement_position
from codemods.edits.spelling import NewImport
from codemods.index import known, syntax
from codemods.index.guards import for_type_checkers
from codemods.index.locator import Locator
from codemods.workspace.source import SourceFile, Span, UnreadableError
from codemods.workspace.style import Style

_FIRST_DEFINITION = re.compile(r"^(?:class |def |async def |@)", re.MULTILINE)
_OTHER_STATEMENT = re.compile(r"[\r\n](?!class |def |async def |[@#) \t\r\n]|\Z)")


def parse_imports(source: SourceFile) -> ast.Module:
    """The tree has all of the module's own imports. It ends at the first definition, if they all come before."""
    hit = _FIRST_DEFINITION.search(source.text)
    if hit and (source.text.find("import", hit.start()) < 0 or not _OTHER_STATEMENT.search(source.text, hit.start())):
        with contextlib.suppress(UnreadableError):  # That line was inside a string.
            tree = source.splice([Span(hit.start(), len(source.text), "")]).parse()
            if _header(tree):
                return tree
    return source.parse()


def add_import(source: SourceFile, needed: NewImport, style: Style, locator: Locator) -> SourceFile:
    tree = parse_imports(source)
    neighbours = _under_guard(tree, needed) or _run_for(tree, needed)
    if any(_provides(node, needed) for node in neighbours):
        return source
    relatives = [node for node in neighbours if isinstance(node, ast.ImportFrom) and module_of(node) == needed.module]
    if hosts := [node for node in relatives if needed.member and _can_take(node, needed, style)]:
        return source.splice(_extend(source, hosts[0], needed, style))
    if neighbours and (neighbours[0] not in tree.body or neighbours[0].col_offset):
        start = source.start(neighbours[0])
        return source.splice([Span(start, start, needed.code + _separator(source, neighbours[0]))])
    return source.splice([_new_statement(source, tree, neighbours, needed, style, locator)])


def _provides(node: ImportNode, needed: NewImport) -> bool:
    if isinstance(node, ast.ImportFrom) != bool(needed.member) or (needed.member and module_of(node) != needed.module):
        return False
    return any((alias.name, alias.asname) == (needed.member or needed.module, needed.alias) for alias in node.names)


def _is_of_package(node: ImportNode, needed: NewImport) -> bool:
    return module_of(node).partition(".")[0] == needed.module.partition(".")[0]


def _under_guard(tree: ast.Module, needed: NewImport) -> list[ImportNode]:
    """The result holds the imports of the same package in the first block that has any."""
    never_run = for_type_checkers(tree)
    for node in syntax.statements(tree.body) if needed.is_guarded else ():
        for block in () if isinstance(node, syntax.Definition) else syntax.blocks_of(node):
            imports = [item for item in block if isinstance(item, ImportNode) and item not in never_run]
            if found := [item for item in imports if _is_of_package(item, needed)]:
                return found
    return []


def _run_for(tree: ast.Module, needed: NewImport) -> list[ImportNode]:
    """A package that is first imported after some set-up, such as `importorskip`, may need it."""
    above = takewhile(lambda node: not isinstance(node, syntax.Definition), tree.body)
    for _, statements in groupby(above, key=lambda node: isinstance(node, ImportNode)):
        run = [node for node in statements if isinstance(node, ImportNode)]
        if not known.is_standard(needed.module) and any(_is_of_package(node, needed) for node in run):
            return run
    return _header(tree)


def _separator(source: SourceFile, node: ast.stmt) -> str:
    return source.newline(node.lineno) + source.indent(node.lineno) if source.starts_line(node) else "; "


def _can_take(node: ast.ImportFrom, needed: NewImport, style: Style) -> bool:
    if style.imports.single_line or node.names[0].name == "*":
        return False
    return style.imports.combines_aliases or (not needed.alias and any(not alias.asname for alias in node.names))


def stands_alone(source: SourceFile, alias: ast.alias) -> bool:
    return source.line(alias.lineno).partition("#")[0].strip().rstrip(",") == source.segment(alias)


def _extend(source: SourceFile, node: ast.ImportFrom, needed: NewImport, style: Style) -> list[Span]:
    index = name_position([alias.name for alias in node.names], needed.member or "", style.imports)
    neighbour, is_last = node.names[min(index, len(node.names) - 1)], index == len(node.names)
    line, newline = neighbour.lineno, source.newline(neighbour.lineno)
    if stands_alone(source, neighbour) and "(" in source.segment(node):
        has_comma = source.text[source.end(neighbour) :].lstrip(" ").startswith(",")
        row = f"{source.indent(line)}{needed.item}{',' * (has_comma or not is_last)}{newline}"
        offset = source.line_start(line + 1 if is_last else line - len(source.comments_above(line)))
        comma = [Span(source.end(neighbour), source.end(neighbour), ",")] if is_last and not has_comma else []
        return [*comma, Span(offset, offset, row)]
    is_too_long = len(source.line(line).rstrip()) + len(needed.item) + 2 > style.line_length
    if is_too_long and node.lineno == syntax.last_line(node):
        items = [source.segment(alias) for alias in node.names]
        items.insert(index, needed.item)
        code, end = _one_per_line(needed.module, items, source.indent(line), newline, style), source.end(node)
        if (comment := source.comments.get(line)) and not source.text[end : comment.start].strip():
            code, end = code.replace("(", f"(  {comment.text}", 1), comment.end  # Linters look for it on this line.
        return [Span(source.start(node), end, code)]
    offset = source.end(neighbour) if is_last else source.start(neighbour)
    return [Span(offset, offset, f", {needed.item}" if is_last else f"{needed.item}, ")]


def _one_per_line(module: str, items: list[str], indent: str, newline: str, style: Style) -> str:
    rows = "".join(f"{indent}{style.indent}{item},{newline}" for item in items)
    return f"from {module} import ({newline}{rows}{indent})"


def _header(tree: ast.Module) -> list[ImportNode]:
    """The result is the first run of imports, if no definition or compound statement comes before it."""
    simple = list(takewhile(lambda node: not hasattr(node, "body"), tree.body))
    start = next((index for index, node in enumerate(simple) if isinstance(node, ImportNode)), len(simple))
    run = takewhile(lambda node: isinstance(node, ImportNode), simple[start:])
    return [node for node in run if isinstance(node, ImportNode)]


def _new_statement(
    source: SourceFile, tree: ast.Module, header: list[ImportNode], needed: NewImport, style: Style, locator: Locator
) -> Span:
    new = ast.parse(needed.code).body[0]
    assert isinstance(new, ImportNode)
    newline, code = source.newline(header[0].lineno if header else 1), needed.code
    if needed.member and len(code) > style.line_length:
        code = _one_per_line(needed.module, [needed.item], "", newline, style)
    is_late = bool(header) and "E402" in source.line(header[0].lineno)
    code += needed.pragma or ("  # noqa: E402" if is_late and newline not in code else "")
    if not header:
        return _first_import(source, tree, code + newline, style)
    sections = {node: section_of(node, source.path, locator, style.imports) for node in [*header, new]}
    peers = [node for node in header if sections[node] == sections[new]]
    earlier = [node for node in header if sections[node] < sections[new]]

    def above(node: ImportNode, text: str) -> Span:
        comments = source.comments_above(node.lineno) if node is not header[0] else []
        offset = source.line_start(node.lineno - len(comments))
        return Span(offset, offset, text)

    def below(node: ImportNode, text: str) -> Span:
        offset = source.line_start(syntax.last_line(node) + 1)
        return Span(offset, offset, text if source.text[:offset].endswith(("\n", "\r")) else newline + text)

    if peers:
        index = statement_position(peers, new, style.imports)
        return above(peers[0], code + newline) if index == 0 else below(peers[index - 1], code + newline)
    if not earlier:
        return above(header[0], code + newline * 2)
    return below(earlier[-1], newline + code + newline)


def _first_import(source: SourceFile, tree: ast.Module, row: str, style: Style) -> Span:
    newline, body = source.newline(1), tree.body[syntax.has_docstring(tree) :]
    if not body:
        return Span(len(source.text), len(source.text), (newline if source.text else "") + row)
    line = syntax.first_line(body[0])
    if body[0].col_offset:  # It is on the docstring's line.
        return Span(source.start(body[0]), source.start(body[0]), f"{row.rstrip()}; ")
    comments = source.comments_above(line)
    if comments and comments[0].line > 1:  # A block at the very top is the file's heading.
        line = comments[0].line
    top = line
    while source.is_blank(top - 1):
        top -= 1
    after = style.imports.lines_after or (2 if isinstance(body[0], syntax.Definition) else 1)
    text = newline * (top > 1) + row + newline * after
    return Span(source.line_start(top), source.line_start(line), text)
