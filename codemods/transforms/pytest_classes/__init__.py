"""A hierarchy of `TestCase`s becomes plain classes that pytest collects."""

from collections.abc import Iterator

from codemods.api import Finding, Suite, rule
from codemods.transforms.pytest_classes.migration import Migration
from codemods.transforms.pytest_classes.progress import closing_line

KINDS = {
    "hierarchy": "A class, with its bases and subclasses in all files, leaves `TestCase`.",
    "leftovers": "A module without a `TestCase` loses `unittest.main()`, and its module hooks get pytest's names.",
}
REASONS = {
    "assertions": "A class still calls an assertion method, which `pytest-asserts` converts first or has to keep.",
    "other-base": "A class has a framework's base, a base that cannot be resolved, or a metaclass.",
    "library-base": "A class gets `TestCase`, or a hook, from the project's library code.",
    "overrides": "A class overrides a member of `TestCase`, such as `run`, or has an `__init__`.",
    "uses-testcase": "A class, or code that is handed its `self`, uses a member of `TestCase` that pytest lacks.",
    "hidden-hook": "Without `TestCase`, a class would find another hook or method than it does today.",
    "hook": "A `setUp` or another hook is decorated, takes arguments, or is called in a way that cannot be followed.",
    "fixture-order": "A fixture that runs before `setUp` for some tests would run after the new set-up.",
    "replaces-stdout": "The set-up replaces `sys.stdout` or `sys.stderr`, which pytest would undo before the test.",
    "decorator": "A decorator may work only on a `TestCase`, or a mark would not do what it does.",
    "parameters": "A test takes an argument that pytest would take for a fixture, or cannot be given one.",
    "table": "The rows of `parameterized.expand` or ddt do not fill exactly the test's parameters.",
    "logs": "`caplog` cannot do exactly what this `assertLogs` does.",
    "collection": "pytest would collect other tests from the plain class than from the `TestCase`.",
    "class-is-used": "Other code makes an instance of the class, or passes the class on.",
    "referenced": "Code that cannot be changed refers to the class or to a test.",
    "no-good-name": "The class needs a name that pytest collects, and none is free.",
    "name-taken": "A name that the new code needs means something else there.",
}


@rule(
    "pytest-classes",
    title="Turn TestCase classes into plain pytest classes",
    safe_because="Nothing in the classes needs TestCase, and pytest runs the same tests with the same set-up.",
    kinds=KINDS,
    reasons=REASONS,
    whole_suite=True,
    default=False,
    needs=["pytest-asserts"],
    renames_tests=True,
    closing_line=closing_line,
)
def pytest_classes(suite: Suite) -> Iterator[Finding]:
    """Turn TestCase classes into plain pytest classes.

    A test in a `TestCase` can take no fixture and no `parametrize` mark. This is the second step from unittest to
    pytest, after `pytest-asserts`. Only pytest runs these tests afterwards.
    """
    yield from Migration(suite).findings()
