"""This module reads which formatters and import sorters one folder sets up. None of them is run."""

import os
import re
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from codemods.workspace.tables import Table, read_foreign_toml, read_ini, subtable

_PIN = r"""(?im)(?:^|["'])\s*{}(?:\[\w+\])?\s*(?:(?:==|~=|=\s*"[=~^]*)\s*(\d+)\.(\d+)|[<>]|["'],|$)"""
_LISTS_OF_TOOLS = ("pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "*requirements*.txt", "requirements/*.txt")
_SCRIPTS = (
    "*.sh",
    "Makefile",
    "justfile",
    "tox.ini",
    "scripts/*.sh",
    "dev/*.sh",
    "ci/*.sh",
    ".github/workflows/*.y*ml",
)
_COVERAGE_SETTINGS = (".coveragerc", "pyproject.toml", "setup.cfg", "pytest.ini", "noxfile.py")
_MOST_EXTENDS = 10


class PreCommitHook(NamedTuple):
    id: str
    arguments: str
    versions: str  # This has the hook's own version, and those of its dependencies, as `name==version` lines.


def may_set_up_tools(folder: Path) -> bool:
    """Most folders hold nothing but modules and other folders."""
    try:
        with os.scandir(folder) as entries:
            return any(
                entry.name.lower() in ("setup.py", "requirements") or not (entry.name.endswith(".py") or entry.is_dir())
                for entry in entries
            )
    except OSError:
        return True


class Tools:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        tables = read_foreign_toml(folder / "pyproject.toml")
        self.pyproject = subtable(tables, "tool") or {}
        self.project = subtable(tables, "project") or {}

    @cached_property
    def ruff(self) -> Table:
        """The file's `extend` is followed."""
        paths = (self.folder / name for name in (".ruff.toml", "ruff.toml", "pyproject.toml"))
        return next(filter(None, map(_read_ruff, paths)), {})

    @cached_property
    def ruff_lint(self) -> Table:
        """Older versions of Ruff have the linter's settings at the top level."""
        return self.ruff | (subtable(self.ruff, "lint") or {})

    @cached_property
    def isort(self) -> tuple[Path, Table] | None:
        """The files are tried in isort's own order."""
        if table := read_ini(self.folder / ".isort.cfg", "settings") or read_ini(self.folder / ".isort.cfg", "isort"):
            return self.folder / ".isort.cfg", table
        if table := subtable(self.pyproject, "isort"):
            return self.folder / "pyproject.toml", table
        for path in (self.folder / "setup.cfg", self.folder / "tox.ini"):
            if table := read_ini(path, "isort") or read_ini(path, "tool:isort"):
                return path, table
        return None

    def hook(self, *ids: str) -> PreCommitHook | None:
        return next((hook for hook in self._hooks if hook.id in ids), None)

    @cached_property
    def _hooks(self) -> list[PreCommitHook]:
        if not (text := _text(self.folder / ".pre-commit-config.yaml")):
            return []
        import yaml  # It is slow to import.

        try:
            repositories = yaml.load(text, yaml.BaseLoader)["repos"]
            return [_hook(repository, hook) for repository in repositories for hook in repository["hooks"]]
        except (yaml.YAMLError, LookupError, TypeError, AttributeError, RecursionError):
            return []  # It is pre-commit's to report.

    def script_arguments(self, tool: str) -> str:
        """The folder's own scripts run the tool with these options."""
        paths = sorted(path for pattern in _SCRIPTS for path in self.folder.glob(pattern))
        return " ".join(found for path in paths for found in re.findall(rf"\b{tool} +(-[^\r\n;&|#]*)", _text(path)))

    @cached_property
    def demands_full_coverage(self) -> bool:
        paths = (path for pattern in (*_COVERAGE_SETTINGS, *_SCRIPTS) for path in self.folder.glob(pattern))
        return any(re.search(r"fail[-_]under\W{1,3}100\b", _text(path)) for path in paths)

    def requires(self, tool: str) -> bool:
        return bool(re.search(_PIN.format(tool), self._requirements))

    def pinned_version(self, tool: str) -> tuple[int, int] | None:
        hits = re.finditer(_PIN.format(tool), self._requirements)
        return next(((int(hit[1]), int(hit[2])) for hit in hits if hit[1]), None)

    @cached_property
    def _requirements(self) -> str:
        paths = sorted(path for pattern in _LISTS_OF_TOOLS for path in self.folder.glob(pattern))
        texts = [*(hook.versions for hook in self._hooks), *map(_text, paths)]
        return re.sub(r"(?m)^\s*profile\s*=.*", "", "\n".join(texts).replace("\r", ""))


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""
    except OSError:
        return ""


def _hook(repository: Table, hook: Table) -> PreCommitHook:
    name = str(hook["id"])
    own = f"{name.partition('-')[0]}=={str(repository.get('rev', '')).lstrip('v')}"
    words = [hook.get("entry", ""), *hook.get("args", [])]
    dependencies = hook.get("additional_dependencies", [])
    return PreCommitHook(name, " ".join(_strings(words)), "\n".join([own, *_strings(dependencies)]))


def _strings(values: list[object]) -> list[str]:
    return [value for value in values if isinstance(value, str)]


def _read_ruff(path: Path, depth: int = 0) -> Table:
    table = read_foreign_toml(path)
    if path.name == "pyproject.toml":
        table = subtable(table, "tool", "ruff") or {}
    if not isinstance(base := table.get("extend"), str) or depth > _MOST_EXTENDS:
        return table
    return _merged(_read_ruff(Path(os.path.normpath(path.parent / base)), depth + 1), table)


def _merged(base: Table, own: Table) -> Table:
    both = (key for key in own if isinstance(own[key], dict) and isinstance(base.get(key), dict))
    return base | own | {key: _merged(base[key], own[key]) for key in both}
