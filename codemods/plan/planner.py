"""A plan holds the changes that a command makes without asking, and the files as they will be."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from codemods.api import Rule
from codemods.api.findings import Proposal
from codemods.edits.layout import Layout
from codemods.index.project import Project
from codemods.model import Change, CodemodsError, Progress, Report, Safety, no_progress
from codemods.plan.decisions import Choice, State
from codemods.plan.guessing import run_on_all_cores
from codemods.plan.replay import as_reviewed
from codemods.plan.request import Request, descriptions, no_such_change, report_on
from codemods.plan.scheduler import in_running_order
from codemods.plan.stage import Stage, Step
from codemods.plan.workers import Tasks, forks_for
from codemods.transforms.catalog import TRANSFORMS
from codemods.workspace.settings import suggestion
from codemods.workspace.snapshot import FileEdit, Workspace

__all__ = ["Plan", "Request", "find_transform", "make_plan", "select_transforms"]

# This is given a stage and independent changes that are on offer in it, and returns those to make.
Chooser = Callable[[Stage, list[Change]], Sequence[Change]]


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


class PlainPlan(NamedTuple):
    """This is what a plan comes to, as plain data that another process can send."""

    report: Report
    edits: list[FileEdit]


def find_transform(name: str, known: Sequence[Rule] = TRANSFORMS, where: str = "") -> Rule:
    by_name = {transform.name: transform for transform in known}
    if name not in by_name:
        hint = f"{suggestion(name, by_name)} A rule in a file of your own needs --plugin FILE."
        raise CodemodsError(f"{where}there is no transform {name!r}. {hint}")
    return by_name[name]


def select_transforms(
    workspace: Workspace, names: Sequence[str], known: Sequence[Rule] = TRANSFORMS
) -> tuple[Rule, ...]:
    """The result holds those that are named, or else those of the `select` setting, or else the default ones."""
    select = workspace.settings.select
    defaults = [transform for transform in known if transform.default]
    configured = defaults if select is None else [find_transform(n, known, "[tool.codemods] select: ") for n in select]
    chosen = [find_transform(name, known) for name in names] or configured
    return in_running_order([transform for transform in known if transform in chosen])


def find_change(
    project: Project, transforms: Sequence[Rule], change_id: str, progress: Progress
) -> tuple[Stage, Change]:
    for done, transform in enumerate(transforms):
        progress(transform.name, done, len(transforms))
        stage = Stage(project, transform, Layout())
        if change := next((change for change in stage.changes if change.id == change_id), None):
            return stage, change
    raise no_such_change(change_id)


def take_all(stage: Stage, offered: list[Change]) -> list[Change]:
    return offered


def make_plan(
    project: Project,
    request: Request,
    choose: Chooser = take_all,
    progress: Progress = no_progress,
) -> Plan:
    decide = partial(_decide, request, choose)
    end = run_on_all_cores(project, request, decide, progress, may_take_back=choose is take_all)
    found = [stage.found for stage in dict.fromkeys(end.stages)]
    # A change that is left out can take a renamed one with it.
    if choose is take_all:
        _require_renames_made(request, end)
    final = {stage.transform: stage.found for stage in end.stages}
    changes = [change for step in end.steps for change in step.changes]
    return Plan(project, list(end.steps), report_on(request, changes, found, final.values()))


@contextmanager
def planning_each(project: Project, requests: Sequence[Request]) -> Iterator[Callable[[Request], PlainPlan]]:
    """The function gives the plan for any of the requests. They are made side by side, each from the project."""
    workers = forks_for(project.files.size, requests[0].jobs) if len(requests) > 1 else 0
    if not workers:
        yield partial(_plain_plan, project)
        return
    queue = sorted(requests, key=lambda request: not any(item.whole_suite for item in request.transforms))
    with Tasks([partial(_plain_plan, project, replace(request, jobs=1)) for request in queue], workers) as tasks:
        yield lambda request: tasks.result(queue.index(request))


def _plain_plan(project: Project, request: Request) -> PlainPlan:
    plan = make_plan(project, request)
    return PlainPlan(plan.report, plan.edits)


def _require_renames_made(request: Request, end: State) -> None:
    made = {change.id for step in end.steps for change in step.changes}
    for change_id in sorted(request.renames.keys() - made):
        if change_id in end.failed:
            cause = next(why for stage in end.stages for item, why in stage.failed.items() if item.id == change_id)
            raise CodemodsError(f"--rename {change_id}: the change cannot be made with that name: {cause}")
        if request.files is None:
            hint = "An earlier transform can replace a change that it lists; -t runs one transform alone."
            raise CodemodsError(f"--rename: {no_such_change(change_id)} {hint}")


def _decide(request: Request, choose: Chooser, state: State) -> State:
    stage = state.stage
    if request.reviewed is None:
        offered = stage.independent(state.waiting)
    else:
        offered, skipped = as_reviewed(state, request.reviewed, unsafe=request.unsafe)
        state = state.decided(skipped, Choice.SKIPPED)
    chosen = choose(stage, offered) if offered else []
    wanted = set(chosen)
    state = state.decided((change for change in offered if change not in wanted), Choice.SKIPPED)
    if offered and not chosen:  # The changes that were in their way get a turn.
        return state
    return replace(state.decided(chosen, Choice.ACCEPTED), waiting=())


def plan_one_change(project: Project, transform: Rule, proposal: Proposal | None, *, unsafe: bool) -> Plan:
    """The plan makes a change that the user asked for by name. It is checked like any other."""
    report = Report(descriptions([transform]), problems=sorted(project.files.problems.values()))
    if not proposal:
        return Plan(project, [], report)
    stage = Stage(project, transform, Layout(), [proposal])
    if not stage.changes:
        raise CodemodsError(stage.declined[0].message if stage.declined else f"{proposal.files[0]} is excluded")
    if stage.changes[0].safety is Safety.UNSAFE and not unsafe:
        raise CodemodsError(f"this needs --unsafe. {stage.changes[0].note}")
    step = stage.make(stage.independent(stage.changes))
    if not step.changes:
        raise CodemodsError(stage.problems[0].message)
    report.changes += step.changes
    return Plan(project, [step], report)
