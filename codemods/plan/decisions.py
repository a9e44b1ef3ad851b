"""A decision says what becomes of one change. A state holds all that a run has decided so far."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

from codemods.api import Rule
from codemods.index.project import Project
from codemods.model import Change
from codemods.plan.stage import Stage, Step


class Choice(StrEnum):
    ACCEPTED = "accepted"
    SKIPPED = "skipped"
    IGNORED = "ignored"


@dataclass(frozen=True)
class Decision:
    """The change is as it will be made: renamed, edited, or turned into suppression comments if it is ignored."""

    stage: Stage
    change: Change
    choice: Choice

    @property
    def files(self) -> tuple[str, ...]:
        """These are the files that it writes."""
        return () if self.choice is Choice.SKIPPED else self.change.files

    @property
    def identity(self) -> Hashable:
        return self.stage.identity(self.change)


@dataclass(frozen=True)
class State:
    """A run stands here. A state never changes, so going back to an earlier one is cheap."""

    project: Project  # These are the files without the changes in `taken`.
    stages: tuple[Stage, ...] = ()  # The last one is at work.
    steps: tuple[Step, ...] = ()
    decisions: tuple[Decision, ...] = ()
    waiting: tuple[Change, ...] = ()  # These changes of the stage need a decision.
    taken: tuple[Change, ...] = ()  # These are made when the stage ends.
    failed: frozenset[str] = frozenset()  # These are the ids of the changes that failed our own check.
    settled: frozenset[Rule] = frozenset()  # These have nothing more to offer on `project`.
    for_the_rest: Mapping[Rule, Choice] = field(default_factory=dict)
    skipped_files: frozenset[str] = frozenset()
    is_over: bool = False

    @property
    def stage(self) -> Stage:
        return self.stages[-1]

    @property
    def begun(self) -> set[Rule]:
        return {stage.transform for stage in self.stages}

    @property
    def changed_by(self) -> set[str]:
        """These transforms have made changes."""
        return {step.stage.transform.name for step in self.steps}

    def decided(self, changes: Iterable[Change], choice: Choice) -> "State":
        changes = tuple(changes)
        ids = {change.id for change in changes}
        return replace(
            self,
            decisions=(*self.decisions, *(Decision(self.stage, change, choice) for change in changes)),
            waiting=tuple(change for change in self.waiting if change.id not in ids),
            taken=self.taken if choice is Choice.SKIPPED else (*self.taken, *changes),
        )
