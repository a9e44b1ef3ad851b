"""This operation makes a library's name usable at one place in a module."""

from dataclasses import dataclass

from codemods.edits.draft import Draft
from codemods.edits.spelling import spell
from codemods.index.module import Scope
from codemods.index.project import Project
from codemods.operations.operation import Operation


@dataclass(frozen=True)
class ImportedName(Operation):
    """A change that writes `code` must include this operation, which adds the import if one is needed."""

    code: str = ""


def import_name(project: Project, scope: Scope, line: int, qualified: str, *, short: bool = False) -> ImportedName:
    """An import that has run at that line is used. `short` prefers `from package import name` for a new one."""
    code, needed = spell(project, scope, line, qualified, short=short)

    def edit(draft: Draft) -> None:
        if needed:
            draft.file(scope.module).imports.append(needed)

    return ImportedName(edit, (scope.module.path,), code=code)
