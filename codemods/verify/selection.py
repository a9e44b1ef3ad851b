"""The edited files decide which tests run: their own, and those of whatever depends on them."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from codemods.index.files import stem_of
from codemods.index.project import Project

# `pytest_plugins`, `import_module` and `mock.patch` name a module in a string.
_DOTTED_STRING = re.compile(rb"""["']([\w.]+)["']""")


@dataclass(frozen=True)
class Selection:
    modules: frozenset[str] = frozenset()
    folders: frozenset[str] = frozenset()  # Each ends in a slash, but for the root, which is empty.

    def __contains__(self, path: str) -> bool:
        return path in self.modules or path.startswith(tuple(self.folders))

    def covers(self, other: "Selection") -> bool:
        return all(path in self for path in other.modules | other.folders)


def union(selections: Iterable[Selection]) -> Selection:
    parts = set(selections)
    return Selection(
        frozenset().union(*(part.modules for part in parts)), frozenset().union(*(part.folders for part in parts))
    )


def _folder_of(path: str) -> str:
    return path.removesuffix(posixpath.basename(path))


class Dependents:
    """This looks at both sides, since an edit may add or remove an import."""

    def __init__(self, projects: Sequence[Project]) -> None:
        self._projects = projects
        self._found: dict[str, Selection] = {}
        self._naming: dict[str, set[str]] = {}
        for module in {module for project in projects for module in project.suite.test_code}:
            for dotted in set(_DOTTED_STRING.findall(module.source.data)):
                # A single word is mostly just a word, except in a conftest file.
                if b"." in dotted or stem_of(module.path) == "conftest" or b"import_" in module.source.data:
                    for word in dotted.decode().split("."):
                        self._naming.setdefault(word, set()).add(module.path)

    def of(self, path: str) -> Selection:
        if path not in self._found:
            self._found[path] = self._of_module(path) if path.endswith(".py") else self._of_other_file(path)
        return self._found[path]

    def _of_other_file(self, path: str) -> Selection:
        """Any test of a test folder may read the data in it. Settings hold for all below them."""
        folders = self._projects[0].files.test_folders_of(path)
        return Selection(folders=frozenset([posixpath.join(min(folders), "") if folders else _folder_of(path)]))

    def _of_module(self, edited: str) -> Selection:
        paths, folders = [edited], set()
        seen = set(paths)
        for path in paths:
            users = set(self._users_of(path))
            if posixpath.basename(path) in ("conftest.py", "__init__.py"):
                folders.add(_folder_of(path))
            elif path == edited and not users and not self._projects[0].files.is_collected(path):
                folders.add("")  # It may be a plugin, or be loaded in a way that we cannot see.
            paths += users - seen
            seen |= users
        return Selection(frozenset(seen), frozenset(folders))

    def _users_of(self, path: str) -> Iterator[str]:
        for project in self._projects:
            if module := project.files.module_at(path):
                yield from (other.path for other in project.files.importers(module))
                yield from (other.path for other in project.files.outside_importers(module))
        if stem_of(path) != "conftest":
            yield from self._naming.get(stem_of(path), set()) - {path}
