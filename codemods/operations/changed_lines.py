"""This operation takes a whole file from another tool, and writes only the lines that the tool changed."""

from collections.abc import Iterator
from difflib import SequenceMatcher

from codemods.edits.draft import Draft
from codemods.index.module import Module
from codemods.index.project import Project
from codemods.operations.operation import Operation
from codemods.workspace.source import SourceFile, Span, split_lines


def changed_lines(
    project: Project, module: Module, before: str, after: str, *, deletes_comments: bool, renames: bool
) -> tuple[Operation, int]:
    """`before` is how the tool prints the untouched file. The result also holds the first line that changes."""
    source = module.source
    spans = list(_spans(source, split_lines(before), split_lines(after)))

    def edit(draft: Draft) -> None:
        file = draft.file(module)
        for start, end, text in spans:
            file.replace_text(start, end, text)
            if deletes_comments and end > start:
                file.absorb(source.comments_in(source.line_of(start), source.line_of(end - 1)))

    renamed = _renamed_tests(project, source.splice(spans)) if renames else {}
    return Operation(edit, (module.path,), renamed=renamed), source.line_of(spans[0].start)


def _spans(source: SourceFile, before: list[str], after: list[str]) -> Iterator[Span]:
    if len(before) != source.line_count:
        raise ValueError("it does not print the file's lines as they are")
    for tag, first, last, new_first, new_last in SequenceMatcher(None, before, after).get_opcodes():
        if tag != "equal":
            yield from _narrowed(source, before[first:last], after[new_first:new_last], first + 1)


def _narrowed(source: SourceFile, before: list[str], after: list[str], line: int) -> Iterator[Span]:
    """In a long file, the first comparison passes over lines that are common, although they did not change."""
    for tag, first, last, new_first, new_last in SequenceMatcher(None, before, after, False).get_opcodes():
        if tag != "equal":
            text = "".join(after[new_first:new_last]).replace("\n", source.newline(line + first))
            yield Span(source.line_start(line + first), source.line_start(line + last), text)


def _renamed_tests(project: Project, new: SourceFile) -> dict[str, str]:
    """The tests that go are paired, in order, with those that come. If their numbers differ, the self-check objects."""
    old_ids = project.suite.by_id
    new_ids = Project(project.snapshot.with_files({new.path: new.data}), project).suite.by_id
    gone, come = [test for test in old_ids if test not in new_ids], [test for test in new_ids if test not in old_ids]
    return dict(zip(gone, come, strict=True)) if len(gone) == len(come) else {}
