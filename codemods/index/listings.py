"""This module finds the code that goes through all members of a module, or that calls one from a string."""

import ast
import re

from codemods.index import syntax
from codemods.index.memo import remembered
from codemods.index.mentions import Mention
from codemods.index.module import Function, Module
from codemods.index.project import Project


def listing_of(project: Project, module: Module) -> Mention | None:
    return _listings(project).get(module)


def script_that_calls(project: Project, function: Function) -> str | None:
    """The result is the place of a string that may call the function in a new process, as `python -c` does."""
    call = rf"[.;\s]{re.escape(function.name)}\("
    for module in () if function.owner else project.files.with_word(function.name):
        is_called = module.source.text.count(f"{function.name}(") > (module is function.module)
        for node in _scripts_in(module) if is_called else ():
            if re.search(call, str(node.value)) and f"def {function.name}(" not in str(node.value):
                return f"{module.path}:{node.lineno}"
    return None


@remembered
def _scripts_in(module: Module) -> list[ast.Constant]:
    starts_python = any(word in module.words for word in ("subprocess", "executable", "assert_python_ok"))
    nodes = syntax.walk(module.node) if starts_python else ()
    return [node for node in nodes if isinstance(node, ast.Constant) and "(" in (syntax.string_value(node) or "")]


@remembered
def _listings(project: Project) -> dict[object, Mention]:
    found: dict[object, Mention] = {}
    for word in ("getmembers", "dir", "vars", "globals"):
        for mention in project.uses.mentions(word):
            call = mention.call
            if not call:
                continue
            if call.args and ast.unparse(call.args[0]) != "sys.modules[__name__]":
                found[project.names.resolve(mention.scope, call.args[0])] = mention
            elif call.args or syntax.last_name(mention.parents[1]) in ("items", "values", "copy"):
                found[mention.scope.module] = mention
    return found
