"""A session is one process's job: where its files are, which tests it runs, and where its events go."""

from __future__ import annotations

import ast
import contextlib
import functools
import importlib.machinery
import importlib.util
import inspect
import json
import os
import re
import sys
import threading
import tokenize
from types import FunctionType
from typing import Any

from .instrument import Instrumenter
from .meter import Meter
from .tracing import LineTracer, WorkTracer

# These are bound now, since tests patch them.
_open, _write, _close, _getpid, _dumps = os.open, os.write, os.close, os.getpid, json.dumps
_RUNS_ONLY_WHEN_DRIVEN = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_real_path = functools.lru_cache(maxsize=None)(os.path.realpath)


def read_job() -> dict[str, Any]:
    # The name is taken out of the environment, so that a runner which a test starts records nothing.
    with open(os.environ.pop("CODEMODS_JOB"), encoding="utf-8") as file:
        job: dict[str, Any] = json.load(file)
    return job


class Session:
    def __init__(self, job: dict[str, Any], root: str, *, is_worker: bool = False) -> None:
        self.job, self.root, self._pid = job, os.path.realpath(root), _getpid()
        self.outbox: list[dict[str, Any]] | None = [] if is_worker else None
        self._test_code, self._edited = set(job["test_code"]), set(job["edited"])
        self._modules, self._skip = set(job["modules"]), set(job["skip"])
        self._only = None if job["only"] is None else set(job["only"])
        self._seen: dict[str, int] = {}
        self._files: dict[str, Instrumenter] = {}
        self._tracer: LineTracer | WorkTracer | None = None
        self._is_generated = self._is_coroutine = False
        self.meter = Meter(self._files)
        self._undo = contextlib.ExitStack()

    def emit(self, event: str, **fields: Any) -> None:
        if self.outbox is not None:  # An xdist worker may be on another machine.
            self.outbox.append({"event": event, **fields})
        elif _getpid() == self._pid:
            descriptor = _open(self.job["events"], os.O_WRONLY | os.O_APPEND | os.O_CREAT)
            _write(descriptor, (_dumps({"event": event, **fields}) + "\n").encode())
            _close(descriptor)

    def relative(self, file: Any) -> str:
        """The result is the file's path from the root, or empty. A link inside the root keeps its own name."""
        path = str(file) if str(file).startswith(self.root + os.sep) else _real_path(str(file))
        inside = path[len(self.root) + 1 :] if path.startswith(self.root + os.sep) else ""
        return os.path.normpath(inside).replace(os.sep, "/") if inside else ""

    def _twin_in_copy(self, file: Any) -> str | None:
        path, original = _real_path(str(file)), self.job["original"]
        if not (path + os.sep).startswith(original + os.sep) or self.relative(path):
            return None
        twin = self.root + path[len(original) :]
        return twin if os.path.exists(twin) else None

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        """As an import finder, this takes from the copy what an editable install finds in the user's tree."""
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec:
                twin = self._twin_in_copy(spec.origin) if spec.has_location else None
                return importlib.util.spec_from_file_location(name, twin) if twin else spec
        return None

    def report_strays(self) -> None:
        for _, file in _module_files():
            if self._twin_in_copy(file):
                self.emit("stray", file=file)

    def install(self) -> None:
        self.meter.install()
        sys.path[:] = [self._twin_in_copy(entry) or entry if entry else entry for entry in sys.path]
        sys.meta_path.insert(0, self)
        loader: Any = importlib.machinery.SourceFileLoader
        get_code = loader.get_code

        def get_instrumented_code(source: Any, name: str) -> Any:
            if not self._test_code_path(source.path):
                return get_code(source, name)
            tree = ast.parse(source.get_data(source.path), source.path)
            self.instrument(tree, source.path)
            return compile(tree, source.path, "exec", dont_inherit=True)

        self.patch(loader, "get_code", get_instrumented_code)

    def patch(self, target: Any, name: str, value: Any) -> None:
        self._undo.callback(setattr, target, name, getattr(target, name))
        setattr(target, name, value)

    def uninstall(self) -> None:
        """A socket server runs one worker after another in the same process, and the next has other files."""
        self._undo.close()
        sys.meta_path[:] = [finder for finder in sys.meta_path if finder is not self]
        sys.path[:] = [entry for entry in sys.path if not self.relative(os.path.join(entry, "file"))]
        for name, file in _module_files():
            if self.relative(file) and file.endswith(".py"):
                del sys.modules[name]
        importlib.invalidate_caches()

    def _test_code_path(self, file: Any) -> str:
        path = self.relative(_real_path(str(file)))
        return path if path in self._test_code else ""

    def instrument(self, tree: ast.AST, file: Any) -> None:
        path = self._test_code_path(file)
        if path:
            done = self._files[str(file)] = Instrumenter(path, self._edited, with_words=self.job["traces_work"])
            done.visit(tree)
            texts = _texts(file, done.check_lines) if self.job["traces_work"] else {}
            self.emit("loaded", path=path, checks=sorted(done.check_lines), texts=texts)

    def describe(self, test_id: str, cls: type | None, function: Any, name: str) -> dict[str, Any]:
        """The result says where the test comes from in the source, and whether it is to run."""
        path, _, inner = test_id.partition("::")
        self._seen[test_id] = self._seen.get(test_id, 0) + 1
        if self._seen[test_id] > 1:
            test_id += f"#{self._seen[test_id]}"
        holders = [(base.__module__, f"{base.__qualname__}.") for base in cls.__mro__] if cls else []
        scopes = [
            (self._files[file], prefix)
            for module, prefix in holders or [(getattr(function, "__module__", ""), "")]
            for file in [getattr(sys.modules.get(module), "__file__", "")]
            if file in self._files
        ]
        written = _written_name(name, [file.names.get(prefix, set()) for file, prefix in scopes])
        homes = [f"{file.path}::{prefix}{written}" for file, prefix in scopes if written in file.names.get(prefix, ())]
        classes = [f"{file.path}::{prefix}" for file, prefix in scopes if prefix]
        return {
            "id": test_id,
            "source": "::".join([path, *inner.partition("[")[0].split("::")[:-1], written]),
            "home": homes[0] if homes else "",
            "edited": [key for key in [*homes[:1], *classes, path] if key in self._edited],
            "wanted": test_id in self._only if self._only is not None else self._is_selected(path),
        }

    def _is_selected(self, path: str) -> bool:
        target = self._test_code_path(os.path.join(self.root, path))  # The path may be a link to an edited file.
        return path in self._modules or target in self._modules or path.startswith(tuple(self.job["folders"]))

    def report_collected(self, tests: list[dict[str, Any]]) -> None:
        self.emit("collected", tests=tests, entered=sorted(self.meter.take_entered()))
        self.report_strays()

    def runs(self, test: dict[str, Any]) -> bool:
        return bool(test["wanted"] and test["id"] not in self._skip and not self.job["collect_only"])

    def begin(self, test: dict[str, Any], function: Any, values: Any = ()) -> None:
        self.meter.reset()
        self._is_generated = self._is_coroutine = False
        function = getattr(function, "__func__", function)
        while isinstance(function, FunctionType):
            self._is_coroutine = bool(function.__code__.co_flags & _RUNS_ONLY_WHEN_DRIVEN)
            if getattr(function, "is_hypothesis_test", False):
                self._is_generated = True
                # Only a seed on the test itself holds in every setting.
                if getattr(function, "_hypothesis_internal_use_seed", None) is None:
                    vars(function)["_hypothesis_internal_use_seed"] = 0
            function = getattr(function, "__wrapped__", None)
        if self.job["traced_files"]:
            self._tracer = LineTracer(self.relative, set(self.job["traced_files"]))
        elif self.job["traces_work"] and test["edited"]:
            self._tracer = WorkTracer(self._files, self.meter, self.relative, test["home"], values)
        if self._tracer:
            self._tracer.start()

    def end(self, test: dict[str, Any]) -> None:
        traced = self._tracer.stop() if self._tracer else {}
        if isinstance(self._tracer, WorkTracer) and test["home"] in self._edited:
            traced["reached"] = self._tracer.reached()
        self._tracer = None
        measured = self.meter.read()
        never_started = self._is_coroutine and test["home"] and test["home"] not in measured["entered"]
        measured["entered"] = [key for key in measured["entered"] if key in self._edited]
        self.emit(
            "measured",
            id=test["id"],
            values={"generated": self._is_generated, "not_awaited": bool(never_started), **measured, **traced},
        )

    def finish(self) -> None:
        """Only a process that threads keep alive says that it is done. Any other should run its exit handlers."""
        if self.outbox is None and any(not thread.daemon for thread in threading.enumerate()[1:]):
            self.emit("done")


def _texts(file: Any, spans: dict[int, int]) -> dict[str, str]:
    """The result has the source of each check on one line. Its keys are strings, as JSON needs them."""
    try:
        with tokenize.open(file) as source:
            lines = source.readlines()
    except Exception:  # A test that imports this module may have patched the file system.
        return {}
    return {str(first): " ".join("".join(lines[first - 1 : last]).split())[:300] for first, last in spans.items()}


def _module_files() -> list[tuple[str, str]]:
    modules = [(name, module) for name, module in list(sys.modules.items()) if type(module) is type(sys)]
    files = [(name, vars(module).get("__file__")) for name, module in modules]
    return [(name, file) for name, file in files if isinstance(file, str)]


def _written_name(name: str, scopes: list[set[str]]) -> str:
    """`parameterized`, ddt and absl make `test_x_0` or `test_x0` out of `test_x`."""
    if any(name in names for names in scopes):
        return name
    for end in reversed([hit.start() for hit in re.finditer(r"[\W\d_]", name)]):
        if any(name[:end] in names for names in scopes):
            return name[:end]
    return name
