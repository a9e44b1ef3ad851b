"""An operation is an edit together with the reasons why it is unsafe or impossible.

Each precondition has three answers. Yes yields nothing, no yields a `Decline`, and unknown yields a `Doubt`.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from codemods.edits.draft import Draft, Editor
from codemods.index.module import Class, Function
from codemods.index.project import Project
from codemods.model import Decline


@dataclass(frozen=True)
class Doubt:
    """The source does not show that a change is safe. The note names the unknown thing."""

    note: str


MOST_DOUBTS_SHOWN = 3
Concern = Decline | Doubt
# This is given the project before and after the edit, and raises `EditError` if the result is wrong.
Invariant = Callable[[Project, Project], None]


@dataclass(frozen=True)
class Operation:
    """The edit runs only when a diff is wanted, so `check` pays for the preconditions alone."""

    edit: Editor
    files: tuple[str, ...]
    concerns: tuple[Concern, ...] = ()
    remarks: tuple[str, ...] = ()  # These are worth knowing, although the change is safe.
    renamed: Mapping[str, str] = field(default_factory=dict)  # This maps old test ids to new ones.
    revived: tuple[str, ...] = ()  # These tests did not run, and now do.
    invariants: tuple[Invariant, ...] = ()
    deletes_comments: bool = False  # The words of some comment live on nowhere.

    @property
    def decline(self) -> Decline | None:
        return first_decline(self.concerns)

    @property
    def doubts(self) -> tuple[Doubt, ...]:
        return tuple(concern for concern in self.concerns if isinstance(concern, Doubt))


def paths_of(definitions: Iterable[Function | Class]) -> tuple[str, ...]:
    return tuple(sorted({definition.module.path for definition in definitions}))


def weigh(concerns: Iterable[Concern]) -> Decline | tuple[Doubt, ...]:
    """The result is the first decline, or else all doubts. No check after a decline is run."""
    doubts = []
    for concern in concerns:
        if isinstance(concern, Decline):
            return concern
        doubts.append(concern)
    return tuple(dict.fromkeys(doubts))


def first_decline(concerns: Iterable[Concern]) -> Decline | None:
    """No check after it is run."""
    return next((concern for concern in concerns if isinstance(concern, Decline)), None)


def checked(concerns: Iterable[Concern], more: Iterable[Doubt] = ()) -> tuple[Concern, ...]:
    """This runs the checks, and gives their answers in the form that an `Operation` holds.

    The checks in `more` cannot decline, so they run only until a note has all the doubts that it can show.
    """
    verdict = weigh(concerns)
    if isinstance(verdict, Decline):
        return (verdict,)
    doubts, rest = dict.fromkeys(verdict), iter(more)
    while len(doubts) < MOST_DOUBTS_SHOWN and (doubt := next(rest, None)):
        doubts[doubt] = None
    return tuple(doubts)


def combine(*operations: Operation) -> Operation:
    """The result does all of them, and has the concerns of all."""

    def edit(draft: Draft) -> None:
        for operation in operations:
            operation.edit(draft)

    return Operation(
        edit,
        files=tuple(sorted({path for item in operations for path in item.files})),
        concerns=checked(concern for item in operations for concern in item.concerns),
        remarks=tuple(dict.fromkeys(remark for item in operations for remark in item.remarks)),
        renamed={old: new for item in operations for old, new in item.renamed.items()},
        revived=tuple(test for item in operations for test in item.revived),
        invariants=tuple(invariant for item in operations for invariant in item.invariants),
        deletes_comments=any(item.deletes_comments for item in operations),
    )


def require(concerns: Iterable[Concern]) -> Operation:
    """The result edits nothing, and only brings these concerns to a change."""
    return Operation(lambda draft: None, (), checked(concerns))
