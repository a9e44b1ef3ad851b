"""This module tries a whole plan, finds the guilty changes where it fails, and plans again without them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from codemods.index.project import Project
from codemods.model import Change, Progress, Verdict
from codemods.plan.planner import Plan, Request, make_plan
from codemods.plan.stage import Stage, Step
from codemods.verify.copies import Tree
from codemods.verify.judge import Judge, Verification, edits_between
from codemods.verify.judgements import Judgement
from codemods.verify.launch import Options
from codemods.verify.runner import open_runner


@dataclass(frozen=True, kw_only=True)
class VerifiedPlan(Verification):
    plan: Plan  # The changes that were left out are not in it, but they have judgements.


def verify(
    project: Project,
    request: Request,
    options: Options,
    admitted: Collection[Verdict],
    progress: Progress,
    *,
    to_write: bool = True,
) -> VerifiedPlan:
    """The plan that comes back holds only changes with an admitted verdict, and was run as a whole."""
    plan = make_plan(project, request, progress=progress)
    if not plan.steps:
        return VerifiedPlan([], plan=plan)
    with open_runner([project, plan.after], options, progress) as runner:
        judge = Judge(runner)
        bisection = _Bisection(judge, admitted)
        while True:
            judgements = bisection.judge_whole(plan)
            if not bisection.names_suspects(judgements):
                judgements = judge.with_mutants(judgements)
                if not (rejected := [item for item in judgements if item.verdict not in admitted]):
                    break
                bisection.left_out.update({item.change.id: item for item in rejected})
            plan = make_plan(project, request, bisection.choose, progress)
        order = {transform.name: index for index, transform in enumerate(request.transforms)}
        judgements += bisection.left_out.values()
        judgements.sort(key=lambda item: (order[item.change.transform], item.change.path, item.change.line))
        verified = VerifiedPlan(**vars(judge.verification(judgements)), plan=plan)
    if to_write and not options.home:
        verified.require_unchanged(project.workspace)
    return verified


class _Bisection:
    """The changes that reach a troubled test are tried by halves, on the modules that showed the trouble."""

    def __init__(self, judge: Judge, admitted: Collection[Verdict]) -> None:
        self._judge, self._admitted = judge, admitted
        self.left_out: dict[str, Judgement] = {}
        self._tried: dict[str, Judgement] = {}
        self._suspects: dict[str, frozenset[str]] = {}  # Each id has the modules on which to try the change.
        self._rounds = 0

    def judge_whole(self, plan: Plan) -> list[Judgement]:
        """An exposed change that stays in the plan also fails the test of an innocent one beside it."""
        self._suspects = {}
        judgements = self._judge_steps(plan.steps, None) if plan.steps else []
        exposed = [item for item in self._tried.values() if item.verdict is Verdict.EXPOSED]
        explained = {test for item in exposed if item.change.id not in self.left_out for test in item.failures}
        return [
            replace(self._tried[item.change.id], change=item.change)
            if item.verdict is Verdict.EXPOSED and item.change.id in self._tried and item.failures.keys() <= explained
            else item
            for item in judgements
        ]

    def _judge_steps(self, steps: Sequence[Step], focus: frozenset[str] | None) -> list[Judgement]:
        edits = [edit for step in steps for edit in edits_between(step.stage.project, step.after, step.changes)]
        return self._judge.judge(Tree(steps[0].stage.project), Tree(steps[-1].after), edits, focus)

    def names_suspects(self, judgements: Sequence[Judgement]) -> bool:
        """This notes which changes to try by halves, and says whether there are any.

        The first round tries the changes that were blamed. The second tries them all, on the whole suite.
        """
        regressed = [item for item in judgements if item.verdict is Verdict.REGRESSED]
        if self._rounds == 0:
            shared = (item for item in judgements if any(p.finding.differs and p.edits[1:] for p in item.tests))
            self._suspects = {
                item.change.id: frozenset(path for pair in item.tests if pair.finding.differs for path in pair.modules)
                for item in (*regressed, *shared)
            }
        elif self._rounds == 1 and regressed:
            self._suspects = {item.change.id: frozenset() for item in judgements}
        self._rounds += bool(self._suspects)
        return bool(self._suspects)

    def choose(self, stage: Stage, offered: list[Change]) -> list[Change]:
        offered = [change for change in offered if change.id not in self.left_out]
        groups: dict[frozenset[str], list[Change]] = {}
        for change in offered:
            if change.id in self._suspects:
                groups.setdefault(self._suspects[change.id], []).append(change)
        for modules, suspects in groups.items():
            self._sift(stage, [], suspects, modules or None)
        return [change for change in offered if change.id not in self.left_out]

    def _sift(
        self, stage: Stage, cleared: list[Change], suspects: list[Change], focus: frozenset[str] | None
    ) -> list[Change]:
        """Each half is tried on top of what was cleared, to find changes that fail only together."""
        step = stage.make(cleared + suspects)
        judgements = self._judge_steps([step], focus) if step.changes else []
        guilty = [item for item in judgements if item.verdict.is_difference]
        if not guilty:
            self._tried.update({item.change.id: item for item in judgements})
            return list(step.changes)
        if len(suspects) == 1:
            own = replace(next((item for item in guilty if item.change == suspects[0]), guilty[0]), change=suspects[0])
            self._tried[own.change.id] = own
            if own.verdict not in self._admitted:
                self.left_out[own.change.id] = own
            return cleared
        blamed = {item.change for item in guilty}
        first = [change for change in suspects if change not in blamed]
        if not 0 < len(first) < len(suspects):
            first = suspects[: len(suspects) // 2]
        rest = [change for change in suspects if change not in first]
        return self._sift(stage, self._sift(stage, cleared, first, focus), rest, focus)
