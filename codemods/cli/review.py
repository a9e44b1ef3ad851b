"""The `review` command asks about each change, and then writes or publishes what was accepted."""

import contextlib
import gc
import signal
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from codemods.cli.options import Selection
from codemods.cli.pull_requests import PullRequestOptions
from codemods.cli.testing import Testing, Verify, WithRunnerArguments
from codemods.model import CodemodsError

if TYPE_CHECKING:
    from codemods.cli.review_endings import Ending

_FLAGS = {"forge_name": "--forge", "labels": "--label", "reviewers": "--reviewer", "sign_off": "--signoff"}


class ReviewCommand(WithRunnerArguments):
    """Without --verify, what follows `--` is paths."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if "--verify" in args:
            return super().parse_args(ctx, args)
        ctx.meta["runner_arguments"] = ()
        return super(WithRunnerArguments, self).parse_args(ctx, args)


def review(
    selection: Selection,
    testing: Testing,
    options: PullRequestOptions,
    with_verify: Verify = False,
    with_pr: Annotated[
        bool, typer.Option("--pr", help="Open pull requests with what you accept, and leave the work tree alone.")
    ] = False,
) -> None:
    """Walk through the changes, and take the ones you want. With --verify, arguments after -- go to the runner."""
    from codemods.cli.review_endings import ToPullRequests, ToWorkTree
    from codemods.workspace.signals import termination_as_interrupt

    testing.require_verify(with_verify)
    tests = testing if with_verify else None
    with termination_as_interrupt(), contextlib.ExitStack() as stack:
        if with_pr:
            destination = stack.enter_context(options.open(selection, runs_tests=with_verify))
            ending = ToPullRequests(selection, tests, options, destination)
            notice = f"These changes are to {destination.base_name} as committed. Uncommitted edits play no part."
            in_checkout = replace(selection, paths=destination.checkout.paths)
            status = _review(in_checkout, ending, notice, separately=True, home=destination.checkout.home)
        else:
            _reject_pull_request_options(options)
            status = _review(selection, ToWorkTree(selection, tests))
    raise typer.Exit(status)


def _reject_pull_request_options(options: PullRequestOptions) -> None:
    for field in fields(options):
        if getattr(options, field.name) not in (field.default, []):
            flag = _FLAGS.get(field.name, f"--{field.name.replace('_', '-')}")
            raise CodemodsError(f"{flag} has a meaning only with --pr")


def _review(
    selection: Selection, ending: "Ending", notice: str = "", *, separately: bool = False, home: Path | None = None
) -> int:
    """Whatever ends the dialogue, the ending gets what was accepted. The result is the exit status."""
    from codemods.plan.ahead import Ahead
    from codemods.plan.review import Review
    from codemods.ui import console
    from codemods.ui.review import Dialogue
    from codemods.workspace.signals import ENDING, handled

    with contextlib.ExitStack() as stack:
        with console.progress_bar() as progress:
            project, request = selection.open(progress, home)
            ending.check(project)
            gc.disable()  # `u` keeps every state, so a collection would find little, and would hold up a key.
            stack.callback(gc.enable)
            stack.callback(gc.freeze)
            session = Review(project, request, stack, progress, separately=separately)
        ahead, is_interrupted = Ahead(session), True
        with handled(ENDING, signal.SIG_IGN):  # A second Ctrl-C must not cost what the first one saves.
            try:
                with contextlib.suppress(KeyboardInterrupt), handled(ENDING, signal.default_int_handler):
                    is_interrupted = not Dialogue(console.out(), session, ahead).run(notice)
            finally:
                with console.saying("Finishing..."):
                    ahead.stop()
                    reviewed = session.finish()
                gc.enable()
                status = ending.finish(reviewed, is_interrupted)
                stack.close()
    return status
