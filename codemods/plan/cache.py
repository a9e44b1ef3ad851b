"""The result of `check` is kept under a digest of all that it depends on. Using it again imports no analysis."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from codemods.model import Change, Decline, Description, Effect, Problem, Report, Safety
from codemods.plan.cache_folder import Cache
from codemods.workspace.digest import workspace_digest
from codemods.workspace.snapshot import Workspace


@dataclass(frozen=True)
class CheckResult:
    """This is all that `check` prints."""

    report: Report
    outside_testpaths: list[str]
    closing_lines: list[str]


def cached(cache: Cache, workspace: Workspace, options: object, work: Callable[[], CheckResult]) -> CheckResult:
    """The result is that of `work`, which is spared if it ran before on the same files with the same options."""
    digest = workspace_digest(workspace)
    entry = cache.entry("check-results", digest, options)
    if result := entry.load(_result_from):
        return result
    from codemods.plan.workers import start_method

    result = work()
    # This notices an edit during the run. The files are read only once, except that a spawned worker reads them anew.
    if workspace_digest(workspace if start_method() == "fork" else Workspace(workspace.paths)) == digest:
        entry.store(result)
    return result


def _result_from(data: Any) -> CheckResult:
    report = data["report"]
    return CheckResult(
        Report(
            tuple(Description(**item) for item in report["transforms"]),
            [_change_from(item) for item in report["changes"]],
            [_change_from(item) for item in report["need_unsafe"]],
            [Decline(**item) for item in report["declined"]],
            [Problem(**item) for item in report["problems"]],
        ),
        data["outside_testpaths"],
        data["closing_lines"],
    )


def _change_from(data: Any) -> Change:
    fields: Any = {name: tuple(value) if isinstance(value, list) else value for name, value in dict(data).items()}
    return Change(**fields | {"safety": Safety(data["safety"]), "effect": Effect(data["effect"])})
