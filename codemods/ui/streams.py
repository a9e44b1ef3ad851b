"""Standard output and error may be closed, full, or read by a CI system."""

import io
import os
import re
import sys
from typing import Any, TextIO, cast

# GitHub Actions runs a line that starts with `::` after any spaces, and an older form of command anywhere in a line.
_COMMAND_LINE = re.compile(r"^([^\S\n]*)(?=::)", re.MULTILINE)
_OLD_COMMAND = "##["


class _Wrapper:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


class _WithoutCommands(_Wrapper):
    def write(self, text: str) -> int:
        return self._stream.write(_COMMAND_LINE.sub(r"\1./", text).replace(_OLD_COMMAND, "##\\["))


class _Optional(_Wrapper):
    """Once a write has failed, the rest goes nowhere."""

    def write(self, text: str) -> int:
        try:
            self._stream.write(text)
        except OSError as error:
            self._give_up(error)
        return len(text)

    def flush(self) -> None:
        try:
            self._stream.flush()
        except OSError as error:
            self._give_up(error)

    def _give_up(self, error: OSError) -> None:
        discard(self._stream)
        if not isinstance(error, BrokenPipeError):
            print(f"warning: the work is done, but its report cannot be printed: {error.strerror}", file=sys.stderr)


def set_up() -> None:
    """A stream that is closed takes everything, and a failure to print a message hides no other."""
    sys.stdout = _writable(sys.stdout)
    sys.stderr = cast(TextIO, _Optional(_writable(sys.stderr)))


def _writable(stream: TextIO | None) -> TextIO:
    stream = stream or open(os.devnull, "w")  # noqa: SIM115
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors="backslashreplace")
    return stream


def survive_lost_output() -> None:
    """From here on the output only reports what was done, so a failure to print it does not change the exit status."""
    is_the_real_one = sys.stdout is sys.__stdout__
    if is_the_real_one:
        sys.stdout = cast(TextIO, _Optional(sys.stdout))


def discard(stream: TextIO) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def without_ci_commands(stream: TextIO) -> TextIO:
    """A path that starts with `::` is printed with `./` before it."""
    return cast(TextIO, _WithoutCommands(stream))
