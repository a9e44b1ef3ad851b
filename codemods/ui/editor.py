"""Hand files to the user's editor."""

import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

from codemods.model import CodemodsError

_TAKE_A_LINE = {"emacs", "emacsclient", "joe", "kak", "micro", "nano", "nvim", "vi", "vim"}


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
            # Keys that come through a pipe are ours, and not the editor's.
            stdin = None if sys.stdin.isatty() else subprocess.DEVNULL
            if status := subprocess.run([*command, *copies.values()], stdin=stdin, check=False).returncode:
                raise CodemodsError(f"{editor} ended with status {status}, so the edit was dropped")
            edited = {path: copy.read_bytes() for path, copy in copies.items()}
        except (OSError, ValueError) as error:
            raise CodemodsError(f"cannot edit with {editor!r}: {error}. Set $VISUAL or $EDITOR.") from None
    if emptied := [path for path, data in edited.items() if files[path].strip() and not data.strip()]:
        raise CodemodsError(f"{emptied[0]} came back empty, so the edit was dropped")
    return edited
