"""Some helpers look at their caller's frame, to name a golden file or to find data beside it."""

from codemods.index import syntax
from codemods.index.definitions import names_called
from codemods.index.memo import remembered
from codemods.index.module import Class, External, Function, Module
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


def _reads_frames(project: Project, function: Function) -> bool:
    if not _can_read_frames(function.module):
        return False
    names = names_called(function)
    symbols = (project.names.resolve_dotted(function, name) for name, receiver in names if not receiver)
    return any(isinstance(symbol, External) and symbol.name in _FRAME_FUNCTIONS for symbol in symbols)


@remembered
def _callees(project: Project, function: Function) -> list[Function]:
    found: list[object] = []
    is_library = not project.files.is_parsed(function.module.path)
    for name, receiver in names_called(function):
        if receiver and function.owner:
            found += project.hierarchy.dispatch(function.owner, name, through_super=receiver == "super")
        elif is_library:
            found.append(function.module.own(name))
        else:
            symbol = project.names.resolve_dotted(function, name)
            found.append(symbol.own("__init__") if isinstance(symbol, Class) else symbol)
    return list({item: None for item in found if type(item) is Function})
