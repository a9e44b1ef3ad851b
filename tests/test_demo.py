"""The README's demo."""

import shutil
from collections import Counter

from codemods.transforms.catalog import TRANSFORMS
from tests.support import FIXTURES, findings, invoke, observe
from tests.support.samples import apply_both_ways


def test_every_transform_has_something_to_do():
    found = findings(FIXTURES / "demo", "--unsafe")
    assert {change["transform"] for change in found["changes"]} == {item.name for item in TRANSFORMS if item.default}
    assert found["errors"] == []
    # Nor does one take another's work.
    assert " 0 to change" not in invoke(FIXTURES / "demo", "diff", "--unsafe").stderr


def test_it_passes_before_and_after(tmp_path):
    demo = shutil.copytree(FIXTURES / "demo", tmp_path / "demo")
    before, _ = observe(demo, "pytest")
    apply_both_ways(demo)
    after, _ = observe(demo, "pytest")
    assert Counter(before.values()) == {"passed": 22, "skipped": 1}
    assert Counter(after.values()) == {"passed": 20, "skipped": 3}
    split = "tests/test_parcels.py::test_split_loses_nothing"
    assert (before[split], after[split]) == ("skipped", "passed")
    assert invoke(demo, "check").exit_code == 0
