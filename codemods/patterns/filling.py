"""This module fills the holes of a pattern with the user's own text, with its comments and layout."""

import ast
from collections.abc import Iterator, Mapping, Sequence
from typing import cast

from codemods.edits.margin import from_margin, indented
from codemods.edits.precedence import Precedence, breaks_outside_brackets, parenthesized, required_by
from codemods.index import syntax
from codemods.patterns.pattern import Part, Pattern, PatternError, hole_name, items_of, plain_name, run_name
from codemods.workspace.source import Located, SourceFile, Span

_BRACKETS: dict[type, tuple[str, str]] = {ast.List: ("[", "]"), ast.Set: ("{", "}")}


def check_holes(pattern: Pattern, given: frozenset[str]) -> None:
    for hole in sorted(pattern.holes):
        if hole.lstrip("$") == "_":
            raise PatternError(f"{hole} has no name, and so cannot be used again")
        if hole not in given:
            raise PatternError(f"{hole} is not bound. The holes are: {', '.join(sorted(given)) or 'none'}")


class Filler:
    """`names` gives the file's own spelling of the pattern's dotted names. `unit` is one level of indentation.

    `inner` holds edits to the text that fills the holes. The old code begins on `first_line`.
    """

    def __init__(
        self,
        pattern: Pattern,
        source: SourceFile,
        parts: Mapping[str, Part],
        names: Mapping[str, str],
        unit: str,
        inner: Sequence[Span] = (),
        first_line: int = 0,
    ) -> None:
        check_holes(pattern, frozenset(("$$$" if isinstance(p, list) else "$") + name for name, p in parts.items()))
        self._pattern, self._source, self._parts, self._names, self._unit = pattern, source, parts, names, unit
        self._template, self._inner, self._first_line = pattern.source, inner, first_line
        starts = (syntax.first_line(node) for node in syntax.walk(*pattern.body) if isinstance(node, ast.stmt))
        self._template_unit = min(filter(None, map(self._template.indent, starts)), key=len, default=unit)

    def code(self) -> str:
        """The result is written from the left margin."""
        root = ast.Module(self._pattern.body, [])
        return self._spliced(0, len(self._template.text), root).strip()

    def _spliced(self, start: int, end: int, node: ast.AST) -> str:
        pieces = []
        for span in sorted(self._spans(node)):
            indent = self._template.indent(self._template.line_of(span.start)).replace(self._template_unit, self._unit)
            pieces += [self._between(start, span.start), indented(span.text, indent)]
            start = span.end
        return "".join([*pieces, self._between(start, end)])

    def _between(self, start: int, end: int) -> str:
        """The result is the pattern's own text, indented as the file is."""
        template, first = self._template, self._template.line_of(start)
        lines = template.text[start:end].split("\n")
        for index, line in enumerate(lines):
            if index and first + index not in template.string_lines:
                words = line.lstrip()
                lines[index] = line[: len(line) - len(words)].replace(self._template_unit, self._unit) + words
        return "\n".join(lines)

    def _spans(self, parent: ast.AST) -> Iterator[Span]:
        for child in syntax.children(parent):
            if (code := self._replacement(parent, child)) is not None:
                yield Span(self._template.start(cast(Located, child)), self._template.end(cast(Located, child)), code)
            elif not isinstance(child, syntax.INTERPOLATED_STRINGS):
                yield from self._spans(child)

    def _replacement(self, parent: ast.AST, node: ast.AST) -> str | None:
        """The result is None for a node that stays as it is, but for the holes inside it."""
        if hole := hole_name(node):
            in_brackets = node in (items_of(parent) or ()) and not isinstance(parent, ast.Tuple)
            part = cast(ast.expr, self._parts[hole])
            code = self._text_of(part)
            required = Precedence.YIELD if node is self._pattern.expression else required_by(parent, node)
            if not in_brackets and self._has_own_line(part) and breaks_outside_brackets(code):
                below = indented(f"\n{code}", self._unit)
                return f"({below}\n)"
            return parenthesized(code, required, in_brackets=in_brackets or isinstance(parent, ast.keyword))
        if isinstance(node, ast.stmt) and (run := run_name(node)):
            is_alone = getattr(parent, "body", None) == [node] or getattr(parent, "orelse", None) == [node]
            return self._statements(self._run(run, ast.stmt)) or ("pass" if is_alone else "")
        if name := plain_name(node):
            return self._names.get(name, name)
        if any(run_name(item) or self._needs_its_lines(item) for item in items_of(node) or ()):
            return self._bracketed(node)
        if isinstance(node, ast.Call) and len(node.args) == 1 and not node.keywords:
            return self._bracketed(node) if self._is_generator(node.args[0]) else None
        return None

    def _needs_its_lines(self, item: ast.AST) -> bool:
        """An item that began a line keeps its lines if it has several, or a comment."""
        part = self._parts.get(hole_name(item) or "")
        if not isinstance(part, ast.expr) or not self._has_own_line(part):
            return False
        return part.lineno != part.end_lineno or part.lineno in self._source.comments

    def _is_generator(self, node: ast.AST) -> bool:
        return isinstance(self._parts.get(hole_name(node) or ""), ast.GeneratorExp)

    def _code_of(self, parent: ast.AST, node: ast.AST) -> str:
        located = cast(Located, node)
        code = self._replacement(parent, node)
        if code is None:
            code = self._spliced(self._template.start(located), self._template.end(located), node)
        return _as_item(node, code, required_by(parent, node))

    def _run(self, name: str, kind: type | tuple[type, ...]) -> list[Located]:
        nodes = cast(list[Located], self._parts[name])
        if not all(isinstance(node, kind) for node in nodes):
            raise PatternError(f"$$${name} holds code that cannot stand in that place")
        return nodes

    def _text_of(self, node: Located) -> str:
        return from_margin(self._source, self._source.start(node), self._source.end(node), self._inner)

    def _statements(self, nodes: list[Located]) -> str:
        if not nodes:
            return ""
        source, first, last = self._source, cast(ast.stmt, nodes[0]), cast(ast.stmt, nodes[-1])
        start, line = source.start(first), syntax.first_line(first)
        if source.starts_line(first):
            start = source.line_start(line - len(source.comments_above(line))) + len(source.indent(line))
            while source.text[start - 1 : start] not in ("", " ", "\t", "\n", "\r"):  # A comment is indented less.
                start -= 1
        comment = source.comments.get(syntax.last_line(last))
        has_own_comment = comment and not source.text[source.end(last) : comment.start].strip()
        return from_margin(source, start, comment.end if comment and has_own_comment else source.end(last), self._inner)

    def _bracketed(self, node: ast.AST) -> str:
        """Items that stood one to a line stay so, each with its comments."""
        items: list[tuple[ast.AST, str]] = []
        taken: list[Located] = []  # These items come from the file, and the others from the pattern.
        for item in items_of(node) or ():
            if run := run_name(item):
                found = self._run(run, (ast.expr, ast.keyword) if isinstance(node, ast.Call) else ast.expr)
                items += [(part, _as_item(part, self._text_of(part), Precedence.LAMBDA)) for part in found]
                taken += found
            else:
                items.append((self._filled(item), self._code_of(node, item)))
        items.sort(key=lambda item: isinstance(item[0], ast.keyword))
        head = self._code_of(node, node.func) if isinstance(node, ast.Call) else ""
        opening, closing = _BRACKETS.get(type(node), ("(", ")"))
        taken += [cast(Located, self._filled(item)) for item in items_of(node) or () if hole_name(item)]
        if taken and all(map(self._has_own_line, taken)):
            rows = "".join(f"\n{row}" for part, code in items for row in self._rows(part, code, taken))
            return f"{head}{opening}{indented(rows, self._unit)}\n{closing}"
        if len(items) == 1 and head and isinstance(items[0][0], ast.GeneratorExp):
            return head + items[0][1]
        if not items and isinstance(node, ast.Set):
            return "set()"
        comma = "," if isinstance(node, ast.Tuple) and len(items) == 1 else ""
        return f"{head}{opening}{', '.join(code for _, code in items)}{comma}{closing}"

    def _filled(self, item: ast.AST) -> ast.AST:
        """The result is the file's node for a hole, and else the pattern's own."""
        return cast(ast.AST, self._parts[name]) if (name := hole_name(item)) else item

    def _has_own_line(self, node: Located) -> bool:
        before = self._source.text_before(node)
        return node.lineno != self._first_line and not before.strip(" \t(")

    def _rows(self, node: ast.AST, code: str, taken: list[Located]) -> Iterator[str]:
        if node not in taken:
            yield f"{code},"
            return
        source = self._source
        yield from (comment.text for comment in source.comments_above(node.lineno))
        beside = source.comments.get(node.end_lineno or 0)
        is_own = beside and source.text[source.end(node) : beside.start].strip() in ("", ",")
        yield f"{code},  {beside.text}" if beside and is_own else f"{code},"


def _as_item(node: ast.AST, code: str, required: Precedence) -> str:
    if isinstance(node, ast.keyword | ast.Starred):
        return code
    return parenthesized(code, required, in_brackets=required is not Precedence.ATOM)
