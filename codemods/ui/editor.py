"""The user's editor works on copies of the files."""

import contextlib
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

from codemods.model import CodemodsError
from codemods.ui.console import warning
from codemods.workspace.signals import handled

_TAKE_A_LINE = {"emacs", "emacsclient", "joe", "kak", "micro", "nano", "nvim", "vi", "vim"}


def _run(command: list[str]) -> int:
    """Ctrl-C is the editor's meanwhile. Keys that come through a pipe stay ours."""
    stdin = None if sys.stdin.isatty() else subprocess.DEVNULL
    with handled([signal.SIGINT], lambda *_: None), subprocess.Popen(command, stdin=stdin) as editor:
        try:
            return editor.wait()
        finally:  # If we are told to end, it gets the time to give the terminal back.
            editor.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                editor.wait(2)
            editor.kill()


def edit_files(files: Mapping[str, bytes], line: int) -> dict[str, bytes]:
    """An editor that is known to take `+LINE` opens the first file there."""
    folder = Path(tempfile.mkdtemp(prefix="codemods-edit-"))
    try:
        edited = _edit_in(folder, files, line)
    except BaseException as error:
        if not _holds_users_work(folder, files):
            shutil.rmtree(folder, ignore_errors=True)
        elif isinstance(error, CodemodsError):
            raise CodemodsError(f"{error}. What you saved is kept in {folder}") from None
        else:
            warning(f"the edit was interrupted. What you saved is kept in {folder}")
        raise
    shutil.rmtree(folder, ignore_errors=True)
    return edited


def _holds_users_work(folder: Path, files: Mapping[str, bytes]) -> bool:
    """An editor that is hung up on may also leave a recovery file of its own."""
    try:
        found = {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    except OSError:
        return True
    return any(data.strip() and data != files.get(path) for path, data in found.items())


def _edit_in(folder: Path, files: Mapping[str, bytes], line: int) -> dict[str, bytes]:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or ("notepad" if os.name == "nt" else "vi")
    copies = {path: folder / path for path in files}
    for path, copy in copies.items():
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(files[path])
    try:
        command = shlex.split(editor, posix=os.name != "nt") or [editor]
        command += [f"+{line}"] if line and Path(command[0]).name in _TAKE_A_LINE else []
        if status := _run([*command, *map(str, copies.values())]):
            how = f"with status {status}" if status > 0 else "on a signal"
            raise CodemodsError(f"{editor} ended {how}, so the edit was dropped")
        edited = {path: copy.read_bytes() if copy.exists() else b"" for path, copy in copies.items()}
    except (OSError, ValueError) as error:
        raise CodemodsError(f"cannot edit with {editor!r}: {error}. Set $VISUAL or $EDITOR.") from None
    if emptied := [path for path, data in edited.items() if files[path].strip() and not data.strip()]:
        raise CodemodsError(f"{emptied[0]} came back empty, so the edit was dropped")
    return edited
