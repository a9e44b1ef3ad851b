"""This module finds the calls whose result depends on the file that makes them."""

import ast
import re

from codemods.index import known, syntax
from codemods.index.definitions import attributes_in, names_called
from codemods.index.frames import frame_reader
from codemods.index.memo import by_text, remembered
from codemods.index.module import External, Function, Module
from codemods.index.project import Project

# A library's function with such a name may look beside its caller, as astropy's and scikit-bio's do for data.
_SEES_ITS_CALLER = re.compile(r"pkg_data|data_?(path|file|dir)|fixture_?(path|file)", re.IGNORECASE)
# A log record says with these where it was made.
_OF_A_RECORD = frozenset({"module", "filename", "pathname", "funcName", "lineno"})
# pytest takes these from the file of the test's function, and not from the module that collects it.
_OF_AN_ITEM = frozenset({"location", "reportinfo", "__code__"})
_FIND_SOURCE = frozenset({"getfile", "getsourcefile", "getabsfile", "getmodule", "getfslineno"})


def call_that_sees_its_file(project: Project, function: Function) -> str | None:
    """The result names a function that this one calls, and that may look at its caller's file or globals."""
    reader = frame_reader(project, function)
    if reader and not _places_a_warning(reader):
        return "the stack" if reader is function else f"{reader.name}()"
    for name in _calls_for_data(function):
        symbol = project.names.resolve_dotted(function, name)
        if isinstance(symbol, External) and not known.is_standard(symbol.name):
            return f"{symbol.name}()"
    return None


@by_text
def _calls_for_data(function: Function) -> list[str]:
    names = (name for name, receiver in names_called(function) if not receiver)
    return [name for name in names if _SEES_ITS_CALLER.search(name.rpartition(".")[2])]


def _places_a_warning(reader: Function) -> bool:
    calls = reader.call_nodes
    return bool(re.search("stack_?level", reader.name)) or any(syntax.last_name(call.func) == "warn" for call in calls)


def what_goes_by_its_module(project: Project, function: Function) -> str | None:
    """The result names something that tells in which module the function is written, without a look at the stack."""
    attributes = attributes_in(function)
    if "records" in attributes and attributes & _OF_A_RECORD:
        return "A log record"
    for definition in () if function.is_flat else (n for n in function.nodes if isinstance(n, syntax.Definition)):
        for head in map(syntax.callee, definition.decorator_list):
            name = project.names.qualified(function, head)
            if not known.is_standard(name) and name.partition(".")[0] not in known.FRAMEWORKS:
                return f"@{ast.unparse(head)}"
    return _runner_goes_by(project, function.module)


@remembered
def _runner_goes_by(project: Project, module: Module) -> str | None:
    for word in project.runner.config(module.path).options.get("filterwarnings", ()):
        pattern = "".join(word.split(":")[3:4])
        if "test" in pattern:
            return f"The warning filter for {pattern}"
    hooks = [hook.function for hook in project.runner.hooks(module)]
    fixtures = [item.function for items in project.fixtures.visible(module, None).values() for item in items]
    return next((item.qualname for item in filter(None, [*hooks, *fixtures]) if _asks_for_the_file(item)), None)


@remembered
def _asks_for_the_file(function: Function) -> bool:
    subjects: list[ast.expr] = [node.value for node in function.attribute_nodes if node.attr in _OF_AN_ITEM]
    subjects += [node for node in function.call_nodes if syntax.last_name(node.func) in _FIND_SOURCE]
    return not syntax.names_read(*subjects).isdisjoint(("request", "item", "metafunc", "pyfuncitem"))
