"""Record what each test does, inside the user's Python.

This file stands alone and runs on Python 3.8. It is a pytest plugin, and as a script it runs
unittest. It reads its job from the file that CODEMODS_JOB names and appends one JSON event a line.
"""

from __future__ import annotations

import ast
import builtins
import functools
import importlib
import importlib.machinery
import importlib.util
import json
import os
import re
import sys
import threading
import unittest
from typing import Any, Callable, Iterator

__unittest = True  # both runners leave such a module out of tracebacks
_COUNTER = "_codemods_assertion_"
_CHECK = re.compile(r"assert(_|$)|(raises|warns|deprecated_call)$")
# Bound now, since tests patch these.
_open, _write, _close, _getpid, _dumps = os.open, os.write, os.close, os.getpid, json.dumps
_real_path = functools.lru_cache(maxsize=None)(os.path.realpath)


class Recorder:
    def __init__(self, job: dict[str, Any], root: str, *, is_worker: bool = False) -> None:
        self.job, self.root, self.pid = job, os.path.realpath(root), _getpid()
        self.outbox: list[dict[str, Any]] | None = [] if is_worker else None
        self.assertions = self.in_hooks = 0
        self.seen: dict[str, int] = {}
        self.files = set(job["test_code"])
        self.skip = set(job["skip"])

    def emit(self, event: str, **fields: Any) -> None:
        if self.outbox is not None:  # an xdist worker may be on another machine
            self.outbox.append({"event": event, **fields})
        elif _getpid() == self.pid:
            descriptor = _open(self.job["events"], os.O_WRONLY | os.O_APPEND | os.O_CREAT)
            _write(descriptor, (_dumps({"event": event, **fields}) + "\n").encode())
            _close(descriptor)

    def relative(self, file: Any) -> str:
        path = _real_path(str(file))
        return path[len(self.root) + 1 :].replace(os.sep, "/") if path.startswith(self.root + os.sep) else ""

    def in_copy(self, file: Any) -> str | None:
        """The copy's twin of a file in the user's tree."""
        path, original = _real_path(str(file)), self.job["original"]
        if not (path + os.sep).startswith(original + os.sep) or self.relative(path):
            return None
        twin = self.root + path[len(original) :]
        return twin if os.path.exists(twin) else None

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        """As an import finder: what an editable install finds in the user's tree comes from the copy."""
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec:
                twin = self.in_copy(spec.origin) if spec.has_location else None
                return importlib.util.spec_from_file_location(name, twin) if twin else spec
        return None

    def report_strays(self) -> None:
        for module in list(sys.modules.values()):
            file = vars(module).get("__file__") if type(module) is type(sys) else None
            if isinstance(file, str) and self.in_copy(file):
                self.emit("stray", file=file)

    def count(self) -> None:
        self.assertions += 1

    def install(self) -> None:
        setattr(builtins, _COUNTER, self.count)
        sys.path[:] = [self.in_copy(entry) or entry if entry else entry for entry in sys.path]
        sys.meta_path.insert(0, self)
        for name, method in list(vars(unittest.TestCase).items()):
            if callable(method) and re.match("assert|fail$", name):
                setattr(unittest.TestCase, name, self._counting(method))
        for case in (unittest.TestCase, unittest.IsolatedAsyncioTestCase):
            for name in ("_callSetUp", "_callTearDown", "_callCleanup"):
                setattr(case, name, self._as_hook(vars(case)[name]))
        loader: Any = importlib.machinery.SourceFileLoader
        get_code = loader.get_code

        def get_counting_code(source: Any, name: str) -> Any:
            if self.relative(source.path) not in self.files:
                return get_code(source, name)
            tree = ast.parse(source.get_data(source.path), source.path)
            self.instrument(tree, source.path)
            return compile(tree, source.path, "exec", dont_inherit=True)

        loader.get_code = get_counting_code

    def _counting(self, method: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(method)
        def counting(*args: Any, **kwargs: Any) -> Any:
            self.assertions += 1
            return method(*args, **kwargs)

        return counting

    def _as_hook(self, method: Callable[..., Any]) -> Callable[..., Any]:
        def hook(*args: Any, **kwargs: Any) -> Any:
            before = self.assertions
            try:
                return method(*args, **kwargs)
            finally:
                self.in_hooks += self.assertions - before

        return hook

    def instrument(self, tree: ast.AST, file: Any) -> None:
        """Count each `assert`, and each call such as `raises` or `assert_allclose`, in test code."""
        if self.relative(file) not in self.files:
            return
        self.emit("loaded", path=self.relative(file))
        own, pending = set(self.job["own_functions"]), [tree]
        while pending:
            node = pending.pop()
            for field in ("body", "orelse", "finalbody", "handlers", "cases"):
                block = getattr(node, field, None)
                if isinstance(block, list):
                    pending += block
                    block[:] = [new for old in block for new in _counted(old, own)]

    def describe(self, test_id: str, cls: type | None, name: str) -> dict[str, Any]:
        """Its id, the test in the source that it comes from, and whether it is to run."""
        self.seen[test_id] = self.seen.get(test_id, 0) + 1
        if self.seen[test_id] > 1:
            test_id += f"#{self.seen[test_id]}"
        holders = [self._key_of(base) for base in cls.__mro__] if cls else [test_id.partition("::")[0]]
        holder = next((key for key in holders if key in self.job["known"]), "")
        # `parameterized` and `ddt` make `test_x_0` out of `test_x`.
        names = [known for known in self.job["known"].get(holder, ()) if (name + "_").startswith(known + "_")]
        origin = f"{holder}::{max(names, key=len, default='*')}"
        only = self.job["only"]
        is_wanted = origin in self.job["wanted"] if only is None else test_id == only
        return {"id": test_id, "origin": origin, "wanted": is_wanted}

    def _key_of(self, cls: type) -> str:
        file = getattr(sys.modules.get(cls.__module__), "__file__", None)
        return f"{self.relative(file)}::{cls.__qualname__}" if file else ""

    def runs(self, test: dict[str, Any]) -> bool:
        return bool(test["wanted"] and test["id"] not in self.skip and not self.job["collect_only"])

    def begin(self, function: Any) -> bool:
        """Return whether it is a Hypothesis test. Only a seed on the test itself holds in every setting."""
        self.assertions = self.in_hooks = 0
        function, is_generated = getattr(function, "__func__", function), False
        while isinstance(function, type(_counted)):
            if getattr(function, "is_hypothesis_test", False):
                is_generated = True
                if getattr(function, "_hypothesis_internal_use_seed", None) is None:
                    vars(function)["_hypothesis_internal_use_seed"] = 0
            function = getattr(function, "__wrapped__", None)
        return is_generated

    def counts(self) -> dict[str, int]:
        return {"assertions": self.assertions, "in_hooks": self.in_hooks}


def _counted(node: Any, own: set[str]) -> list[Any]:
    calls = [item.context_expr for item in getattr(node, "items", ())]
    calls += [node.value] if isinstance(node, (ast.Expr, ast.Return, ast.Assign)) else []
    heads = [call.func for call in calls if isinstance(call, ast.Call)]
    names = [getattr(head, "attr", getattr(head, "id", "")) for head in heads]
    if not isinstance(node, ast.Assert) and not any(_CHECK.match(name) and name not in own for name in names):
        return [node]
    tick = ast.Expr(ast.Call(ast.Name(_COUNTER, ast.Load()), [], []))
    return [ast.fix_missing_locations(ast.copy_location(tick, node)), node]


def _read_job() -> dict[str, Any]:
    # Taken out of the environment, so that a runner which a test starts records nothing.
    with open(os.environ.pop("CODEMODS_JOB"), encoding="utf-8") as file:
        job: dict[str, Any] = json.load(file)
    return job


def _plugin(recorder: Recorder) -> object:
    import pytest
    from _pytest.assertion import rewrite

    rewrite_asserts: Any = rewrite.rewrite_asserts

    def rewrite_counting(tree: ast.AST, source: bytes, path: Any = None, *args: Any, **kwargs: Any) -> None:
        recorder.instrument(tree, path)
        rewrite_asserts(tree, source, path, *args, **kwargs)

    vars(rewrite)["rewrite_asserts"] = rewrite_counting
    recorder.install()
    ids: dict[Any, str] = {}

    def path_of(node: Any) -> str:
        return recorder.relative(getattr(node, "path", None) or node.fspath)

    def relay(events: list[dict[str, Any]]) -> None:
        for event in events:
            recorder.emit(**event)

    class Plugin:
        @pytest.hookimpl(hookwrapper=True)
        def pytest_make_collect_report(self, collector: Any) -> Any:
            recorder.emit("collecting", path=path_of(collector))
            report = (yield).get_result()
            if not report.passed:
                recorder.emit("uncollected", path=path_of(collector), detail=_detail(report))

        @pytest.hookimpl(trylast=True)
        def pytest_collection_modifyitems(self, items: list[Any]) -> None:
            tests = [
                recorder.describe(
                    f"{path_of(item)}::{item.nodeid.partition('::')[2]}",
                    getattr(item, "cls", None),
                    item.name.partition("[")[0],
                )
                for item in items
            ]
            recorder.emit("collected", tests=tests)
            recorder.report_strays()
            ids.update({item: test["id"] for item, test in zip(items, tests) if recorder.runs(test)})
            items[:] = ids

        @pytest.hookimpl(hookwrapper=True)
        def pytest_runtest_call(self, item: Any) -> Any:
            item.codemods_generated = recorder.begin(getattr(item, "obj", None))
            yield

        @pytest.hookimpl(hookwrapper=True, tryfirst=True)
        def pytest_runtest_makereport(self, item: Any, call: Any) -> Any:
            report = (yield).get_result()
            if call.when == "call":
                recorder.emit("counts", id=ids[item], generated=item.codemods_generated, **recorder.counts())
            report.codemods_id = ids[item]
            if recorder.outbox is not None:
                report.codemods_events, recorder.outbox = recorder.outbox, []

        def pytest_runtest_logstart(self, nodeid: str) -> None:
            if recorder.outbox is None:
                recorder.emit("start", key=nodeid)

        def pytest_runtest_logreport(self, report: Any) -> None:
            if recorder.outbox is not None:
                return
            relay(getattr(report, "codemods_events", []))
            if hasattr(report, "codemods_id"):
                recorder.emit("named", key=report.nodeid, id=report.codemods_id)
            if report.when == "???":  # xdist's word for a worker that died
                recorder.emit("crashed", key=report.nodeid)
            elif report.failed or (report.skipped and not hasattr(report, "context")):
                outcome = "xfailed" if report.skipped and hasattr(report, "wasxfail") else report.outcome
                recorder.emit("outcome", key=report.nodeid, outcome=outcome, detail=_detail(report))

        def pytest_runtest_logfinish(self, nodeid: str) -> None:
            if recorder.outbox is None:
                recorder.emit("finish", key=nodeid)

        @pytest.hookimpl(optionalhook=True)
        def pytest_configure_node(self, node: Any) -> None:
            node.workerinput["codemods_job"] = json.dumps(recorder.job)

        @pytest.hookimpl(optionalhook=True)
        def pytest_testnodedown(self, node: Any) -> None:
            relay(getattr(node, "workeroutput", {}).get("codemods_events", []))

        def pytest_sessionfinish(self, session: Any) -> None:
            recorder.report_strays()
            if recorder.outbox is not None:
                session.config.workeroutput["codemods_events"] = recorder.outbox

        @pytest.hookimpl(trylast=True)
        def pytest_unconfigure(self) -> None:
            _finish(recorder)

    return Plugin()


def _finish(recorder: Recorder) -> None:
    """Say so only if threads would keep the process alive: otherwise its exit handlers should run."""
    if recorder.outbox is None and any(not thread.daemon for thread in threading.enumerate()[1:]):
        recorder.emit("done")


def _detail(report: Any) -> str:
    is_skip = isinstance(report.longrepr, tuple)
    return re.sub("^Skipped: ", "", report.longrepr[2]) if is_skip else str(report.longrepr)[-4000:]


def pytest_load_initial_conftests(early_config: Any) -> None:
    """Before any `conftest.py` can import the project. A worker gets its job from the controller."""
    given = _worker_input().get("codemods_job")
    if given or "CODEMODS_JOB" in os.environ:
        job = json.loads(given) if given else _read_job()
        is_remote = os.path.realpath(os.getcwd()) != job["copy"]  # xdist has then put the copy below it
        root = os.path.basename(job["copy"]) if is_remote else job["copy"]
        early_config.pluginmanager.register(_plugin(Recorder(job, root, is_worker=bool(given))))


def _worker_input() -> dict[str, Any]:
    """xdist attaches it to the configuration only after the first `conftest.py` has loaded."""
    frame: Any = sys._getframe()
    while frame and "workerinput" not in frame.f_globals:
        frame = frame.f_back
    return dict(frame.f_globals["workerinput"]) if frame else {}


def _flatten(suite: Any) -> Iterator[unittest.TestCase]:
    for item in suite:
        yield from _flatten(item) if isinstance(item, unittest.BaseTestSuite) else [item]


def _load(recorder: Recorder, loader: unittest.TestLoader) -> dict[int, tuple[unittest.TestCase, str]]:
    chosen, described = {}, []
    for path, (folder, name) in recorder.job["imports"].items():
        recorder.emit("collecting", path=path)
        if folder not in sys.path:
            sys.path.insert(0, folder)
        try:
            module = importlib.import_module(name)
            tests = list(_flatten(loader.loadTestsFromModule(module)))
        except (Exception, SystemExit) as error:
            recorder.emit("uncollected", path=path, detail=f"{type(error).__name__}: {error}")
            continue
        for test in tests:
            method = getattr(test, "_testMethodName", "")
            label = f"{type(test).__name__}::{method}" if method != "runTest" else test.id()
            described.append(recorder.describe(f"{path}::{label}", type(test), method))
            if recorder.runs(described[-1]):
                chosen[id(test)] = (test, described[-1]["id"])
    recorder.emit("collected", tests=described)
    return chosen


def _run_unittest(recorder: Recorder) -> None:
    chosen: dict[int, tuple[unittest.TestCase, str]] = {}

    def note(test: Any, outcome: str, detail: str) -> None:
        holder = re.fullmatch(r"(\w+) \((.*)\)", test.id()) if not isinstance(test, unittest.TestCase) else None
        for case, key in chosen.values() if holder else [chosen[id(getattr(test, "test_case", test))]]:
            cls = type(case)  # a class's or module's hook speaks for all its tests
            if not holder or holder[2] in (cls.__module__, f"{cls.__module__}.{cls.__qualname__}"):
                recorder.emit("outcome", key=key, outcome=outcome, detail=detail[-4000:])
                if holder:
                    recorder.emit("finish", key=key)

    class Result(unittest.TextTestResult):
        is_generated = False

        def startTest(self, test: Any) -> None:
            super().startTest(test)
            recorder.emit("start", key=chosen[id(test)][1])
            self.is_generated = recorder.begin(getattr(type(test), getattr(test, "_testMethodName", ""), None))

        def stopTest(self, test: Any) -> None:
            super().stopTest(test)
            recorder.emit("counts", id=chosen[id(test)][1], generated=self.is_generated, **recorder.counts())
            recorder.emit("finish", key=chosen[id(test)][1])

        def addError(self, test: Any, err: Any) -> None:
            super().addError(test, err)
            note(test, "failed", self.errors[-1][1])

        addFailure = addError

        def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
            if err:
                self.addError(test, err)

        def addSkip(self, test: Any, reason: str) -> None:
            if not hasattr(test, "test_case"):  # one skipped subtest does not skip the test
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
            chosen.update(_load(recorder, loader))
            self.test = unittest.TestSuite(test for test, _ in chosen.values())

    recorder.install()
    Program(argv=["unittest", *sys.argv[1:]], testRunner=Runner, exit=False)
    recorder.report_strays()
    _finish(recorder)


if __name__ == "__main__":
    _job = _read_job()
    _run_unittest(Recorder(_job, _job["copy"]))
