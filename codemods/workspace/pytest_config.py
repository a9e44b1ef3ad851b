"""This module finds and reads pytest's settings files, as `_pytest.config.findpaths` does."""

import argparse
import fnmatch
import glob
import os
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from codemods.workspace.tables import Table, read_foreign_toml, read_ini, subtable

CONFIG_FILES = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")
_NORECURSEDIRS = ("*.egg", ".*", "_darcs", "build", "CVS", "dist", "node_modules", "venv", "{arch}")


@dataclass(frozen=True)
class PytestConfig:
    """This holds one settings file, with the options of its `addopts`. Its paths are absolute."""

    rootdir: Path
    file: Path | None = None  # This is None where pytest's defaults hold.
    options: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # Each value is split into words.
    ignore: tuple[str, ...] = ()
    ignore_glob: tuple[str, ...] = ()
    import_mode: str = "prepend"
    doctest_modules: bool = False
    keywords: tuple[str, ...] = ()  # These are the expressions of `-k`.
    marks: tuple[str, ...] = ()  # These are the expressions of `-m`.
    deselect: tuple[str, ...] = ()  # These are beginnings of node ids, which start at `rootdir`.
    plugins: tuple[str, ...] = ()  # These are the modules that `-p` loads.
    rewrites_asserts: bool = True

    def __hash__(self) -> int:
        return hash(self.rootdir)

    @property
    def present(self) -> bool:
        return self.file is not None

    @cached_property
    def python_files(self) -> tuple[str, ...]:
        return self.options.get("python_files", ("test_*.py", "*_test.py"))

    @cached_property
    def python_classes(self) -> tuple[str, ...]:
        return self.options.get("python_classes", ("Test",))

    @cached_property
    def python_functions(self) -> tuple[str, ...]:
        return self.options.get("python_functions", ("test",))

    @property
    def usefixtures(self) -> tuple[str, ...]:
        return self.options.get("usefixtures", ())

    @cached_property
    def pythonpath(self) -> tuple[str, ...]:
        return tuple(_absolute(self.rootdir, path) for path in self.options.get("pythonpath", ()))

    @cached_property
    def testpaths(self) -> tuple[str, ...]:
        """Globs are expanded. The result is empty if nothing matches, and pytest then searches everywhere."""
        patterns = self.options.get("testpaths", ())
        found = (path for pattern in patterns for path in glob.glob(pattern, root_dir=self.rootdir, recursive=True))
        return tuple(_absolute(self.rootdir, path) for path in found)

    @cached_property
    def entry_points(self) -> tuple[str, ...]:
        """The project in `rootdir` installs these modules as plugins."""
        pyproject = read_foreign_toml(self.rootdir / "pyproject.toml")
        tables = [("project", "entry-points", "pytest11"), ("tool", "poetry", "plugins", "pytest11")]
        targets = [str(target) for keys in tables for target in (subtable(pyproject, *keys) or {}).values()]
        lines = (read_ini(self.rootdir / "setup.cfg", "options.entry_points") or {}).get("pytest11", "").splitlines()
        targets += [line.partition("=")[2] for line in lines if "=" in line]
        return tuple(target.partition(":")[0].strip() for target in targets)

    def is_test_file(self, path: str) -> bool:
        return bool(self._test_files.match(path))

    def skips_folder(self, path: str) -> bool:
        return bool(self._skipped_folders.match(path))

    @cached_property
    def _test_files(self) -> re.Pattern[str]:
        return _path_patterns(self.python_files)

    @cached_property
    def _skipped_folders(self) -> re.Pattern[str]:
        return _path_patterns(self.options.get("norecursedirs", _NORECURSEDIRS))


def _path_patterns(patterns: tuple[str, ...]) -> re.Pattern[str]:
    """A pattern without a slash is matched against the name alone, as in pytest's `fnmatch_ex`."""
    prefixes = {False: r".*/(?=[^/]*\Z)", True: "(?:.*/)?"}
    return re.compile("|".join(prefixes["/" in item] + fnmatch.translate(item) for item in patterns) or "(?!)")


def _absolute(folder: Path, path: str) -> str:
    return Path(os.path.normpath(folder / path)).as_posix()


class PytestConfigs:
    """This finds the settings for each file below a root. It looks no higher than `top`."""

    def __init__(self, root: Path, top: Path) -> None:
        self._root, self._top = root, top
        self._chains: dict[str, tuple[PytestConfig, ...]] = {}
        self._by_folder: dict[Path, tuple[PytestConfig, ...]] = {}

    def of(self, path: str) -> PytestConfig:
        """The nearest settings file wins, as it does in `pytest PATH`."""
        return self.above(path)[0]

    def above(self, path: str) -> tuple[PytestConfig, ...]:
        """Any of these may be in force, depending on where pytest is started. The nearest comes first."""
        folder = path.rpartition("/")[0]
        if folder not in self._chains:
            self._chains[folder] = self._from(self._root / folder) or (PytestConfig(self._root),)
        return self._chains[folder]

    def _from(self, folder: Path) -> tuple[PytestConfig, ...]:
        if folder not in self._by_folder:
            own = read_config(folder)
            outer = () if folder in (self._top, folder.parent) else self._from(folder.parent)
            self._by_folder[folder] = (own, *outer) if own else outer
        return self._by_folder[folder]

    def is_current(self) -> bool:
        """The result says whether every file that was read still has the same settings."""
        fresh = PytestConfigs(self._root, self._top)
        return all(fresh._from(folder) == found for folder, found in self._by_folder.items())


def read_config(folder: Path) -> PytestConfig | None:
    for name in CONFIG_FILES:
        if os.path.isfile(f"{folder}/{name}") and (table := _read_table(folder / name)) is not None:
            return _parse(folder / name, table)
    return None


def _read_table(path: Path) -> Table | None:
    """A file that is named after pytest counts even when it is empty."""
    if path.name == "pyproject.toml":
        table = subtable(read_foreign_toml(path), "tool", "pytest") or {}
        native = {key: value for key, value in table.items() if key != "ini_options"}
        return native or subtable(table, "ini_options")
    if path.suffix == ".toml":
        return subtable(read_foreign_toml(path), "pytest") or {}
    found = read_ini(path, "tool:pytest" if path.suffix == ".cfg" else "pytest")
    return (found or {}) if "pytest" in path.name else found


def _parse(path: Path, table: Table) -> PytestConfig:
    options = {key: _words(value) for key, value in table.items()}
    added = _parse_addopts(options.get("addopts", ()))
    for override in added["override_ini"]:
        key, _, value = override.partition("=")
        options[key] = _words(value)
    return PytestConfig(
        path.parent,
        path,
        options,
        ignore=tuple(_absolute(path.parent, item) for item in added["ignore"]),
        ignore_glob=tuple(_absolute(path.parent, item) for item in added["ignore_glob"]),
        import_mode=["prepend", *added["import_mode"]][-1],
        doctest_modules=added["doctest_modules"],
        keywords=tuple(added["k"]),
        marks=tuple(added["m"]),
        deselect=tuple(added["deselect"]),
        plugins=tuple(name for name in added["p"] if not name.startswith("no:")),
        rewrites_asserts=added["assert"][-1:] != ["plain"],
    )


def _parse_addopts(words: tuple[str, ...]) -> dict[str, Any]:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    for flag in ("--ignore", "--ignore-glob", "--import-mode", "--deselect", "--assert", "-k", "-m", "-p"):
        parser.add_argument(flag, action="append", nargs="?", const="", default=[])
    parser.add_argument("--override-ini", "-o", action="append", nargs="?", const="", default=[])
    parser.add_argument("--doctest-modules", "--doctest-plus", "--xdoctest", nargs="?", const=True, default=False)
    found = vars(parser.parse_known_args(list(_unbundled(words)))[0])
    return {key: list(filter(None, value)) if isinstance(value, list) else bool(value) for key, value in found.items()}


def _unbundled(words: tuple[str, ...]) -> Iterator[str]:
    """The parser does not know pytest's switches, so it would not find the `-k` in `-vk`."""
    for word in words:
        bundle = re.fullmatch(r"-[vqxsl]+([kmpo].*)", word)
        yield f"-{bundle[1]}" if bundle else word


def _words(value: object) -> tuple[str, ...]:
    if isinstance(value, list):
        return tuple(map(str, value))
    try:
        return tuple(shlex.split(str(value)))
    except ValueError:
        return tuple(str(value).split())
