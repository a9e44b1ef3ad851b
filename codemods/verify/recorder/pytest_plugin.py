"""This plugin follows a run of pytest, in xdist's controller and in its workers too."""

from __future__ import annotations

import ast
import json
import os
import re
from typing import Any

import pytest
from _pytest.assertion import rewrite

from .instrument import METER
from .session import Session

_DEPENDS_ON_ANOTHER_TEST = ("dependency", "depends")


class Plugin:
    def __init__(self, session: Session) -> None:
        self._session, self._job = session, session.job
        self._tests: dict[Any, dict[str, Any]] = {}
        self._ignored, focus = set(self._job["ignore"]), self._job["focus"]
        self._focus = None if focus is None else {part for path in focus for part in _with_folders(path)}
        rewrite_asserts: Any = rewrite.rewrite_asserts
        only_collected = set(self._job["only_collected"])

        def instrument_and_rewrite(tree: ast.AST, source: bytes, path: Any = None, *args: Any, **kwargs: Any) -> None:
            # Rewriting is most of the cost of collecting a module, and only improves the messages of its failures.
            if session.relative(path) not in only_collected:
                session.instrument(tree, path)
                rewrite_asserts(tree, source, path, *args, **kwargs)

        session.patch(rewrite, "rewrite_asserts", instrument_and_rewrite)
        session.install()

    def _path_of(self, node: Any) -> str:
        return self._session.relative(getattr(node, "path", None) or node.fspath)

    def _relay(self, events: list[dict[str, Any]]) -> None:
        for event in events:
            self._session.emit(**event)

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: Any) -> None:
        """The two sides can be compared only in one order, and with one seed."""
        if hasattr(config.option, "randomly_seed"):
            config.option.randomly_reorganize = False
            if config.option.randomly_seed in ("default", "last"):
                config.option.randomly_seed = 0
        if hasattr(config.option, "random_order_bucket"):
            config.option.random_order_bucket = "none"
        if self._job["one_process"] and hasattr(config.option, "numprocesses"):
            config.option.numprocesses, config.option.dist, config.option.tx = 0, "no", []

    def _ignores(self, file: Any) -> bool | None:
        path = self._session.relative(file)
        is_outside = self._focus is not None and path and path not in self._focus and not path.endswith("__init__.py")
        return True if is_outside or path in self._ignored else None

    if int(pytest.__version__.partition(".")[0]) >= 7:

        @pytest.hookimpl(tryfirst=True)
        def pytest_ignore_collect(self, collection_path: Any) -> bool | None:
            return self._ignores(collection_path)

    else:

        @pytest.hookimpl(tryfirst=True)
        def pytest_ignore_collect(self, path: Any) -> bool | None:  # type: ignore[misc]
            return self._ignores(path)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: Any) -> Any:
        path = self._path_of(collector)
        if isinstance(collector, pytest.File):
            self._session.emit("collecting", path=path)
        report = (yield).get_result()
        if not report.passed:
            self._session.emit("uncollected", path=path, detail=_detail(report), skipped=report.skipped)

    def pytest_itemcollected(self, item: Any) -> None:
        """The id is taken now, before a plugin such as xdist adds to it."""
        test_id = f"{self._path_of(item)}::{item.nodeid.partition('::')[2]}"
        cls = getattr(item, "cls", None)
        function = None if cls else getattr(item, "obj", None)
        self._tests[item] = self._session.describe(test_id, cls, function, item.name.partition("[")[0])

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> Any:
        yield
        for item in items:
            if item not in self._tests:
                self.pytest_itemcollected(item)
        linked = [self._tests[item] for item in items if any(map(item.get_closest_marker, _DEPENDS_ON_ANOTHER_TEST))]
        if self._job["only"] is None and any(test["wanted"] for test in linked):
            for test in linked:
                test["wanted"] = True
        self._session.report_collected([self._tests[item] for item in items])
        items[:] = [item for item in items if self._session.runs(self._tests[item])]

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_setup(self, item: Any) -> Any:
        row = getattr(getattr(item, "callspec", None), "params", {})
        self._session.begin(self._tests[item], getattr(item, "obj", None), row.values())
        with self._session.meter.in_hook():
            yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_teardown(self) -> Any:
        with self._session.meter.in_hook():
            yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Any:
        meter = self._session.meter

        def enter() -> None:
            meter.shared_depth += 1

        def leave() -> None:
            meter.shared_depth -= 1

        if fixturedef.scope == "function":
            yield
            return
        fixturedef.addfinalizer(leave)  # Finalizers run in reverse, so these two enclose the fixture's own.
        enter()
        yield
        leave()
        fixturedef.addfinalizer(enter)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> Any:
        report, session = (yield).get_result(), self._session
        if call.excinfo:
            session.meter.note_error(call.excinfo.value)
        if call.when == "teardown":
            session.end(self._tests[item])
        report.codemods_id = self._tests[item]["id"]
        if session.outbox is not None and call.when != "call":  # The report of a subtest is copied without them.
            report.codemods_events, session.outbox = session.outbox, []

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        if self._session.outbox is None:
            self._session.emit("start", key=nodeid)

    def pytest_runtest_logreport(self, report: Any) -> None:
        emit = self._session.emit
        if self._session.outbox is not None:
            return
        self._relay(getattr(report, "codemods_events", []))
        if report.when == "setup" and hasattr(report, "codemods_id"):
            emit("named", key=report.nodeid, id=report.codemods_id)
        if report.when == "???":  # This is xdist's word for a worker that died.
            emit("crashed", key=report.nodeid)
        elif hasattr(report, "context") and not report.failed:
            emit("subtest", key=report.nodeid, skipped=report.skipped, detail=_detail(report))
        elif not report.passed:
            outcome = "xfailed" if report.skipped and hasattr(report, "wasxfail") else report.outcome
            emit("outcome", key=report.nodeid, outcome=outcome, detail=_detail(report))
        elif hasattr(report, "wasxfail"):
            emit("measured", key=report.nodeid, values={"may_fail": True})

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        if self._session.outbox is None:
            self._session.emit("finish", key=nodeid)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["codemods_job"] = json.dumps(self._job)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        self._relay(getattr(node, "workeroutput", {}).get("codemods_events", []))

    def pytest_sessionfinish(self, session: Any) -> None:
        self._session.report_strays()
        if self._session.outbox is not None:
            session.config.workeroutput["codemods_events"] = self._session.outbox

    @pytest.hookimpl(trylast=True)
    def pytest_unconfigure(self) -> None:
        self._session.finish()
        if self._session.outbox is not None:
            self._session.uninstall()


def _with_folders(path: str) -> list[str]:
    return [path, *_with_folders(os.path.dirname(path))] if path else []


def _detail(report: Any) -> str:
    if isinstance(report.longrepr, tuple):
        return re.sub("^Skipped: ", "", report.longrepr[2])
    # pytest explains our calls inside an `assert` along with the user's.
    return "\n".join(line for line in str(report.longrepr or "").splitlines() if not _is_ours(line))[-4000:]


def _is_ours(line: str) -> bool:
    return line.startswith("E ") and (METER in line or " = callee(" in line or ".callee" in line)
