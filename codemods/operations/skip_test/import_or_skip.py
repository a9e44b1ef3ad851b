"""`pytest.importorskip` can take the place of a whole `try: import x`, where the suite uses it for that module."""

import ast

from codemods.index import syntax
from codemods.index.memo import remembered
from codemods.index.project import Project
from codemods.operations.skip_test.exits import Exit, Reason


def sole_import(project: Project, exit: Exit, reason: Reason) -> ast.alias | None:
    """The `try` must do nothing else, and hold no words of its authors.

    Newer versions of pytest fail on a module that is there and broken. The suite does that already.
    """
    match exit.attempt:
        case ast.Try([ast.Import([alias])], [ast.ExceptHandler(body=[ast.Return()])], []) as attempt:
            has_comments = exit.function.module.source.comments_in(attempt.lineno, syntax.last_line(attempt))
            binds_the_module = alias.asname or "." not in alias.name
            if reason.is_derived and binds_the_module and not has_comments and alias.name in _skipped_for(project):
                return alias
    return None


@remembered
def _skipped_for(project: Project) -> set[str | None]:
    """The suite calls `importorskip` with these names, and without an `exc_type` that would excuse a broken one."""
    calls = (mention.call for mention in project.uses.mentions("importorskip"))
    plain = (call for call in calls if call and not syntax.argument(call, None, "exc_type"))
    return {syntax.string_value(syntax.argument(call, 0, "modname")) for call in plain}
