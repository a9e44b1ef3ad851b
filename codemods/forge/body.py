"""The text of a pull request is written for its reviewer."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from codemods.forge.batches import Batch, left_out, tally
from codemods.forge.markdown import block, code, prose
from codemods.forge.markers import Marker
from codemods.model import Change, Safety, Verdict, count

_MOST_ROWS = 300
_MOST_UNFOLDED_ROWS = 10
_LONGEST_ROW_TEXT = 500
_LONGEST_COMMAND = 4000


def write_body(batch: Batch, related: Sequence[str], marker: Marker, longest: int) -> str:
    """Lists get shorter until the text fits, so that no section is cut off."""
    rows = _MOST_ROWS
    while True:
        body = _Body(batch, rows).text(related, marker)
        if len(body.encode()) <= longest - 100 or not rows:
            return body
        rows = rows * 2 // 3


@dataclass(frozen=True)
class _Body:
    """Each section is a list of paragraphs, which is empty if there is nothing to say."""

    batch: Batch
    most_rows: int

    def text(self, related: Sequence[str], marker: Marker) -> str:
        sections = [
            self._introduction(),
            self._kinds(),
            self._probable_bugs(),
            self._unsafe_changes(),
            self._changes(),
            self._notes(),
            self._renamed_tests(),
            self._verification(),
            self._related(related),
            self._declined(),
            self._reproduction(),
            [str(marker)],
        ]
        return "\n\n".join(paragraph for section in sections for paragraph in section if paragraph)

    def _list(self, rows: Sequence[str], label: str, *, head: str = "", is_folded: bool = False) -> str:
        text = head + "\n".join(rows[: self.most_rows])
        if len(rows) > self.most_rows:
            text += f"\n\n... and {len(rows) - self.most_rows} more."
        if is_folded or len(rows) > _MOST_UNFOLDED_ROWS:
            return f"<details>\n<summary>{label}</summary>\n\n{text}\n\n</details>"
        return text

    def _section(self, heading: str, rows: Sequence[str], noun: str, lead: str = "", head: str = "") -> list[str]:
        return [f"### {heading}", lead, self._list(rows, count(len(rows), noun), head=head)] if rows else []

    def _introduction(self) -> list[str]:
        batch, rule, (added, removed) = self.batch, self.batch.rule, self.batch.line_counts
        unsafe = sum(change.safety is Safety.UNSAFE for change in batch.changes)
        safe = len(batch.changes) - unsafe
        extent = f"{count(len(batch.changes), 'change')} in {count(len(batch.files), 'file')}"
        counts = f"**{extent}** (+{added}, -{removed} lines)"
        paragraphs = [
            prose(rule.summary),
            prose(rule.why),
            f"**What to look at:** {prose(rule.unsafe)}" if rule.unsafe else "",
        ]
        if batch.is_reviewed:
            return [
                *paragraphs,
                f"{counts}. Each was chosen, and perhaps edited, in `codemods review`.",
            ]
        if not rule.safe_because:
            return [*paragraphs, f"{counts}. `codemods` has not shown that this rule's changes are safe."]
        paragraphs.append(f"{counts}: {safe} safe, {unsafe} unsafe.")
        return [*paragraphs, f"**What makes a change safe:** {prose(rule.safe_because)}" if safe else ""]

    def _kinds(self) -> list[str]:
        counts = Counter(change.kind for change in self.batch.changes)
        rows = [
            f"- {prose(description)} ({count(counts[kind], 'change')})"
            for kind, description in self.batch.rule.kinds.items()
            if kind in counts
        ]
        return self._section("What it does", rows, "kind")

    def _probable_bugs(self) -> list[str]:
        absent = left_out(self.batch.verdicts, self.batch.changes)
        rows = [
            f"- {_where(item.change)}: {prose(item.change.title)} ({'left out' if item in absent else 'included'}): "
            + code(_shortened(item.why))
            for item in self.batch.verdicts
            if item.verdict is Verdict.EXPOSED
        ]
        lead = "Each of these changes makes a test check more, and the test then fails. The code or the test is wrong."
        return self._section("Probable bugs", rows, "failure", lead)

    def _unsafe_changes(self) -> list[str]:
        """What the rule says of all its changes is said once, at the top."""
        rows = [
            f"- {_where(change)}: {prose(change.title)}. {prose(change.note or '')}"
            for change in self.batch.changes
            if change.safety is Safety.UNSAFE and change.note != self.batch.rule.unsafe
        ]
        return self._section("Unsafe: look at these first", rows, "unsafe change")

    def _changes(self) -> list[str]:
        table = [["file", "tests and change", "detail"], ["---"] * 3]
        for change in self.batch.changes:
            table.append(
                [_where(change), prose(change.title) + _other_files(change), prose(_shortened(change.summary))]
            )
        columns = 3 if any(change.summary for change in self.batch.changes) else 2
        header, divider, *rows = (f"| {' | '.join(cells[:columns])} |" for cells in table)
        return self._section("Changes", rows, "change", head=f"{header}\n{divider}\n")

    def _notes(self) -> list[str]:
        notes = [change.note for change in self.batch.changes if change.note and change.safety is Safety.SAFE]
        return self._section("Notes", [f"- {prose(note)}" for note in dict.fromkeys(notes)], "note")

    def _renamed_tests(self) -> list[str]:
        rows = [
            f"- {code(old)} is now {code(new.rpartition('::')[2])}"
            for change in self.batch.changes
            for old, new in change.renamed.items()
        ]
        return self._section("Renamed tests", rows, "renamed test")

    def _verification(self) -> list[str]:
        verdicts = self.batch.verdicts
        if not verdicts:
            return []
        absent = left_out(verdicts, self.batch.changes)
        rows = [
            f"- {item.verdict}{', left out' if item in absent else ''}: {_where(item.change)}: "
            + prose(_shortened(item.why))
            for item in verdicts
        ]
        lead = f"The tests that these changes affect ran before and after: {tally(verdicts)}."
        return ["### Verification", lead, self._list(rows, "Verdicts", is_folded=True)]

    def _related(self, related: Sequence[str]) -> list[str]:
        named = ", ".join(related[: self.most_rows + 1])
        text = f"These touch some of the same files, and may conflict once one is merged: {named}."
        return ["### Related", text] if related else []

    def _declined(self) -> list[str]:
        rows = [
            f"- {code(f'{item.path}:{item.line}')} ({prose(item.reason)}): {prose(item.message)}"
            for item in self.batch.declined
        ]
        return [self._list(rows, f"{len(rows)} declined", is_folded=True)] if rows else []

    def _reproduction(self) -> list[str]:
        command = self.batch.command[:_LONGEST_COMMAND]
        return ["To reproduce it, from the top of the repository:", block(command)] if command else []


def _where(change: Change) -> str:
    return code(f"{change.path}:{change.line}")


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_ROW_TEXT else f"{text[:_LONGEST_ROW_TEXT]}..."


def _other_files(change: Change) -> str:
    others = [path for path in change.files if path != change.path]
    more = f" and {len(others) - 3} more" if len(others) > 3 else ""
    return f"; also in {', '.join(map(code, others[:3]))}{more}" if others else ""
