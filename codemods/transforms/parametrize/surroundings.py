"""The test code that runs with a test, and whether any of it depends on the test's name."""

import ast
import re

from codemods.index import syntax
from codemods.index.hooks import is_hook
from codemods.index.memo import by_text, remembered
from codemods.index.module import Class, Function, Module
from codemods.index.project import Project
from codemods.index.suite import is_fixture
from codemods.transforms.parametrize.columns import helper_called, names_of_fixture

_OWN_NAME = re.compile(
    r"_testMethodName|\.id\(\)|node\.(name|nodeid|originalname)|\.function\b|PYTEST_CURRENT_TEST|co_name|shortDescription"
)
_NAMED_FILES = re.compile(r"snapshot|regression|cassette|vcr|benchmark|image_compar|golden")


def reads_own_name(project: Project, test: Function) -> bool:
    header = " ".join([*test.parameters, *map(ast.unparse, test.node.decorator_list)])
    if _NAMED_FILES.search(header) or _repeats_its_name(test):
        return True
    if test.owner and _has_method_that_reads_names(project, test.owner):
        return True
    return any(map(_reads_a_test_name, runs_with(project, test)))


def _repeats_its_name(test: Function) -> bool:
    return test.text.count(test.name) > 1 and re.findall(r"\w+", test.text).count(test.name) > 1


@by_text
def _reads_a_test_name(function: Function) -> bool:
    return bool(_OWN_NAME.search(function.text))


@remembered
def _methods_that_read_names(cls: Class) -> list[Function]:
    return [method for method in cls.functions if _reads_a_test_name(method) and not is_fixture(method)]


@remembered
def _has_method_that_reads_names(project: Project, owner: Class) -> bool:
    return any(
        not project.suite.runs_of(method)
        for cls in project.hierarchy.family(owner)
        for method in _methods_that_read_names(cls)
    )


@remembered
def _hooks(project: Project, scope: Class | Module) -> list[Function]:
    classes = project.hierarchy.family(scope) if isinstance(scope, Class) else []
    scopes: list[Class | Module] = [*classes, scope.module, *project.hooks.conftests(scope.module)]
    return [function for item in scopes for function in item.functions if is_hook(function)]


@remembered
def runs_with(project: Project, test: Function) -> frozenset[Function]:
    """The test, its hooks, the fixtures that it requests, also through others, and the helpers that these call."""
    hooks = _hooks(project, test.owner or test.module)
    marks = [
        d.node for run in project.suite.runs_of(test) for d in project.decorators.around(test, run.cls, run.module)
    ]
    marked = {syntax.string_value(part) for mark in marks for part in syntax.walk(mark)}
    marked.update(project.settings.pytest.usefixtures)
    pending = [test]
    pending += [f for f in hooks if not is_fixture(f) or "autouse" in f.text or marked & names_of_fixture(f)]
    found: set[Function] = set()
    while pending:
        if (function := pending.pop()) in found:
            continue
        found.add(function)
        calls = [node for node in function.nodes if isinstance(node, ast.Call)]
        wanted = {
            syntax.string_value(c.args[0]) for c in calls if c.args and syntax.last_name(c.func) == "getfixturevalue"
        }
        wanted.update(function.parameters)
        pending += [hook for hook in hooks if wanted & names_of_fixture(hook)]
        helpers = (helper_called(project, function, call) for call in calls)
        pending += [helper for helper in helpers if helper and project.suite.is_test_code(helper.module)]
    return frozenset(found)
