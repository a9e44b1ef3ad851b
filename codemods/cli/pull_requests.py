"""`codemods pr`."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from codemods.cli.options import (
    Allow,
    Isolate,
    Only,
    Paths,
    Python,
    Runner,
    Testing,
    Timeout,
    Transforms,
    Unsafe,
    Verify,
)

if TYPE_CHECKING:
    from codemods.forge.batches import Judged
    from codemods.index.project import Project
    from codemods.plan.planner import Plan, Request


class ForgeName(StrEnum):
    GITHUB = "github"
    GITLAB = "gitlab"
    GITEA = "gitea"


def pr(
    context: typer.Context,
    paths: Paths = None,
    transforms: Transforms = None,
    unsafe: Unsafe = False,
    only: Only = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print the branches, titles and bodies. Write nothing.")
    ] = False,
    no_push: Annotated[bool, typer.Option("--no-push", help="Make local branches only.")] = False,
    remote: Annotated[str | None, typer.Option(metavar="NAME", help="Where the base is. Default: origin.")] = None,
    push_remote: Annotated[str | None, typer.Option(metavar="NAME", help="A fork to push the branches to.")] = None,
    base: Annotated[str | None, typer.Option(metavar="BRANCH", help="Default: the remote's default branch.")] = None,
    forge_name: Annotated[
        ForgeName | None, typer.Option("--forge", help="Default: told from the remote's address.")
    ] = None,
    api_url: Annotated[str | None, typer.Option(metavar="URL", help="Default: on the remote's host.")] = None,
    title: Annotated[
        str, typer.Option(metavar="TEMPLATE", help="May hold {summary}, {transform} and {count}.")
    ] = "{summary}",
    draft: Annotated[bool, typer.Option("--draft", help="Open drafts.")] = False,
    labels: Annotated[list[str] | None, typer.Option("--label", metavar="NAME", help="Repeatable.")] = None,
    reviewers: Annotated[list[str] | None, typer.Option("--reviewer", metavar="NAME", help="Repeatable.")] = None,
    sign_off: Annotated[bool, typer.Option("--signoff", help="Add a Signed-off-by line to each commit.")] = False,
    by_owner: Annotated[
        bool, typer.Option("--split-by-owner", help="One pull request for each owner in CODEOWNERS.")
    ] = False,
    most_files: Annotated[
        int | None, typer.Option("--max-files", metavar="N", min=1, help="Split a larger batch.")
    ] = None,
    with_verify: Verify = False,
    allow: Allow = None,
    python: Python = None,
    runner: Runner = None,
    isolate: Isolate = False,
    timeout: Timeout = None,
) -> None:
    """Open or update one pull request for each transform. Your branch and work tree are not touched."""
    from codemods.forge.batches import check_template
    from codemods.forge.job import Order, find_base, work_on
    from codemods.forge.login import log_in
    from codemods.forge.publish import Publisher, Wishes
    from codemods.forge.repository import Repository
    from codemods.ui import console, pull_requests
    from codemods.verify.processes import termination_as_interrupt
    from codemods.verify.verifier import verify

    testing = Testing(allow, python, runner, isolate, timeout, context.meta["runner_arguments"])
    testing.require_verify(with_verify)
    check_template(title)
    start = (paths or [Path()])[0].resolve()
    repository = Repository(next(folder for folder in (start, *start.parents) if folder.is_dir()))
    is_local = dry_run or no_push
    remotes = repository.remotes
    remote = remote or (remotes[0] if len(remotes) == 1 else None if is_local and not remotes else "origin")
    target = repository.address(remote) if remote else None
    forge = None
    if target and not is_local:
        forge = log_in(
            repository, target, repository.address(push_remote) if push_remote else target, forge_name, api_url
        )
    if not dry_run:
        repository.require_identity()
    base_name, commit = find_base(repository, remote, base)
    order = Order(paths or [], transforms or [], unsafe, frozenset(only or []), by_owner, most_files)

    def verifier(project: "Project", request: "Request", home: Path) -> "tuple[Plan, Sequence[Judged]]":
        verified = verify(project, request, replace(testing.options(), home=home), testing.admitted, progress)
        return verified.plan, verified.judgements

    with termination_as_interrupt(), contextlib.ExitStack() as stack:
        with console.progress_bar() as progress:
            work = stack.enter_context(work_on(repository, commit, order, verifier if with_verify else None, progress))
        console.warn(work.problems)
        names = tuple(name.removeprefix("@") for name in reviewers or [])
        wishes = Wishes(title, work.scope, draft, sign_off, tuple(labels or []), names)
        pull_requests.show_left_out(work.left_out)
        failed = False
        if dry_run:
            pull_requests.show_dry_run(work.batches, wishes, base_name)
        else:
            if forge:
                forge.base = base_name
                stack.callback(forge.client.close)
            publisher = Publisher(
                repository, commit, base_name, None if no_push else push_remote or remote, forge, wishes
            )
            failed = pull_requests.show_events(
                publisher.publish(work.batches, work.transforms), forge.warnings if forge else []
            )
    raise typer.Exit(2 if failed else 1 if work.left_out else 0)
