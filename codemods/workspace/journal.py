"""A journal in the root lists a write while it is under way, so that the next run can finish or undo it."""

import contextlib
import dataclasses
import hashlib
import json
import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from codemods.model import CodemodsError

JOURNAL_NAME = ".codemods-journal"
_STAGED = "staged"  # This line follows the list once every new file and backup is on disk.
_SETTLED = "settled"  # This one follows once the files are all new, or all old again.


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


@dataclass(frozen=True)
class Entry:
    path: str
    before: str | None  # The file had this digest, or did not exist.
    after: str


@dataclass(frozen=True)
class Swap:
    """A staged file takes the place of a target, whose old content stays in a backup until all are done."""

    root: Path
    entry: Entry

    @property
    def target(self) -> Path:
        return self.root / self.entry.path

    @property
    def staged(self) -> Path:
        return self._beside("new")

    @property
    def backup(self) -> Path:
        return self._beside("old")

    def _beside(self, role: str) -> Path:
        # The name has a fixed length, since the target's own may be as long as the file system allows.
        return self.target.with_name(f".codemods-{digest(os.fsencode(self.entry.path))[:16]}-{role}.tmp")

    @property
    def current(self) -> str | None:
        return digest(self.target.read_bytes()) if self.target.is_file() else None

    @property
    def can_finish(self) -> bool:
        """A target with neither content was edited since. It had been swapped if its staged file is gone."""
        current = self.current
        return current == self.entry.after or self.staged.exists() == (current == self.entry.before)

    @property
    def can_undo(self) -> bool:
        current = self.current
        if current == self.entry.after:
            return self.entry.before is None or self.backup.exists()
        return current == self.entry.before or self.staged.exists()

    def undo(self) -> None:
        if self.entry.before is None:
            self.target.unlink()
        else:
            os.replace(self.backup, self.target)


class Journal:
    def __init__(self, root: Path, entries: Sequence[Entry], state: str = "") -> None:
        self.state = state
        self.file = root / JOURNAL_NAME
        self.swaps = [Swap(root, entry) for entry in entries]

    def begin(self) -> None:
        self._add_line(json.dumps([dataclasses.asdict(swap.entry) for swap in self.swaps]))
        _sync_folder(self.file.parent)

    def mark_staged(self) -> None:
        self._sync_folders()
        self._add_line(_STAGED)
        self.state = _STAGED

    def clean_up(self) -> None:
        """The journal goes last, so that no temporary file outlives the list of them."""
        self._sync_folders()
        if self.state == _STAGED:
            with contextlib.suppress(OSError):  # A full disk must not keep the temporary files on it.
                self._add_line(_SETTLED)
        for swap in self.swaps:
            for leftover in filter(os.path.lexists, (swap.staged, swap.backup)):
                leftover.unlink()
        self.file.unlink(missing_ok=True)

    def _add_line(self, line: str) -> None:
        with open(self.file, "a", encoding="ascii") as file:
            file.write(f"{line}\n")
            file.flush()
            os.fsync(file.fileno())

    def _sync_folders(self) -> None:
        for folder in {swap.target.parent for swap in self.swaps}:
            _sync_folder(folder)


@contextlib.contextmanager
def _opened(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _sync_folder(folder: Path) -> None:
    with contextlib.suppress(OSError), _opened(folder) as descriptor:  # Not every system can do this.
        os.fsync(descriptor)


@contextlib.contextmanager
def locked(root: Path) -> Iterator[None]:
    """The lock ends with its process. So a journal that is found under it belongs to a run that has died."""
    with contextlib.ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            with contextlib.suppress(OSError):  # Some network file systems have no locks.
                fcntl.flock(stack.enter_context(_opened(root)), fcntl.LOCK_EX)
        yield


def recover(root: Path) -> str | None:
    """This finishes or undoes a write that was interrupted, and returns a sentence that says which."""
    if not os.path.lexists(root / JOURNAL_NAME):
        return None
    with locked(root):
        if not os.path.lexists(root / JOURNAL_NAME):
            return None
        try:
            journal = _read_journal(root)
            result = _finish_or_undo(journal)
            journal.clean_up()
        except OSError as error:
            raise CodemodsError(f"cannot finish or undo an earlier run's write: {error}") from None
    return f"an earlier run was interrupted while it wrote. {result} Its temporary files are removed."


def _read_journal(root: Path) -> Journal:
    file = root / JOURNAL_NAME
    damaged = CodemodsError(f"{file} is not a journal that codemods wrote. Delete it.")
    if file.is_symlink() or not file.is_file():
        raise damaged
    lines = file.read_bytes().split(b"\n")[:-1]  # A line that was cut short does not count.
    try:
        entries = [Entry(**item) for item in json.loads(lines[0])] if lines else []
        journal = Journal(root, entries, lines[-1].decode() if len(lines) > 1 else "")
        # A journal could also come with a stranger's repository, so it may name nothing but Python files in the root.
        for swap in journal.swaps:
            if swap.target.suffix != ".py" or not swap.target.resolve().is_relative_to(root.resolve()):
                raise damaged
    except (ValueError, TypeError, RuntimeError):
        raise damaged from None
    return journal


def _finish_or_undo(journal: Journal) -> str:
    """Finishing comes first, since the staged files may hold edits that the user made in a review."""
    swaps = journal.swaps
    if journal.state != _STAGED:
        return "Only its clean-up was left." if journal.state else "It had changed no file."
    if all(swap.can_finish for swap in swaps):
        for swap in swaps:
            if swap.current == swap.entry.before:
                os.replace(swap.staged, swap.target)
        return "That write is now finished."
    if all(swap.can_undo for swap in swaps):
        for swap in reversed(swaps):
            if swap.current == swap.entry.after:
                swap.undo()
        return "That write is now undone."
    changed = ", ".join(swap.entry.path for swap in swaps if not (swap.can_finish and swap.can_undo))[:500]
    raise CodemodsError(
        "an earlier run was interrupted while it wrote, and its files have changed since, so the write can be neither "
        f"finished nor undone. Check {changed}. Their old and new contents may lie beside them, in .codemods-*.tmp. "
        f"Then delete those and {journal.file}."
    )
