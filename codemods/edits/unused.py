"""This module removes the imports, and the helper functions, that an edit has left unused."""

import ast
import re
from collections import Counter
from collections.abc import Callable, Collection

from codemods.edits.compiled import global_names
from codemods.edits.draft import Removal
from codemods.edits.import_order import ImportNode, module_of
from codemods.edits.imports_added import parse_imports, stands_alone
from codemods.edits.positions import comments_of
from codemods.edits.removals import removal_spans
from codemods.edits.spelling import NewImport
from codemods.edits.text import PRAGMA
from codemods.index import known, syntax
from codemods.index.guards import for_type_checkers
from codemods.index.hooks import is_hook
from codemods.index.memo import remembered
from codemods.index.mentions import mentions
from codemods.index.module import Class, Function, Module
from codemods.index.patched_globals import is_rebound
from codemods.index.project import Project
from codemods.index.strings import names_in_strings
from codemods.workspace.source import SourceFile, Span
from codemods.workspace.style import Style

_READ_BY_RUNNERS = frozenset({"load_tests", "pytestmark", "setup", "teardown"})
_TYPE_COMMENT = re.compile(r"#\s*type:(?!\s*ignore)(.*)")
_OF_A_MODULE_OBJECT = re.compile(r"module(?:s\[[^\]\n]*\])?\.(\w+)")


def _names_used(source: SourceFile, tree: ast.Module) -> set[str]:
    used = global_names(source)[0]
    used.update(re.findall(r"\w+", " ".join(_TYPE_COMMENT.findall(source.text))))
    for node in syntax.walk(tree):
        annotation = getattr(node, "annotation", None) or getattr(node, "returns", None)
        if isinstance(node, ast.stmt) and source.text.startswith("__all__", source.start(node)):
            used.update(re.findall(r"\w+", source.segment(node)))
        elif annotation:
            used.update(re.findall(r"\w+", source.segment(annotation)))
        elif isinstance(node, ast.ClassDef):  # `np = np` in a class body reads the global.
            used |= syntax.names_read(*(item for item in node.body if not isinstance(item, syntax.Definition)))
        # The compiler counts `x += 1` and `del x` as bindings, although both fail without the name.
        elif isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
            used.add(node.target.id)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Del):
            used.add(node.id)
    return used


def remove_unused_functions(
    project: Project, old: Module, new: SourceFile, suspects: set[str]
) -> tuple[SourceFile, set[str]]:
    """A module's own copy of a helper goes with its last caller. The result has the words of what went, too."""
    candidates = [item.name for item in old.functions if item.name in suspects and not item.node.decorator_list]
    counts = Counter(re.findall(r"\w+", new.text) if candidates else ())
    going = {name for name in candidates if counts[name] == 1 and not _is_needed_anyway(project, old, name)}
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
    unused -= names_in_strings(new, unused)

    def goes(node: ImportNode, alias: ast.alias) -> bool:
        return syntax.bound_name(alias) in unused and not _is_for_its_effect(old, alias)

    return _remove_imports(new, tree, goes, style) if unused else new


def _is_for_its_effect(module: Module, alias: ast.alias) -> bool:
    """`import app.signals` binds `app`. If nothing spells the submodule, the import is there to load it."""
    is_submodule = "." in alias.name and not alias.asname and not known.is_standard(alias.name)
    return is_submodule and len(re.findall(rf"(?<![\w.]){re.escape(alias.name)}\b", module.source.text)) == 1


def remove_type_checking_copies(source: SourceFile, added: Collection[NewImport], style: Style) -> SourceFile:
    """What is now imported at run time needs no second import for type checkers."""
    if not added or "TYPE_CHECKING" not in source.text:
        return source
    tree = source.parse()
    guarded, names = for_type_checkers(tree), {item.bound for item in added}
    return _remove_imports(
        source, tree, lambda node, alias: node in guarded and syntax.bound_name(alias) in names, style
    )


def _remove_imports(
    source: SourceFile, tree: ast.Module, goes: Callable[[ImportNode, ast.alias], bool], style: Style
) -> SourceFile:
    spans: list[Span] = []
    removals: list[Removal] = []
    guards = [node for node in syntax.statements(tree.body) if isinstance(node, ast.If)]
    for block in [tree.body, *(block for guard in guards for block in syntax.blocks_of(guard))]:
        for node in block:
            if not isinstance(node, ImportNode) or _is_pinned(source, node):
                continue
            going = [alias for alias in node.names if goes(node, alias)]
            if len(going) == len(node.names):
                removals.append(Removal(node, block, node.lineno, syntax.last_line(node)))
            elif going:
                spans += _without(source, node, going, style)
    gone = {item.statement for item in removals}
    for guard in set(for_type_checkers(tree).values()):
        if gone.issuperset(guard.body) and not guard.orelse:
            removals = [item for item in removals if item.block is not guard.body]
            removals.append(Removal(guard, tree.body, guard.lineno, syntax.last_line(guard)))
    if not spans and not removals:
        return source
    pragmas = {c for item in removals for c in source.comments_in(item.first, item.last) if PRAGMA.match(c.words)}
    return source.splice([*spans, *removal_spans(source, removals, pragmas)])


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
    """A runner finds fixtures, hooks and tests by their names alone, and other modules may import it from here."""
    if name.startswith("pytest_") or name in known.MODULE_HOOKS or name in _READ_BY_RUNNERS:
        return True
    symbol = project.names.lookup(module, name)
    if isinstance(symbol, Function) and (is_hook(symbol) or project.suite.runs_of(symbol)):
        return True
    if isinstance(symbol, Class) and any(test.module is module for test in project.suite.tests_of(symbol)):
        return True
    if any(fixture.name == name or fixture.function is symbol for fixture in project.fixtures.defined_in(module)):
        return True
    if is_rebound(project, module, name):  # A patch of a missing name is an error.
        return True
    if any(name in _taken_from_module_objects(other) for other in project.files.with_word(name)):
        return True
    return any(
        item.member in (name, "*") or (project.names.imported(other, item) is module and _may_take(other, name))
        for other in (*project.files.importers(module), *project.files.outside_importers(module))
        for item in other.imports
        if project.names.location(other, item) == module.path and name in other.words
    )


@remembered
def _taken_from_module_objects(module: Module) -> frozenset[str]:
    """`request.module.NAME` and `sys.modules[...].NAME` may read a global of any test module."""
    return frozenset(_OF_A_MODULE_OBJECT.findall(module.source.text))


def _may_take(importer: Module, name: str) -> bool:
    """A name is taken from a module as an attribute, or by a string."""
    return any(isinstance(item.node, ast.Attribute | ast.Constant) for item in mentions(importer, name))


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
            end = source.end(alias) if is_after_all_kept else source.start(node.names[index + 1])
            spans.append(Span(start, end, ""))
        else:  # The comments stay where they are, so only the name and its comma go.
            rest = source.text[source.end(alias) : source.line_end(line)]
            comma = re.match(r"[ \t]*,(?:[ \t]*(?=\w))?", rest)
            spans.append(Span(source.start(alias), source.end(alias) + (comma.end() if comma else 0), ""))
    return spans
