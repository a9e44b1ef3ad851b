"""What a user changed in an editor is made again on top of whichever other changes remain."""

import ast
from collections import Counter
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher

from codemods.edits.errors import LimitError
from codemods.index.project import Project
from codemods.model import HandEdit
from codemods.workspace.source import SourceFile, UnreadableError


def with_hand_edits(project: Project, edits: Sequence[HandEdit]) -> Project:
    files: dict[str, bytes] = {}
    for edit in edits:
        files[edit.path] = merged(edit, files.get(edit.path) or project.snapshot.read(edit.path))
    _require_compiling(files)
    return Project(project.snapshot.with_files(files), project) if files else project


def _require_compiling(files: Mapping[str, bytes]) -> None:
    for path, data in files.items():
        try:
            SourceFile(path, data).check_compiles()
        except UnreadableError as error:
            raise LimitError(f"with your edit, {path} would not compile: {error}") from None


def merged(edit: HandEdit, current: bytes) -> bytes:
    """This is a three-way merge by lines. Each line that the user changed must still be there."""
    if current == edit.before:
        return edit.after
    before, after, lines = (data.splitlines(keepends=True) for data in (edit.before, edit.after, current))
    unchanged = SequenceMatcher(None, before, lines, autojunk=False).get_matching_blocks()[:-1]
    for tag, start, end, first, last in reversed(SequenceMatcher(None, before, after, autojunk=False).get_opcodes()):
        if tag == "equal":
            continue
        block = next((block for block in unchanged if block.a <= start and end <= block.a + block.size), None)
        if not block:
            raise LimitError(f"your edit of {edit.path} rests on a change that was left out")
        shift = block.b - block.a
        lines[start + shift : end + shift] = after[first:last]
    return b"".join(lines)


def edited_summary(summary: str, edits: Sequence[HandEdit]) -> str:
    """A summary can quote a string of the change, such as a skip's reason. It must not outlive an edit of that."""
    for edit in edits:
        before, after = _strings(edit.path, edit.before), _strings(edit.path, edit.after)
        removed, added = before - after, after - before
        if quoted := [text for text in removed if text and text in summary]:
            is_clear = removed.total() == added.total() == 1
            summary = next(iter(added)).join(summary.rsplit(quoted[0], 1)) if is_clear else ""
    return summary


def _strings(path: str, data: bytes) -> Counter[str]:
    nodes = ast.walk(SourceFile(path, data).parse())
    return Counter(node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str))
