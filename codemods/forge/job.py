"""From the base commit to the batches: all of `codemods pr` that writes nothing."""

import contextlib
import hashlib
import shlex
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from codemods.forge.batches import Batch, Judged, owners_in, split
from codemods.forge.login import tokens_hidden
from codemods.forge.repository import Repository
from codemods.index.files import Progress
from codemods.index.project import Project
from codemods.model import CodemodsError, Problem, Verdict
from codemods.plan.planner import Plan, Request, make_plan, open_project, select_transforms
from codemods.plan.survey import survey
from codemods.workspace.snapshot import Workspace

# Plans with the tests run, given the root in the user's own tree.
Verifier = Callable[[Project, Request, Path], tuple[Plan, Sequence[Judged]]]
_LONGEST_COMMAND = 2000


@dataclass(frozen=True)
class Order:
    paths: Sequence[Path]
    transforms: Sequence[str]
    unsafe: bool
    only: frozenset[str]
    by_owner: bool
    most_files: int | None
    allowed: Sequence[str] = ()  # verdicts


@dataclass
class Work:
    batches: list[Batch]
    transforms: list[str]
    scope: str
    problems: list[Problem]
    left_out: list[Judged]

    @property
    def settled(self) -> list[str]:
        """The transforms whose other pull requests are obsolete. Tests that could not run do not show that."""
        unknown = {item.change.transform for item in self.left_out if item.verdict is Verdict.UNVERIFIED}
        return [name for name in self.transforms if name not in unknown]


def find_base(repository: Repository, remote: str | None, given: str | None) -> tuple[str, str]:
    """The base's name and commit, freshly fetched. Without a remote, a local branch."""
    if not remote:
        name = given or repository.ask("symbolic-ref", "--short", "HEAD") or "HEAD"
        return name, repository.run(
            "rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}", failure=f"there is no commit {name}"
        )
    branches, default = repository.remote_branches(remote)
    name = given or default or ""
    if name not in branches:
        raise CodemodsError(
            f"{remote} has no {f'branch {given}' if given else 'default branch'}. Name one with --base."
        )
    repository.fetch(remote, name)
    return name, branches[name]


@contextlib.contextmanager
def work_on(
    repository: Repository, base: str, order: Order, verifier: Verifier | None, progress: Progress
) -> Iterator[Work]:
    with tempfile.TemporaryDirectory(prefix="codemods-", ignore_cleanup_errors=True) as scratch:
        top = Path(scratch).resolve() / repository.top.name
        repository.export(base, top, for_running=bool(verifier))
        paths = [_from_top(repository, path, top) for path in order.paths or [Path()]]
        workspace = Workspace([top / path for path in paths])
        project, root = open_project(workspace, progress), workspace.root.relative_to(top)
        prefix = "".join(f"{part}/" for part in root.parts)
        owners = owners_in(top) if order.by_owner else None
        request = Request(select_transforms(workspace, order.transforms), order.unsafe, order.only)
        chosen = survey(project, request).changes if order.only else []
        scope = hashlib.sha256(repr((sorted(paths), sorted(order.only), order.unsafe)).encode()).hexdigest()[:8]
        work = Work([], [transform.name for transform in request.transforms], scope, [], [])
        for transform in request.transforms:
            own = replace(
                request, transforms=(transform,), only=frozenset(c.id for c in chosen if c.transform == transform.name)
            )
            if order.only and not own.only:
                continue
            plan = make_plan(project, own, progress=progress)
            work.problems += [problem for problem in plan.report.problems if problem not in work.problems]
            parts = list(split(plan, (lambda path: owners(prefix + path)) if owners else None, order.most_files))
            for part, files in parts:
                # Each part is planned again by itself, so that it needs none of the others.
                narrowed = replace(own, files=files) if len(parts) > 1 else own
                verdicts: Sequence[Judged] = ()
                if verifier:
                    with tokens_hidden():
                        result, verdicts = verifier(project, narrowed, repository.top / root)
                else:
                    result = plan if narrowed is own else make_plan(project, narrowed, progress=progress)
                changes = result.report.changes
                ids = [change.id for change in changes] if len(parts) > 1 or order.only else []
                command = _command(order, paths, transform.name, ids, verifies=bool(verifier))
                work.left_out += [item for item in verdicts if item.change not in changes]
                work.batches += [Batch(part, result, verdicts, prefix, command)] if changes else []
        yield work


def _command(order: Order, paths: Sequence[str], transform: str, ids: Sequence[str], *, verifies: bool) -> str:
    """`apply` for one batch. Where its ids are too many to list, `pr` for the local branches of all."""
    words = [*paths] * (list(paths) != ["."]) + ["-t", transform] + ["--unsafe"] * order.unsafe
    words += ["--verify"] * verifies + [f"--allow={verdict}" for verdict in order.allowed]
    command = shlex.join(["codemods", "apply", *words, *(f"--only={change}" for change in ids)])
    if len(command) <= _LONGEST_COMMAND or order.only or not ids:
        return command
    words += ["--split-by-owner"] * order.by_owner + [f"--max-files={order.most_files}"] * bool(order.most_files)
    return shlex.join(["codemods", "pr", *words, "--no-push"])


def _from_top(repository: Repository, path: Path, top: Path) -> str:
    if not path.resolve().is_relative_to(repository.top):
        raise CodemodsError(f"{path} is outside the repository")
    relative = path.resolve().relative_to(repository.top).as_posix()
    if not (top / relative).exists():
        raise CodemodsError(f"{relative} is not in the base commit, from which the changes are computed")
    return relative
