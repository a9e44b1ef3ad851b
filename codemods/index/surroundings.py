"""This module gathers the code that runs with a test, and what that code reads of the test."""

import ast
from typing import NamedTuple

from codemods.index import known, syntax
from codemods.index.memo import remembered
from codemods.index.module import Class, Function, Module
from codemods.index.project import Project
from codemods.index.readings import Reading, Subject, readings_in
from codemods.index.suite import Test

_CURRENT_TEST = "PYTEST_CURRENT_TEST"
_CALLED_BY_NAME = known.CLASS_HOOKS | known.INTERCEPTORS | {"__init__"}
_HANDLES_OF_HOOKS = frozenset({"item", "items", "pyfuncitem", "metafunc", "request", "session", "obj"})
# These hooks only report, and decide nothing about a test.
_REPORTING_HOOKS = frozenset(
    f"pytest_{name}"
    for name in ("sessionstart", "sessionfinish", "terminal_summary", "report_collectionfinish", "exception_interact")
)
# These fixtures of well-known plugins depend on neither the name nor the parameters of a test.
_HARMLESS_FIXTURES = frozenset(
    [
        *("mocker", "class_mocker", "module_mocker", "session_mocker", "requests_mock", "httpx_mock", "respx_mock"),
        *("db", "transactional_db", "client", "admin_client", "admin_user", "rf", "settings", "django_user_model"),
        *("django_db_setup", "django_db_blocker", "mailoutbox", "live_server", "django_assert_num_queries"),
        *("event_loop", "anyio_backend", "aiohttp_client", "aiohttp_server", "unused_tcp_port", "httpserver"),
        *("httpbin", "freezer", "time_machine", "fs", "faker", "qtbot", "qapp", "worker_id", "pytester", "testdir"),
    ]
)
_HARMLESS_PLUGINS = frozenset(
    [
        *("pytest_asyncio", "anyio", "aiohttp", "pytest_mock", "pytest_django", "pytest_cov", "pytest_timeout"),
        *("xdist", "celery", "sphinx", "hypothesis"),
    ]
)


class Surroundings(NamedTuple):
    own: list[Reading]  # These are in the test, its helpers, and the fixtures that it asks for.
    shared: list[Reading]  # These are in the set-up, autouse fixtures and hooks that its neighbours have too.
    unknown: list[str]  # Each names a fixture, plugin or hook whose code cannot be read.

    def about(self, *subjects: Subject) -> list[Reading]:
        return [reading for reading in (*self.own, *self.shared) if reading.subject in subjects]


@remembered
def surroundings_of(project: Project, test: Test) -> Surroundings:
    own = list(_reached_from(project, test.function, frozenset({"request"}))) if test.function else []
    shared = [*_in_set_up(project, test.module, test.cls), *in_hooks(project, test.module), *_in_library(project)]
    used = project.fixtures.used_by(test)
    for fixture in used.fixtures:
        if fixture.function:
            (shared if fixture.autouse else own).extend(
                _reached_from(project, fixture.function, frozenset({"request"}))
            )
    plugins = project.runner.plugins(test.module).unknown
    unknown = [f"The fixture {name}" for name in used.unknown if name not in _HARMLESS_FIXTURES]
    unknown += [f"The plugin {name}" for name in plugins if name.partition(".")[0] not in _HARMLESS_PLUGINS]
    unknown += [f"The hook {hook.name}" for hook in project.runner.hooks(test.module) if not hook.function]
    return Surroundings(own, shared, unknown)


@remembered
def _in_library(project: Project) -> list[Reading]:
    """The library can find a test's name in the environment, and any test may lead there."""
    paths = (path for path in sorted(project.snapshot.paths) if _CURRENT_TEST.encode() in project.files.data(path))
    modules = (module for module in map(project.files.load, paths) if module)
    return [
        Reading(Subject.NAME, None, f"{module.path}:{node.lineno}")
        for module in modules
        if not project.files.looks_like_support(module)
        for function in module.all_functions
        for node in function.nodes
        if isinstance(node, ast.Constant) and node.value == _CURRENT_TEST and not _asks_only_whether(function, node)
    ]


def _asks_only_whether(function: Function, node: ast.AST) -> bool:
    """Most libraries only want to know whether pytest is running."""
    parent = function.parents[node]
    called = syntax.last_name(parent.func) if isinstance(parent, ast.Call) else ""
    is_lookup = isinstance(parent, ast.Subscript) or called in ("get", "getenv")
    if (is_lookup and isinstance(node, ast.Constant)) or isinstance(parent, ast.BoolOp):
        return _asks_only_whether(function, parent)
    is_condition = getattr(parent, "test", None) is node or called == "bool"
    return is_condition or isinstance(parent, ast.Compare | ast.UnaryOp)


def in_hooks(project: Project, module: Module, *names: str) -> list[Reading]:
    """The result holds what the hooks with these names, or all hooks, read of the module's tests."""
    hooks = (hook for hook in project.runner.hooks(module, *names) if hook.name not in _REPORTING_HOOKS)
    functions = (hook.function for hook in hooks if hook.function)
    return [reading for function in functions for reading in _reached_from(project, function, _HANDLES_OF_HOOKS)]


@remembered
def _in_set_up(project: Project, module: Module, cls: Class | None) -> list[Reading]:
    found = []
    for name, function in set_up_of(project, module, cls):
        is_given_the_test = name.endswith(("_method", "_function"))
        handles = set(function.parameters) - {function.receiver} if is_given_the_test else set()
        found += _reached_from(project, function, frozenset(handles))
    return found


@remembered
def set_up_of(project: Project, module: Module, cls: Class | None) -> list[tuple[str, Function]]:
    """The result holds the functions that the runner calls by their names, around the tests of a class or module."""
    found = []
    for name in sorted(known.MODULE_HOOKS | {"load_tests"}):
        if name in module.bindings and isinstance(function := project.names.lookup(module, name), Function):
            found.append((name, function))
    bases = project.hierarchy.lineage_where(cls, _set_up_in) if cls else ()
    return found + [(method.name, method) for base in bases for method in _set_up_in(base)]


@remembered
def _set_up_in(cls: Class) -> list[Function]:
    return [method for method in cls.functions if method.name in _CALLED_BY_NAME]


@remembered
def _reached_from(project: Project, start: Function, handles: frozenset[str]) -> list[Reading]:
    found = list(readings_in(project, start, handles.intersection(start.parameters), 0))
    pending, seen = [start], {start}
    for function in pending:
        for callee in _callees(project, function):
            if callee not in seen:
                seen.add(callee)
                pending.append(callee)
                found += readings_in(project, callee, frozenset(), 0)
    return list(dict.fromkeys(found))


@remembered
def _callees(project: Project, function: Function) -> list[Function]:
    return project.checks.callees_in(function, function.node.body)
