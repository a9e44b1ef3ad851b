"""This module lays out code with our own Ruff or Black, under the project's settings."""

import re
import subprocess
import tempfile
import warnings
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from codemods.edits.errors import EditError
from codemods.model import CodemodsError
from codemods.workspace.source import SourceFile
from codemods.workspace.style import Formatter, Style

WIDEST = 320  # Ruff takes no longer line length.
_COMMA_ROUNDS = 2
_NEWEST_PYTHON = 13
# From these versions on, Ruff no longer wraps assertions as Black does, and Black hugs strings of several lines.
_RUFF_2025, _BLACK_2026 = (0, 9), (26, 0)


class Rewrite(NamedTuple):
    old: SourceFile
    new: SourceFile
    style: Style


class Options(NamedTuple):
    width: int
    indent: str
    formatter: Formatter


def is_like_black(formatter: Formatter) -> bool:
    return formatter.name == "black" or (formatter.name == "ruff" and (formatter.version or _RUFF_2025) < _RUFF_2025)


def suits_black(code: str, options: Options) -> bool:
    """The result says whether our Black comes closer than our Ruff to what the project's formatter would write."""
    formatter = options.formatter
    if not is_like_black(formatter) or options.indent != "    " or formatter.demands_trailing_comma:
        return False
    if formatter.name == "ruff":
        return formatter.quote != "'" and bool(re.search(r"""\bassert\b|["']\s+[rbf]*["']""", code))
    return (formatter.version or _BLACK_2026) >= _BLACK_2026 or not re.search(
        r"""(\"\"\"|''').*\n""", code.partition("def ")[0]
    )


def format_with_black(code: str, options: Options) -> str | None:
    """The result is None if Black cannot read the code."""
    import black  # It is slow to import.

    formatter = options.formatter
    mode = black.Mode(
        target_versions={black.mode.TargetVersion[f"PY3{min(formatter.target, _NEWEST_PYTHON)}"]},
        line_length=options.width,
        string_normalization=formatter.quote == '"',
        magic_trailing_comma=formatter.magic_trailing_comma,
        preview=formatter.preview and formatter.name == "black",
    )
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return black.format_str(code.encode("utf-8", "replace").decode(), mode=mode)
    except (ValueError, RecursionError):
        return None


def format_with_ruff(code: str, options: Options) -> str:
    return _format(options, "-", code.encode("utf-8", "replace")).decode()


def is_plain_utf8(source: SourceFile) -> bool:
    return source.encoding == "utf-8" and source.data == source.text.encode("utf-8", "replace")


def keep_formatted(rewrites: Sequence[Rewrite]) -> dict[str, SourceFile]:
    """Each file that Ruff would not have changed is formatted again, as is a new file in a project with a formatter."""
    batches: dict[Options, list[Rewrite]] = {}
    for item in rewrites:
        if (item.old.data or item.style.formatter.name) and is_plain_utf8(item.old):
            options = Options(item.style.line_length, item.style.indent, item.style.formatter)
            batches.setdefault(options, []).append(item)
    kept = {}
    for options, batch in batches.items():
        texts = [source.text.replace("\r\n", "\n") for item in batch for source in (item.old, item.new)]
        results = _format_all(texts, options)
        for item, old, new in zip(batch, results[::2], results[1::2], strict=True):
            newline = item.old.newline(1)
            if old is not None and new is not None and old.replace("\n", newline) == item.old.text:
                kept[item.new.path] = SourceFile(item.new.path, new.replace("\n", newline).encode())
    return kept


def _format_all(texts: Sequence[str], options: Options) -> list[str | None]:
    """The result has None for each text that Ruff cannot read."""
    try:
        with tempfile.TemporaryDirectory(prefix="codemods-") as folder:
            paths = [Path(folder, f"{number}.py") for number in range(len(texts))]
            for path, text in zip(paths, texts, strict=True):
                path.write_bytes(text.encode("utf-8", "replace"))
            _format(options, folder)
            return [path.read_bytes().decode() for path in paths]
    except EditError:
        half = len(texts) // 2
        return _format_all(texts[:half], options) + _format_all(texts[half:], options) if half else [None]
    except OSError as error:
        raise CodemodsError(f"cannot write the temporary files that Ruff lays out: {error}") from None


def _format(options: Options, target: str, code: bytes = b"") -> bytes:
    formatter = options.formatter
    quote_style = {'"': "double", "'": "single"}.get(formatter.quote, "preserve")
    settings = [
        f"line-length={min(max(options.width, 1), WIDEST)}",
        f'target-version="py3{min(formatter.target, _NEWEST_PYTHON)}"',
        f'format.quote-style="{quote_style}"',
        'format.line-ending="lf"',
        f"format.skip-magic-trailing-comma={str(not formatter.magic_trailing_comma).lower()}",
        f"format.preview={str(formatter.preview and formatter.name == 'ruff').lower()}",
        'format.indent-style="tab"' if "\t" in options.indent else f"indent-width={min(len(options.indent), 16)}",
    ]
    code = run_ruff(["format", target], settings, code)
    # A new comma puts each item on a line of its own, which can leave an inner bracket without one.
    for _ in range(_COMMA_ROUNDS if formatter.demands_trailing_comma else 0):
        code = run_ruff(["check", "--fix-only", "--quiet", "--select=COM812", target], settings, code)
        code = run_ruff(["format", target], settings, code)
    return code


@cache
def _ruff() -> str:
    from ruff.__main__ import find_ruff_bin  # type: ignore[import-untyped]

    return str(find_ruff_bin())


def run_ruff(arguments: list[str], settings: list[str], code: bytes, folder: Path | None = None) -> bytes:
    """Ruff reads no settings file. Paths in the settings start at `folder`."""
    own = [
        "--isolated",
        "--no-cache",
        "--no-respect-gitignore",
        *(f"--config={item}" for item in ["exclude=[]", *settings]),
    ]
    try:
        # It gets a session of its own, or Ctrl-C would end it and so drop a change that `review` is about to write.
        done = subprocess.run(
            [_ruff(), *arguments, *own],
            input=code,
            capture_output=True,
            check=False,
            cwd=folder,
            start_new_session=True,
        )
    except OSError as error:
        raise CodemodsError(f"cannot run Ruff, which lays out new code: {error}") from None
    if done.returncode:
        raise EditError(f"the new code could not be laid out: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout
