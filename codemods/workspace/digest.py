"""A digest stands for everything that a run can learn from the disk. Equal digests give equal findings.

The analysis reads the disk through `Workspace` alone. Whatever that class learns to read must be added here.
"""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from codemods.workspace.ignore_rules import ignore_files
from codemods.workspace.snapshot import Workspace
from codemods.workspace.source import UnreadableError


def digest_of(parts: Iterable[object]) -> str:
    """Each part is bytes, or a value whose `repr` shows all of it."""
    whole = hashlib.sha256()
    for part in parts:
        data = part if isinstance(part, bytes) else ascii(part).encode()
        whole.update(b"%d:" % len(data))
        whole.update(data)
    return whole.hexdigest()


def workspace_digest(workspace: Workspace) -> str:
    return digest_of(_inputs(workspace))


def _inputs(workspace: Workspace) -> Iterator[object]:
    yield workspace.root, workspace.targets, workspace.settings, workspace.links, workspace.other_paths()
    for path in sorted(workspace.python_files):
        yield path
        try:
            yield workspace.read(path)
        except UnreadableError as error:
            yield str(error)
    for path, data in workspace.other_texts():
        yield from (path, data)
    folders = _folders_with_code(workspace)
    for folder in folders:
        style = workspace.styles.of_folder(workspace.root / folder)
        yield folder, style, style.demands_full_coverage, sorted(workspace.taken_names(folder))
        yield [(config, config.testpaths, config.entry_points) for config in workspace.pytest.above(f"{folder}/")]
    for file in ignore_files(workspace.root, folders):
        try:
            yield from (file, file.read_bytes())
        except OSError:
            continue


def _folders_with_code(workspace: Workspace) -> list[str]:
    """These hold a Python file, or a folder that does. A new module can only be put in one of them."""
    nearest = {path.rpartition("/")[0] for path in workspace.python_files}
    above = {parent.as_posix() for folder in nearest for parent in PurePosixPath(folder).parents}
    return sorted({"", *nearest, *above} - {"."})
