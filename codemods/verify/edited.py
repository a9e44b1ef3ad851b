"""This module tells, from the bytes alone, which functions and classes each change edited.

The keys are those of `recorder.instrument`: `path::Class.method`, `path::Class.` and, for a module, `path`.
"""

import ast
import difflib
import functools
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from codemods.index import syntax
from codemods.model import Change
from codemods.workspace.source import SourceFile, UnreadableError

Versions = tuple[bytes | None, bytes | None]  # A file before and after. None stands for no file.


@dataclass(frozen=True, eq=False)
class Edit:
    change: Change
    keys: frozenset[str]
    shared_keys: frozenset[str]  # These were edited too, by this change or by another in the same file.
    source: bytes  # This is the file in which `change.line` counts.

    @property
    def by_hand(self) -> bool:
        """A person may rename, move and add tests without telling us."""
        return self.change.edited or not self.change.transform


@dataclass
class _Definition:
    text: list[str] = field(default_factory=list)  # These lines leave out its members.
    spans: list[range] = field(default_factory=list)


def is_function(key: str) -> bool:
    return "::" in key and not key.endswith(".")


def _name(key_or_id: str) -> str:
    return re.split(r"::|\.", key_or_id.partition("[")[0].removesuffix("."))[-1]


def _members(node: ast.AST) -> Iterator[syntax.Definition]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, syntax.Definition):
            yield child
        elif not isinstance(child, ast.expr):
            yield from _members(child)


@functools.lru_cache(maxsize=64)
def _definitions(path: str, data: bytes | None) -> dict[str, _Definition]:
    if data is None:
        return {}
    try:
        source = SourceFile(path, data)
        tree = source.parse()
    except UnreadableError:
        return {path: _Definition([repr(data)])}
    found: dict[str, _Definition] = {}
    lines = source.lines

    def add(node: ast.AST, key: str, span: range) -> None:
        own = set(span)
        for member in () if is_function(key) else _members(node):
            inner = range(syntax.first_line(member), syntax.last_line(member) + 1)
            own.difference_update(inner)
            dot = "." if isinstance(member, ast.ClassDef) else ""
            add(member, f"{key}{'::' if key == path else ''}{member.name}{dot}", inner)
        definition = found.setdefault(key, _Definition())
        code = (lines[number - 1].rstrip() for number in sorted(own))
        definition.text += [line for line in code if line and not line.lstrip().startswith("#")]
        definition.spans.append(span)

    add(tree, path, range(1, len(lines) + 1))
    return found


def _edited_keys(path: str, versions: Versions) -> set[str]:
    if not path.endswith(".py"):
        return {path}
    old, new = ({key: item.text for key, item in _definitions(path, data).items()} for data in versions)
    return {key for key in old.keys() | new.keys() if old.get(key) != new.get(key)}


def edits_of(changes: Sequence[Change], files: Mapping[str, Versions]) -> list[Edit]:
    """The changes were made together. Where several edit one file, each gets what lies at its line or has its names."""
    edited = {path: _edited_keys(path, versions) for path, versions in files.items()}
    claims: dict[Change, set[str]] = {}
    sharing = Counter(path for change in changes for path in change.files)
    for change in changes:
        here = _keys_at(change, files[change.path][0], edited[change.path]) if change.path in files else set()
        names = set(map(_name, [*here, *change.renamed, *change.renamed.values(), *change.revived]))
        claims[change] = here | {
            key
            for path in change.files
            for key in edited.get(path, ())
            if sharing[path] == 1 or change.edited or (_name(key) in names and key != path)
        }
    owned = {key for change in changes for key in claims[change]}
    return [
        Edit(
            change,
            frozenset(claims[change]),
            frozenset(key for path in change.files for key in edited.get(path, ()) if key not in owned),
            files.get(change.path, (None, None))[0] or b"",
        )
        for change in changes
    ]


def _keys_at(change: Change, data: bytes | None, edited: set[str]) -> set[str]:
    definitions = _definitions(change.path, data) if change.line else {}
    around = [key for key, item in definitions.items() if any(change.line in span for span in item.spans)]
    innermost = max(around, key=len, default=change.path)
    if innermost == change.path or is_function(innermost):
        return edited & {innermost}
    return {key for key in edited if key.startswith(innermost)}


@functools.lru_cache(maxsize=16)
def _hunks(before: bytes, after: bytes) -> Sequence[tuple[str, int, int, int, int]]:
    return difflib.SequenceMatcher(None, before.splitlines(), after.splitlines()).get_opcodes()


def rewritten_lines(edit: Edit, after: bytes) -> range:
    """The change's own line has become these."""
    index = edit.change.line - 1
    for kind, old_start, old_end, new_start, new_end in _hunks(edit.source, after):
        if kind == "replace" and old_start <= index < old_end:
            if old_end - old_start == new_end - new_start:
                return range(new_start + index - old_start + 1, new_start + index - old_start + 2)
            return range(new_start + 1, new_end + 1)
    return range(0)
