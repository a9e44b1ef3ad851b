"""Run suites on request, each in a fork, so that pytest and the libraries are imported only once.

Each line of stdin names a suite, and each test's outcome is written to a file as JSON.
This judges the fixtures, so it shares no code with the product.
"""

import contextlib
import gc
import importlib
import json
import os
import signal
import sys
import tempfile
import unittest

import pytest

SEVERITY = ["passed", "xfailed", "skipped", "failed"]
outcomes = {}


def record(test_id, outcome):
    outcomes[test_id] = max(outcomes.get(test_id, "passed"), outcome, key=SEVERITY.index)


class PytestObserver:
    def pytest_runtest_logreport(self, report):
        if not (report.skipped and hasattr(report, "context")):  # a skipped subtest
            record(report.nodeid, "xfailed" if report.skipped and hasattr(report, "wasxfail") else report.outcome)

    def pytest_collectreport(self, report):
        if not report.passed:
            record(f"collect:{report.nodeid}", report.outcome)


class UnittestObserver(unittest.TextTestResult):
    def startTest(self, test):
        super().startTest(test)
        record(test.id(), "passed")

    def stopTestRun(self):
        for test in [test for test, _ in self.failures + self.errors] + self.unexpectedSuccesses:
            record(getattr(test, "test_case", test).id(), "failed")
        for test, _ in self.expectedFailures:
            record(test.id(), "xfailed")
        for test, _ in self.skipped:
            if not hasattr(test, "test_case"):
                record(test.id(), "skipped")


def run_suite(runner, root, out, log, environment):
    signal.alarm(120)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for descriptor in (1, 2):
        os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND), descriptor)
    os.environ.update(environment)
    os.chdir(root)
    sys.path.insert(0, ".")
    if runner == "pytest":
        pytest.main(["-q", "-p", "no:cacheprovider"], plugins=[PytestObserver()])
    else:
        observer = unittest.TextTestRunner(resultclass=UnittestObserver)
        unittest.main(module=None, argv=["unittest", "discover"], exit=False, testRunner=observer)
    with open(out, "w", encoding="utf-8") as file:
        json.dump(outcomes, file)


def serve():
    for name in ("hypothesis.strategies", "numpy.testing", "parameterized", "unittest.mock"):
        importlib.import_module(name)
    with tempfile.TemporaryDirectory() as empty, contextlib.redirect_stdout(sys.stderr):
        pytest.main([empty, "-p", "no:cacheprovider", "-p", "no:terminal"])  # This loads what pytest imports late.
    gc.freeze()  # pytest collects garbage several times as it ends.
    for line in sys.stdin:
        if not (child := os.fork()):
            run_suite(**json.loads(line))
            os._exit(0)  # Taking the interpreter apart would cost more than the suite did.
        os.waitpid(child, 0)
        print("done", flush=True)


if __name__ == "__main__":
    serve()
