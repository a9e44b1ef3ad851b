"""These functions write users' words into code so that they stay words."""

import re
import textwrap

# Tools act on these wherever they stand in a comment.
PRAGMA = re.compile(
    r"(^|#)\s*(noqa|nosec|no ?cover|pragma|(type|ty|fmt|isort|usort|yapf|pylint|pyright|mypy|ruff|flake8|codemods)\s*:"
    r"|pyre-|pyrefly|@manual)|coding[:=]",
    re.IGNORECASE,
)


def _escaped(character: str, encoding: str) -> str:
    is_writable = character.isprintable() and character.encode(encoding, "ignore")
    return character if is_writable else ascii(character)[1:-1]


def string_literal(words: str, quote: str, encoding: str = "utf-8") -> str:
    other = "'" if quote == '"' else '"'
    if words.count(quote) > words.count(other):
        quote = other
    body = "".join("\\" + c if c in (quote, "\\") else _escaped(c, encoding) for c in words)
    return f"{quote}{body}{quote}"


def wrapped_literal(words: str, quote: str, encoding: str, width: int) -> str:
    """The result is adjacent literals that each fit. The formatter puts them on lines of their own."""
    pieces = [""]
    for word in re.findall(r"\S+\s*|\s+", words):
        if pieces[-1] and len(string_literal(pieces[-1] + word, quote, encoding)) > width:
            pieces.append("")
        pieces[-1] += word
    return " ".join(string_literal(piece, quote, encoding) for piece in pieces)


def comment_lines(words: str, width: int, encoding: str) -> list[str]:
    printable = "".join(_escaped(character, encoding) for character in " ".join(words.split()))
    lines = textwrap.wrap(printable, max(width - 2, 20), break_long_words=False, break_on_hyphens=False)
    return [f'# "{line.replace("#", "")}"' if PRAGMA.search(line) else f"# {line}" for line in lines]
