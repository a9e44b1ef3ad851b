"""How the project lays out its code: from its tools' settings, else from the file itself."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from weakref import WeakKeyDictionary

from codemods.model import CodemodsError
from codemods.workspace.source import SourceFile
from codemods.workspace.tables import Table, read_ini, read_toml, subtable

_FORMATTER_DEFAULT = 88
_PEP_8 = 79
_STRING_OPENING = re.compile(r"""[(\[=,] ?[rbf]?(["'])(?!\1\1)""")
_BLOCK_OPENING = re.compile(r"^(?:class|def|async def) [^\r\n]*:[\r\n]+([ \t]+)\S", re.MULTILINE)


@dataclass(frozen=True)
class ImportStyle:
    order_by_type: bool = True  # CONSTANTS, Classes, functions; usort ignores case instead
    mixes_forms: bool = False  # `import a` and `from a import b` sorted as one list
    single_line: bool = False
    lines_after: int | None = None
    first_party: tuple[str, ...] = ()
    detects_first_party: bool = True
    combines_aliases: bool = False  # `from a import b, c as d` on one line
    collapses: bool = False  # a trailing comma does not keep an import on several lines


@dataclass(frozen=True)
class Style:
    line_length: int = 0
    quote: str = ""
    indent: str = ""
    imports: ImportStyle = ImportStyle()
    has_formatter: bool = False


class Styles:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._by_folder: dict[Path, Style] = {}
        self._by_file: WeakKeyDictionary[SourceFile, Style] = WeakKeyDictionary()

    def of(self, source: SourceFile) -> Style:
        if source not in self._by_file:
            self._by_file[source] = self._work_out(source)
        return self._by_file[source]

    def _work_out(self, source: SourceFile) -> Style:
        style = self._configured((self._root / source.path).parent)
        openings = _STRING_OPENING.findall(source.text)
        habit = "'" if openings.count("'") > openings.count('"') else '"'
        block = _BLOCK_OPENING.search(source.text)
        # Single quotes show that no formatter is at work, so its default length says nothing.
        is_narrow = habit == "'" and sum(len(line) > _PEP_8 + 1 for line in source.lines) * 50 <= len(source.lines)
        return replace(
            style,
            line_length=style.line_length or (_PEP_8 if is_narrow else _FORMATTER_DEFAULT),
            quote=style.quote or habit,
            indent=block[1] if block else "    ",
        )

    def _configured(self, folder: Path) -> Style:
        if folder not in self._by_folder:
            is_top = folder == folder.parent or (folder / ".git").exists()
            self._by_folder[folder] = _read_style(folder, Style() if is_top else self._configured(folder.parent))
        return self._by_folder[folder]


def _toml(path: Path) -> Table:
    try:
        return read_toml(path)
    except CodemodsError:  # another tool's to report
        return {}


def _number(*values: object) -> int | None:
    return next((int(str(value)) for value in values if str(value).isdecimal()), None)


def _read_style(folder: Path, outer: Style) -> Style:
    tools = subtable(_toml(folder / "pyproject.toml"), "tool") or {}
    ruff = _toml(folder / ".ruff.toml") or _toml(folder / "ruff.toml") or subtable(tools, "ruff") or {}
    black = subtable(tools, "black") or {}
    try:
        hooks = (folder / ".pre-commit-config.yaml").read_text(encoding="utf-8", errors="replace")
    except OSError:
        hooks = ""
    uses_usort = "usort" in tools or "ufmt" in tools or bool(re.search(r"id: *(usort|ufmt)", hooks))
    uses_black = "black" in tools or uses_usort or bool(re.search(r"id: *black", hooks))
    flake8 = [read_ini(folder / name, "flake8") or {} for name in (".flake8", "setup.cfg", "tox.ini")]
    line_length = _number(
        black.get("line-length"),
        black.get("line_length"),
        ruff.get("line-length"),
        _FORMATTER_DEFAULT if uses_black or re.search(r"id: *ruff-format", hooks) else None,
        *(table.get(key) for table in flake8 for key in ("max-line-length", "max_line_length")),
    )
    quote_style = str((subtable(ruff, "format") or {}).get("quote-style"))
    isort = (
        subtable(ruff, "lint", "isort")
        or subtable(ruff, "isort")
        or subtable(tools, "isort")
        or read_ini(folder / ".isort.cfg", "settings")
        or read_ini(folder / "setup.cfg", "isort")
    )
    imports = _import_style(isort) if isort else outer.imports
    if "isort" in tools or re.search(r"id: *isort", hooks):
        imports = replace(imports, collapses=True)
    if uses_usort:
        detects = (subtable(tools, "usort") or {}).get("first_party_detection") is not False
        imports = ImportStyle(False, detects_first_party=detects, combines_aliases=True, collapses=True)
    return Style(
        line_length=line_length or outer.line_length,
        quote={"single": "'", "double": '"'}.get(quote_style, outer.quote),
        imports=imports,
        has_formatter=outer.has_formatter or uses_black or "format" in ruff or "ruff-format" in hooks,
    )


def _import_style(table: Table) -> ImportStyle:
    options = {key.replace("-", "_"): value for key, value in table.items()}

    def flag(key: str, default: bool) -> bool:
        return str(options.get(key, default)).lower() == "true"

    google = options.get("profile") == "google"
    return ImportStyle(
        order_by_type=flag("order_by_type", not google),
        mixes_forms=flag("force_sort_within_sections", google),
        single_line=flag("force_single_line", google),
        combines_aliases=flag("combine_as_imports", False),
        lines_after=_number(options.get("lines_after_imports")),
        first_party=tuple(re.findall(r"[\w.]+", str(options.get("known_first_party", "")))),
    )
