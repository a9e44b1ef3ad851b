"""Each fixture is rewritten to exactly its `after/`, and then does what it did before."""

from collections import Counter

import pytest

from codemods.transforms.catalog import TRANSFORMS
from tests.support import findings, invoke, observe, read
from tests.support.cases import all_cases


@pytest.mark.parametrize("case", all_cases(), ids=lambda case: f"{case.transform}/{case.folder.name}")
def test_case(case, tmp_path):
    old, new = case.copy_to(tmp_path / "old"), case.copy_to(tmp_path / "new")
    if not case.args:
        found = findings(old, *case.selection)
        assert found["errors"] == []
        assert [item["reason"] for item in found["declined"]] == case.declined
        held_back = len(findings(old, *case.selection, "--unsafe")["changes"]) - len(found["changes"])
        assert held_back == case.needs_unsafe

    assert "warning" not in invoke(new, *case.command).stderr
    assert {path: data.decode() for path, data in read(new).items()} == {
        path: data.decode() for path, data in case.expected.items()
    }
    if read(new) == read(old):
        return

    for runner in case.runners:
        (before, traces_before), (after, traces_after) = observe(old, runner), observe(new, runner)
        assert Counter(after.values()) == Counter(case.outcomes or before.values()), runner
        assert case.traces_differ or traces_after == traces_before, runner

    invoke(new, *case.command)
    assert read(new) == case.expected, "a second run changed more"


@pytest.mark.parametrize("transform", TRANSFORMS, ids=lambda transform: transform.name)
def test_every_decline_reason_has_a_fixture(transform):
    shown = {reason for case in all_cases() if case.transform == transform.name for reason in case.declined}
    assert shown == transform.reasons.keys()


@pytest.mark.parametrize("transform", TRANSFORMS, ids=lambda transform: transform.name)
def test_each_transform_rewrites_a_fixture_at_the_default_min_lines(transform):
    cases = [case for case in all_cases() if case.transform == transform.name and (case.folder / "after").exists()]
    settings = [path for case in cases for path in case.folder.glob("before/pyproject.toml")]
    assert any("min-lines" not in path.read_text() for path in settings)
