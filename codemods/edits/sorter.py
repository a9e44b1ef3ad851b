"""This module sorts a file's imports again with our own isort or Ruff, under the project's settings."""

import warnings
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from codemods.edits.errors import EditError
from codemods.edits.formatter import is_plain_utf8, run_ruff
from codemods.workspace.import_style import Sorter
from codemods.workspace.source import SourceFile

if TYPE_CHECKING:
    import isort


def keep_sorted(old: SourceFile, new: SourceFile, sorter: Sorter, root: Path, created: list[str]) -> SourceFile:
    """A file that was not sorted is left as it is. `created` holds the files that are not on disk yet."""
    if not is_plain_utf8(old):
        return new
    # Both sorters look on disk to tell the project's own modules from a library's.
    paths = (root / path for path in created)
    own = tuple(path.stem for path in paths if path.parent in (sorter.folder, sorter.folder / "src"))
    newline, path = old.newline(1), root / old.path
    before, after = (source.text.replace("\r\n", "\n") for source in (old, new))
    sort = _with_ruff if sorter.name == "ruff" else _with_isort
    result = sort(after, path, sorter, own)
    if result is None or result == after or (before and sort(before, path, sorter, own) != before):
        return new
    is_uniform = after.replace("\n", newline) == new.text
    return SourceFile(new.path, result.replace("\n", newline).encode()) if is_uniform else new


def _with_ruff(text: str, path: Path, sorter: Sorter, own: tuple[str, ...]) -> str | None:
    options = dict(sorter.options)
    if own:
        listed = options.get("lint.isort.known-first-party", "[]").strip("[]")
        options["lint.isort.known-first-party"] = "[" + "".join(f'"{name}", ' for name in own) + f"{listed}]"
    arguments = ["check", "--select=I001,I002", "--fix-only", "--quiet", f"--stdin-filename={path}", "-"]
    try:
        settings = [f"{key}={value}" for key, value in options.items()]
        return run_ruff(arguments, settings, text.encode("utf-8", "replace"), sorter.folder).decode()
    except EditError:  # Our Ruff does not know one of the settings.
        return None


def _with_isort(text: str, path: Path, sorter: Sorter, own: tuple[str, ...]) -> str | None:
    import isort  # It is slow to import.

    config = _isort_config(sorter, own)
    try:
        return isort.code(text, config=config, extension="py") if config else None
    except isort.exceptions.ISortError:  # The file says `isort: skip_file`, or the sections do not add up.
        return None


@cache
def _isort_config(sorter: Sorter, own: tuple[str, ...]) -> "isort.Config | None":
    import isort

    options = dict(sorter.options)
    profile = options.get("profile", "")
    if profile and profile not in isort.profiles.profiles:  # It would come from a plugin.
        return None
    given: dict[str, object] = {"quiet": True, "verbose": False, "directory": str(sorter.folder)}
    given |= {"profile": profile} if profile else {}
    given |= {"line_length": int(length)} if (length := options.get("line-length", "")).isdecimal() else {}
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            config = isort.Config(settings_file=str(sorter.file or ""), **given)  # type: ignore[arg-type]
            first_party = config.known_first_party | set(own)
            return isort.Config(config=config, known_first_party=first_party) if own else config
    except (isort.exceptions.ISortError, ValueError, TypeError, AttributeError):  # They are isort's to report.
        return None
