"""Some helpers look at their caller's frame, to name a golden file or to find data beside it."""

import ast

from codemods.index import syntax
from codemods.index.memo import remembered
from codemods.index.module import Class, Function, Module
from codemods.index.project import Project

# Python has no other way to a running frame.
_FRAME_FUNCTIONS = frozenset(
    [
        "inspect.currentframe",
        "inspect.stack",
        "sys._current_frames",
        "sys._getframe",
        "sys._getframemodulename",
        "traceback.extract_stack",
        "traceback.format_stack",
        "traceback.print_stack",
        "traceback.walk_stack",
    ]
)
_CODE_OF_A_FRAME = frozenset(
    ["code_context", "executing", "f_lasti", "f_locals", "findsource", "getsource", "getsourcelines", "linecache"]
)


@remembered
def frame_reader(project: Project, function: Function) -> Function | None:
    """The result reads the stack, and is the function itself or one that it calls.

    Calls are followed through the test code, and one module deep into the library.
    """
    pending, seen, clear = [function], {function}, _known_to_be_clear(project)
    for current in pending:
        if _reads_frames(project, current):
            return current
        is_library = not project.files.is_parsed(current.module.path)
        for callee in _callees(project, current) if not is_library or _can_read_frames(current.module) else ():
            if callee not in seen and callee not in clear and (not is_library or callee.module is current.module):
                seen.add(callee)
                pending.append(callee)
    clear.update(seen)
    return None


@remembered
def _known_to_be_clear(project: Project) -> set[Function]:
    """None of these leads to a function that reads the stack, so no later search need follow them."""
    return set()


def reads_callers_code(reader: Function) -> bool:
    """A reader of the stack may want more than the place of a call, which is all that a warning needs."""
    return any(syntax.last_name(node) in _CODE_OF_A_FRAME for node in reader.nodes)


@remembered
def _can_read_frames(module: Module) -> bool:
    return any(name.rpartition(".")[2] in module.words for name in _FRAME_FUNCTIONS)


@remembered
def _reads_frames(project: Project, function: Function) -> bool:
    calls = function.call_nodes if _can_read_frames(function.module) else ()
    return any(project.names.qualified(function, call.func) in _FRAME_FUNCTIONS for call in calls)


@remembered
def _heads_of_calls(function: Function) -> list[ast.expr]:
    """A function's body sees a name as it is at the end of the module, so one call of each spelling is enough."""
    return list({syntax.dotted(call.func) or call: call.func for call in function.call_nodes}.values())


@remembered
def _callees(project: Project, function: Function) -> list[Function]:
    found: list[object] = []
    is_library = not project.files.is_parsed(function.module.path)
    for head in _heads_of_calls(function):
        if (members := project.hierarchy.dispatch_on_self(function, head)) is not None:
            found += members
        elif is_library:
            found.append(function.module.own(syntax.dotted(head) or ""))
        else:
            symbol = project.names.resolve(function, head)
            found.append(symbol.own("__init__") if isinstance(symbol, Class) else symbol)
    return [item for item in dict.fromkeys(found) if isinstance(item, Function)]
