"""This module shows what `verify` found."""

from collections import Counter
from collections.abc import Iterator, Sequence

from rich.console import Console
from rich.table import Table

from codemods.model import Effect, Verdict, count
from codemods.ui.console import command_hint, location, plain
from codemods.verify.judge import Verification
from codemods.verify.judgements import Judgement
from codemods.verify.pairs import Pair
from codemods.verify.results import Result, module_of

_COLOURS = {
    Verdict.KEPT: "green",
    Verdict.EXPOSED: "yellow",
    Verdict.REGRESSED: "red",
    Verdict.UNVERIFIED: "magenta",
}
_MOST_FAILURES = 3
_MOST_LINES = 25
_MOST_OF_A_KIND = 10
_MOST_PARTS = 3
_LONGEST_ROW = 60


def outcome_of(result: Result | None) -> str | None:
    return result.outcome if result else None


def show_verification(
    console: Console,
    verification: Verification,
    *,
    isolate: bool,
    left_out: Sequence[Judgement] | None = None,
    next_command: str | None = None,
) -> None:
    """After `apply`, which has listed what it made, the kept changes are not listed again."""
    judgements = verification.judgements
    if not judgements:
        if left_out is None:
            console.print("Nothing to change, so nothing to verify.")
        return
    for item in judgements:
        if left_out is None or item.verdict is not Verdict.KEPT:
            _show_judgement(console, item, "left out, " if item in (left_out or ()) else "")
    pairs = [pair for item in judgements for pair in item.tests]
    before = {test: outcome_of(result) for pair in pairs for test, result in pair.olds.items()}
    outcomes = [(test, outcome_of(result)) for pair in pairs for test, result in pair.news.items()]
    # A test with several changes may have run once for each, and counts as failed if any one fails it.
    after = dict(outcomes) | {test: outcome for test, outcome in outcomes if outcome == "failed"}
    if isolate:
        _show_isolated(console, after)
    if pairs:
        console.print()
        console.print(_outcomes(Counter(before.values()), Counter(after.values())))
    console.print()
    if mutants := verification.mutants:
        caught = f"the old tests caught {mutants.caught_before}, and the new ones miss {mutants.missed_after} of those"
        console.print(f"{count(mutants.tried, 'mutant')}: {caught}.")
    if written := verification.written:
        console.print(
            plain(f"These changed in your own tree while the tests ran: {', '.join(written[:_MOST_OF_A_KIND])}.")
        )
    tally = Counter(item.verdict for item in judgements)
    verdicts = ", ".join(f"{tally[verdict]} {verdict}" for verdict in Verdict)
    total = count(len(judgements), "change" if judgements[0].change.transform else "file")
    console.print(plain(f"{total}: {verdicts}. Ran {verification.runner}."))
    if next_command:
        console.print(command_hint("Make the changes that hold", next_command))
    _show_revived(console, [item for item in judgements if item.change.effect is Effect.STRICTER])


def _outcomes(before: Counter[str | None], after: Counter[str | None]) -> Table:
    table = Table("tests", box=None, pad_edge=False)
    table.add_column("before", justify="right")
    table.add_column("after", justify="right")
    for outcome in ("passed", "failed", "skipped", "xfailed", None):
        if before[outcome] or after[outcome]:
            table.add_row(outcome or "not run", str(before[outcome]), str(after[outcome]))
    return table


def findings(item: Judgement) -> list[str]:
    """For an edit by hand, these lines list all that happened to its tests, the worst first."""
    if item.change.transform:
        return [item.why]
    kinds: dict[tuple[bool, str], list[str]] = {}
    for pair in item.tests:
        for is_harmless, words in _events(pair):
            if _is_told_under(item, pair, is_harmless=is_harmless):
                kind = is_harmless, " ".join(words.split()[:2])
                kinds.setdefault(kind, []).append(f"{_shortened(pair.id)} {words}")
    lines = []
    for kind in sorted(kinds):
        lines += kinds[kind][:_MOST_OF_A_KIND]
        if more := len(kinds[kind][_MOST_OF_A_KIND:]):
            lines.append(f"... and {more} more like these, which --format json lists")
    is_told = any(pair.finding.differs or pair.finding.blocks for pair in item.tests if item.why.startswith(pair.id))
    return lines if is_told else [item.why, *lines]


def _is_told_under(item: Judgement, pair: Pair, *, is_harmless: bool) -> bool:
    """Harm is told under each file that answers for it, and the rest under the test's own file if that was edited."""
    answering = {edit.change.path for edit in pair.edits}
    if is_harmless and answering & pair.modules:
        return item.change.path in pair.modules
    return item.change.path in answering


def _shortened(test_id: str) -> str:
    function, _, row = test_id.partition("[")
    return f"{function}[{row[:_LONGEST_ROW]}...]" if len(row) > _LONGEST_ROW + 4 else test_id


def _events(pair: Pair) -> Iterator[tuple[bool, str]]:
    finding = pair.finding
    if finding.differs or finding.blocks or (finding.why and finding.verdict is Verdict.KEPT):
        yield finding.verdict is Verdict.KEPT, finding.why
    elif not pair.olds:
        yield True, f"is new, and {finding.why}" if finding.why else "is new"
    if pair.olds and pair.olds.keys() < pair.news.keys():
        parts = [_shortened(new).removeprefix(f"{module_of(pair.id)}::") for new in pair.news if new not in pair.olds]
        more = f" and {len(parts[_MOST_PARTS:])} more" if parts[_MOST_PARTS:] else ""
        yield True, f"was split, and some of its checks are now in {', '.join(parts[:_MOST_PARTS])}{more}"
    elif pair.olds and pair.news and pair.olds.keys() != pair.news.keys():
        new = _shortened(next(iter(pair.news)))
        path = module_of(pair.id)
        others = len(pair.news) - 1
        verb = "was split into" if others else "was renamed to" if module_of(new) == path else "was moved to"
        how = f"{verb} {new.removeprefix(f'{path}::')}"
        joined = f", along with {count(len(pair.olds) - 1, 'other test')}" if len(pair.olds) > 1 else ""
        yield True, how + (f" and {others} more" if others else "") + joined


def _show_judgement(console: Console, item: Judgement, prefix: str) -> None:
    change = item.change
    head = plain(f"{prefix}{item.verdict}: ", _COLOURS[item.verdict]) + plain(
        location(change.path, change.line), "bold"
    )
    tail = plain(f": {change.title} ") + plain(f"[{change.id}]", "dim") if change.transform else f" ({change.title})"
    console.print(head + tail)
    for line in findings(item):
        console.print(plain(f"    {line}", "dim" if item.verdict is Verdict.KEPT else ""))
    if change.effect is not Effect.STRICTER or item.verdict is not Verdict.EXPOSED:
        _show_failures(console, item)
    for mutant in item.missed:
        console.print("    The old tests catch this mutant, and the new ones miss it:", style="bold")
        for line in mutant.diff.split("\n"):
            console.print(plain(f"        {line}", {"-": "red", "+": "green"}.get(line[:1], "")))


def _show_failures(console: Console, item: Judgement) -> None:
    for test, detail in list(item.failures.items())[:_MOST_FAILURES]:
        console.print(plain(f"    {test}:", "bold"))
        for line in detail.splitlines()[-_MOST_LINES:]:
            console.print(plain(f"        {line}"))


def _show_revived(console: Console, revived: Sequence[Judgement]) -> None:
    """These changes make a test run or check more. One that fails has probably been hiding a bug."""
    if not revived:
        return
    tally = Counter(item.verdict for item in revived)
    passing, failing = tally[Verdict.KEPT], tally[Verdict.EXPOSED]
    words = f"{passing} {'passes' if passing == 1 else 'pass'} and {failing} {'fails' if failing == 1 else 'fail'}"
    rest = len(revived) - passing - failing
    console.print()
    console.print(f"Of {count(len(revived), 'revived check')}, {words}.", style="bold", end="")
    console.print(f" For the other {rest}, see above." if rest else "")
    for item in revived:
        if item.verdict is Verdict.EXPOSED:
            place = plain(location(item.change.path, item.change.line), "bold")
            console.print(plain("fails: ", "yellow") + place + plain(f": {item.change.title}"))
            _show_failures(console, item)


def _show_isolated(console: Console, outcomes: dict[str, str | None]) -> None:
    console.print()
    for test, outcome in sorted(outcomes.items()):
        label = "skipped" if outcome == "skipped" else f"ran ({outcome})" if outcome else "not run"
        console.print(plain(f"{label:14}{test}"))
