"""These functions read TOML and INI files."""

import configparser
import os
import tomllib
from pathlib import Path
from typing import Any

from codemods.model import CodemodsError

Table = dict[str, Any]


def read_toml(path: Path) -> Table:
    """The result is empty where there is no such file."""
    try:
        return tomllib.loads(path.read_bytes().decode("utf-8-sig")) if path.is_file() else {}
    except UnicodeDecodeError:
        raise CodemodsError(f"{path}: not UTF-8, which TOML must be") from None
    except (OSError, tomllib.TOMLDecodeError, RecursionError) as error:
        raise CodemodsError(f"{path}: {error}") from None


def read_foreign_toml(path: Path) -> Table:
    """This reads another tool's settings. A broken file is that tool's to report."""
    try:
        return read_toml(path)
    except CodemodsError:
        return {}


def read_ini(path: Path, section: str) -> Table | None:
    """This reads another tool's settings. A broken file is that tool's to report."""
    if not os.path.isfile(path):
        return None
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


def number_in(*values: object) -> int | None:
    """The result is the first value that is a whole number, or the text of one."""
    return next((int(str(value)) for value in values if str(value).isdecimal()), None)
