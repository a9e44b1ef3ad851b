"""`verify` on right rewrites, in the environments that users have."""

import json
import os
import signal
import subprocess
import sys
import time
import venv
from pathlib import Path

import pytest

from codemods.model import CodemodsError
from tests.support import invoke, read, run, write

GUARDED = """
import unittest


class DiskTest(unittest.TestCase):
    is_remote = True

    def test_seek(self):
        if self.is_remote:
            return
        self.fail()
"""
HIDES_A_BUG = """
import unittest

from hypothesis import given, strategies


class RangeTest(unittest.TestCase):
    @given(strategies.integers(0, 100))
    def test_small(self, n):
        if n == 0:
            self.skipTest("zero")
        self.assertLess(n, 50)
"""
REVIVING_RULE = """
[tool.codemods]
[[tool.codemods.rules]]
name = "revive"
find = "same($A, $B)"
replace = "assert_same($A, $B)"
effect = "stricter"
unsafe = "It may fail."
"""
both_runners = pytest.mark.parametrize("runner", ["pytest", "unittest"])


def verdicts(root, *args, python=sys.executable):
    result = invoke(root, "verify", "--format=json", f"--python={python}", *args)
    return result.exit_code, json.loads(result.stdout)["changes"]


def guarded(before_guard="", header=""):
    """A guard that does not apply, so that the test's own behaviour shows."""
    return GUARDED.replace("import unittest\n", f"import unittest\n{header}\n").replace(
        "        if self.is_remote:\n            return\n        self.fail()",
        f"        {before_guard}\n        if not self.is_remote:\n            return\n        self.assertTrue(self)",
    )


@both_runners
def test_a_change_is_judged_by_the_tests_that_reach_it_through_bases_and_helpers(root, runner):
    write(
        root,
        {
            "common.py": """
                class Checks:
                    def _check(self):
                        if self.is_remote:
                            return
                        self.assertTrue(self)

                    def test_seek(self):
                        self._check()

                    def test_unrelated(self):
                        self.fail("this says nothing about the change")
            """,
            "test_disk.py": """
                import unittest

                from common import Checks

                class LocalTest(Checks, unittest.TestCase):
                    is_remote = False

                class RemoteTest(Checks, unittest.TestCase):
                    is_remote = True
            """,
        },
    )
    before = sorted(root.rglob("*")), read(root)
    status, [change] = verdicts(root, f"--runner={runner}")
    assert (status, change["verdict"], change["path"]) == (0, "kept", "common.py")
    assert [(test["id"], test["before"], test["after"]) for test in change["tests"]] == [
        ("test_disk.py::LocalTest::test_seek", "passed", "passed"),
        ("test_disk.py::RemoteTest::test_seek", "passed", "skipped"),
    ]
    assert (sorted(root.rglob("*")), read(root)) == before


@both_runners
def test_an_exposed_failure_is_shown_and_written_only_if_allowed(root, runner):
    write(root, {"test_disk.py": GUARDED, "test_range.py": HIDES_A_BUG})
    flags = ["--verify", f"--python={sys.executable}", f"--runner={runner}"]
    result = invoke(root, "apply", *flags)
    assert result.exit_code == 1
    assert "left out, exposed" in result.stdout and "50 not less than 50" in result.stdout
    assert b"skipTest" in read(root)["test_disk.py"] and b"assume" not in read(root)["test_range.py"]
    assert invoke(root, "apply", *flags, "--allow=exposed").exit_code == 0
    assert b"assume" in read(root)["test_range.py"]


@both_runners
@pytest.mark.parametrize(
    ("suite", "why"),
    [
        (GUARDED.replace("class ", "@unittest.skipIf(unittest, 'no GPU')\nclass "), "was skipped: no GPU"),
        (guarded(header="import no_such_library"), "No module named 'no_such_library'"),
        (guarded("int('no device')"), "failed before its first assertion: ValueError"),
        (guarded("os._exit(7)", "import os"), "test_seek killed the interpreter (exit status 7)"),
        (guarded("time.sleep(600)", "import time"), "test_seek met the time-out of 2 s"),
    ],
    ids=["skipped", "import-error", "error", "crash", "hang"],
)
def test_a_change_whose_tests_did_not_really_run_is_unverified(root, runner, suite, why):
    write(root, {"test_a.py": suite, "test_b.py": GUARDED})
    status, [troubled, other] = verdicts(root, f"--runner={runner}", "--timeout=2", "--unsafe")
    assert (status, troubled["verdict"], other["verdict"]) == (1, "unverified", "kept")
    assert why in troubled["why"]


def test_of_several_revived_checks_in_one_test_only_the_failing_one_is_exposed(root):
    suite = """
        def same(a, b):
            return a == b

        def assert_same(a, b):
            assert a == b

        def test_sizes():
            same(1, 2)
            same(3, 3)
    """
    write(root, {"pyproject.toml": REVIVING_RULE, "test_a.py": suite})
    output = invoke(root, "verify", "--unsafe", "-t", "revive", f"--python={sys.executable}").stdout
    assert "exposed: test_a.py:8" in output and "kept: test_a.py:9" in output
    ending = output.partition("Of 2 revived checks, 1 passes and 1 fails.\nfails: test_a.py:8")[2]
    assert "assert 1 == 2" in ending
    assert ["failed", "0", "1"] in map(str.split, output.splitlines())


def test_nothing_is_kept_or_written_if_the_users_tree_changes_meanwhile(root):
    write(root, {"test_a.py": guarded(f"open({str(root / 'notes.txt')!r}, 'a').write('x')")})
    before = read(root)
    status, [change] = verdicts(root)
    assert (status, change["verdict"]) == (1, "unverified") and "notes.txt changed in your own tree" in change["why"]
    with pytest.raises(CodemodsError, match="changed on disk during the run: notes"):
        invoke(root, "apply", "--verify", "--allow=unverified", f"--python={sys.executable}")
    assert read(root) == before


def test_a_flaky_test_is_unverified(root, tmp_path):
    counter = tmp_path / "runs"
    count = f"runs = open({str(counter)!r}, 'a'); runs.write('x'); 1 / (runs.tell() % 2); runs.close()"
    write(root, {"test_a.py": guarded(count)})
    status, [change] = verdicts(root, "--unsafe")
    assert (status, change["verdict"]) == (1, "unverified")
    assert "disagreed with itself" in change["why"]


@pytest.mark.parametrize(
    "workers",
    [pytest.param(["-n2"], marks=pytest.mark.slow), ["-d", "--tx", "popen//chdir={remote}"]],
    ids=["local", "remote"],
)
def test_xdist(root, tmp_path, monkeypatch, workers):
    monkeypatch.setenv("PYTEST_PLUGINS", "xdist.plugin")
    write(root, {"test_disk.py": GUARDED, "test_sum.py": "def test_sum():\n    1 + 1 == 3\n"})
    _, changes = verdicts(root, "--unsafe", "--", *(word.format(remote=tmp_path / "remote") for word in workers))
    assert [change["verdict"] for change in changes] == ["kept", "exposed"]


def test_isolate_gives_each_row_a_process_of_its_own(root):
    suite = """
        import pytest

        SEEN = []

        @pytest.mark.parametrize("bits", [8, 16, 32])
        def test_start(bits):
            if bits == 8:
                return
            assert not SEEN
            SEEN.append(bits)
    """
    write(root, {"test_a.py": suite})
    lines = invoke(root, "verify", "--isolate", f"--python={sys.executable}").stdout.splitlines()
    assert [line.split() for line in lines if "::" in line] == [
        ["ran", "(passed)", "test_a.py::test_start[16]"],
        ["ran", "(passed)", "test_a.py::test_start[32]"],
        ["skipped", "test_a.py::test_start[8]"],
    ]


@pytest.mark.parametrize("install", ["pth", "finder", "PYTHONPATH"])
def test_the_copy_wins_over_an_editable_install_and_has_the_ignored_files(root, monkeypatch, install):
    write(
        root,
        {
            ".gitignore": "_version.py\n",
            "src/shop/__init__.py": "from shop._version import VERSION\n",
            "src/shop/_version.py": "VERSION = 1\n",
            "src/shop/test_utils/__init__.py": "",
            "src/shop/test_utils/disk.py": GUARDED.replace("(unittest.TestCase)", ""),
            "tests/test_disk.py": "import unittest\nfrom shop.test_utils import disk\n"
            "class LocalTest(disk.DiskTest, unittest.TestCase): pass\n",
        },
    )
    venv.create(root / ".venv", symlinks=True)
    [site] = (root / ".venv").glob("lib/python*/site-packages")
    finder = f"""
        import importlib.machinery, sys
        class Finder:
            def find_spec(name, path=None, target=None):
                return importlib.machinery.PathFinder.find_spec(name, [{str(root / "src")!r}])
        sys.meta_path.append(Finder)
    """
    if install == "PYTHONPATH":
        monkeypatch.setenv("PYTHONPATH", str(root / "src"))
    else:
        write(site, {"shop.pth": str(root / "src") if install == "pth" else "import finder", "finder.py": finder})
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    result = invoke(root, "verify", "--format=json")
    [change] = json.loads(result.stdout)["changes"]
    assert (change["verdict"], change["tests"][0]["after"]) == ("kept", "skipped")
    assert list(root.rglob("__pycache__")) == []


def test_tests_that_write_do_so_in_the_copy_even_through_a_link(root):
    write(root, {"test_a.py": guarded("open('link', 'w').write('new')"), "data": "old"})
    (root / "link").symlink_to(root / "data")
    assert verdicts(root)[0] == 0
    assert (root / "data").read_text() == "old"


@both_runners
def test_python_38(root, runner):
    python = os.environ.get("CODEMODS_TEST_PYTHON38")
    if not python:
        pytest.skip("set CODEMODS_TEST_PYTHON38 to a Python 3.8 that has pytest, as .ci/run does")
    write(root, {"test_a.py": GUARDED + "\nimport sys\nassert sys.version_info[:2] == (3, 8)\n"})
    status, [change] = verdicts(root, f"--runner={runner}", python=python)
    assert (status, change["tests"][0]["after"]) == (0, "skipped")


def test_a_missing_python_or_runner_or_a_wrong_argument_is_exit_2(root, tmp_path):
    write(root, {"test_a.py": GUARDED})
    venv.create(tmp_path / "bare", symlinks=True)
    for args, message in [
        (["verify", "--python=no-such-python"], b"there is no program 'no-such-python'"),
        (["verify", f"--python={tmp_path / 'bare'}", "--runner=pytest"], b"pytest is not installed"),
        (["verify", f"--python={sys.executable}", "--", "--no-such-flag"], b"--no-such-flag"),
        (["apply", "--allow=exposed"], b"--allow has a meaning only with --verify"),
    ]:
        done = run(root, *args)
        assert (done.returncode, message in done.stderr) == (2, True), done.stderr


@pytest.mark.parametrize(
    ("flags", "ending", "status"),
    [([], signal.SIGINT, 130), (["--isolate"], signal.SIGINT, 130), ([], signal.SIGKILL, -signal.SIGKILL)],
    ids=["together", "isolated", "killed"],
)
def test_a_signal_leaves_no_process_and_no_copy(root, tmp_path, flags, ending, status):
    pid_file, scratch = tmp_path / "pid", tmp_path / "scratch"
    scratch.mkdir()
    child = f"import os, time; open({str(pid_file)!r}, 'w').write(str(os.getpid())); time.sleep(600)"
    write(root, {"test_a.py": guarded(f"subprocess.run([sys.executable, '-c', {child!r}])", "import subprocess, sys")})
    command = [sys.executable, "-m", "codemods", "verify", "--unsafe", f"--python={sys.executable}", *flags]
    with subprocess.Popen(command, cwd=root, env=os.environ | {"TMPDIR": str(scratch)}) as process:
        wait_until(lambda: pid_file.exists() and pid_file.read_text())
        process.send_signal(ending)
    assert process.returncode == status
    wait_until(lambda: not list(scratch.iterdir()))
    state = Path("/proc", pid_file.read_text(), "status")
    wait_until(lambda: not state.exists() or "zombie" in state.read_text())


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)
