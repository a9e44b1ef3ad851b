"""Hand files to the user's editor."""

import contextlib
import os
import shlex
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

from codemods.model import CodemodsError
from codemods.workspace.signals import handled

_TAKE_A_LINE = {"emacs", "emacsclient", "joe", "kak", "micro", "nano", "nvim", "vi", "vim"}


def _run(command: list[str]) -> int:
    """Ctrl-C is the editor's meanwhile. Keys that come through a pipe stay ours."""
    stdin = None if sys.stdin.isatty() else subprocess.DEVNULL
    with handled([signal.SIGINT], lambda *_: None), subprocess.Popen(command, stdin=stdin) as editor:
        try:
            return editor.wait()
        finally:  # if we are told to end, it gets the time to give the terminal back
            editor.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                editor.wait(2)
            editor.kill()


def edit_files(files: Mapping[str, bytes], line: int) -> dict[str, bytes]:
    """An editor that is known to take `+LINE` opens the first file there."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or ("notepad" if os.name == "nt" else "vi")
    with tempfile.TemporaryDirectory(prefix="codemods-") as scratch:
        copies = {path: Path(scratch, path) for path in files}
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
