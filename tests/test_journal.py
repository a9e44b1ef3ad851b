"""After a kill at any moment, the next run finishes or undoes the write."""

import itertools
import json
import os
import random
import shutil
import signal
import sys
import threading

import pytest

from codemods.model import CodemodsError
from codemods.workspace.journal import JOURNAL_NAME, digest, locked, recover
from codemods.workspace.snapshot import FileEdit
from codemods.workspace.writer import write_all
from tests.support import invoke, read, write

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")

EDITS = [FileEdit("new.py", None, b"N"), FileEdit("a.py", b"a", b"A"), FileEdit("z.py", b"z", b"Z")]
OLD = {"a.py": b"a", "z.py": b"z"}
NEW = {"a.py": b"A", "new.py": b"N", "z.py": b"Z"}
FILE_EVENTS = {"open", "os.rename", "os.link", "os.remove", "os.chmod", "os.chown"}


def is_killed(action, number, events=FILE_EVENTS):
    """Run the action in a child, which gets SIGKILL before that operation on a file of ours, counted from 0."""
    calls = itertools.count()

    def count_operation():
        if next(calls) == number:
            os.kill(os.getpid(), signal.SIGKILL)

    def audit(event, args):
        if event in events and ".codemods-" in str(args[:2]):
            sys.setprofile(profile if "open" in events else None)  # It slows everything, so it starts late.
            count_operation()

    def profile(frame, event, function):
        is_ours = event == "c_call" and frame.f_code.co_filename.endswith(("writer.py", "journal.py"))
        if is_ours and function.__name__ in ("write", "flush", "fsync"):
            count_operation()

    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, -signal.SIGKILL)
        return bool(status)
    try:
        sys.addaudithook(audit)
        action()
        os._exit(0)
    finally:
        os._exit(1)


def kill_before_rename(folder, number):
    write(folder, OLD)
    assert is_killed(lambda: write_all(folder, EDITS), number, {"os.rename"})


def suite_with_copies(seed):
    """A copied test moves from each module to the base, whose file has a random place among them."""
    rng = random.Random(seed)
    base = rng.choice(["base", "utils"])
    body = "".join(f"        self.assertEqual(self.kind + {n}, {n} + self.kind)\n" for n in rng.sample(range(99), 11))
    files = {f"{base}.py": "class Base:\n    def test_base(self):\n        self.assertTrue(self.kind)\n"}
    for number in (1, 2):
        files[f"test_{number}.py"] = (
            f"import unittest\n\nfrom {base} import Base\n\n\nclass K{number}Test(Base, unittest.TestCase):\n"
            f"    kind = {number}\n\n    def test_copy(self):\n{body}"
        )
    return f"{base}.py", files


def test_apply_is_killed_at_each_of_its_file_operations(root):
    base, files = suite_with_copies(seed=0)
    write(root, files)
    start = read(root, "*")

    def apply():
        return invoke(root, "apply", "-t", "merge-classes", "--jobs=1")

    apply()
    expected = read(root, "*")
    assert all(expected[name] != start[name] for name in files)
    messages = set()
    for number in itertools.count():
        shutil.rmtree(root)
        write(root, start)
        if not is_killed(apply, number):
            break
        killed = read(root, "*")
        assert all(b"test_copy" in killed[name] + killed[base] for name in files if name != base), "a test is lost"
        result = apply()
        assert (result.exit_code, read(root, "*")) == (0, expected), number
        assert ("was interrupted" in result.stderr) == (JOURNAL_NAME in killed)
        messages.update(word for word in ("finished", "changed no file") if word in result.stderr)
    assert number > 30 and len(messages) == 2


@pytest.mark.parametrize("edited", [{}, {"z.py": b"mine"}], ids=["finishing", "undoing"])
def test_the_recovery_is_killed_too(tmp_path, edited):
    for number in itertools.count():
        folder = tmp_path / str(number)
        kill_before_rename(folder, 2)
        write(folder, edited)
        was_killed = is_killed(lambda folder=folder: recover(folder), number)
        recover(folder)
        assert read(folder, "*") == (OLD | edited if edited else NEW)
        if not was_killed:
            break
    assert number > 3


@pytest.mark.parametrize(
    ("edited", "word", "expected"),
    [({"a.py": b"mine"}, "finished", NEW), ({"z.py": b"mine"}, "undone", OLD), ({"a.py": b"a"}, "undone", OLD)],
    ids=["a written file is edited", "an unwritten one is", "a written one is restored"],
)
def test_what_the_user_did_since_is_kept(tmp_path, edited, word, expected):
    kill_before_rename(tmp_path, 2)
    write(tmp_path, edited)
    assert word in recover(tmp_path)
    assert read(tmp_path, "*") == expected | edited


def test_edits_on_both_sides_are_left_to_the_user(tmp_path):
    kill_before_rename(tmp_path, 2)
    write(tmp_path, {"a.py": b"mine", "z.py": b"mine"})
    before = read(tmp_path, "*")
    with pytest.raises(CodemodsError, match=r"neither finished nor undone\. Check a\.py, z\.py"):
        recover(tmp_path)
    assert read(tmp_path, "*") == before


def test_a_write_that_is_under_way_is_waited_for(tmp_path):
    kill_before_rename(tmp_path, 2)
    other = threading.Thread(target=recover, args=[tmp_path])
    with locked(tmp_path):
        other.start()
        other.join(0.2)
        assert (tmp_path / "z.py").read_bytes() == b"z"
    other.join()
    assert read(tmp_path, "*") == NEW


@pytest.mark.parametrize("path", ["../outside.py", "pyproject.toml", 7])
def test_a_journal_names_only_python_files_in_the_root(root, path):
    content = (root / "pyproject.toml").read_bytes()
    entries = [{"path": name, "before": None, "after": digest(content)} for name in (path, "absent.py")]
    write(root, {"../outside.py": content, JOURNAL_NAME: f"{json.dumps(entries)}\nstaged\n"})
    with pytest.raises(CodemodsError, match="not a journal that codemods wrote"):
        invoke(root, "check")
    assert (root / "../outside.py").exists() and (root / "pyproject.toml").exists()
