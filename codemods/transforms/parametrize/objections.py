"""When copies must stay copies."""

import ast
import re
from collections.abc import Iterator

from codemods.clones.template import is_literal, is_mutable
from codemods.edits.excerpts import has_own_lines
from codemods.index import flow, syntax
from codemods.index.decorators import Behavior, combined
from codemods.index.hooks import required_parameters
from codemods.index.module import Class, Function, Variable
from codemods.index.project import Project
from codemods.index.suite import is_fixture
from codemods.model import Decline
from codemods.operations.evaluate_earlier import is_fixed_at_import
from codemods.operations.move_method import class_concerns
from codemods.operations.operation import Concern, Doubt
from codemods.transforms.parametrize.columns import Column, helper_called
from codemods.transforms.parametrize.inlining import only_call
from codemods.transforms.parametrize.surroundings import reads_own_name, runs_with
from codemods.transforms.parametrize.table import Form, Table

# Past these, a row no longer fits a line or two, and the copies are easier to read.
_MOST_COLUMNS = 5
_LONGEST_CELL = 80
_LONGEST_ROW = 160
_LONG_BODY = 5
_SKIP_CALL = re.compile(r"\b(skip|skipTest|SkipTest|importorskip|xfail)\b")
_MOST_NAMELESS_COLUMNS = 2
_NAMELESS = re.compile(r"((first|second|third|fourth|fifth)_)?(number|items|text|flag|values?)(_value)?")


def about_copy(project: Project, test: Function, form: Form | None) -> Iterator[Concern]:
    owner, hierarchy = test.owner, project.hierarchy
    if owner and any(len(list(hierarchy.definitions(heir, test.name))) > 1 for heir in hierarchy.descendants(owner)):
        yield Decline("referenced", f"{test.name} overrides a test, or a subclass overrides it.")
    if not owner and any(run.module is not test.module for run in project.suite.runs_of(test)):
        yield Decline("referenced", f"Another module imports {test.name}.")
    if form and ((uses := project.uses.of(test)) or project.files.unreadable_with(test.name)):
        yield Decline(
            "referenced", f"{test.name} is used at {uses[0].where if uses else 'a file that cannot be parsed'}."
        )
    if reads_own_name(project, test):
        yield Decline("reads-own-name", f"{test.name}, or what sets it up, reads the test's name.")
    if test.is_generator or not has_own_lines(test) or test.node.args.vararg or (owner and not test.receiver):
        yield Decline("decorator", f"{test.name} is not a plain test with a body of its own.")
    refused = Behavior.GIVEN | Behavior.OPAQUE | Behavior.EXPANDS
    refused |= Behavior.EXPECTS_FAILURE | Behavior.PATCHES if form is Form.SUBTEST else Behavior.NONE
    refused |= Behavior.PARAMETRIZES if form is not Form.MARK else Behavior.NONE
    for decorator in project.decorators.on(test):
        if decorator.behavior & refused:
            yield Decline("decorator", f"{decorator.label} on {test.name} may not work with a table.")
        elif Behavior.UNKNOWN in decorator.behavior:
            yield Doubt(f"{decorator.label} could not be resolved; see that it passes new arguments on.")
    if form is Form.EXPAND and owner:
        if test.is_async:
            yield Decline("decorator", "Older versions of `parameterized` do not await a test.")
        for concern in class_concerns(project, owner):
            yield Decline("decorator", concern.message) if isinstance(concern, Decline) else concern
    if form is Form.SUBTEST:
        if re.search(r"\breturn\b|[sS]kip|addCleanup", test.text):
            yield Decline("decorator", f"{test.name} returns, skips or registers a clean-up, which one row cannot.")
        yield Doubt("The rows share one setUp and tearDown; see that none leaves state for the next.")
    for base in hierarchy.unresolved_bases(owner) if owner else ():
        yield Doubt(f"The base class {base} could not be resolved; see that it can run a table of tests.")


def run_order(project: Project, test: Function, form: Form | None) -> list[Function | None]:
    """The tests of its class or module as they run. None stands for anything else that runs among them."""
    run = project.suite.runs_of(test)[0]
    if run.cls and form is not Form.MARK:
        return [other.function for other in sorted(project.suite.tests_of(run.cls), key=lambda other: other.id)]
    scope = test.owner or test.module
    members: list[Function | Class] = [
        *(f for f in scope.functions if project.suite.runs_of(f)),
        *filter(project.suite.tests_of, scope.classes),
    ]
    return [item if isinstance(item, Function) else None for item in sorted(members, key=lambda item: item.node.lineno)]


def about_table(project: Project, table: Table) -> Iterator[Concern]:
    yield from _readable(project, table)
    for column in table.columns:
        yield from _values(project, table, column)
    first = min(copy.node.lineno for copy in table.copies)
    for copy, marks in zip(table.copies, table.marks, strict=True):
        late = [
            name
            for name in syntax.names_read(*marks)
            if any(b.statement.lineno > first for b in (copy.owner or copy.module).bindings.get(name, ()))
        ]
        if late:
            yield Decline("import-time", f"A mark of {copy.name} reads {min(late)}, which is defined further down.")
    if _changes_order(project, table):
        yield Doubt("Other tests run between the copies now; see that none depends on that order.")


def _changes_order(project: Project, table: Table) -> bool:
    if table.form is Form.MARK:
        order = run_order(project, table.copies[0], table.form)
        start = order.index(table.copies[0])
        return order[start : start + len(table.copies)] != table.copies
    new_names = {copy.name: table.new_name(index) for index, copy in enumerate(table.copies)}
    for cls in {run.cls for run in project.suite.runs_of(table.copies[0]) if run.cls}:
        names = sorted({run.id.rpartition("::")[2] for run in project.suite.tests_of(cls)})
        if names != sorted(names, key=lambda name: new_names.get(name, name)):
            return True
    return False


def _readable(project: Project, table: Table) -> Iterator[Concern]:
    first = table.copies[0]
    if len(table.columns) > _MOST_COLUMNS:
        yield Decline("too-wide", f"The table would have {len(table.columns)} columns.")
    for row in zip(*(column.values for column in table.columns), strict=True):
        sizes = [len(ast.unparse(cell)) for cell in row]
        has_text_block = any(
            isinstance(p, ast.Constant) and p.lineno != p.end_lineno for cell in row for p in syntax.walk(cell)
        )
        if max(sizes) > _LONGEST_CELL or sum(sizes) > _LONGEST_ROW or has_text_block:
            yield Decline("too-wide", "A value is too long for a row of a table.")
    nameless = [c.name for c in table.columns if _NAMELESS.fullmatch(c.name) and not c.assignment and not table.inlined]
    if len(nameless) > _MOST_NAMELESS_COLUMNS:
        yield Decline("no-good-name", f"Columns called {', '.join(nameless)} would not say what they hold.")
    call = only_call(first)
    only_calls_helper = call and helper_called(project, first, call)
    is_long = syntax.last_line(first.node) - first.body[0].lineno + 1 >= _LONG_BODY
    is_numbered = all(re.fullmatch(r"\d+|default", name) for name in table.ids)
    if len(table.copies) == 2 and not (is_numbered or (table.has_common_name and (only_calls_helper or is_long))):
        yield Decline("too-few", "Their names say more than the ids of two rows would.")


def _values(project: Project, table: Table, column: Column) -> Iterator[Concern]:
    first, line = table.copies[0], min(copy.node.lineno for copy in table.copies)
    places = [place for place in column.places if not isinstance(place, tuple)] or column.values[:1]
    around = [node for place in places for node in _around(first, place)]
    for copy, value in zip(table.copies, column.values, strict=True):
        if table.form is Form.SUBTEST and not any(isinstance(part, ast.Call) for part in syntax.walk(value)):
            continue
        if not is_fixed_at_import(project, copy, value, line):
            yield Decline("import-time", f"{ast.unparse(value)} is patched, or not yet defined, at import.")
        is_computed = not is_literal(value) and not syntax.dotted(value)
        has_attribute = any(isinstance(part, ast.Attribute) for part in syntax.walk(value))
        if (is_computed or has_attribute) and any(_expects_error(project, first, node, is_computed) for node in around):
            yield Decline("import-time", f"{ast.unparse(value)} may be there to raise.")
        if is_computed:
            yield Doubt(f"{ast.unparse(value)} will be evaluated at import; see that it is cheap and needs no set-up.")
        elif has_attribute and _is_protected(project, copy, value, around):
            yield Doubt(
                f"{ast.unparse(value)} will be evaluated at import, also where its test is skipped; see that it exists."
            )
    is_only_compared = (
        bool(column.places) and not column.assignment and all(_is_compared(project, first, place) for place in places)
    )
    if any(map(is_mutable, column.values)) and not is_only_compared:
        repeats = any(
            isinstance(node, flow.Loop | ast.Lambda | syntax.FunctionNode | ast.comprehension)
            or hasattr(node, "generators")
            for node in around
            if getattr(node, "iter", None) not in places
        )
        if repeats or (table.form is not Form.SUBTEST and _runs_more_than_once(project, first)):
            yield Decline(
                "shared-value", f"Several runs would share the one `{column.name}` of a row, and may change it."
            )


def _around(function: Function, node: ast.AST) -> Iterator[ast.AST]:
    while (node := function.parents.get(node, function.node)) is not function.node:
        yield node


def _expects_error(project: Project, test: Function, node: ast.AST, is_computed: bool) -> bool:
    heads = [item.context_expr for item in node.items] if isinstance(node, flow.With) else []
    heads += [handler.type for handler in node.handlers if handler.type] if isinstance(node, flow.Try) else []
    helpers = [helper_called(project, test, head) for head in heads if isinstance(head, ast.Call)]
    text = " ".join([*map(ast.unparse, heads), *(helper.text for helper in helpers if helper)])
    if is_computed:
        return isinstance(node, flow.Try) or bool(re.search("(?i)raises|warn|patch|suppress", text))
    return bool(re.search(r"AttributeError|\bException\b|(?i:warn)", text))


def _is_protected(project: Project, test: Function, value: ast.expr, around: list[ast.AST]) -> bool:
    behaviors = combined(
        d.behavior for run in project.suite.runs_of(test) for d in project.decorators.around(test, run.cls, run.module)
    )
    attributes = (part for part in syntax.walk(value) if isinstance(part, ast.Attribute))
    if not all(isinstance(project.names.resolve(test, part), Class | Function | Variable) for part in attributes) and (
        Behavior.EXPECTS_FAILURE in behaviors
        or any(_SKIP_CALL.search(other.text) for other in runs_with(project, test))
    ):
        return True
    return (
        Behavior.SKIPS in behaviors
        or "skip" in test.text.lower()
        or any(isinstance(node, ast.If | ast.IfExp) for node in around)
    )


def _is_compared(project: Project, function: Function, node: ast.AST) -> bool:
    parent = function.parents.get(node)
    if not isinstance(parent, ast.Call):
        return isinstance(parent, ast.Compare)
    name = syntax.last_name(parent.func)
    if re.match(r"(?i)assert\w*(equal|close)$", name):
        return True
    return name.startswith("assert_") and not isinstance(project.names.resolve(function, parent.func), Function)


def _runs_more_than_once(project: Project, test: Function) -> bool:
    runs = project.suite.runs_of(test)
    if len(runs) > 1 or any(
        d.behavior & (Behavior.PARAMETRIZES | Behavior.EXPANDS)
        for d in project.decorators.around(test, runs[0].cls, runs[0].module)
    ):
        return True
    modules = [test.module, *project.hooks.conftests(test.module)]
    fixtures = [f for module in modules for f in module.all_functions if is_fixture(f)]
    has_rows = any("params" in ast.unparse(node) for f in fixtures for node in f.node.decorator_list)
    is_generated = any("pytest_generate_tests" in module.bindings for module in modules)
    asks = bool(list(required_parameters(test))) or any("autouse" in f.text and "params" in f.text for f in fixtures)
    return asks and (has_rows or is_generated)
