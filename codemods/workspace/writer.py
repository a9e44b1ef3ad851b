"""Write a set of files: all of them, or none."""

import contextlib
import os
import secrets
import shutil
from collections.abc import Sequence
from pathlib import Path

from codemods.model import CodemodsError
from codemods.workspace.signals import signals_held
from codemods.workspace.snapshot import FileEdit


def is_stale(root: Path, edit: FileEdit) -> bool:
    """Whether the file on disk is no longer the one that the edit was planned on."""
    target = root / edit.path
    if edit.before is None:
        return os.path.lexists(target)
    try:
        return target.is_symlink() or target.read_bytes() != edit.before
    except OSError:
        return True


def write_all(root: Path, edits: Sequence[FileEdit]) -> None:
    """Stage every file beside its target, then swap them in by renaming, which needs no space."""
    scratch: list[Path] = []

    def beside(target: Path) -> Path:
        scratch.append(target.with_name(f".codemods-{secrets.token_hex(6)}.tmp"))
        return scratch[-1]

    path = ""
    with signals_held() as received:
        try:
            swaps: list[tuple[Path, Path, Path | None]] = []
            _refuse_stale(root, edits)
            for edit in edits:
                path, target = edit.path, root / edit.path
                staged, backup = beside(target), None if edit.before is None else beside(target)
                _stage(staged, edit.after, like=target if backup else None)
                if backup:
                    _back_up(target, backup)
                swaps.append((target, staged, backup))
                if received:
                    raise CodemodsError("interrupted. Nothing was changed.")
            _refuse_stale(root, edits)
            for done, (target, staged, _) in enumerate(swaps):
                path = edits[done].path
                try:
                    os.replace(staged, target)
                except BaseException:
                    _roll_back(swaps[:done], scratch)
                    raise
        except OSError as error:
            cause = error.strerror or error
            raise CodemodsError(f"cannot write {path}: {cause}. Nothing was changed.") from None
        finally:
            for leftover in scratch:
                with contextlib.suppress(OSError):
                    leftover.unlink()


def _refuse_stale(root: Path, edits: Sequence[FileEdit]) -> None:
    if stale := [edit.path for edit in edits if is_stale(root, edit)]:
        raise CodemodsError(f"changed on disk during the run: {', '.join(stale)}. Nothing was written; run again.")


def _stage(staged: Path, data: bytes, like: Path | None) -> None:
    with open(staged, "xb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    if like:
        if hasattr(os, "chown"):
            with contextlib.suppress(PermissionError):
                os.chown(staged, like.stat().st_uid, like.stat().st_gid)
        shutil.copymode(like, staged)


def _back_up(target: Path, backup: Path) -> None:
    try:
        os.link(target, backup)
    except OSError:  # a file system without hard links
        shutil.copy2(target, backup)


def _roll_back(swapped: Sequence[tuple[Path, Path, Path | None]], scratch: list[Path]) -> None:
    stranded = []
    for target, _, backup in swapped:
        try:
            os.replace(backup, target) if backup else target.unlink()
        except OSError:
            stranded.append(f"{target} (its old content is in {backup})" if backup else str(target))
            if backup:
                scratch.remove(backup)
    if stranded:
        raise CodemodsError(f"a write failed, and these could not be put back: {'; '.join(stranded)}")
