"""A test gets a new id when it is renamed or becomes a row. Nothing may depend on the old id, or react to the new."""

import re
from collections.abc import Iterator, Mapping

from codemods.index.decorators import Behavior
from codemods.index.frames import frame_reader
from codemods.index.module import Function
from codemods.index.project import Project
from codemods.index.readings import Reading, Subject
from codemods.index.suite import Test
from codemods.index.surroundings import surroundings_of
from codemods.model import Decline
from codemods.operations.operation import Concern, Doubt

# These use a test's name only in reports and for scratch folders, and run it as `unittest` does.
_HARMLESS_BASES = frozenset(
    [
        *("testtools.TestCase", "testtools.testcase.TestCase", "oslotest.base.BaseTestCase"),
        *("pyfakefs.fake_filesystem_unittest.TestCase", "tensorflow.test.TestCase"),
        *("twisted.trial.unittest.TestCase", "twisted.trial.unittest.SynchronousTestCase"),
    ]
)


def id_concerns(project: Project, renamed: Mapping[str, str]) -> Iterator[Concern]:
    """`renamed` maps old ids to new ones, as in an `Operation`. A new id may end in a row, as `test_abs[one]` does."""
    for old, new in renamed.items():
        test = project.suite.by_id.get(old)
        if test and old != new:
            yield from _selection_concerns(project, test, new)
            yield from _reading_concerns(project, test, new)
            yield from _outside_concerns(project, test, new)


def own_name_concerns(project: Project, function: Function) -> Iterator[Decline]:
    """A test that makes use of its own name does something else under any other."""
    for test in project.suite.runs_of(function):
        for reading in surroundings_of(project, test).own:
            if reading.subject is Subject.NAME and reading.words is None:
                yield Decline("reads-own-name", f"{function.name} reads its own name, at {reading.where}.")
    if path := project.references.named_after(function):
        yield Decline("reads-own-name", f"{path} is named after {function.name}.")


def order_concerns(project: Project, renamed: Mapping[str, str]) -> Iterator[Doubt]:
    """unittest runs the tests of a class in the order of their names."""
    tests = (project.suite.by_id[old] for old in renamed if old in project.suite.by_id)
    for cls in dict.fromkeys(test.cls for test in tests if test.under_unittest):
        ids = sorted(test.id for test in project.suite.tests_of(cls)) if cls else []
        if ids != sorted(ids, key=lambda old: renamed.get(old, old)):
            yield Doubt("The tests will run in another order; see that none depends on that.")


def _name_in(test_id: str) -> str:
    return test_id.partition("[")[0].rpartition("::")[2]


def _selection_concerns(project: Project, test: Test, new: str) -> Iterator[Doubt]:
    expressions = list(project.references.selections)
    for selection in project.runner.selections(test.module):
        if selection.option == "-k":
            expressions.append((selection.file, selection.text))
        elif selection.option == "--deselect" and test.id.startswith(selection.text) != new.startswith(selection.text):
            yield Doubt(f"{selection.file} deselects {selection.text}, which would now match other tests.")
    for file, expression in expressions:
        for word in sorted(set(re.findall(r"[^\s()]+", expression.lower())) - {"and", "or", "not"}):
            if (word in test.id.lower()) != (word in new.lower()):
                yield Doubt(f"{file} selects tests by the word {word}, and {_name_in(test.id)} would change sides.")


def _reading_concerns(project: Project, test: Test, new: str) -> Iterator[Concern]:
    surroundings, name = surroundings_of(project, test), _name_in(test.id)
    if test.function and name != _name_in(new):
        yield from own_name_concerns(project, test.function)
    for reading in surroundings.about(Subject.NAME, Subject.CLASS_NAME, Subject.KEYWORD):
        if not _tells_apart(reading, test.id, new):
            continue
        if reading.subject is Subject.NAME and reading in surroundings.own and name != _name_in(new):
            yield Decline("reads-own-name", f"{name} reads its own name, at {reading.where}.")
        else:
            yield Doubt(f"{reading.where} goes by the names of tests; see that it treats {name} as before.")
    if "[" in new:
        for reading in surroundings.about(Subject.MARK, Subject.KEYWORD):
            if reading.words == frozenset({"parametrize"}):
                yield Doubt(f"{reading.where} treats tests with a table apart; see that it treats {name} as before.")
    for unknown in surroundings.unknown:
        yield Doubt(f"{unknown} could not be read; see that it does not go by the test's name.")
    if test.cls:
        for base in project.hierarchy.unresolved_bases(test.cls):
            if base not in _HARMLESS_BASES:
                yield Doubt(f"The base class {base} could not be resolved; see that it does not go by the test's name.")
    if not test.function:
        return
    if (reader := frame_reader(project, test.function)) and project.suite.is_test_code(reader.module):
        yield Doubt(f"{reader.qualname} looks at the stack; see that it does not go by the test's name.")
    for decorator in project.decorators.around(test.function, test.cls, test.module):
        if Behavior.READS_NAME in decorator.behavior:
            yield Doubt(f"{decorator.label} reads the test's name; see that it treats {name} as before.")
        elif Behavior.UNKNOWN in decorator.behavior:
            yield Doubt(f"{decorator.label} is not known; see that it does not go by the test's name.")


def _tells_apart(reading: Reading, old: str, new: str) -> bool:
    """The result says whether the code may take the test for another one under its new id."""
    (function, _, row), name = new.partition("["), _name_in(old)
    if reading.subject is Subject.CLASS_NAME:
        old, new = old.rpartition("::")[0], function.rpartition("::")[0]
        return old != new and (reading.words is None or any((word in old) != (word in new) for word in reading.words))
    if reading.words is None:
        return True
    if reading.subject is Subject.KEYWORD:  # The names of a test, its class and its row are keywords.
        changed = set(old.split("::")) ^ {*function.split("::"), row.removesuffix("]")}
        return not reading.words.isdisjoint(changed)
    for word in reading.words:
        ends = {old.endswith(word), new.endswith(word), function.endswith(word)}
        if (word in old) != (word in new) or len(ends) > 1 or re.search(rf"\b{re.escape(name)}\b", word):
            return True
    return False


def _outside_concerns(project: Project, test: Test, new: str) -> Iterator[Doubt]:
    keeps_name = _name_in(test.id) == _name_in(new) and "[" not in new
    definition = test.cls if keeps_name else test.function
    if definition:
        for path in project.references.naming(definition)[:3]:
            yield Doubt(f"{path} names {definition.name}, whose id changes.")
        if path_after := project.references.named_after(definition):
            yield Doubt(f"{path_after} is named after {definition.name}, whose id changes.")
