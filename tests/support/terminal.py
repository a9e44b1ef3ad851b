"""Drive `codemods review` on a pseudo-terminal, one key at a time."""

import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import sys
import termios
import time

ESCAPE = re.compile(r"\x1b\[[\d;?]*[a-zA-Z]")
CLEAR = "\x1b[H\x1b[2J"
_ASKING = re.compile(rb"Accept\? \[[^\]]*\] (\x1b\[0m)?\Z")


class Terminal:
    """`output` is all that was written, and `latest` what came since the last key, after `first_output` seconds."""

    def __init__(self, root, *args, columns=100, rows=40, patience=120, **variables):
        self._ours, self._theirs = pty.openpty()
        self._patience = patience
        self.resize(columns, rows)
        self.output = self.latest = ""
        self.first_output = 0
        self.settings_before = self.settings()
        unwanted = ("COLUMNS", "LINES", "NO_COLOR", "VISUAL", "EDITOR")
        environment = {name: value for name, value in os.environ.items() if name not in unwanted}
        self.process = subprocess.Popen(
            [sys.executable, "-m", "codemods", "review", *args],
            cwd=root,
            env=environment | {"TERM": "xterm-256color", "PYTHONUTF8": "1"} | variables,
            stdin=self._theirs,
            stdout=self._theirs,
            stderr=self._theirs,
            start_new_session=True,
        )

    def __enter__(self):
        try:
            self.wait()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self._ours)
        os.close(self._theirs)

    def settings(self):
        return termios.tcgetattr(self._theirs)

    def resize(self, columns, rows):
        fcntl.ioctl(self._ours, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))

    def press(self, *keys):
        for key in keys:
            os.write(self._ours, key.encode())
            self.wait()
        return self.screen

    def idle(self, seconds):
        """Let time pass. A screen that comes unasked, as when the total is known, must not count as a key's answer."""
        time.sleep(seconds)
        while select.select([self._ours], [], [], 0)[0] and not self.has_ended:
            self.wait()

    def wait(self, until=_ASKING):
        """Read until the program asks, or ends."""
        data, silence, started = b"", 0, time.perf_counter()
        while not until.search(data[-1000:]):
            has_ended = self.has_ended
            if select.select([self._ours], [], [], 0.05)[0]:
                if not data:
                    self.first_output = time.perf_counter() - started
                data += os.read(self._ours, 65536)
            elif has_ended:
                break
            elif (silence := silence + 0.05) > self._patience:
                raise TimeoutError(data.decode(errors="replace"))
        self.latest = data.decode().replace("\r\n", "\n")
        self.output += self.latest
        return self.screen

    @property
    def has_ended(self):
        return self.process.poll() is not None

    @property
    def styled_screen(self):
        return self.latest.rpartition(CLEAR)[2]

    @property
    def screen(self):
        return ESCAPE.sub("", self.styled_screen)
