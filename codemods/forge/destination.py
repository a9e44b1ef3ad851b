"""Where the base comes from and the branches go. What can be wrong with that is found here, before any work."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from codemods.forge.api import Forge
from codemods.forge.job import Work, find_base
from codemods.forge.login import log_in
from codemods.forge.publish import Event, Publisher, Wishes
from codemods.forge.repository import Repository


@dataclass(frozen=True)
class Route:
    """As the user gave it."""

    remote: str | None
    push_remote: str | None
    base: str | None
    forge: str | None
    api_url: str | None
    commits: bool
    pushes: bool


@dataclass(frozen=True)
class Destination:
    repository: Repository
    base: str
    base_name: str
    remote: str | None  # to push to
    forge: Forge | None

    @property
    def warnings(self) -> list[str]:
        return self.forge.warnings if self.forge else []

    def publish(self, work: Work, wishes: Wishes) -> Iterator[Event]:
        publisher = Publisher(self.repository, self.base, self.base_name, self.remote, self.forge, wishes)
        return publisher.publish(work.batches, work.settled)


@contextlib.contextmanager
def reach(start: Path, route: Route, tell: Callable[[str], None]) -> Iterator[Destination]:
    start = start.resolve()
    repository = Repository(next(folder for folder in (start, *start.parents) if folder.is_dir()))
    remote = route.remote or _default_remote(repository.remotes, is_needed=route.pushes)
    target = repository.address(remote) if remote else None
    if route.commits:
        repository.require_identity()
    forge = None
    if target and route.pushes:
        source = repository.address(route.push_remote) if route.push_remote else target
        forge = log_in(repository, target, source, route.forge, route.api_url, tell)
    with contextlib.closing(forge.client) if forge else contextlib.nullcontext():
        base_name, base = find_base(repository, remote, route.base)
        if forge:
            forge.base = base_name
        yield Destination(repository, base, base_name, (route.push_remote or remote) if route.pushes else None, forge)


def _default_remote(remotes: list[str], *, is_needed: bool) -> str | None:
    if len(remotes) == 1:
        return remotes[0]
    return "origin" if remotes or is_needed else None
