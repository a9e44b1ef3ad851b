"""This module finds the code that goes through all members of a module, and so names none of them."""

import ast

from codemods.index import syntax
from codemods.index.memo import remembered
from codemods.index.mentions import Mention
from codemods.index.module import Module
from codemods.index.project import Project


def listing_of(project: Project, module: Module) -> Mention | None:
    return _listings(project).get(module)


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
