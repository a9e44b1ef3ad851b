"""`codemods pr`."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from codemods.cli.options import Selection
from codemods.cli.testing import Testing, Verify

if TYPE_CHECKING:
    from codemods.forge.batches import Judged
    from codemods.index.project import Project
    from codemods.plan.planner import Plan, Request


class ForgeName(StrEnum):
    GITHUB = "github"
    GITLAB = "gitlab"
    GITEA = "gitea"


def pr(
    selection: Selection,
    testing: Testing,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print the branches, titles and bodies. Write nothing.")
    ] = False,
    no_push: Annotated[bool, typer.Option("--no-push", help="Make local branches only.")] = False,
    remote: Annotated[
        str | None, typer.Option(metavar="NAME", help="Where the base is. Default: the only remote, or origin.")
    ] = None,
    push_remote: Annotated[str | None, typer.Option(metavar="NAME", help="A fork to push the branches to.")] = None,
    base: Annotated[
        str | None, typer.Option(metavar="BRANCH", help="What to merge into. Default: the remote's default branch.")
    ] = None,
    forge_name: Annotated[
        ForgeName | None, typer.Option("--forge", help="Default: told from the remote's address.")
    ] = None,
    api_url: Annotated[
        str | None, typer.Option(metavar="URL", help="The forge's API. Default: on the remote's host.")
    ] = None,
    title: Annotated[
        str, typer.Option(metavar="TEMPLATE", help="May hold {summary}, {transform} and {count}.")
    ] = "{summary}",
    draft: Annotated[bool, typer.Option("--draft", help="Open new pull requests as drafts.")] = False,
    labels: Annotated[
        list[str] | None, typer.Option("--label", metavar="NAME", help="For new pull requests. Repeatable.")
    ] = None,
    reviewers: Annotated[
        list[str] | None, typer.Option("--reviewer", metavar="NAME", help="For new pull requests. Repeatable.")
    ] = None,
    sign_off: Annotated[bool, typer.Option("--signoff", help="Add a Signed-off-by line to each commit.")] = False,
    by_owner: Annotated[
        bool, typer.Option("--split-by-owner", help="One pull request for each owner in CODEOWNERS.")
    ] = False,
    most_files: Annotated[
        int | None, typer.Option("--max-files", metavar="N", min=1, help="Split a batch that has more files.")
    ] = None,
    with_verify: Verify = False,
) -> None:
    """Open or update one pull request for each transform. Your branch and work tree are not touched.

    It is safe to run again. The token comes from GH_TOKEN, GITHUB_TOKEN, GH_ENTERPRISE_TOKEN, GITLAB_TOKEN
    or GITEA_TOKEN.
    """
    from codemods.forge.batches import check_template
    from codemods.forge.destination import Route, reach
    from codemods.forge.job import Order, work_on
    from codemods.forge.publish import Wishes
    from codemods.ui import console, pull_requests
    from codemods.verify.verifier import verify
    from codemods.workspace.signals import termination_as_interrupt

    testing.require_verify(with_verify)
    check_template(title)
    route = Route(remote, push_remote, base, forge_name, api_url, commits=not dry_run, pushes=not (dry_run or no_push))
    paths, only = selection.paths or [], frozenset(selection.only or [])
    order = Order(paths, selection.transforms or [], selection.unsafe, only, by_owner, most_files, testing.allow or [])

    def verifier(project: "Project", request: "Request", home: Path) -> "tuple[Plan, Sequence[Judged]]":
        verified = verify(project, request, replace(testing.options(), home=home), testing.admitted, progress)
        return verified.plan, verified.judgements

    with termination_as_interrupt(), contextlib.ExitStack() as stack:
        to = stack.enter_context(reach((paths or [Path()])[0], route, pull_requests.show_warning))
        with console.progress_bar() as progress:
            work = stack.enter_context(
                work_on(to.repository, to.base, order, verifier if with_verify else None, progress)
            )
        console.warn(work.problems)
        names = tuple(name.removeprefix("@") for name in reviewers or [])
        wishes = Wishes(title, work.scope, draft, sign_off, tuple(labels or []), names)
        pull_requests.show_left_out(work.left_out)
        failed = False
        if dry_run:
            pull_requests.show_dry_run(work.batches, wishes, to.base_name)
        else:
            failed = pull_requests.show_events(to.publish(work, wishes), to.warnings)
    raise typer.Exit(2 if failed else 1 if work.left_out else 0)
