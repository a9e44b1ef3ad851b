"""`codemods merge` merges the classes that the user names, and `--rename` changes the names that a merge invents."""

import shlex

import pytest

from codemods.model import CodemodsError
from tests.support import findings, invoke, read, write

CODEC = """

class Test{name}Codec:
    def test_round_trip(self):
        packed = "plain".encode("{encoding}")
        assert packed.decode("{encoding}") == "plain"

    def test_{name}_only(self):
        assert "{name}"
"""
SUITE = {
    "pyproject.toml": "[tool.codemods]\nmin-lines = 3\n",
    "test_my codecs.py": "TAKEN = 1\n"
    + CODEC.format(name="Narrow", encoding="utf-8")
    + CODEC.format(name="Wide", encoding="utf-16")
    + CODEC.format(name="Widest", encoding="utf-32")
    + "\n\nclass TestOther:\n    def test_other(self):\n        assert TAKEN\n",
}
NARROW, WIDE, OTHER = (f"test_my codecs.py::Test{name}" for name in ("NarrowCodec", "WideCodec", "Other"))


def test_it_merges_only_the_named_classes_and_says_what_it_left(root):
    write(root, SUITE)
    output = invoke(root, "merge", NARROW, WIDE, "--into", "CodecChecks").stdout
    assert "moved test_round_trip" in output
    assert "test_Narrow_only: It is only in TestNarrowCodec." in output
    merged = read(root)
    text = merged["test_my codecs.py"].decode()
    assert 'class TestWideCodec(CodecChecks):\n    encoding = "utf-16"\n' in text
    assert "class TestWidestCodec:\n    def test_round_trip" in text
    for again in (["--into", "CodecChecks"], []):
        assert "merged already" in invoke(root, "merge", NARROW, WIDE, *again).stdout
    assert read(root) == merged


def test_a_preview_writes_nothing(root):
    write(root, SUITE)
    before = read(root)
    assert "+class CodecRoundTripTestsMixin:" in invoke(root, "merge", NARROW, WIDE, "--diff").stdout
    assert read(root) == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([NARROW, f"{WIDE}s"], "defines no class 'TestWideCodecs'"),
        ([NARROW, "test_absent.py::TestWide"], "test_absent.py"),
        ([NARROW, "TestWideCodec"], "FILE::Class"),
        ([NARROW, NARROW], "two different classes"),
        ([NARROW, OTHER], "share nothing that can move"),
        ([NARROW, WIDE, "--into", "TAKEN"], "is in use"),
        ([NARROW, WIDE, "--into", "TestShared"], "would collect"),
        ([NARROW, WIDE, "--into", "two words"], "not a valid name"),
    ],
)
def test_bad_input_is_an_error_that_names_the_cause(root, arguments, cause):
    write(root, SUITE)
    before = read(root)
    with pytest.raises(CodemodsError, match=cause):
        invoke(root, "merge", *arguments)
    assert read(root) == before


def test_a_declined_family_is_reported_once_with_a_command_that_works(root):
    write(root, SUITE)
    [declined] = findings(root, "-t", "merge-classes")["declined"]
    assert "would save 3 lines" in declined["message"]
    invoke(root, *shlex.split(declined["message"].partition("To do it anyway: codemods ")[2]))
    assert read(root)["test_my codecs.py"].count(b"def test_round_trip") == 1


def test_the_names_of_a_family_can_be_changed_and_are_checked(root):
    write(root, SUITE | {"pyproject.toml": "[tool.codemods]\nmin-lines = 1\n"})
    [change] = findings(root, "-t", "merge-classes")["changes"]
    assert change["names"] == ["CodecRoundTripTestsMixin", "encoding"]
    rename = ["apply", "-t", "merge-classes", "--rename"]
    for bad in ("encoding=test_name", "encoding=pytestmark", "CodecRoundTripTestsMixin=TAKEN"):
        with pytest.raises(CodemodsError, match=bad.partition("=")[2]):
            invoke(root, *rename, f"{change['id']}:{bad}")
    invoke(
        root, *rename, f"{change['id']}:encoding=codec", "--rename", f"{change['id']}:CodecRoundTripTestsMixin=Checks"
    )
    assert b'class TestWideCodec(Checks):\n    codec = "utf-16"\n' in read(root)["test_my codecs.py"]


BOX = """

class Test{name}Box:
    def test_empty(self):
        box = {name}Box()
        assert not box
        assert len(box) == 0

    def test_full(self):
        box = {name}Box()
        box.extend(range(3))
        assert len(box) == 3
        assert box[0] == 0
        assert box[-1] == 2
        assert 1 in box
        {line}
"""
LONG = repr("-" * 60)
MOVES, RETURNS = "The data of tests moves away", "only returns data"


@pytest.mark.parametrize(
    ("lines", "rename", "doubts"),
    [
        ([f"print(sep={LONG})", "print(sep='=')"], "sep=make_sep", [MOVES]),
        (["print(end=[[1]] and '')", "print(end=[{2}] and '')"], "get_end=ending", [MOVES, RETURNS]),
        (["assert [box] == [[0, 1, 2]]", "assert [box] == [[*(0, 1), 2]]"], "expected_full=get_rows", [MOVES]),
    ],
    ids=["long-text", "getter", "expected"],
)
def test_a_new_name_for_a_value_leaves_the_doubts_as_they_are(root, lines, rename, doubts):
    classes = [BOX.format(name=name, line=line) for name, line in zip(["Red", "Blue"], lines, strict=True)]
    write(root, {"pyproject.toml": "[tool.codemods]\nmin-lines = 1\n"})
    write(root, {"test_m.py": "class RedBox(list): ...\nclass BlueBox(list): ...\n" + "".join(classes)})
    [change] = findings(root, "-t", "merge-classes", "--unsafe")["changes"]
    output = invoke(root, "apply", "-t", "merge-classes", "--unsafe", f"--rename={change['id']}:{rename}").stdout
    for note in (change["note"] or "", " ".join(output.split())):
        assert [doubt for doubt in (MOVES, RETURNS) if doubt in note] == doubts
