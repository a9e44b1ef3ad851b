"""This module says where isort, or usort, puts an import. The file's own order decides where it shows one."""

import ast
import re
from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import TypeVar

from codemods.index import known
from codemods.index.locator import Locator
from codemods.workspace.import_style import ImportStyle

ImportNode = ast.Import | ast.ImportFrom
Item = TypeVar("Item")
Key = tuple[object, ...]


class Section(IntEnum):
    FUTURE = 0
    STANDARD = 1
    THIRD_PARTY = 2
    FIRST_PARTY = 3
    RELATIVE = 4


def module_of(node: ImportNode) -> str:
    return "." * node.level + (node.module or "") if isinstance(node, ast.ImportFrom) else node.names[0].name


def section_of(node: ImportNode, path: str, locator: Locator, style: ImportStyle) -> Section:
    top = module_of(node).partition(".")[0]
    if not top:
        return Section.RELATIVE
    if known.is_standard(top):
        return Section.FUTURE if top == "__future__" else Section.STANDARD
    if top in style.third_party:
        return Section.THIRD_PARTY
    is_ours = style.detects_first_party and locator.find(path, top) is not None
    return Section.FIRST_PARTY if is_ours or top in style.first_party else Section.THIRD_PARTY


def _natural(name: str) -> Key:
    return tuple(int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", name.lower()))


def _name_key(name: str, by_type: bool) -> Key:
    kind = 0 if name.isupper() and len(name) > 1 else 1 if name[:1].isupper() else 2
    return (kind, _natural(name)) if by_type else (name.lower(),)


def _position(items: Sequence[Item], new: Item, keys: Sequence[Callable[[Item], Key]]) -> int:
    """The first key under which the items are in order already decides."""
    key = next((key for key in keys if [*map(key, items)] == sorted(map(key, items))), keys[0])
    return next((index for index, item in enumerate(items) if key(item) > key(new)), len(items))


def name_position(names: Sequence[str], new: str, style: ImportStyle) -> int:
    by_type = style.order_by_type
    return _position(names, new, [lambda name: _name_key(name, by_type), lambda name: _name_key(name, not by_type)])


def statement_position(nodes: Sequence[ImportNode], new: ImportNode, style: ImportStyle) -> int:
    def key(node: ImportNode, mixes_forms: bool) -> Key:
        is_from, module = isinstance(node, ast.ImportFrom), module_of(node)
        name = (-getattr(node, "level", 0), _natural(module.lstrip(".")))
        member = _name_key(node.names[0].name, style.order_by_type) if is_from else ()
        return (name, is_from, member) if mixes_forms else (is_from, name, member)

    mixes = style.mixes_forms
    return _position(nodes, new, [lambda node: key(node, mixes), lambda node: key(node, not mixes)])
