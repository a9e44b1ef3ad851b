"""This module says how the project lays out its code, from its tools' settings or else from the file itself."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from weakref import WeakKeyDictionary

from codemods.workspace.import_style import ImportStyle, read_import_style
from codemods.workspace.source import SourceFile
from codemods.workspace.tables import Table, number_in, read_ini, subtable
from codemods.workspace.tools import Tools, may_set_up_tools

_FORMATTER_DEFAULT = 88
_PEP_8 = 79
_OLDEST_PYTHON = 8
_STRING_OPENING = re.compile(r"""[(\[=,] ?[rbf]?(["'])(?!\1\1)""")
_BLOCK_OPENING = re.compile(r"^(?:class|def|async def) [^\r\n]*:[\r\n]+([ \t]+)\S", re.MULTILINE)
_FLAKE8_IGNORES = ("ignore", "extend-ignore", "extend_ignore")
_QUOTES = {"single": "'", "double": '"'}


@dataclass(frozen=True)
class Formatter:
    name: str = ""  # This is "black" or "ruff", and is empty where the project has none.
    version: tuple[int, int] | None = None  # The project pins this one.
    quote: str = ""  # The formatter turns other quotes into this one.
    magic_trailing_comma: bool = True
    demands_trailing_comma: bool = False  # A linter wants one before each closing bracket on a line of its own.
    preview: bool = False
    python: int | None = None  # This is the oldest minor version of Python 3 that the code must run on.

    @property
    def target(self) -> int:
        return max(self.python or _OLDEST_PYTHON, 7)


@dataclass(frozen=True)
class Style:
    line_length: int = 0
    quote: str = ""
    indent: str = ""
    imports: ImportStyle = field(default_factory=ImportStyle)
    formatter: Formatter = Formatter()
    oldest_python: int | None = None  # This is the minor version of Python 3 that `requires-python` starts at.
    tools: tuple[Tools, ...] = field(default=(), repr=False, compare=False)  # Each folder above may set up its own.

    @property
    def demands_full_coverage(self) -> bool:
        return any(tools.demands_full_coverage for tools in self.tools)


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
        style = self.of_folder((self._root / source.path).parent)
        openings = _STRING_OPENING.findall(source.text)
        habit = "'" if openings.count("'") > openings.count('"') else '"'
        block = _BLOCK_OPENING.search(source.text)
        # A file that is written against the formatter's quotes is not one that it formats.
        has_other_quotes = bool(openings) and habit != style.formatter.quote
        return replace(
            style,
            line_length=style.line_length or (_PEP_8 if _is_narrow(source, habit) else _FORMATTER_DEFAULT),
            quote=style.quote or habit,
            indent=block[1] if block else "    ",
            formatter=replace(style.formatter, quote="") if has_other_quotes else style.formatter,
        )

    def of_folder(self, folder: Path) -> Style:
        """The result is what the settings say, whatever the habits of a file are."""
        if folder not in self._by_folder:
            is_top = folder == folder.parent or (folder / ".git").exists()
            outer = Style() if is_top else self.of_folder(folder.parent)
            self._by_folder[folder] = _read_style(Tools(folder), outer) if may_set_up_tools(folder) else outer
        return self._by_folder[folder]


def _is_narrow(source: SourceFile, quote: str) -> bool:
    """The file keeps to PEP 8's line length, and not to a formatter's."""
    lengths = [len(line.rstrip()) for line in source.lines]
    too_long = sum(length > _PEP_8 for length in lengths)
    if quote == "'":  # Single quotes show that no formatter is at work, so a few long lines say nothing.
        return too_long * 50 <= len(lengths)
    return not too_long and sum(length > _PEP_8 - 8 for length in lengths) >= 5


def _read_style(tools: Tools, outer: Style) -> Style:
    black = _black_options(tools)
    is_ruff = tools.hook("ruff-format") or ("format" in tools.ruff and not tools.hook("black", "ufmt"))
    formatter, own_length = outer.formatter, None
    if black is not None and not is_ruff:
        formatter, own_length = _black(tools, black), number_in(black.get("line-length"), _FORMATTER_DEFAULT)
    elif is_ruff or (tools.ruff and outer.formatter.name == "ruff"):
        formatter, own_length = (
            _ruff(tools, outer.formatter),
            number_in(tools.ruff.get("line-length"), _FORMATTER_DEFAULT),
        )
    flake8_length = _flake8_line_length(tools, has_formatter=bool(formatter.name))
    # A linter's limit for one folder does not change where the formatter wraps.
    line_length = own_length or (None if formatter.name else number_in(tools.ruff.get("line-length"), flake8_length))
    if formatter.name == "black" and black is not None and "line-length" not in black:
        # Black must be given a linter's lower limit somewhere, or the two could never both pass.
        line_length = min(_FORMATTER_DEFAULT, flake8_length or _FORMATTER_DEFAULT)
    if formatter.magic_trailing_comma and _demands_trailing_comma(tools):
        formatter = replace(formatter, demands_trailing_comma=True)
    quote_style = str((subtable(tools.ruff, "format") or {}).get("quote-style"))
    return Style(
        line_length=line_length or outer.line_length,
        quote=_QUOTES.get(quote_style, outer.quote),
        imports=read_import_style(tools, outer.imports),
        formatter=formatter,
        oldest_python=_oldest_python(tools, None) or outer.oldest_python,
        tools=(tools, *outer.tools),
    )


def _flake8_line_length(tools: Tools, *, has_formatter: bool) -> int | None:
    tables = [read_ini(tools.folder / name, "flake8") or {} for name in (".flake8", "setup.cfg", "tox.ini")]
    if has_formatter:  # With E501 switched off, flake8's number does not bind the formatter.
        tables = [table for table in tables if "E501" not in str([table.get(key) for key in _FLAKE8_IGNORES])]
    return number_in(*(table.get(key) for table in tables for key in ("max-line-length", "max_line_length")))


def _demands_trailing_comma(tools: Tools) -> bool:
    lint = tools.ruff_lint
    is_selected, is_ignored = (
        re.search(r"\b(ALL|COM(812|81|8)?)\b", f"{lint.get(key)} {lint.get(f'extend-{key}')}")
        for key in ("select", "ignore")
    )
    return bool((is_selected and not is_ignored) or tools.hook("add-trailing-comma") or tools.requires("flake8-commas"))


def _black_options(tools: Tools) -> Table | None:
    """The result is None where the folder does not set up Black. The arguments of its hook or script win."""
    table, hook = subtable(tools.pyproject, "black"), tools.hook("black", "black-jupyter", "ufmt")
    is_implied = not tools.pyproject.keys().isdisjoint(("ufmt", "usort")) or tools.requires("black")
    if table is None and not hook and not is_implied:
        return None
    options = {key.replace("_", "-"): value for key, value in (table or {}).items()}
    arguments = hook.arguments if hook else tools.script_arguments("black")
    for short, name in (("l", "line-length"), ("t", "target-version")):
        if values := re.findall(rf"(?:^|\s)(?:-{short}|--{name})[= ]?(\w+)", arguments):
            options[name] = values[-1] if short == "l" else values
    for short, name in (
        ("S", "skip-string-normalization"),
        ("C", "skip-magic-trailing-comma"),
        ("-preview", "preview"),
    ):
        if not {f"-{short}", f"--{name}"}.isdisjoint(arguments.split()):
            options[name] = True
    return options


def _black(tools: Tools, options: Table) -> Formatter:
    return Formatter(
        "black",
        tools.pinned_version("black"),
        quote="" if options.get("skip-string-normalization") else '"',
        magic_trailing_comma=not options.get("skip-magic-trailing-comma"),
        preview=bool(options.get("preview") or options.get("unstable")),
        python=_oldest_python(tools, options.get("target-version")),
    )


def _ruff(tools: Tools, outer: Formatter) -> Formatter:
    options = subtable(tools.ruff, "format") or {}
    return Formatter(
        "ruff",
        tools.pinned_version("ruff") or (outer.version if outer.name == "ruff" else None),
        quote=_QUOTES.get(str(options.get("quote-style", "double")), ""),
        magic_trailing_comma=not options.get("skip-magic-trailing-comma"),
        preview=bool(options.get("preview", tools.ruff.get("preview"))),
        python=_oldest_python(tools, tools.ruff.get("target-version")),
    )


def _oldest_python(tools: Tools, targets: object) -> int | None:
    """Without a target of their own, both formatters go by `requires-python`."""
    minors = re.findall(r"py3(\d\d?)", str(targets)) or re.findall(
        r"[>~=]= *3\.(\d\d?)", str(tools.project.get("requires-python"))
    )
    return min(map(int, minors), default=None)
