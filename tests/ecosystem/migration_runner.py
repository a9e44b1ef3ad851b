"""Run pytest on a path, and write the file of each passing test, and whether it is in a `TestCase`, as JSON."""

import json
import sys
import unittest
from pathlib import Path

import pytest


class Recorder:
    def __init__(self):
        self.is_case, self.passed, self.failed = {}, set(), set()

    def pytest_itemcollected(self, item):
        self.is_case[item.nodeid] = issubclass(getattr(item, "cls", None) or object, unittest.TestCase)

    def pytest_runtest_logreport(self, report):
        if report.failed:
            self.failed.add(report.nodeid)
        elif report.passed and report.when == "call":
            self.passed.add(report.nodeid)


if __name__ == "__main__":
    tests, report = sys.argv[1:]
    recorder = Recorder()
    pytest.main(["--tb=no", "-p", "no:cacheprovider", "--continue-on-collection-errors", tests], plugins=[recorder])
    rows = [(test.partition("::")[0], recorder.is_case[test]) for test in recorder.passed - recorder.failed]
    Path(report).write_text(json.dumps(rows), encoding="utf-8")
