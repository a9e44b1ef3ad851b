"""This invariant holds a rewrite to the tolerances that each test had."""

from collections.abc import Collection, Iterable

from codemods.edits.errors import EditError
from codemods.index.module import Function
from codemods.index.project import Project
from codemods.index.tolerances.effective import effective


def check_unchanged(subjects: Iterable[Function], named: Collection[str], before: Project, after: Project) -> None:
    """This checks every test that can reach the subjects, except those that the user has `named`."""
    functions = list(dict.fromkeys(subjects))
    for function in functions:
        callers = (mention.scope for mention in before.uses.of(function))
        functions += [
            caller for caller in dict.fromkeys(callers) if isinstance(caller, Function) and caller not in functions
        ]
    for test in (test for function in functions for test in before.suite.runs_of(function)):
        new = after.suite.by_id.get(test.id)
        if test.id not in named and test.function and new and new.function:
            old_values, new_values = effective(before, test.function, test.cls), effective(after, new.function, new.cls)
            if old_values != new_values:
                raise EditError(f"the tolerances of {test.id} would go from {old_values} to {new_values}")
