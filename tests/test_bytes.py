"""Any file that Python accepts is rewritten with no byte changed outside the edit."""

import ast
import codecs
import os
import stat
import sys
import unicodedata

import pytest

from tests.support import invoke, write
from tests.support.samples import DRAWN, DRAWN_AFTER, SAFE, SAFE_AFTER, apply_both_ways, rewritten

# A new import, a decorator, a removed guard and a body that moves out.
MANY = b'''\
"""Streams."""

import os

HAVE_ZLIB = False


def test_deflate():
    if not HAVE_ZLIB:
        return
    assert os.sep


def test_inflate(stream):
    if stream.seekable:
        assert stream.read() == """a
\t b"""
'''
MANY_AFTER = b'''\
"""Streams."""

import os

import pytest

HAVE_ZLIB = False


@pytest.mark.skipif(not HAVE_ZLIB, reason="requires zlib")
def test_deflate():
    assert os.sep


def test_inflate(stream):
    if not stream.seekable:
        pytest.skip("runs only when stream.seekable is true")

    assert stream.read() == """a
\t b"""
'''
SAMPLES = {"in-place": (SAFE, SAFE_AFTER), "assume": (DRAWN, DRAWN_AFTER), "many": (MANY, MANY_AFTER)}
DISGUISES = {
    "plain": lambda data: data,
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "lone-cr": lambda data: data.replace(b"\n", b"\r"),
    "bom": lambda data: codecs.BOM_UTF8 + data,
    "bom-crlf-accents": lambda data: codecs.BOM_UTF8 + ("# é 😀\n".encode() + data).replace(b"\n", b"\r\n"),
    "latin-1": lambda data: b"# -*- coding: latin-1 -*-\n# caf\xe9 \x85\xa0\n" + data,
    "coding-on-line-2": lambda data: b"#!/usr/bin/env python\n# coding=cp1252\n# \x80\n" + data,
    "cp932": lambda data: "# coding: cp932\n# 表示ソ\n".encode("cp932") + data,
    # Decoded and encoded again, these come back as other bytes.
    "cp932-no-round-trip": lambda data: b"# coding: cp932\n# \x87\x90 \xed\x40\n" + data + b"# \xfa\x4a\n",
    "tabs": lambda data: data.replace(b"    ", b"\t"),
    "two-spaces": lambda data: data.replace(b"    ", b"  "),
    "form-feed-line": lambda data: data.replace(b"\n\n\nclass", b"\n\n\f\nclass").replace(
        b"\n\n\ndef test_inflate", b"\n\n\f\ndef test_inflate"
    ),
    "form-feed-in-indent": lambda data: data.replace(b"\n    def", b"\n\f    def"),
    "other-line-separators": lambda data: "# a\u2028b\x0bc\x1cd\x85e\n".encode() + data,
    "no-final-newline": lambda data: data.rstrip(b"\n"),
    "trailing-blanks": lambda data: data + b"x = 1  \t\n\n\n   ",
}


@pytest.mark.parametrize("disguise", DISGUISES)
@pytest.mark.parametrize("sample", SAMPLES)
def test_the_rewrite_is_the_same_in_any_form(root, sample, disguise):
    before, after = map(DISGUISES[disguise], SAMPLES[sample])
    assert rewritten(root, before) == after


def test_new_lines_end_as_their_neighbours_do(root):
    def mixed(data):
        head, mark, tail = data.partition(b"HAVE_ZLIB = False\n")
        return head + mark + tail.replace(b"\n", b"\r\n")

    assert rewritten(root, mixed(MANY)) == mixed(MANY_AFTER)


@pytest.mark.parametrize(
    ("encoding", "word"),
    [("utf-8", "é😀".encode()), ("latin-1", b"\xe9"), ("cp932", b"\x95\x5c"), ("cp932", b"\x87\x90")],
)
def test_wide_characters_before_the_edit_on_its_line(root, encoding, word):
    head = b"# coding: %s\nimport pytest\n\n\ndef test_a(x):\n" % encoding.encode()
    head += b'    if x == "%s": y = "%s"; ' % (word, word)
    before, after = (head + exit + b"\n    assert x\n" for exit in (b"return", b'pytest.skip("no x")'))
    assert rewritten(root, before.replace(b"return", b"return  # no x")) == after


@pytest.mark.parametrize(("encoding", "words"), [("latin-1", "pas là"), ("cp932", "表示できない")])
def test_a_reason_is_written_in_the_encoding_of_its_file(root, encoding, words):
    def translated(data):
        return f"# coding: {encoding}\n{data.decode().replace('cannot seek', words)}".encode(encoding)

    assert rewritten(root, translated(SAFE)) == translated(SAFE_AFTER)


BASE = b"""\
import unittest


class FileTest(unittest.TestCase):
    def test_seek(self):
        self.assertTrue(self)


class PipeTest(FileTest):
"""
SKIP = b'    @unittest.skip("disabled, no reason given")\n'


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"    def test_seek(self): pass\n", SKIP + b"    def test_seek(self): pass\n"),
        (b"    def test_seek(self): ...", SKIP + b"    def test_seek(self): ..."),
        (b"    def test_seek(self): return\n", SKIP + b"    def test_seek(self): pass\n"),
        (b"    def test_seek(self): pass;\n", SKIP + b"    def test_seek(self): pass;\n"),
        (b"    def test_seek(self):\n        return", SKIP + b"    def test_seek(self):\n        pass"),
        (
            b"    def test_seek(self): return; self.fail()\n",
            b'    @unittest.skip("disabled, no reason given")\n    def test_seek(self): self.fail()\n',
        ),
        (
            b"    def test_seek(self):\n        if self.a: return  # no\n        a = 1; self.assertTrue(a)\n",
            b'    def test_seek(self):\n        if self.a:\n            self.skipTest("no")\n'
            b"        a = 1; self.assertTrue(a)\n",
        ),
        (
            b"    def test_seek(self):\n        if self.a \\\n          :\n            return  # no\n"
            b"        self.assertTrue(1)\n",
            b'    def test_seek(self):\n        if self.a \\\n          :\n            self.skipTest("no")\n'
            b"        self.assertTrue(1)\n",
        ),
    ],
    ids=["pass", "dots", "return", "semicolon", "last-line", "dead-code", "one-line-if", "backslash"],
)
def test_one_line_definitions_and_semicolons(root, before, after):
    assert rewritten(root, BASE + before) == BASE + after


@pytest.mark.parametrize(
    "path", ["my tests/test_a b.py", "données/test_été.py", "[red]x/test_[b].py", 'a"b\\c/test_\t.py']
)
def test_odd_paths(root, path):
    write(root, {path: SAFE})
    assert list(apply_both_ways(root).values()) == [SAFE_AFTER]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_path_that_is_not_text(root):
    write(root, {os.fsdecode(b"test_\xff.py"): SAFE})
    assert list(apply_both_ways(root).values()) == [SAFE_AFTER]


@pytest.mark.parametrize("mode", [0o755, 0o600, 0o664, 0o444], ids=oct)
def test_file_modes_stay(root, mode):
    write(root, {"test_m.py": SAFE})
    (root / "test_m.py").chmod(mode)
    invoke(root, "apply")
    assert (root / "test_m.py").read_bytes() == SAFE_AFTER
    assert stat.S_IMODE((root / "test_m.py").stat().st_mode) == mode


WORDS = {
    'say "no"': b"'say \"no\"'",
    "it's \"odd\" isn't it": b'"it\'s \\"odd\\" isn\'t it"',
    'no """ here': b'\'no """ here\'',
    "no {name} or {0} or %s {": b'"no {name} or {0} or %s {"',
    "not in C:\\new\\x\\N{dir}\\": b'"not in C:\\\\new\\\\x\\\\N{dir}\\\\"',
    "[bold red]no[/] [/x] :smile:": b'"[bold red]no[/] [/x] :smile:"',
    "no \x1b[31mred\x07": b'"no \\x1b[31mred\\x07"',
    "no \u202eback": b'"no \\u202eback"',
}


@pytest.mark.parametrize("words", WORDS, ids=ascii)
def test_a_comment_that_becomes_a_reason_stays_text(root, words):
    after = rewritten(root, SAFE.replace(b"cannot seek", words.encode()))
    assert after == SAFE_AFTER.replace(b'"cannot seek"', WORDS[words])
    assert ast.literal_eval(WORDS[words].decode()) == words


@pytest.mark.parametrize(
    "message",
    ["two\nlines", "a\rimport os", "red\x1b[0m", "nul\0", "{a} 'b' \\", "coding: utf-16", "noqa", "\ud800"],
    ids=ascii,
)
def test_a_message_that_becomes_a_comment_stays_a_comment(root, message):
    after = rewritten(root, DRAWN.replace(b'"no zero"', ascii(message).encode()))
    head, tail = DRAWN_AFTER.split(b"no zero")
    assert after.startswith(head) and after.endswith(tail)
    comment = after[len(head) : -len(tail)].decode()
    assert comment and not any(unicodedata.category(character) == "Cc" for character in comment)


def test_a_comment_inside_the_condition_of_a_one_line_if_stays(root):
    before = b"def test_a(a, b):\n    if (a and  # first\n        not b): assert a\n"
    after = rewritten(root, before, "--unsafe")
    assert b"# first" in after and b"pytest.skip(" in after
