"""A cache folder holds entries of compressed JSON, so nothing in it can run, and a checksum shows any damage."""

import gzip
import json
import os
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, TypeVar

import codemods
from codemods.workspace.digest import digest_of

Content = TypeVar("Content")
MOST_ENTRIES = 200
MOST_BYTES = 50_000_000


class Entry:
    """An entry that is damaged, or that cannot be read or written, counts as missing."""

    def __init__(self, folder: Path, key: str) -> None:
        self._path, self._key = folder / f"{key}.json.gz", key

    def load(self, convert: Callable[[Any], Content]) -> Content | None:
        try:
            data = json.loads(gzip.decompress(self._path.read_bytes()))
            content = convert(data["content"]) if data["key"] == self._key else None
        except (OSError, EOFError, zlib.error, ValueError, LookupError, TypeError, RecursionError):
            return None
        with suppress(OSError):
            os.utime(self._path)  # The entries that were used last are the last to go.
        return content

    def store(self, content: object) -> None:
        """Another run sees the whole entry or none of it."""
        text = json.dumps({"key": self._key, "content": content}, default=vars, ensure_ascii=False)
        folder = self._path.parent
        with suppress(OSError), ExitStack() as cleanup:
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            # A CI system may need the folder inside the project, where neither git nor we must take it for a part.
            if not (ignore_file := folder / ".gitignore").exists():
                ignore_file.write_text("*\n")
            with tempfile.NamedTemporaryFile(dir=folder, suffix=".json.gz", delete=False) as file:
                cleanup.callback(Path(file.name).unlink, missing_ok=True)
                file.write(gzip.compress(text.encode("utf-8", "surrogatepass"), 1))
            os.replace(file.name, self._path)
            _evict(folder)


class Cache:
    """No other installation shares an entry with this one."""

    def __init__(self) -> None:
        if not (base := os.environ.get("CODEMODS_CACHE_DIR")):
            from platformdirs import user_cache_dir

            base = user_cache_dir("codemods", appauthor=False)
        self._base, self._installation = Path(base), digest_of(_installation())

    def entry(self, folder: str, *inputs: object) -> Entry:
        return Entry(self._base / folder, digest_of([self._installation, *inputs]))


def _installation() -> Iterator[object]:
    """This yields the Python version, our own code, and the names and versions of the installed packages."""
    yield sys.version, sys.get_int_max_str_digits()  # The parser refuses longer numbers.
    for path in sorted(Path(codemods.__file__).parent.rglob("*.py")):
        yield path.read_bytes()
    for folder in sys.path:
        with suppress(OSError):
            yield from sorted(name for name in os.listdir(folder) if name.endswith((".dist-info", ".egg-info")))


def _evict(folder: Path) -> None:
    entries = []
    for path in folder.glob("*.json.gz"):
        with suppress(FileNotFoundError):  # Another run may have removed it.
            status = path.stat()
            entries.append((status.st_mtime_ns, status.st_size, path))
    total = 0
    for number, (_, size, path) in enumerate(sorted(entries, reverse=True), 1):
        total += size
        if number > MOST_ENTRIES or total > MOST_BYTES:
            path.unlink(missing_ok=True)
