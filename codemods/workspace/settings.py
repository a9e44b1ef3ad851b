"""`[tool.codemods]`, and what the project's pytest configuration says about collection."""

import configparser
import difflib
import shlex
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from codemods.model import CodemodsError

Table = dict[str, Any]


@dataclass(frozen=True)
class PytestConfig:
    present: bool = False
    python_files: tuple[str, ...] = ("test_*.py", "*_test.py")
    python_classes: tuple[str, ...] = ("Test",)
    python_functions: tuple[str, ...] = ("test",)
    pythonpath: tuple[str, ...] = ()
    usefixtures: tuple[str, ...] = ()


@dataclass(frozen=True)
class Settings:
    select: tuple[str, ...] | None = None
    exclude: tuple[str, ...] = ()
    min_lines: int = 10
    transparent_decorators: tuple[str, ...] = ()
    tolerance_keywords: tuple[str, ...] = ()
    subtests: bool = False
    pytest: PytestConfig = PytestConfig()


_LISTS = ("select", "exclude", "transparent-decorators", "tolerance-keywords")
_COUNTS = ("min-lines",)
_SWITCHES = ("subtests",)


def suggestion(word: str, choices: Iterable[str]) -> str:
    """The end of an error message about an unknown word."""
    known = list(choices)
    nearest = difflib.get_close_matches(word, known, n=1, cutoff=0.5)
    return f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from: {', '.join(known[:12])}."


def read_toml(path: Path) -> Table:
    """The file's content; empty where there is no such file."""
    try:
        return tomllib.loads(path.read_bytes().decode("utf-8-sig")) if path.is_file() else {}
    except UnicodeDecodeError:
        raise CodemodsError(f"{path}: not UTF-8, which TOML must be") from None
    except (OSError, tomllib.TOMLDecodeError, RecursionError) as error:
        raise CodemodsError(f"{path}: {error}") from None


def read_ini(path: Path, section: str) -> Table | None:
    """Another tool's settings. A broken file is that tool's to report."""
    parser = configparser.ConfigParser(interpolation=None, strict=False, inline_comment_prefixes=("#",))
    try:
        parser.read(path, encoding="utf-8-sig")
    except (configparser.Error, UnicodeError):
        return None
    return dict(parser[section]) if parser.has_section(section) else None


def subtable(table: Table, *keys: str) -> Table | None:
    found: object = table
    for key in keys:
        found = found.get(key) if isinstance(found, dict) else None
    return found if isinstance(found, dict) else None


def load_settings(root: Path) -> Settings:
    path = root / "pyproject.toml"
    pyproject = read_toml(path)
    table = (subtable(pyproject, "tool") or {}).get("codemods", {})
    if not isinstance(table, dict):
        raise CodemodsError(f"{path}: tool.codemods must be a table")
    values: Table = {}
    for key, value in table.items():
        where = f"{path}: [tool.codemods]"
        if key in _LISTS:
            if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
                raise CodemodsError(f"{where} {key} must be a list of strings, not {value!r}")
            value = tuple(value)
        elif key in _COUNTS:
            if type(value) is not int or value < 1:
                raise CodemodsError(f"{where} {key} must be a whole number from 1 up, not {value!r}")
        elif key in _SWITCHES:
            if not isinstance(value, bool):
                raise CodemodsError(f"{where} {key} must be true or false, not {value!r}")
        else:
            raise CodemodsError(f"{where} has no setting {key!r}. {suggestion(key, _LISTS + _COUNTS + _SWITCHES)}")
        values[key.replace("-", "_")] = value
    return Settings(**values, pytest=_pytest_config(root, pyproject))


def _pytest_config(root: Path, pyproject: Table) -> PytestConfig:
    in_pytest_order = [
        subtable(read_toml(root / "pytest.toml"), "pytest"),
        subtable(read_toml(root / ".pytest.toml"), "pytest"),
        read_ini(root / "pytest.ini", "pytest") or ({} if (root / "pytest.ini").is_file() else None),
        read_ini(root / ".pytest.ini", "pytest"),
        subtable(pyproject, "tool", "pytest", "ini_options"),
        subtable(pyproject, "tool", "pytest"),
        read_ini(root / "tox.ini", "pytest"),
        read_ini(root / "setup.cfg", "tool:pytest"),
    ]
    table = next((table for table in in_pytest_order if table is not None), None)
    if table is None:
        return PytestConfig()
    keys = ("python_files", "python_classes", "python_functions", "pythonpath", "usefixtures")
    return PytestConfig(True, **{key: _words(table[key]) for key in keys if key in table})


def _words(value: object) -> tuple[str, ...]:
    if isinstance(value, list):
        return tuple(map(str, value))
    try:
        return tuple(shlex.split(str(value)))
    except ValueError:
        return tuple(str(value).split())
