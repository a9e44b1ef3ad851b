"""This module reads `[tool.codemods]`."""

import difflib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from codemods.model import CodemodsError
from codemods.workspace.tables import Table, read_toml, subtable


@dataclass(frozen=True)
class Settings:
    select: tuple[str, ...] | None = None
    exclude: tuple[str, ...] = ()
    min_lines: int = 10
    transparent_decorators: tuple[str, ...] = ()
    tolerance_keywords: tuple[str, ...] = ()
    subtests: bool = False
    rules: tuple[Table, ...] = ()  # Each table is a pattern, which is checked when it becomes a rule.
    options: Mapping[str, Table] = field(default_factory=dict, hash=False)  # Each rule's options are under its name.


_LISTS = ("select", "exclude", "transparent-decorators", "tolerance-keywords")
_COUNTS = ("min-lines",)
_SWITCHES = ("subtests",)


def suggestion(word: str, choices: Iterable[str]) -> str:
    """The result is the end of an error message about an unknown word."""
    known = list(choices)
    nearest = difflib.get_close_matches(word, known, n=1, cutoff=0.5)
    return f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from: {', '.join(known[:12])}."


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
        elif key == "rules":
            if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
                raise CodemodsError(f"{where} rules must be tables, each under [[tool.codemods.rules]]")
            value = tuple(value)
        elif key == "options":
            if not isinstance(value, dict) or not all(isinstance(item, dict) for item in value.values()):
                raise CodemodsError(f"{where} options must be tables, each under [tool.codemods.options.RULE]")
        else:
            known = (*_LISTS, *_COUNTS, *_SWITCHES, "rules", "options")
            raise CodemodsError(f"{where} has no setting {key!r}. {suggestion(key, known)}")
        values[key.replace("-", "_")] = value
    return Settings(**values)
