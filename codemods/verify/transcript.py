"""A transcript builds up a run from the events that the recorder writes."""

import time
from typing import Any

from codemods.verify.results import Collected, Result, Run, last_words


class Transcript:
    """This takes the events of one process. A runner has its own key for a test, which may not be our id."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.collecting: str | None = None
        self.has_collected = self.is_done = self.has_failure = False
        self.wanted: list[str] = []
        self.running: dict[str, float] = {}
        self._ids: dict[str, str] = {}
        self._open: dict[str, Result] = {}
        self._ran_a_subtest: set[str] = set()
        self._skipped_a_subtest: dict[str, str] = {}

    def take(self, event: dict[str, Any]) -> None:
        run, key = self.run, event.get("key", "")
        test_id = event.get("id") or self._ids.get(key, key)
        match event["event"]:
            case "collecting":
                self.collecting = event["path"]
            case "uncollected":
                run.uncollected[event["path"]] = last_words(event["detail"])
                if event["skipped"]:
                    run.skipped_modules.add(event["path"])
            case "collected":
                self.collecting, self.has_collected = None, True
                tests = {
                    test["id"]: Collected(test["source"], test["edited"], test["wanted"]) for test in event["tests"]
                }
                self.wanted = [test for test in tests if tests[test].wanted]
                run.absorb(Run(tests, self.wanted, entered_on_import=set(event["entered"])))
            case "done":
                self.is_done = True
            case "loaded":
                run.loaded[event["path"]] = set(event["checks"])
                run.texts.update({f"{event['path']}:{line}": text for line, text in event["texts"].items()})
            case "stray":
                run.strays.add(event["file"])
            case "named":
                self._ids[key] = test_id
            case "start":
                self.running[key] = time.monotonic()
            case "measured":
                vars(self._result(test_id)).update(event["values"])
            case "outcome":
                self._result(test_id).add(event["outcome"], event["detail"])
            case "subtest" if event["skipped"]:
                self._skipped_a_subtest[test_id] = event["detail"]
            case "subtest":
                self._ran_a_subtest.add(test_id)
            case "finish" if key in self.running or test_id in self._open:
                self._finish(key, test_id)
            case "crashed":
                self.abandon(key, Result("failed", "it killed the interpreter", crashed=True))

    def _result(self, test_id: str) -> Result:
        return self._open.setdefault(test_id, Result())

    def _finish(self, key: str, test_id: str) -> None:
        result = self.run.results[test_id] = self._result(test_id)
        self.has_failure |= result.outcome == "failed"
        now = time.monotonic()
        result.seconds = now - self.running.pop(key, now)
        if test_id in self._skipped_a_subtest and test_id not in self._ran_a_subtest and not result.own_checks:
            result.add("skipped", self._skipped_a_subtest[test_id])

    def abandon(self, key: str, result: Result) -> None:
        self.running.pop(key, None)
        self.run.results[self._ids.get(key, key)] = result
