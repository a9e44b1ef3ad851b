"""This module finds the calls whose result depends on the file that makes them."""

import ast
import re

from codemods.index import known, syntax
from codemods.index.frames import frame_reader
from codemods.index.module import Function
from codemods.index.project import Project

# A library's function with such a name may look beside its caller, as astropy's and scikit-bio's do for data.
_SEES_ITS_CALLER = re.compile(r"pkg_data|data_?(path|file|dir)|fixture_?(path|file)", re.IGNORECASE)


def call_that_sees_its_file(project: Project, function: Function) -> str | None:
    """The result names a function that this one calls, and that may look at its caller's file or globals."""
    reader = frame_reader(project, function)
    if reader and not _places_a_warning(reader):
        return "the stack" if reader is function else f"{reader.name}()"
    for call in (node for node in function.nodes if isinstance(node, ast.Call)):
        if _SEES_ITS_CALLER.search(syntax.last_name(call.func)):
            outside = project.names.qualified(function, call.func)
            if outside and not known.is_standard(outside):
                return f"{outside}()"
    return None


def _places_a_warning(reader: Function) -> bool:
    calls = (node for node in reader.nodes if isinstance(node, ast.Call))
    return bool(re.search("stack_?level", reader.name)) or any(syntax.last_name(call.func) == "warn" for call in calls)
