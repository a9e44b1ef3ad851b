"""Keys come at once from a terminal, and one to a line from anything else."""

import codecs
import contextlib
import copy
import os
import select
import sys
from collections.abc import Callable, Iterator
from typing import Any

_SEQUENCES = {b"[B": " ", b"[6~": " ", b"OB": " ", b"[A": "b", b"[5~": "b", b"OA": "b"}
_ENDING = ("", "\x03", "\x04")  # These are the end of input, Ctrl-C and Ctrl-D.
_BACKSPACE = ("\x7f", "\b")
_ERASE_LINE = "\x15"


class Keys:
    def __init__(self) -> None:
        self.is_terminal = sys.stdin is not None and sys.stdin.isatty()
        self.is_interrupted = False  # The last key was Ctrl-C, or the terminal has gone.
        self._settings: list[Any] | None = None

    @contextlib.contextmanager
    def listening(self) -> Iterator[None]:
        """Keys act without Enter. Ctrl-C is a key too, so that it cannot overtake one typed before it."""
        if not self.is_terminal or sys.platform == "win32":
            yield
            return
        import termios
        import tty

        # The settings are those from the start, since an editor that crashed may have left others.
        settings = self._settings = self._settings or termios.tcgetattr(sys.stdin)
        try:
            raw = copy.deepcopy(settings)
            raw[tty.LFLAG] &= ~(termios.ECHO | termios.ICANON | termios.ISIG)
            raw[tty.CC][termios.VMIN], raw[tty.CC][termios.VTIME] = 1, 0
            termios.tcsetattr(sys.stdin, termios.TCSANOW, raw)
            yield
        finally:
            with contextlib.suppress(termios.error):  # The terminal may have gone.
                termios.tcsetattr(sys.stdin, termios.TCSANOW, settings)

    def is_waiting(self, seconds: float) -> bool:
        if not self.is_terminal or sys.platform == "win32":
            return True
        return bool(select.select([sys.stdin], [], [], seconds)[0])

    def read(self) -> str:
        """The end of input is `q`. Paging keys come as a space or `b`."""
        if not self.is_terminal:
            line = sys.stdin.buffer.readline() if sys.stdin else b""
            return line.decode(errors="replace").strip() if line else "q"
        key = self._character()
        self.is_interrupted = key in ("", "\x03")
        if key == "\x1b":
            return _SEQUENCES.get(self._sequence(), "")
        return "q" if key in _ENDING else key

    def read_line(self, show: Callable[[str], None]) -> str | None:
        """Read from a terminal up to Enter, and `show` the text as it grows. Escape and Ctrl-C give None."""
        text = ""
        while True:
            show(text)
            key = self._character()
            if key in ("\r", "\n"):
                return text.strip()
            if key in _ENDING or (key == "\x1b" and not self._sequence()):
                return None
            if key in _BACKSPACE:
                text = text[:-1]
            elif key == _ERASE_LINE:
                text = ""
            elif key.isprintable():
                text += key

    def _character(self) -> str:
        """The result is empty at the end of input."""
        if sys.platform == "win32":
            import msvcrt

            return msvcrt.getwch()
        decoder = codecs.getincrementaldecoder(sys.stdin.encoding)("replace")
        with contextlib.suppress(OSError):
            while byte := os.read(sys.stdin.fileno(), 1):
                if character := decoder.decode(byte):
                    return character
        return ""

    def _sequence(self) -> bytes:
        """Read an arrow key's bytes as one key, or its last letter would be taken for a command."""
        sequence = b""
        if sys.platform == "win32":
            return sequence
        while self.is_waiting(0.02) and not (len(sequence) > 1 and (sequence[-1:].isalpha() or sequence[-1:] == b"~")):
            sequence += os.read(sys.stdin.fileno(), 1) or b"~"
            if sequence[:1] not in b"[O\x1b":  # This was Alt with a key.
                break
        return sequence
