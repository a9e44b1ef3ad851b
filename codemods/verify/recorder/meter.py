"""The meter counts what one test does. Instrumented test code calls it, and so do unittest's methods."""

from __future__ import annotations

import builtins
import contextlib
import functools
import re
import sys
import unittest
from types import FunctionType, MethodType
from typing import Any, Callable, Iterator

from .instrument import METER, Instrumenter
from .tolerances import tolerance_of, tolerance_of_call

__unittest = True  # Both runners leave such a module out of tracebacks.


class Meter:
    def __init__(self, files: dict[str, Instrumenter]) -> None:
        self._files = files
        self._entered: set[str] = set()
        self.hook_depth = 0
        # What a class's or module's fixture checks would be put down to whichever test came first.
        self.shared_depth = 0
        self.reset()

    def reset(self) -> None:
        self._checks = self._in_hooks = self._steps = self._any_error = self._with_itself = 0
        self._expected: dict[tuple[tuple[str, ...], ...], int] = {}
        self._sites: set[str] = set()
        self._helper_sites: set[str] = set()
        self._tolerances: dict[tuple[float, float], int] = {}
        self._error: tuple[str, str] | None = None

    def read(self) -> dict[str, Any]:
        return {
            "checks": self._checks,
            "in_hooks": self._in_hooks,
            "any_error": self._any_error,
            "with_itself": self._with_itself,
            "expected": list(self._expected.items()),
            "steps": self._steps,
            "sites": sorted(self._sites),
            "helper_sites": sorted(self._helper_sites),
            "tolerances": [[*tolerance, times] for tolerance, times in self._tolerances.items()],
            "entered": sorted(self.take_entered()),
            **dict(zip(("error", "message"), self._error or ())),
        }

    def take_entered(self) -> set[str]:
        entered, self._entered = self._entered, set()
        return entered

    def enter(self, key: str) -> None:
        self._entered.add(key)

    def step(self) -> None:
        if not self.hook_depth:
            self._steps += 1

    def check(self, site: str, keyword: str = "", value: Any = None) -> None:
        self._sites.add(site)
        if not self.shared_depth:
            self._checks += 1
            self._in_hooks += self.hook_depth > 0
            if keyword:
                self.compare(tolerance_of({keyword: value}))

    def expects(self, kind: Any, *others: Any) -> Any:
        named = [item for group in (kind, *others) for item in (group if type(group) is tuple else [group])]
        kinds = [item for item in named if issubclass(type(item), type)]
        if kinds and not (self.shared_depth or self.hook_depth):
            self._any_error += any(item is Exception or item is BaseException for item in kinds)
            lineages = tuple(sorted(tuple(base.__name__ for base in item.__mro__) for item in kinds))
            self._expected[lineages] = self._expected.get(lineages, 0) + 1
        return kind

    def with_itself(self, value: Any = None) -> Any:
        self._with_itself += not (self.shared_depth or self.hook_depth)
        return value

    def compare(self, tolerance: tuple[float, float] | None) -> None:
        if tolerance and not self.shared_depth:
            self._tolerances[tolerance] = self._tolerances.get(tolerance, 0) + 1

    def callee(self, function: Any, comparison: str | None, site: str | None, *tolerance: Any) -> Any:
        """A helper in the test code is no check, since the checks inside it are counted."""
        inner = function.__func__ if type(function) is MethodType else function
        while type(inner) is FunctionType:
            if inner.__code__.co_filename in self._files:
                self._helper_sites.update([site] if site else [])
                return function
            inner = vars(inner).get("__wrapped__")
        if site:
            self.check(site, *tolerance)
        return _Comparison(self, comparison, function) if comparison else function

    def note_error(self, error: BaseException) -> None:
        kind = type(error).__name__
        if self._error or kind in ("Skipped", "SkipTest", "XFailed"):
            return
        try:
            words = next((line.strip() for line in str(error).splitlines() if line.strip()), "")
        except Exception:
            words = ""
        is_check = isinstance(error, AssertionError) or kind == "Failed"
        self._error = "AssertionError" if is_check else kind, f"{kind}: {words}".rstrip(": ")[:300]

    @contextlib.contextmanager
    def in_hook(self) -> Iterator[None]:
        self.hook_depth += 1
        try:
            yield
        finally:
            self.hook_depth -= 1

    def install(self) -> None:
        setattr(builtins, METER, self)
        members: Any = unittest.TestCase
        for name, method in list(vars(members).items()):
            if callable(method) and re.match("assert|fail[A-Z]", name):
                setattr(members, name, self._counting(method))
        for case in (unittest.TestCase, unittest.IsolatedAsyncioTestCase):
            for name in ("_callSetUp", "_callTearDown", "_callCleanup"):
                setattr(case, name, self._as_hook(vars(case)[name]))
        add_expected_failure = members._addExpectedFailure

        def note_expected_failure(case: Any, result: Any, error: Any) -> None:
            self.note_error(error[1])
            add_expected_failure(case, result, error)

        members._addExpectedFailure = note_expected_failure

    def _counting(self, method: Callable[..., Any]) -> Callable[..., Any]:
        """This counts a call that test code makes under another name, as after `eq = self.assertEqual`."""

        @functools.wraps(method)
        def counting(*args: Any, **kwargs: Any) -> Any:
            caller = sys._getframe(1)
            file = self._files.get(caller.f_code.co_filename)
            if file and caller.f_lineno not in file.lines_in_checks:
                self.check(f"{file.path}:{caller.f_lineno}")
            return method(*args, **kwargs)

        return counting

    def _as_hook(self, method: Callable[..., Any]) -> Callable[..., Any]:
        def hook(*args: Any, **kwargs: Any) -> Any:
            with self.in_hook():
                return method(*args, **kwargs)

        return hook


class _Comparison:
    """This stands in for a function such as `allclose`, and notes the tolerance that it is given."""

    def __init__(self, meter: Meter, name: str, function: Any) -> None:
        self._meter, self._name, self._function = meter, name, function

    def __repr__(self) -> str:
        return self._name

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        self._meter.compare(tolerance_of_call(self._name, self._function, args, kwargs))
        return self._function(*args, **kwargs)
