"""This module finds the file that an import names, and the name of a file."""

import posixpath
import sys
from collections.abc import Iterator

from codemods.index.known import FRAMEWORKS
from codemods.workspace.snapshot import Snapshot


def folders_above(path: str) -> Iterator[str]:
    """The innermost folder comes first, and the root, which is the empty string, last."""
    while path:
        path = path.rpartition("/")[0]
        yield path


class Locator:
    """A location is a `.py` file, or the folder of a namespace package."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._paths = snapshot.paths
        self._folders = {folder for path in self._paths for folder in folders_above(path)}
        self._root_name = snapshot.workspace.root.name
        self._workspace = snapshot.workspace
        self._top_packages: dict[str, list[str]] = {}
        for folder in self._folders:
            if folder and self.is_package(folder) and not self.is_package(posixpath.dirname(folder)):
                self._top_packages.setdefault(posixpath.basename(folder), []).append(folder)
        self._found: dict[tuple[str, str, int], str | None] = {}

    def is_package(self, folder: str) -> bool:
        return posixpath.join(folder, "__init__.py") in self._paths

    def import_root(self, path: str) -> str:
        """The result is the first folder above the file that is no package, which pytest puts on `sys.path`."""
        return next((folder for folder in folders_above(path) if not self.is_package(folder)), "")

    def module_name(self, path: str) -> str:
        """The name starts at the outermost package, or is the file's own name where there is none."""
        name = path[len(self.import_root(path)) :].lstrip("/")
        return name.removesuffix(".py").removesuffix("/__init__").replace("/", ".")

    def at(self, stem: str) -> str | None:
        for path in (f"{stem}/__init__.py" if stem else "__init__.py", f"{stem}.py"):
            if path in self._paths:
                return path
        return stem if stem in self._folders else None

    def find(self, importer: str, module: str, level: int = 0) -> str | None:
        key = (importer.rpartition("/")[0], module, level)
        if key not in self._found:
            self._found[key] = self._find(importer, module.split(".") if module else [], level)
        return self._found[key]

    def find_member(self, importer: str, module: str, level: int, member: str | None) -> str | None:
        """`from package import name` leads to a module of that name, if there is one."""
        location = self.find(importer, module, level)
        if location is None or not member:
            return location
        if location.endswith(".py") and not location.endswith("__init__.py"):
            return location
        folder = location.removesuffix("__init__.py").rstrip("/")
        return self.at(f"{folder}/{member}" if folder else member) or location

    def _pythonpath(self, importer: str) -> list[str]:
        root = self._workspace.absolute("") or "/"
        folders = (path for config in self._workspace.pytest.above(importer) for path in config.pythonpath)
        return ["" if path == root else posixpath.relpath(path, root) for path in folders]

    def _find(self, importer: str, parts: list[str], level: int) -> str | None:
        above = list(folders_above(importer))
        if level:
            return self.at("/".join(filter(None, [above[level - 1], *parts]))) if level <= len(above) else None
        if parts[0] in sys.stdlib_module_names or parts[0] in FRAMEWORKS:
            return None
        folders = [
            *(folder for folder in above if not self.is_package(folder)),
            *self._pythonpath(importer),
            "src",
            "lib",
        ]
        stems = [posixpath.join(folder, *parts) for folder in folders]
        if len(packages := self._top_packages.get(parts[0], [])) == 1:
            stems.append(posixpath.join(packages[0], *parts[1:]))
        if parts[0] == self._root_name:
            stems.append("/".join(parts[1:]))
        if self.is_package(""):  # `python -m unittest` puts the current folder on the path regardless.
            stems.append("/".join(parts))
        found = [location for stem in stems if (location := self.at(stem)) is not None]
        return next((location for location in found if location.endswith(".py")), found[0] if found else None)
