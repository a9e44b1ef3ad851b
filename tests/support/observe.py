"""Run the suite in the current folder, and write each test's outcome as JSON.

    python observe.py pytest|unittest OUT.json

This judges the fixtures, so it shares no code with the product.
"""

import json
import sys
import unittest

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


def main(runner, out):
    sys.path.insert(0, ".")
    if runner == "pytest":
        import pytest

        pytest.main(["-q", "-p", "no:cacheprovider"], plugins=[PytestObserver()])
    else:
        observer = unittest.TextTestRunner(resultclass=UnittestObserver)
        unittest.main(module=None, argv=["unittest", "discover"], exit=False, testRunner=observer)
    with open(out, "w", encoding="utf-8") as file:
        json.dump(outcomes, file)


if __name__ == "__main__":
    main(*sys.argv[1:])
