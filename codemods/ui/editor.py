"""Hand files to the user's editor."""

import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

from codemods.model import CodemodsError


def edit_files(files: Mapping[str, bytes]) -> dict[str, bytes]:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or ("notepad" if os.name == "nt" else "vi")
    with tempfile.TemporaryDirectory(prefix="codemods-") as scratch:
        copies = {path: Path(scratch, path) for path in files}
        for path, copy in copies.items():
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(files[path])
        try:
            command = [*shlex.split(editor, posix=os.name != "nt"), *map(str, copies.values())]
            # Keys that come through a pipe are ours, and not the editor's.
            status = subprocess.run(
                command, stdin=None if sys.stdin.isatty() else subprocess.DEVNULL, check=False
            ).returncode
            if status:
                raise CodemodsError(f"{editor} ended with status {status}, so the edit was dropped")
            return {path: copy.read_bytes() for path, copy in copies.items()}
        except (OSError, ValueError) as error:
            raise CodemodsError(f"cannot edit with {editor!r}: {error}. Set $VISUAL or $EDITOR.") from None
