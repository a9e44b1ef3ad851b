"""Users' text in a pull request stays text: no mention, link, command or HTML comes alive."""

import re

# No forge gives such a word a meaning. Hexadecimal words could be taken for commits.
_PLAIN_WORD = re.compile(r"(?![0-9a-f]{7})\(?(?:[A-Za-z]+(?:['-][A-Za-z]+)*|\d{1,6}%?)[).,;:]*")
_WORD = re.compile(r"`[^`]+`\S*|\w\S*\([\w, ]*\)\S*|\S+")  # A code span or a signature is one word.


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def _longest_backticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def code(text: str) -> str:
    """Return a code span, which is also safe in a table's cell."""
    text = _printable(text).replace("|", "\N{BROKEN BAR}")
    ticks = "`" * (_longest_backticks(text) + 1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"


def prose(text: str) -> str:
    """Words stay words, and all else goes into code spans."""
    words = []
    for word in _WORD.findall(text):
        if span := re.fullmatch(r"`([^`]+)`([.,;:]*)", word):
            words.append(code(span[1]) + span[2])
        elif word := word.replace("`", ""):
            core = word.rstrip(".,;:") or word
            words.append(word if _PLAIN_WORD.fullmatch(word) else code(core) + word[len(core) :])
    return " ".join(words)


def block(text: str) -> str:
    ticks = "`" * max(3, _longest_backticks(text) + 1)
    return f"{ticks}sh\n{_printable(text)}\n{ticks}"
