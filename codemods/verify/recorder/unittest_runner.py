"""This loads the job's modules as unittest does, and follows their tests."""

from __future__ import annotations

import importlib
import re
import sys
import unittest
from typing import Any, Iterator

from .session import Session

__unittest = True  # unittest leaves such a module out of tracebacks.


def _flatten(suite: Any) -> Iterator[unittest.TestCase]:
    for item in suite:
        yield from _flatten(item) if isinstance(item, unittest.BaseTestSuite) else [item]


def _load(session: Session, loader: unittest.TestLoader) -> list[tuple[unittest.TestCase, dict[str, Any]]]:
    found = []
    for path, (folder, name) in session.job["imports"].items():
        session.emit("collecting", path=path)
        if folder not in sys.path:
            sys.path.insert(0, folder)
        try:
            tests = list(_flatten(loader.loadTestsFromModule(importlib.import_module(name))))
        except (Exception, SystemExit) as error:
            is_skip = isinstance(error, unittest.SkipTest)
            session.emit("uncollected", path=path, detail=f"{type(error).__name__}: {error}", skipped=is_skip)
            continue
        for test in tests:
            method = getattr(test, "_testMethodName", "")
            label = f"{type(test).__name__}::{method}" if method != "runTest" else test.id()
            found.append((test, session.describe(f"{path}::{label}", type(test), None, method)))
    session.report_collected([described for _, described in found])
    return [(test, described) for test, described in found if session.runs(described)]


def run_unittest(session: Session) -> None:
    chosen: dict[int, tuple[unittest.TestCase, dict[str, Any]]] = {}

    def key_of(test: Any) -> str:
        return str(chosen[id(getattr(test, "test_case", test))][1]["id"])

    def note(test: Any, outcome: str, detail: str) -> None:
        hook = None if isinstance(test, unittest.TestCase) else re.fullmatch(r"(\w+) \((.*)\)", test.id())
        if not hook:
            session.emit("outcome", key=key_of(test), outcome=outcome, detail=detail[-4000:])
            return
        for case, _ in chosen.values():  # A class's or module's hook speaks for all its tests.
            if hook[2] in (type(case).__module__, f"{type(case).__module__}.{type(case).__qualname__}"):
                session.emit("outcome", key=key_of(case), outcome=outcome, detail=detail[-4000:])
                session.emit("finish", key=key_of(case))

    class Result(unittest.TextTestResult):
        def startTest(self, test: Any) -> None:
            super().startTest(test)
            session.emit("start", key=key_of(test))
            session.begin(chosen[id(test)][1], getattr(type(test), getattr(test, "_testMethodName", ""), None))

        def stopTest(self, test: Any) -> None:
            session.end(chosen[id(test)][1])
            super().stopTest(test)
            session.emit("finish", key=key_of(test))

        def addError(self, test: Any, err: Any) -> None:
            super().addError(test, err)
            session.meter.note_error(err[1])
            note(test, "failed", self.errors[-1][1])

        addFailure = addError

        def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
            if err:
                self.addError(test, err)
            else:
                session.emit("subtest", key=key_of(test), skipped=False, detail="")

        def addSkip(self, test: Any, reason: str) -> None:
            if hasattr(test, "test_case"):
                session.emit("subtest", key=key_of(test), skipped=True, detail=str(reason))
            else:
                note(test, "skipped", str(reason))

        def addExpectedFailure(self, test: Any, err: Any) -> None:
            note(test, "xfailed", "")

        def addUnexpectedSuccess(self, test: Any) -> None:
            note(test, "failed", "unexpected success")

    class Runner(unittest.TextTestRunner):
        resultclass: Any = Result

    class Program(unittest.TestProgram):
        def createTests(self, *args: Any, **kwargs: Any) -> None:
            loader = unittest.TestLoader()
            loader.testNamePatterns = self.testNamePatterns or None
            chosen.update({id(test): (test, described) for test, described in _load(session, loader)})
            self.test = unittest.TestSuite(test for test, _ in chosen.values())

    session.install()
    Program(argv=["unittest", *sys.argv[1:]], testRunner=Runner, exit=False)
    session.report_strays()
    session.finish()
