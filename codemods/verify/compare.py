"""This module judges one test by what it did on both sides, and by what the changes that reach it may do."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from codemods.model import Effect, Verdict, count
from codemods.verify.checks import dropped, widened
from codemods.verify.edited import Edit
from codemods.verify.matching import Match
from codemods.verify.results import Result, Run, module_of
from codemods.verify.tolerances import loosened

_HYPOTHESIS_GAVE_UP = ("FailedHealthCheck", "Unsatisfiable")


class Finding(NamedTuple):
    verdict: Verdict
    why: str = ""
    blocks: bool = False  # An unverified test keeps its change from being kept, although other tests ran.
    gained_checks: int = 0  # The finding is that the test ran so many more checks, or fewer if this is negative.

    @property
    def differs(self) -> bool:
        return self.verdict.is_difference


@dataclass(frozen=True)
class Leeway:
    """A test may differ in these ways."""

    skips: bool
    stricter: bool
    by_hand: bool
    new_library: bool  # The old tests were written for another version of the library.

    @classmethod
    def of(cls, edits: Sequence[Edit], *, reached: bool, new_library: bool) -> "Leeway":
        """An effect holds only for the tests that run the edited code."""
        effects = {edit.change.effect for edit in edits if reached}
        by_hand = any(edit.by_hand for edit in edits)
        return cls(Effect.SKIPS in effects or (by_hand and reached), Effect.STRICTER in effects, by_hand, new_library)


def compare(match: Match, before: Run, after: Run, leeway: Leeway) -> Finding:
    old, new = before.result_of(match.olds), after.result_of(match.news)
    if not match.news:
        path = module_of(match.olds[0])
        cause = after.why_uncollected(path)
        lost = "was lost" if leeway.by_hand else "vanished"
        return Finding(Verdict.REGRESSED, f"{lost}, since {path} no longer loads: {cause}" if cause else lost)
    if not match.olds:
        if not leeway.stricter and not leeway.by_hand:
            return Finding(Verdict.REGRESSED, "appeared, and did not exist before")
        if before.failed_to_load(module_of(match.news[0])):
            return Finding(Verdict.UNVERIFIED, "has no old version that loads")
        if new and new.outcome == "failed":
            return Finding(
                Verdict.EXPOSED, f"{'was hidden' if leeway.stricter else 'is new'}, and fails: {new.summary}"
            )
        return _kept_if_it_ran(new)
    if not old or not old.outcome:
        return Finding(Verdict.UNVERIFIED, _why_not_run(old))
    if not new:
        return Finding(Verdict.REGRESSED, f"{old.outcome} before, and was not run after")
    if leeway.new_library and old.outcome == "failed":
        return _compare_outdated(old, new)
    if old.outcome != new.outcome or old.crashed != new.crashed:
        return _compare_outcomes(old, new, leeway)
    finding = _compare_runs(old, new, leeway, is_one_test=len(match.olds) == len(match.news))
    if finding.gained_checks < 0 and (gone := dropped(old, new, before.texts, after.texts)):
        more = f" and {len(gone) - 1} more" if gone[1:] else ""
        return finding._replace(why=f"{finding.why}: it dropped {gone[0]}{more}")
    return finding


def _compare_outdated(old: Result, new: Result) -> Finding:
    if (new.outcome, new.summary) == (old.outcome, old.summary):
        return _kept_if_it_ran(new)
    if new.outcome == "failed":
        return Finding(Verdict.EXPOSED, f"fails, and so does its old version on this library: {new.summary}")
    why = f"cannot be compared, since its old version fails on this library: {old.summary}"
    return Finding(Verdict.UNVERIFIED, why, blocks=True)


def _compare_outcomes(old: Result, new: Result, leeway: Leeway) -> Finding:
    fails = new.outcome in ("failed", "xfailed") and not any(word in new.detail for word in _HYPOTHESIS_GAVE_UP)
    was_silent = old.outcome == "skipped" or (old.outcome == "xfailed" and leeway.by_hand)
    if was_silent and (leeway.stricter or leeway.by_hand):
        if fails and new.outcome == "failed":
            return Finding(Verdict.EXPOSED, f"was {old.outcome}, and now fails: {new.summary}")
        if new.outcome in ("passed", None) or (fails and new.outcome == "xfailed"):
            looser = old.really_ran and loosened(old, new)
            return Finding(Verdict.REGRESSED, looser) if looser else _kept_if_it_ran(new)
    if old.outcome == "passed" and fails and leeway.stricter:
        return Finding(Verdict.EXPOSED, f"passed, and now fails: {new.summary}")
    if (old.outcome, new.outcome) == ("passed", "skipped") and leeway.skips:
        if old.own_checks:
            return Finding(Verdict.REGRESSED, f"is now skipped, but it ran {count(old.own_checks, 'assertion')} before")
        if old.steps > new.steps:
            return Finding(Verdict.REGRESSED, "is now skipped, and no longer runs code that could have failed")
        return Finding(Verdict.KEPT, "is now skipped, and checked nothing before")
    if leeway.by_hand and (old.outcome, new.outcome) == ("failed", "passed") and old.error != "AssertionError":
        why = f"passes, but cannot be compared, since its old version is broken: {old.summary}"
        return Finding(Verdict.UNVERIFIED, why, blocks=True)
    summary = old.summary if old.outcome == "failed" else new.summary
    detail = f": {summary}" if summary else ""
    return Finding(Verdict.REGRESSED, f"{old.outcome} before, and {new.outcome or 'hung'} after{detail}")


def _compare_runs(old: Result, new: Result, leeway: Leeway, *, is_one_test: bool) -> Finding:
    if old.outcome == "failed" and leeway.stricter:
        if old.summary == new.summary:
            return Finding(Verdict.UNVERIFIED, f"failed already: {old.summary}")
        return Finding(Verdict.EXPOSED, f"now fails earlier: {new.summary}")
    if old.outcome != "passed" and old.error != new.error:
        return Finding(Verdict.REGRESSED, f"fails in another way: {new.summary}")
    if old.outcome == "passed" and new.may_fail and not old.may_fail:
        return Finding(Verdict.REGRESSED, "still passes, but is now marked xfail, so a failure would go unnoticed")
    if finding := _compare_checks(old, new, leeway, is_one_test=is_one_test):
        return finding
    if old.outcome == "passed" and old.steps and not (new.steps or new.checks):
        return Finding(Verdict.REGRESSED, "no longer runs anything")
    if looser := loosened(old, new):
        return Finding(Verdict.REGRESSED, looser)
    return _kept_if_it_ran(new)


def _compare_checks(old: Result, new: Result, leeway: Leeway, *, is_one_test: bool) -> Finding | None:
    """The result is None if the new test checks as much as the old one did."""
    may_be_weakened = leeway.by_hand and old.outcome == "passed"
    if old.generated or new.generated:
        # Hypothesis may draw other examples, so only the number of different checks says anything.
        has_fewer_sites = len(new.sites) < len(old.sites)
        return _other_checks(len(old.sites), len(new.sites)) if may_be_weakened and has_fewer_sites else None
    if new.checks < old.checks and old.outcome != "skipped":
        return _other_checks(old.checks, new.checks)
    if may_be_weakened:
        if new.checks - new.any_error < old.checks - old.any_error:
            return Finding(Verdict.REGRESSED, "now accepts any exception, where it expected a certain kind before")
        if new.checks - new.with_itself < old.checks - old.with_itself:
            return Finding(Verdict.REGRESSED, "now compares a value with itself, in place of another check")
        if wider := widened(old, new):
            return Finding(Verdict.REGRESSED, wider)
    if leeway.by_hand or leeway.stricter:
        return None
    # A check may take two statements in another form. If the same ones run more often, the data is not the same.
    if is_one_test and new.checks > old.checks and len(new.sites) <= len(old.sites):
        return _other_checks(old.checks, new.checks)
    if new.failures < old.failures:
        return Finding(Verdict.REGRESSED, f"had {old.failures} failures before, and {new.failures} after")
    return None


def _other_checks(old: int, new: int) -> Finding:
    return Finding(Verdict.REGRESSED, f"ran {count(old, 'assertion')} before, and {new} after", gained_checks=new - old)


def _kept_if_it_ran(result: Result | None) -> Finding:
    return Finding(Verdict.KEPT) if result and result.really_ran else Finding(Verdict.UNVERIFIED, _why_not_run(result))


def _why_not_run(result: Result | None) -> str:
    if not result:
        return "was not run"
    if result.crashed or not result.outcome:
        return result.detail.removeprefix("it ")
    if result.outcome == "passed":
        return "is a coroutine or generator that nothing runs"
    if result.outcome == "skipped":
        how = "was skipped"
    elif result.own_checks:
        how = "met an error before it got through its checks"
    else:
        how = "failed before its first assertion" if result.error or result.outcome == "failed" else "is not run"
    return f"{how}: {result.summary}" if result.summary else how
