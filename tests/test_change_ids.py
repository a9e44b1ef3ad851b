"""Scripts store the ids of changes, so these must stay as the first release gave them."""

import json

from tests.support import invoke, write

PYPROJECT = "[tool.codemods]\n[tool.pytest.ini_options]\n"
TWO_FOLDS_WITH_ONE_TOPIC = "import pytest\n" + "".join(
    f"\n\ndef test_{name}():\n    assert {negation}isabs({path!r})\n"
    for negation, cases in (
        ("", {"root": "/", "home": "/home", "deep": "/a/b"}),
        ("not ", {"dot": ".", "word": "a", "up": ".."}),
    )
    for name, path in cases.items()
)


def test_two_folds_with_one_topic(root):
    write(
        root,
        {"pyproject.toml": PYPROJECT, "test_paths.py": f"from posixpath import isabs\n\n{TWO_FOLDS_WITH_ONE_TOPIC}"},
    )
    result = invoke(root, "check", "-t", "parametrize", "--unsafe", "--format=json")
    assert [change["id"] for change in json.loads(result.stdout)["changes"]] == ["bb1930f935", "8c79e4b149"]
