"""This module puts a filled pattern in the place of old code, with the imports that it needs."""

import ast
from collections.abc import Iterator, Mapping, Sequence
from typing import cast

from codemods.edits.precedence import Precedence, parenthesized
from codemods.index import syntax
from codemods.index.module import Module
from codemods.index.nodes import nodes_of
from codemods.index.project import Project
from codemods.model import Decline
from codemods.operations import syntax as edits
from codemods.operations.operation import Concern, Operation, combine, require
from codemods.patterns.filling import Filler
from codemods.patterns.imports import NameSpeller
from codemods.patterns.pattern import Part, Pattern, hole_name, items_of, parse_imports, parse_pattern, run_name
from codemods.workspace.source import Span

Code = ast.expr | ast.stmt


def new_code(
    project: Project,
    module: Module,
    at: Code,
    pattern: Pattern,
    imports: Sequence[str],
    parts: Mapping[str, Part],
    *,
    is_for_any_file: bool = False,
    inner: Mapping[ast.expr, str] | None = None,
) -> tuple[str, Operation]:
    """The result is the code to write at that node, and the operation that adds its imports."""
    speller = NameSpeller(project, module, at)
    statements = [imports] if isinstance(imports, str) else imports
    speller.add(pattern, [item for text in statements for item in parse_imports(text)], is_for_any_file=is_for_any_file)
    unit = project.workspace.styles.of(module.source).indent if "\n" in pattern.source.text or parts else "    "
    source, nodes = module.source, nodes_of(module)
    inside = {node: code for node, code in (inner or {}).items() if at in nodes.ancestors(node)}
    spans = [
        Span(source.start(node), source.end(node), parenthesized(code, Precedence.ATOM))
        for node, code in inside.items()
    ]
    concerns = require(item for node, code in inside.items() for item in edits.f_string_concerns(module, node, code))
    filler = Filler(pattern, source, parts, speller.names, unit, spans, at.lineno)
    return filler.code(), combine(speller.operation(), concerns)


def rewrite(
    project: Project,
    module: Module,
    nodes: Sequence[Code],
    pattern: Pattern,
    imports: Sequence[str],
    parts: Mapping[str, Part],
    *,
    is_for_any_file: bool = False,
    inner: Mapping[ast.expr, str] | None = None,
) -> Operation:
    """The nodes are one expression, or statements that follow one another. An empty pattern removes them."""
    first = nodes[0]
    code, importing = new_code(
        project, module, first, pattern, imports, parts, is_for_any_file=is_for_any_file, inner=inner
    )
    if isinstance(first, ast.expr):
        parent = nodes_of(module).parent(first)
        if pattern.expression:
            if not inner and _only_changes_function(first, pattern, parts):
                old, new = cast(ast.Call, first).func, cast(ast.Call, pattern.expression).func
                function = parse_pattern(pattern.source.segment(new))
                return rewrite(project, module, [old], function, imports, {}, is_for_any_file=is_for_any_file)
            return combine(importing, edits.replace_expression(module, first, code))
        if not code and nodes_of(module).is_decorator(first):
            return edits.remove_decorator(module, first)
        if not isinstance(parent, ast.Expr):
            return require([Decline("value-is-used", "Its value is used, and the new code is no expression.")])
        nodes = [parent]
    statements = cast(Sequence[ast.stmt], nodes)
    bindings = require(_lost_bindings(module, statements, pattern, parts))
    if not code:
        return combine(bindings, *(edits.remove_statement(module, node) for node in statements))
    return combine(importing, bindings, edits.replace_statements(module, statements, code))


def _only_changes_function(old: ast.expr, pattern: Pattern, parts: Mapping[str, Part]) -> bool:
    """Arguments that all stay are not touched, which keeps their layout."""
    new = pattern.expression
    if not (isinstance(old, ast.Call) and isinstance(new, ast.Call)):
        return False
    if any(hole_name(node) or run_name(node) for node in syntax.walk(new.func)):
        return False
    arguments: list[ast.AST | None] = []
    for item in items_of(new) or ():
        part = parts.get(hole_name(item) or run_name(item) or "")
        arguments += part if isinstance(part, list) else [part]
    return arguments == items_of(old) and not pattern.source.comments


def _lost_bindings(
    module: Module, old: Sequence[ast.stmt], pattern: Pattern, parts: Mapping[str, Part]
) -> Iterator[Concern]:
    """Code that reads a local which is no longer bound here would fail, or see an earlier value."""
    kept: list[ast.AST] = []
    for hole in pattern.holes:
        part = parts[hole.lstrip("$")]
        kept += part if isinstance(part, list) else [part]
    targets = [node for node in syntax.walk(*pattern.body) if isinstance(getattr(node, "ctx", None), ast.Store)]
    bound = syntax.names_bound(*pattern.body, *kept)
    bound.update(syntax.last_name(cast(ast.AST, parts[name])) for name in filter(None, map(hole_name, targets)))
    scope = nodes_of(module).scope_of(old[0]).node
    if isinstance(scope, ast.Module | ast.ClassDef) or not (lost := syntax.names_bound(*old) - bound):
        return
    end = (syntax.last_line(old[-1]), old[-1].end_col_offset or 0)
    for name in sorted(lost):
        uses = [node for node in syntax.walk(scope) if isinstance(node, ast.Name) and node.id == name]
        later = [node for node in uses if syntax.position(node) >= end]
        if name in syntax.names_read(*kept, *pattern.body) or (later and not _is_rebound(module, old[0], later)):
            yield Decline("name-is-used", f"The new code does not bind `{name}`, which is still used.")


def _is_rebound(module: Module, old: ast.stmt, later: list[ast.Name]) -> bool:
    """This tells whether the first later use assigns the name, in the same block and without reading it."""
    nodes = nodes_of(module)
    first = min(later, key=syntax.position)
    statement = nodes.statement_of(first)
    is_read = isinstance(statement, ast.Assign) and first.id in syntax.names_read(statement.value)
    is_assignment = isinstance(statement, ast.Assign | ast.With) and isinstance(first.ctx, ast.Store)
    return is_assignment and not is_read and statement in nodes.block_of(old)
