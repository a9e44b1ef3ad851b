"""Run the transforms, stage by stage, until none has more to do."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from codemods.api import Rule
from codemods.edits.layout import Layout
from codemods.edits.selfcheck import Mapper
from codemods.index.files import Progress, no_progress
from codemods.index.project import Project
from codemods.model import Change, CodemodsError, Decline, Problem, Safety
from codemods.plan.stage import Found, Stage, Step
from codemods.plan.workers import helpers
from codemods.transforms.catalog import TRANSFORMS
from codemods.workspace.settings import suggestion
from codemods.workspace.snapshot import FileEdit, Snapshot, Workspace

_MOST_STAGES = 200
# Given a stage and the independent changes on offer in it, returns those to make.
Chooser = Callable[[Stage, list[Change]], Sequence[Change]]


@dataclass(frozen=True)
class Request:
    transforms: tuple[Rule, ...]
    unsafe: bool = False
    only: frozenset[str] = frozenset()
    files: frozenset[str] | None = None  # only the changes that stay within these

    def names(self, change: Change) -> bool:
        return (not self.only or change.id in self.only) and (self.files is None or self.files.issuperset(change.files))

    def admits(self, change: Change) -> bool:
        return self.names(change) and (self.unsafe or change.safety is Safety.SAFE)


@dataclass
class Report:
    """What a run found or made, and what it left."""

    request: Request
    changes: list[Change] = field(default_factory=list)
    need_unsafe: list[Change] = field(default_factory=list)
    declined: list[Decline] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


@dataclass(frozen=True)
class Plan:
    before: Project
    steps: list[Step]
    report: Report

    @property
    def after(self) -> Project:
        return self.steps[-1].after if self.steps else self.before

    @property
    def edits(self) -> list[FileEdit]:
        return self.after.snapshot.edits_since(self.before.snapshot)


def find_transform(name: str, where: str = "") -> Rule:
    by_name = {transform.name: transform for transform in TRANSFORMS}
    if name not in by_name:
        raise CodemodsError(f"{where}there is no transform {name!r}. {suggestion(name, by_name)}")
    return by_name[name]


def select_transforms(workspace: Workspace, names: Sequence[str]) -> tuple[Rule, ...]:
    """Those named, else those of the `select` setting, else all; always in the catalog's order."""
    select = workspace.settings.select
    defaults = [transform for transform in TRANSFORMS if transform.default]
    configured = defaults if select is None else [find_transform(n, "[tool.codemods] select: ") for n in select]
    chosen = [find_transform(name) for name in names] or configured
    return tuple(transform for transform in TRANSFORMS if transform in chosen)


def open_project(workspace: Workspace, progress: Progress = no_progress) -> Project:
    project = Project(Snapshot(workspace), progress=progress)
    for path in workspace.named_files:
        if problem := project.files.problems.get(path):
            raise CodemodsError(f"{path}{f':{problem.line}' if problem.line else ''}: {problem.message}")
    return project


def take_all(stage: Stage, offered: list[Change]) -> list[Change]:
    return offered


def make_plan(
    project: Project,
    request: Request,
    choose: Chooser = take_all,
    progress: Progress = no_progress,
    jobs: int | None = 1,
) -> Plan:
    with helpers(project, jobs) as mapper:
        return _settle(project, request, choose, progress, mapper)


def _settle(project: Project, request: Request, choose: Chooser, progress: Progress, mapper: Mapper) -> Plan:
    layout, current = Layout(), project
    steps: list[Step] = []
    stages: list[Stage] = []
    latest: dict[Rule, Stage] = {}
    blocked: set[str] = set()
    while unsettled := [t for t in request.transforms if t not in latest or latest[t].project is not current]:
        # Finish the transform at work, then those that have not run, before going back to any.
        at_work = [stages[-1].transform] if stages and stages[-1].transform in unsettled else []
        transform = (at_work or [t for t in unsettled if t not in latest] or unsettled)[0]
        if len(stages) == _MOST_STAGES:
            raise CodemodsError(f"{transform.name} does not settle, through a bug in codemods. Nothing was written.")
        progress(transform.name, len(latest), len(request.transforms) + 1)
        stage = latest[transform] = Stage(current, transform, layout, unsafe=request.unsafe)
        stages.append(stage)
        step = _advance(stage, request, choose, blocked, mapper)
        if step:
            steps.append(step)
            current = step.after
    changes = [change for step in steps for change in step.changes]
    return Plan(
        project, steps, report_on(request, changes, [s.found for s in stages], [s.found for s in latest.values()])
    )


def _advance(stage: Stage, request: Request, choose: Chooser, blocked: set[str], mapper: Mapper) -> Step | None:
    """Offer the stage's changes until some are made or none is left."""
    while offered := stage.independent(
        [c for c in stage.changes if request.admits(c) and c.id not in blocked and c not in stage.failed]
    ):
        chosen = choose(stage, offered)
        step = stage.make(chosen, mapper)
        blocked.update(change.id for change in (set(offered) - set(chosen)) | stage.failed)
        if step.changes:
            # An identical site in the same function would inherit the id of one that was made.
            blocked.update(change.id for change in step.changes if request.only)
            return step
    blocked.update(change.id for change in stage.failed)
    return None


def report_on(request: Request, changes: list[Change], stages: Sequence[Found], final: Iterable[Found]) -> Report:
    if unknown := request.only - {change.id for stage in stages for change in stage.changes}:
        raise CodemodsError(f"there is no change with the id {min(unknown)!r}. `codemods check` lists the ids.")
    report = Report(request, changes)
    for stage in final:
        report.need_unsafe += [c for c in stage.changes if request.names(c) and not request.admits(c)]
        report.declined += [
            d for d in stage.declined if not request.only and (request.files is None or d.path in request.files)
        ]
    report.problems = sorted({problem for stage in stages for problem in stage.problems})
    return report
