"""This module finds a test's name outside its code: in CI settings, lists of known failures, and names of files."""

import re
from functools import lru_cache

from codemods.index.files import Files, stem_of
from codemods.index.module import Class, Function, Module
from codemods.workspace.snapshot import Workspace

_PROSE = (".md", ".rst", ".txt")
_SELECTION = re.compile(rb"""-k[ =]+(?:"([^"\n]+)"|'([^'\n]+)'|(\w+))""")


class References:
    def __init__(self, files: Files) -> None:
        self._files, self._workspace = files, files.snapshot.workspace
        self._holders: dict[str, dict[bytes, list[tuple[str, bytes]]]] = {}

    def naming(self, test: Function | Class) -> list[str]:
        """These files name the test or class, along with its module or class, or as a `-k` selection."""
        context = [stem_of(test.module.path), "-k", *([test.owner.name] if test.owner else [])]
        found = self._holders_like(test.name).get(test.name.encode(), [])
        is_telling = test.name.count("_") > 1
        return [path for path, data in found if is_telling or any(word.encode() in data for word in context)]

    def _holders_like(self, name: str) -> dict[bytes, list[tuple[str, bytes]]]:
        """One search serves all names that begin alike, and nearly all begin with `test`."""
        start = name[:4]
        if start not in self._holders:
            holders = self._holders[start] = {}
            word = re.escape(start.encode()) + rb"\w*"
            texts = [(path, data, word) for path, data in self._workspace.other_texts()]
            texts += [(path, self._files.data(path), rb"::(%s)" % word) for path in sorted(self._files.snapshot.paths)]
            for path, data, pattern in texts:
                for found in set(re.findall(pattern, data)):
                    holders.setdefault(found, []).append((path, data))
        return self._holders[start]

    def named_after(self, test: Function | Class) -> str | None:
        """The result is a file that bears the name, as a snapshot, a cassette or a golden file does."""
        if test.name == stem_of(test.module.path):
            return None
        folder = test.module.path.rpartition("/")[0]
        paths = _paths_by_word(self._workspace).get(test.name, ())
        return next((path for path in paths if path.startswith(folder) or stem_of(test.module.path) in path), None)

    def running_as_script(self, module: Module) -> str | None:
        """The result is a CI job or a script that hands the file to Python, or to something that wants a script."""
        name = re.escape(module.path.rpartition("/")[2].encode("utf-8", "replace"))
        pattern = re.compile(rb"(python[\d.]*|script[\w-]*[:=]) *[\"']?(\S*/)?%s\b" % name)
        scripts = (item for item in self._workspace.other_texts() if not item[0].endswith(_PROSE))
        return next((path for path, data in scripts if b".py" in data and pattern.search(data)), None)

    @property
    def selections(self) -> list[tuple[str, str]]:
        """Each `-k` expression that a script or a CI job gives to a test runner comes with its file."""
        return _selections(self._workspace)


# No change edits a file that is not Python, so these serve every snapshot of a workspace.
@lru_cache(maxsize=1)
def _paths_by_word(workspace: Workspace) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for path in workspace.other_paths():
        for word in set(re.findall(r"\w*[tT]est\w+", path)):
            for name in {word, re.sub(r"_(\d+|expected|output|golden)$", "", word)}:
                found.setdefault(name, []).append(path)
    return found


@lru_cache(maxsize=1)
def _selections(workspace: Workspace) -> list[tuple[str, str]]:
    found = []
    for path, data in workspace.other_texts():
        if not path.endswith(_PROSE) and _SELECTION.search(joined := data.replace(b"\\\n", b" ")):
            commands = (line for line in joined.splitlines() if b"test" in line)
            hits = (hit for command in commands for hit in _SELECTION.findall(command))
            found += [(path, b"".join(hit).decode("utf-8", "replace")) for hit in hits]
    return list(dict.fromkeys(found))
