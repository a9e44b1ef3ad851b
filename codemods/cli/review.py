"""The `review` command."""

import contextlib
import gc
import os
import shlex
import signal
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from codemods.cli.options import Selection
from codemods.model import CodemodsError

if TYPE_CHECKING:
    from codemods.plan.review_result import ReviewResult


def review(selection: Selection) -> None:
    """Walk through the changes, and take the ones you want."""
    from codemods.plan.ahead import Ahead
    from codemods.plan.review import Review
    from codemods.plan.review_result import result_of
    from codemods.ui import console
    from codemods.ui.review import Dialogue
    from codemods.workspace.signals import ENDING, handled

    with contextlib.ExitStack() as stack:
        with console.progress_bar() as progress:
            project, request = selection.open(progress)
            gc.disable()  # `u` keeps every state, so a collection would find little, and hold up a key
            stack.callback(gc.enable)
            stack.callback(gc.freeze)
            session = Review(project, request, stack, selection.jobs, progress)
        ahead = Ahead(session)
        with handled(ENDING, signal.SIG_IGN):  # a second Ctrl-C must not cost what the first one saves
            try:
                with contextlib.suppress(KeyboardInterrupt), handled(ENDING, signal.default_int_handler):
                    Dialogue(console.out(), session, ahead).run()
            finally:  # whatever ends the review, what was accepted is kept
                with console.saying("Finishing..."):
                    ahead.stop()
                    reviewed = session.finish()
                    outcome = result_of(reviewed, reviewed.end.project, reviewed.end.decisions)
                _write_and_report(project.workspace.root, outcome, selection)
                stack.close()
    raise typer.Exit(2 if outcome.unwritten_edits else 0)


def _write_and_report(root: Path, outcome: "ReviewResult", selection: Selection) -> None:
    from codemods.ui import console
    from codemods.ui.outcome import keep_as_patch, show_outcome
    from codemods.workspace.writer import write_all

    try:
        write_all(root, outcome.edits)
    except CodemodsError as error:
        raise CodemodsError(f"{error}\n{keep_as_patch([*outcome.edits, *outcome.unwritten_edits])}") from None
    rescue = keep_as_patch(outcome.unwritten_edits) if outcome.unwritten_edits else ""
    console.warn(outcome.report.problems)
    commands = []
    if outcome.edits:
        from codemods.forge.history import paths_to_add

        added = paths_to_add(root, [edit.path for edit in outcome.edits])
        words = shlex.join(os.path.relpath(root / path) for path in added)
        commands = [("Read them", "git diff"), ("Commit them", f"git add -- {words} && git commit")]
    show_outcome(console.out(), outcome, rescue, commands + selection.hints(outcome.report, command="review"))
