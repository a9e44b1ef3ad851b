"""A test that silently does nothing says that it was skipped, and why."""

from collections.abc import Iterator
from functools import partial

from codemods.api import Effect, File, rule
from codemods.api.findings import Finding, Site, in_each, propose
from codemods.index.module import Function
from codemods.index.project import Project
from codemods.operations.early_exits import chains_to
from codemods.operations.operation import Operation, checked
from codemods.transforms.explicit_skips.exits import exits_of
from codemods.transforms.explicit_skips.objections import concerns_about, is_worth_judging
from codemods.transforms.explicit_skips.rewrite import rewrite

KINDS = {
    "empty-override": "An empty override of a test is skipped.",
    "empty-test": "An empty test is skipped.",
    "disabled": "A test that a `return` switches off is skipped.",
    "guard": "A test that returned early under a condition is skipped under it.",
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
    "under-given": "Under `@given` a `return` drops one example, and a skip would end them all.",
    "expected-failure": "The test is under `xfail` or `expectedFailure`.",
    "opaque-decorator": "A wrapper may repeat the test, catch a skip or check afterwards.",
    "not-called-last": "A caller goes on after the call, and a skip would cut it short.",
    "referenced": "The function is aliased, passed on, copied by `functools.wraps` or named in a string.",
    "not-from-a-test": "A chain of calls to it does not start in a test.",
    "not-collected": "Only pytest would run it, and nothing shows that the project uses pytest.",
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
    return in_each(file.module.all_functions, partial(_examine, file.project))


def _examine(project: Project, function: Function) -> Iterator[Finding]:
    exits = [exit for exit in exits_of(project, function) if is_worth_judging(project, exit)]
    if not exits:
        return
    chains = chains_to(project, function)
    for exit in exits:
        concerns = checked(concerns_about(project, exit, chains))
        skip = Operation(partial(rewrite, exit, chains), (function.module.path,), concerns)
        yield propose(Site(function, exit.statement), exit.kind, exit.title, skip, key=exit.key)
