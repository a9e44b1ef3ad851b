"""Try a whole plan; where it regresses, find the guilty changes, and plan again without them."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial

from codemods.index.files import Progress
from codemods.index.project import Project
from codemods.model import Change, Verdict
from codemods.plan.planner import Plan, Request, make_plan
from codemods.plan.stage import Stage, Step
from codemods.verify.compare import Judgement, Pair, Subject, judge_changes, pair_up
from codemods.verify.reach import Reach, reach_of
from codemods.verify.results import Run
from codemods.verify.runner import Options, Runner, open_runner


@dataclass(frozen=True)
class Verification:
    plan: Plan  # without the changes that were left out
    judgements: list[Judgement]  # on those too
    runner: str


def verify(
    project: Project, request: Request, options: Options, admitted: Collection[Verdict], progress: Progress
) -> Verification:
    """The plan that comes back holds only changes with an admitted verdict, and was run as a whole."""
    with open_runner(project, options, progress) as runner:
        verifier = _Verifier(runner)
        plan = make_plan(project, request, progress=progress)
        while True:
            judgements = verifier.judge(plan.before, plan.steps)
            if not verifier.has_bisected and any(item.verdict is Verdict.REGRESSED for item in judgements):
                verifier.has_bisected = True
                plan = make_plan(project, request, verifier.without_the_guilty, progress)
            elif rejected := [item for item in judgements if item.verdict not in admitted]:
                verifier.left_out.update({item.change.id: item for item in rejected})
                plan = make_plan(project, request, verifier.without_the_left_out, progress)
            else:
                order = {transform.name: index for index, transform in enumerate(request.transforms)}
                judgements += verifier.left_out.values()
                judgements.sort(key=lambda item: (order[item.change.transform], item.change.path, item.change.line))
                return Verification(plan, judgements, f"{runner.name} in {runner.python.executable}")


class _Verifier:
    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._runs: dict[object, Run] = {}
        self._flaky: set[str] = set()
        self._confirmed: set[tuple[str, str]] = set()
        self._hung: set[str] = set()
        self.left_out: dict[str, Judgement] = {}
        self.has_bisected = False

    def without_the_left_out(self, stage: Stage, offered: list[Change]) -> list[Change]:
        return [change for change in offered if change.id not in self.left_out]

    def without_the_guilty(self, stage: Stage, offered: list[Change]) -> list[Change]:
        return self._sift(stage, [], self.without_the_left_out(stage, offered))

    def _sift(self, stage: Stage, cleared: list[Change], suspects: list[Change]) -> list[Change]:
        """Each half is tried on top of what was cleared, to find changes that fail only together."""
        if not suspects:
            return cleared
        step = stage.make(cleared + suspects)
        regressed = [item for item in self.judge(stage.project, [step]) if item.verdict is Verdict.REGRESSED]
        if not regressed:
            return list(step.changes)
        if len(suspects) == 1:
            own = next((item for item in regressed if item.change == suspects[0]), regressed[0])
            self.left_out[suspects[0].id] = replace(own, change=suspects[0])
            return cleared
        blamed = {item.change for item in regressed}
        first = [change for change in suspects if change not in blamed]
        if not 0 < len(first) < len(suspects):
            first = suspects[: len(suspects) // 2]
        return self._sift(
            stage, self._sift(stage, cleared, first), [change for change in suspects if change not in first]
        )

    def judge(self, start: Project, steps: Sequence[Step]) -> list[Judgement]:
        subjects = [
            Subject(change, reach_of(step.stage.project, step.stage.proposals[change]))
            for step in steps
            for change in step.changes
        ]
        if not subjects:
            return []
        end = steps[-1].after
        reach = Reach(
            frozenset().union(*(subject.reach.origins for subject in subjects)),
            frozenset().union(*(subject.reach.modules for subject in subjects)),
        )
        before = self._run(start, reach, "Before")
        self._hung.update(test for test, result in before.results.items() if not result.outcome)
        after = self._run(end, reach, "After")
        pairs = pair_up(before, after, subjects)
        self._look_for_flakes(
            pairs, partial(self._rerun, start, reach, before), partial(self._rerun, end, reach, after)
        )
        pairs = [pair.flaky() if self._flaky & {pair.id, pair.new_id} else pair for pair in pairs]
        return list(judge_changes(before, after, subjects, pairs))

    def _run(self, project: Project, reach: Reach, task: str) -> Run:
        key = (frozenset(project.snapshot.overlay.items()), reach)
        if key not in self._runs:
            self._runs[key] = self._runner.run(project, reach, task, self._hung if task == "After" else ())
        return self._runs[key]

    def _look_for_flakes(
        self, pairs: list[Pair], before: Callable[[set[str]], None], after: Callable[[set[str]], None]
    ) -> None:
        """After runs twice in a row, and then before does, which also shows up a test that alternates."""
        for rerun in (after, before, before, after):
            open_pairs = [
                pair
                for pair in pairs
                if pair.differs
                and not self._flaky & {pair.id, pair.new_id}
                and (pair.id, pair.why) not in self._confirmed
            ]
            if not open_pairs:
                return
            rerun({test for pair in open_pairs for test in (pair.id, pair.new_id)})
            if any(pair.after and not pair.after.outcome for pair in open_pairs):
                break  # waiting out a hang twice is enough
        self._confirmed.update((pair.id, pair.why) for pair in pairs if pair.differs)

    def _rerun(self, project: Project, reach: Reach, first: Run, tests: set[str]) -> None:
        """Whole modules again, since a test may depend on those before it."""
        modules = reach.modules & {test.partition("::")[0] for test in tests}
        again = self._runner.run(project, replace(reach, modules=modules), "Rerun", self._hung)
        for test in tests:
            old, new = first.results.get(test), again.results.get(test)
            if (test in first.origins) != (test in again.origins) or (old and old.signature) != (new and new.signature):
                self._flaky.add(test)
