"""The vocabulary that all parts share."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from enum import StrEnum

Progress = Callable[[str, int, int], None]  # This is told the task at hand, how many parts are done, and of how many.


def no_progress(task: str, done: int, total: int) -> None:
    """This is for callers that show no progress."""


class CodemodsError(Exception):
    """The job cannot be done. The message names the cause, and the exit status is 2."""


class Safety(StrEnum):
    SAFE = "safe"
    UNSAFE = "unsafe"


class Effect(StrEnum):
    """What a change may do to the outcome of a test."""

    SAME = "same"  # Every test does what it did.
    SKIPS = "skips"  # A test that checked nothing may now be skipped.
    STRICTER = "stricter"  # A test may run or check more, and so fail.


class Verdict(StrEnum):
    KEPT = "kept"
    EXPOSED = "exposed"
    REGRESSED = "regressed"
    UNVERIFIED = "unverified"

    @property
    def is_difference(self) -> bool:
        """The tests showed that the two sides do not behave alike."""
        return self in (Verdict.REGRESSED, Verdict.EXPOSED)


@dataclass(frozen=True)
class HandEdit:
    """In a review, the user was given a file as `before`, and saved it as `after`."""

    path: str
    before: bytes
    after: bytes


@dataclass(frozen=True)
class Change:
    """One rewrite, made whole or not at all."""

    id: str
    transform: str
    kind: str
    safety: Safety
    title: str
    note: str | None
    path: str
    line: int
    files: tuple[str, ...]
    renamed: Mapping[str, str] = field(default_factory=dict, hash=False)
    revived: tuple[str, ...] = ()
    effect: Effect = Effect.SAME
    names: tuple[str, ...] = ()  # The change invents these, and `--rename` can change them.
    summary: str = ""  # A pull request shows this beside the title. It may be a skip's reason.
    # This maps the names that the change would have invented to those that the user gave.
    user_names: Mapping[str, str] = field(default_factory=dict, hash=False)
    hand_edits: tuple[HandEdit, ...] = ()

    @property
    def edited(self) -> bool:
        """The user may have changed anything in `files`, and not only what the transform did."""
        return bool(self.hand_edits)


@dataclass(frozen=True)
class Decline:
    """A place looks like work for a transform, and is left alone for this reason."""

    reason: str
    message: str
    suspect: bool = False  # The place is probably a bug.
    # A check gives only the reason. The rule adds the place, and the plan adds the transform.
    path: str = ""
    line: int = 0
    transform: str = ""


@dataclass(frozen=True, order=True)
class Problem:
    """A file that could not be read, or a change that failed our own check."""

    path: str
    line: int
    message: str
    # This transform failed here, so it may have more to change than it found.
    transform: str = field(default="", compare=False)


@dataclass(frozen=True)
class Description:
    """A report says this much about a transform that ran."""

    name: str
    summary: str
    why: str
    unsafe: str


@dataclass
class Report:
    """This holds what a run found or made, and what it left."""

    transforms: tuple[Description, ...]
    changes: list[Change] = field(default_factory=list)
    need_unsafe: list[Change] = field(default_factory=list)
    declined: list[Decline] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    def listed_declines(self, *, everything: bool) -> list[Decline]:
        """A probable bug is listed even if the user did not ask for the declines."""
        return [item for item in self.declined if everything or item.suspect]

    def touching(self, paths: Collection[str]) -> "Report":
        return Report(
            self.transforms,
            [change for change in self.changes if any(path in paths for path in change.files)],
            [change for change in self.need_unsafe if any(path in paths for path in change.files)],
            [item for item in self.declined if item.path in paths],
            [problem for problem in self.problems if problem.path in paths],
        )


def count(number: int, noun: str) -> str:
    """The result is such as "1 file" or "2 files"."""
    return f"{number} {noun}{'' if number == 1 else 's'}"
