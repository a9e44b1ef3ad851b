"""A hidden test is named after what sets it apart from the one that hides it."""

import ast
import re
from collections.abc import Iterator

from codemods.transforms.dead_tests.names import FunctionNode, words_of

_SAYS_NOTHING = re.compile(
    r"assert\w*|self|cls|pytest|mark|parametrize|patch|mock\w*|len|str|int|list|print|range|expected|result|actual"
    r"|setup\w*|teardown\w*|classmethod|value|args|kwargs|.{0,2}",
    re.IGNORECASE,
)


def names_apart(hidden: FunctionNode | ast.ClassDef, winner: FunctionNode | ast.ClassDef) -> Iterator[str]:
    """The best name comes first."""
    ours, theirs, taken = _terms(hidden), _terms(winner), set(words_of(hidden.name))
    for prefix, terms, others in (([], ours, theirs), (["without"], theirs, ours)):
        for term in (term for term in terms if term not in others):
            words = [word for word in words_of(term) if word not in taken and word not in ("test", "tests")]
            if 0 < len(words) <= 3:
                yield _extended(hidden, [*prefix, *words])


def _terms(root: ast.AST) -> dict[str, None]:
    """What is called says most about a test. Then come keywords, single words in strings, and other names."""
    ranked = []
    for node in ast.walk(root):
        match node:
            case ast.Call(ast.Attribute(attr=term) | ast.Name(term)):
                rank = 0
            case ast.keyword(str(term)):
                rank = 1
            case ast.Constant(str(term)) if re.fullmatch(r"[A-Za-z][\w-]*", term, re.ASCII):
                rank = 2
            case ast.Attribute(attr=term) | ast.Name(term) | ast.FunctionDef(term):
                rank = 3
            case _:
                continue
        if term.isascii() and not _SAYS_NOTHING.fullmatch(term):
            ranked.append((rank, getattr(node, "lineno", 0), term))
    return dict.fromkeys(term for *_, term in sorted(ranked))


def _extended(node: FunctionNode | ast.ClassDef, words: list[str]) -> str:
    if "_" in node.name or node.name.islower():
        return "_".join([node.name, *words])
    stem = re.sub(r"(?<=.)(Tests?|TestCase)$", "", node.name)
    return stem + "".join(map(str.capitalize, words)) + node.name.removeprefix(stem)
