"""A plan can follow the decisions of a review, so that `--verify` and `pr` treat them like any other changes."""

from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Sequence

from codemods.edits.conflicts import Conflicts
from codemods.model import Change, CodemodsError
from codemods.plan.decisions import Choice, Decision, State
from codemods.plan.stage import Stage


def as_reviewed(state: State, reviewed: Sequence[Decision], *, unsafe: bool) -> tuple[list[Change], list[Change]]:
    """The result holds the waiting changes that the user took, as they took them, and then those that they did not."""
    stage, pending = state.stage, _pending(state, reviewed)
    taken: list[Change] = []
    skipped: list[Change] = []
    conflicts = Conflicts()
    for change in state.waiting:
        decisions = pending[stage.identity(change)]
        decision = decisions.popleft() if decisions else None
        if not decision or decision.choice is Choice.SKIPPED:
            skipped.append(change)
        elif revised := _revised(stage, change, decision, unsafe):
            if stage.independent([revised]) and conflicts.try_add(stage.draft(revised)):
                taken.append(revised)
                if revised.edited:  # The review found the later changes in the edited text.
                    break
        elif not taken:  # Otherwise the next stage tries again, on top of what was taken.
            skipped.append(change)
    return taken, skipped


def _pending(state: State, reviewed: Sequence[Decision]) -> defaultdict[Hashable, deque[Decision]]:
    used = Counter(decision.identity for decision in state.decisions)
    pending: defaultdict[Hashable, deque[Decision]] = defaultdict(deque)
    for decision in reviewed:
        if used[decision.identity]:
            used[decision.identity] -= 1
        else:
            pending[decision.identity].append(decision)
    return pending


def _revised(stage: Stage, change: Change, decision: Decision, unsafe: bool) -> Change | None:
    """The result is None if the user's names no longer fit."""
    if decision.choice is Choice.IGNORED:
        return stage.exemption(change)
    if names := decision.change.user_names:
        try:
            change = stage.renamed(change, names, unsafe=unsafe)
        except CodemodsError:
            return None
    return stage.edited(change, decision.change.hand_edits)
