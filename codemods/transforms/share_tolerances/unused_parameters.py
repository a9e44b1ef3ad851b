"""A tolerance parameter that is never used is reported."""

import ast
import re
from collections.abc import Iterator

from codemods.api.findings import site_of
from codemods.index import syntax
from codemods.index.module import Function
from codemods.index.project import Project
from codemods.model import Decline

_TOLERANCE_NAME = re.compile(r"(\w+_)?([ar]tol|tol|tolerance|max_diff(erence)?|max_error)|delta|places|decimal")


def report_unused_parameters(project: Project) -> Iterator[Decline]:
    for module in project.suite.test_code:
        for function in module.all_functions if project.workspace.may_rewrite(module.path) else ():
            for name in function.parameters:
                is_tolerance = _TOLERANCE_NAME.fullmatch(name) or name in project.settings.tolerance_keywords
                if is_tolerance and _ignores(function, name):
                    message = f"{function.qualname} never uses `{name}`, so what its callers pass has no effect."
                    yield site_of(function).decline(Decline("ignored-tolerance", message))


def _ignores(function: Function, name: str) -> bool:
    is_stub = all(syntax.is_filler(node) or isinstance(node, ast.Raise) for node in function.body)
    return not is_stub and syntax.names_read(*function.body).isdisjoint((name, "locals"))
