"""The judge runs two trees and gives each change a verdict. It knows no rule and no plan."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from codemods.index.project import Project
from codemods.model import Change, CodemodsError, Progress, Verdict, no_progress
from codemods.verify.copies import Tree
from codemods.verify.edited import Edit, edits_of
from codemods.verify.flakes import Flakes, Side
from codemods.verify.judgements import Evidence, Judgement
from codemods.verify.launch import Options, modules_with_tests
from codemods.verify.mutants import MutantCounts, try_mutants
from codemods.verify.pairs import pair_up
from codemods.verify.results import Run
from codemods.verify.runner import Job, Runner, open_runner
from codemods.verify.selection import Dependents, union
from codemods.workspace.discovery import walk
from codemods.workspace.snapshot import Workspace


@dataclass(frozen=True)
class Verification:
    judgements: list[Judgement]
    runner: str = ""
    written: Sequence[str] = ()  # These files of the user's tree changed while the tests ran.
    mutants: MutantCounts | None = None

    def require_unchanged(self, workspace: Workspace) -> None:
        """A change also rests on files that it does not edit, so nothing may be written if any has changed."""
        not_ignored = walk(workspace.root, lambda name: True, hidden=True) if self.written else ()
        changed = workspace.python_files.union(not_ignored).intersection(self.written)
        if changed or workspace.reread() is not workspace:
            names = ", ".join(sorted(changed or self.written)[:5]) or "the project"
            advice = "If you did that, run again. If not, a test writes into your own tree."
            raise CodemodsError(f"changed on disk during the run: {names}. Nothing was written. {advice}")


def edits_between(before: Project, after: Project, changes: Sequence[Change]) -> list[Edit]:
    """The changes lead from one project to the other, and their lines count in the first."""

    def read(project: Project, path: str) -> bytes | None:
        return project.snapshot.read(path) if path in project.snapshot.paths else None

    paths = {path for change in changes for path in change.files}
    return edits_of(changes, {path: (read(before, path), read(after, path)) for path in paths})


def judge(
    before: Tree,
    after: Tree,
    changes: Sequence[Change],
    options: Options,
    progress: Progress = no_progress,
    *,
    new_library: bool = False,
) -> Verification:
    """Where several changes reach one test that differs, each of them gets the blame."""
    if not changes:
        return Verification([])
    with open_runner([before.project, after.project], options, progress) as runner:
        one = Judge(runner, new_library=new_library)
        judgements = one.judge(before, after, edits_between(before.project, after.project, changes))
        return one.verification(one.with_mutants(judgements))


class Judge:
    """A judge remembers its runs, so that trying one subset of the changes after another is cheap."""

    def __init__(self, runner: Runner, *, new_library: bool = False) -> None:
        self._runner, self._new_library = runner, new_library
        self._runs: dict[object, list[tuple[Job, Run]]] = {}
        self._hung: set[str] = set()
        self._flakes = Flakes(runner)
        self._written: list[str] = []
        self._mutants: MutantCounts | None = None
        self._latest: tuple[Tree, Tree, Job] | None = None  # Mutants are tried on what was judged last.

    def judge(
        self, before: Tree, after: Tree, edits: Sequence[Edit], focus: frozenset[str] | None = None
    ) -> list[Judgement]:
        """With a focus, only those modules are collected."""
        projects = before.project, after.project
        dependents = Dependents(projects)
        selections = {edit: union(map(dependents.of, edit.change.files)) for edit in edits}
        test_code = {module.path for project in projects for module in project.suite.test_code}
        job = Job(
            union(selections.values()),
            frozenset(test_code.union(*(edit.change.files for edit in edits))),
            frozenset().union(*(edit.keys | edit.shared_keys for edit in edits)),
            traces_work=any(edit.by_hand for edit in edits),
            focus=focus,
        )
        old = self._run(before, job, "Before")
        self._hung.update(test for test, result in old.results.items() if not result.outcome)
        new = self._run(after, replace(job, skip=frozenset(self._hung)), "After")
        if focus is None:
            old, new = self._with_modules_that_clash(before, after, job, old, new)
        pairs = pair_up(old, new, selections, new_library=self._new_library)
        self._flakes.mark(pairs, Side(before, old), Side(after, new), replace(job, skip=frozenset(self._hung)))
        self._latest = before, after, job
        judgements = Evidence(old, new, pairs, after.project.snapshot).judgements(selections)
        return self._unless_written(judgements)

    def with_mutants(self, judgements: list[Judgement]) -> list[Judgement]:
        """The judgements are the latest that this judge gave."""
        if not self._runner.options.mutants or not judgements or not self._latest:
            return judgements
        judgements, counts = try_mutants(self._runner, *self._latest, judgements)
        self._mutants = self._mutants or counts
        return self._unless_written(judgements)

    def verification(self, judgements: list[Judgement]) -> Verification:
        return Verification(judgements, self._runner.description, self._written, self._mutants)

    def _unless_written(self, judgements: Iterable[Judgement]) -> list[Judgement]:
        self._written = self._written or self._runner.watcher.written()
        if not self._written:
            return list(judgements)
        why = f"{self._written[0]} changed in your own tree while the tests ran, so a test may have written there"
        return [
            replace(item, verdict=Verdict.UNVERIFIED, why=why) if item.verdict is Verdict.KEPT else item
            for item in judgements
        ]

    def _run(self, tree: Tree, job: Job, task: str) -> Run:
        earlier = self._runs.setdefault((frozenset(tree.overlay.items()), job.focus), [])
        for done, run in earlier:
            if done.selection.covers(job.selection) and done.edited >= job.edited and done.test_code >= job.test_code:
                return run
        run = self._runner.run(tree, job, task)
        earlier.append((job, run))
        return run

    def _with_modules_that_clash(self, before: Tree, after: Tree, job: Job, old: Run, new: Run) -> tuple[Run, Run]:
        """Some suites can be collected only folder by folder. Their modules get another chance by themselves."""
        clashing = [
            path for path in modules_with_tests(before.project) if path in job.selection and old.failed_to_load(path)
        ]
        job = replace(job, focus=frozenset(clashing))
        if not clashing or not self._run(before, job, "Before").tests:
            return old, new
        merged = Run(), Run()
        for result, whole, tree in zip(merged, (old, new), (before, after), strict=True):
            alone = self._run(tree, job, "After")
            result.absorb(whole)
            result.absorb(alone)
            others = {path: cause for path, cause in whole.uncollected.items() if path.endswith(".py")}
            result.uncollected = {path: others[path] for path in others.keys() - clashing} | alone.uncollected
            result.skipped_modules = whole.skipped_modules | alone.skipped_modules
        return merged
