"""`review --verify` and `review --pr` deliver exactly what the user decided, or keep it as a patch."""

import tempfile

import pytest

from codemods.cli.pull_requests import PullRequestOptions
from codemods.model import CodemodsError
from codemods.transforms.explicit_skips import explicit_skips
from tests.support import findings, invoke, read, write
from tests.support.forges import bare_remote, branches, commit, git, set_up_user
from tests.support.review import answer, keep_results, select
from tests.support.terminal import Terminal

SOURCE = """\
import os

import pytest


def test_one(tmp_path):
    if not tmp_path.is_dir():
        return  # no folder
    assert os.sep


def test_two(tmp_path):
    if not tmp_path.is_dir():
        return  # no path
    len("two")
    assert os.linesep


def test_three(tmp_path):
    if tmp_path.is_file():
        return  # a file
    assert os.curdir
"""
SKIPS, RESULTS = "codemods/explicit-skips", "codemods/keep-results"


def skipping(text, old, new=""):
    return text.replace(f"return  # {old}", f'pytest.skip("{new or old}")')


@pytest.fixture(autouse=True)
def remote(root, monkeypatch, plain_environment):
    set_up_user(monkeypatch, root.parent)
    remote = bare_remote(root)
    (root / "test_a.py").unlink()
    commit(root, {"test_m.py": SOURCE}, "origin", "main")
    select(monkeypatch, explicit_skips, keep_results)
    return remote


@pytest.fixture(autouse=True)
def patches(tmp_path, monkeypatch):
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.setenv("TMPDIR", str(folder))
    return lambda: [path.read_text() for path in folder.glob("*.patch")]


@pytest.fixture
def edits(monkeypatch):
    """Each `e` makes the next replacement in this list."""
    replacements = []

    def edit_files(files, line):
        old, new = replacements.pop(0)
        return {path: data.replace(old.encode(), new.encode()) for path, data in files.items()}

    monkeypatch.setattr("codemods.ui.review.edit_files", edit_files)
    return replacements


def test_each_transform_gets_a_pull_request_of_its_own(root, remote, edits, patches):
    write(root, {"test_m.py": "half an edit ("})
    edits.append(("no folder", "needs a folder"))
    result = answer(root, ["e", "n", "i", "r result=size", "y"], "--pr", "--verify")
    assert result.exit_code == 0, result.output
    ignoring = git(remote, "show", f"{SKIPS}:test_m.py").splitlines(keepends=True)
    assert sum("codemods: ignore" in line for line in ignoring) == 1
    text = "".join(line for line in ignoring if "codemods: ignore" not in line)
    assert text.strip() == skipping(SOURCE, "no folder", "needs a folder").strip()
    assert git(remote, "show", f"{RESULTS}:test_m.py").strip() == SOURCE.replace("len(", "size = len(").strip()
    assert (read(root), patches()) == ({"test_m.py": b"half an edit ("}, [])
    reviewed = git(remote, "rev-parse", SKIPS, RESULTS)
    assert "review" in invoke(root, "pr").stdout
    assert git(remote, "rev-parse", SKIPS, RESULTS) == reviewed


def test_a_bad_edit_is_left_out_and_a_good_one_in_the_same_file_is_written(root, edits, patches):
    edits += [("assert os.curdir", "assert not os.curdir"), ("no path", "needs a path")]
    result = answer(root, ["e", "e", "n", "r result=size", "y"], "--verify")
    assert result.exit_code == 1 and "left out, regressed" in result.stdout, result.output
    assert read(root)["test_m.py"].decode() == skipping(SOURCE, "no path", "needs a path").replace(
        "len(", "size = len("
    )
    [patch] = patches()
    assert "+    assert not os.curdir" in patch and "is kept in" in result.stderr


def test_a_dry_run_makes_no_branch_and_keeps_an_edit(root, remote, edits, patches):
    edits.append(("no folder", "needs a folder"))
    assert SKIPS in answer(root, ["e"], "--pr", "--dry-run").stdout
    assert branches(root) == branches(remote) == []
    assert "needs a folder" in patches()[0]


def test_a_failed_push_keeps_the_changes(root, monkeypatch, patches):
    monkeypatch.setattr(PullRequestOptions, "publish", lambda *_: 2)
    assert answer(root, "yqq", "--pr").exit_code == 2
    assert 'pytest.skip("no folder")' in patches()[0]


def test_ctrl_c_publishes_nothing(root, remote, patches):
    with Terminal(root, "--pr", "-t", "explicit-skips") as terminal:
        assert "is kept in" in terminal.press("y", "\x03")
    assert (terminal.process.returncode, branches(remote), len(patches())) == (130, [], 1)


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("--no-push", "--no-push has a meaning only with --pr"),
        ("--isolate", "only with --verify"),
        ("--pr --title {nope}", "--title has no field"),
        ("--verify --python /no/python", "there is no program"),
        ("--pr --remote elsewhere", "elsewhere"),
    ],
)
def test_bad_options_are_found_before_the_first_question(root, monkeypatch, args, message):
    monkeypatch.setattr("codemods.ui.review.Dialogue", None)
    with pytest.raises(CodemodsError, match=message):
        answer(root, "y", *args.split())


def test_a_pull_request_says_how_to_reproduce_a_rename(root):
    change_id = findings(root)["changes"][-1]["id"]
    flag = f"--rename={change_id}:result=size"
    shown = invoke(root, "pr", "--dry-run", flag).stdout
    assert f"-t keep-results {flag}" in shown and shown.count("--rename") == 1
