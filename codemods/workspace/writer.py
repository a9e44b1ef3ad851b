"""A set of files is written whole or not at all."""

import contextlib
import os
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from codemods.model import CodemodsError
from codemods.workspace.journal import JOURNAL_NAME, Entry, Journal, Swap, digest, locked
from codemods.workspace.signals import signals_held
from codemods.workspace.snapshot import FileEdit


def is_stale(root: Path, edit: FileEdit) -> bool:
    """The result says whether the file on disk is no longer the one that the edit was planned on."""
    target = root / edit.path
    if edit.before is None:
        return os.path.lexists(target)
    try:
        return target.is_symlink() or target.read_bytes() != edit.before
    except OSError:
        return True


def write_all(root: Path, edits: Sequence[FileEdit]) -> None:
    """This stages every file beside its target, and then swaps them in by renaming, which needs no space."""
    if not edits:
        return
    # Files that gain code go first, so that a write that is cut short has a moved test twice rather than not at all.
    edits = sorted(edits, key=lambda edit: (edit.before is not None, len(edit.before or b"") - len(edit.after)))
    entries = [Entry(e.path, None if e.before is None else digest(e.before), digest(e.after)) for e in edits]
    with locked(root), signals_held() as received:
        if os.path.lexists(root / JOURNAL_NAME):
            raise CodemodsError("another run was interrupted while it wrote. Nothing was written; run again.")
        _refuse_stale(root, edits)
        journal = Journal(root, entries)
        is_whole = True
        try:
            with _writing(JOURNAL_NAME):
                journal.begin()
            for edit, swap in zip(edits, journal.swaps, strict=True):
                with _writing(edit.path):
                    _stage(swap, edit.after)
                if received:
                    raise CodemodsError("interrupted. Nothing was changed.")
            with _writing(JOURNAL_NAME):
                journal.mark_staged()
            _refuse_stale(root, edits)
            _swap_in(journal.swaps)
        except _HalfWrittenError:
            is_whole = False
            raise
        finally:
            if is_whole:
                with contextlib.suppress(OSError):  # The next run removes what is left.
                    journal.clean_up()


class _HalfWrittenError(CodemodsError):
    """Some files are new and some are old, so the journal must stay."""


@contextlib.contextmanager
def _writing(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CodemodsError(f"cannot write {path}: {error.strerror or error}. Nothing was changed.") from None


def _refuse_stale(root: Path, edits: Sequence[FileEdit]) -> None:
    if stale := [edit.path for edit in edits if is_stale(root, edit)]:
        raise CodemodsError(f"changed on disk during the run: {', '.join(stale)}. Nothing was written; run again.")


def _stage(swap: Swap, data: bytes) -> None:
    with open(swap.staged, "xb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    if swap.entry.before is not None:
        if hasattr(os, "chown"):
            with contextlib.suppress(OSError):  # A container may not know the owner, and a mount may have none.
                os.chown(swap.staged, swap.target.stat().st_uid, swap.target.stat().st_gid)
        shutil.copymode(swap.target, swap.staged)
        _back_up(swap.target, swap.backup)


def _back_up(target: Path, backup: Path) -> None:
    try:
        os.link(target, backup)
    except OSError:  # The file system has no hard links.
        shutil.copy2(target, backup)


def _swap_in(swaps: Sequence[Swap]) -> None:
    for done, swap in enumerate(swaps):
        with _writing(swap.entry.path):
            try:
                os.replace(swap.staged, swap.target)
            except BaseException:
                _roll_back(swaps[:done])
                raise


def _roll_back(swapped: Sequence[Swap]) -> None:
    stranded = []
    for swap in reversed(swapped):
        try:
            swap.undo()
        except OSError:
            where = f" (its old content is in {swap.backup})" if swap.entry.before else ""
            stranded.append(f"{swap.target}{where}")
    if stranded:
        raise _HalfWrittenError(
            f"a write failed, and these could not be put back: {'; '.join(stranded)}. The next run tries again."
        )
