"""Findings become GitHub annotations or SARIF here. `prefix` leads from the git top level to the root."""

import json
from collections.abc import Iterator
from importlib.metadata import version
from urllib.parse import quote

from codemods.model import Change, Decline, Report, Safety
from codemods.ui.console import location, visible


def _message(change: Change) -> str:
    label = "Unsafe: " if change.safety is Safety.UNSAFE else ""
    return f"{change.title}. {label}{change.note or ''}".strip()


def _decline_message(item: Decline) -> str:
    return f"Probable bug: {item.message}" if item.suspect else item.message


def workflow_command(level: str, path: str, line: int, title: str, message: str) -> str:
    def escaped(text: str, also: str = "") -> str:
        return "".join(f"%{ord(c):02X}" if c in "%\r\n" + also else visible(c) for c in text)

    # GitHub shows only ten annotations of a level for each step, and its log shows nothing but the message.
    message = f"{location(path, line)}: {message}"
    return f"::{level} file={escaped(path, ':,')},line={max(line, 1)},title={escaped(title, ':,')}::{escaped(message)}"


def as_github(report: Report, prefix: str, *, declined: bool) -> Iterator[str]:
    for change in report.changes:
        yield workflow_command(
            "error", prefix + change.path, change.line, f"codemods ({change.transform})", _message(change)
        )
    for item in report.listed_declines(everything=declined):
        level, title = "warning" if item.suspect else "notice", f"codemods ({item.transform}): {item.reason}"
        yield workflow_command(level, prefix + item.path, item.line, title, _decline_message(item))
    for problem in report.problems:
        yield workflow_command("warning", prefix + problem.path, problem.line, "codemods", problem.message)


def as_sarif(report: Report, prefix: str, *, declined: bool) -> str:
    def located(path: str, line: int = 0) -> dict[str, object]:
        uri = quote(prefix + path, errors="surrogateescape")
        return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": max(line, 1)}}}

    def result(rule: str, level: str, text: str, path: str, line: int) -> dict[str, object]:
        return {"ruleId": rule, "level": level, "message": {"text": text}, "locations": [located(path, line)]}

    results = [
        result(change.transform, "warning", _message(change), change.path, change.line)
        | {
            "partialFingerprints": {"codemods/v1": change.id},
            "relatedLocations": [located(path) for path in change.files if path != change.path],
        }
        for change in report.changes
    ]
    results += [
        result(item.transform, "warning" if item.suspect else "note", _decline_message(item), item.path, item.line)
        for item in report.listed_declines(everything=declined)
    ]
    rules = [
        {"id": item.name, "shortDescription": {"text": item.summary}, "fullDescription": {"text": item.why}}
        for item in report.transforms
    ]
    notifications = [
        {"level": "warning", "message": {"text": problem.message}, "locations": [located(problem.path, problem.line)]}
        for problem in report.problems
    ]
    run = {
        "tool": {"driver": {"name": "codemods", "version": version("test-codemods"), "rules": rules}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notifications}],
        "results": results,
    }
    return json.dumps(
        {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}, indent=2
    )
