"""Writes are all or nothing."""

import errno
import itertools
import os
import re
import resource
import shlex
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from codemods.model import CodemodsError
from codemods.ui import review_result
from codemods.ui.editor import edit_files
from codemods.workspace import writer
from codemods.workspace.journal import recover
from codemods.workspace.signals import termination_as_interrupt
from codemods.workspace.snapshot import FileEdit
from codemods.workspace.writer import write_all
from tests.support import invoke, read, run, write
from tests.support.samples import SAFE, SAFE_AFTER

EDITS = [FileEdit("new.py", None, b"N"), FileEdit("a.py", b"a", b"A"), FileEdit("z.py", b"z", b"Z")]
OLD = {"a.py": b"a", "z.py": b"z"}
NEW = {"a.py": b"A", "new.py": b"N", "z.py": b"Z"}


@pytest.fixture
def folder(tmp_path):
    write(tmp_path, OLD)
    return tmp_path


def before_call(monkeypatch, name, numbers, action):
    """Act just before those calls of `os.<name>`, counted from 0."""
    real, calls = getattr(os, name), itertools.count(-2 if name == "fsync" else 0)  # The journal syncs twice first.

    def wrapper(*args):
        if next(calls) in numbers:
            action()
        return real(*args)

    monkeypatch.setattr(os, name, wrapper)


def fill_disk():
    raise OSError(errno.ENOSPC, "No space left on device")


def press_ctrl_c():
    signal.raise_signal(signal.SIGINT)


def test_all_are_written_and_nothing_is_left_behind(folder):
    write_all(folder, EDITS)
    assert read(folder, "*") == NEW


def test_a_file_whose_owner_cannot_be_set_is_written(folder, monkeypatch):
    def refuse():
        raise OSError(errno.EINVAL, "Invalid argument")

    before_call(monkeypatch, "chown", range(9), refuse)
    write_all(folder, EDITS)
    assert read(folder, "*") == NEW


def test_a_file_system_without_hard_links(folder, monkeypatch):
    before_call(monkeypatch, "link", range(9), fill_disk)
    before_call(monkeypatch, "replace", [2], fill_disk)
    with pytest.raises(CodemodsError, match="Nothing was changed"):
        write_all(folder, EDITS)
    assert read(folder, "*") == OLD


@pytest.mark.parametrize("number", range(3))
@pytest.mark.parametrize("call", ["fsync", "replace"])
def test_a_full_disk_changes_nothing(folder, monkeypatch, call, number):
    before_call(monkeypatch, call, [number], fill_disk)
    with pytest.raises(CodemodsError, match=f"cannot write {EDITS[number].path}: No space left"):
        write_all(folder, EDITS)
    assert read(folder, "*") == OLD


def test_what_cannot_be_put_back_is_named_and_left_to_the_next_run(folder, monkeypatch):
    before_call(monkeypatch, "replace", [2, 3], fill_disk)
    with pytest.raises(CodemodsError, match="could not be put back") as caught:
        write_all(folder, EDITS)
    assert Path(re.search(r"old content is in (.*?)\)", str(caught.value))[1]).read_bytes() == b"a"
    assert "now undone" in recover(folder)
    assert read(folder, "*") == OLD


@pytest.mark.parametrize("number", range(3))
@pytest.mark.parametrize(("call", "expected"), [("fsync", OLD), ("replace", NEW)], ids=["staging", "swapping"])
def test_ctrl_c_leaves_all_or_nothing(folder, monkeypatch, call, expected, number):
    before_call(monkeypatch, call, [number], press_ctrl_c)
    with pytest.raises(KeyboardInterrupt):
        write_all(folder, EDITS)
    assert read(folder, "*") == expected
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_an_ignored_signal_does_not_stop_the_write(folder, monkeypatch):
    before_call(monkeypatch, "fsync", [1], lambda: signal.raise_signal(signal.SIGHUP))
    handler = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        write_all(folder, EDITS)
    finally:
        signal.signal(signal.SIGHUP, handler)
    assert read(folder, "*") == NEW


@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGTERM", -signal.SIGTERM)])
@pytest.mark.parametrize(("call", "expected"), [("fsync", SAFE), ("replace", SAFE_AFTER)], ids=["old", "new"])
def test_a_signal_to_the_command(root, name, status, call, expected):
    write(root, {"test_a.py": SAFE, "test_b.py": SAFE})
    script = (
        f"import os, signal; from codemods.cli import main; real = os.{call}\n"
        f"os.{call} = lambda *args: (real(*args), signal.raise_signal(signal.{name}))\n"
        "main()"
    )
    done = subprocess.run([sys.executable, "-c", script, "apply"], cwd=root, capture_output=True)
    assert done.returncode == status and b"Traceback" not in done.stderr
    assert read(root, "*test*") == {"test_a.py": expected, "test_b.py": expected}
    assert not list(root.glob(".*"))


@pytest.mark.parametrize("while_staging", [False, True])
@pytest.mark.parametrize("path", ["z.py", "new.py"])
def test_a_file_that_changed_is_not_overwritten(folder, monkeypatch, path, while_staging):
    def edit():
        write(folder, {path: b"mine"})

    before_call(monkeypatch, "fsync", [2], edit) if while_staging else edit()
    with pytest.raises(CodemodsError, match=f"changed on disk during the run: {path}"):
        write_all(folder, EDITS)
    assert read(folder, "*") == OLD | {path: b"mine"}


def test_a_deleted_file_does_not_come_back(folder):
    (folder / "z.py").unlink()
    with pytest.raises(CodemodsError, match="changed on disk"):
        write_all(folder, EDITS)
    assert read(folder, "*") == {"a.py": b"a"}


def test_apply_notices_an_edit_made_while_it_planned(root, monkeypatch):
    write(root, {"test_a.py": SAFE, "test_b.py": SAFE})

    def edit_then_write(*args):
        write(root, {"test_b.py": SAFE + b"# mine\n"})
        write_all(*args)

    monkeypatch.setattr(writer, "write_all", edit_then_write)
    with pytest.raises(CodemodsError, match=r"test_b\.py"):
        invoke(root, "apply")
    assert read(root) == {"test_a.py": SAFE, "test_b.py": SAFE + b"# mine\n"}


def test_apply_with_no_room_for_the_second_file(root):
    write(root, {"test_a.py": SAFE, "test_b.py": SAFE + b"#" * 2_000_000})
    before = read(root, "*")
    done = run(root, "apply", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000)))
    assert (done.returncode, done.stdout) == (2, b"")
    assert done.stderr.startswith(b"error: cannot write test_b.py")
    assert read(root, "*") == before


@pytest.mark.parametrize("redirection", [">&-", ">/dev/full", ">/dev/full 2>&1", ">&- 2>&-", "| true"])
def test_the_exit_status_speaks_of_the_files_when_the_output_is_lost(root, redirection):
    if "full" in redirection and not os.path.exists("/dev/full"):
        pytest.skip("needs /dev/full")
    write(root, {"test_a.py": SAFE})
    script = f'set -o pipefail; "$0" -m codemods apply -t explicit-skips {redirection}'
    done = subprocess.run(["bash", "-c", script, sys.executable], cwd=root, capture_output=True)
    assert (done.returncode, read(root)) == (0, {"test_a.py": SAFE_AFTER})
    assert b"error" not in done.stderr and (b"cannot be printed" in done.stderr) == (redirection == ">/dev/full")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_patch_that_cannot_be_printed_is_an_error(root):
    write(root, {"test_a.py": SAFE})
    with open("/dev/full", "w") as full:
        command = [sys.executable, "-m", "codemods", "diff", "-t", "explicit-skips"]
        done = subprocess.run(command, cwd=root, stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 2 and b"No space left" in done.stderr


def test_a_rescue_patch_is_whole_or_absent(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(review_result, "unified", lambda edit: fill_disk() if edit is EDITS[1] else b"a part\n")
    assert "could not be kept" in review_result.Rescue([EDITS]).message
    assert read(tmp_path, "*") == {}


@pytest.mark.parametrize(
    ("script", "error"),
    [
        ('echo mine >>"$1"; kill -HUP $PPID; exec sleep 9', KeyboardInterrupt),
        ('echo mine >"$1.save"; kill -HUP $$', CodemodsError),
    ],
    ids=["we are hung up on", "the editor is"],
)
def test_a_saved_edit_outlives_a_hang_up(tmp_path, monkeypatch, capsys, script, error):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setenv("VISUAL", shlex.join(["sh", "-c", script, "sh"]))
    with termination_as_interrupt(), pytest.raises(error) as caught:
        edit_files({"test_a.py": b"old\n"}, 0)
    [kept] = tmp_path.iterdir()
    assert b"mine" in b"".join(read(kept, "*").values())
    assert str(kept) in capsys.readouterr().err + str(caught.value)
