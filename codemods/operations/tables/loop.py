"""This operation turns a test's loop over cases into a table. That is safe where no turn depends on another."""

import ast
from collections.abc import Iterator, Sequence
from functools import partial

from codemods.clones.template import is_mutable
from codemods.edits import positions
from codemods.index import constants, syntax
from codemods.index.loops import CaseLoop, Level
from codemods.index.module import Class, Function, Variable
from codemods.index.names import sole_value
from codemods.index.project import Project
from codemods.index.tables import Form
from codemods.model import Decline
from codemods.operations.add_parameter import parameter_name_concerns
from codemods.operations.change_id import id_concerns, order_concerns
from codemods.operations.change_local import local_concerns
from codemods.operations.comments import is_pragma
from codemods.operations.evaluate_earlier import evaluate_earlier
from codemods.operations.operation import Concern, Doubt, Operation, checked
from codemods.operations.tables.concerns import (
    import_concerns,
    is_only_compared,
    row_name_concerns,
    runs_more_than_once,
    strict_id_concerns,
    table_concerns,
)
from codemods.operations.tables.rows import automatic_ids, automatic_names
from codemods.operations.tables.turns import turn_concerns
from codemods.operations.tables.write_loop import write_loop


def loop_to_table(project: Project, loop: CaseLoop, form: Form, annotations: Sequence[str]) -> Operation:
    """`renamed` gives the first row. Only pytest stacks tables, so the other forms take a loop of one level."""
    test, names = loop.test, _row_names(project, loop, form)
    runs = project.suite.runs_of(test)

    def renamed_to(name: str) -> dict[str, str]:
        return {run.id: run.id_with_name(name) for run in runs}

    def concerns() -> Iterator[Concern]:
        yield from table_concerns(project, test, form)
        yield from import_concerns(project, test, form)
        yield from turn_concerns(project, loop)
        for level in loop.levels:
            yield from _case_concerns(project, loop, level, form)
        yield from _comment_concerns(loop)
        if form is Form.MARK:
            for level in loop.levels:
                yield from strict_id_concerns(project, test, level.rows)
        for name in loop.names:
            yield from parameter_name_concerns(project, test, name)
        if form is not Form.MARK:
            yield from row_name_concerns(project, test, names, set())
        for name in names:
            yield from id_concerns(project, renamed_to(name))
        if form is not Form.MARK:
            yield from order_concerns(project, renamed_to(names[0]))

    edit = partial(write_loop, loop, form, annotations)
    return Operation(edit, (test.module.path,), checked(concerns()), renamed=renamed_to(names[0]))


def _row_names(project: Project, loop: CaseLoop, form: Form) -> list[str]:
    """Stacked tables have too many rows to list, so each id of each table is given once."""
    tables = [[[_value_of(project, loop.test, cell) for cell in row] for row in level.rows] for level in loop.levels]
    if form is not Form.MARK:
        return automatic_names(form, loop.test.name, loop.names, tables[0])
    ids = [automatic_ids(level.names, rows) for level, rows in zip(loop.levels, tables, strict=True)]
    rows = ("-".join(own[min(index, len(own) - 1)] for own in ids) for index in range(max(map(len, ids))))
    return [f"{loop.test.name}[{row}]" for row in rows]


def _value_of(project: Project, test: Function, cell: ast.expr) -> ast.expr:
    """A row is named after the value of a constant, and not after its name."""
    symbol = project.names.resolve(test, cell)
    if isinstance(symbol, Variable) and not constants.is_enum(project, symbol.scope):
        return sole_value(symbol) or cell
    return cell


def _case_concerns(project: Project, loop: CaseLoop, level: Level, form: Form) -> Iterator[Concern]:
    test, line = loop.test, syntax.first_line(loop.test.node)
    if level.constant:
        yield from _constant_concerns(project, test, level, line)
        # These libraries would take a case apart if it were a sequence, and ddt names a test after it.
        is_plain = all(isinstance(case, ast.Constant) for case in level.cases.elts)
        if form is not Form.MARK and len(level.names) == 1 and not is_plain:
            yield Decline("decorator", f"The table would take the cases in {level.constant.name} apart.")
        return
    yield from evaluate_earlier(project, test, level.cases, line)
    if level.assignment:
        yield from local_concerns(test, syntax.last_name(level.assignment.targets[0]))
    for index, name in enumerate(level.names):
        uses = (node for node in test.name_nodes if node.id == name and isinstance(node.ctx, ast.Load))
        if any(is_mutable(row[index]) for row in level.rows):
            is_shared = level is not loop.levels[0] or runs_more_than_once(project, test)
            if is_shared and not all(is_only_compared(project, test, node) for node in uses):
                yield Decline("shared-value", f"Several runs would share the one `{name}` of a row, and may change it.")


def _constant_concerns(project: Project, test: Function, level: Level, line: int) -> Iterator[Concern]:
    constant = level.constant
    assert constant
    if isinstance(constant.scope, Class):
        if level.cases.lineno > line or not constants.is_always_bound(constant.scope, constant.name):
            yield Decline("import-time", f"{constant.name} is defined further down, or only under a condition.")
        yield from _replaced_cases(project, constant.scope, constant.name)
    else:
        yield from evaluate_earlier(project, test, level.loop.iter, line)
    for mention in project.uses.mentions(constant.name, constant.scope.module):
        node, parent = mention.node, mention.parents[0]
        is_binding = mention.scope is constant.scope and getattr(parent, "value", None) is level.cases
        is_read = getattr(parent, "iter", None) is node or isinstance(parent, ast.Compare | ast.ImportFrom)
        is_table = isinstance(parent, ast.Call) and syntax.last_name(parent.func) in ("parametrize", "expand", "len")
        is_near = mention.scope.module is test.module or project.names.resolve(mention.scope, node) is constant
        is_fixed = isinstance(level.cases, ast.Tuple) and isinstance(getattr(node, "ctx", None), ast.Load)
        if is_near and not (is_binding or is_read or is_table or is_fixed or isinstance(parent, ast.Starred)):
            yield Doubt(f"{mention.where} may change {constant.name}; see that it has the same cases at import.")


def _comment_concerns(loop: CaseLoop) -> Iterator[Decline]:
    source = loop.test.module.source
    headers = loop.headers
    spans = [(node.lineno, source.line_of(positions.colon_before(source, node.body[0]))) for node in headers]
    spans += [(item.lineno, syntax.last_line(item)) for level in loop.levels if (item := level.assignment)]
    for first, last in spans:
        for comment in source.comments_in(first - 1, last):
            if is_pragma(comment) and (comment.own_line or comment.line >= first):
                yield Decline("comment", f"The comment at line {comment.line} is for a tool, and would lose its line.")
    if any(node.body[0].lineno == last for node, (_, last) in zip(headers, spans, strict=False)):
        yield Decline("decorator", f"The loop of {loop.test.name} has no body on lines of its own.")


def _replaced_cases(project: Project, owner: Class, name: str) -> Iterator[Doubt]:
    """The loop reads the attribute from each instance, and the table reads it once, in the body of the class."""
    for mention in project.uses.mentions(name):
        if isinstance(mention.node, ast.Attribute) and not isinstance(mention.node.ctx, ast.Load):
            yield Doubt(f"{mention.where} may replace {name}; see that it has the same cases at import.")
    for cls in project.hierarchy.descendants(owner):
        for decorator in project.decorators.on(cls):
            if syntax.last_name(syntax.callee(decorator.node)) == "parameterized_class":
                yield Doubt(f"{decorator.label} may replace {name}; see that every class has the same cases.")
