"""This module asks Python's compiler about a file. It needs nothing else, so another process can do it."""

import builtins
import symtable
import warnings
from typing import NamedTuple

from codemods.workspace.source import SourceFile, UnreadableError


class Compiled(NamedTuple):
    error: str | None
    unbound: frozenset[str] = frozenset()


def compiled(path: str, data: bytes) -> Compiled:
    try:
        source = SourceFile(path, data)
        source.check_compiles()
    except UnreadableError as error:
        return Compiled(f"line {error.line}: {error}")
    return Compiled(None, unbound_names(source))


def unbound_names(source: SourceFile) -> frozenset[str]:
    """The result holds the globals that it reads and that neither it nor Python binds."""
    read, bound = global_names(source)
    return frozenset(read.difference(bound, dir(builtins), ("__file__", "__class__")))


def global_names(source: SourceFile) -> tuple[set[str], set[str]]:
    """The result holds the globals that the file reads, and those that it binds."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        top = symtable.symtable(source.text.encode("utf-8", "replace").decode(), "<source>", "exec")
    read, bound, tables = set(), set(), [top]
    for table in tables:
        tables += table.get_children()
        for symbol in table.get_symbols():
            is_global = table is top or symbol.is_declared_global() or not (symbol.is_local() or symbol.is_free())
            if symbol.is_referenced() and is_global:
                read.add(symbol.get_name())
            if is_global and (symbol.is_assigned() or symbol.is_imported()):
                bound.add(symbol.get_name())
    return read, bound
