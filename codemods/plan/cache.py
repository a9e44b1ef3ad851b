"""The cache keeps the result of `check` under a digest of all that the result depends on.

An entry is compressed JSON, so nothing in it can run, and its checksum shows any damage. A hit imports no analysis.
"""

import gzip
import json
import os
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import codemods
from codemods.model import Change, Decline, Description, Effect, Problem, Report, Safety
from codemods.workspace.digest import digest_of, workspace_digest
from codemods.workspace.snapshot import Workspace

MOST_ENTRIES = 200
MOST_BYTES = 50_000_000


@dataclass(frozen=True)
class CheckResult:
    """This is all that `check` prints."""

    report: Report
    outside_testpaths: list[str]
    closing_lines: list[str]


def cached(workspace: Workspace, options: object, work: Callable[[], CheckResult]) -> CheckResult:
    """The result is that of `work`, which is spared if it ran before on the same files with the same options."""
    digest = workspace_digest(workspace)
    key = digest_of([digest, options, *_installation()])
    entry = _folder() / f"{key}.json.gz"
    if result := _load(entry, key):
        return result
    result = work()
    # A worker process may have read the disk for itself, and so have seen an edit that was made during the run.
    if workspace_digest(Workspace(workspace.paths)) == digest:
        with suppress(OSError):
            _store(entry, key, result)
            _evict(entry.parent)
    return result


def _folder() -> Path:
    if not (base := os.environ.get("CODEMODS_CACHE_DIR")):
        from platformdirs import user_cache_dir

        base = user_cache_dir("codemods", appauthor=False)
    return Path(base, "check-results")


def _installation() -> Iterator[object]:
    """This yields the Python version, our own code, and the names and versions of the installed packages."""
    yield sys.version, sys.get_int_max_str_digits()  # The parser refuses longer numbers.
    for path in sorted(Path(codemods.__file__).parent.rglob("*.py")):
        yield path.read_bytes()
    for folder in sys.path:
        with suppress(OSError):
            yield from sorted(name for name in os.listdir(folder) if name.endswith((".dist-info", ".egg-info")))


def _load(entry: Path, key: str) -> CheckResult | None:
    try:
        data = json.loads(gzip.decompress(entry.read_bytes()))
        result = _result_from(data) if data["key"] == key else None
    except (OSError, EOFError, zlib.error, ValueError, LookupError, TypeError, RecursionError):
        return None
    with suppress(OSError):
        os.utime(entry)  # The entries that were used last are the last to go.
    return result


def _result_from(data: Any) -> CheckResult:
    report = data["report"]
    return CheckResult(
        Report(
            tuple(Description(**item) for item in report["transforms"]),
            [_change_from(item) for item in report["changes"]],
            [_change_from(item) for item in report["need_unsafe"]],
            [Decline(**item) for item in report["declined"]],
            [Problem(**item) for item in report["problems"]],
        ),
        data["outside_testpaths"],
        data["closing_lines"],
    )


def _change_from(data: Any) -> Change:
    fields: Any = {name: tuple(value) if isinstance(value, list) else value for name, value in dict(data).items()}
    return Change(**fields | {"safety": Safety(data["safety"]), "effect": Effect(data["effect"])})


def _store(entry: Path, key: str, result: CheckResult) -> None:
    """Another run sees the whole entry or none of it."""
    text = json.dumps({"key": key, **vars(result)}, default=vars, ensure_ascii=False)
    entry.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    # A CI system may need the folder inside the project, where neither git nor we must take it for the project's.
    if not (ignore_file := entry.parent / ".gitignore").exists():
        ignore_file.write_text("*\n")
    with tempfile.NamedTemporaryFile(dir=entry.parent, suffix=".json.gz", delete=False) as file:
        file.write(gzip.compress(text.encode("utf-8", "surrogatepass"), 1))
    os.replace(file.name, entry)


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
