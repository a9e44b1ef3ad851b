"""A test that silently does nothing says that it was skipped, and why."""

import ast
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from codemods.api import Effect, File, rule
from codemods.api.findings import Finding, Proposal, Site, in_each, propose
from codemods.index.module import Function
from codemods.index.project import Project
from codemods.model import Decline
from codemods.operations.operation import combine, require
from codemods.operations.skip_test import skip_test
from codemods.operations.skip_test.exits import Exit, Kind
from codemods.transforms.explicit_skips.doubts import wording_doubts
from codemods.transforms.explicit_skips.reasons import reason_for
from codemods.transforms.explicit_skips.search import exits_of
from codemods.transforms.explicit_skips.worth import is_worth_judging, passes_on_purpose, why_it_never_fires

KINDS = {
    "empty-override": "An empty override of a test is skipped.",
    "empty-test": "An empty test is skipped.",
    "disabled": "A test that a `return` switches off is skipped.",
    "guard": "A test that returned early under a condition is skipped under it.",
    "missing-import": "A test that returned when an import failed is skipped then.",
    "wrapped-body": "A test whose whole body is under an `if` is skipped when that is false.",
    "unraised-skip": "A skip that was built and never raised is raised.",
}
REASONS = {
    "after-check": "The exit comes after a check, so the test did real work and has passed.",
    "inside-block": "The exit, or a call that leads to it, is inside `with`, `try`, a loop or `match`.",
    "in-hook": "The exit is in `setUp`, another hook or a fixture, and does not end the test.",
    "returns-value": "The `return` has a value.",
    "is-the-check": "The condition decides between passing and failing.",
    "other-path": "The branch runs other code in place of the rest of the test.",
    "has-companion": "A hook may run `_test_x` as the other half of `test_x`.",
    "on-rank": "The condition reads a process's rank.",
    "under-given": "Under `@given` the `return` may drop only one example, and a skip would end them all.",
    "expected-failure": "The test is under `xfail` or `expectedFailure`.",
    "opaque-decorator": "A wrapper may repeat the test, catch a skip or check afterwards.",
    "not-called-last": "A caller goes on after the call, and a skip would cut it short.",
    "referenced": "The function is aliased, passed on, copied by `functools.wraps` or named in a string.",
    "not-from-a-test": "A chain of calls to it does not start in a test.",
    "depended-on": "Other tests run only if this one passes, as with pytest-dependency.",
    "never-fires": "The test is already skipped on that condition, or the exit can never be reached.",
    "meant-to-pass": "The `return` is there to avoid a skip that comes next, or a comment says that no skip is wanted.",
    "not-collected": "Only pytest would run it, and nothing shows that the project uses pytest.",
}
_TITLES = {
    Kind.EMPTY_OVERRIDE: "Skip {}, an empty override",
    Kind.EMPTY_TEST: "Skip {}, which is empty",
    Kind.DISABLED: "Skip {}, which a return switches off",
    Kind.GUARD: "Skip {} instead of returning early",
    Kind.MISSING_IMPORT: "Skip {} when an import fails",
    Kind.WRAPPED_BODY: "Skip {} when the `if` around its body is false",
    Kind.UNRAISED_SKIP: "Raise the skip that {} only builds",
}


@rule(
    "explicit-skips",
    effect=Effect.SKIPS,
    title="Report tests that do nothing as skipped",
    safe_because="The test has checked nothing when it is skipped, and no caller goes on after it.",
    kinds=KINDS,
    reasons=REASONS,
)
def explicit_skips(file: File) -> Iterator[Finding]:
    """Tests that silently do nothing say that they were skipped, and why.

    A test that returns early, or whose body is only `pass`, is reported as passed although it checked nothing. A
    skip with a reason shows what the suite does not cover.
    """
    return in_each(file._module.all_functions, partial(_examine, file._project))


def _examine(project: Project, function: Function) -> Iterator[Finding]:
    return (_propose(project, exit) for exit in exits_of(project, function) if is_worth_judging(project, exit))


def _propose(project: Project, exit: Exit) -> Finding:
    site = Site(exit.function, exit.statement)
    if why := why_it_never_fires(project, exit):
        return site.decline(Decline("never-fires", why))
    if passes_on_purpose(project, exit):
        return site.decline(Decline("meant-to-pass", "It returns on purpose, to avoid a skip."))
    reason = reason_for(project, exit)
    imports = exit.attempt.body if exit.attempt and exit.kind is Kind.MISSING_IMPORT else []
    key = " ".join(map(ast.unparse, [*(condition.test for condition in exit.conditions), *imports]))
    title = _TITLES[exit.kind].format(exit.function.qualname)
    operation = combine(skip_test(project, exit, reason), require(wording_doubts(project, exit, reason)))
    found = propose(site, exit.kind, title, operation, key=key)
    summary = ast.unparse(reason.expression) if reason.expression else reason.words
    return replace(found, summary=summary) if isinstance(found, Proposal) else found
