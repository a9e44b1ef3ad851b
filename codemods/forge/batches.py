"""A batch holds the changes of one pull request."""

import hashlib
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from codemods.api import Rule
from codemods.edits.patch import unified
from codemods.model import Change, CodemodsError, Decline, Verdict
from codemods.workspace.snapshot import FileEdit

_LONGEST_TITLE = 200
_TITLE_FIELD = re.compile(r"\{(\w+)\}")


class Judged(Protocol):
    """A change has this verdict from a run of the tests."""

    @property
    def change(self) -> Change: ...
    @property
    def verdict(self) -> Verdict: ...
    @property
    def why(self) -> str: ...


@dataclass(frozen=True, eq=False)
class Batch:
    """One rule makes these edits to the base commit, and they need no other batch."""

    rule: Rule
    changes: Sequence[Change]
    edits: Sequence[FileEdit]
    verdicts: Sequence[Judged] = ()  # They include those on changes that were left out.
    declined: Sequence[Decline] = ()
    part: str = ""  # It is empty unless the rule's changes were split.
    prefix: str = ""  # It leads from the git top level to the root.
    command: str = ""  # It reproduces the edits.
    is_reviewed: bool = False

    @property
    def branch(self) -> str:
        return "-".join(filter(None, [f"codemods/{self.rule.name}", self.part]))

    @cached_property
    def files(self) -> Mapping[str, bytes]:
        return {self.prefix + edit.path: edit.after for edit in self.edits}

    @cached_property
    def _changed_lines(self) -> list[list[bytes]]:
        return [[line for line in unified(edit).split(b"\n")[2:] if line[:1] in (b"+", b"-")] for edit in self.edits]

    @property
    def line_counts(self) -> tuple[int, int]:
        marks = [line[:1] for lines in self._changed_lines for line in lines]
        return marks.count(b"+"), marks.count(b"-")

    @property
    def content_hash(self) -> str:
        """The same changed lines have the same hash, wherever the base has moved them."""
        return hashlib.sha256(repr([list(self.files), self._changed_lines]).encode()).hexdigest()[:16]

    def title(self, template: str) -> str:
        fields = {"transform": self.rule.name, "summary": self.rule.title, "count": str(len(self.changes))}
        text = _TITLE_FIELD.sub(lambda hit: fields[hit[1]], " ".join(template.split()))[:_LONGEST_TITLE]
        return f"{text} ({self.part})" if self.part else text


def left_out(verdicts: Sequence[Judged], changes: Sequence[Change]) -> list[Judged]:
    """Return the verdicts on changes that are not among those made."""
    made = {change.id for change in changes}
    return [item for item in verdicts if item.change.id not in made]


def tally(verdicts: Sequence[Judged]) -> str:
    """Return a text such as "2 kept, 1 exposed"."""
    return ", ".join(f"{number} {verdict}" for verdict, number in Counter(item.verdict for item in verdicts).items())


def check_template(template: str) -> None:
    if unknown := set(_TITLE_FIELD.findall(template)) - {"transform", "summary", "count"}:
        raise CodemodsError(f"--title has no field {{{min(unknown)}}}. Use {{transform}}, {{summary}} or {{count}}.")
    if not template.strip():
        raise CodemodsError("--title is empty")
