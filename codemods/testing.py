"""This module tests a rule with a before and an after. It works under any test runner."""

import difflib
import tempfile
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from codemods.api import Rule
from codemods.plan.opening import open_project
from codemods.plan.planner import Request, make_plan
from codemods.user_rules.loading import as_transform
from codemods.workspace.snapshot import Workspace

__all__ = ["assert_rewrites"]

_ONLY_FILE = "tests/test_example.py"


def assert_rewrites(
    rule: Rule,
    before: str | Mapping[str, str],
    after: str | Mapping[str, str] | None,
    *,
    options: Mapping[str, object] | None = None,
    declined: Sequence[str] = (),
) -> None:
    """Run the rule as `apply --unsafe` does, and raise `AssertionError` unless the result is `after`.

    Args:
        before: This is the text of one test file, or maps paths to texts. Each text is dedented.
        after: This has the same form, and needs only the files that change. None says that nothing changes.
        options: These are the rule's options, as in the settings.
        declined: These are the reasons of all the declines that are expected, in order.
    """
    __tracebackhide__ = True  # pytest then shows the caller's line.
    files = _texts(before)
    with tempfile.TemporaryDirectory(prefix="codemods-") as folder:
        for path, text in {"pyproject.toml": "[tool.codemods]\n", **files}.items():
            Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, path).write_bytes(text.encode())
        project = open_project(Workspace([Path(folder)]))
        if not project.suite.test_code:
            raise AssertionError("`before` holds no test that a runner would collect, so the rule was given no file")
        transform = as_transform(replace(rule, origin=rule.origin or rule.name), dict(options or {}))
        plan = make_plan(project, Request((transform,), unsafe=True))
        found = files | {edit.path: edit.after.decode() for edit in plan.edits}
    faults = [f"{problem.path}: {problem.message}\n" for problem in plan.report.problems]
    expected = files | _texts(after or {})
    for path in sorted(expected.keys() | found.keys()):
        expected_lines = expected.get(path, "").splitlines(keepends=True)
        found_lines = found.get(path, "").splitlines(keepends=True)
        faults += difflib.unified_diff(expected_lines, found_lines, f"expected {path}", f"found {path}")
    if [item.reason for item in plan.report.declined] != list(declined):
        faults.append(f"expected the declines {list(declined)}, and found {len(plan.report.declined)}\n")
        faults += [f"{item.path}:{item.line}: {item.reason}: {item.message}\n" for item in plan.report.declined]
    if faults:
        raise AssertionError(f"the rule {rule.name} gave another result\n{''.join(faults)}")


def _texts(files: str | Mapping[str, str]) -> dict[str, str]:
    by_path = {_ONLY_FILE: files} if isinstance(files, str) else files
    return {path: textwrap.dedent(text).lstrip("\n") for path, text in by_path.items()}
