"""What the tests share: writing a suite, running codemods on it, and running the suite itself."""

import contextlib
import functools
import json
import os
import subprocess
import sys
import tempfile
import textwrap
from collections import Counter
from pathlib import Path

from typer.testing import CliRunner

from codemods.cli.commands import app

REPOSITORY = Path(__file__).parents[2]
FIXTURES = REPOSITORY / "fixtures"


def write(root, files):
    """Text is dedented; bytes are written as they are."""
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode())


def read(root, pattern="*.py"):
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in sorted(root.rglob(pattern))}


def invoke(root, *args):
    """Run a command in this process, which is quick. Errors are raised, not printed."""
    with contextlib.chdir(root):
        return CliRunner().invoke(app, list(args), catch_exceptions=False)


def run(root, *args, **options):
    """Run a command as a user does."""
    command = [sys.executable, "-m", "codemods", *map(str, args)]
    return subprocess.run(command, cwd=root, capture_output=True, timeout=120, **options)


def findings(root, *args):
    return json.loads(invoke(root, "check", "--no-cache", "--format", "json", *args).stdout)


@functools.cache
def _observer():
    """This process ends with ours, when its stdin closes."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")} | {
        "CI": "1",  # Hypothesis then draws the same examples each time.
        "OPENBLAS_NUM_THREADS": "1",  # A process with threads must not fork.
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    command = [sys.executable, Path(__file__).with_name("observe.py")]
    return subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def observe(root, runner):
    """Run the suite. Return each test's outcome, and how often each label was given to `probe.hit`."""
    with tempfile.TemporaryDirectory() as scratch:
        out, hits, log = Path(scratch, "out.json"), Path(scratch, "hits"), Path(scratch, "log")
        hits.touch()
        log.touch()
        environment = {"HITS": hits, "HYPOTHESIS_STORAGE_DIRECTORY": scratch}
        request = {"runner": runner, "root": root, "out": out, "log": log, "environment": environment}
        print(json.dumps(request, default=str), file=_observer().stdin, flush=True)
        _observer().stdout.readline()
        assert out.exists(), log.read_text()
        return json.loads(out.read_text()), Counter(hits.read_text().splitlines())
