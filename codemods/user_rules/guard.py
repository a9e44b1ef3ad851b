"""A fault in a user's rule costs its own changes in one file, and one message."""

import inspect
import os
import traceback
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

from codemods.api import File, Finding, Rule, Suite
from codemods.api.findings import Proposal
from codemods.model import Problem

_OWN_FOLDER = str(Path(__file__).parents[1]) + os.sep
_MOST_FINDINGS = 100_000


def guarded(rule: Rule) -> Rule:
    closing_line = partial(_closing_line, rule) if rule.closing_line else None
    return replace(rule, search=partial(_search, rule), closing_line=closing_line)


def describe(error: BaseException, preferred: str) -> str:
    """The result names the error, and the last line of the user's that led to it."""
    if os.environ.get("CODEMODS_DEBUG"):
        traceback.print_exception(error)
    frames = [f for f in traceback.extract_tb(error.__traceback__) if not f.filename.startswith((_OWN_FOLDER, "<"))]
    frames = [frame for frame in frames if frame.filename == preferred] or frames
    where = f" ({os.path.basename(frames[-1].filename)}:{frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {error}".removesuffix(": ") + where


def _search(rule: Rule, subject: File | Suite) -> list[Finding]:
    path = subject.path if isinstance(subject, File) else rule.origin
    try:
        findings = list(islice(rule.search(subject) or (), _MOST_FINDINGS + 1))
    except (Exception, SystemExit) as error:
        return [Problem(path, 0, f"the rule {rule.name} raised {describe(error, _file_of(rule))}")]
    if len(findings) > _MOST_FINDINGS:
        return [Problem(path, 0, f"the rule {rule.name} was stopped after {_MOST_FINDINGS:,} findings")]
    if others := [item for item in findings if not isinstance(item, Finding)]:
        kind = type(others[0]).__name__
        return [
            Problem(path, 0, f"the rule {rule.name} yielded {kind}, and must yield file.change() or file.decline()")
        ]
    return [_as_declared(rule, item) if isinstance(item, Proposal) else item for item in findings]


def _as_declared(rule: Rule, proposal: Proposal) -> Finding:
    if proposal.operation.renamed and not rule.renames_tests:
        fault = f"would rename the test {min(proposal.operation.renamed)}, and does not say renames_tests=True"
    elif proposal.operation.deletes_comments and not rule.deletes_comments:
        fault = "would delete a comment, and does not say deletes_comments=True"
    else:
        return proposal
    return Problem(proposal.site.module.path, proposal.site.line, f"the rule {rule.name} {fault}")


def _closing_line(rule: Rule, suite: Suite, is_selected: bool) -> str:
    try:
        return str(rule.closing_line(suite, is_selected) or "") if rule.closing_line else ""
    except (Exception, SystemExit) as error:
        return f"The rule {rule.name} raised {describe(error, _file_of(rule))}."


def _file_of(rule: Rule) -> str:
    function = rule.search.func if isinstance(rule.search, partial) else rule.search
    return str(rule.plugin or (inspect.isfunction(function) and function.__code__.co_filename))
