"""A tracer follows one test: the library's lines that it covers, or the work by which it can be recognised."""

from __future__ import annotations

import sys
import threading
from types import FunctionType
from typing import Any, Callable, Iterator

from .instrument import Instrumenter
from .meter import Meter

_MOST_CALLS = 5000  # Tracing is slow, and a test has shown what it works with long before this.
_MOST_ITEMS = 500


class LineTracer:
    def __init__(self, relative: Callable[[str], str], files: set[str]) -> None:
        self._relative, self._files = relative, files
        self._is_wanted: dict[str, bool] = {}
        self._lines: set[tuple[str, int]] = set()

    def start(self) -> None:
        self._earlier = sys.gettrace()
        threading.settrace(self._on_call)
        sys.settrace(self._on_call)

    def stop(self) -> dict[str, Any]:
        sys.settrace(self._earlier)
        threading.settrace(self._earlier)
        return {"lines": [f"{self._relative(file)}:{line}" for file, line in list(self._lines)]}

    def _on_call(self, frame: Any, event: str, argument: Any) -> Any:
        file = frame.f_code.co_filename
        if file not in self._is_wanted:
            self._is_wanted[file] = self._relative(file) in self._files
        return self._on_line if self._is_wanted[file] else None

    def _on_line(self, frame: Any, event: str, argument: Any) -> Any:
        self._lines.add((frame.f_code.co_filename, frame.f_lineno))
        return self._on_line


class WorkTracer:
    """A test's work is the values and names in the test code it runs, and the library functions called there."""

    def __init__(
        self, files: dict[str, Instrumenter], meter: Meter, relative: Callable[[str], str], home: str, values: Any
    ) -> None:
        self._files, self._meter, self._relative, self._home = files, meter, relative, home
        self._work = set(_values(list(values)))
        self._set_up: set[str] = set()
        self._seen: set[tuple[Any, bool]] = set()
        self._deeper: set[tuple[str, str]] = set()  # These functions were called, but not by test code.
        self._calls = 0
        self._has_entered = False

    def start(self) -> None:
        self._earlier = sys.gettrace()
        sys.settrace(self._on_call)

    def stop(self) -> dict[str, Any]:
        sys.settrace(self._earlier)
        if not self._has_entered:  # A skipped test is known by its text alone.
            for file in self._files.values():
                self._work.update(file.words.get(self._home, ()))
        return {"work": sorted(self._work), "set_up": sorted(self._set_up)}

    def reached(self) -> list[str]:
        """The result is the library functions that the test ran through others."""
        paths = {file: self._relative(file) for file in {file for file, _ in self._deeper} if file.endswith(".py")}
        return sorted(f"{paths[file]}::{name}" for file, name in self._deeper if paths.get(file))

    def _on_call(self, frame: Any, event: str, argument: Any) -> None:
        code, in_hook = frame.f_code, self._meter.hook_depth > 0
        if not in_hook:
            self._calls += 1
            if self._calls > _MOST_CALLS:
                sys.settrace(self._earlier)
        file = self._files.get(code.co_filename)
        is_called_by_tests = frame.f_back is not None and frame.f_back.f_code.co_filename in self._files
        if not (file or is_called_by_tests):
            self._deeper.add((code.co_filename, code.co_name))
            return
        if (code, in_hook) in self._seen:
            return
        self._seen.add((code, in_hook))
        words = self._set_up if in_hook else self._work
        if not file:
            path = self._relative(code.co_filename) if code.co_name.isidentifier() else ""
            if path.endswith(".py") and not code.co_name.startswith("__"):
                words.add(f"{path}::{code.co_name}")
        elif code.co_firstlineno in file.key_at:
            key = file.key_at[code.co_firstlineno]
            if key == self._home:
                self._has_entered = True
                words.update(_values(list(frame.f_locals.values())))
            for word in file.words[key]:
                words.update(self._meaning(word, frame))

    def _meaning(self, word: str, frame: Any) -> Iterator[str]:
        """A constant stands for its value, so that it can be renamed or written out."""
        if word.startswith("."):
            scopes = [vars(cls) for cls in type(frame.f_locals.get("self")).__mro__]
            value = next((scope[word[1:]] for scope in scopes if word[1:] in scope), None)
        else:
            value = frame.f_globals.get(word, word)
        is_helper = type(value) is FunctionType and value.__code__.co_filename in self._files
        if value is word:
            yield word
        elif not is_helper and not (word.startswith(".") and type(value) is FunctionType):
            yield from _values(value)


def _values(value: Any) -> Iterator[str]:
    """Only plain values are read, so that none of the user's code runs."""
    pending = [value]
    for item in pending:
        kind = type(item)
        if kind in (str, bytes, float, complex) or (kind is int and item.bit_length() < 1000):
            yield f"={item!r}"[:200]
        elif kind in (list, tuple, set, frozenset, dict) and len(pending) + len(item) < _MOST_ITEMS:
            pending += [*item, *item.values()] if kind is dict else item
        elif issubclass(kind, (type, FunctionType, type(len))):
            yield item.__name__
