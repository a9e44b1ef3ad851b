"""Combine any subset of one stage's drafts into new files."""

import re
from collections.abc import Iterator, Sequence

from codemods.edits.draft import Draft, FileDraft
from codemods.edits.formatter import Rewrite, keep_formatted
from codemods.edits.imports_added import add_import
from codemods.edits.layout import Layout, NewCode
from codemods.edits.reflow import reflow
from codemods.edits.removals import comment_spans, removal_spans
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
    rendered = {path: _render_file(project, files, layout) for path, files in grouped.items()}
    moved = [files[0] for files in grouped.values() if any(file.moves_code for file in files)]
    formatted = keep_formatted([Rewrite(file.source, rendered[file.source.path], file.style) for file in moved])
    if rest := [
        (file.module, rendered[file.source.path], file.style) for file in moved if file.source.path not in formatted
    ]:
        old_lines = {line.strip() for files in grouped.values() for line in files[0].source.lines}
        formatted |= {source.path: source for source in reflow(rest, old_lines, layout)}
    return rendered | formatted


def spans_of(files: Sequence[FileDraft], layout: Layout) -> list[Span]:
    """The edits to one file, but for those to its imports."""
    source = files[0].source
    absorbed = {comment for file in files for comment in file.absorbed}
    edits = sorted((edit for file in files for edit in file.edits), key=lambda edit: edit.rank)
    spans = [Span(e.start, e.end, "".join(p if isinstance(p, str) else layout.text(p) for p in e.parts)) for e in edits]
    removals = {removal.statement: removal for file in files for removal in file.removals}
    spans += removal_spans(source, list(removals.values()), absorbed, [node for file in files for node in file.filled])
    return [*spans, *comment_spans(source, absorbed, spans)]


def _render_file(project: Project, files: Sequence[FileDraft], layout: Layout) -> SourceFile:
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
    return remove_unused_imports(project, module, source, removed_words, style)
