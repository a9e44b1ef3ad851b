"""The last words of `codemods review`."""

import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from rich.console import Console
from rich.text import Text

from codemods.edits.patch import unified
from codemods.plan.decisions import Choice
from codemods.plan.review_result import ReviewResult
from codemods.ui.console import count, location, plain
from codemods.ui.topics import unsafe_topics
from codemods.workspace.snapshot import FileEdit

_LONG_COMMAND = 400


def keep_as_patch(edits: Sequence[FileEdit]) -> str:
    """They may hold the user's own edits. Returns a sentence that says where they are."""
    try:
        with tempfile.NamedTemporaryFile(prefix="codemods-", suffix=".patch", delete=False) as file:
            file.writelines(map(unified, edits))
    except OSError as error:
        return f"What was not written could not be kept as a patch: {error.strerror}."
    return f"What was not written is kept in {file.name}. Read it before you apply it: parts may no longer be safe."


def show_outcome(console: Console, outcome: ReviewResult, rescue: str, commands: Sequence[tuple[str, str]]) -> None:
    tally = Counter(decision.choice for decision in outcome.decisions)
    # A command that fills the screen would push the tally off it.
    for purpose, command in (item for item in commands if len(item[1]) > _LONG_COMMAND):
        console.print(plain(f"{purpose}: {command}"), end="\n\n")
    if not outcome.had_changes:
        console.print("There is nothing to review.")
    elif not outcome.decisions and not outcome.unwritten:
        console.print("Nothing was accepted, and nothing was written.")
    else:
        console.print(
            f"{', '.join(f'{tally[choice]} {choice}' for choice in Choice)}. Wrote {count(len(outcome.edits), 'file')}."
        )
    for path in outcome.stale:
        console.print(plain(f"{path} changed on disk meanwhile, and was not written.", "yellow"))
    for change in outcome.unfounded:
        words = (
            f"{location(change.path, change.line)}: other files or settings changed, and the change no longer holds."
        )
        console.print(plain(words, "yellow"))
    for decision in outcome.unwritten:
        console.print(plain(f"  not written: {decision.change.title}"))
    if rescue:
        console.print(plain(rescue))
    if outcome.report.need_unsafe:
        console.print(Text("\n").join(unsafe_topics(replace(outcome.report, changes=[]))))
    for purpose, command in (item for item in commands if len(item[1]) <= _LONG_COMMAND):
        console.print(plain(f"{purpose}: ") + plain(command, "bold"))
