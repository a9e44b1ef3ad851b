"""What `verify` found."""

import json
from collections import Counter
from collections.abc import Sequence

from rich.console import Console
from rich.table import Table

from codemods.model import Verdict
from codemods.ui.console import count, location, plain
from codemods.verify.compare import Judgement, Pair
from codemods.verify.results import Result
from codemods.verify.verifier import Verification

_COLOURS = {
    Verdict.KEPT: "green",
    Verdict.EXPOSED: "yellow",
    Verdict.REGRESSED: "red",
    Verdict.UNVERIFIED: "magenta",
}
_MOST_FAILURES = 3
_MOST_LINES = 25


def _outcome(result: Result | None) -> str | None:
    return result.outcome if result else None


def as_json(verification: Verification) -> str:
    changes = [
        {
            "id": item.change.id,
            "transform": item.change.transform,
            "path": item.change.path,
            "verdict": item.verdict,
            "why": item.why,
            "tests": [
                {
                    "id": pair.id,
                    "new_id": pair.new_id,
                    "before": _outcome(pair.before),
                    "after": _outcome(pair.after),
                }
                for pair in item.tests
            ],
        }
        for item in verification.judgements
    ]
    return json.dumps({"version": 1, "changes": changes}, indent=2)


def show_verification(
    console: Console,
    verification: Verification,
    *,
    isolate: bool,
    left_out: Sequence[Judgement] | None = None,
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
    pairs = list({pair.id: pair for item in judgements for pair in item.tests}.values())
    if isolate:
        _show_isolated(console, pairs)
    table = Table("tests", box=None, pad_edge=False)
    table.add_column("before", justify="right")
    table.add_column("after", justify="right")
    before = Counter(_outcome(pair.before) for pair in pairs)
    after = Counter({pair.new_id: _outcome(pair.after) for pair in pairs}.values())
    for outcome in ("passed", "failed", "skipped", "xfailed", None):
        if before[outcome] or after[outcome]:
            table.add_row(outcome or "not run", str(before[outcome]), str(after[outcome]))
    if pairs:
        console.print()
        console.print(table)
    tally = Counter(item.verdict for item in judgements)
    verdicts = ", ".join(f"{tally[verdict]} {verdict}" for verdict in Verdict)
    console.print()
    console.print(plain(f"{count(len(judgements), 'change')}: {verdicts}. Ran {verification.runner}."))


def _show_judgement(console: Console, item: Judgement, prefix: str) -> None:
    change = item.change
    head = plain(f"{prefix}{item.verdict}: ", _COLOURS[item.verdict]) + plain(
        location(change.path, change.line), "bold"
    )
    console.print(head + plain(f": {change.title} ") + plain(f"[{change.id}]", "dim"))
    console.print(plain(f"    {item.why}", "dim" if item.verdict is Verdict.KEPT else ""))
    failures = [
        pair
        for pair in item.tests
        if pair.verdict is item.verdict and pair.differs and _outcome(pair.after) == "failed"
    ]
    for pair in failures[:_MOST_FAILURES]:
        console.print(plain(f"    {pair.new_id}:", "bold"))
        for line in pair.after.detail.splitlines()[-_MOST_LINES:] if pair.after else ():
            console.print(plain(f"        {line}"))


def _show_isolated(console: Console, pairs: Sequence[Pair]) -> None:
    console.print()
    for test, outcome in sorted({pair.new_id: _outcome(pair.after) for pair in pairs}.items()):
        label = "skipped" if outcome == "skipped" else f"ran ({outcome})" if outcome else "not run"
        console.print(plain(f"{label:14}{test}"))


def show_next(console: Console, command: str) -> None:
    console.print(plain("Make the changes that hold: ") + plain(command, "bold"))
