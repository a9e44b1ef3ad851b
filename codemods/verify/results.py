"""What one run of the tests showed, built up from the recorder's events."""

import re
import time
from dataclasses import dataclass, field
from typing import Any

SEVERITY = ["passed", "xfailed", "skipped", "failed"]


@dataclass
class Result:
    outcome: str | None = "passed"  # None for a test that met the time-out
    detail: str = ""
    failures: int = 0  # more than one with subtests
    assertions: int = 0
    in_hooks: int = 0  # how many of those ran in setUp, tearDown or a clean-up
    generated: bool = False  # by Hypothesis
    crashed: bool = False

    @property
    def really_ran(self) -> bool:
        """An error before the first assertion, such as a missing GPU, shows nothing about the test."""
        if self.outcome == "failed":
            return not self.crashed and self.assertions > self.in_hooks
        return self.outcome in ("passed", "xfailed")

    @property
    def signature(self) -> tuple[object, ...]:
        return (self.outcome, self.crashed) + (() if self.generated else (self.assertions, self.failures))

    @property
    def summary(self) -> str:
        return last_words(self.detail)

    def add(self, outcome: str, detail: str) -> None:
        """The worst event wins."""
        self.failures += outcome == "failed"
        if self.outcome and SEVERITY.index(outcome) > SEVERITY.index(self.outcome):
            self.outcome, self.detail = outcome, detail


def last_words(output: str) -> str:
    """The line of a traceback that names the error."""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    errors = [
        line.removeprefix("E ").strip() for line in lines if re.match(r"(E +)?[\w.]*(Error|Exception|Check)\b", line)
    ]
    return (errors or lines or [""])[-1][:300]


@dataclass
class Run:
    origins: dict[str, str] = field(default_factory=dict)  # every collected test, with where it comes from
    wanted: list[str] = field(default_factory=list)
    results: dict[str, Result] = field(default_factory=dict)
    uncollected: dict[str, str] = field(default_factory=dict)  # modules, with why
    loaded: set[str] = field(default_factory=set)  # the files of test code that were imported from the copy
    strays: set[str] = field(default_factory=set)  # files that were imported from the user's tree


class Transcript:
    """The events of one process. A runner has its own key for a test, which may not be our id."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.collecting: str | None = None
        self.has_collected = self.is_done = False
        self.running: dict[str, float] = {}
        self._ids: dict[str, str] = {}
        self._open: dict[str, Result] = {}

    def take(self, event: dict[str, Any]) -> None:
        run, key = self.run, event.get("key", "")
        test_id = event.get("id") or self._ids.get(key, key)
        match event["event"]:
            case "collecting":
                self.collecting = event["path"]
            case "uncollected":
                run.uncollected[event["path"]] = last_words(event["detail"])
            case "collected":
                self.collecting, self.has_collected = None, True
                run.wanted += [
                    test["id"] for test in event["tests"] if test["wanted"] and test["id"] not in run.origins
                ]
                run.origins.update({test["id"]: test["origin"] for test in event["tests"]})
            case "done":
                self.is_done = True
            case "loaded":
                run.loaded.add(event["path"])
            case "stray":
                run.strays.add(event["file"])
            case "named":
                self._ids[key] = test_id
            case "start":
                self.running[key] = time.monotonic()
            case "counts":
                result = self._result(test_id)
                result.assertions, result.in_hooks = event["assertions"], event["in_hooks"]
                result.generated = event["generated"]
            case "outcome":
                self._result(test_id).add(event["outcome"], event["detail"])
            case "finish" if key in self.running or test_id in self._open:
                self.running.pop(key, None)
                run.results[test_id] = self._result(test_id)
            case "crashed":
                self.abandon(key, Result("failed", "it killed the interpreter", crashed=True))

    def _result(self, test_id: str) -> Result:
        return self._open.setdefault(test_id, Result())

    def abandon(self, key: str, result: Result) -> None:
        self.running.pop(key, None)
        self.run.results[self._ids.get(key, key)] = result
