"""These functions show what `codemods pr` did, or would do."""

from collections.abc import Iterable, Sequence

from codemods.forge.planning import BatchPlan
from codemods.forge.publish import Event, preview_body
from codemods.ui.console import fail, location, out, plain, warning
from codemods.ui.report import why_no_changes


def show_dry_run(plan: BatchPlan, title: str, base: str) -> None:
    console = out()
    for batch in plan.batches:
        console.print(plain(batch.branch, "bold cyan") + plain(f" into {base}"))
        console.print(plain(batch.title(title), "bold"), end="\n\n")
        console.print(preview_body(batch, plan), end="\n\n")
    console.print("This was a dry run: nothing was written." if plan.batches else _why_none(plan))


def _why_none(plan: BatchPlan) -> str:
    return "Verification left no change to propose." if plan.left_out else why_no_changes(plan.problems)


def show_left_out(plan: BatchPlan) -> None:
    for item in plan.left_out:
        where = location(item.change.path, item.change.line)
        out().print(plain(f"left out, {item.verdict}: ", "yellow") + plain(f"{where}: {item.why}"))
    for name, needed in plan.waiting.items():
        text = f": waits for the changes of {' and '.join(needed)}. Run this again once they are merged, to open it."
        out().print(plain(f"codemods/{name}", "bold cyan") + plain(text))


def show_events(plan: BatchPlan, events: Iterable[Event], warnings: Sequence[str]) -> bool:
    """Return whether any event was a failure."""
    seen = []
    for event in events:
        seen.append(event)
        if event.is_failure:
            fail(f"{event.branch}: {event.text}")
        else:
            out().print(plain(event.branch, "bold cyan") + plain(f": {event.text}"))
    for text in dict.fromkeys(warnings):
        warning(text)
    if not seen:
        out().print(_why_none(plan))
    return any(event.is_failure for event in seen)
