"""The text of a pull request, written for its reviewer."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from codemods.forge.batches import Batch
from codemods.forge.markdown import block, code, prose
from codemods.model import Change, Safety

# On a line of its own, which text from the user's code never is. People and bots may write below it.
_MARKER = re.compile(r"^<!-- codemods (\S+) scope=(\w+) content=(\w+)( pending)? -->\s*$", re.MULTILINE)
_MOST_ROWS = 300


@dataclass(frozen=True)
class Marker:
    """Ends each body, and is all that we remember between runs."""

    transform: str
    scope: str  # stands for the paths and ids that the run was narrowed to, and for --unsafe
    content: str  # stands for the changed lines; "none" once we have closed it ourselves
    is_pending: bool = False  # its labels and reviewers are yet to be set

    def __str__(self) -> str:
        pending = " pending" * self.is_pending
        return f"<!-- codemods {self.transform} scope={self.scope} content={self.content}{pending} -->"


def marker_in(body: str) -> Marker | None:
    hit = _MARKER.search(body)
    return Marker(hit[1], hit[2], hit[3], bool(hit[4])) if hit else None


def with_marker(body: str, marker: Marker) -> str:
    return f"{_MARKER.sub('', body).rstrip()}\n\n{marker}"


def _where(change: Change) -> str:
    return code(f"{change.path}:{change.line}")


def _plural(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def write_body(batch: Batch, siblings: Sequence[str], marker: Marker, longest: int) -> str:
    """Lists get shorter until it fits, so that no section is cut off."""
    rows = _MOST_ROWS
    while len((body := _body(batch, siblings, marker, rows)).encode()) > longest - 100 and rows:
        rows = rows * 2 // 3
    return body


def _body(batch: Batch, siblings: Sequence[str], marker: Marker, most: int) -> str:
    def cut(rows: list[str]) -> str:
        return "\n".join(rows[:most]) + f"\n\n... and {len(rows) - most} more." * (len(rows) > most)

    def folded(summary: str, rows: list[str]) -> list[str]:
        return [f"<details>\n<summary>{summary}</summary>\n\n{cut(rows)}\n\n</details>"] if rows else []

    report, (added, removed) = batch.plan.report, batch.line_counts
    changes, transform = report.changes, report.request.transforms[0]
    unsafe = [change for change in changes if change.safety is Safety.UNSAFE]
    counts = (
        f"**{_plural(len(changes), 'change')} in {_plural(len(batch.files), 'file')}** (+{added}, -{removed} lines)"
    )
    parts = [prose(transform.summary), prose(transform.why)]
    parts.append(f"{counts}: {len(changes) - len(unsafe)} safe, {len(unsafe)} unsafe.")
    if len(unsafe) < len(changes):
        parts.append(f"**What makes a change safe:** {prose(transform.safe_because)}")
    if unsafe:
        parts += [
            "### Unsafe: look at these first",
            cut([f"- {_where(c)}: {prose(c.title)}. {prose(c.note or '')}" for c in unsafe]),
        ]
    parts += [
        "### Changes",
        "| file | tests and change |\n| --- | --- |\n"
        + cut([f"| {_where(c)} | {prose(c.title)}{_also(c)} |" for c in changes]),
    ]
    if notes := list(
        dict.fromkeys(f"- {prose(change.note)}" for change in changes if change.note and change not in unsafe)
    ):
        parts += ["### Notes", cut(notes)]
    if renamed := [
        f"- {code(old)} is now {code(new.rpartition('::')[2])}" for c in changes for old, new in c.renamed.items()
    ]:
        parts += ["### Renamed tests", cut(renamed)]
    if batch.verdicts:
        tally = ", ".join(
            f"{number} {verdict}" for verdict, number in Counter(item.verdict for item in batch.verdicts).items()
        )
        rows = [
            f"- {item.verdict}{', left out' * (item.change not in changes)}: {_where(item.change)}: {prose(item.why)}"
            for item in batch.verdicts
        ]
        parts += [
            "### Verification",
            f"The tests that these changes reach ran before and after: {tally}.",
            *folded("Verdicts", rows),
        ]
    if siblings:
        named = ", ".join(siblings[: most + 1])
        parts += ["### Related", f"These touch some of the same files, and may conflict once one is merged: {named}."]
    declined = [
        f"- {code(f'{item.path}:{item.line}')} ({item.reason}): {prose(item.message)}" for item in report.declined
    ]
    parts += folded(f"{len(declined)} declined", declined)
    return "\n\n".join(
        [*parts, "To reproduce it, from the top of the repository:", block(batch.command[:4000]), str(marker)]
    )


def _also(change: Change) -> str:
    others = [path for path in change.files if path != change.path]
    more = f" and {len(others) - 3} more" * (len(others) > 3)
    return f"; also in {', '.join(map(code, others[:3]))}{more}" if others else ""
