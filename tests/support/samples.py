"""Small test modules with a known fate, and the steps that many tests take with them."""

import subprocess

from tests.support import findings, invoke, read, write

SAFE = b"""\
import unittest


class FileTest(unittest.TestCase):
    def test_seek(self):
        if self.is_pipe:
            return  # cannot seek
        self.assertEqual(self.tell(), 0)
"""
SAFE_AFTER = SAFE.replace(b"return  # cannot seek", b'self.skipTest("cannot seek")')

UNSAFE = b"""\
import unittest


class PlanTest(unittest.TestCase):
    def test_later(self):
        pass
"""
UNSAFE_AFTER = UNSAFE.replace(b"    def test", b'    @unittest.skip("empty test, no reason given")\n    def test')

DECLINED = b"""\
import unittest


class SizeTest(unittest.TestCase):
    def test_size(self):
        self.assertTrue(self.size)
        if self.is_pipe:
            return
        self.assertEqual(self.size, 1)
"""

DRAWN = b"""\
import unittest

from hypothesis import given, strategies


class DivideTest(unittest.TestCase):
    @given(strategies.integers())
    def test_divide(self, n):
        if n == 0:
            self.skipTest("no zero")
        self.assertEqual(n // n, 1)
"""
DRAWN_AFTER = DRAWN.replace(b"import given", b"import assume, given").replace(
    b'if n == 0:\n            self.skipTest("no zero")', b"# no zero\n        assume(n != 0)"
)


def git(folder, *args, **options):
    done = subprocess.run(["git", *args], cwd=folder, capture_output=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def paths_to_change(root, *args):
    return [change["path"] for change in findings(root, *args)["changes"]]


def apply_both_ways(root, *args):
    """Apply, and see that `diff | git apply` gives the same bytes. Return the files."""
    before, patch = read(root), invoke(root, "diff", *args)
    assert (patch.exit_code, read(root)) == (0, before)
    if patch.stdout_bytes:
        git(root, "apply", "--whitespace=nowarn", input=patch.stdout_bytes)
    patched = read(root)
    write(root, before)
    applied = invoke(root, "apply", *args)
    assert (applied.exit_code, applied.stderr) == (0, ""), applied.stderr
    assert read(root) == patched
    return patched


def rewritten(root, content, *args):
    """What becomes of a project's one test module."""
    write(root, {"test_m.py": content})
    return apply_both_ways(root, *args)["test_m.py"]
