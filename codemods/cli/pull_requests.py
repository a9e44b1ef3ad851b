"""`codemods pr` is here, with the options that it shares with `review --pr`."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from codemods.cli.options import NamedSelection, Selection
from codemods.cli.testing import Testing, Verify

if TYPE_CHECKING:
    from codemods.forge.batches import Batch, Judged
    from codemods.forge.destination import Destination
    from codemods.forge.planning import BatchPlan
    from codemods.index.project import Project
    from codemods.plan.planner import Plan, Request

_LONGEST_COMMAND = 2000


class ForgeName(StrEnum):
    GITHUB = "github"
    GITLAB = "gitlab"
    GITEA = "gitea"


@dataclass(frozen=True)
class PullRequestOptions:
    """These options say where pull requests go, and what they look like."""

    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print the branches, titles and bodies. Write nothing.")
    ] = False
    no_push: Annotated[bool, typer.Option("--no-push", help="Make local branches only.")] = False
    remote: Annotated[
        str | None, typer.Option(metavar="NAME", help="Where the base is. Default: the only remote, or origin.")
    ] = None
    push_remote: Annotated[str | None, typer.Option(metavar="NAME", help="A fork to push the branches to.")] = None
    base: Annotated[
        str | None, typer.Option(metavar="BRANCH", help="What to merge into. Default: the remote's default branch.")
    ] = None
    forge_name: Annotated[
        ForgeName | None, typer.Option("--forge", help="Default: told from the remote's address.")
    ] = None
    api_url: Annotated[
        str | None, typer.Option(metavar="URL", help="The forge's API. Default: on the remote's host.")
    ] = None
    title: Annotated[str, typer.Option(metavar="TEMPLATE", help="May hold {summary}, {transform} and {count}.")] = (
        "{summary}"
    )
    draft: Annotated[bool, typer.Option("--draft", help="Open new pull requests as drafts.")] = False
    labels: Annotated[
        list[str] | None, typer.Option("--label", metavar="NAME", help="For new pull requests. Repeatable.")
    ] = None
    reviewers: Annotated[
        list[str] | None, typer.Option("--reviewer", metavar="NAME", help="For new pull requests. Repeatable.")
    ] = None
    sign_off: Annotated[bool, typer.Option("--signoff", help="Add a Signed-off-by line to each commit.")] = False
    split_by_owner: Annotated[
        bool, typer.Option("--split-by-owner", help="One pull request for each owner in CODEOWNERS.")
    ] = False
    max_files: Annotated[
        int | None, typer.Option("--max-files", metavar="N", min=1, help="Split a batch that has more files.")
    ] = None

    @contextlib.contextmanager
    def open(self, selection: Selection, *, runs_tests: bool) -> "Iterator[Destination]":
        """Check the remotes and the token, and copy the base commit to a temporary folder."""
        from codemods.forge.batches import check_template
        from codemods.forge.destination import DestinationOptions, open_destination
        from codemods.ui.console import warning

        check_template(self.title)
        options = DestinationOptions(
            self.remote,
            self.push_remote,
            self.base,
            self.forge_name,
            self.api_url,
            self.split_by_owner,
            self.max_files,
            commits=not self.dry_run,
            pushes=not (self.dry_run or self.no_push),
            runs_tests=runs_tests,
        )
        with open_destination(selection.paths or [Path()], options, warning) as destination:
            yield destination

    def publish(self, destination: "Destination", plan: "BatchPlan") -> int:
        """Publish the plan, or print it in a dry run, and return the exit status."""
        from codemods.forge.publish import Publisher, PublishOptions
        from codemods.ui import console, pull_requests, streams

        console.warn(plan.problems)
        pull_requests.show_left_out(plan)
        if self.dry_run:
            pull_requests.show_dry_run(plan, self.title, destination.base_name)
        else:
            streams.survive_lost_output()
            reviewers = tuple(name.removeprefix("@") for name in self.reviewers or [])
            options = PublishOptions(self.title, self.draft, self.sign_off, tuple(self.labels or []), reviewers)
            if pull_requests.show_events(plan, Publisher(destination, plan, options).publish(), destination.warnings):
                return 2
        return 1 if plan.left_out else 0

    def publish_reviewed(
        self, destination: "Destination", batches: "Sequence[Batch]", waiting: dict[str, list[str]]
    ) -> int:
        """Publish what a user has reviewed, which a later `pr` leaves alone, and return the exit status."""
        from codemods.forge.planning import plan_reviewed

        return self.publish(destination, plan_reviewed(destination, batches, waiting))


def pr(selection: NamedSelection, testing: Testing, options: PullRequestOptions, with_verify: Verify = False) -> None:
    """Open or update one pull request for each transform. Your branch and work tree are not touched.

    It is safe to run again. The token comes from GH_TOKEN, GITHUB_TOKEN, GH_ENTERPRISE_TOKEN,
    GITHUB_ENTERPRISE_TOKEN, GITLAB_TOKEN, GITEA_TOKEN or FORGEJO_TOKEN.
    """
    from codemods.forge.login import tokens_hidden
    from codemods.forge.planning import BatchPlanner
    from codemods.ui import console
    from codemods.verify.verifier import verify
    from codemods.workspace.signals import termination_as_interrupt

    def verifier(project: "Project", request: "Request") -> "tuple[Plan, Sequence[Judged]]":
        test_options = replace(testing.options(), home=destination.checkout.home)
        with tokens_hidden():
            verified = verify(project, request, test_options, testing.admitted, progress)
        return verified.plan, verified.judgements

    def reproducer(transform: str, ids: Sequence[str], renames: Sequence[str]) -> str:
        """The command is `apply` or, where the ids of a part are too many to list, `pr` for all the parts."""
        paths = [Path(path) for path in destination.checkout.relative_paths]
        paths = [] if paths == [Path()] else paths
        # A plugin outside the repository is given by its name alone, since its folder is the user's own business.
        top = destination.repository.top
        used = [rule.plugin for rule in request.transforms if rule.name == transform and rule.plugin]
        plugins = [path.relative_to(top if path.is_relative_to(top) else path.parent) for path in used]
        whole = replace(selection, paths=paths, transforms=[transform], renames=list(renames), plugins=plugins)
        flags = ["--verify", *(f"--allow={verdict}" for verdict in testing.allow or [])] if with_verify else []
        command = replace(whole, only=list(ids)).command("apply", *flags)
        if len(command) <= _LONGEST_COMMAND or selection.only or not ids:
            return command
        flags += ["--split-by-owner"] if options.split_by_owner else []
        flags += [f"--max-files={options.max_files}"] if options.max_files else []
        return whole.command("pr", *flags, "--no-push")

    testing.require_verify(with_verify)
    with termination_as_interrupt(), options.open(selection, runs_tests=with_verify) as destination:
        with console.progress_bar() as progress:
            project, request = replace(selection, paths=destination.checkout.paths).open(
                progress, destination.checkout.home
            )
            planner = BatchPlanner(destination, project, verifier if with_verify else None, reproducer, progress)
            plan = planner.plan(request)
        status = options.publish(destination, plan)
    raise typer.Exit(status)
