"""What `codemods pr` did, or would do."""

from collections.abc import Iterable, Sequence

from codemods.forge.batches import Batch, Judged
from codemods.forge.publish import Event, Wishes, preview_body
from codemods.ui.console import err, fail, location, out, plain


def show_dry_run(batches: Sequence[Batch], wishes: Wishes, base: str) -> None:
    console = out()
    for batch in batches:
        console.print(plain(batch.branch, "bold cyan") + plain(f" into {base}"))
        console.print(plain(batch.title(wishes.title), "bold"), end="\n\n")
        console.print(preview_body(batch, batches, wishes), end="\n\n")
    console.print("This was a dry run: nothing was written." if batches else "Nothing to change.")


def show_left_out(verdicts: Iterable[Judged]) -> None:
    for item in verdicts:
        where = location(item.change.path, item.change.line)
        out().print(plain(f"left out, {item.verdict}: ", "yellow") + plain(f"{where}: {item.why}"))


def show_warning(text: str) -> None:
    err().print(plain("warning: ", "yellow") + plain(text))


def show_events(events: Iterable[Event], warnings: Sequence[str]) -> bool:
    """Return whether any was a failure."""
    seen = []
    for event in events:
        seen.append(event)
        if event.is_failure:
            fail(f"{event.branch}: {event.text}")
        else:
            out().print(plain(event.branch, "bold cyan") + plain(f": {event.text}"))
    for warning in dict.fromkeys(warnings):
        show_warning(warning)
    if not seen:
        out().print("Nothing to change.")
    return any(event.is_failure for event in seen)
