"""This module gives what `verify` found to other programs, as JSON or as GitHub's annotations."""

import json
from collections.abc import Collection, Iterator
from itertools import product

from codemods.model import Verdict
from codemods.ui.annotations import workflow_command
from codemods.ui.verdicts import findings, outcome_of
from codemods.verify.judge import Verification
from codemods.verify.judgements import Judgement


def _entry(item: Judgement) -> dict[str, object]:
    tests = [
        {"id": old, "new_id": new, "before": outcome_of(pair.olds.get(old)), "after": outcome_of(pair.news.get(new))}
        for pair in item.tests
        for old, new in product(pair.olds or pair.news, pair.news or pair.olds)
    ]
    entry: dict[str, object] = {
        "id": item.change.id,
        "transform": item.change.transform or None,
        "path": item.change.path,
        "verdict": item.verdict,
        "why": item.why,
        "tests": tests,
    }
    if item.missed:
        entry["mutants"] = [{"path": one.path, "line": one.line, "diff": one.diff} for one in item.missed]
    return entry


def as_json(verification: Verification) -> str:
    return json.dumps({"version": 1, "changes": [_entry(item) for item in verification.judgements]}, indent=2)


def as_github(verification: Verification, prefix: str, admitted: Collection[Verdict]) -> Iterator[str]:
    """`prefix` leads from the git top level to the root."""
    for item in verification.judgements:
        if item.verdict is not Verdict.KEPT:
            level = "warning" if item.verdict in admitted else "error"
            message = "\n".join([*findings(item), *(mutant.diff for mutant in item.missed)])
            title = f"codemods verify: {item.verdict}"
            yield workflow_command(level, prefix + item.change.path, item.change.line, title, message)
