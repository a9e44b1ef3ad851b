"""One transform's changes as one pull request, or as several smaller ones."""

import hashlib
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Protocol

from codemods.edits.patch import unified
from codemods.model import Change, CodemodsError, Verdict
from codemods.plan.planner import Plan
from codemods.workspace.discovery import compile_patterns

_CODEOWNERS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS", ".gitea/CODEOWNERS")


class Judged(Protocol):
    @property
    def change(self) -> Change: ...
    @property
    def verdict(self) -> Verdict: ...
    @property
    def why(self) -> str: ...


@dataclass(frozen=True, eq=False)
class Batch:
    part: str  # empty unless the changes were split
    plan: Plan
    verdicts: Sequence[Judged]
    prefix: str  # of the root, from the top level
    command: str

    @property
    def transform(self) -> str:
        return self.plan.report.request.transforms[0].name

    @property
    def branch(self) -> str:
        return f"codemods/{self.transform}" + f"-{self.part}" * bool(self.part)

    @cached_property
    def files(self) -> dict[str, bytes]:
        return {self.prefix + edit.path: edit.after for edit in self.plan.edits}

    @cached_property
    def _changed_lines(self) -> list[list[bytes]]:
        return [
            [line for line in unified(edit).split(b"\n")[2:] if line[:1] in (b"+", b"-")] for edit in self.plan.edits
        ]

    @property
    def line_counts(self) -> tuple[int, int]:
        marks = [line[:1] for lines in self._changed_lines for line in lines]
        return marks.count(b"+"), marks.count(b"-")

    @property
    def content(self) -> str:
        """The same for the same changed lines, wherever the base has moved them."""
        return hashlib.sha256(repr([list(self.files), self._changed_lines]).encode()).hexdigest()[:16]

    def title(self, template: str) -> str:
        report = self.plan.report
        fields = {
            "transform": self.transform,
            "summary": report.request.transforms[0].title,
            "count": str(len(report.changes)),
        }
        text = re.sub(r"\{(\w+)\}", lambda hit: fields[hit[1]], " ".join(template.split()))
        return text[:200] + f" ({self.part})" * bool(self.part)


def check_template(template: str) -> None:
    if unknown := set(re.findall(r"\{(\w+)\}", template)) - {"transform", "summary", "count"}:
        raise CodemodsError(f"--title has no field {{{min(unknown)}}}. Use {{transform}}, {{summary}} or {{count}}.")
    if not template.strip():
        raise CodemodsError("--title is empty")


def owners_in(top: Path) -> Callable[[str], str]:
    """The last line that matches a path decides."""
    file = next((top / name for name in _CODEOWNERS if (top / name).is_file()), None)
    if not file:
        raise CodemodsError("--split-by-owner needs a CODEOWNERS file, and the base has none")
    rules = []
    for line in file.read_text(encoding="utf-8-sig", errors="replace").splitlines():
        words = re.findall(r"(?:\\.|\S)+", re.sub(r"(^|\s)#.*", "", line))
        if words and not re.match(r"\^?\[|!", words[0]):
            try:
                rules.append(
                    (
                        compile_patterns([words[0]]),
                        "-".join(re.findall(r"[A-Za-z0-9]+", " ".join(words[1:]))).lower()[:60],
                    )
                )
            except ValueError:  # the forges pass over such a line too
                continue
    return lambda path: next((owners for matches, owners in reversed(rules) if matches(path)), "") or "unowned"


def split(
    plan: Plan, owner_of: Callable[[str], str] | None, most_files: int | None
) -> Iterator[tuple[str, frozenset[str]]]:
    """Each part's name and files. Files that one change ties together stay together."""
    units: list[set[str]] = []
    for change in plan.report.changes:
        touching = [unit for unit in units if not unit.isdisjoint(change.files)]
        units = [*(unit for unit in units if unit not in touching), set(change.files).union(*touching)]
    by_owner: dict[str, list[set[str]]] = {}
    for unit in sorted(units, key=min):
        parts = by_owner.setdefault(owner_of(min(unit)) if owner_of else "", [set()])
        if most_files and parts[-1] and len(parts[-1] | unit) > most_files:
            parts.append(set())
        parts[-1] |= unit
    for owner, parts in by_owner.items():
        for number, files in enumerate(parts, 1):
            yield "-".join(filter(None, [owner, str(number) * (len(parts) > 1)])), frozenset(files)
