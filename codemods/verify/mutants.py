"""This module looks for a fault in the library that the old tests catch and the new ones miss."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from codemods.model import Verdict
from codemods.verify.copies import Tree
from codemods.verify.judgements import Judgement
from codemods.verify.mutations import Mutant, choose_mutants
from codemods.verify.results import module_of
from codemods.verify.runner import Job, Runner

# A mutant may loop for ever. Its tests get so many times what they took without it, and some seconds more.
_SLOWDOWN, _GRACE = 3, 3


@dataclass(frozen=True)
class MutantCounts:
    tried: int
    caught_before: int
    missed_after: int


class _Side:
    """This is one tree, with the lines that its passing tests cover."""

    def __init__(self, runner: Runner, tree: Tree, job: Job, task: str) -> None:
        self._runner, self._tree, self._job = runner, tree, replace(job, traced_files=frozenset())
        run = runner.run(tree, job, task)
        self.passing = {test: result for test, result in run.results.items() if result.outcome == "passed"}
        self._start_up = run.seconds - min(run.seconds / 2, sum(result.seconds for result in run.results.values()))
        self._covering: dict[str, set[str]] = {}
        for test, result in self.passing.items():
            for line in result.lines:
                self._covering.setdefault(line, set()).add(test)

    @property
    def covered(self) -> dict[str, set[int]]:
        found: dict[str, set[int]] = {}
        for place in self._covering:
            path, _, line = place.rpartition(":")
            found.setdefault(path, set()).add(int(line))
        return found

    def covering(self, mutant: Mutant) -> set[str]:
        return self._covering.get(f"{mutant.path}:{mutant.line}", set())

    def failing(self, tests: set[str], mutant: Mutant | None) -> set[str]:
        """The run ends at the first failure. If it hangs, or a module does not load, all that is left fails."""
        if not tests:
            return set()
        limit = _GRACE + _SLOWDOWN * (self._start_up + sum(self.passing[test].seconds for test in tests))
        files = {mutant.path: mutant.mutated.data} if mutant else {}
        tree = replace(self._tree, other_files={**self._tree.other_files, **files})
        run = self._runner.run(tree, replace(self._job.narrowed_to(frozenset(tests)), time_limit=limit))
        failed = {test for test, result in run.results.items() if result.outcome in ("failed", None)}
        broken = {test for test in tests - run.results.keys() if run.timed_out or run.why_uncollected(module_of(test))}
        return failed or broken


def try_mutants(
    runner: Runner, before: Tree, after: Tree, job: Job, judgements: Sequence[Judgement]
) -> tuple[list[Judgement], MutantCounts]:
    """A change is regressed if one of its old tests catches a mutant that no new test does."""
    pairs = {old: pair for item in judgements for pair in item.tests for old in pair.olds}
    if not pairs:
        return list(judgements), MutantCounts(0, 0, 0)
    snapshot = after.project.snapshot
    job = replace(job, traced_files=snapshot.paths - job.test_code, traces_work=False)
    old = _Side(runner, before, job.narrowed_to(frozenset(pairs)), "Old coverage")
    new = _Side(runner, after, job, "New coverage")
    mutants = choose_mutants(snapshot, old.covered, runner.options.mutants)
    caught = 0
    missed: list[tuple[Mutant, set[str]]] = []
    for done, mutant in enumerate(mutants):
        runner.progress("Mutants", done, len(mutants))
        if not (catchers := old.failing(old.covering(mutant), mutant) & pairs.keys()):
            continue
        # A cache may hide a line from the test that has taken a catcher's place.
        successors = {test for catcher in catchers for test in pairs[catcher].news if test in new.passing}
        if new.failing(new.covering(mutant) | successors, mutant):
            caught += 1
        elif not old.failing(old.covering(mutant), None):  # Otherwise they need other tests, or are flaky.
            caught += 1
            missed.append((mutant, catchers))
    return [_with_misses(item, missed) for item in judgements], MutantCounts(len(mutants), caught, len(missed))


def _with_misses(item: Judgement, missed: Iterable[tuple[Mutant, set[str]]]) -> Judgement:
    own = {old for pair in item.tests if any(edit.change == item.change for edit in pair.edits) for old in pair.olds}
    found = [(mutant, min(catchers & own)) for mutant, catchers in missed if catchers & own]
    if not found:
        return item
    mutant, catcher = found[0]
    why = f"{catcher} caught a mutant at {mutant.path}:{mutant.line}, and the new tests miss it"
    why = item.why if item.verdict is Verdict.REGRESSED else why
    return replace(item, verdict=Verdict.REGRESSED, why=why, missed=tuple(mutant for mutant, _ in found))
