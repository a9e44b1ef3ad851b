"""These preconditions hold for any table, whether it comes from copies or from a loop."""

import ast
import re
from collections.abc import Iterator, Sequence

from codemods.edits.excerpts import has_own_lines
from codemods.index import syntax
from codemods.index.decorators import Behavior
from codemods.index.definitions import has_metaclass, spells
from codemods.index.frames import frame_reader, reads_callers_code
from codemods.index.memo import remembered
from codemods.index.module import Class, Function
from codemods.index.project import Project
from codemods.index.tables import Form, module_that_does_without
from codemods.model import Decline
from codemods.operations.add_parameter import wrapper_concerns
from codemods.operations.change_id import own_name_concerns
from codemods.operations.change_local import reflection_concerns
from codemods.operations.imports import import_name
from codemods.operations.operation import Concern, Doubt
from codemods.operations.own_members import decorator_name
from codemods.operations.rename import new_name_concerns, removal_concerns
from codemods.operations.tables.rows import may_repeat_an_id

# Python has no other way to ask what refers to an object.
_COUNT_REFERENCES = frozenset({"getrefcount", "get_referrers"})
_DECORATORS = {
    Form.MARK: "pytest.mark.parametrize",
    Form.EXPAND: "parameterized.parameterized.expand",
    Form.ABSL: "absl.testing.parameterized.named_parameters",
    Form.DDT: "ddt.named_data",
}


def table_concerns(project: Project, test: Function, form: Form) -> Iterator[Concern]:
    """The test is to run once for each row of a table in this form."""
    yield from removal_concerns(project, test)
    is_method = bool(test.receiver) and not test.is_decorated("classmethod")
    if test.is_generator or not has_own_lines(test) or test.node.args.vararg or (test.owner and not is_method):
        yield Decline("decorator", f"{test.name} is not a plain test with a body of its own.")
    refused = Behavior.EXPANDS if form is Form.MARK else Behavior.EXPANDS | Behavior.PARAMETRIZES
    if form is Form.SUBTEST:
        refused |= Behavior.EXPECTS_FAILURE | Behavior.PATCHES | Behavior.OPAQUE
    for decorator in project.decorators.on(test):
        if decorator.behavior & refused:
            yield Decline("decorator", f"{decorator.label} on {test.name} may not work with a table.")
    if form is Form.EXPAND and test.is_async:
        yield Decline("decorator", "Older versions of `parameterized` do not await a test.")
    if form is Form.DDT and "{" in (ast.get_docstring(test.node) or ""):
        yield Decline("decorator", f"ddt would take the docstring of {test.name} for a format string.")
    yield from wrapper_concerns(project, test)
    yield from reflection_concerns(test)
    if test.owner:
        yield from _class_concerns(project, test.owner, form)
    if form is Form.SUBTEST:
        yield from _subtest_concerns(test)
    yield from own_name_concerns(project, test)
    if form is Form.MARK:
        for hook in project.runner.hooks(test.module, "pytest_make_parametrize_id"):
            yield Doubt(f"{hook.module.path} makes the ids of rows; see that it can take these values.")
    if spells(test, _COUNT_REFERENCES):
        yield Doubt(f"{test.name} counts references, and a table holds more of them; see that it allows for that.")
    if (reader := frame_reader(project, test)) and reads_callers_code(reader):
        yield Doubt(f"{reader.qualname} reads the code or the locals of its caller; see that parameters suit it.")


def import_concerns(project: Project, test: Function, form: Form) -> tuple[Concern, ...]:
    """The table's library must be usable above the test."""
    if form not in _DECORATORS:
        return ()
    concerns = import_name(project, test.outer, syntax.first_line(test.node), _DECORATORS[form]).concerns
    package = _DECORATORS[form].partition(".")[0]
    is_new = form is not Form.MARK and not test.module.imports_package(package)
    if is_new and (module := module_that_does_without(project, package)):
        return (*concerns, Doubt(f"{module.path} is written to run without {package}; see that this file may need it."))
    return concerns


@remembered
def _class_concerns(project: Project, owner: Class, form: Form) -> list[Concern]:
    """A subclass's decorator is applied to the tests that it inherits, too."""
    found: list[Concern] = []
    for cls in project.hierarchy.family(owner):
        for decorator in project.decorators.on(cls):
            name = decorator_name(project, decorator)
            comes_first = Behavior.ADDS_ARGUMENTS in decorator.behavior and form not in (Form.MARK, Form.SUBTEST)
            if comes_first or name.startswith("absl.testing.parameterized."):
                found.append(Decline("decorator", f"{decorator.label} on {cls.name} passes arguments before a row's."))
            elif decorator.behavior & (Behavior.OPAQUE | Behavior.UNKNOWN):
                found.append(Doubt(f"{decorator.label} may wrap the tests of {cls.name}; see that it suits a table."))
        if has_metaclass(cls) or "__init_subclass__" in cls.bindings:
            found.append(Doubt(f"{cls.name} takes part in building its subclasses; see that it suits a table."))
    return found


def _subtest_concerns(test: Function) -> Iterator[Concern]:
    for node in test.nodes:
        if isinstance(node, ast.Return) or re.search("[sS]kip|addCleanup", syntax.last_name(node)):
            yield Decline("decorator", f"{test.name} returns, skips or registers a clean-up, which one row cannot.")
    yield Doubt("The rows share one setUp and tearDown; see that none leaves state for the next.")


def row_name_concerns(project: Project, test: Function, names: list[str], replaced: set[str]) -> Iterator[Concern]:
    """Outside pytest, each row becomes a method, which would replace another of its name."""
    if len(set(names)) < len(names):
        yield Decline("no-good-name", "Two rows would have one id.")
    for name in names:
        if test.owner and "[" not in name and any(name in cls.bindings for cls in project.hierarchy.family(test.owner)):
            yield from new_name_concerns(project, test.owner, name, replaced)


def runs_more_than_once(project: Project, test: Function) -> bool:
    """The runs of one row share its values, where each run of the old test made its own."""
    runs = project.suite.runs_of(test)
    repeating = Behavior.PARAMETRIZES | Behavior.EXPANDS | Behavior.OPAQUE
    for decorator in project.decorators.around(test, runs[0].cls, runs[0].module):
        if decorator.behavior & repeating and decorator_name(project, decorator) != "ddt.ddt":
            return True
    if len(runs) > 1:
        return True
    used = project.fixtures.used_by(runs[0])
    if any(fixture.has_params for fixture in used.fixtures):
        return True
    is_generated = bool(project.runner.hooks(test.module, "pytest_generate_tests")) and not runs[0].under_unittest
    return "anyio_backend" in used.unknown or (is_generated and bool(used.fixtures or used.unknown))


def is_only_compared(project: Project, function: Function, node: ast.AST) -> bool:
    """Nothing can change a value at this place."""
    parent = function.parents.get(node)
    if not isinstance(parent, ast.Call):
        return isinstance(parent, ast.Compare)
    name = syntax.last_name(parent.func)
    if function.owner and project.hierarchy.dispatch(function.owner, name):
        return False
    if isinstance(project.names.resolve(function, parent.func), Function):
        return False
    return bool(re.match(r"(?i)assert(_|\w*(equal|close)$)|approx$", name))


def strict_id_concerns(project: Project, test: Function, rows: Sequence[Sequence[ast.expr]]) -> Iterator[Doubt]:
    """In its strict mode, pytest refuses to collect a table in which two rows have one id."""
    options = project.runner.config(test.module.path).options
    strict = ("true",) if "--strict" in options.get("addopts", ()) else options.get("strict", ("false",))
    setting = options.get("strict_parametrization_ids", strict)
    if "".join(setting).lower() not in ("false", "no", "off", "0") and may_repeat_an_id(rows):
        yield Doubt("pytest's settings demand unique ids; see that no two rows have the same one.")
