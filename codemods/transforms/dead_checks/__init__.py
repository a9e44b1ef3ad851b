"""A check that cannot fail is made to check. This rule uses nothing but the public API."""

import ast
from collections.abc import Iterator

from codemods.api import Effect, File, Finding, rule
from codemods.transforms.dead_checks.after_raise import after_raise
from codemods.transforms.dead_checks.always_true import always_true
from codemods.transforms.dead_checks.comparisons import dropped_comparison
from codemods.transforms.dead_checks.messages import value_as_message
from codemods.transforms.dead_checks.mocks import asserted_mock_attribute, dropped_mock_attribute
from codemods.transforms.dead_checks.predicates import dropped_predicates
from codemods.transforms.dead_checks.shapes import truth_checks
from codemods.transforms.dead_checks.unused_raises import unused_raises

KINDS = {
    "comparison": "A comparison that stood as a statement is asserted.",
    "predicate": "The result of a function that only answers yes or no is asserted.",
    "value-as-message": "A value that stood where the message goes is compared.",
    "always-true": "An assertion of a tuple, a generator or an uncalled method checks what was meant.",
    "mock-attribute": "An attribute that a mock made up becomes the real assertion.",
    "after-raise": "A check that stood after the call that raises moves below the block.",
}
REASONS = {
    "maybe-assignment": "A comparison stands as a statement, and `==` may have been meant as `=`.",
    "compares-arrays": "Nothing is compared or asserted, and the values may be arrays.",
    "unclear-intent": "The check cannot fail, but the code does not show what it was meant to check.",
    "unused-raises": "`raises` or `assertRaises` stands as a statement, with no code to run.",
    "never-reached": "A check stands after the call that raises, and may mean something else below the block.",
}


@rule(
    "dead-checks",
    effect=Effect.STRICTER,
    title="Make checks that could not fail check something",
    unsafe="A check that could not fail now can; see that it passes, and says what was meant.",
    kinds=KINDS,
    reasons=REASONS,
)
def dead_checks(file: File) -> Iterator[Finding]:
    """A check that cannot fail is made to check.

    A comparison without `assert`, a value where the message goes, or a check after the call that raises looks like
    a test and catches nothing. Some of them hide a real failure.
    """
    checks = truth_checks(file)
    for check in checks:
        if finding := asserted_mock_attribute(file, check) or always_true(file, check) or value_as_message(file, check):
            yield finding
    calls = []
    for statement in file.nodes(ast.Expr):
        if finding := dropped_mock_attribute(file, statement) or unused_raises(file, statement):
            yield finding
        elif isinstance(statement.value, ast.Call):
            calls.append((statement, statement.value))
        elif finding := dropped_comparison(file, statement):
            yield finding
    yield from dropped_predicates(file, calls, checks)
    for block in file.nodes(ast.With):
        if finding := after_raise(file, block):
            yield finding
