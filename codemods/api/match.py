"""A match is a place that `File.find` has found."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from codemods.operations.operation import Operation, combine, require
from codemods.patterns.matching import Occurrence
from codemods.patterns.order import moved_hole_concerns
from codemods.patterns.pattern import parse_pattern
from codemods.patterns.rewriting import rewrite

if TYPE_CHECKING:
    from codemods.api.file import File


class Match:
    """`match["A"]` is the node that `$A` matched, and for `$$$A` it is a list of nodes."""

    def __init__(self, file: File, occurrence: Occurrence) -> None:
        self._file, self._occurrence = file, occurrence
        self.node: ast.expr | ast.stmt = occurrence.nodes[0]  # Of several statements, this is the first.

    def __getitem__(self, hole: str) -> Any:
        parts, name = self._occurrence.parts, hole.lstrip("$")
        if name not in parts:
            raise KeyError(f"the pattern has no hole named {name}. It has: {', '.join(sorted(parts)) or 'none'}")
        return parts[name]

    def replace(self, code: str, *, imports: Sequence[str] = ()) -> Operation:
        """Replace all that was matched. The code may use the pattern's holes, and empty code removes the match."""
        project, module, (nodes, parts) = self._file._project, self._file._module, self._occurrence
        new = parse_pattern(code)
        rewriting = rewrite(project, module, nodes, new, imports, parts, is_for_any_file=True)
        return combine(rewriting, require(moved_hole_concerns(new, parts)))
