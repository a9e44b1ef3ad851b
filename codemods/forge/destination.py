"""The base comes from here, and the branches go here. What can be wrong with that is found before any work."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from codemods.forge.api import Forge
from codemods.forge.checkout import Checkout, check_out
from codemods.forge.codeowners import read_codeowners
from codemods.forge.login import log_in
from codemods.forge.remotes import Remote
from codemods.forge.repository import Repository
from codemods.forge.splitting import Splitter
from codemods.model import CodemodsError


@dataclass(frozen=True)
class DestinationOptions:
    remote: str | None
    push_remote: str | None
    base: str | None
    forge: str | None
    api_url: str | None
    split_by_owner: bool
    max_files: int | None
    commits: bool
    pushes: bool
    runs_tests: bool


@dataclass(frozen=True)
class Destination:
    repository: Repository
    base: str
    base_name: str
    base_remote: Remote | None
    push_remote: Remote | None  # Without one, the branches are local.
    forge: Forge | None  # Without one, no pull request is opened.
    checkout: Checkout
    splitter: Splitter

    @property
    def warnings(self) -> list[str]:
        return self.forge.warnings if self.forge else []


@contextlib.contextmanager
def open_destination(
    paths: Sequence[Path], options: DestinationOptions, warn: Callable[[str], None]
) -> Iterator[Destination]:
    start = paths[0].resolve()
    repository = Repository(next(folder for folder in (start, *start.parents) if folder.is_dir()))
    name = options.remote or _default_remote(repository.remotes, is_needed=options.pushes)
    remote = Remote(repository, name) if name else None
    if options.commits:
        repository.require_identity()
    with contextlib.ExitStack() as stack:
        push_remote = forge = None
        if remote and options.pushes:
            push_remote = Remote(repository, options.push_remote or remote.name, for_pushing=True)
            forge = log_in(repository, remote.address, push_remote.address, options.forge, options.api_url, warn)
        if forge:
            stack.callback(forge.client.close)
        base_name, base = _fetch_base(remote, options.base) if remote else _local_base(repository, options.base)
        if forge:
            forge.base = base_name
        checkout = stack.enter_context(check_out(repository, base, paths, runs_tests=options.runs_tests))
        splitter = _splitter(checkout, options, options.forge or (remote.address.forge if remote else None))
        yield Destination(repository, base, base_name, remote, push_remote, forge, checkout, splitter)


def _default_remote(remotes: list[str], *, is_needed: bool) -> str | None:
    if len(remotes) == 1:
        return remotes[0]
    return "origin" if remotes or is_needed else None


def _fetch_base(remote: Remote, given: str | None) -> tuple[str, str]:
    """Return the base's name and commit."""
    branches, default = remote.branches()
    name = given or default or ""
    if name not in branches:
        lacking = f"branch {given}" if given else "default branch"
        raise CodemodsError(f"{remote.name} has no {lacking}. Name one with --base.")
    remote.fetch(name)
    return name, branches[name]


def _local_base(repository: Repository, given: str | None) -> tuple[str, str]:
    """Return the base's name and commit. A branch has its plain name, however the user spelled it."""
    name, flags = given or "HEAD", ("--verify", "--end-of-options")
    commit = repository.run("rev-parse", *flags, f"{name}^{{commit}}", failure=f"there is no commit {name}")
    reference = repository.ask("rev-parse", "--symbolic-full-name", *flags, name) or ""
    return reference.removeprefix("refs/heads/") if reference.startswith("refs/heads/") else name, commit


def _splitter(checkout: Checkout, options: DestinationOptions, forge: str | None) -> Splitter:
    if not options.split_by_owner:
        return Splitter(None, options.max_files)
    owners_of, prefix = read_codeowners(checkout.top, forge), checkout.prefix
    return Splitter(lambda path: owners_of(prefix + path), options.max_files)
