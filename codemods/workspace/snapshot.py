"""A snapshot holds the project's files at one moment, with any planned edits laid over those on disk."""

import contextlib
import copy
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from codemods.model import CodemodsError
from codemods.workspace.discovery import find_root, walk
from codemods.workspace.ignore_rules import Matcher, compile_patterns, git_top_level, is_ignored
from codemods.workspace.pytest_config import PytestConfigs
from codemods.workspace.settings import Settings, load_settings
from codemods.workspace.source import MAX_BYTES, SourceFile, UnreadableError
from codemods.workspace.style import Styles

_NOT_A_LIST_OF_TESTS = re.compile(r"\.(py[ci]?|ipynb|svg|po|html|js|css|c|cc|cpp|h|cu)$|^(CHANGE|NEWS|HISTORY)")


class Workspace:
    """This knows the root, its settings, and which of its files the user asked to rewrite.

    All that it reads must be part of `workspace_digest`, or the cache would give an old answer.
    """

    def __init__(self, paths: Sequence[Path] = ()) -> None:
        self.paths = paths = paths or [Path()]
        self.targets = targets = [_existing(path) for path in paths]
        # A link to a file belongs to the project that holds the link, wherever it leads.
        self.root = find_root(targets[0] if targets[0].is_dir() else _existing(paths[0].parent))
        self._base = self.root.as_posix().rstrip("/")
        self.settings: Settings = load_settings(self.root)
        self.pytest = PytestConfigs(self.root, git_top_level(self.root) or self.root)
        self.styles = Styles(self.root)
        for target in targets:
            if not target.is_relative_to(self.root):
                raise CodemodsError(f"{target} is outside the root, {self.root}. Run once for each project.")
        relative = {target: target.relative_to(self.root).as_posix() for target in targets}
        self.named_files = tuple(name for target, name in relative.items() if not target.is_dir())
        self._folders = tuple("" if name == "." else f"{name}/" for target, name in relative.items() if target.is_dir())
        for name in self.named_files:
            if not name.endswith(".py") or not (self.root / name).is_file():
                raise CodemodsError(f"{name} is not a Python file")
        self.python_files = self._find_python_files()
        self._is_excluded = self._compile_exclusions()
        self._contents: dict[str, bytes] = {}
        self._other_paths: list[str] | None = None
        self._other_texts: list[tuple[str, bytes]] | None = None

    def _find_python_files(self) -> frozenset[str]:
        self._links: list[str] = []
        return frozenset([*walk(self.root, lambda name: name.endswith(".py"), links=self._links), *self.named_files])

    @cached_property
    def links(self) -> dict[str, str]:
        """Each symbolic link that leads to a folder or a Python file below the root has its target here."""
        targets = {link: Path(os.path.realpath(self.root / link)) for link in sorted(self._links)}
        return {
            link: target.relative_to(self.root).as_posix()
            for link, target in targets.items()
            if self.root in target.parents and (link.endswith(".py") or target.is_dir())
        }

    def reread(self) -> "Workspace":
        """The result is this same workspace, unless its settings or its Python files have changed on disk."""
        fresh = copy.copy(self)
        vars(fresh).pop("links", None)
        fresh.settings = load_settings(self.root)
        fresh.pytest = PytestConfigs(self.root, git_top_level(self.root) or self.root)
        fresh._is_excluded = fresh._compile_exclusions()
        fresh.python_files = fresh._find_python_files()
        fresh._contents, fresh._other_paths, fresh._other_texts = {}, None, None
        with contextlib.suppress(UnreadableError):
            is_alike = (fresh.settings, fresh.python_files) == (self.settings, self.python_files)
            is_alike = is_alike and self.pytest.is_current()
            if is_alike and all(fresh.read(path) == data for path, data in self._contents.items()):
                return self
        return fresh

    def _compile_exclusions(self) -> Matcher:
        try:
            return compile_patterns(self.settings.exclude) if self.settings.exclude else lambda path: None
        except ValueError as error:
            raise CodemodsError(f"[tool.codemods] exclude: {error}") from None

    @property
    def prefix(self) -> str:
        """This path leads from the git top level to the root."""
        return "".join(f"{part}/" for part in self.root.relative_to(git_top_level(self.root) or self.root).parts)

    def absolute(self, path: str) -> str:
        return f"{self._base}/{path}".removesuffix("/")

    def is_excluded(self, path: str) -> bool:
        return bool(self._is_excluded(path))

    def is_ignored(self, path: str) -> bool:
        """The result says whether git would overlook a new file at that path."""
        return is_ignored(self.root, path)

    def taken_names(self, folder: str) -> set[str]:
        """A new module in that folder cannot have one of these names. What git ignores counts too."""
        try:
            names = {name.removesuffix(".py") for name in os.listdir(self.root / folder)}
        except OSError:
            return set()
        # Some file systems ignore case. The bytecode folder comes and goes, and no module is named after it.
        return {name.lower() for name in names if name.isidentifier()} - {"__pycache__"}

    def may_rewrite(self, path: str) -> bool:
        return (path in self.named_files or path.startswith(self._folders)) and not self.is_excluded(path)

    def other_paths(self) -> list[str]:
        """The result holds the files that are not Python, those in `.github` and its like included."""
        if self._other_paths is None:
            self._other_paths = sorted(walk(self.root, lambda name: not name.endswith((".py", ".pyc")), hidden=True))
        return self._other_paths

    def other_texts(self) -> list[tuple[str, bytes]]:
        """The result holds the small text files that are not Python, also those in `.github` and its like."""
        if self._other_texts is None:
            self._other_texts = []
            for path in self.other_paths():
                if _NOT_A_LIST_OF_TESTS.search(path.rpartition("/")[2]):
                    continue
                with contextlib.suppress(OSError), open(self.root / path, "rb") as file:
                    head = file.read(1024)
                    if b"\0" not in head and len(data := head + file.read(MAX_BYTES // 5)) < MAX_BYTES // 5:
                        self._other_texts.append((path, data))
        return self._other_texts

    def read(self, path: str) -> bytes:
        """The result is the file as it was first read, so that a whole run sees one state."""
        if path not in self._contents:
            try:
                with open(self.absolute(path), "rb") as file:
                    size = os.fstat(file.fileno()).st_size
                    self._contents[path] = file.read() if size <= MAX_BYTES else file.read(MAX_BYTES + 1)
            except OSError as error:
                raise UnreadableError(f"cannot be read: {error.strerror}") from None
        return self._contents[path]


def _existing(path: Path) -> Path:
    try:
        return path.resolve(strict=True)
    except (OSError, RuntimeError) as error:
        raise CodemodsError(f"{path}: {getattr(error, 'strerror', None) or error}") from None


@dataclass(frozen=True)
class FileEdit:
    path: str
    before: bytes | None  # This is None for a new file.
    after: bytes


@dataclass(frozen=True, eq=False)
class Snapshot:
    workspace: Workspace
    overlay: Mapping[str, bytes] = field(default_factory=dict)

    @cached_property
    def paths(self) -> frozenset[str]:
        return self.workspace.python_files.union(self.overlay)

    def read(self, path: str) -> bytes:
        return self.overlay[path] if path in self.overlay else self.workspace.read(path)

    def source(self, path: str) -> SourceFile:
        return SourceFile(path, self.read(path))

    def with_files(self, files: Mapping[str, bytes]) -> "Snapshot":
        return Snapshot(self.workspace, {**self.overlay, **files})

    def edits_since(self, earlier: "Snapshot") -> list[FileEdit]:
        edits = (
            FileEdit(path, earlier.read(path) if path in earlier.paths else None, data)
            for path, data in sorted(self.overlay.items())
        )
        return [edit for edit in edits if edit.before != edit.after]
