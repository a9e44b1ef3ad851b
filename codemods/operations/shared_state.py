"""Each copy of a function has its own decorators and defaults. Copies that become one share those objects."""

import ast
from collections.abc import Iterator

from codemods.clones.template import is_mutable
from codemods.index import known, syntax
from codemods.index.decorators import Behavior, Decorator
from codemods.index.definitions import defaults_of
from codemods.index.memo import remembered
from codemods.index.module import Class, External, Function, Scope, Variable
from codemods.index.mutation import Use, global_changed_by, is_flat_container, use_of_name
from codemods.index.project import Project
from codemods.index.reflection import PLACE_OF_DEFINITION
from codemods.model import Decline
from codemods.operations.operation import Concern, Doubt
from codemods.operations.own_members import decorator_name

_KEEP_NOTHING = frozenset(
    [
        "abc.abstractmethod",
        "builtins.classmethod",
        "builtins.property",
        "builtins.staticmethod",
        "contextlib.asynccontextmanager",
        "contextlib.contextmanager",
        "functools.cached_property",
        "functools.wraps",
        "twisted.internet.defer.inlineCallbacks",
    ]
)
_CACHES = frozenset(["functools.cache", "functools.lru_cache"])
_MAKE_NO_STATE = frozenset(["callable", "getattr", "hasattr", "isinstance", "issubclass", "len", "str", "tuple"])
_MAKE_ROWS_ONCE = frozenset(["list", "tuple", "sorted", "param"])
_DEEPEST = 4


def state_concerns(project: Project, method: Function) -> Iterator[Concern]:
    for decorator in project.decorators.on(method):
        yield from _decorator_concerns(project, method, decorator)
    for name, default in defaults_of(method).items():
        use = _use(method, [name], [default])
        if use is Use.CHANGED:
            yield Decline("stateful", f"{method.qualname} changes its default for {name}, which would be shared.")
        elif use is Use.UNKNOWN:
            yield Doubt(f"The default for {name} in {method.name} will be shared; see that nothing changes it.")


def _use(method: Function, names: list[str], values: list[ast.expr]) -> Use:
    """The result is the worst that can happen to the values, which the method gets under these names."""
    values = [value for value in values if is_mutable(value)]
    if not values:
        return Use.READ
    worst = max((use_of_name(method, name) for name in names), key=lambda use: use.value, default=Use.UNKNOWN)
    return Use.UNKNOWN if worst is Use.READ and not all(map(is_flat_container, values)) else worst


def _decorator_concerns(project: Project, method: Function, decorator: Decorator) -> Iterator[Concern]:
    behavior, node, label = decorator.behavior, decorator.node, decorator.label
    name = decorator_name(project, decorator)
    symbol = project.names.resolve(decorator.scope, syntax.callee(node))
    if Behavior.GIVEN in behavior:
        yield Decline("under-given", f"{method.qualname} is under @given, which two classes may not share.")
    elif name in _CACHES:
        yield Decline("stateful", f"{label} keeps results for each copy of {method.name}.")
    elif name in ("pytest.fixture", "pytest_asyncio.fixture"):
        if isinstance(node, ast.Call):
            yield from _row_concerns(method, label, syntax.argument(node, None, "params"))
    elif name and isinstance(node, ast.Call) and behavior & (Behavior.PARAMETRIZES | Behavior.EXPANDS):
        position = 1 if Behavior.PARAMETRIZES in behavior else 0
        is_one_table = name.startswith(("pytest.", "parameterized."))
        rows = syntax.argument(node, position, "argvalues", "input") if is_one_table else ast.Tuple(node.args)
        yield from _row_concerns(method, label, rows)
    elif name and isinstance(node, ast.Call) and Behavior.PATCHES in behavior:
        values = [*node.args, *(item.value for item in node.keywords)]
        if not name.endswith((".dict", "_settings", ".freeze_time")) and any(map(is_mutable, values)):
            yield Doubt(f"What {label} puts in place for {method.name} will be shared; see that no test changes it.")
    elif name in _KEEP_NOTHING or name.startswith("pytest.mark."):
        return
    elif isinstance(symbol, Function) and (changed := global_changed_by(project, symbol, 0)):
        yield Doubt(f"{label} changes {changed} for each copy of {method.name}, and will do so only once.")
    elif Behavior.UNKNOWN in behavior:
        yield Doubt(f"{label} could not be resolved; see that what it returns can be shared.")
    elif behavior & (Behavior.OPAQUE | Behavior.PARAMETRIZES | Behavior.EXPANDS | Behavior.PATCHES):
        if _keeps_no_state(project, decorator.scope, node, 0):
            return
        yield Doubt(f"{label} wraps {method.name}; see that it keeps no state for each copy.")


def _row_concerns(method: Function, label: str, rows: ast.expr | None) -> Iterator[Concern]:
    """The first class would use up an iterator, or change a row for the next."""
    if rows is None or syntax.dotted(rows):
        return
    doubt = Doubt(f"The rows of {method.name} will be shared; see that no test changes one.")
    if not isinstance(rows, ast.List | ast.Tuple):
        maker = syntax.last_name(syntax.callee(rows))
        if isinstance(rows, ast.ListComp) or maker in _MAKE_ROWS_ONCE:
            yield doubt
        elif maker != "range":
            message = f"{label} on {method.qualname} may hold an iterator, which can be used only once."
            yield Decline("stateful", message)
        return
    cells: list[ast.expr] = []
    for row in rows.elts:
        if isinstance(row, ast.Call) and syntax.last_name(row.func) == "param":
            cells += row.args
        else:
            cells += row.elts if isinstance(row, ast.Tuple) else [row]
    use = _use(method, [name for name in method.parameters if name != method.receiver], cells)
    if use is Use.CHANGED:
        yield Decline("stateful", f"{method.qualname} changes a row of {label}, which would be shared.")
    elif use is Use.UNKNOWN:
        yield doubt


def _keeps_no_state(project: Project, scope: Scope, decorator: ast.expr, depth: int) -> bool:
    """A decorator of the project's is read. What it makes while it decorates must be functions and plain values."""
    arguments = [*getattr(decorator, "args", ()), *(item.value for item in getattr(decorator, "keywords", ()))]
    if depth > _DEEPEST or any(is_mutable(value) and not is_flat_container(value) for value in arguments):
        return False
    symbol = project.names.resolve(scope, syntax.callee(decorator))
    if isinstance(symbol, External):
        is_harmless = symbol.name in _KEEP_NOTHING or symbol.name.removeprefix("builtins.") in _MAKE_NO_STATE
        return is_harmless or symbol.name.startswith(("unittest.skip", "pytest.mark.skip"))
    if isinstance(symbol, Variable) and symbol.value:
        return _keeps_no_state(project, symbol.scope, symbol.value, depth + 1)
    return isinstance(symbol, Function) and _only_wraps(project, symbol, depth + 1)


@remembered
def _only_wraps(project: Project, function: Function, depth: int) -> bool:
    if any(isinstance(node, ast.Nonlocal | ast.Global) for node in function.nodes):
        return False
    if any(syntax.last_name(node) in PLACE_OF_DEFINITION for node in function.nodes):
        return False
    # A function that defines no further one is the wrapper, which runs with the test. The others run at import.
    levels = [function]
    for level in levels:
        levels += [inner for inner in level.nested if inner.nested]
    own = {inner.name for level in levels for inner in level.nested}
    early = {name for level in levels for name in (*level.parameters, *level.assigned)}
    for node in function.nodes:
        if syntax.changes_object(node) and syntax.names_read(node) & early:
            return False
    if any(use_of_name(function, name) is Use.CHANGED for name in early):
        return False
    for level in levels:
        statements = [node for node in level.body if not isinstance(node, ast.Raise | ast.Assert)]
        for node in syntax.walk_scope(*statements):
            if isinstance(node, ast.List | ast.Dict | ast.Set | ast.ListComp | ast.DictComp | ast.GeneratorExp):
                return False
            if isinstance(node, ast.Call) and not isinstance(node.func, ast.Call):
                symbol = project.names.resolve(level, node.func)
                is_error = isinstance(symbol, External | Class) and symbol.name.endswith("Error")
                is_version_shim = isinstance(symbol, External) and known.canonical(symbol.name) == "six.wraps"
                is_own = syntax.dotted(node.func) in own
                if not (is_own or is_error or is_version_shim or _keeps_no_state(project, level, node, depth)):
                    return False
    return True
