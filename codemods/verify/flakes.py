"""A difference is flaky if it goes away in a run that is just like the first. A lost test never is."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from codemods.model import Verdict
from codemods.verify.compare import Finding, compare
from codemods.verify.copies import Tree
from codemods.verify.matching import Match
from codemods.verify.pairs import Pair
from codemods.verify.results import Run, module_of
from codemods.verify.runner import Job, Runner

_RECOUNTS = 8  # A test that tosses a coin agrees with itself so many times in one case of 128.


class Side(NamedTuple):
    tree: Tree
    first: Run


class Flakes:
    """This remembers what reruns made of each difference, so that a bisection does not repeat them."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._is_flaky: dict[tuple[str, str], bool] = {}
        self._counts_vary: set[tuple[str, str]] = set()

    def mark(self, pairs: Sequence[Pair], before: Side, after: Side, job: Job) -> None:
        doomed = {edit for pair in pairs if not pair.news for edit in pair.edits}  # No rerun can save these.
        differing = [
            pair
            for pair in pairs
            if pair.finding.differs and pair.news and all(pair.news.values()) and not doomed.issuperset(pair.edits)
        ]
        if unsettled := [pair for pair in differing if (pair.id, pair.finding.why) not in self._is_flaky]:
            flaky = self._flaky_among(unsettled, before, after, job)
            self._is_flaky.update({(pair.id, pair.finding.why): pair in flaky for pair in unsettled})
            suspects = [pair for pair in unsettled if pair not in flaky and pair.finding.gained_checks]
            self._counts_vary.update((pair.id, pair.finding.why) for pair in self._recount(suspects, before, job))
        for pair in differing:
            key = pair.id, pair.finding.why
            if self._is_flaky[key] or key in self._counts_vary:
                # A difference that outlasted the first reruns may be real too, so its change is never kept.
                blocks = pair.is_reached or key in self._counts_vary
                pair.finding = Finding(Verdict.UNVERIFIED, "disagreed with itself on a rerun", blocks=blocks)

    def _recount(self, pairs: list[Pair], before: Side, job: Job) -> list[Pair]:
        """The old tests run again by themselves. The result holds those whose number of checks is not steady."""
        if not pairs:
            return []
        job = job.narrowed_to(frozenset(test for pair in pairs for test in pair.olds))
        counts: dict[Pair, set[int]] = {pair: set() for pair in pairs}
        for _ in range(_RECOUNTS):
            run = self._runner.run(before.tree, job, "Rerun")
            for pair in pairs:
                if result := run.result_of(list(pair.olds)):
                    counts[pair].add(result.checks)
            has_hung = any(not result.outcome for result in run.results.values())
            if has_hung or all(len(seen) > 1 for seen in counts.values()):
                break
        return [pair for pair in pairs if len(counts[pair]) > 1]

    def _flaky_among(self, pairs: list[Pair], before: Side, after: Side, job: Job) -> list[Pair]:
        """Their own modules are quick to run. But a difference may need the rest of the suite to show."""
        modules = frozenset(path for pair in pairs for path in pair.modules)
        if modules >= set(map(module_of, [*before.first.tests, *after.first.tests])):
            return self._rerun(pairs, before, after, job, [before.first], [after.first])
        olds: list[Run] = []
        news: list[Run] = []
        flaky = self._rerun(pairs, before, after, replace(job, focus=modules), olds, news)
        unclear = [pair for pair in pairs if pair not in flaky and _ever_agrees(pair, olds or [before.first], news)]
        return flaky + self._rerun(unclear, before, after, job, [before.first], [after.first])

    def _rerun(
        self, pairs: list[Pair], before: Side, after: Side, job: Job, olds: list[Run], news: list[Run]
    ) -> list[Pair]:
        """Each side runs twice in a row at some point, which also shows up a test that alternates."""
        flaky: list[Pair] = []
        for side, runs in ((after, news), (before, olds), (before, olds), (after, news)):
            pending = [pair for pair in pairs if pair not in flaky]
            if not pending or (side is before and not any(pair.olds for pair in pending)):
                continue
            runs.append(self._runner.run(side.tree, job, "Rerun"))
            flaky += [pair for pair in pending if _is_flaky(pair, olds or [before.first], news)]
            if any(result and not result.outcome for pair in pending for result in pair.news.values()):
                break  # To wait out a hang twice is enough.
        return flaky


def _ever_agrees(pair: Pair, olds: Sequence[Run], news: Sequence[Run]) -> bool:
    return any(
        not compare(Match(list(pair.olds), list(pair.news)), old, new, pair.leeway).differs
        for old, new in product(olds, news)
        if pair.olds.keys() <= old.results.keys() and pair.news.keys() <= new.results.keys()
    )


def _varies(test: str, runs: Sequence[Run]) -> bool:
    results = (run.results[test] for run in runs if test in run.results)
    return len({repr((result.outcome, result.error, result.checks, result.tolerances)) for result in results}) > 1


def _is_flaky(pair: Pair, olds: Sequence[Run], news: Sequence[Run]) -> bool:
    """A test that computes its tolerances from random data never agrees with itself, on either side."""
    was_unsteady = any(_varies(test, olds) for test in pair.olds)
    outcomes = {result.outcome if result else None for result in (*pair.olds.values(), *pair.news.values())}
    is_unsteady = was_unsteady or any(_varies(test, news) for test in pair.news)
    return (was_unsteady and outcomes == {"passed"}) or (is_unsteady and _ever_agrees(pair, olds, news))
