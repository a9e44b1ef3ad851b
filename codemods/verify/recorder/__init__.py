"""This package records what each test does, inside the user's Python.

It stands alone, runs on Python 3.8, and is copied beside the tests under another name. It is a pytest plugin,
and as a program it runs unittest. It reads its job from the file that CODEMODS_JOB names, and appends one JSON
event a line to another.
"""

from __future__ import annotations

import json
import os
import sys
from typing import Any

from .session import Session, read_job


def pytest_load_initial_conftests(early_config: Any) -> None:
    """The recorder starts before any `conftest.py` can import the project."""
    from_controller = _worker_input().get("codemods_job")
    if not from_controller and "CODEMODS_JOB" not in os.environ:
        return
    from .pytest_plugin import Plugin

    job = json.loads(from_controller) if from_controller else read_job()
    root = job["copy"]
    if os.path.realpath(os.getcwd()) != os.path.realpath(os.path.join(root, job["folder"])):
        # This is a remote worker. xdist has put the copy below its folder, and has not passed on our environment.
        root = os.path.abspath(os.path.basename(root))
        sys.path[:0] = [os.path.normpath(os.path.join(root, entry)) for entry in job["path"]]
        sys.dont_write_bytecode = True
        os.chdir(os.path.join(root, job["folder"]))
    early_config.pluginmanager.register(Plugin(Session(job, root, is_worker=bool(from_controller))))


def _worker_input() -> dict[str, Any]:
    """xdist attaches this to the configuration only after the first `conftest.py` has loaded."""
    frame: Any = sys._getframe()
    while frame and "workerinput" not in frame.f_globals:
        frame = frame.f_back
    return dict(frame.f_globals["workerinput"]) if frame else {}
