"""This module reads how the project runs its tests, from its scripts and settings."""

import ast
import contextlib
import posixpath
import re
from weakref import WeakKeyDictionary

from codemods.api import File, Line, Suite

_COMMAND = r"-m\s*(unittest|twisted\.trial)\b|setup\.py\s+(-\w+\s+)?test\b|\bunit2\s+discover|^\s*test_suite\s*="
_WARNINGS_ARE_ERRORS = r"""^\s*(filterwarnings\s*=\s*\[?\s*)?["']?error\b(?!\s*=)|-W\s*error"""
_IN_SCRIPT = r"^unittest$|-m unittest\b"
_RUNS_A_SCRIPT = r"(?i)(python|\brun\b|\./).*\.py\b"
_SCRIPTS = ("__main__.py", "noxfile.py", "run_tests.py", "runtests.py", "setup.py", "tasks.py")
_PROSE = (".md", ".rst", ".txt")
_DATA = (".csv", ".json", ".jsonl", ".tsv", ".xml")
_PYTEST_SETTINGS = ("pytest.ini", "pytest.toml", "pyproject.toml", "setup.cfg", "tox.ini")
_LOADING = ("discover", "loadTestsFromName", "loadTestsFromNames")
_RUNS: WeakKeyDictionary[Suite, list[str]] = WeakKeyDictionary()
_FOUND: WeakKeyDictionary[Suite, dict[str, list[Line]]] = WeakKeyDictionary()


def unittest_runs(suite: Suite) -> list[str]:
    """The result holds each `path:line` at which a script, a CI job or a loader runs the tests with unittest."""
    if suite not in _RUNS:
        lines = _search(suite, _COMMAND)
        places = [f"{line.path}:{line.number}" for line in lines if not re.match(r"\s*#|.*\bpytest\b", line.text)]
        scripts = _scripts(suite)
        for file in dict.fromkeys([*suite.files, *scripts]):
            loads = (node for node in file.nodes(ast.Attribute) if node.attr in _LOADING)
            places += [f"{file.path}:{node.lineno}" for node in loads if "load" in file.code(node).lower()]
        for file in scripts:
            places += [f"{file.path}:{node.lineno}" for node in file.nodes(ast.keyword) if node.arg == "test_suite"]
            texts = (node for node in file.nodes(ast.Constant) if isinstance(node.value, str))
            places += [f"{file.path}:{node.lineno}" for node in texts if re.search(_IN_SCRIPT, str(node.value))]
        _RUNS[suite] = places
    return _RUNS[suite]


def _scripts(suite: Suite) -> list[File]:
    """These have a usual name, or a command runs them, or they stand unused beside the tests."""
    folders = {"", *(posixpath.dirname(file.path) for file in suite.files)}
    paths = {posixpath.join(folder, name) for folder in folders for name in _SCRIPTS}
    for line in _search(suite, _RUNS_A_SCRIPT):
        starts = ("", posixpath.dirname(line.path), *re.findall(r"\bcd +([\w./-]+)", line.text))
        for name in re.findall(r"[\w./-]+\.py\b", line.text):
            paths.update(posixpath.normpath(posixpath.join(start, name)) for start in starts)
    found = list(suite.stray_files)
    for path in sorted(paths):
        with contextlib.suppress(LookupError):
            found.append(suite.file(path))
    return list(dict.fromkeys(found))


def warnings_are_errors(file: File) -> str:
    """The result is the `path:line` of a setting or a filter that may turn the file's warnings into errors."""
    suite = file.suite
    for home in (file, *(other for other in suite.files if not other.is_collected)):
        for call in home.calls("warnings.simplefilter", "warnings.filterwarnings", "pytest.mark.filterwarnings"):
            if any(isinstance(node, ast.Constant) and str(node.value).startswith("error") for node in ast.walk(call)):
                return f"{home.path}:{call.lineno}"
    lines = (line for line in _search(suite, _WARNINGS_ARE_ERRORS) if line.path.endswith(_PYTEST_SETTINGS))
    return next((f"{line.path}:{line.number}" for line in lines), "")


def has_linter(suite: Suite) -> bool:
    return bool(_search(suite, r"\b(flake8|pycodestyle|ruff)\b"))


def _search(suite: Suite, pattern: str) -> list[Line]:
    found = _FOUND.setdefault(suite, {})
    if pattern not in found:
        found[pattern] = suite.search(pattern, where=_may_hold_commands)
    return found[pattern]


def _may_hold_commands(path: str) -> bool:
    """A project may have far more data than code. Its tools keep their files at the root, or in a hidden folder."""
    is_for_a_tool = "/" not in path or path.startswith(".") or path.endswith(("/package.json", "/project.json"))
    return not path.endswith(_PROSE) and (is_for_a_tool or not path.endswith(_DATA))


def listed(places: list[str]) -> str:
    return ", ".join(places[:5]) + (f" and {len(places) - 5} more" if len(places) > 5 else "")
