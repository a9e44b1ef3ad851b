"""This reads what `codemods tolerance` is asked to do."""

import ast
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from codemods.index import syntax
from codemods.index.module import Class, Function, Module
from codemods.index.project import Project
from codemods.index.suppression import statements_around
from codemods.index.tolerances.table import WHOLE_NUMBERS
from codemods.model import CodemodsError
from codemods.transforms.share_tolerances.rows import Row, rows_of
from codemods.workspace.settings import suggestion


@dataclass(frozen=True)
class Target:
    function: Function
    cls: Class | None  # The user named this class, which may only inherit the function.
    statement: ast.stmt | None = None  # The target is only this statement of the function.
    row: Row | None = None  # The target is only this row of the function's table.

    @property
    def is_inherited(self) -> bool:
        return self.cls is not self.function.owner

    @property
    def label(self) -> str:
        name = f"{self.cls.qualname}.{self.function.name}" if self.cls else self.function.name
        if self.row:
            return f"{name}[{self.row.table.id_of(self.row.node)}]"
        return f"line {self.statement.lineno} of {name}" if self.statement else name

    def holds(self, function: Function, node: ast.expr) -> bool:
        """This rules out only the other statements of the target's own function."""
        if not self.statement or function is not self.function:
            return True
        return self.statement.lineno <= node.lineno <= syntax.last_line(self.statement)


def split_target(text: str) -> tuple[str, str]:
    """The result is the file, and the line or the names in it."""
    if not (hit := re.fullmatch(r"(.+?\.\w+)(?::(\d{1,9})|::(.+))", text)):
        raise CodemodsError(
            f"a target is FILE::function, FILE::Class::method, FILE::test[row] or FILE:LINE, not {text!r}"
        )
    return hit[1], hit[2] or hit[3]


def find_target(project: Project, path: str, place: str) -> Target:
    module = project.files.load(path)
    if not module or not project.suite.is_test_code(module):
        raise CodemodsError(f"{path} is not test code, and only test code is edited")
    if place.isdecimal():
        return _at_line(project, module, int(place))
    names, bracket, row_id = place.removesuffix("]").partition("[")
    target = _by_names(project, module, names.split("::"))
    return replace(target, row=_row(project, target, row_id)) if bracket else target


def _at_line(project: Project, module: Module, line: int) -> Target:
    around = list(statements_around(module, line))
    function = next((found for node in around if isinstance(found := module.scopes.get(node), Function)), None)
    if function and around[-1] is not function.node:
        return Target(function, function.owner, statement=around[-1])
    rows = rows_of(project, function) if function else ()
    found_rows = [row for row in rows if row.node.lineno <= line <= syntax.last_line(row.node)]
    if len(found_rows) > 1:
        raise CodemodsError(f"{module.path}:{line} holds several rows. Name one as FILE::test[row].")
    if not function or not (found_rows or line == function.node.lineno):
        raise CodemodsError(f"{module.path}:{line} is neither in a function nor in a row of a table")
    return Target(function, function.owner, row=next(iter(found_rows), None))


def _row(project: Project, target: Target, row_id: str) -> Row:
    rows = list(rows_of(project, target.function))
    if target.is_inherited or not rows:
        raise CodemodsError(f"{target.label} has no table of its own whose rows are listed in the decorator")
    found = [row for row in rows if row.table.id_of(row.node) == row_id]
    if len(found) != 1:
        choices = suggestion(row_id, (row.table.id_of(row.node) for row in rows)) if not found else ""
        raise CodemodsError(
            f"{target.label} has {len(found) or 'no'} rows called {row_id!r}. {choices} FILE:LINE names a row too."
        )
    return found[0]


def _by_names(project: Project, module: Module, names: Sequence[str]) -> Target:
    scope: Module | Class = module
    for index, name in enumerate(names):
        holders: Sequence[Module | Class] = project.hierarchy.lineage(scope) if isinstance(scope, Class) else [scope]
        found = next((member for holder in holders if (member := holder.own(name))), None)
        if isinstance(found, Function) and index == len(names) - 1:
            return Target(found, scope if isinstance(scope, Class) else None)
        if not isinstance(found, Class) or index == len(names) - 1:
            break
        scope = found
    cls_members = [
        (cls, f) for cls in module.all_classes for base in project.hierarchy.lineage(cls) for f in base.functions
    ]
    choices = [
        *(f.name for f in module.functions),
        *(f"{cls.qualname.replace('.', '::')}::{f.name}" for cls, f in cls_members),
    ]
    wanted = "::".join(names)
    raise CodemodsError(f"{module.path} has no function {wanted!r}. {suggestion(wanted, dict.fromkeys(choices))}")


def parse_settings(settings: Sequence[str]) -> dict[str, str]:
    """Each value comes back as it will be written."""
    values: dict[str, str] = {}
    for setting in settings:
        name, equals, text = (part.strip() for part in setting.partition("="))
        if not equals or not name.isidentifier():
            raise CodemodsError(f"--set takes NAME=VALUE, such as atol=1e-2, not {setting!r}")
        try:
            node = ast.parse(text, mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            node = ast.Name("")
        number = node.value if isinstance(node, ast.Constant) else None
        if not isinstance(number, int | float) or isinstance(number, bool) or number == math.inf:
            raise CodemodsError(f"--set {name}: {text!r} is not a number from 0 up")
        if name in WHOLE_NUMBERS and not isinstance(number, int):
            raise CodemodsError(f"--set {name}: {text!r} is not a whole number")
        if values.setdefault(name, ast.get_source_segment(text, node) or text) != ast.get_source_segment(text, node):
            raise CodemodsError(f"--set {name} is given twice, with different values")
    return values
