"""A replacement may move the code of one hole past the statements of another."""

import ast
from collections.abc import Iterator, Mapping

from codemods.index import syntax
from codemods.model import Decline
from codemods.patterns.pattern import Part, Pattern, hole_name, run_name


def moved_hole_concerns(new: Pattern, parts: Mapping[str, Part]) -> Iterator[Decline]:
    """Code that moves past an assignment to something that it reads would get another value, or none."""
    nodes = [node for node in syntax.walk(*new.body) if isinstance(node, ast.expr)]
    names = (hole_name(node) or run_name(node) or "" for node in sorted(nodes, key=syntax.position))
    found = (parts.get(name) for name in names)
    holes = [part if isinstance(part, list) else [part] for part in found if part]
    for statements_place, statements in enumerate(holes):
        if not isinstance(statements[0], ast.stmt):
            continue
        for place, code in enumerate(holes):
            was_before = syntax.position(code[0]) < syntax.position(statements[0])
            if code is statements or was_before == (place < statements_place):
                continue
            if shared := _assigned(statements) & _read(code):
                yield Decline(
                    "moves-past-assignment", f"Code that reads `{min(shared)}` would move past its assignment."
                )


def _assigned(statements: list[ast.AST]) -> set[str]:
    """An assignment to an item, such as `rows[0]`, counts as one to `rows`."""
    targets = [
        node.value if isinstance(node, ast.Subscript) else node
        for node in syntax.walk(*statements)
        if syntax.changes_object(node)
    ]
    return syntax.names_bound(*statements) | set(filter(None, map(syntax.dotted, targets)))


def _read(code: list[ast.AST]) -> set[str]:
    loads = [node for node in syntax.walk(*code) if isinstance(getattr(node, "ctx", None), ast.Load)]
    return set(filter(None, map(syntax.dotted, loads)))
