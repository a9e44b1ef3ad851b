"""This module parses the text of a pattern, in which `$NAME` and `$$$NAME` are holes."""

import ast
import re
import textwrap
from dataclasses import dataclass
from functools import lru_cache

from codemods.edits.spelling import NewImport
from codemods.index import syntax
from codemods.workspace.source import SourceFile, UnreadableError

# A hole becomes a name, so that Python's own parser reads the rest. A run is starred, which may follow a keyword.
_HOLE, _RUN = "_codemods_hole_", "_codemods_run_"
_TOKEN = re.compile(
    r"""\#[^\n]* | (?P<quote>\"\"\"|'''|"|')(?:\\.|(?!(?P=quote))[^\\])*+(?P=quote) | (?P<sign>\$+)(?P<name>\w*)""",
    re.VERBOSE | re.DOTALL,
)

# A hole holds one node, and a run holds a list of arguments, items or statements.
Part = ast.AST | list[ast.AST]


class PatternError(ValueError):
    """The text is no valid pattern. The message says why."""


@dataclass(frozen=True, eq=False)
class Pattern:
    source: SourceFile
    body: list[ast.stmt]
    holes: frozenset[str]  # These are written as in the text, such as `$A` and `$$$REST`.
    is_decorator: bool

    @property
    def expression(self) -> ast.expr | None:
        """The result is None for a pattern of statements."""
        only = self.body[0] if len(self.body) == 1 else None
        return only.value if isinstance(only, ast.Expr) and run_name(only) is None else None


def hole_name(node: object) -> str | None:
    return node.id.removeprefix(_HOLE) if isinstance(node, ast.Name) and node.id.startswith(_HOLE) else None


def run_name(node: object) -> str | None:
    node = node.value if isinstance(node, ast.Expr) else node
    if isinstance(node, ast.Starred) and isinstance(node.value, ast.Name) and node.value.id.startswith(_RUN):
        return node.value.id.removeprefix(_RUN)
    return None


def plain_name(node: ast.AST) -> str | None:
    """The result is the dotted name that the node spells, unless that begins with a hole."""
    name = syntax.dotted(node)
    return None if name is None or name.startswith((_HOLE, _RUN)) else name


def whole_names(pattern: Pattern) -> list[str]:
    """The result holds the dotted names that the pattern spells. `a.b.c` does not also give `a.b`."""
    nodes = syntax.walk(*pattern.body)
    inner = {node.value for node in nodes if isinstance(node, ast.Attribute)}
    return [name for node in nodes if node not in inner and (name := plain_name(node))]


def items_of(node: ast.AST) -> list[ast.AST] | None:
    """The result holds what stands between the commas of a call, list, tuple or set, in source order."""
    if isinstance(node, ast.Call):
        arguments: list[ast.expr | ast.keyword] = [*node.args, *node.keywords]
        return [*sorted(arguments, key=syntax.position)]
    return [*node.elts] if isinstance(node, ast.List | ast.Tuple | ast.Set) else None


@lru_cache(maxsize=256)
def parse_pattern(text: str) -> Pattern:
    text = text.replace("\r\n", "\n").lstrip("\n")
    text = (textwrap.dedent(text) if text[:1].isspace() else text).rstrip()
    holes: list[str] = []

    def as_name(token: re.Match[str]) -> str:
        if not token["sign"]:
            return token[0]
        name = token["name"] or ("_" if token["sign"] == "$$$" else "")
        if token["sign"] not in ("$", "$$$") or not name.isidentifier():
            raise PatternError(f"`{token[0]}` is no hole. Write $NAME, $_ or $$$NAME")
        holes.append(token["sign"] + name)
        return _HOLE + name if token["sign"] == "$" else f"*{_RUN}{name}"

    code = _TOKEN.sub(as_name, text)
    is_decorator = code.startswith("@") and not re.search(r"\n(async def|def|class) ", code)
    source, body = _parse(code.removeprefix("@") if is_decorator else code)
    pattern = Pattern(source, body, frozenset(holes), is_decorator)
    _check_places_of_holes(pattern, len(holes))
    return pattern


def _parse(code: str) -> tuple[SourceFile, list[ast.stmt]]:
    source = SourceFile.from_text(code)
    try:
        return source, source.parse().body
    except UnreadableError as error:
        cause = str(error)
    if "\n" in code:  # An expression may have been cut from between brackets.
        source = SourceFile.from_text(f"({code})")
        try:
            return source, source.parse().body
        except UnreadableError:
            pass
    raise PatternError(cause)


def _check_places_of_holes(pattern: Pattern, count: int) -> None:
    nodes = syntax.walk(*pattern.body)
    in_lists = [item for node in nodes for item in items_of(node) or ()]
    runs = [node for node in (*in_lists, *(n for n in nodes if isinstance(n, ast.stmt))) if run_name(node)]
    if len(runs) + sum(hole_name(node) is not None for node in nodes) != count:
        raise PatternError("$NAME must stand for an expression, and $$$NAME for arguments, items or statements")
    if twice := [hole for hole in pattern.holes if hole != "$_" and f"$${hole}" in pattern.holes]:
        raise PatternError(f"{min(twice)} and $${min(twice)} need different names")
    if pattern.is_decorator and not pattern.expression:
        raise PatternError("one expression must follow the @")


@lru_cache(maxsize=256)
def parse_imports(text: str) -> tuple[NewImport, ...]:
    body = parse_pattern(text).body
    node = body[0] if len(body) == 1 else None
    if isinstance(node, ast.Import):
        return tuple(NewImport(alias.name, alias=alias.asname) for alias in node.names)
    if isinstance(node, ast.ImportFrom) and node.module and not node.level and node.names[0].name != "*":
        return tuple(NewImport(node.module, alias.name, alias.asname) for alias in node.names)
    raise PatternError(f"`{text}` must be one absolute import, without a star")
