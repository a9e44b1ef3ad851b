"""A test that ends in a loop over cases becomes a table, so that the first failure no longer hides the rest."""

import ast
from collections import Counter
from collections.abc import Iterator

from codemods.api.findings import Finding, propose, site_of
from codemods.edits.calls import is_annotated
from codemods.index import syntax
from codemods.index.computed import class_of
from codemods.index.decorators import Behavior
from codemods.index.definitions import defaults_of
from codemods.index.loops import CaseLoop, case_loop, outermost_only
from codemods.index.memo import remembered
from codemods.index.module import Function, Module, Variable
from codemods.index.project import Project
from codemods.index.tables import Form, form_for
from codemods.operations.operation import Doubt, require
from codemods.operations.tables.loop import loop_to_table
from codemods.transforms.parametrize.annotations import annotation_for
from codemods.transforms.parametrize.proposal import NEEDS_PARAMETERIZED
from codemods.transforms.parametrize.worth import second_style

_TALL = 5  # A row that runs on for more lines than this is long.
_HABIT = 6  # A loop that a file repeats this often is its idiom.


def loop_findings(project: Project, test: Function) -> Iterator[Finding]:
    loop = case_loop(project, test)
    if not loop or not _is_over_cases(project, loop):
        return
    form = form_for(project, test)
    if form is None or form is Form.SUBTEST:
        if not loop.subtest and not form:
            yield site_of(test).decline(NEEDS_PARAMETERIZED)
        return
    loop = loop if form is Form.MARK else outermost_only(loop)
    annotations = [annotation_for(project, test, values) for values in _columns(loop)] if is_annotated(test) else []
    title = f"Turn the loop of {test.name} into a table of {', '.join(loop.names)}"
    operation = loop_to_table(project, loop, form, annotations)
    doubts = [
        *second_style(test, form),
        *_habit_doubts(loop),
        *_parameter_doubts(loop, form, annotations),
        *_loose_ends(loop, form),
        *_id_doubts(project, loop),
    ]
    yield propose(site_of(test), "loop", title, operation, require(doubts))


def _columns(loop: CaseLoop) -> list[tuple[ast.expr, ...]]:
    return [values for level in loop.levels for values in zip(*level.rows, strict=True)]


def _is_over_cases(project: Project, loop: CaseLoop) -> bool:
    """A loop that only checks the parts of one result is one case, and so is a loop after other checks."""
    test = loop.test
    if project.decorators.behavior_on(test) & (Behavior.GIVEN | Behavior.EXPANDS):
        return False
    if not all(any(name in syntax.names_read(*loop.turn) for name in level.names) for level in loop.levels):
        return False
    has_set_up = bool(_work_in(loop.set_up)) or bool({*test.parameters} - {test.receiver, "subtests"})
    given = (syntax.names_read(call) for call in _work_in(loop.turn))
    if has_set_up and all(names.isdisjoint(loop.names) for names in given):
        return False
    return not project.checks.in_code(test, loop.set_up) and bool(project.checks.in_code(test, loop.turn))


def _work_in(block: list[ast.stmt]) -> list[ast.Call]:
    calls = [node for node in syntax.walk_scope(*block) if isinstance(node, ast.Call)]
    names = [syntax.last_name(call.func) for call in calls]
    pairs = zip(calls, names, strict=True)
    return [call for call, name in pairs if not syntax.is_builtin(name) and not name.startswith("assert")]


def _habit_doubts(loop: CaseLoop) -> Iterator[Doubt]:
    module = loop.test.module
    if (count := _loop_headers(module)[module.source.line(loop.levels[0].loop.lineno).strip()]) >= _HABIT:
        yield Doubt(f"The file has this loop {count} times; see whether one parametrized fixture would serve them all.")


def _parameter_doubts(loop: CaseLoop, form: Form, annotations: list[str]) -> Iterator[Doubt]:
    read = syntax.names_read(*loop.turn)
    labels = loop.names[:1] if form is Form.EXPAND else []  # `parameterized` names a row after its first value.
    for name, values in zip(loop.names, _columns(loop), strict=True):
        is_number = all(isinstance(getattr(value, "value", None), int | float) for value in values)
        if name not in read and name not in labels:
            yield Doubt(f"The parameter `{name}` will be unused; see whether it should be the row's id.")
        elif name in ("i", "j", "_") or (len(name.strip("_")) == 1 and not is_number):
            yield Doubt(f"`{name}` says little as the name of a parameter; see whether it needs a better one.")
    for name, annotation in zip(loop.names, annotations, strict=False):
        if not annotation:
            yield Doubt(f"The values do not show a type for `{name}`; see whether it needs an annotation.")


def _loose_ends(loop: CaseLoop, form: Form) -> Iterator[Doubt]:
    """A maintainer would go on to tidy these by hand."""
    has_long_rows = any(syntax.last_line(row) - row.lineno > _TALL for row in loop.levels[0].cases.elts)
    if has_long_rows and form is not Form.MARK and not loop.levels[0].constant:
        yield Doubt("Long rows go deeper into brackets, and are only numbered; see that the table is easier to read.")
    for name in loop.names:
        users = [
            loop.test.parents[node] for node in loop.test.name_nodes if node.id == name and type(node.ctx) is ast.Load
        ]
        if len(users) > 1 and all(isinstance(user, ast.Subscript) and _is_a_position(user.slice) for user in users):
            yield Doubt(f"The test only picks `{name}` apart; see whether its parts should be the columns.")
    if isinstance(last := loop.turn[-1], ast.For) and _goes_over_cases(loop, last):
        yield Doubt(f"The loop on line {last.lineno} stays; see whether its cases should be a table too.")
    if unused := [name for name in defaults_of(loop.test) if name not in syntax.names_read(*loop.test.body)]:
        yield Doubt(f"`{unused[0]}` is never used, and would look like a column; see whether it can go.")
    if loop.subtest and any(syntax.string_value(node) for node in syntax.walk(loop.subtest.items[0])):
        yield Doubt("The message of the subtest goes; see that the ids of the rows say as much.")


def _id_doubts(project: Project, loop: CaseLoop) -> Iterator[Doubt]:
    """The runner only numbers objects, although the loop had a name for each."""
    if len(loop.names) != 1:
        return
    [name], [values] = loop.names, _columns(loop)
    symbols = [project.names.resolve(loop.test, value) for value in values]
    if all(isinstance(symbol, Variable) and class_of(project, symbol) for symbol in symbols):
        yield Doubt(f"The rows will be called {name}0, {name}1 and so on; see whether they need ids.")


def _is_a_position(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and type(node.value) is int


def _goes_over_cases(loop: CaseLoop, inner: ast.For) -> bool:
    """A global list holds cases, and so does one of the row's values. Any other holds the parts of a result."""
    if isinstance(inner.iter, ast.List | ast.Tuple):
        return all(syntax.dotted(item) in loop.names for item in inner.iter.elts)
    return bool(syntax.dotted(inner.iter)) and loop.test.locals.isdisjoint(syntax.names_read(inner.iter))


@remembered
def _loop_headers(module: Module) -> Counter[str]:
    """This counts the loops that list their cases in one line."""
    lines = (line.strip() for line in module.source.lines)
    return Counter(line for line in lines if line.startswith("for ") and line.endswith(("):", "]:")))
