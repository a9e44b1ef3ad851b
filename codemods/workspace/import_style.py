"""This module says how the project sorts its imports."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from codemods.workspace.tables import Table, number_in, subtable
from codemods.workspace.tools import Tools


@dataclass(frozen=True)
class Sorter:
    name: str  # This is "isort" or "ruff".
    folder: Path
    file: Path | None = None  # isort reads its settings from here.
    options: tuple[tuple[str, str], ...] = ()  # For Ruff, each value is written in TOML.


@dataclass(frozen=True)
class ImportStyle:
    order_by_type: bool = True  # CONSTANTS come first, then Classes, then functions. usort ignores case instead.
    mixes_forms: bool = False  # `import a` and `from a import b` are sorted as one list.
    single_line: bool = False
    lines_after: int | None = None
    first_party: tuple[str, ...] = ()
    third_party: tuple[str, ...] = ()
    detects_first_party: bool = True
    combines_aliases: bool = False  # `from a import b, c as d` stands on one line.
    collapses: bool = False  # A trailing comma does not keep an import on several lines.
    sorter: Sorter | None = None


def read_import_style(tools: Tools, outer: ImportStyle) -> ImportStyle:
    if not tools.pyproject.keys().isdisjoint(("usort", "ufmt")) or tools.hook("usort", "ufmt"):
        return _usort(subtable(tools.pyproject, "usort") or {})
    lint = tools.ruff_lint
    ruff_hook, isort_hook = tools.hook("ruff", "ruff-check"), tools.hook("isort")
    selected = f"{lint.get('select')} {lint.get('extend-select')} {ruff_hook.arguments if ruff_hook else ''}"
    has_isort = tools.isort or isort_hook or tools.requires("isort")
    if re.search(r"\b(I|I0+1?|ALL)\b", selected) or ("isort" in lint and not has_isort):
        table = subtable(lint, "isort") or {}
        return replace(_from_table(table), sorter=Sorter("ruff", tools.folder, options=_ruff_options(tools, table)))
    if not has_isort:
        return outer
    file, table = tools.isort or (None, {})
    arguments = isort_hook.arguments if isort_hook else ""
    given = dict(re.findall(r"--(profile|line-length)[= ](\w+)", re.sub(r"(^| )-l[= ]?", " --line-length=", arguments)))
    style = _from_table(table | given)
    # These settings name plugins, and settings never run code.
    has_plugins = "formatter" in table or table.get("sort_order", "natural") not in ("natural", "native")
    options = tuple({"profile": str(table.get("profile", "")), **given}.items())
    return replace(style, collapses=True, sorter=None if has_plugins else Sorter("isort", tools.folder, file, options))


def _usort(table: Table) -> ImportStyle:
    known = subtable(table, "known") or {}
    return ImportStyle(
        order_by_type=False,
        first_party=_names(known.get("first_party")),
        third_party=_names(known.get("third_party")),
        detects_first_party=table.get("first_party_detection") is not False,
        combines_aliases=True,
        collapses=not table.get("magic_commas"),
    )


def _names(value: object) -> tuple[str, ...]:
    return tuple(re.findall(r"[\w.]+", str(value or "")))


def _from_table(table: Table) -> ImportStyle:
    options = {key.replace("-", "_"): value for key, value in table.items()}

    def flag(key: str, default: bool) -> bool:
        return str(options.get(key, default)).lower() == "true"

    google = options.get("profile") == "google"
    return ImportStyle(
        order_by_type=flag("order_by_type", not google),
        mixes_forms=flag("force_sort_within_sections", google),
        single_line=flag("force_single_line", google),
        combines_aliases=flag("combine_as_imports", False),
        lines_after=number_in(options.get("lines_after_imports")),
        first_party=_names(options.get("known_first_party")),
        third_party=_names(options.get("known_third_party")),
    )


def _ruff_options(tools: Tools, isort: Table) -> tuple[tuple[str, str], ...]:
    """Only the settings that bear on sorting are passed on."""
    keys = ("line-length", "indent-width", "src", "namespace-packages", "target-version")
    table = {key: tools.ruff[key] for key in keys if key in tools.ruff}
    return tuple(_flattened(table | {"lint": {"isort": isort}}, ""))


def _flattened(table: Table, prefix: str) -> Iterator[tuple[str, str]]:
    for key, value in table.items():
        name = prefix + (key if re.fullmatch(r"[\w-]+", key) else json.dumps(key))
        if isinstance(value, dict):
            yield from _flattened(value, f"{name}.")
        else:
            yield name, json.dumps(value, default=str, ensure_ascii=False)
