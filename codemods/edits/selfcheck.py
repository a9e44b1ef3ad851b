"""This module checks our own output before anything is written."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence

from codemods.edits.compiled import Compiled, compiled, unbound_names
from codemods.edits.draft import Draft
from codemods.edits.errors import EditError
from codemods.edits.text import PRAGMA
from codemods.index.import_paths import imported_from
from codemods.index.module import Class, Module
from codemods.index.project import Project
from codemods.model import Change
from codemods.workspace.source import SourceFile

# Like `map`. One that hands the work to other processes starts on it at once.
Mapper = Callable[[Callable[[str, bytes], Compiled], Iterable[str], Iterable[bytes]], Iterable[Compiled]]


def map_at_once(work: Callable[[str, bytes], Compiled], paths: Iterable[str], files: Iterable[bytes]) -> list[Compiled]:
    """The compiler frees its memory before the new trees take theirs."""
    return list(map(work, paths, files))


def check_result(
    before: Project,
    rendered: Mapping[str, SourceFile],
    changes: Sequence[Change],
    drafts: Sequence[Draft],
    invariants: Iterable[Callable[[Project, Project], None]],
    mapper: Mapper,
) -> Project:
    """The result is the project as it would be. `EditError` says what is wrong with it."""
    files = {path: source.data for path, source in rendered.items()}
    verdicts = mapper(compiled, files, files.values())
    after = Project(before.snapshot.with_files(files), before)
    try:  # Another process may be compiling meanwhile.
        if hidden := _hidden(after, rendered) - _hidden(before, rendered):
            raise EditError(f"{min(hidden)} would be defined twice")
        _check_comments(before, after, rendered, drafts)
        _check_cycles(before, after, rendered)
        _check_tests(before, after, changes)
        for invariant in invariants:
            invariant(before, after)
    finally:  # A fault here is the cause of any above.
        for path, verdict in zip(files, verdicts, strict=True):
            _check_code(before, after, path, verdict)
    return after


def _check_code(before: Project, after: Project, path: str, verdict: Compiled) -> None:
    if verdict.error:
        raise EditError(f"{path} would not compile: {verdict.error}")
    undefined = _undefined(after, path, verdict.unbound)
    if undefined and (lost := undefined - _undefined(before, path)):
        raise EditError(f"{path} would lack a definition of {', '.join(sorted(lost))}")


def _undefined(project: Project, path: str, unbound: Iterable[str] | None = None) -> set[str]:
    module = project.files.module_at(path)
    if not module:
        return set()
    unbound = unbound_names(module.source) if unbound is None else unbound
    return {name for name in unbound if not project.names.lookup(module, name)}


def _hidden(project: Project, paths: Iterable[str]) -> Counter[str]:
    """The result names the functions and classes that a later one in the same scope replaces."""
    hidden: Counter[str] = Counter()
    for module in filter(None, (project.files.module_at(path) for path in paths)):
        scopes: list[Module | Class] = [module, *module.all_classes]
        for scope in scopes:
            names = [*(function.name for function in scope.functions), *(cls.name for cls in scope.classes)]
            if len(set(names)) < len(names):
                hidden += Counter(names) - Counter(set(names))
    return hidden


def _imported(project: Project, path: str) -> set[str]:
    module = project.files.module_at(path)
    return {other.path for other in project.files.imported_by(module)} if module else set()


def _check_cycles(before: Project, after: Project, paths: Iterable[str]) -> None:
    """Two changes that are sound apart can close a cycle together."""
    for path in paths:
        for other in sorted(_imported(after, path) - _imported(before, path) - {path}):
            if path in imported_from(after, other):
                raise EditError(f"{path} and {other} would import each other")


def _comments(project: Project, paths: Iterable[str]) -> Counter[str]:
    modules = (project.files.module_at(path) for path in paths)
    return Counter(comment.words for module in modules if module for comment in module.source.comments.values())


def _check_comments(before: Project, after: Project, paths: Iterable[str], drafts: Sequence[Draft]) -> None:
    absorbed = {(path, comment) for draft in drafts for path, file in draft.files.items() for comment in file.absorbed}
    lost = _comments(before, paths) - _comments(after, paths) - Counter(comment.words for _, comment in absorbed)
    # A comment for a linter goes with the import that it was about.
    if prose := [words for words in lost if not PRAGMA.match(words)]:
        raise EditError(f"the comment {prose[0]!r} would be lost")


def _check_tests(before: Project, after: Project, changes: Sequence[Change]) -> None:
    found = after.suite.by_id.keys()
    leaving = {old for change in changes for old in change.renamed}
    arriving = {test_id for test_id in found if test_id in leaving or test_id not in before.suite.by_id}

    def function_id(test_id: str) -> str:
        """A row's id begins with that of its function, as in `test_abs[one]`, `test_abs_0_one` and `testAbsOne`."""
        beginnings = (test_id[:end] for end in range(len(test_id), 0, -1))
        return test_id if test_id in found else next((item for item in beginnings if item in arriving), test_id)

    renamed = {old: function_id(new) for change in changes for old, new in change.renamed.items()}
    expected = {renamed.get(test_id, test_id) for test_id in before.suite.by_id}
    expected.update(function_id(test_id) for change in changes for test_id in change.revived)
    if lost := {test_id for test_id in expected - found if not _is_only_a_base(before, renamed, test_id)}:
        raise EditError(f"the test {min(lost)} would be lost")
    if extra := {test_id for test_id in found - expected if not _was_taken_for_a_mixin(before, after, test_id)}:
        raise EditError(f"the test {min(extra)} would appear")


def _is_only_a_base(before: Project, renamed: Mapping[str, str], test_id: str) -> bool:
    """A `TestCase` in a helper module runs there only if a runner is given that module. Its subclasses still count."""
    test = before.suite.by_id.get(next((old for old, new in renamed.items() if new == test_id), test_id))
    if not test or not test.cls or before.files.is_collected(test.module.path):
        return False
    runs = (run for heir in before.suite.runners_of(test.cls) for run in before.suite.tests_of(heir))
    return any(before.files.is_collected(run.module.path) for run in runs)


def _was_taken_for_a_mixin(before: Project, after: Project, test_id: str) -> bool:
    """Where nothing shows pytest, a plain `class TestFoo:` is not counted, although pytest would collect it."""
    cls = after.suite.by_id[test_id].cls
    module = before.files.module_at(cls.module.path) if cls else None
    if not cls or not module or before.suite.has_pytest(module):
        return False
    same = (old for old in module.all_classes if old.qualname == cls.qualname)
    return any(not before.hierarchy.may_be_test_case(old) and before.suite.is_test_class_name(old.name) for old in same)
