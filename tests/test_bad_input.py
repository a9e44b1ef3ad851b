"""A file that cannot be read costs one warning. These run in a process of their own, to see a crash."""

import json
import os
import sys

import pytest

from codemods.workspace.source import MAX_BYTES
from tests.support import findings, invoke, read, run, write
from tests.support.samples import SAFE, SAFE_AFTER

UNREADABLE = {
    "syntax": (b"x = 1\ndef test_a(:\n", ":2: syntax error"),
    "python_2": (b'print "hello"\n', "Python 2"),
    "python_2_except": (b"try:\n    pass\nexcept ValueError, e:\n    print 1\n", "Python 2"),
    "tabs_and_spaces": (b"if 1:\n\tx = 1\n        y = 2\n", "tabs"),
    "binary": (bytes(range(256)), "binary"),
    "utf_16": ("x = 1\n".encode("utf-16"), "UTF-16"),
    "not_utf_8": (b'x = "\xe9"\n', "utf-8"),
    "unknown_coding": (b"# coding: klingon\n", "klingon"),
    "coding_that_is_not_text": (b"# coding: hex\n", "hex"),
    "brackets": (b"x = " + b"(" * 5000 + b")" * 5000 + b"\n", "nested"),
    "blocks": (b"".join(b" " * n + b"if x:\n" for n in range(200)) + b" " * 200 + b"pass\n", "indentation"),
    "negations": (b"x = " + b"-" * 100_000 + b"1\n", "nested"),
    "sum": (b"x = a" + b" + a" * 200_000 + b"\n", "nested"),
    "attributes": (b"x = a" + b".b" * 200_000 + b"\n", "nested"),
    "huge": (b"#" * MAX_BYTES + b"\n", "10 MB"),
}


@pytest.mark.parametrize("name", UNREADABLE)
def test_one_warning_and_the_run_goes_on(root, name):
    data, cause = UNREADABLE[name]
    write(root, {"test_bad.py": data, "test_good.py": SAFE})
    done = run(root, "apply", text=True)
    [warning] = done.stderr.splitlines()
    assert warning.startswith("warning: test_bad.py") and cause in warning
    assert done.returncode == 0
    assert read(root) == {"test_bad.py": data, "test_good.py": SAFE_AFTER}


DEEP = {
    "condition": "    if a" + " + a" * 900 + ":\n        return\n    assert a\n",
    "attributes": "    if a" + ".b" * 900 + ":\n        return\n    assert a\n",
    "brackets": "    if " + "[" * 150 + "a" + "]" * 150 + ":\n        assert a\n",
    "elif": "    if a == 0:\n        return\n" + "    elif a:\n        b = 1\n" * 1100 + "    assert a\n",
}


@pytest.mark.parametrize("name", DEEP)
def test_nesting_that_python_accepts_costs_one_warning_at_most(root, name):
    write(root, {"test_deep.py": f"def test_a(a):\n{DEEP[name]}", "test_good.py": SAFE})
    done = run(root, "apply", text=True)
    assert done.returncode == 0, done.stderr
    assert [line.startswith("warning: test_deep.py") for line in done.stderr.splitlines()] in ([], [True])
    assert "RecursionError" not in done.stderr
    assert read(root)["test_good.py"] == SAFE_AFTER


def test_a_number_too_long_for_repr_is_read(root):
    classes = [f"class Test{name}:\n    def test_key(self):\n        assert 0x{'f' * 4096} % 2\n" for name in "AB"]
    write(root, {"test_keys.py": "".join(classes), "test_good.py": SAFE})
    done = run(root, "apply", text=True)
    assert (done.returncode, done.stderr, read(root)["test_good.py"]) == (0, "", SAFE_AFTER)


def test_a_file_at_the_size_limit_is_read(root):
    write(root, {"test_m.py": SAFE.ljust(MAX_BYTES, b"#")})
    found = findings(root)
    assert (len(found["changes"]), found["errors"]) == (1, [])


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="this Python reads the syntax")
def test_newer_syntax_names_the_python_that_reads_it(root):
    write(root, {"test_m.py": "type Pair = tuple[int, int]\n"})
    assert "Python 3.12 or later" in findings(root)["errors"][0]["message"]


def test_code_that_parses_and_does_not_compile_is_left(root):
    write(root, {"test_m.py": SAFE + b"return\n"})
    [warning] = invoke(root, "apply").stderr.splitlines()
    assert warning.startswith("warning: test_m.py:9: syntax error")
    assert read(root) == {"test_m.py": SAFE + b"return\n"}


def test_errors_are_in_the_json(root):
    write(root, {"test_bad.py": "x = 1\ndef (:\n"})
    done = run(root, "check", "--format", "json")
    assert json.loads(done.stdout)["errors"] == [
        {"path": "test_bad.py", "line": 2, "message": "syntax error: invalid syntax"}
    ]
    assert done.returncode == 0


def test_an_unreadable_file_that_was_named_stops_the_run(root):
    write(root, {"test_bad.py": "def (:\n", "test_good.py": SAFE})
    done = run(root, "apply", "test_good.py", "test_bad.py", text=True)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("error: test_bad.py:1: syntax error")
    assert read(root)["test_good.py"] == SAFE


def test_names_in_an_unreadable_file_count_as_referenced(root):
    write(root, {"test_bad.py": "print 'x'; FileTest().test_seek()\n", "test_good.py": SAFE})
    assert [item["reason"] for item in findings(root)["declined"]] == ["referenced"]


def test_empty_files_and_things_that_are_not_files(root):
    write(root, {"test_empty.py": b"", "test_bom.py": b"\xef\xbb\xbf", "test_dir.py/test_m.py": SAFE})
    os.mkfifo(root / "test_pipe.py")
    done = run(root, "apply")
    assert (done.returncode, done.stderr) == (0, b"")
    assert (root / "test_dir.py/test_m.py").read_bytes() == SAFE_AFTER
    assert run(root, "check", "test_pipe.py").returncode == 2


def test_links_are_not_followed(root):
    outside = root.parent / "outside"
    write(outside, {"test_far.py": SAFE})
    write(root, {"test_near.py": SAFE})
    links = {"test_file.py": outside / "test_far.py", "tests": outside, "loop": root}
    links |= {"test_twin.py": "test_near.py", "test_broken.py": "nowhere", "test_self.py": "test_self.py"}
    for name, target in links.items():
        (root / name).symlink_to(target)
    done = run(root, "apply")
    assert (done.returncode, done.stderr) == (0, b"")
    assert read(outside) == {"test_far.py": SAFE}
    assert (root / "test_near.py").read_bytes() == SAFE_AFTER
    assert all((root / name).is_symlink() for name in links)


@pytest.mark.parametrize("paths", [["test_link.py"], [".", "test_link.py"], [".", "tests"]])
def test_a_named_link_that_leaves_the_root_is_refused(root, paths):
    outside = root.parent / "outside"
    write(outside, {"test_far.py": SAFE})
    (root / "test_link.py").symlink_to(outside / "test_far.py")
    (root / "tests").symlink_to(outside)
    done = run(root, "apply", *paths, text=True)
    assert done.returncode == 2 and "outside the root" in done.stderr
    assert read(outside) == {"test_far.py": SAFE}


def test_a_project_may_be_reached_through_a_link(root):
    write(root, {"test_m.py": SAFE})
    (root.parent / "shortcut").symlink_to(root)
    invoke(root.parent, "apply", "shortcut")
    assert read(root) == {"test_m.py": SAFE_AFTER}


def test_nothing_of_the_users_is_run(root):
    trace = b"open(__file__ + '.ran', 'w')\n"
    write(root, {"conftest.py": trace, "test_m.py": SAFE + trace})
    assert run(root, "apply").returncode == 0
    assert sorted(os.listdir(root)) == ["conftest.py", "pyproject.toml", "test_m.py"]
