"""Each forge reads CODEOWNERS by rules of its own, and so do we."""

import contextlib
import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from codemods.model import CodemodsError

OwnersOf = Callable[[str], Sequence[str]]
Glob = list[str]  # It has one item for each part of a path, and `**` stands for any number of parts.

# Each forge takes the first of its places that holds the file.
_PLACES = {
    "github": (".github", "", "docs"),
    "gitlab": ("", "docs", ".gitlab"),
    "gitea": ("", "docs", ".gitea", ".forgejo"),
}
_WORD = re.compile(r"(?:\\.|\S)+")
_SECTION = re.compile(r"^[ \t]*\^?\[([^\]\n]+)\](?:\[[\d ]*\])?(?:[ \t]+(.*))?$", re.MULTILINE)


def read_codeowners(top: Path, forge: str | None) -> OwnersOf:
    """Where the forge is unknown or has no such file, the file's folder or its sections tell whose it is."""
    every_place = [place for places in _PLACES.values() for place in places]
    for place in (*_PLACES.get(forge or "", ()), *every_place):
        if (file := top / place / "CODEOWNERS").is_file():
            text = file.read_text(encoding="utf-8-sig", errors="replace")
            readers = [name for name, places in _PLACES.items() if place in places]
            if forge is None or forge not in readers:
                forge = "gitlab" if "gitlab" in readers and _SECTION.search(text) else readers[0]
            parse = {"github": _github, "gitlab": _gitlab, "gitea": _gitea}[forge]
            return parse(text.split("\n"))
    raise CodemodsError("--split-by-owner needs a CODEOWNERS file, and the base has none")


def _unescaped(word: str) -> str:
    return re.sub(r"\\(.)", r"\1", word)


def _matches(glob: Glob, path: str) -> bool:
    parts = path.split("/")
    matched = {0}  # These are the numbers of parts that the glob so far can stand for.
    for item in glob:
        if item == "**" and matched:
            matched = set(range(min(matched), len(parts) + 1))
        else:
            matched = {count + 1 for count in matched if count < len(parts) and fnmatchcase(parts[count], item)}
    return len(parts) in matched


def _glob(pattern: str, *, is_anchored: bool) -> Glob:
    glob = _unescaped(pattern).strip("/").split("/") if pattern.strip("/") else []
    if pattern.endswith("/"):
        glob += ["**", "*"]
    return glob if is_anchored else ["**", *glob]


@dataclass
class _Section:
    rules: list[tuple[Glob, list[str]]] = field(default_factory=list)
    exclusions: list[Glob] = field(default_factory=list)

    def owners_of(self, path: str) -> list[str]:
        if any(_matches(glob, path) for glob in self.exclusions):
            return []
        return next((owners for glob, owners in reversed(self.rules) if _matches(glob, path)), [])


def _github(lines: Sequence[str]) -> OwnersOf:
    """The last line that matches decides. Patterns are those of .gitignore, but `a/*` leaves out nested files."""
    rules = []
    for line in lines:
        pattern, *owners = _WORD.findall(re.sub(r"(^|\s)#.*", "", line)) or [""]
        if pattern and not pattern.startswith(("!", "\\#")) and "[" not in pattern:
            glob = _glob(pattern, is_anchored="/" in pattern.rstrip("/"))
            rules.append((glob if pattern.endswith("/*") else [*glob, "**"], owners))
    return _Section(rules).owners_of


def _gitlab(lines: Sequence[str]) -> OwnersOf:
    """In each section the last line that matches decides, and the sections add up."""
    section, default_owners = _Section(), list[str]()
    sections = {"": section}
    for line in lines:
        pattern, *words = _WORD.findall(line) or ["#"]
        if heading := _SECTION.match(line):
            section = sections.setdefault(heading[1].lower(), _Section())
            default_owners = [word for word in (heading[2] or "").split() if "@" in word]
        elif pattern.startswith("!"):
            section.exclusions.append(_glob(pattern[1:], is_anchored=pattern.startswith("!/")))
        elif not pattern.startswith("#"):
            owners = [word for word in words if "@" in word] or default_owners
            section.rules.append((_glob(pattern, is_anchored=pattern.startswith("/")), owners))
    return lambda path: list(dict.fromkeys(owner for item in sections.values() for owner in item.owners_of(path)))


def _gitea(lines: Sequence[str]) -> OwnersOf:
    """Patterns are regular expressions, `!` inverts one, and every line that matches adds its owners."""
    rules = []
    for line in lines:
        uncommented = re.sub(r"^((?:\\.|[^#\\])*)#.*", r"\1", line)
        pattern, *owners = map(_unescaped, _WORD.findall(uncommented) or [""])
        # Gitea too passes over a pattern that it cannot compile.
        with contextlib.suppress(re.error, OverflowError, RecursionError), warnings.catch_warnings(action="ignore"):
            expression = re.compile(f"^{pattern.removeprefix('!').removeprefix('/')}$")
            rules.append((expression, pattern.startswith("!"), owners))

    def owners_of(path: str) -> list[str]:
        matching = [owners for expression, is_inverted, owners in rules if bool(expression.search(path)) != is_inverted]
        return list(dict.fromkeys(owner for owners in matching for owner in owners))

    return owners_of
