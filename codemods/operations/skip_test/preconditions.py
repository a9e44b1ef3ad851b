"""These checks say when an early exit must not become a skip."""

import ast
import re
from collections.abc import Iterator

from codemods.index import flow, known, syntax
from codemods.index.decorators import Behavior
from codemods.index.definitions import has_metaclass, header_nodes, spells_attribute
from codemods.index.flow import Place
from codemods.index.hooks import is_hook
from codemods.index.memo import remembered
from codemods.index.module import Class, Function
from codemods.index.project import Project
from codemods.index.suite import Test
from codemods.index.surroundings import set_up_of
from codemods.model import Decline
from codemods.operations import early_exits
from codemods.operations.comments import is_pragma
from codemods.operations.early_exits import Chains
from codemods.operations.imports import import_name
from codemods.operations.operation import Concern, Doubt
from codemods.operations.own_members import decorator_name
from codemods.operations.skip_test.earlier_work import earlier_work_doubts
from codemods.operations.skip_test.exits import Exit, Kind, is_plain_guard
from codemods.operations.skip_test.success import success_concerns

_RANK = re.compile(r"(?i)(^|_)rank(_|$)|is_(local_)?(main_process|master)|global_zero|process_(index|zero)")
# An option such as `--skip-slow` or `--benchmark-skip` only selects tests.
_OPTION_ABOUT_SKIPS = re.compile(r"--(?!skip|benchmark-)[\w-]*skip")
_RESULTS = ("skipped", "failures", "errors", "wasSuccessful", "addSkip")
# pytest and unittest tell a skip from a pass through these. Whether a test failed is the same for both.
_OUTCOMES = frozenset({"passed", "skipped", "outcome", "success", "_outcome"})
_OWN_NAME = frozenset({"id", "_testMethodName"})
_REPORT_HOOKS = ("pytest_runtest_makereport", "pytest_runtest_logreport")


def skip_concerns(project: Project, exit: Exit, chains: Chains) -> Iterator[Concern]:
    function, place, node = exit.function, exit.place, exit.statement
    is_unraised = exit.kind is Kind.UNRAISED_SKIP
    yield from _in_hook(function)
    if isinstance(node, ast.Return) and not is_unraised and not syntax.is_bare_return(node):
        yield Decline("returns-value", "It returns a value, which something may read.")
    outer = place.parent if exit.kind is Kind.MISSING_IMPORT and place.parent else place
    yield from _inside_block(outer, "The skip" if is_unraised else "The return", allows_handlers=is_unraised)
    tested = [condition.test for condition in exit.conditions]
    yield from early_exits.after_check(project, function, [*place.before(), *tested], "The exit")
    yield from success_concerns(project, exit)
    yield from earlier_work_doubts(project, function, place.before())
    yield from _has_a_companion(project, function)
    yield from _on_rank(Place(node.body, 0, place) if isinstance(node, ast.If) else place)
    yield from _decorators(project, exit, chains)
    yield from _callers(project, chains)
    yield from _not_collected(project, chains)
    yield from _interceptors(project, chains.tests)
    yield from _dependents(project, chains)
    yield from _outcome_readers(project, chains.tests)
    if chains.tests and not any(test.under_unittest for test in chains.tests):
        yield from import_name(project, function, place.statement.lineno, "pytest.skip").concerns
    if exit.kind is Kind.EMPTY_TEST:
        yield Doubt("It overrides nothing; see that its fixtures, setUp or imports are not the check.")
    if is_unraised and not place.is_last:
        yield Doubt("The rest of the test runs today and will no longer run; see that the skip is still meant.")
    if isinstance(node, ast.If) and _has_pragma_on_header(function, node):
        yield Doubt("The pragma on the `if` will apply to the skip, and no longer to the body; see that it may.")


def _has_pragma_on_header(function: Function, node: ast.If) -> bool:
    return any(map(is_pragma, function.module.source.comments_in(node.lineno, syntax.last_line(node.test))))


def _in_hook(function: Function) -> Iterator[Concern]:
    if is_hook(function):
        yield Decline("in-hook", f"Leaving {function.name} early does not end the test, and a skip would.")


def _inside_block(place: Place, what: str, *, allows_handlers: bool = False) -> Iterator[Concern]:
    for node, block in place.enclosing():
        if not isinstance(node, ast.If) and not (allows_handlers and flow.handler_of(node, block)):
            keyword = type(node).__name__.lower().removeprefix("async").removesuffix("star")
            message = f"{what} is inside `{keyword}`, where an exception is not the same as a return."
            yield Decline("inside-block", message)


def _has_a_companion(project: Project, function: Function) -> Iterator[Concern]:
    """CPython's socket tests are empty on the server's side, and `setUp` runs `_test_x` as the client."""
    if not function.owner or not project.hierarchy.dispatch(function.owner, f"_{function.name}"):
        return
    if any(map(_reads_the_tests_name, project.hierarchy.family(function.owner))):
        message = f"The class reads the test's name, and may run _{function.name} as its other half."
        yield Decline("has-companion", message)


@remembered
def _reads_the_tests_name(cls: Class) -> bool:
    node = cls.node
    others = [item for item in node.body if not isinstance(item, syntax.FunctionNode)]
    headers = [item for method in cls.functions for item in header_nodes(method)]
    parts = syntax.walk(*node.decorator_list, *node.bases, *node.keywords, *others, *headers)
    if any(type(part) is ast.Attribute and part.attr in _OWN_NAME for part in parts):
        return True
    return any(spells_attribute(method, _OWN_NAME) for method in cls.functions)


def _on_rank(place: Place) -> Iterator[Concern]:
    """One process of many returns early, while the others do the checking."""
    nodes: list[ast.AST] = [condition.test for condition in place.conditions]
    for earlier in reversed([node for node in place.before() if isinstance(node, ast.Assign)]):
        if len(names := syntax.names_bound(earlier)) == 1 and names <= syntax.names_read(*nodes):
            arguments = getattr(earlier.value, "args", [])
            takes_a_name = arguments and syntax.string_value(arguments[0])  # `getenv("RANK")` does.
            nodes.append(earlier.value if takes_a_name else syntax.callee(earlier.value))
    if any(_RANK.search(syntax.string_value(part) or syntax.last_name(part)) for part in syntax.walk(*nodes)):
        yield Decline("on-rank", "The condition reads a process's rank; another process does the checking.")


def _decorators(project: Project, exit: Exit, chains: Chains) -> Iterator[Concern]:
    for function in chains.functions:
        for decorator in early_exits.decorators_over(project, function, project.suite.runs_of(function)):
            is_given = Behavior.GIVEN in decorator.behavior
            if Behavior.GENERATES in decorator.behavior or (is_given and not _ends_every_example(exit, function)):
                yield Decline("under-given", "Under Hypothesis a return drops one example; a skip would end them all.")
            yield from early_exits.decorator_concerns(decorator)


def _ends_every_example(exit: Exit, test: Function) -> bool:
    """The exit comes first in the test, and nothing that is drawn can decide it."""
    earlier = [node for node in exit.place.before() if isinstance(node, ast.stmt)]
    is_first = all(
        syntax.is_filler(node)
        or isinstance(node, ast.Import | ast.ImportFrom)
        or (isinstance(node, ast.If) and is_plain_guard(node))
        for node in earlier
    )
    tests = [condition.test for condition in exit.conditions]
    may_vary = syntax.names_read(*tests) & test.locals or any(
        isinstance(part, ast.Call) and not re.search("(?i)avail|version|^has", syntax.last_name(part.func))
        for part in syntax.walk(*tests)
    )
    return test is exit.function and is_first and not may_vary


def _callers(project: Project, chains: Chains) -> Iterator[Concern]:
    """A skip unwinds its callers, and a return does not."""
    yield from chains.concerns
    for site in chains.calls:
        yield from _in_hook(site.caller)
        yield from _inside_block(site.place, f"The call in {site.where}")
        if not site.place.is_last or site.caller.is_generator:
            yield Decline("not-called-last", f"{site.where} goes on after calling it; a skip would cut that short.")
        earlier = [*site.place.before(), *site.call.args, *site.call.keywords]
        yield from early_exits.after_check(project, site.caller, earlier, f"The call in {site.where}")
        yield from earlier_work_doubts(project, site.caller, site.place.before())


def _not_collected(project: Project, chains: Chains) -> Iterator[Concern]:
    if not chains.tests:
        yield Decline("not-from-a-test", f"No test is seen to call {chains.functions[0].qualname}.")
    elif not any(test.under_unittest or project.suite.has_pytest(test.module) for test in chains.tests):
        yield Decline("not-collected", "Only pytest would run this, and nothing shows that the project uses it.")


def _interceptors(project: Project, tests: list[Test]) -> Iterator[Concern]:
    """Hooks and classes may put something between the runner and the test."""
    for module in dict.fromkeys(test.module for test in tests):
        for hook in project.runner.hooks(module, "pytest_runtest_protocol", *sorted(known.CALL_HOOKS)):
            yield Doubt(f"{hook.module.path} defines {hook.name}; see that it checks nothing after the test.")
    for cls in dict.fromkeys(test.cls for test in tests if test.cls):
        for base in project.hierarchy.unresolved_bases(cls):
            yield Doubt(f"The base class {base} could not be resolved; see that it runs tests as usual.")
        for ancestor in project.hierarchy.lineage_where(cls, _how_it_intercepts):
            how = _how_it_intercepts(ancestor)
            yield Doubt(f"{ancestor.qualname} {how}; see that it calls each test once and lets a skip through.")


@remembered
def _how_it_intercepts(cls: Class) -> str | None:
    if names := [name for name in known.INTERCEPTORS if _intercepts(cls, name)]:
        return f"defines {min(names)}"
    return "has a metaclass" if has_metaclass(cls) else None


def _intercepts(cls: Class, name: str) -> bool:
    """A `run` that only hands the test on to its base, once, leaves skips to unittest."""
    method = cls.own(name)
    if name not in ("run", "__call__") or not isinstance(method, Function):
        return name in cls.bindings
    hand_overs = [node for node in method.nodes if isinstance(node, ast.Attribute) and node.attr == name]
    reads_results = any(isinstance(node, ast.Attribute) and node.attr in _RESULTS for node in method.nodes)
    return len(hand_overs) != 1 or reads_results or any(isinstance(node, flow.Loop) for node in method.nodes)


def _dependents(project: Project, chains: Chains) -> Iterator[Concern]:
    """A plugin may run other tests only after this one has passed, or may count a skip as a failure."""
    for function in chains.functions:
        runs = project.suite.runs_of(function)
        if not runs:
            continue
        for decorator in early_exits.decorators_over(project, function, runs):
            if decorator_name(project, decorator) == "pytest.mark.dependency":
                yield Decline("depended-on", f"Under {decorator.label}, a skip also skips the tests that depend on it.")
        for mention in project.uses.mentions("depends"):
            texts = filter(None, map(syntax.string_value, syntax.walk(*mention.parents[:1])))
            if any(function.name in re.findall(r"\w+", text) for text in texts):
                yield Decline("depended-on", f"The test at {mention.where} depends on it, and would be skipped too.")
    for module in dict.fromkeys(test.module for test in chains.tests):
        gatekeepers = {hook.module for hook in project.runner.hooks(module, "pytest_runtest_setup")}
        for hook in project.runner.hooks(module, *_REPORT_HOOKS):
            if not hook.function or hook.module in gatekeepers or _changes_outcome(hook.function):
                yield Doubt(f"{hook.module.path} defines {hook.name}; see that it takes a skip as it takes a pass.")


def _changes_outcome(hook: Function) -> bool:
    stored = (node for node in hook.nodes if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store))
    return any(node.attr == "outcome" for node in stored)


def _outcome_readers(project: Project, tests: list[Test]) -> Iterator[Concern]:
    """Tear-down may check only after a pass, the session may fail on a skip, and a hook may wrap the test."""
    for test in tests:
        around = [function for _, function in set_up_of(project, test.module, test.cls)]
        around += [item.function for item in project.fixtures.used_by(test).fixtures if item.function]
        for function in around:
            if spells_attribute(function, _OUTCOMES):
                yield Doubt(f"{function.qualname} may read the outcome; see that it takes a skip as it takes a pass.")
    for module in dict.fromkeys(test.module for test in tests):
        for option in project.runner.config(module.path).options.get("addopts", ()):
            if _OPTION_ABOUT_SKIPS.match(option):
                yield Doubt(f"pytest runs with {option}; see that one more skip fails no run.")
        for hook in project.runner.hooks(module):
            if hook.function and (note := _note_on_hook(hook.function, hook.name)):
                yield Doubt(f"{hook.name} in {hook.module.path} {note}")


@remembered
def _note_on_hook(function: Function, name: str) -> str | None:
    stored = {node.attr for node in function.attribute_nodes if type(node.ctx) is ast.Store}
    words = (syntax.string_value(node) or syntax.last_name(node) for node in function.nodes)
    if stored & {"obj", "_obj", "runtest"}:
        return "wraps tests; see that it calls each one once."
    is_counting = name in ("pytest_sessionfinish", "pytest_terminal_summary") and "skipped" in words
    return "counts skips; see that one more fails no run." if is_counting else None
