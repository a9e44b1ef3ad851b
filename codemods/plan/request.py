"""A request says which changes a run is about. This module also reports what became of them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from codemods.api import Rule
from codemods.model import Change, CodemodsError, Decline, Description, Effect, Report, Safety
from codemods.plan.decisions import Decision
from codemods.plan.stage import Found


@dataclass(frozen=True)
class Request:
    transforms: tuple[Rule, ...]
    unsafe: bool = False
    only: frozenset[str] = frozenset()
    files: frozenset[str] | None = None  # Only the changes that stay within these files are wanted.
    # For a change's id, this maps the names that it invents to the user's.
    renames: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    reviewed: tuple[Decision, ...] | None = None  # A plan makes what this review decided, and nothing else.
    jobs: int | None = 1  # This many processes may work on it. None leaves that to the size of the suite.

    def selects(self, change: Change) -> bool:
        return (not self.only or change.id in self.only) and (self.files is None or self.files.issuperset(change.files))

    def admits(self, change: Change) -> bool:
        return self.selects(change) and (self.unsafe or change.safety is Safety.SAFE)


def descriptions(transforms: Iterable[Rule]) -> tuple[Description, ...]:
    return tuple(Description(item.name, item.summary, item.why, item.unsafe) for item in transforms)


def no_such_change(change_id: str) -> CodemodsError:
    return CodemodsError(f"there is no change with the id {change_id!r}. `codemods check` lists the ids.")


def require_ids(wanted: Iterable[str], stages: Iterable[Found]) -> None:
    if unknown := set(wanted) - {change.id for stage in stages for change in stage.changes}:
        raise no_such_change(min(unknown))


def report_on(request: Request, changes: list[Change], stages: Sequence[Found], final: Iterable[Found]) -> Report:
    """What is left is read from the `final` stage of each transform."""
    if request.reviewed is None:  # A review has checked the ids already.
        require_ids(request.only, stages)
    report = Report(descriptions(request.transforms), changes)
    for stage in final:
        report.need_unsafe += [c for c in stage.changes if request.selects(c) and not request.admits(c)]
        report.declined += [
            d for d in stage.declined if not request.only and (request.files is None or d.path in request.files)
        ]
    report.declined = _without_repeats(request, report)
    report.problems = sorted({problem for stage in stages for problem in stage.problems})
    return report


def _without_repeats(request: Request, report: Report) -> list[Decline]:
    """A probable bug is left to a transform that makes tests stricter, if one reports the same line."""
    stricter = {transform.name for transform in request.transforms if transform.effect is Effect.STRICTER}
    suspects = [item for item in report.declined if item.suspect]
    found: list[Change | Decline] = [*report.changes, *report.need_unsafe, *suspects]
    taken = {(item.path, item.line) for item in found if item.transform in stricter}
    return [
        item
        for item in report.declined
        if not item.suspect or item.transform in stricter or (item.path, item.line) not in taken
    ]
