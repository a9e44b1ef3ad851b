"""This module writes the last line of `check`: a mention of the move to pytest, or how far it has come."""

from collections import Counter
from collections.abc import Iterable

from codemods.api import Definition, Suite
from codemods.transforms.pytest_classes.hierarchy import classes_in, is_plain_test_case
from codemods.transforms.pytest_classes.migration import Migration

_MOST_REASONS = 3


def closing_line(suite: Suite, is_selected: bool) -> str:
    return _progress(suite) if is_selected else _mention(suite)


def _count(classes: Iterable[Definition]) -> int:
    return len({test_id for cls in classes for test_id in cls.test_ids})


def _tests_are(count: int) -> str:
    return "1 test is" if count == 1 else f"{count:,} tests are"


def _mention(suite: Suite) -> str:
    classes = (cls for file in suite.files if file.has_pytest for cls in classes_in(file) if is_plain_test_case(cls))
    count = _count(cls for cls in classes if all(base.file.is_test_code for base in cls.bases))
    if not count:
        return ""
    return f"{_tests_are(count)} in a TestCase. To move to pytest: codemods check -t pytest-asserts -t pytest-classes"


def _progress(suite: Suite) -> str:
    migration = Migration(suite)
    held: Counter[str] = Counter()
    for hierarchy in migration.hierarchies:
        obstacle = migration.obstacle(hierarchy)
        held[obstacle.reason if obstacle else ""] += _count(hierarchy.cases)
    if not held.total():
        return "No test is in a TestCase."
    line = f"{_tests_are(held.total())} still in a TestCase, and {held.pop('', 0):,} can leave it now."
    reasons = ", ".join(f"{reason} ({count:,})" for reason, count in held.most_common(_MOST_REASONS) if count)
    return f"{line} The commonest reasons that hold the others are: {reasons}." if reasons else line
