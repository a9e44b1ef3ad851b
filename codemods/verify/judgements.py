"""This module gives each change its verdict, from the tests that it answers for."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from codemods.model import Change, Effect, Verdict
from codemods.verify.edited import Edit, is_function, rewritten_lines
from codemods.verify.mutations import Mutant
from codemods.verify.pairs import Pair
from codemods.verify.results import Run
from codemods.verify.selection import Selection
from codemods.workspace.snapshot import Snapshot


@dataclass(frozen=True)
class Judgement:
    change: Change
    verdict: Verdict
    why: str
    tests: tuple[Pair, ...] = ()
    missed: tuple[Mutant, ...] = ()  # The old tests catch these mutants, and the new ones do not.

    @property
    def failures(self) -> dict[str, str]:
        """This maps each test whose failure led to the verdict to its traceback."""
        guilty = (pair for pair in self.tests if pair.finding.differs and pair.finding.verdict is self.verdict)
        return {test: detail for pair in guilty for test, detail in pair.failures.items()}

    @property
    def failure(self) -> str:
        """This is the traceback of the first such test, or is empty."""
        return next(iter(self.failures.values()), "")


class Evidence:
    """This is what the two runs showed."""

    def __init__(self, before: Run, after: Run, pairs: Sequence[Pair], snapshot: Snapshot) -> None:
        self._before, self._after, self._pairs, self._snapshot = before, after, pairs, snapshot
        self._by_key: dict[str, list[Pair]] = {}
        self._notable: dict[Edit, list[Pair]] = {}
        for pair in pairs:
            for key in pair.keys:
                self._by_key.setdefault(key, []).append(pair)
            for edit in pair.edits if pair.finding.differs or pair.finding.blocks else ():
                self._notable.setdefault(edit, []).append(pair)

    def judgements(self, selections: Mapping[Edit, Selection]) -> Iterator[Judgement]:
        for edit, selection in selections.items():
            witnesses, notable = self._witnesses(edit, selection), self._notable.get(edit, [])
            others = self._with_keys(edit.keys) if edit.by_hand else []
            tests = tuple(dict.fromkeys([*witnesses, *others, *notable]))
            yield Judgement(edit.change, *self._verdict(edit, selection, witnesses, notable), tests)

    def _with_keys(self, keys: frozenset[str]) -> list[Pair]:
        found = {pair for key in keys for pair in self._by_key.get(key, ())}
        return sorted(found, key=lambda pair: pair.id)

    def _witnesses(self, edit: Edit, selection: Selection) -> list[Pair]:
        """One of these tests must have run. They are those closest to the edit."""
        for keys in (edit.keys, edit.shared_keys):
            functions = frozenset(filter(is_function, keys))
            classes = frozenset(key for key in keys if key.endswith("."))
            if found := self._with_keys(functions) or self._with_keys(classes):
                return found
            on_import = self._before.entered_on_import | self._after.entered_on_import
            if functions - on_import and not edit.by_hand:
                return []
        return [pair for pair in self._pairs if any(path in selection for path in pair.modules)]

    def _verdict(
        self, edit: Edit, selection: Selection, witnesses: list[Pair], notable: list[Pair]
    ) -> tuple[Verdict, str]:
        for verdict in (Verdict.REGRESSED, Verdict.EXPOSED, Verdict.UNVERIFIED):
            if found := [pair for pair in notable if pair.finding.verdict is verdict]:
                return verdict, found[0].sentence + (f" (and {len(found) - 1} more)" if found[1:] else "")
        ran = [pair for pair in witnesses if pair.finding.verdict is Verdict.KEPT]
        if doubt := next(self._doubts(edit, selection, witnesses, ran), None):
            return Verdict.UNVERIFIED, doubt
        troubled = [
            pair.sentence
            for pair in witnesses
            if any(result and (result.crashed or not result.outcome) for result in pair.olds.values())
        ]
        # Another change answers for these, or this one would not be kept.
        differing = sum(pair.finding.differs for pair in witnesses)
        others = [f"another edit answers for {differing} of the rest"] if differing and edit.by_hand else []
        return Verdict.KEPT, "; ".join(
            [f"{len(ran)} of {len(witnesses)} tests ran", *others, *troubled, *self._unloaded(selection)[:3]]
        )

    def _unloaded(self, selection: Selection) -> list[str]:
        causes = {**self._before.uncollected, **self._after.uncollected}
        return [f"{path} could not be loaded: {causes[path]}" for path in sorted(causes) if path in selection]

    def _doubts(self, edit: Edit, selection: Selection, witnesses: list[Pair], ran: list[Pair]) -> Iterator[str]:
        change, before, after = edit.change, self._before, self._after
        if strays := before.strays | after.strays:
            yield f"the tests imported {min(strays)} from your tree, and not from the copy"
        files = [path for path in change.files if path in self._snapshot.paths]
        for path in files:
            if cause := after.why_uncollected(path):
                yield f"{path} could not be loaded: {cause}"
            if path in before.uncollected and before.failed_to_load(path):
                yield f"the old {path} does not load, so there is nothing to compare with: {before.uncollected[path]}"
        if not ran:
            yield from (pair.sentence for pair in witnesses[:1])
            yield from self._unloaded(selection)
            yield "the runner ran no test that reaches it"
        for path in files:
            if path not in after.loaded and self._snapshot.read(path).strip():
                yield f"the runner never imported {path}"
        if change.effect is Effect.STRICTER and change.path in files:
            lines = after.loaded.get(change.path, set()).intersection(
                rewritten_lines(edit, self._snapshot.read(change.path))
            )
            passed = (result for pair in ran for result in pair.news.values() if result)
            sites = {site for result in passed for site in (*result.sites, *result.helper_sites)}
            if lines and sites.isdisjoint(f"{change.path}:{line}" for line in lines):
                yield "its tests ran, but none of them came to the new check"
