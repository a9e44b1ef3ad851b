"""This operation makes a dotted name, of a library or of the project, usable at one place in a module."""

from dataclasses import dataclass

from codemods.edits.draft import Draft
from codemods.edits.spelling import NoSpellingError, spell
from codemods.index.memo import remembered
from codemods.index.module import Module, Scope
from codemods.index.project import Project
from codemods.model import Decline
from codemods.operations.operation import Doubt, Operation


@dataclass(frozen=True)
class ImportedName(Operation):
    """A change that writes `code` must include this operation, which adds the import if one is needed."""

    code: str = ""


def import_name(project: Project, scope: Scope, line: int, qualified: str, *, short: bool = False) -> ImportedName:
    """An import that has run at that line is used. `short` prefers `from package import name` for a new one."""
    files = (scope.module.path,)
    try:
        spelling = spell(project, scope, line, qualified, short=short)
    except NoSpellingError as error:
        decline = Decline("no-import", f"It needs an import, but {error}.")
        return ImportedName(lambda draft: None, files, (decline,), code=qualified)

    def edit(draft: Draft) -> None:
        if spelling.needed:
            draft.file(scope.module).imports.append(spelling.needed)

    package, doubts = qualified.partition(".")[0], []
    if spelling.is_optional:
        doubts.append(Doubt(f"The file is written to run without {package}, and the new code needs it."))
    elif package == "pytest" and spelling.needed and (script := _runs_without_pytest(project, scope.module)):
        doubts.append(Doubt(f"{script} runs the file as a script; see that pytest is installed there."))
    return ImportedName(edit, files, tuple(doubts), code=spelling.code)


@remembered
def _runs_without_pytest(project: Project, module: Module) -> str | None:
    return None if module.imports_package("pytest") else project.references.running_as_script(module)
