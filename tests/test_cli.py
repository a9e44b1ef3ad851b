"""The commands, their streams and their exit status."""

import re
import shlex
from unittest.mock import ANY

import pytest

from codemods.plan.stage import ENGINE_REASONS
from codemods.transforms.catalog import TRANSFORMS
from codemods.user_rules.pattern_rules import REASONS as PATTERN_REASONS
from tests.support import REPOSITORY, findings, invoke, read, run, write
from tests.support.cases import all_cases
from tests.support.samples import (
    DECLINED,
    DRAWN,
    DRAWN_AFTER,
    SAFE,
    SAFE_AFTER,
    UNSAFE,
    UNSAFE_AFTER,
    apply_both_ways,
    git,
    paths_to_change,
    rewritten,
)

FILES = {
    "tests/test_declined.py": DECLINED,
    "tests/test_drawn.py": DRAWN,
    "tests/test_safe.py": SAFE,
    "tests/test_unsafe.py": UNSAFE,
}
FILES_AFTER = FILES | {"tests/test_drawn.py": DRAWN_AFTER, "tests/test_safe.py": SAFE_AFTER}


@pytest.fixture
def suite(root):
    write(root, FILES)
    return root


def ids(root, *args):
    return [change["id"] for change in findings(root, *args)["changes"]]


def test_list_gives_the_order_of_a_run(root):
    names = [line.split()[0] for line in invoke(root, "list").stdout.splitlines()]
    assert names == [transform.name for transform in TRANSFORMS]
    assert names[:2] == ["explicit-skips", "hypothesis-assume"]


@pytest.mark.parametrize("transform", TRANSFORMS, ids=lambda transform: transform.name)
def test_explain_shows_examples_and_reasons(root, transform):
    done = invoke(root, "explain", transform.name)
    assert (done.exit_code, done.stderr) == (0, "")
    examples = [case for case in all_cases() if case.transform == transform.name and case.example]
    assert 0 < done.stdout.count("Example: ") == len(examples) <= done.stdout.count("\n@@ ")
    for code in transform.reasons:
        assert f"  {code}: " in done.stdout


def test_check_lists_changes_and_writes_nothing(suite):
    done = invoke(suite, "check")
    assert (done.exit_code, done.stderr, read(suite)) == (1, "", FILES)
    listed = re.findall(r"^(\S+):(\d+): ([\w-]+): .* \[(\w+)\]$", done.stdout, re.MULTILINE)
    assert listed == [
        (change["path"], str(change["line"]), change["transform"], change["id"])
        for change in findings(suite)["changes"]
    ]
    assert "explicit-skips: 1 to change, 1 need --unsafe, 1 declined" in done.stdout
    assert "Found 2 changes in 2 files." in done.stdout
    assert "after-check" not in done.stdout


def test_check_lists_declines_and_notes_on_request(suite):
    listing = invoke(suite, "check", "--declined", "--unsafe").stdout
    assert "tests/test_declined.py:8: explicit-skips: declined (after-check): " in listing
    assert "    unsafe: It overrides nothing" in listing


def test_json(suite):
    found = findings(suite, "-t", "explicit-skips", "--unsafe")
    common = {"id": ANY, "transform": "explicit-skips", "title": ANY, "renamed": {}, "revived": [], "names": []}

    def change(kind, safety, note, path, line):
        return common | {
            "kind": kind,
            "safety": safety,
            "note": note,
            "path": path,
            "line": line,
            "files": [path],
        }

    assert found == {
        "version": 1,
        "changes": [
            change("guard", "safe", None, "tests/test_safe.py", 7),
            change("empty-test", "unsafe", ANY, "tests/test_unsafe.py", ANY),
        ],
        "declined": [
            {
                "transform": "explicit-skips",
                "path": "tests/test_declined.py",
                "line": 8,
                "reason": "after-check",
                "suspect": False,
                "message": ANY,
            }
        ],
        "errors": [],
    }
    assert found["changes"][1]["note"]


@pytest.mark.parametrize(
    ("content", "args", "status"),
    [
        (SAFE, "check", 1),
        (SAFE, "check --format json", 1),
        (SAFE, "diff", 0),
        (SAFE, "apply", 0),
        (SAFE_AFTER, "check", 0),
        (SAFE_AFTER, "diff", 0),
        (SAFE_AFTER, "apply", 0),
        (DECLINED, "check --declined", 0),
        (UNSAFE, "check", 0),
        (UNSAFE, "check --unsafe", 1),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_exit_status(root, content, args, status):
    write(root, {"test_m.py": content})
    assert invoke(root, *args.split()).exit_code == status


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("explain explicit-skip", "Did you mean 'explicit-skips'?"),
        ("apply -t zzz", "Choose from: explicit-skips"),
        ("apply --only 0000000000", "no change with the id '0000000000'"),
        ("apply missing", "missing: No such file"),
        ("apply pyproject.toml", "not a Python file"),
        ("apply . ..", "outside the root"),
        ("check --format yaml", "yaml"),
        ("apply --frobnicate", "--frobnicate"),
    ],
)
def test_wrong_usage_is_status_2(suite, args, message):
    done = run(suite, *args.split(), text=True)
    assert (done.returncode, done.stdout, read(suite)) == (2, "", FILES)
    assert message in done.stderr and "Traceback" not in done.stderr


def test_explain_knows_every_reason_in_the_source(root):
    source = "".join(path.read_text(encoding="utf-8") for path in (REPOSITORY / "codemods").rglob("*.py"))
    given = set(re.findall(r'Decline\(\s*"([a-z-]+)"', source))
    explained = {*ENGINE_REASONS, *PATTERN_REASONS, *(reason for item in TRANSFORMS for reason in item.reasons)}
    assert given and given <= explained
    assert "not test code" in invoke(root, "explain", "library-code").stdout


def test_piped_diff_is_only_a_patch(root):
    write(root, {"test_m.py": SAFE, "test_bad.py": "def (:\n"})
    done = run(root, "diff")
    assert done.stdout == (
        b"--- a/test_m.py\n"
        b"+++ b/test_m.py\n"
        b"@@ -4,5 +4,5 @@\n"
        b" class FileTest(unittest.TestCase):\n"
        b"     def test_seek(self):\n"
        b"         if self.is_pipe:\n"
        b"-            return  # cannot seek\n"
        b'+            self.skipTest("cannot seek")\n'
        b"         self.assertEqual(self.tell(), 0)\n"
    )
    assert b"warning: test_bad.py" in done.stderr and b"Would make 1 change in 1 file." in done.stderr
    assert b"\x1b" not in done.stderr


def test_a_second_apply_does_nothing(suite):
    assert apply_both_ways(suite) == FILES_AFTER
    assert invoke(suite, "diff").stdout == ""
    assert "Nothing to change." in invoke(suite, "apply").stdout
    assert read(suite) == FILES_AFTER


@pytest.mark.parametrize("below", ["", "packages/my lib"], ids=["top-level", "below-top-level"])
def test_diff_equals_apply_in_a_repository(tmp_path, below):
    git(tmp_path, "init")
    write(tmp_path / below, FILES | {"pyproject.toml": "[tool.codemods]\n"})
    assert apply_both_ways(tmp_path / below) == FILES_AFTER


def test_unsafe_changes_need_the_flag(suite):
    assert "unsafe: It overrides nothing" in invoke(suite, "diff", "--unsafe").stderr
    assert apply_both_ways(suite, "--unsafe") == FILES_AFTER | {"tests/test_unsafe.py": UNSAFE_AFTER}


def test_transforms_are_chosen_with_t_and_run_in_their_own_order(suite):
    assert ids(suite, "-t", "hypothesis-assume", "-t", "explicit-skips") == ids(suite)
    assert apply_both_ways(suite, "-t", "hypothesis-assume") == FILES | {"tests/test_drawn.py": DRAWN_AFTER}


def test_only_picks_one_change(suite):
    assert apply_both_ways(suite, "--only", ids(suite)[0]) == FILES | {"tests/test_safe.py": SAFE_AFTER}


def test_only_does_not_stand_in_for_unsafe(suite):
    [unsafe] = ids(suite, "--unsafe", "tests/test_unsafe.py")
    assert "1 need --unsafe" in invoke(suite, "apply", "--only", unsafe).stdout
    assert read(suite) == FILES


@pytest.mark.parametrize("index", [0, 1])
def test_only_tells_identical_sites_apart(root, index):
    guard, skip = (b"".join(data.splitlines(True)[5:7]) for data in (SAFE, SAFE_AFTER))
    write(root, {"test_m.py": SAFE.replace(guard, guard * 2)})
    after = apply_both_ways(root, "--only", ids(root)[index])
    assert after["test_m.py"] == SAFE.replace(guard, guard + skip if index else skip + guard)


def test_an_id_survives_edits_elsewhere(root):
    write(root, {"test_m.py": SAFE})
    [before] = ids(root)
    other = b"    def test_tell(self):\n        if self.is_pipe:\n            return\n        assert self\n\n"
    write(root, {"test_m.py": b"# new\n" + SAFE.replace(b"    def", other + b"    def"), "test_a.py": SAFE})
    after = ids(root)
    assert len(set(after)) == 3 and after[-1] == before
    assert ids(root.parent, str(root)) == after


def test_the_suggested_command_keeps_the_selection(root):
    write(root, {"my tests/test_a.py": SAFE, "test_b.py": SAFE})
    summary = invoke(root, "diff", "my tests", "-t", "explicit-skips").stderr
    invoke(root, *shlex.split(re.search("Make them: codemods (.*)", summary)[1]))
    assert read(root) == {"my tests/test_a.py": SAFE_AFTER, "test_b.py": SAFE}


def test_paths_narrow_what_is_rewritten(root):
    write(root, {"a/test_1.py": SAFE, "ab/test_2.py": SAFE, "b/test_3.py": SAFE, "b/test_4.py": SAFE})
    assert paths_to_change(root, "a", "b/test_4.py") == ["a/test_1.py", "b/test_4.py"]
    assert paths_to_change(root / "ab") == ["ab/test_2.py"]


def test_the_whole_root_stays_in_view(root):
    override = "from test_base import FileTest\nclass PipeTest(FileTest):\n    def test_seek(self): pass\n"
    write(root, {"test_base.py": SAFE, "test_pipe.py": override})
    [change] = findings(root, "test_pipe.py")["changes"]
    assert (change["kind"], change["safety"]) == ("empty-override", "safe")


@pytest.mark.parametrize("where", ["class", "def", "if", "return"])
@pytest.mark.parametrize("above", [False, True], ids=["beside", "above"])
@pytest.mark.parametrize(
    ("comment", "exempts"),
    [
        ("# codemods: ignore", True),
        ("# codemods: ignore[explicit-skips]", True),
        ("# codemods:ignore[parametrize, explicit-skips] slow", True),
        ("# codemods: ignore[hypothesis-assume]", False),
        ("# codemods: ignored", False),
    ],
)
def test_suppression_comments(root, where, above, comment, exempts):
    marked = rf"\1{comment}\n\1\2" if above else rf"\1\2  {comment}"
    write(root, {"test_m.py": re.sub(rf"(?m)^( *)({where} .*)", marked, SAFE.decode())})
    assert paths_to_change(root) == ([] if exempts else ["test_m.py"])


@pytest.mark.parametrize("line", [b"def test_divide(self, n):", b"if n == 0:", b'self.skipTest("no zero")'])
def test_suppression_of_assume(root, line):
    marked = DRAWN.replace(line, line + b"  # codemods: ignore[hypothesis-assume]")
    assert rewritten(root, marked) == marked


def test_suppression_reaches_no_neighbour_and_no_string(root):
    exempt = b"    def test_a(self):  # codemods: ignore\n        return\n        self.fail()\n\n"

    def dressed(data):
        data = data.replace(b"(self):", b'(self, s="# codemods: ignore"):')
        return data.replace(b"    def", exempt + b"    def")

    assert rewritten(root, dressed(SAFE)) == dressed(SAFE_AFTER)


def test_a_suite_whose_files_have_their_own_pattern_is_found(root):
    text = "import unittest\n\n\nclass T(unittest.TestCase):\n    def test_a(self):\n        f() == 2\n"
    write(root, {"shop/testing/contract.py": text})
    assert "No tests were found." in invoke(root, "check").stdout
    write(root, {"tests/cart_tests.py": text})
    assert [change["path"] for change in findings(root, "--unsafe")["changes"]] == ["tests/cart_tests.py"]
    assert "No tests were found." not in invoke(root, "check").stdout


def test_an_excluded_file_that_cannot_be_parsed_may_be_named(root):
    write(
        root, {"old.py": "print 'a'\n", "test_m.py": SAFE, "pyproject.toml": "[tool.codemods]\nexclude = ['old.py']\n"}
    )
    done = invoke(root, "apply", "old.py", "test_m.py")
    assert (done.exit_code, read(root)["test_m.py"]) == (0, SAFE_AFTER)
    assert "old.py" not in done.stdout + done.stderr


def test_a_copy_in_a_file_that_was_not_named_is_declined_for_that(root):
    text = "class TestCart:\n    size = {}\n\n    def test_a(self):\n" + "        assert str(self.size)\n" * 20
    write(root, {"test_a.py": text.format(1), "test_b.py": text.format(2)})
    assert [item["reason"] for item in findings(root, "test_a.py")["declined"]] == ["outside-paths"]
