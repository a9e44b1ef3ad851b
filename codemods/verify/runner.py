"""The runner runs a job on one tree, and goes on past hangs and crashes."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

from codemods.index.project import Project
from codemods.model import CodemodsError, Progress
from codemods.verify.copies import Copy, Tree, Watcher
from codemods.verify.launch import Launcher, Options, modules_with_tests, suite_folder, working_folder
from codemods.verify.processes import Processes
from codemods.verify.results import Result, Run, last_words, module_of
from codemods.verify.selection import Selection
from codemods.verify.transcript import Transcript
from codemods.workspace.signals import termination_as_interrupt

_LEAST_START_UP = 30  # A runner gets so many seconds to start, however short the time-out for one test is.
_REFUSAL = re.compile(r"(?:^usage: [\s\S]*?|^ERROR: usage: [\s\S]*?): error: (.*)|^ERROR: (.*)", re.MULTILINE)


@dataclass(frozen=True)
class Job:
    selection: Selection  # The tests of these modules run.
    test_code: frozenset[str]  # Checks are counted in these files.
    edited: frozenset[str]  # The recorder notes which tests use the definitions with these keys.
    traces_work: bool = False
    focus: frozenset[str] | None = None  # Only these modules are collected. With None, the whole suite is.
    only: frozenset[str] | None = None  # These tests run in place of the selection.
    skip: frozenset[str] = frozenset()
    traced_files: frozenset[str] = frozenset()  # The recorder notes which of their lines each test covers.
    time_limit: float | None = None  # The run ends after so many seconds, or at its first failure.
    collect_only: bool = False

    def narrowed_to(self, tests: frozenset[str]) -> "Job":
        return replace(self, only=tests, focus=frozenset(map(module_of, tests)))


@contextlib.contextmanager
def open_runner(projects: Sequence[Project], options: Options, progress: Progress) -> Iterator["Runner"]:
    """The projects are states of one workspace. The runner that is chosen can run them all."""
    with (
        termination_as_interrupt(),
        tempfile.TemporaryDirectory(prefix="codemods-", ignore_cleanup_errors=True) as scratch,
        Processes(Path(scratch)) as processes,
    ):
        yield Runner(projects, options, Path(scratch).resolve(), processes, progress)


class Runner:
    def __init__(
        self, projects: Sequence[Project], options: Options, scratch: Path, processes: Processes, progress: Progress
    ) -> None:
        self.options, self.progress, self._scratch, self._processes = options, progress, scratch, processes
        self._stopping = threading.Event()
        self._copy = Copy(projects[0].workspace.root, scratch)
        self._launcher = Launcher(projects, options, self._copy.root, scratch)
        self.watcher = Watcher(self._launcher.home, scratch)
        self.description = f"{self._launcher.name} in {self._launcher.python.executable}"

    def run(self, tree: Tree, job: Job, task: str = "") -> Run:
        self._copy.show(tree)
        project, run, started = tree.project, Run(), time.monotonic()
        suites: dict[str, list[str]] = {}
        modules = modules_with_tests(project)
        for path in modules:
            suites.setdefault(suite_folder(project, path), []).append(path)
        concerned = job.focus or {*job.selection.modules, *(path for path in modules if path in job.selection)}
        for suite in sorted({suite_folder(project, path) for path in concerned}):
            fields = self._fields(project, job, suite, suites)
            self._run_with_restarts(project, replace(job, collect_only=self.options.isolate), fields, run, task)
            if self.options.isolate:
                self._each_alone(project, job, fields, run, task)
        run.seconds = time.monotonic() - started
        return run

    def _fields(self, project: Project, job: Job, suite: str, suites: dict[str, list[str]]) -> dict[str, Any]:
        """These parts of the recorder's job are the same for every process of one suite."""
        modules, folder, copy = suites.get(suite, []), working_folder(project, suite), self._copy.root
        parsed = (project.files.load(path) for path in modules if path not in job.selection)
        only_collected = {module.path for module in parsed if module and not project.files.importers(module)}
        return {
            "original": str(self._launcher.home),
            "copy": str(copy),
            "suite": suite,
            "folder": folder,
            "path": [os.path.relpath(p, copy) for p in self._launcher.import_path(folder) if p.is_relative_to(copy)],
            "other_suites": [other for other in suites if other != suite and not f"{suite}/".startswith(f"{other}/")],
            "test_modules": modules,
            "modules": sorted(job.selection.modules),
            "folders": sorted(job.selection.folders),
            "test_code": sorted(job.test_code - only_collected),
            "only_collected": sorted(only_collected),
            "edited": sorted(job.edited),
            "traces_work": job.traces_work,
            "traced_files": sorted(job.traced_files),
            "one_process": self.options.isolate,
        }

    def _each_alone(self, project: Project, job: Job, fields: dict[str, Any], run: Run, task: str) -> None:
        def alone(test: str) -> Run:
            own = Run()
            self._run_with_restarts(project, job.narrowed_to(frozenset([test])), fields, own, "")
            return own

        tests = [test for test in run.wanted if test not in job.skip and test not in run.results]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            try:
                for done, own in enumerate(pool.map(alone, tests), 1):
                    run.absorb(replace(own, tests={}, wanted=[]))
                    run.timed_out |= own.timed_out
                    if task:
                        self.progress(task, done, len(tests))
            except BaseException:
                self._stopping.set()
                pool.shutdown(cancel_futures=True)
                raise

    def _run_with_restarts(self, project: Project, job: Job, fields: dict[str, Any], run: Run, task: str) -> None:
        """The runner is started again after each test or module that took its process down."""
        name, fatal = self._launcher.name, set[str]()
        while True:
            settled, transcript = len(run.results) + len(fatal), Transcript(run)
            modules = [p for p in fields["test_modules"] if p not in fatal and (job.focus is None or p in job.focus)]
            resumed = fields | {
                "focus": None if job.focus is None else sorted(job.focus),
                "only": None if job.only is None else sorted(job.only),
                "collect_only": job.collect_only,
                "skip": [*job.skip, *run.results],
                "ignore": [*filter(None, fields["other_suites"]), *fatal],
                "imports": self._launcher.imports(project, fields["suite"], modules) if name == "unittest" else {},
            }
            output = self._process(project, job, resumed, transcript, task)
            if job.time_limit:
                return
            if transcript.collecting:
                fatal.add(transcript.collecting)
            has_advanced = len(run.results) + len(fatal) > settled
            if not transcript.has_collected and not has_advanced:
                if complaint := _REFUSAL.search(output):
                    raise CodemodsError(f"{name} refused its arguments: {complaint[1] or complaint[2]}")
                run.uncollected[fields["suite"]] = last_words(output) or f"{name} did not start"
            is_complete = job.collect_only or not set(transcript.wanted) - run.results.keys() - job.skip
            if (transcript.has_collected and is_complete) or not has_advanced:
                return
            if transcript.has_collected and job.focus is None:  # The whole suite need not be collected again.
                job = replace(job, focus=frozenset(map(module_of, transcript.wanted)))

    def _process(self, project: Project, job: Job, fields: dict[str, Any], transcript: Transcript, task: str) -> str:
        scratch = Path(tempfile.mkdtemp(prefix="", dir=self._scratch))
        events, log = scratch / "events", scratch / "log"
        events.touch()
        (scratch / "job").write_text(json.dumps(fields | {"events": str(events)}), encoding="utf-8")
        command = self._launcher.command(project, fields["suite"])
        environment = self._launcher.environment(fields["folder"], scratch)
        with (
            self._processes.spawn(command, self._copy.root / fields["folder"], environment, log) as process,
            open(events, "rb") as stream,
        ):
            trouble = self._watch(process, stream, job, transcript, task)
        if trouble:
            self._record_trouble(trouble, transcript, process.returncode)
        with open(log, "rb") as file:
            file.seek(max(log.stat().st_size - 20_000, 0))
            output = file.read().decode(errors="replace")
        shutil.rmtree(scratch, ignore_errors=True)
        return output

    def _watch(
        self, process: subprocess.Popen[bytes], stream: IO[bytes], job: Job, transcript: Transcript, task: str
    ) -> Result | None:
        """The result is for whatever was going on when the process ended, or had to be stopped."""
        run, timeout = transcript.run, self.options.timeout
        patience = max(timeout, _LEAST_START_UP)
        started = heard = time.monotonic()
        partial = b""
        while not self._stopping.is_set():
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(0.1)
            *lines, partial = (partial + stream.read()).split(b"\n")
            for line in lines:
                transcript.take(json.loads(line))
            now = time.monotonic()
            heard = now if lines else heard
            if task:
                self.progress(task, len(run.results), len(run.wanted))
            if transcript.is_done:
                return None  # A thread that a test left behind may keep the process alive.
            if process.returncode is not None:
                return Result("failed", f"it killed the interpreter (exit status {process.returncode})", crashed=True)
            if job.time_limit and (transcript.has_failure or now - started > job.time_limit):
                run.timed_out = not transcript.has_failure
                return None
            if overdue := {key: since for key, since in transcript.running.items() if now - since > timeout}:
                transcript.running = overdue
                return Result(None, f"it met the time-out of {timeout:g} s")
            if now - heard > patience:
                return Result(None, f"it met the time-out of {patience:g} s before it started")
        return None

    def _record_trouble(self, trouble: Result, transcript: Transcript, status: int) -> None:
        run, culprits = transcript.run, list(transcript.running)
        for key in culprits:
            transcript.abandon(key, trouble)
        if transcript.collecting:
            run.uncollected.setdefault(transcript.collecting, f"on import, {trouble.detail}")
        elif not culprits and self._launcher.name == "unittest" and status != 0:  # It was in a class's hook.
            waiting = [test for test in transcript.wanted if test not in run.results]
            same_class = (test for test in waiting if test.rpartition("::")[0] == waiting[0].rpartition("::")[0])
            run.results.update(dict.fromkeys(same_class, trouble))
