"""A wrong edit is dropped and reported as our bug, and the other changes go on."""

import pytest

from codemods.operations import skip_test
from codemods.transforms import explicit_skips
from tests.support import invoke, read, write
from tests.support.samples import SAFE, SAFE_AFTER

VICTIM = b"""
    def test_victim(self):
        if self.is_socket:
            return
        self.assertTrue(self)  # keep me
"""


def crash(file):
    raise KeyError("oops")


def replacing(old, new):
    def edit(file):
        start = file.source.text.rindex(old)
        file.replace_text(start, start + len(old), new)

    return edit


def stray(file):
    return "test_a.py"


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (replacing("return", "return ("), "would not compile"),
        (replacing("return", "break"), "would not compile"),
        (replacing("return", "skip_it()"), "would lack a definition of skip_it"),
        (replacing("# keep me", ""), "the comment 'keep me' would be lost"),
        (replacing("test_victim", "victim"), "test_victim would be lost"),
        (replacing("return", "return\n    def test_more(self):"), "test_more would appear"),
        (replacing("return", "return\n    def test_victim(self):"), "test_victim would be defined twice"),
        (stray, "it would also edit test_a.py"),
        (crash, "KeyError: 'oops'"),
    ],
    ids=["syntax", "compiler", "name", "comment", "lost-test", "new-test", "hidden-test", "other-file", "exception"],
)
def test_a_wrong_edit_is_dropped(root, monkeypatch, edit, cause):
    real = skip_test.rewrite

    def rewrite(exit, chains, reason, draft):
        if exit.function.name != "test_victim":
            real(exit, chains, reason, draft)
        elif other := edit(draft.file(exit.function.module)):
            draft.file(draft.project.files.load(other))

    monkeypatch.setattr(skip_test, "rewrite", rewrite)
    write(root, {"test_a.py": SAFE, "test_m.py": SAFE + VICTIM, "test_z.py": SAFE})
    done = invoke(root, "apply", "-t", "explicit-skips")
    [warning] = done.stderr.splitlines()
    assert warning.startswith("warning: test_m.py:12: dropped change")
    assert "a bug in codemods" in warning and cause in warning
    assert "Made 3 changes" in done.stdout
    assert read(root) == {"test_a.py": SAFE_AFTER, "test_m.py": SAFE_AFTER + VICTIM, "test_z.py": SAFE_AFTER}


def test_a_failed_search_costs_only_its_file(root, monkeypatch):
    real = explicit_skips.exits_of

    def exits_of(project, function):
        return crash(None) if function.module.path == "test_m.py" else real(project, function)

    monkeypatch.setattr(explicit_skips, "exits_of", exits_of)
    write(root, {"test_a.py": SAFE, "test_m.py": SAFE, "test_z.py": SAFE})
    done = invoke(root, "apply", "-t", "explicit-skips")
    [warning] = done.stderr.splitlines()
    assert "test_m.py" in warning and "a bug in codemods: KeyError" in warning
    assert read(root) == {"test_a.py": SAFE_AFTER, "test_m.py": SAFE, "test_z.py": SAFE_AFTER}
