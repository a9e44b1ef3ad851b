"""Run Ruff's formatter, on a piece of code or on many files at once."""

import subprocess
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from codemods.edits.errors import EditError
from codemods.model import CodemodsError
from codemods.workspace.source import SourceFile
from codemods.workspace.style import Style


class Rewrite(NamedTuple):
    old: SourceFile
    new: SourceFile
    style: Style


def format_code(code: str, width: int, indent: str) -> str:
    return _run(width, indent, "-", code.encode("utf-8", "replace")).decode()


def keep_formatted(rewrites: Sequence[Rewrite]) -> dict[str, SourceFile]:
    """Moved code may fit its lines differently. Each file that was formatted is formatted again."""
    batches: dict[tuple[int, str], list[Rewrite]] = {}
    for item in rewrites:
        if item.old.data and item.old.data == item.old.text.encode("utf-8", "replace"):
            batches.setdefault((min(item.style.line_length, 320), item.style.indent), []).append(item)
    kept = {}
    for (width, indent), batch in batches.items():
        texts = [source.text.replace("\r\n", "\n") for item in batch for source in (item.old, item.new)]
        results = _format_all(texts, width, indent)
        for item, old, new in zip(batch, results[::2], results[1::2], strict=True):
            newline = item.old.newline(1)
            if old is not None and new is not None and old.replace("\n", newline) == item.old.text:
                kept[item.new.path] = SourceFile(item.new.path, new.replace("\n", newline).encode())
    return kept


def _format_all(texts: Sequence[str], width: int, indent: str) -> list[str | None]:
    """None for each that Ruff cannot read."""
    try:
        with tempfile.TemporaryDirectory(prefix="codemods-") as folder:
            paths = [Path(folder, f"{number}.py") for number in range(len(texts))]
            for path, text in zip(paths, texts, strict=True):
                path.write_bytes(text.encode("utf-8", "replace"))
            _run(width, indent, folder)
            return [path.read_bytes().decode() for path in paths]
    except EditError:
        half = len(texts) // 2
        return _format_all(texts[:half], width, indent) + _format_all(texts[half:], width, indent) if half else [None]
    except OSError as error:
        raise CodemodsError(f"cannot write the temporary files that Ruff lays out: {error}") from None


@cache
def _ruff() -> str:
    from ruff.__main__ import find_ruff_bin  # type: ignore[import-untyped]

    return str(find_ruff_bin())


def _run(width: int, indent: str, target: str, code: bytes = b"") -> bytes:
    options = [
        "exclude=[]",
        'format.quote-style="preserve"',
        'format.line-ending="lf"',
        'format.indent-style="tab"' if "\t" in indent else f"indent-width={min(len(indent), 16)}",
    ]
    try:
        command = [_ruff(), "format", "--isolated", "--no-cache", "--no-respect-gitignore", "--target-version=py38"]
        command += [f"--line-length={width}", *(f"--config={option}" for option in options), target]
        # In a session of its own, or Ctrl-C would end it and so drop a change that `review` is about to write.
        done = subprocess.run(command, input=code, capture_output=True, check=False, start_new_session=True)
    except OSError as error:
        raise CodemodsError(f"cannot run Ruff, which lays out new code: {error}") from None
    if done.returncode:
        raise EditError(f"the new code could not be laid out: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout
