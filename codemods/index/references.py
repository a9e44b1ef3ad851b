"""Test names in files that are not code: CI configuration, scripts and lists of known failures."""

import re
from functools import cached_property

from codemods.index.files import Files, stem_of
from codemods.index.module import Function


class References:
    def __init__(self, files: Files) -> None:
        self._files = files

    @cached_property
    def _holders(self) -> dict[bytes, list[tuple[str, bytes]]]:
        workspace = self._files.snapshot.workspace
        prefixes = {b"test", *(re.split(r"[*?[]", p)[0].encode() for p in workspace.settings.pytest.python_functions)}
        word = rb"(?:%s)\w+" % b"|".join(map(re.escape, prefixes))
        holders: dict[bytes, list[tuple[str, bytes]]] = {}
        texts = [(path, data, word) for path, data in workspace.other_texts()]
        texts += [(path, self._files.data(path), rb"::(%s)" % word) for path in sorted(self._files.snapshot.paths)]
        for path, data, pattern in texts:
            for name in set(re.findall(pattern, data)):
                holders.setdefault(name, []).append((path, data))
        return holders

    def naming(self, test: Function) -> list[str]:
        """The files that name the test, along with its module or class, or as a `-k` selection."""
        context = [stem_of(test.module.path), "-k", *([test.owner.name] if test.owner else [])]
        found = self._holders.get(test.name.encode(), [])
        is_telling = test.name.count("_") > 1
        return [path for path, data in found if is_telling or any(word.encode() in data for word in context)]
