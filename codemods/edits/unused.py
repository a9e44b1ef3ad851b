"""Remove the imports, and the helper functions, that an edit has left unused."""

import ast
import re

from codemods.edits.compiled import global_names
from codemods.edits.draft import Removal
from codemods.edits.import_order import ImportNode, module_of
from codemods.edits.imports_added import parse_imports, stands_alone
from codemods.edits.positions import comments_of
from codemods.edits.removals import removal_spans
from codemods.edits.text import PRAGMA
from codemods.index import syntax
from codemods.index.hooks import is_hook
from codemods.index.mentions import mentions
from codemods.index.module import Class, Function, Module
from codemods.index.project import Project
from codemods.workspace.source import SourceFile, Span
from codemods.workspace.style import Style


def _names_used(source: SourceFile, tree: ast.Module) -> set[str]:
    used = global_names(source)[0]
    for node in syntax.walk(tree):
        annotation = getattr(node, "annotation", None) or getattr(node, "returns", None)
        if annotation:
            used.update(re.findall(r"\w+", source.segment(annotation)))
        elif isinstance(node, ast.ClassDef):  # `np = np` in a class body reads the global
            used |= syntax.names_read(*(item for item in node.body if not isinstance(item, syntax.Definition)))
        elif isinstance(node, ast.Assign | ast.AugAssign) and source.line(node.lineno).startswith("__all__"):
            used.update(re.findall(r"\w+", source.segment(node)))
    return used


def remove_unused_functions(
    project: Project, old: Module, new: SourceFile, suspects: set[str]
) -> tuple[SourceFile, set[str]]:
    """A module's own copy of a helper goes with its last caller. Returns the words of what went, too."""
    going = [
        function.name
        for function in old.functions
        if function.name in suspects
        and not function.node.decorator_list
        and len(re.findall(rf"\b{function.name}\b", new.text)) == 1
        and not _is_needed_anyway(project, old, function.name)
    ]
    body = new.parse().body if going else []
    nodes = [n for n in body if isinstance(n, syntax.FunctionNode) and n.name in going and not comments_of(new, n)]
    removals = [Removal(node, body, node.lineno, syntax.last_line(node)) for node in nodes]
    words = {word for node in nodes for word in re.findall(r"\w+", new.segment(node))}
    return (new.splice(removal_spans(new, removals, set())) if nodes else new), words


def remove_unused_imports(
    project: Project, old: Module, new: SourceFile, suspects: set[str], style: Style
) -> SourceFile:
    """`suspects` are the words of the code that was removed."""
    suspects = {
        name for name in suspects & old.bindings.keys() if isinstance(old.bindings[name][0].statement, ImportNode)
    }
    suspects -= _read_by_untouched_functions(old, new, suspects)
    if not suspects:
        return new
    tree = parse_imports(new)
    unused = _unused(new, tree, suspects)
    if not all(_is_plainly_read(old, name) for name in unused):
        unused &= _names_used(old.source, old.node)
    unused = {name for name in unused if not _is_needed_anyway(project, old, name)}
    spans: list[Span] = []
    removals: list[Removal] = []
    blocks = [
        tree.body,
        *(b for n in syntax.statements(tree.body) if isinstance(n, ast.If) for b in syntax.blocks_of(n)),
    ]
    for block in blocks if unused else ():
        for node in block:
            if not isinstance(node, ImportNode) or _is_pinned(new, node):
                continue
            going = [alias for alias in node.names if syntax.bound_name(alias) in unused]
            if len(going) == len(node.names):
                removals.append(Removal(node, block, node.lineno, syntax.last_line(node)))
            elif going:
                spans += _without(new, node, going, style)
    if not spans and not removals:
        return new
    pragmas = {c for item in removals for c in new.comments_in(item.first, item.last) if PRAGMA.match(c.words)}
    return new.splice([*spans, *removal_spans(new, removals, pragmas)])


def _read_by_untouched_functions(old: Module, new: SourceFile, names: set[str]) -> set[str]:
    read: set[str] = set()
    for function in old.all_functions:
        if any(name in function.text for name in names - read) and function.text in new.text:
            in_header = syntax.names_read(*map(syntax.callee, function.node.decorator_list))
            read |= function.globals | in_header.difference(function.owner.bindings if function.owner else ())
    return read


def _unused(source: SourceFile, imports: ast.Module, names: set[str]) -> set[str]:
    """Most are not so much as spelled outside the imports, which spares reading the whole file as code."""
    nodes = [node for node in imports.body if isinstance(node, ImportNode)]
    rest = source.splice(Span(source.start(node), source.end(node), "") for node in nodes).text
    spelled = {name for name in names if name in rest and re.search(rf"{name}\b(?<!\w{name})", rest)}
    return names - _names_used(source, source.parse()) if spelled else names


def _is_plainly_read(module: Module, name: str) -> bool:
    return any(
        type(mention.node) is ast.Name
        and (
            name in mention.scope.globals if isinstance(mention.scope, Function) else type(mention.node.ctx) is ast.Load
        )
        for mention in mentions(module, name)
    )


def _is_pinned(source: SourceFile, node: ImportNode) -> bool:
    lines = source.text_of_lines(node.lineno, syntax.last_line(node))
    is_shared_line = ";" in lines.partition("#")[0] or not lines.lstrip().startswith(("from", "import"))
    return is_shared_line or bool(re.search(r"#\s*noqa(?!:)|F401|unused-import", lines))


def _is_needed_anyway(project: Project, module: Module, name: str) -> bool:
    """A runner finds fixtures and tests by their import alone, and other modules may import it from here."""
    symbol = project.names.lookup(module, name)
    if isinstance(symbol, Function) and (
        is_hook(symbol) or project.suite.runs_of(symbol) or name.startswith("pytest_")
    ):
        return True
    if isinstance(symbol, Class) and any(test.module is module for test in project.suite.tests_of(symbol)):
        return True
    return any(
        item.member in (name, "*") or project.names.imported(other, item) is module
        for other in (*project.files.importers(module), *project.files.outside_importers(module))
        for item in other.imports
        if project.names.location(other, item) == module.path and name in other.words
    )


def _without(source: SourceFile, node: ImportNode, going: list[ast.alias], style: Style) -> list[Span]:
    kept = [alias for alias in node.names if alias not in going]
    first, last = node.lineno, syntax.last_line(node)
    head = f"from {module_of(node)} import " if isinstance(node, ast.ImportFrom) else "import "
    one_line = head + ", ".join(map(source.segment, kept))
    may_collapse = style.imports.collapses and len(source.indent(first) + one_line) <= style.line_length
    if first == last or (may_collapse and not source.comments_in(first, last)):
        return [Span(source.start(node), source.end(node), one_line)]
    spans = []
    for alias in going:
        index, line = node.names.index(alias), alias.lineno
        is_after_all_kept = index > node.names.index(kept[-1])
        if stands_alone(source, alias) and "(" in source.segment(node):
            comment = source.comments.get(line)
            end = comment.start if comment else source.line_start(line + 1)
            spans.append(Span(source.start(alias) if comment else source.line_start(line), end, ""))
        elif not source.comments_in(first, last - 1):
            start = source.end(node.names[index - 1]) if is_after_all_kept else source.start(alias)
            spans.append(
                Span(start, source.end(alias) if is_after_all_kept else source.start(node.names[index + 1]), "")
            )
    return spans
