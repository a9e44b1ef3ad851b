"""This operation finds a free name for a new module of test code, and gives the module its heading."""

import posixpath
import re
import sys

from codemods.index.files import stem_of
from codemods.index.memo import remembered
from codemods.index.module import Module
from codemods.index.project import Project
from codemods.workspace.source import SourceFile


@remembered
def support_module(project: Project, folder: str, stem: str) -> Module | None:
    """The result is that module of test code, or an empty one if the name is free. A first edit creates the file."""
    path = posixpath.join(folder, f"{stem}.py")
    if not stem.isidentifier():
        return None
    if path in project.snapshot.paths:
        module = project.files.load(path)
        is_ours = module and project.suite.is_test_code(module)
        return module if is_ours and not _is_hidden(project, folder, stem) else None
    is_taken = stem.lower() in project.workspace.taken_names(folder)
    if is_taken or _is_hidden(project, folder, stem) or _is_contested(project, folder, stem):
        return None
    return None if project.workspace.is_ignored(path) else Module(SourceFile(path, b""))


def _is_hidden(project: Project, folder: str, stem: str) -> bool:
    """Outside a package, a module shares its name with every other one that `sys.path` offers."""
    if project.names.locator.is_package(folder):
        return False
    path = posixpath.join(folder, f"{stem}.py")
    return stem in sys.stdlib_module_names or bool(_top_level_names(project).get(stem, set()) - {path})


@remembered
def _top_level_names(project: Project) -> dict[str, set[str]]:
    """Each name has the files that offer it. An import of something outside the root counts as the empty path."""
    locator = project.names.locator
    found: dict[str, set[str]] = {}
    for path in project.snapshot.paths:
        if locator.module_name(path) == stem_of(path):
            found.setdefault(stem_of(path), set()).add(path)
    for module in project.files.modules:
        for item in module.imports:
            if not item.level and not project.names.location(module, item):
                found.setdefault(item.module.partition(".")[0], set()).add("")
    return found


def _is_contested(project: Project, folder: str, stem: str) -> bool:
    """Another change may create a module too. So a top-level name is for one folder only."""
    if project.names.locator.is_package(folder):
        return False
    folders = _folders_on_path(project) | {folder}
    owners = [other for other in folders if other and stem.startswith(f"{posixpath.basename(other)}_")]
    return (owners or [posixpath.commonpath(list(folders))]) != [folder]


@remembered
def _folders_on_path(project: Project) -> set[str]:
    folders = {posixpath.dirname(module.path) for module in project.suite.with_tests}
    return {folder for folder in folders if not project.names.locator.is_package(folder)}


def licence_heading(neighbour: Module) -> str:
    """A new file starts with its neighbour's licence, if that has one."""
    lines = []
    for line in neighbour.source.lines:
        if not line.startswith("#"):
            break
        if not line.startswith("#!") and not re.search("coding[:=]", line):
            lines.append(line.rstrip() + "\n")
    # Below the rule that closes a boxed licence, the comment goes on about the neighbour itself.
    rules = [index for index, line in enumerate(lines) if re.fullmatch(r"# *([-_=*#])\1{9,}\n", line)]
    heading = "".join(lines[: rules[1] + 1] if len(rules) == 2 and rules[0] == 0 else lines)
    return f"{heading}\n\n" if re.search("(?i)copyright|licen[sc]e", heading) else ""
