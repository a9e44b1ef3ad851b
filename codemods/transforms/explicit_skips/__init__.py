"""A test that silently does nothing says that it was skipped, and why."""

from collections.abc import Iterable, Iterator
from functools import partial

from codemods.index.module import Function, Module
from codemods.index.project import Project
from codemods.transforms.explicit_skips.exits import exits_of
from codemods.transforms.explicit_skips.objections import concerns_about, is_worth_judging
from codemods.transforms.explicit_skips.rewrite import rewrite
from codemods.transforms.findings import Finding, Objection, Proposal, Refusal, Site, in_each_function, weigh
from codemods.transforms.guards import chains_to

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


def find(project: Project, modules: Iterable[Module]) -> Iterator[Finding]:
    return in_each_function(project, modules, _examine)


def _examine(project: Project, function: Function) -> Iterator[Finding]:
    exits = [exit for exit in exits_of(project, function) if is_worth_judging(project, exit)]
    if not exits:
        return
    chains = chains_to(project, function)
    for exit in exits:
        site = Site(function, exit.statement)
        verdict = weigh(concerns_about(project, exit, chains))
        if isinstance(verdict, Objection):
            yield Refusal(site, verdict)
        else:
            yield Proposal(site, exit.kind, exit.title, partial(rewrite, exit, chains), exit.key, verdict)
