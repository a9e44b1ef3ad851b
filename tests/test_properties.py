"""Seeded properties of the edit layer. `CODEMODS_TEST_SEEDS=500` searches further."""

import os
import re
from random import Random

import pytest

from codemods.edits.layout import Layout
from codemods.edits.patch import unified
from codemods.edits.render import by_file, render, spans_of
from codemods.plan.opening import open_project
from codemods.plan.planner import find_transform
from codemods.plan.stage import Stage
from codemods.workspace.snapshot import FileEdit, Workspace
from codemods.workspace.source import SourceFile, Span
from tests.support import generate, invoke, read, write
from tests.support.samples import apply_both_ways, git

pytestmark = pytest.mark.parametrize("seed", range(int(os.environ.get("CODEMODS_TEST_SEEDS", "12"))))
TRANSFORMS = ["explicit-skips", "hypothesis-assume"]


def below_imports(data):
    return data[data.index(b"HAVE_IT = False") :]


def spliced(source, spans):
    """The simple way, which is right for the encodings that are generated."""
    text = source.text
    for span in sorted(spans, key=lambda span: (span.start, span.end))[::-1]:
        text = text[: span.start] + span.text + text[span.end :]
    return text.encode(source.encoding)


def test_any_subset_of_a_stage_compiles_and_keeps_the_other_bytes(root, seed):
    random, layout = Random(seed), Layout()
    files = generate.suite(random)
    write(root, files)
    project = open_project(Workspace([root]))
    stages = [Stage(project, find_transform(name), layout) for name in TRANSFORMS]
    assert not project.files.problems and any(stage.changes for stage in stages)
    for stage in stages:
        changes = stage.independent(stage.changes)
        assert stage.problems == []
        for share in (1, 0.7, 0.5, 0.3):
            drafts = [stage.draft(change) for change in changes if random.random() < share]
            rendered = render(project, drafts, layout)
            assert rendered.keys() == by_file(drafts).keys()
            for path, edits in by_file(drafts).items():
                before, after = files[path], rendered[path].data
                compile(after, path, "exec")
                expected = spliced(edits[0].source, spans_of(edits, layout))
                assert below_imports(after) == below_imports(expected)
                assert after.startswith(re.split(rb"import|from", before)[0])


def test_diff_equals_apply_and_nothing_is_left(root, seed):
    files = generate.suite(Random(f"apply {seed}"))
    write(root, files)
    selection = ["--unsafe", *(word for name in TRANSFORMS for word in ("-t", name))]
    after = apply_both_ways(root, *selection)
    assert after != files
    assert invoke(root, "check", *selection).exit_code == 0
    for path, data in after.items():
        assert set(re.findall(rb"\r\n|\r|\n", data)) <= set(re.findall(rb"\r\n|\r|\n", files[path]))


def test_a_patch_turns_any_bytes_into_any_others(root, seed):
    random = Random(seed)
    pieces = [b"a\n", b"b\n", b"\n", b"\r\n", b"\r", b"-- a\n", b"++ b\n", b"\\ No\n", b"\xff", b"def f():\n"]
    edits = []
    for number in range(20):
        old = random.choices(pieces, k=random.randrange(30))
        new = [random.choice(pieces) if random.random() < 0.2 else piece for piece in old]
        new.insert(random.randint(0, len(new)), random.choice(pieces))
        edits.append(FileEdit(f"{number} é.py", b"".join(old) if number else None, b"".join(new)))
    edits = [edit for edit in edits if edit.before != edit.after]
    write(root, {edit.path: edit.before for edit in edits if edit.before is not None})
    git(root, "apply", "--whitespace=nowarn", input=b"".join(map(unified, edits)))
    assert read(root) == {edit.path: edit.after for edit in edits}


@pytest.mark.parametrize(
    ("encoding", "alphabet"),
    [
        ("utf-8", [b"\xc3\xa9", b"\xf0\x9f\x98\x80", b"\xe2\x80\xa8", b"\xff"]),
        ("cp932", [b"\x87\x90", b"\xed\x40", b"\x95\x5c", b"\xb1"]),
    ],
)
def test_a_splice_copies_every_other_byte(seed, encoding, alphabet):
    random, head = Random(seed), b"# coding: %s\n" % encoding.encode()
    characters = random.choices([*alphabet, b"a", b"\n", b"\r", b"\f"], k=40)
    source = SourceFile("m.py", head + b"".join(characters))
    for _ in range(50):
        start, end = sorted(random.choices(range(41), k=2))
        after = source.splice([Span(len(head) + start, len(head) + end, "new")])
        assert after.data == b"".join([head, *characters[:start], b"new", *characters[end:]])
