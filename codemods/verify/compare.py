"""Set two runs side by side, test by test, and judge each change by its tests."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from codemods.model import Change, Effect, Verdict
from codemods.verify.reach import Reach
from codemods.verify.results import SEVERITY, Result, Run

_GAVE_UP = ("FailedHealthCheck", "Unsatisfiable")
_WORST_FIRST = (Verdict.REGRESSED, Verdict.EXPOSED, Verdict.UNVERIFIED, Verdict.KEPT)


@dataclass(frozen=True)
class Subject:
    change: Change
    reach: Reach


@dataclass(frozen=True)
class Pair:
    id: str
    new_id: str
    before: Result | None
    after: Result | None
    subjects: tuple[Change, ...]  # the changes that reach it
    verdict: Verdict
    why: str = ""
    is_flaky: bool = False

    @property
    def differs(self) -> bool:
        return self.verdict in (Verdict.REGRESSED, Verdict.EXPOSED)

    def flaky(self) -> "Pair":
        return replace(self, verdict=Verdict.UNVERIFIED, why="disagreed with itself on a rerun", is_flaky=True)


@dataclass(frozen=True)
class Judgement:
    change: Change
    verdict: Verdict
    why: str
    tests: tuple[Pair, ...] = ()


def _new_id(test_id: str, renamed: Mapping[str, str], collected: Collection[str]) -> str:
    if test_id in renamed:
        return renamed[test_id]
    function, bracket, row = test_id.removesuffix("]").partition("[")
    if not bracket or function not in renamed:
        return test_id
    new, _, new_row = renamed[function].removesuffix("]").partition("[")
    parts = row.split("-")  # the new row's id goes among those of other marks and of fixtures
    options = [
        f"{new}[{'-'.join([*parts[:at], *filter(None, [new_row]), *parts[at:]])}]" for at in range(len(parts) + 1)
    ]
    return next((option for option in options if option in collected), options[0])


def pair_up(before: Run, after: Run, subjects: Sequence[Subject]) -> list[Pair]:
    reaching: dict[str, list[Subject]] = {}
    for subject in subjects:
        for origin in subject.reach.origins:
            reaching.setdefault(origin, []).append(subject)
    renamings = [subject.change.renamed for subject in subjects if subject.change.renamed]
    olds_of: dict[str, list[str]] = {test_id: [] for test_id in after.origins}
    for old in before.origins:
        new = old
        for renamed in renamings:
            new = _new_id(new, renamed, after.origins)
        olds_of.setdefault(new, []).append(old)
    pairs: list[Pair] = []
    for new, olds in olds_of.items():
        origins = {after.origins.get(new, ""), *(before.origins[old] for old in olds)}
        own = list({id(s): s for origin in origins for s in reaching.get(origin, ())}.values())
        if not olds or new not in after.origins or own:
            verdict, why = _judge(new, olds, before, after, own)
            changes = tuple(subject.change for subject in own)
            pairs += [
                Pair(old, new, before.results.get(old), after.results.get(new), changes, verdict, why)
                for old in olds or [new]
            ]
    return pairs


def _judge(test_id: str, olds: list[str], before: Run, after: Run, subjects: list[Subject]) -> tuple[Verdict, str]:
    new, path = after.results.get(test_id), test_id.partition("::")[0]
    if test_id not in after.origins:
        cause = after.uncollected.get(path)
        return Verdict.REGRESSED, f"vanished, since {path} no longer loads: {cause}" if cause else "vanished"
    if not olds:
        if not any(after.origins[test_id] in s.change.revived or test_id in s.change.revived for s in subjects):
            return Verdict.REGRESSED, "appeared, and did not exist before"
        if new and new.outcome == "failed":
            return Verdict.EXPOSED, f"was hidden, and fails: {new.summary}"
        return (Verdict.KEPT, "") if new and new.really_ran else (Verdict.UNVERIFIED, _why_not_run(new))
    old = _together([before.results.get(old_id) for old_id in olds])
    if not old or not old.outcome:
        return Verdict.UNVERIFIED, _why_not_run(old)
    if not new:
        return Verdict.REGRESSED, f"{old.outcome} before, and was not run after"
    return _judge_results(old, new, {subject.change.effect for subject in subjects})


def _together(results: list[Result | None]) -> Result | None:
    """Several tests that became the subtests of one."""
    found = [result for result in results if result and result.outcome]
    if len(results) == 1 or len(found) < len(results):
        return next(result for result in results if len(results) == 1 or result not in found)
    worst = max(found, key=lambda result: SEVERITY.index(result.outcome or ""))
    in_bodies = sum(result.assertions - result.in_hooks for result in found)
    return replace(worst, assertions=in_bodies + worst.in_hooks, failures=sum(result.failures for result in found))


def _judge_results(old: Result, new: Result, effects: set[Effect]) -> tuple[Verdict, str]:
    counted = not (old.generated or new.generated)
    if old.outcome != new.outcome or old.crashed != new.crashed:
        lets_it_run = old.outcome == "skipped" and Effect.STRICTER in effects
        if lets_it_run and new.outcome == "failed" and not any(word in new.detail for word in _GAVE_UP):
            return Verdict.EXPOSED, f"was skipped, and now fails: {new.summary}"
        if lets_it_run and not new.outcome:
            return Verdict.UNVERIFIED, _why_not_run(new)
        promised = {("passed", "skipped"): Effect.SKIPS, ("skipped", "passed"): Effect.STRICTER}
        if not any((old.outcome, new.outcome) == pair and effect in effects for pair, effect in promised.items()):
            summary = old.summary if old.outcome == "failed" else new.summary
            detail = f": {summary}" if summary else ""
            return Verdict.REGRESSED, f"{old.outcome} before, and {new.outcome or 'hung'} after{detail}"
        lost = (old.assertions - old.in_hooks) - (new.assertions - new.in_hooks)
        if counted and new.outcome == "skipped" and lost > 0:
            return Verdict.REGRESSED, f"is now skipped, and {lost} of its assertions no longer ran"
        return Verdict.KEPT, ""
    if counted and old.assertions != new.assertions:
        return Verdict.REGRESSED, f"ran {old.assertions} assertions before, and {new.assertions} after"
    if counted and old.failures != new.failures:
        return Verdict.REGRESSED, f"had {old.failures} failures before, and {new.failures} after"
    if old.outcome == "failed" and _error_type(old) != _error_type(new):
        return Verdict.REGRESSED, f"fails in another way: {new.summary}"
    return (Verdict.KEPT, "") if new.really_ran else (Verdict.UNVERIFIED, _why_not_run(new))


def _error_type(result: Result) -> str:
    name = result.summary.partition(":")[0]
    return name if name.endswith(("Error", "Exception")) else "AssertionError"


def _why_not_run(result: Result | None) -> str:
    if not result:
        return "was not run"
    if result.crashed or not result.outcome:
        return result.detail.removeprefix("it ")
    how = "was skipped" if result.outcome == "skipped" else "failed before its first assertion"
    return f"{how}: {result.summary}" if result.summary else how


def judge_changes(before: Run, after: Run, subjects: Sequence[Subject], pairs: Sequence[Pair]) -> Iterator[Judgement]:
    tests_of: dict[Change, list[Pair]] = {subject.change: [] for subject in subjects}
    for pair in pairs:
        # A test beyond every change's reach can still vanish or appear, through any that is near it.
        path = pair.new_id.partition("::")[0]
        for change in pair.subjects or [subject.change for subject in subjects if path in subject.reach.modules]:
            tests_of[change].append(pair)
    for subject in subjects:
        tests = tests_of[subject.change]
        yield Judgement(subject.change, *_verdict(subject, tests, before, after), tuple(tests))


def _verdict(subject: Subject, tests: list[Pair], before: Run, after: Run) -> tuple[Verdict, str]:
    can_expose = subject.change.effect is Effect.STRICTER
    for pair in sorted(tests, key=lambda pair: _WORST_FIRST.index(pair.verdict)):
        if pair.verdict is Verdict.REGRESSED or (pair.verdict is Verdict.EXPOSED and can_expose) or pair.is_flaky:
            return pair.verdict, f"{pair.id} {pair.why}"
    if strays := before.strays | after.strays:
        return Verdict.UNVERIFIED, f"the tests imported {min(strays)} from your tree, and not from the copy"
    ran = sum(pair.verdict is not Verdict.UNVERIFIED for pair in tests)
    if not ran:
        for path in sorted(subject.reach.modules & before.uncollected.keys()) if not tests else ():
            return Verdict.UNVERIFIED, f"{path} could not be loaded: {before.uncollected[path]}"
        return (
            Verdict.UNVERIFIED,
            f"{tests[0].id} {tests[0].why}" if tests else "the runner collected no test that reaches it",
        )
    if unused := sorted(set(subject.change.files) - after.loaded):
        cause = after.uncollected.get(unused[0])
        return (
            Verdict.UNVERIFIED,
            f"{unused[0]} could not be loaded: {cause}" if cause else f"the copy's {unused[0]} was never imported",
        )
    for path in sorted(set(subject.change.files) & after.uncollected.keys()):
        return Verdict.UNVERIFIED, f"{path} could not be loaded: {after.uncollected[path]}"
    troubled = [pair for pair in tests if pair.before and (pair.before.crashed or not pair.before.outcome)]
    notes = [f"{ran} of {len(tests)} tests ran", *(f"{pair.id} {pair.why}" for pair in troubled)]
    for path in sorted(subject.reach.modules & after.uncollected.keys())[:3]:
        notes.append(f"{path} could not be loaded: {after.uncollected[path]}")
    return Verdict.KEPT, "; ".join(notes)
