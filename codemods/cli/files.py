"""Commands open and write the user's files through these functions."""

import functools
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

if TYPE_CHECKING:
    from codemods.workspace.snapshot import FileEdit, Workspace


def open_workspace(paths: Sequence[Path]) -> "Workspace":
    """A write that was interrupted is finished or undone first."""
    from codemods.ui.console import warning
    from codemods.workspace.journal import recover
    from codemods.workspace.snapshot import Workspace

    workspace = Workspace(paths)
    if news := recover(workspace.root):
        warning(news)
        return Workspace(paths)
    return workspace


def open_whole_project(files: Sequence[Path]) -> "Workspace":
    """The files are named, and any other file in their root may be rewritten too."""
    from codemods.workspace.snapshot import Workspace

    return open_workspace([*files, Workspace(files).root])


def write_edits(root: Path, edits: "Sequence[FileEdit]") -> None:
    """After this, the exit status speaks of the files, even if the report cannot be printed."""
    from codemods.ui.streams import survive_lost_output
    from codemods.workspace.writer import write_all

    write_all(root, edits)
    survive_lost_output()


def show_or_write(root: Path, edits: "Sequence[FileEdit]", *, preview: bool) -> None:
    from codemods.ui.diffs import show_edits

    if preview:
        show_edits(edits)
    else:
        write_edits(root, edits)


def for_each_project(command: Callable[..., None]) -> Callable[..., None]:
    """Run the command once for each project that holds some of the named files, as a commit hook needs."""

    @functools.wraps(command)
    def run(selection: Any, **others: Any) -> None:
        projects = _files_by_root(selection.paths or [])
        # Ids belong to one project, and so does a document in JSON.
        names_ids = selection.only or getattr(selection, "renames", None)
        if len(projects) < 2 or names_ids or others.get("output") in ("json", "sarif"):
            return command(selection=selection, **others)
        from codemods.ui import console

        status = 0
        for root, files in projects.items():
            console.err().print(console.plain(f"In the project {os.path.relpath(root)}:", "bold"))
            try:
                command(selection=replace(selection, paths=files), **others)
            except typer.Exit as end:
                status = max(status, end.exit_code)
        raise typer.Exit(status)

    return run


def _files_by_root(paths: Sequence[Path]) -> dict[Path, list[Path]]:
    """The result is empty unless the paths are files in git, outside which a root is only a guess."""
    from codemods.workspace.discovery import find_root
    from codemods.workspace.ignore_rules import git_top_level

    by_root: dict[Path, list[Path]] = {}
    for path in paths:
        if not os.path.isfile(path) or not git_top_level(folder := path.parent.resolve()):
            return {}
        by_root.setdefault(find_root(folder), []).append(path)
    return by_root
