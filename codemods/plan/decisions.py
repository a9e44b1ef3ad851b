"""Where a review stands. Each state is a value, so going back is cheap."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

from codemods.api import Rule
from codemods.model import Change
from codemods.plan.stage import Stage


class Choice(StrEnum):
    ACCEPTED = "accepted"
    SKIPPED = "skipped"
    IGNORED = "ignored"


@dataclass(frozen=True)
class Decision:
    stage: Stage
    change: Change
    choice: Choice
    exemption: Change | None = None  # writes the comments, if it is ignored

    @property
    def files(self) -> tuple[str, ...]:
        """Those that it writes."""
        return () if self.choice is Choice.SKIPPED else (self.exemption or self.change).files


@dataclass(frozen=True)
class State:
    stage: Stage
    position: int = 0
    taken: tuple[Change, ...] = ()  # in this stage
    decisions: tuple[Decision, ...] = ()
    for_the_rest: Mapping[str, Choice] = field(default_factory=dict)
    settled: frozenset[Rule] = frozenset()  # those with nothing more to offer on these files
    begun: frozenset[Rule] = frozenset()
    is_over: bool = False


def likeness_of(stage: Stage, change: Change) -> Hashable:
    """Finds a skipped change again in a later stage."""
    proposal = stage.proposals[change]
    return (
        change.transform,
        change.path,
        proposal.site.qualname,
        change.kind,
        proposal.key,
        proposal.is_fallback,
    )


def at_start_of(stage: Stage, earlier: State, decisions: tuple[Decision, ...], settled: frozenset[Rule]) -> State:
    return State(stage, 0, (), decisions, earlier.for_the_rest, settled, earlier.begun | {stage.transform})


def after_deciding(state: State, change: Change, choice: Choice, *, for_the_rest: bool = False) -> State:
    exemption = state.stage.exemption(change) if choice is Choice.IGNORED else None
    taken = [] if choice is Choice.SKIPPED else [exemption or change]
    return replace(
        state,
        position=state.stage.changes.index(change) + 1,
        taken=(*state.taken, *taken),
        decisions=(*state.decisions, Decision(state.stage, change, choice, exemption)),
        for_the_rest={**state.for_the_rest, change.transform: choice} if for_the_rest else state.for_the_rest,
    )
