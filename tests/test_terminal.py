"""What a person sees. The command runs on a pseudo-terminal."""

import contextlib
import os
import pty
import re
import subprocess
import sys

import pytest

from tests.support import run, write
from tests.support.samples import DECLINED, SAFE, UNSAFE

ESCAPE = re.compile(r"\x1b\[[\d;?]*[a-zA-Z]")
COLOUR = re.compile(r"\x1b\[(\d+;)*[349]\d(;\d+)*m")
# Any run is long enough for a progress bar.
LONG_RUN = "import codemods.ui.console as console; console._QUIET_SECONDS = -1\n"


def on_terminal(root, *args, prelude="", stdout=None, **variables):
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm-256color", "COLUMNS": "100", "PYTHONUTF8": "1"} | variables
    command = [sys.executable, "-c", f"{prelude}from codemods.cli import main; main()", *args]
    with subprocess.Popen(
        command, cwd=root, env=environment, stdin=subprocess.DEVNULL, stdout=stdout or theirs, stderr=theirs
    ):
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError):  # how Linux says that the other end was closed
            while chunk := os.read(ours, 65536):
                shown += chunk
    os.close(ours)
    return shown.decode().replace("\r\n", "\n")


@pytest.fixture
def suite(root):
    write(root, {"test_a.py": SAFE, "test_b.py": SAFE, "test_c.py": UNSAFE, "test_d.py": DECLINED})
    return root


def test_diff_is_highlighted_and_ends_in_a_table(suite):
    shown = on_terminal(suite, "diff")
    assert '\x1b[32m+            self.skipTest("cannot seek")' in shown
    assert "\x1b[31m-            return" in shown
    text = ESCAPE.sub("", shown)
    assert re.search(r"transform +to change +needs --unsafe +declined *\nexplicit-skips +2 +1 +1", text)
    assert "Make them: codemods apply\n" in text


@pytest.mark.parametrize("args", ["diff", "check --declined", "explain explicit-skips"])
def test_no_color(suite, args):
    assert COLOUR.search(on_terminal(suite, *args.split()))
    shown = on_terminal(suite, *args.split(), NO_COLOR="1")
    assert "explicit-skips" in shown and not COLOUR.search(shown)


def test_progress_goes_to_the_terminal_and_the_patch_stays_plain(suite, tmp_path):
    with open(tmp_path / "patch", "wb") as patch:
        shown = on_terminal(suite, "diff", prelude=LONG_RUN, stdout=patch)
    piped = run(suite, "diff", env=os.environ | {"FORCE_COLOR": "1"})
    assert "Reading" in shown
    assert (tmp_path / "patch").read_bytes() == piped.stdout
    assert b"\x1b" not in piped.stdout + piped.stderr


def test_users_text_is_shown_and_not_obeyed(root):
    words = "[blink]no[/] [/x] :smile: \x1b]0;title\x07"
    write(root, {"[red]test/test_m.py": SAFE.replace(b"cannot seek", words.encode())})
    write(root, {"test_\x1b]0;title\x07.py": "def (:\n"})
    shown = on_terminal(root, "diff")
    assert "\x1b]" not in shown and "\x07" not in shown
    assert r"# [blink]no[/] [/x] :smile: \x1b]0;title\x07" in shown
    assert "[red]test/test_m.py" in shown


@pytest.mark.parametrize("newline", [b"\r\n", b"\r"], ids=ascii)
def test_a_diff_is_shown_as_lines_of_text(root, newline):
    data = b"# coding: latin-1\n" + SAFE.replace(b"cannot seek", b"pas l\xe0")
    write(root, {"test_m.py": data.replace(b"\n", newline)})
    assert '\n+            self.skipTest("pas là")\n' in ESCAPE.sub("", on_terminal(root, "diff"))


def test_a_terminal_that_knows_only_ascii(root):
    write(root, {"test_m.py": SAFE.replace(b"cannot seek", "pas là".encode())})
    assert r'self.skipTest("pas l\xe0")' in on_terminal(root, "diff", PYTHONIOENCODING="ascii")
