"""Run a selection of tests on one state of the files, past hangs and crashes."""

import contextlib
import json
import os
import posixpath
import re
import shutil
import subprocess
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from codemods.index.files import Progress, stem_of
from codemods.index.locator import folders_above
from codemods.index.project import Project
from codemods.model import CodemodsError
from codemods.verify.copies import Copy
from codemods.verify.interpreter import find_python, probe
from codemods.verify.processes import spawn
from codemods.verify.reach import Reach, known_tests
from codemods.verify.results import Result, Run, Transcript, last_words
from codemods.workspace.signals import termination_as_interrupt

_PLUGIN = "_codemods_recorder"
_LEAST_START_UP = 30  # seconds, however short the time-out for one test


@dataclass(frozen=True)
class Options:
    python: str | None = None
    runner: str | None = None
    arguments: tuple[str, ...] = ()
    isolate: bool = False
    timeout: float = 300
    home: Path | None = None  # the root in the user's own tree, where the project is an export of a commit


@contextlib.contextmanager
def open_runner(project: Project, options: Options, progress: Progress) -> Iterator["Runner"]:
    with (
        termination_as_interrupt(),
        tempfile.TemporaryDirectory(prefix="codemods-", ignore_cleanup_errors=True) as scratch,
    ):
        yield Runner(project, options, Path(scratch).resolve(), progress)


class Runner:
    def __init__(self, project: Project, options: Options, scratch: Path, progress: Progress) -> None:
        self._options, self._scratch, self._progress = options, scratch, progress
        self._stopping = threading.Event()
        root = self._home = options.home or project.workspace.root
        tops = {part.removesuffix(".py") for path in project.snapshot.paths for part in path.split("/")[:2]}
        self.python = probe(find_python(options.python, root), root, filter(str.isidentifier, tops), scratch)
        self.name = self._choose_runner(project)
        self._copy = Copy(project.workspace.root, scratch)
        (scratch / "plugin" / _PLUGIN).mkdir(parents=True)
        for name in ("__init__.py", "__main__.py"):
            shutil.copy(Path(__file__).with_name("recorder.py"), scratch / "plugin" / _PLUGIN / name)

    def _choose_runner(self, project: Project) -> str:
        tests, given = project.suite.tests, self._options.runner
        only_pytest = sum(not test.under_unittest and project.suite.has_pytest(test.module) for test in tests)
        # A large unittest suite has a few sample functions that only look like pytest's tests.
        needs_pytest = only_pytest > (0 if project.suite.shows_pytest else len(tests) // 20)
        prefers_pytest = self.python.has_pytest and (project.suite.shows_pytest or bool(self._options.arguments))
        name = given or ("pytest" if needs_pytest or prefers_pytest else "unittest")
        if name == "pytest" and not self.python.has_pytest:
            raise CodemodsError(
                f"pytest is not installed in {self.python.executable}. "
                "Install it there, name another Python with --python, or pass --runner unittest."
            )
        return name

    def run(self, project: Project, reach: Reach, task: str, skip: Collection[str] = ()) -> Run:
        self._copy.show(project.snapshot)
        run = Run()
        job = {
            "original": str(self._home),
            "copy": str(self._copy.root),
            "test_code": [module.path for module in project.suite.test_code],
            "own_functions": sorted(
                {f.name for m in project.suite.test_code for f in m.all_functions if "assert" in f.name}
            ),
            "known": known_tests(project),
            "wanted": dict.fromkeys(reach.origins, True),
            "only": None,
            "collect_only": self._options.isolate,
        }
        modules = sorted(reach.modules & project.snapshot.paths)
        self._to_the_end(project, job, modules, run, skip, task)
        if self._options.isolate:
            self._each_alone(project, job, run, [test for test in run.wanted if test not in skip], task)
        return run

    def _each_alone(self, project: Project, job: dict[str, Any], run: Run, tests: list[str], task: str) -> None:
        def alone(test: str) -> Run:
            own = Run()
            self._to_the_end(
                project, job | {"only": test, "collect_only": False}, [test.partition("::")[0]], own, (), ""
            )
            return own

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            try:
                for done, own in enumerate(pool.map(alone, tests), 1):
                    run.results.update(own.results)
                    run.loaded |= own.loaded
                    run.strays |= own.strays
                    self._progress(task, done, len(tests))
            except BaseException:
                self._stopping.set()
                pool.shutdown(cancel_futures=True)
                raise

    def _to_the_end(
        self,
        project: Project,
        job: dict[str, Any],
        modules: list[str],
        run: Run,
        skip: Collection[str],
        task: str,
    ) -> None:
        """Start the runner again after each test or module that took its process down."""
        while modules := [module for module in modules if module not in run.uncollected]:
            settled = len(run.results) + len(run.uncollected)
            resumed = job | {"skip": [*skip, *run.results], "imports": self._imports(project, modules)}
            transcript = Transcript(run)
            output = self._process(resumed, modules, transcript, task)
            if not transcript.has_collected and len(run.results) + len(run.uncollected) == settled:
                if complaint := re.search(
                    r"(?:^usage: [\s\S]*?|^ERROR: usage: [\s\S]*?): error: (.*)|^ERROR: (.*)", output, re.MULTILINE
                ):
                    raise CodemodsError(f"{self.name} refused its arguments: {complaint[1] or complaint[2]}")
                run.uncollected.update(dict.fromkeys(modules, last_words(output) or f"{self.name} did not start"))
            is_complete = job["collect_only"] or not set(run.wanted) - run.results.keys() - set(skip)
            if (transcript.has_collected and is_complete) or len(run.results) + len(run.uncollected) == settled:
                return

    def _process(self, job: dict[str, Any], modules: Sequence[str], transcript: Transcript, task: str) -> str:
        folder = Path(tempfile.mkdtemp(prefix="", dir=self._scratch))
        events, log = folder / "events", folder / "log"
        events.touch()
        (folder / "job").write_text(json.dumps(job | {"events": str(events)}), encoding="utf-8")
        with (
            spawn(self._command(modules), self._copy.root, self._environment(folder), log) as process,
            open(events, "rb") as stream,
        ):
            self._watch(process, stream, transcript, task)
        with open(log, "rb") as file:
            file.seek(max(log.stat().st_size - 20_000, 0))
            output = file.read().decode(errors="replace")
        shutil.rmtree(folder, ignore_errors=True)
        return output

    def _watch(self, process: subprocess.Popen[bytes], stream: Any, transcript: Transcript, task: str) -> None:
        run, timeout = transcript.run, self._options.timeout
        heard, partial = time.monotonic(), b""
        while not self._stopping.is_set():
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(0.1)
            *lines, partial = (partial + stream.read()).split(b"\n")
            for line in lines:
                transcript.take(json.loads(line))
            now = time.monotonic()
            heard = now if lines else heard
            if task:
                self._progress(task, len(run.results), len(run.wanted))
            culprits = [key for key, since in transcript.running.items() if now - since > timeout]
            if transcript.is_done:  # a thread that a test left behind may keep the process alive
                return
            if process.returncode is not None:
                trouble = Result(
                    "failed", f"it killed the interpreter (exit status {process.returncode})", crashed=True
                )
                culprits = list(transcript.running)
            elif culprits or now - heard > max(timeout, _LEAST_START_UP):
                limit = timeout if culprits else max(timeout, _LEAST_START_UP)
                trouble = Result(None, f"it met the time-out of {limit:g} s{'' if culprits else ' before it started'}")
            else:
                continue
            for key in culprits:
                transcript.abandon(key, trouble)
            if transcript.collecting and transcript.collecting.endswith(".py"):
                run.uncollected.setdefault(transcript.collecting, f"on import, {trouble.detail}")
            elif not culprits and self.name == "unittest" and process.returncode != 0:  # in a class's hook
                waiting = [test for test in run.wanted if test not in run.results]
                run.results.update(
                    {test: trouble for test in waiting if test.rpartition("::")[0] == waiting[0].rpartition("::")[0]}
                )
            return

    def _command(self, modules: Sequence[str]) -> list[str]:
        arguments = list(self._options.arguments)
        if self.name == "unittest":
            return [
                self.python.executable,
                str(self._scratch / "plugin" / _PLUGIN / "__main__.py"),
                *arguments,
            ]
        ours = [
            "-p",
            _PLUGIN,
            "-p",
            "no:randomly",
            "--rootdir=.",
            "--continue-on-collection-errors",
            "--maxfail=0",
            "--tb=short",
            "--color=no",
        ]
        if any(argument.startswith("--tx") for argument in arguments):
            ours += [f"--rsyncdir={self._copy.root}", f"--rsyncdir={self._scratch / 'plugin' / _PLUGIN}"]
        last = ["-n0"] if self._options.isolate and self.python.has_xdist else []
        return [
            self.python.executable,
            "-m",
            "pytest",
            *ours,
            *arguments,
            *last,
            *(str(self._copy.root / module) for module in modules),
        ]

    def _environment(self, folder: Path) -> dict[str, str]:
        original, copy = self._home, self._copy.root

        def moved(entry: Path) -> Path:
            twin = copy / entry.relative_to(original) if entry.is_relative_to(original) else entry
            return twin if twin.exists() else entry  # an environment inside the tree is not copied

        given = [Path(entry).resolve() for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry]
        installed = [moved(entry) for entry in self.python.project_path if moved(entry) != entry]
        top = copy.parent if (copy / "__init__.py").exists() else copy
        path = dict.fromkeys([*map(moved, given), *installed, top, self._scratch / "plugin"])
        environment = {
            name: value for name, value in os.environ.items() if not name.startswith(("PYTEST_XDIST", "PYTEST_CURRENT"))
        }
        return environment | {
            "CODEMODS_JOB": str(folder / "job"),
            "HYPOTHESIS_STORAGE_DIRECTORY": str(folder / "hypothesis"),
            "PATH": os.pathsep.join([os.path.dirname(self.python.executable), os.environ.get("PATH", "")]),
            "PWD": str(self._copy.root),
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTHONHASHSEED": os.environ.get("PYTHONHASHSEED", "").replace("random", "") or "0",
            "PYTHONPATH": os.pathsep.join(map(str, path)),
            "TMPDIR": str(folder),
        }

    def _imports(self, project: Project, modules: Sequence[str]) -> dict[str, tuple[str, str]]:
        """For unittest: the folder to put on the path, and the module's name from there."""
        locator, copy = project.names.locator, self._copy.root
        stems = Counter(map(stem_of, modules))
        found = {}
        for path in modules:
            top = next((folder for folder in folders_above(path) if not locator.is_package(folder)), None)
            module = project.files.load(path)
            is_relative = bool(module and any(item.level for item in module.imports))
            if top == posixpath.dirname(path) and (stems[stem_of(path)] > 1 or is_relative):
                top = ""  # a namespace package
            base = copy.parent if top is None else copy / top
            parts = (copy / path).relative_to(base).with_suffix("").parts
            found[path] = (str(base), ".".join(part for part in parts if part != "__init__"))
        return found
