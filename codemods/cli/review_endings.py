"""A review ends in the work tree or in pull requests. Either way, nothing that the user accepted is lost."""

import contextlib
import os
import shlex
import signal
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from codemods.cli.files import write_edits
from codemods.cli.options import Selection
from codemods.cli.pull_requests import PullRequestOptions
from codemods.cli.testing import Testing
from codemods.index.project import Project
from codemods.model import CodemodsError, no_progress
from codemods.plan.decisions import Decision
from codemods.plan.review_result import Reviewed, decisions_in, result_of
from codemods.plan.scheduler import held_back
from codemods.ui import console
from codemods.ui.review_result import Rescue, show_lost, show_next, show_result, show_tally
from codemods.workspace.signals import ENDING, handled

if TYPE_CHECKING:
    from codemods.forge.destination import Destination
    from codemods.verify.launch import Options
    from codemods.verify.verifier import VerifiedPlan


@dataclass
class Ending(ABC):
    selection: Selection
    testing: Testing | None  # It is None without --verify.

    def check(self, project: Project) -> None:
        """Raise now what would stop the tests from running after the last question."""
        if self.testing:
            from codemods.verify.runner import open_runner

            with self._for_tests(self.testing) as options, open_runner([project], options, no_progress):
                pass

    @abstractmethod
    def finish(self, reviewed: Reviewed, is_interrupted: bool) -> int:
        """The result is the exit status."""

    @contextlib.contextmanager
    def _for_tests(self, testing: Testing) -> "Iterator[Options]":
        yield testing.options()

    def _verified(self, reviewed: Reviewed, testing: Testing) -> "VerifiedPlan":
        from codemods.verify.verifier import verify

        with console.progress_bar() as progress, self._for_tests(testing) as options:
            verified = verify(reviewed.start, reviewed.request, options, testing.admitted, progress)
        console.warn(sorted(set(verified.plan.report.problems) - set(reviewed.report.problems)))
        show_lost(console.out(), reviewed.missing_from(verified.plan, [item.change for item in verified.judgements]))
        return verified

    @contextlib.contextmanager
    def _rescuing(self, parts: Sequence[Reviewed], *, is_interrupted: bool) -> Iterator[Rescue]:
        """The accepted changes are on disk as patches before anything slow begins, and stay unless all goes well."""
        rescue = Rescue([part.edits for part in parts])
        try:
            if is_interrupted:
                raise KeyboardInterrupt
            with handled(ENDING, signal.default_int_handler):
                yield rescue
        finally:
            rescue.show(console.err())


@dataclass
class ToWorkTree(Ending):
    def finish(self, reviewed: Reviewed, is_interrupted: bool) -> int:
        if not self.testing or not reviewed.edits:
            return self._write(reviewed, reviewed.end.project, reviewed.end.decisions)
        from codemods.ui.verdicts import show_verification

        with self._rescuing([reviewed], is_interrupted=is_interrupted) as rescue:
            verified = self._verified(reviewed, self.testing)
            left_out = [item for item in verified.judgements if item.verdict not in self.testing.admitted]
            show_verification(console.out(), verified, isolate=self.testing.isolate, left_out=left_out)
            with handled(ENDING, signal.SIG_IGN):
                status = self._write(reviewed, verified.plan.after, decisions_in(verified.plan, reviewed))
            if verified.plan.edits != reviewed.edits:
                return status or 1
            rescue.discard()
        return status

    def _write(self, reviewed: Reviewed, made: Project, decisions: Sequence[Decision]) -> int:
        root = made.workspace.root
        with console.saying("Finishing..."):
            result = result_of(reviewed, made, decisions)
        try:
            write_edits(root, result.edits)
        except CodemodsError as error:
            raise CodemodsError(f"{error}\n{Rescue([[*result.edits, *result.unwritten_edits]]).message}") from None
        rescue = Rescue([result.unwritten_edits])
        console.warn(result.report.problems)
        commands = _git_commands(root, [edit.path for edit in result.edits]) if result.edits else []
        hints = self.selection.hints(reviewed.report, command="review", flags=["--verify"] if self.testing else [])
        show_result(console.out(), result, rescue.message, commands + hints)
        return 2 if result.unwritten_edits else 0


def _git_commands(root: Path, written: Sequence[str]) -> list[tuple[str, str]]:
    from codemods.forge.history import paths_to_add

    words = shlex.join(os.path.relpath(root / path) for path in paths_to_add(root, written))
    return [("Read them", "git diff"), ("Commit them", f"git add -- {words} && git commit")]


@dataclass
class ToPullRequests(Ending):
    options: PullRequestOptions
    destination: "Destination"

    @contextlib.contextmanager
    def _for_tests(self, testing: Testing) -> "Iterator[Options]":
        from codemods.forge.login import tokens_hidden

        with tokens_hidden():
            yield replace(testing.options(), home=self.destination.checkout.home)

    def finish(self, reviewed: Reviewed, is_interrupted: bool) -> int:
        from codemods.forge.batches import Batch

        parts, status = reviewed.by_transform(), 0
        with self._rescuing(list(parts.values()), is_interrupted=is_interrupted and bool(parts)) as rescue:
            console.warn(reviewed.report.problems)
            show_tally(console.out(), reviewed.end.decisions, had_changes=reviewed.had_changes)
            batches = []
            for transform, part in parts.items():
                if self.testing:
                    verified = self._verified(part, self.testing)
                    plan = verified.plan
                    batches.append(Batch(transform, plan.report.changes, plan.edits, verified.judgements))
                else:
                    batches.append(Batch(transform, part.changes, part.edits))
            if batches:
                waiting = held_back(reviewed.asked.transforms, reviewed.end.changed_by)
                status = self.options.publish_reviewed(self.destination, batches, waiting)
            if any(batch.edits != parts[batch.rule].edits for batch in batches):
                status = status or 1
            has_hand_edits = any(decision.change.edited for decision in reviewed.end.decisions)
            if not status and not (self.options.dry_run and has_hand_edits):
                rescue.discard()
        show_next(console.out(), reviewed.report, self.selection.hints(reviewed.report))
        return status
