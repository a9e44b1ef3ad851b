"""A mark may move from a test to a row of a table only if whatever reads it will look there."""

import ast
from collections.abc import Iterator

from codemods.index import syntax
from codemods.index.marks import FUNCTION_MARKS, ROW_MARKS
from codemods.index.module import Function, Variable
from codemods.index.project import Project
from codemods.index.readings import Subject
from codemods.index.surroundings import in_hooks, surroundings_of
from codemods.model import Decline
from codemods.operations.operation import Concern, Doubt

# pytest calls these before a test has rows.
_BEFORE_ROWS = ("pytest_generate_tests", "pytest_pycollect_makeitem")


def row_mark_name(project: Project, test: Function, decorator: ast.expr) -> str | None:
    """The result is the name of the mark, or None if the decorator is not one that `pytest.param` takes."""
    scope, symbol = test.outer, project.names.resolve(test.outer, decorator)
    if isinstance(symbol, Variable) and symbol.value:  # It is such as `needs_gpu = pytest.mark.skipif(...)`.
        scope, decorator = symbol.scope, symbol.value
    prefix, _, name = project.names.qualified(scope, syntax.callee(decorator)).rpartition(".")
    return name if prefix == "pytest.mark" and name not in FUNCTION_MARKS else None


def row_mark_concerns(project: Project, test: Function, decorator: ast.expr, line: int) -> Iterator[Concern]:
    """The table stands at that line, which may be above the test."""
    name = row_mark_name(project, test, decorator)
    if not name:
        yield Decline("decorator", f"@{ast.unparse(syntax.callee(decorator))} cannot stand on a row.")
        return
    alike = [node for node in test.node.decorator_list if row_mark_name(project, test, node) == name]
    if len(alike) > 1 and name not in ("skip", "skipif") and not all(map(_only_ignores, alike)):
        yield Doubt(f"pytest will apply the {name} marks of {test.name} in another order; see that the same one wins.")
    for scope in dict.fromkeys([test.owner or test.module, test.module]):
        for read in sorted(syntax.names_read(decorator)):
            if any(line < binding.statement.lineno < test.node.lineno for binding in scope.bindings.get(read, ())):
                yield Decline("import-time", f"A mark of {test.name} reads {read}, which is defined further down.")
    for run in project.suite.runs_of(test):
        for reading in in_hooks(project, run.module, *_BEFORE_ROWS):
            if reading.subject in (Subject.MARK, Subject.KEYWORD) and name in (reading.words or [name]):
                yield Decline("decorator", f"{reading.where} reads the mark {name} before there are rows.")
        for reading in surroundings_of(project, run).about(Subject.FUNCTION_MARK):
            if name in (reading.words or [name]):
                yield Decline("decorator", f"{reading.where} looks for the mark {name} on the function.")
        if name not in ROW_MARKS:
            is_read = any(name in (item.words or ()) for item in surroundings_of(project, run).about(Subject.MARK))
            is_known = project.marks.is_known(run.module, name, has_arguments=isinstance(decorator, ast.Call))
            if not is_read and not is_known:
                yield Doubt(f"The mark {name} moves to a row; see that whatever reads it looks there.")


def _only_ignores(mark: ast.expr) -> bool:
    """Filters that only ignore warnings do the same in any order."""
    filters = mark.args if isinstance(mark, ast.Call) else []
    return bool(filters) and all((syntax.string_value(item) or "").startswith("ignore") for item in filters)
