"""A function may gain a parameter if nothing else reads or fills its name, and every wrapper passes it on."""

import ast
from collections.abc import Iterator

from codemods.index import syntax
from codemods.index.decorators import Behavior
from codemods.index.fixtures import PYTEST_OWN_FIXTURES, required_parameters
from codemods.index.memo import remembered
from codemods.index.module import Function, Import
from codemods.index.project import Project
from codemods.index.readings import Subject
from codemods.index.suite import Test
from codemods.index.surroundings import surroundings_of
from codemods.model import Decline
from codemods.operations.change_local import reflection_concerns
from codemods.operations.operation import Concern, Doubt


def parameter_concerns(project: Project, function: Function, name: str) -> Iterator[Concern]:
    """These are all the preconditions of a new parameter, for a test or a helper."""
    if name in function.locals or name in function.globals:
        yield Decline("no-good-name", f"{function.name} uses the name {name} already.")
    yield from parameter_name_concerns(project, function, name)
    yield from wrapper_concerns(project, function)
    yield from reflection_concerns(function)


def parameter_name_concerns(project: Project, function: Function, name: str) -> Iterator[Concern]:
    """pytest fills a test's parameters by name, and a row's value replaces a fixture, also for other fixtures."""
    if not syntax.is_name(name):
        yield Decline("no-good-name", f"{name!r} is not a valid name.")
    if isinstance(function.module.own(name), Import):
        yield Decline("no-good-name", f"A parameter called {name} would hide an import.")
    for test in project.suite.runs_of(function):
        if test.under_unittest:
            continue
        if name in _names_filled_for(project, test):
            yield Decline("no-good-name", f"{name} is the name of a fixture, or of another table's parameter.")
        surroundings = surroundings_of(project, test)
        for reading in surroundings.about(Subject.PARAMETER):
            if reading.words is None:
                yield Doubt(f"{reading.where} fills parameters by a computed name; see that `{name}` is not one.")
            elif name in reading.words:
                yield Decline("no-good-name", f"{reading.where} reads or fills a parameter called {name}.")
        for unknown in surroundings.unknown:
            yield Doubt(f"{unknown} could not be read; see that it does not use a fixture called `{name}`.")


@remembered
def _names_filled_for(project: Project, test: Test) -> frozenset[str]:
    names = {*PYTEST_OWN_FIXTURES, *project.fixtures.visible(test.module, test.cls)}
    used = project.fixtures.used_by(test)
    names.update(used.unknown)
    names.update(name for item in used.fixtures if item.function for name in required_parameters(item.function))
    decorators = project.decorators.around(test.function, test.cls, test.module) if test.function else []
    for decorator in decorators:
        if Behavior.PARAMETRIZES in decorator.behavior and isinstance(decorator.node, ast.Call):
            listed = syntax.walk(syntax.argument(decorator.node, 0, "argnames") or decorator.node)
            names.update(word.strip() for part in listed for word in (syntax.string_value(part) or "").split(","))
    return frozenset(names)


def wrapper_concerns(project: Project, function: Function) -> Iterator[Concern]:
    """Each decorator of the function must pass a new argument on."""
    for decorator in project.decorators.on(function):
        if decorator.behavior & (Behavior.FIXED_SIGNATURE | Behavior.GIVEN | Behavior.GENERATES):
            yield Decline("decorator", f"{decorator.label} on {function.name} may not pass a new argument on.")
        elif Behavior.UNKNOWN in decorator.behavior:
            yield Doubt(f"{decorator.label} is not known; see that it passes new arguments on.")
