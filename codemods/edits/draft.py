"""A draft holds the edits of one change, as a transform states them."""

import ast
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property

from codemods.edits import text
from codemods.edits.layout import NewCode
from codemods.edits.positions import colon_before
from codemods.edits.spelling import NewImport, spell
from codemods.index import syntax
from codemods.index.flow import Condition
from codemods.index.module import Function, Module, Scope
from codemods.index.project import Project
from codemods.workspace.source import Comment, with_line_feeds
from codemods.workspace.style import Style


@dataclass(frozen=True)
class Edit:
    """This is a span whose new statements are yet to be laid out."""

    start: int
    end: int
    parts: tuple[str | NewCode, ...] = ()
    rank: int = 0  # This orders the insertions at one offset.


@dataclass(frozen=True)
class Removal:
    """These are whole lines that hold a statement. The blank lines around are settled with the other removals."""

    statement: ast.stmt
    block: list[ast.stmt]
    first: int
    last: int


class FileDraft:
    def __init__(self, project: Project, module: Module) -> None:
        self.project, self.module, self.source = project, module, module.source
        self.edits: list[Edit] = []
        self.removals: list[Removal] = []
        self.imports: list[NewImport] = []
        self.absorbed: list[Comment] = []
        self.moves_code = False
        self.misaligned: set[str] = set()  # A statement with a new line that holds one of these is laid out again.
        self.filled: list[ast.ClassDef] = []  # These classes gain members, and so need no `pass`.

    @cached_property
    def style(self) -> Style:
        return self.project.workspace.styles.of(self.source)

    def name(self, scope: Scope, line: int, qualified: str, *, short: bool = False) -> str:
        """The result spells a dotted name at that line. `operations.imports.import_name` also says if that is safe."""
        spelling = spell(self.project, scope, line, qualified, short=short)
        self.imports += [spelling.needed] if spelling.needed else []
        return spelling.code

    def room(self, line: int, levels_in: int = 0) -> int:
        indent = self.source.indent(line) + self.style.indent * levels_in
        return self.style.line_length - len(indent.expandtabs(4))

    def string(self, words: str, width: int) -> str:
        return text.wrapped_literal(words, self.style.quote, self.source.encoding, max(width, 30))

    def comment(self, words: str, line: int, levels_in: int = 0) -> str:
        return "".join(
            f"{row}\n" for row in text.comment_lines(words, self.room(line, levels_in), self.source.encoding)
        )

    def code(self, node: ast.expr) -> str:
        """The result is an expression as it is written, for use inside brackets."""
        return with_line_feeds(self.source.segment(node))

    def condition(self, conditions: Sequence[Condition], joiner: str = "and", integers: Collection[str] = ()) -> str:
        from codemods.edits.conditions import code_for  # LibCST is slow to import.

        return code_for(self.source, conditions, joiner, integers)

    def new_code(self, code: str, line: int, indent: str | None = None) -> NewCode:
        indent = self.source.indent(line) if indent is None else indent
        return NewCode(code, indent, self.source.newline(line), self.style)

    def absorb(self, comments: Sequence[Comment]) -> None:
        """This removes comments whose words live on elsewhere. Call this before editing the code around them."""
        self.absorbed += comments

    def insert_above(self, line: int, code: str) -> None:
        offset, piece = self.source.line_start(line), self.new_code(code, line)
        self.edits.append(Edit(offset, offset, (piece.indent, piece, piece.newline)))

    def decorate(self, function: Function, expression: str) -> None:
        """It goes innermost, since `parameterized.expand` and its like leave nothing above them to decorate."""
        self.insert_above(function.node.lineno, f"@{expression}")

    def replace_text(self, start: int, end: int, new: str) -> None:
        self.edits.append(Edit(start, end, (new,)))

    def append_code(self, offset: int, separator: str, piece: NewCode) -> None:
        self.edits.append(Edit(offset, offset, (separator, piece)))

    def replace(self, node: ast.stmt, code: str) -> None:
        self.replace_range(self.source.start(node), self.source.end(node), code)

    def replace_range(self, start: int, end: int, code: str) -> None:
        """This puts new statements in place of old ones. Comments inside that the new ones lack go above."""
        source = self.source
        line = source.line_of(start)
        before, after = (
            source.text[source.line_start(line) : start],
            source.text[end : source.line_end(source.line_of(end))],
        )
        inside = [c for c in source.comments_in(line, source.line_of(end)) if start <= c.start < end]
        kept = [comment.text for comment in inside if comment not in self.absorbed and comment.text not in code]
        if before.rstrip().endswith(":") and not after.lstrip().startswith(";"):  # `if x: return`
            piece = self.new_code(code, line, source.indent(line) + self.style.indent)
            gap = len(before) - len(before.rstrip())
            self.edits.append(Edit(start - gap, end, (piece.newline, piece.indent, piece)))
        elif before.strip() or after.lstrip().startswith(";"):
            self.replace_text(start, end, code.replace("\n", source.newline(line)))
        else:
            piece = self.new_code(code, line)
            above = (f"{comment}{piece.newline}{piece.indent}" for comment in kept)
            self.edits.append(Edit(start, end, (*above, piece)))

    def remove(self, node: ast.stmt, block: list[ast.stmt]) -> None:
        """This removes a statement. Its comments stay unless they were absorbed; an emptied block gets `pass`."""
        source, first = self.source, syntax.first_line(node)
        before = source.text_before(node)
        after = source.text[source.end(node) : source.line_end(syntax.last_line(node))].lstrip()
        if not before.strip() and not after.startswith(";"):
            self.removals.append(Removal(node, block, first, syntax.last_line(node)))
        elif (index := block.index(node)) + 1 < len(block) and block[index + 1].lineno == syntax.last_line(node):
            self.replace_text(source.start(node), source.start(block[index + 1]), "")
        elif before.rstrip().endswith(";"):
            self.replace_text(source.end(block[index - 1]), source.end(node), "")
        else:
            self.replace_text(source.start(node), source.end(node), "pass")

    def remove_lines(self, node: ast.stmt, block: list[ast.stmt], first: int, last: int) -> None:
        self.removals.append(Removal(node, block, first, last))

    def replace_header(self, node: ast.If, header: str) -> None:
        self.replace_range(self.source.start(node), colon_before(self.source, node.body[0]) + 1, header)

    def replace_lines(self, first: int, last: int, parts: Sequence[str | NewCode]) -> None:
        """The last line keeps its line end."""
        self.edits.append(Edit(self.source.line_start(first), self.source.line_end(last), tuple(parts)))

    def drop_lines(self, first: int, last: int, indent: str) -> None:
        """This removes whole lines. Their comments stay, unless they were absorbed."""
        source = self.source
        kept = [comment.text for comment in source.comments_in(first, last) if comment not in self.absorbed]
        rows = "".join(indent + comment + source.newline(first) for comment in kept)
        self.replace_text(source.line_start(first), source.line_start(last + 1), rows)

    def dedent(self, first: int, last: int, old: str, new: str) -> None:
        """This moves lines out from one indentation to another. Lines inside strings are data, and stay."""
        source, self.moves_code = self.source, True
        for number in range(first, last + 1):
            indent = source.indent(number)
            if number not in source.string_lines and indent.startswith(old):
                start = source.line_start(number) + source.line(number).index(indent)
                self.replace_text(start, start + len(old), new)

    def unwrap(self, header_start: int, block: list[ast.stmt], code: str | None, *, has_tail: bool = True) -> None:
        """This puts new statements, or none, in place of a block's header, and the block one level out."""
        source = self.source
        line, colon = source.line_of(header_start), colon_before(self.source, block[0])
        outer, newline, header_end = source.indent(line), source.newline(line), source.line_of(colon)
        if block[0].lineno == header_end:  # `if x: check()`
            inside = [c for c in source.comments_in(line, header_end - 1) if c not in self.absorbed]
            parts: tuple[str | NewCode, ...] = tuple(
                c.text + newline + outer for c in inside if c.text not in (code or "")
            )
            parts += (self.new_code(code, line), newline + outer) if code else ()
            self.edits.append(Edit(header_start, source.start(block[0]), parts))
            return
        below = source.line_start(header_end + 1)
        if code:
            self.replace_range(
                header_start,
                colon + 1 if header_end in source.comments else source.line_end(header_end),
                code,
            )
            self.replace_text(below, below, "" if source.is_blank(header_end + 1) else newline)
        else:
            self.drop_lines(line, header_end, outer)
        inner, last = source.indent(syntax.first_line(block[0])), syntax.last_line(block[-1])
        while has_tail and last + 1 in source.comments and source.line(last + 1).startswith(inner):
            last += 1
        self.dedent(header_end + 1, last, inner, outer)

    def extents(self) -> list[tuple[int, int]]:
        """No other change of the stage may touch these ranges."""
        start = self.source.line_start
        return [
            *((edit.start, edit.end) for edit in self.edits),
            # Several changes may fill a class, and each removes its `pass`.
            *(
                (start(r.first), start(r.last + 1))
                for r in self.removals
                if not (self.filled and syntax.is_filler(r.statement))
            ),
            *((comment.start, comment.end) for comment in self.absorbed),
        ]


class Draft:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.files: dict[str, FileDraft] = {}
        # What the change relies on. Another that claims the same key with another value must wait.
        self.claims: dict[Hashable, object] = {}

    def file(self, module: Module) -> FileDraft:
        if module.path not in self.files:
            self.files[module.path] = FileDraft(self.project, module)
            if module.path not in self.project.snapshot.paths:
                self.claim(module.path)
        return self.files[module.path]

    def claim(self, *keys: Hashable) -> None:
        self.claims.update(dict.fromkeys(keys, self))


Editor = Callable[[Draft], None]
