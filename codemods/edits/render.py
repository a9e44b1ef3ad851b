"""This module combines any subset of one stage's drafts into new files."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

from codemods.edits.draft import Draft, Edit, FileDraft
from codemods.edits.formatter import Rewrite, is_like_black, keep_formatted
from codemods.edits.imports_added import add_import
from codemods.edits.layout import Layout, NewCode
from codemods.edits.reflow import EditedFile, reflow
from codemods.edits.removals import comment_spans, removal_spans
from codemods.edits.sorter import keep_sorted
from codemods.edits.unused import remove_type_checking_copies, remove_unused_functions, remove_unused_imports
from codemods.index.project import Project
from codemods.workspace.source import SourceFile, Span


def new_code_in(drafts: Sequence[Draft]) -> Iterator[NewCode]:
    for draft in drafts:
        for file in draft.files.values():
            yield from (part for edit in file.edits for part in edit.parts if isinstance(part, NewCode))


def by_file(drafts: Sequence[Draft]) -> dict[str, list[FileDraft]]:
    grouped: dict[str, list[FileDraft]] = {}
    for draft in drafts:
        for path, file in draft.files.items():
            grouped.setdefault(path, []).append(file)
    return grouped


def render(project: Project, drafts: Sequence[Draft], layout: Layout) -> dict[str, SourceFile]:
    layout.prepare(new_code_in(drafts))
    grouped = by_file(drafts)
    created = sorted({*grouped, *project.snapshot.overlay} - project.workspace.python_files)
    rendered = {path: _render_file(project, files, layout, created) for path, files in grouped.items()}
    return rendered | _formatted(grouped, rendered, layout)


def _formatted(
    grouped: dict[str, list[FileDraft]], rendered: dict[str, SourceFile], layout: Layout
) -> dict[str, SourceFile]:
    """A file that was formatted is formatted again as a whole. In any other, only the changed statements are."""
    # Without a formatter, code that an edit only touched stays as the edit left it.
    chosen = [
        files[0] for files in grouped.values() if files[0].style.formatter.name or any(f.moves_code for f in files)
    ]
    formatted = keep_formatted([Rewrite(file.source, rendered[file.source.path], file.style) for file in chosen])
    rest = []
    for file in chosen:
        path = file.source.path
        # Ruff formats the whole file, so a project that uses Black has its changed statements laid out once more.
        if path not in formatted or is_like_black(file.style.formatter):
            misaligned = {text for draft in grouped[path] for text in draft.misaligned}
            rest.append(EditedFile(file.module, formatted.get(path, rendered[path]), file.style, misaligned))
    if not rest:
        return formatted
    old_lines = {line.rstrip() for files in grouped.values() for line in files[0].source.lines}
    return formatted | {source.path: source for source in reflow(rest, old_lines, layout)}


def spans_of(files: Sequence[FileDraft], layout: Layout) -> list[Span]:
    """The result holds the edits to one file, except those to its imports."""
    source = files[0].source
    absorbed = {comment for file in files for comment in file.absorbed}
    edits = sorted((edit for file in files for edit in _outside_removals(file)), key=lambda edit: edit.rank)
    spans = [Span(e.start, e.end, "".join(p if isinstance(p, str) else layout.text(p) for p in e.parts)) for e in edits]
    removals = {removal.statement: removal for file in files for removal in file.removals}
    spans += removal_spans(source, list(removals.values()), absorbed, [node for file in files for node in file.filled])
    return [*spans, *comment_spans(source, absorbed, spans)]


def _outside_removals(file: FileDraft) -> list[Edit]:
    """A change may rename something, and also remove a statement that uses it."""
    gone = sorted((file.source.start(item.statement), file.source.end(item.statement)) for item in file.removals)
    reach = [0, *accumulate((end for _, end in gone), max)]  # The first so many removals reach this far.

    def is_removed(edit: Edit) -> bool:
        return edit.start < edit.end <= reach[bisect_right(gone, edit.start, key=lambda span: span[0])]

    return [edit for edit in file.edits if not is_removed(edit)]


def _render_file(project: Project, files: Sequence[FileDraft], layout: Layout, created: list[str]) -> SourceFile:
    module, style = files[0].module, files[0].style
    spans = spans_of(files, layout)
    source = module.source.splice(spans)
    removed_words = {word for span in spans for word in re.findall(r"\w+", module.source.text[span.start : span.end])}
    added = sorted({item for file in files for item in file.imports}, key=lambda item: (item.is_guarded, item.code))
    for needed in added:
        source = add_import(source, needed, style, project.names.locator)
    if (without := remove_type_checking_copies(source, added, style)) is not source:
        source, removed_words = without, {*removed_words, "TYPE_CHECKING", "typing"}
    if any(file.moves_code for file in files):
        source, more_words = remove_unused_functions(project, module, source, removed_words)
        removed_words |= more_words
    result = remove_unused_imports(project, module, source, removed_words, style)
    if style.imports.sorter and (added or result is not source):
        return keep_sorted(module.source, result, style.imports.sorter, project.workspace.root, created)
    return result
