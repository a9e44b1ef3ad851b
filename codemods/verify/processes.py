"""No child process outlives us, nor do its children, even when we are killed outright."""

import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from codemods.model import CodemodsError

# Its input ends when we do, however that happens. Each line names a process group that began or ended.
_JANITOR = """
import os, shutil, signal, sys
groups = set()
for line in sys.stdin:
    groups ^= {int(line)}
for group in groups:
    try:
        os.killpg(group, signal.SIGKILL) if hasattr(os, "killpg") else os.kill(group, signal.SIGTERM)
    except OSError:
        pass
shutil.rmtree(sys.argv[1], ignore_errors=True)
"""


class Processes:
    """At the end of the `with` block, or of our own process, the scratch folder is removed too."""

    def __init__(self, scratch: Path) -> None:
        command = [sys.executable, "-I", "-S", "-c", _JANITOR, str(scratch)]
        quiet = subprocess.DEVNULL
        self._janitor = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, bufsize=0, start_new_session=True
        )

    def __enter__(self) -> "Processes":
        return self

    def __exit__(self, *_: object) -> None:
        self._janitor.communicate()

    def _tell_janitor(self, process: subprocess.Popen[bytes]) -> None:
        assert self._janitor.stdin
        with contextlib.suppress(OSError):
            self._janitor.stdin.write(b"%d\n" % process.pid)

    @contextlib.contextmanager
    def spawn(
        self, command: Sequence[str], cwd: Path, environment: Mapping[str, str], log: Path
    ) -> Iterator[subprocess.Popen[bytes]]:
        with open(log, "wb") as output:
            try:
                process = subprocess.Popen(
                    command,
                    cwd=cwd,
                    env=environment,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    start_new_session=True,
                )
            except OSError as error:
                raise CodemodsError(f"cannot run {command[0]}: {error.strerror}") from None
        try:
            self._tell_janitor(process)
            yield process
        finally:
            if sys.platform == "win32":
                subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True, check=False)
            else:
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
            self._tell_janitor(process)
            process.wait()
