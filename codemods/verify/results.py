"""A run is what the tests of one tree showed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from codemods.index.locator import folders_above

MESSAGE_SITE = " (the message)"  # The recorder adds this to the site of a check on an error's message.
_SEVERITY = ["passed", "xfailed", "skipped", "failed"]
# Of several tests that stand for one, a skipped one counts least, as a skipped subtest does.
_WEIGHT_AS_A_PART = ["skipped", "xfailed", "passed", "failed", None]


def module_of(test_id: str) -> str:
    return test_id.partition("::")[0]


@dataclass(frozen=True)
class Collected:
    """The keys of functions and classes are those of `recorder.instrument`."""

    source: str  # This is the id without its row, and with the name that the function has in the source.
    edited: Sequence[str]  # These are the keys of its function, classes and module, where they were edited.
    wanted: bool


@dataclass
class Result:
    outcome: str | None = "passed"  # This is None for a test that met the time-out.
    detail: str = ""  # This is a traceback, or the reason for a skip.
    error: str = ""  # This is the type of the first exception. Every failed check has `AssertionError`.
    message: str = ""
    failures: int = 0  # With subtests there can be several.
    crashed: bool = False
    seconds: float = 0
    generated: bool = False  # Hypothesis drew its examples.
    not_awaited: bool = False
    may_fail: bool = False  # It passed under an xfail mark that is not strict, so it is green whatever it finds.
    checks: int = 0
    in_hooks: int = 0  # So many of the checks ran in set-up or tear-down.
    any_error: int = 0  # So many of its own checks accept any error, as `raises(Exception)` does.
    with_itself: int = 0  # So many of its own checks compare a value with itself.
    # Each holds the errors that a check accepts, as the names of a class and its bases, and how often it ran.
    expected: Sequence[tuple[Sequence[Sequence[str]], int]] = ()
    sites: Sequence[str] = ()  # These are the checks that ran, as `path:line`.
    helper_sites: Sequence[str] = ()  # These are its calls of the suite's own `assert` functions.
    tolerances: Sequence[Sequence[float]] = ()  # Each is a relative one, an absolute one, and how often they were used.
    steps: int = 0  # So many statements of the test's body called something.
    entered: Sequence[str] = ()  # These are the keys of the edited functions that it ran.
    work: Sequence[str] = ()  # `WorkTracer` fills this and the next two.
    set_up: Sequence[str] = ()
    reached: Sequence[str] = ()
    lines: Sequence[str] = ()  # `LineTracer` fills this.

    @property
    def own_checks(self) -> int:
        return self.checks - self.in_hooks

    @property
    def really_ran(self) -> bool:
        """An error on the way to the checks, such as a missing GPU, shows nothing about them."""
        if self.outcome in ("failed", "xfailed"):
            return self.error == "AssertionError" and self.own_checks > 0
        return self.outcome == "passed" and not self.not_awaited

    @property
    def summary(self) -> str:
        return self.message or last_words(self.detail)

    def add(self, outcome: str, detail: str) -> None:
        """The worst event wins."""
        self.failures += outcome == "failed"
        if self.outcome and _SEVERITY.index(outcome) > _SEVERITY.index(self.outcome):
            self.outcome, self.detail = outcome, detail


def _together(found: Sequence[Result]) -> Result:
    """Rows, or tests that became subtests, count as one test that is set up once."""
    worst = max(found, key=lambda result: _WEIGHT_AS_A_PART.index(result.outcome))
    return replace(
        worst,
        checks=sum(result.own_checks for result in found) + worst.in_hooks,
        may_fail=any(result.may_fail for result in found),
        any_error=sum(result.any_error for result in found),
        with_itself=sum(result.with_itself for result in found),
        expected=[errors for result in found for errors in result.expected],
        failures=sum(result.failures for result in found),
        steps=sum(result.steps for result in found),
        sites=sorted({site for result in found for site in result.sites}),
        tolerances=[tolerance for result in found for tolerance in result.tolerances],
    )


def last_words(output: str) -> str:
    """The result is the line of a traceback that names the error."""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    errors = [
        line.removeprefix("E ").strip() for line in lines if re.match(r"(E +)?[\w.]*(Error|Exception|Check)\b", line)
    ]
    return (errors or lines or [""])[-1][:300]


@dataclass
class Run:
    tests: dict[str, Collected] = field(default_factory=dict)
    wanted: list[str] = field(default_factory=list)
    results: dict[str, Result] = field(default_factory=dict)
    uncollected: dict[str, str] = field(default_factory=dict)  # This maps modules and folders to the cause.
    skipped_modules: set[str] = field(default_factory=set)  # These are uncollected because they skip themselves.
    loaded: dict[str, set[int]] = field(default_factory=dict)  # This test code was imported, with its checks' lines.
    texts: dict[str, str] = field(default_factory=dict)  # After an edit by hand, this has the source of each site.
    entered_on_import: set[str] = field(default_factory=set)
    strays: set[str] = field(default_factory=set)  # These files were imported from the user's tree.
    seconds: float = 0
    timed_out: bool = False  # The whole run met its time limit.

    def result_of(self, tests: Sequence[str]) -> Result | None:
        """The tests count as one. The result is None if there are none, or if any of them was not run."""
        if not tests or any(test not in self.results for test in tests):
            return None
        found = [self.results[test] for test in tests]
        return found[0] if len(found) == 1 else _together(found)

    def why_uncollected(self, path: str) -> str | None:
        return next((self.uncollected[at] for at in (path, *folders_above(path)) if at in self.uncollected), None)

    def failed_to_load(self, path: str) -> bool:
        return self.why_uncollected(path) is not None and path not in self.skipped_modules

    def absorb(self, other: "Run") -> None:
        self.wanted += [test for test in other.wanted if test not in self.tests]
        self.tests.update(other.tests)
        self.results.update(other.results)
        self.loaded.update(other.loaded)
        self.texts.update(other.texts)
        self.entered_on_import |= other.entered_on_import
        self.strays |= other.strays
