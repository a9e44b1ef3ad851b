"""`codemods review`, on a pseudo-terminal and through a pipe."""

import itertools
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from codemods.model import CodemodsError
from codemods.transforms.explicit_skips import explicit_skips
from tests.support import FIXTURES, findings, invoke, read, review_picture, run, write
from tests.support.review import answer
from tests.support.samples import DRAWN, DRAWN_AFTER, SAFE, SAFE_AFTER, UNSAFE, UNSAFE_AFTER
from tests.support.terminal import Terminal

COLOUR = re.compile(r"\x1b\[(\d+;)*[349]\d(;\d+)*m")
BEFORE = {"test_a.py": SAFE, "test_b.py": SAFE, "test_c.py": SAFE, "test_d.py": DRAWN}
AFTER = {"test_a.py": SAFE_AFTER, "test_b.py": SAFE_AFTER, "test_c.py": SAFE_AFTER, "test_d.py": DRAWN_AFTER}
TWO = "-t", "explicit-skips", "-t", "hypothesis-assume"
NEEDS_IMPORTS = """
    from unittest import SkipTest

    from hypothesis import given, strategies

    from shop import CLOSED


    def test_open():
        if CLOSED:
            return  # closed
        assert not CLOSED


    def test_stock(shop):
        if shop.is_empty:
            return  # empty
        assert shop.stock


    @given(strategies.integers())
    def test_divide(n):
        if n == 0:
            raise SkipTest("no zero")
        assert n // n == 1
"""


@pytest.fixture(autouse=True)
def temporary_folder(tmp_path, monkeypatch):
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


@pytest.fixture
def suite(root):
    write(root, BEFORE)
    return root


@pytest.fixture
def demo(tmp_path):
    return shutil.copytree(FIXTURES / "demo", tmp_path / "demo")


@pytest.fixture
def editor(tmp_path, monkeypatch):
    """Make a command that does one replacement each time it is run, and notes its arguments."""

    def make(*replacements, name="editor", status=0, also=""):
        script, log = tmp_path / name, tmp_path / "editor.log"
        script.with_suffix(".py").write_text(
            "import pathlib, sys\n"
            f"with open({str(log)!r}, 'a+') as log:\n"
            "    log.seek(0)\n"
            f"    old, new = {replacements!r}[len(log.readlines())]\n"
            "    print(*sys.argv[1:], file=log)\n"
            "for path in (pathlib.Path(word) for word in sys.argv[1:] if word[0] != '+'):\n"
            "    path.write_bytes(path.read_bytes().replace(old, new))\n"
            f"{also}\n"
            f"sys.exit({status})\n"
        )
        script.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$0.py" "$@"\n')
        script.chmod(0o755)
        monkeypatch.setenv("VISUAL", shlex.quote(str(script)))
        return shlex.quote(str(script))

    return make


def with_changed(letters):
    return {name: (AFTER if name[5] in letters else BEFORE)[name] for name in BEFORE}


def piped(root, keys, *args, status=0):
    result = answer(root, keys, *args)
    assert (result.exit_code, result.stderr) == (status, "")
    return result.stdout


def assert_restored(terminal):
    assert terminal.has_ended
    assert terminal.settings() == terminal.settings_before
    assert re.findall(r"\x1b\[\?1049([hl])", terminal.output)[-1] == "l"
    assert re.findall(r"\x1b\[\?25([hl])", terminal.output)[-1:] != ["l"]


# On a terminal


@pytest.mark.parametrize(
    ("keys", "changed", "closing"),
    [
        ("ynyn", "ac", "2 accepted, 2 skipped, 0 ignored. Wrote 2 files."),
        ("nan", "bc", "2 accepted, 2 skipped"),
        ("ydy", "ad", "2 accepted, 2 skipped"),
        ("yunyq", "b", "1 accepted, 1 skipped"),
        ("auyq", "a", "1 accepted, 0 skipped"),
        ("q", "", "Nothing was accepted"),
        ("y\x03", "a", "1 accepted"),
        ("y\x04", "a", "1 accepted"),
    ],
    ids=ascii,
)
def test_keys_act_at_once(suite, keys, changed, closing):
    with Terminal(suite, *TWO) as terminal:
        terminal.press(*keys[:-1])
        assert read(suite) == BEFORE
        assert closing in terminal.press(keys[-1])
        assert_restored(terminal)
    assert (terminal.process.returncode, read(suite)) == (0, with_changed(changed))


def test_keys_that_decide_nothing(suite):
    with Terminal(suite, *TWO) as terminal:
        assert terminal.screen.startswith("1 of 4  explicit-skips  test_a.py:7\n")
        assert re.findall(r"^(\S)  \w", terminal.press("?"), re.MULTILINE) == list("ynadfireow/luq?")
        assert "nothing to go back to" in terminal.press("u")
        for key in "x", "Y", "\n", "\x1b", "\x1b[D", "\x1b[1;5a", "\x1by":
            assert "Press one of these keys" in terminal.press(key)
            assert terminal.screen.startswith("1 of 4")
        terminal.press("q")
    assert read(suite) == BEFORE


def test_escape_swallows_one_key_at_most(suite):
    with Terminal(suite, *TWO) as terminal:
        terminal.press("\x1bnyq")
        while not terminal.has_ended:
            terminal.wait()
    assert read(suite) == with_changed("a")


def test_ignore_and_edit_on_a_terminal(suite, editor):
    command = editor((b"cannot seek", b"a pipe cannot seek"), also="assert sys.stdin.isatty()")
    with Terminal(suite, *TWO, EDITOR=command) as terminal:
        assert terminal.press("i", "e").startswith("3 of 4")
        assert "1 accepted, 0 skipped, 1 ignored" in terminal.press("q")
        assert_restored(terminal)
    assert b"# codemods: ignore[explicit-skips]" in read(suite)["test_a.py"]
    assert read(suite)["test_b.py"] == SAFE_AFTER.replace(b"cannot seek", b"a pipe cannot seek")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP], ids=lambda number: number.name)
def test_a_signal_keeps_what_was_accepted(suite, number):
    with Terminal(suite, *TWO) as terminal:
        terminal.press("y")
        terminal.process.send_signal(number)
        terminal.wait()
        assert_restored(terminal)
    assert read(suite) == with_changed("a")


def test_ctrl_c_does_not_overtake_keys(suite):
    with Terminal(suite, *TWO) as terminal:
        terminal.press("yy\x03")
        while not terminal.has_ended:
            terminal.wait()
    assert read(suite) == with_changed("ab")


def pages_of(terminal, columns, rows):
    pages = [terminal.screen]
    while "more line" in pages[-1]:
        pages.append(terminal.press(" "))
    for page in pages:
        assert len(page.split("\n")) <= rows and max(map(len, page.split("\n"))) <= columns
    return pages


def test_a_long_diff_is_paged(demo):
    numbered = re.compile(r"^[ \d]{8}\d[ \d]{0,5} [-+ ] ", re.MULTILINE)
    whole = piped(demo, "w", "-t", "merge-classes").partition("] w\n")[2]
    with Terminal(demo, "-t", "merge-classes", columns=80, rows=20) as terminal:
        terminal.press("w")
        pages = pages_of(terminal, 80, 20)
        assert len(pages) > 2 and "tests/test_carriers.py (continued)" in pages[1]
        assert numbered.findall("\n".join(pages)) == numbered.findall(whole) != []
        assert terminal.press(" ") == pages[-1]
        assert terminal.press("b") == pages[-2]
        assert terminal.press(*"b" * len(pages)) == pages[0]
        for down, up in ("\x1b[B", "\x1b[A"), ("\x1b[6~", "\x1b[5~"):
            assert (terminal.press(down), terminal.press(up)) == (pages[1], pages[0])


def test_a_line_taller_than_the_screen_loses_nothing(root):
    words = [f"word{number}" for number in range(400)]
    write(root, {"test_m.py": SAFE.replace(b"tell(), 0", f"tell(), '{' '.join(words)}'".encode())})
    with Terminal(root, columns=60, rows=20) as terminal:
        assert re.findall(r"word\d+", "".join(pages_of(terminal, 60, 20))) == words


def test_a_resized_window_is_drawn_again(demo):
    with Terminal(demo, "-t", "explicit-skips", columns=160) as terminal:
        assert "↪" not in terminal.screen
        terminal.resize(60, 40)
        assert "↪" in terminal.wait()


def test_changed_words_are_marked_with_and_without_colour(suite):
    with Terminal(suite, "-t", "hypothesis-assume") as terminal:
        assert COLOUR.search(terminal.output)
    with Terminal(suite, "-t", "hypothesis-assume", NO_COLOR="1") as terminal:
        assert not COLOUR.search(terminal.output)
        assert "\x1b[1;4massume" in terminal.output


def test_a_terminal_that_knows_only_ascii(demo):
    with Terminal(demo, "-t", "explicit-skips", columns=60, PYTHONIOENCODING="ascii") as terminal:
        assert "          > " in pages_of(terminal, 60, 40)[0]


def test_a_file_that_changed_on_disk_is_not_overwritten(suite):
    with Terminal(suite, *TWO) as terminal:
        terminal.press("y", "y")
        write(suite, {"test_a.py": SAFE + b"# mine\n"})
        assert "test_a.py changed on disk meanwhile" in terminal.press("q")
    assert terminal.process.returncode == 2
    assert read(suite) == with_changed("b") | {"test_a.py": SAFE + b"# mine\n"}


def test_a_change_that_spans_files_is_not_half_written(demo):
    with Terminal(demo, "-t", "merge-classes") as terminal:
        terminal.press("y")
        write(demo, {"tests/common.py": b"# mine\n"})
        before = read(demo)
        assert "not written: Move 3 copies" in terminal.press("q")
    assert read(demo) == before


SUMS = "    def test_sum(self):\n" + "".join(f"        assert self.add({n}, 1) == {n + 1}\n" for n in range(12))
BASE = f"class Checks:\n{SUMS}"
OVERRIDING = f"from common import Checks\n\n\nclass TestShop(Checks):\n    add = staticmethod(int.__add__)\n\n{SUMS}"


@pytest.mark.parametrize(
    ("base", "still_holds"),
    [(BASE.replace("test_sum", "test_other"), False), ("class (", False), (None, False), (f"# mine\n{BASE}", True)],
    ids=["renamed", "broken", "deleted", "commented"],
)
def test_a_change_is_checked_again_if_a_file_that_it_rests_on_changed(root, base, still_holds):
    write(root, {"common.py": BASE, "test_a.py": SAFE, "test_shop.py": OVERRIDING})
    with Terminal(root) as terminal:
        assert "merge-classes" in terminal.press("y")
        write(root, {"common.py": base}) if base else (root / "common.py").unlink()
        assert ("no longer holds" not in terminal.press("y")) == still_holds
    assert terminal.process.returncode == (0 if still_holds else 2)
    assert (b"test_sum" not in read(root)["test_shop.py"]) == still_holds
    assert read(root)["test_a.py"] == SAFE_AFTER


@pytest.mark.parametrize(
    ("settings", "changed", "words"),
    [
        ("exclude = ['test_a.py']", "b", "no longer holds"),
        ("[tool.pytest.ini_options]\npython_functions = ['test', 'check']", "ab", "Wrote 2 files"),
        ("exclude = ", "", "pyproject.toml: Invalid value"),
    ],
    ids=["excluded", "harmless", "broken"],
)
def test_a_change_is_checked_again_if_the_settings_changed(suite, settings, changed, words):
    with Terminal(suite, *TWO) as terminal:
        terminal.press("y", "y")
        (suite / "pyproject.toml").write_text(f"[tool.codemods]\n{settings}\n")
        assert words in terminal.press("q")
    assert read(suite) == with_changed(changed)


def test_a_fold_is_not_written_under_a_name_that_pytest_no_longer_collects(demo):
    with Terminal(demo, "-t", "parametrize") as terminal:
        (demo / "pytest.ini").write_text("[pytest]\npython_functions = test_*_*\n")
        assert "not written: Fold" in terminal.press("a")
    assert b"def test_parse_grams" in read(demo)["tests/test_parcels.py"]


def test_a_change_is_checked_again_if_a_file_is_new(root):
    write(root, {"test_m.py": NEEDS_IMPORTS, "shop.py": "import os\nCLOSED = os.name == 'nt'\n"})
    with Terminal(root, *TWO) as terminal:
        assert "skipif" in terminal.screen
        write(root, {"conftest.py": "import test_m\n\ndef pytest_runtest_setup():\n    test_m.CLOSED = False\n"})
        before = read(root)
        assert "no longer holds" in terminal.press("y", "q")
    assert read(root) == before


def test_an_edit_that_cannot_be_written_is_kept_as_a_patch(suite, editor, temporary_folder):
    with Terminal(suite, *TWO, EDITOR=editor((b"cannot seek", b"mine"))) as terminal:
        terminal.press("e")
        write(suite, {"test_a.py": b"# mine\n" + SAFE})
        terminal.press("q")
    [patch] = temporary_folder.iterdir()
    assert str(patch) in terminal.screen
    subprocess.run(["git", "apply", "-C1", patch], cwd=suite, check=True)
    assert read(suite)["test_a.py"] == b"# mine\n" + SAFE_AFTER.replace(b"cannot seek", b"mine")


def test_ctrl_c_in_the_editor_is_the_editors(suite, editor):
    interrupt = "import os, signal, time; os.kill(os.getppid(), signal.SIGINT); time.sleep(0.4)"
    with Terminal(suite, *TWO, EDITOR=editor((b"cannot seek", b"mine"), also=interrupt)) as terminal:
        assert terminal.press("e").startswith("2 of 4")


@pytest.mark.parametrize("ending", ["", "os.kill(os.getppid(), signal.SIGTERM); time.sleep(60)"], ids=["exit", "kill"])
def test_the_terminal_is_restored_after_an_editor_that_left_it_raw(suite, editor, ending):
    command = editor((b"", b""), also=f"import os, signal, time, tty; tty.setraw(0); {ending}", status=1)
    with Terminal(suite, *TWO, EDITOR=command) as terminal:
        terminal.press("y", "e", "q")
        assert_restored(terminal)
    assert read(suite) == with_changed("a")


def test_signals_during_the_ending_cost_nothing(suite):
    with Terminal(suite, *TWO, "--jobs=2") as terminal:
        terminal.press("y")
        terminal.process.send_signal(signal.SIGINT)
        terminal.wait(re.compile(b"Finishing"))
        while not terminal.has_ended and read(suite) == BEFORE:
            terminal.process.send_signal(signal.SIGINT)
        terminal.wait()
    assert "1 accepted" in terminal.output and "Traceback" not in terminal.output
    assert read(suite) == with_changed("a")


def test_markup_and_escapes_are_text(root):
    words = "[blink]no[/] [/x] :smile: \x1b]0;title\x07"
    write(root, {"[red]test/test_m.py": SAFE.replace(b"cannot seek", words.encode())})
    with Terminal(root) as terminal:
        shown = terminal.screen
    assert "\x1b]" not in terminal.output and "\x07" not in terminal.output
    for text in shown, piped(root, "n"):
        assert r"# [blink]no[/] [/x] :smile: \x1b]0;title\x07" in text
        assert "[red]test/test_m.py" in text and "\x1b" not in text


# Through a pipe


def test_the_end_of_input_is_q(suite):
    done = run(suite, "review", *TWO, input=b"what\n\xff\n\n y \r\nn\ny", env=os.environ | {"FORCE_COLOR": "1"})
    assert (done.returncode, done.stderr, read(suite)) == (0, b"", with_changed("ac"))
    assert b"\x1b" not in done.stdout and done.stdout.count(b"Press one of these keys") == 3
    assert "1 of 2  explicit-skips  test_b.py" in piped(suite, "", *TWO)


def test_nothing_to_review(root):
    assert piped(root, "y") == "There is nothing to review.\n"


@pytest.mark.parametrize("key", "ya")
@pytest.mark.parametrize("args", [[], ["--unsafe"]], ids=["safe", "unsafe"])
def test_accepting_all_equals_apply(demo, key, args):
    before = read(demo)
    invoke(demo, "apply", *args)
    applied = read(demo)
    write(demo, before)
    piped(demo, key * 50, *args)
    assert read(demo) == applied != before


@pytest.mark.parametrize("keys", ["".join(keys) for keys in itertools.product("yn", repeat=3)])
def test_any_subset_has_just_the_imports_that_it_needs(root, keys):
    write(root, {"test_m.py": NEEDS_IMPORTS, "shop.py": "import os\nCLOSED = os.name == 'nt'\n"})
    assert f"{keys.count('y')} accepted, {keys.count('n')} skipped" in piped(root, keys + "y", *TWO)
    text = (root / "test_m.py").read_text()
    compile(text, "test_m.py", "exec")
    assert text.count("import pytest") == ("pytest." in text) == ("y" in keys[:2])
    assert text.count("import assume") == ("assume(" in text) == (keys[2] == "y")
    assert ("import SkipTest" in text) == (keys[2] == "n")
    assert len(findings(root, *TWO)["changes"]) == keys.count("n")


@pytest.mark.parametrize("keys", ["yn", "ny", "in", "ni"])
def test_a_skipped_change_is_not_taken_for_its_twin(root, keys):
    guard = b"        if self.is_pipe:\n            return  # cannot seek\n"
    write(root, {"test_m.py": SAFE.replace(guard, guard + b"        self.reopen = True\n" + guard)})
    assert f"{keys.count('y')} accepted, 1 skipped" in piped(root, keys + "y", *TWO)


def test_a_later_transform_is_shown_on_top_of_what_was_accepted(demo):
    args = "-t", "explicit-skips", "-t", "merge-classes"
    assert "skipUnless" not in piped(demo, "dw", *args).partition("  merge-classes  ")[2]
    assert "skipUnless" in piped(demo, "aw", *args).partition("  merge-classes  ")[2]


def test_undo_across_transforms(suite):
    shown = piped(suite, "yyyuunyy", *TWO)
    assert re.findall(r"^(\d) of 4", shown, re.MULTILINE) == list("12343234")
    assert read(suite) == with_changed("acd")


def test_an_unsafe_change_says_what_to_look_at(root):
    write(root, {"test_m.py": UNSAFE})
    assert "--unsafe" in piped(root, "y") and read(root) == {"test_m.py": UNSAFE}
    assert "\nUnsafe: It overrides nothing" in piped(root, "y", "--unsafe")
    assert read(root) == {"test_m.py": UNSAFE_AFTER}


def test_a_hunk_is_headed_by_what_it_is_inside_of(root):
    write(root, {"test_m.py": SAFE.replace(b"    def test", b"    is_pipe = False\n\n    def test")})
    assert "...   class FileTest(unittest.TestCase):\n" in piped(root, "")


def test_renamed_tests_are_listed(demo):
    assert "\ntest_parse_grams -> test_parse[grams]\n" in piped(demo, "", "-t", "parametrize")


@pytest.mark.parametrize("args", ["", "--unsafe", "-t merge-classes"])
def test_ignoring_makes_check_quiet(demo, args):
    before = read(demo)
    assert "0 accepted, 0 skipped" in piped(demo, "i" * 50, *args.split())
    assert invoke(demo, "check", *args.split()).exit_code == 0
    comments = re.compile(rb" *# codemods: ignore\[.*\]\n")
    assert {name: comments.sub(b"", data) for name, data in read(demo).items()} == before


def test_one_i_covers_every_copy(demo):
    assert "3 copies" in piped(demo, "i", "-t", "merge-classes")
    assert [change["path"] for change in findings(demo, "-t", "merge-classes")["changes"]] == ["tests/test_routes.py"]


def test_an_edit_that_does_not_compile_is_offered_again(suite, editor, tmp_path):
    editor((b'"cannot seek")', b'"mine"))'), (b'"mine"))', b'"mine")'), name="vim")
    assert "test_a.py:7: syntax error" in piped(suite, "ee", *TWO)
    assert read(suite) == BEFORE | {"test_a.py": SAFE_AFTER.replace(b"cannot seek", b"mine")}
    assert (tmp_path / "editor.log").read_text().startswith("+7 ")


@pytest.mark.parametrize(("keys", "changed"), [("e", ""), ("ey", "a"), ("en", "")])
def test_a_broken_edit_is_never_written(suite, editor, keys, changed):
    editor((b"class ", b"class class "))
    piped(suite, keys, *TWO)
    assert read(suite) == with_changed(changed)


def test_an_edit_can_be_undone(suite, editor):
    editor((b"cannot seek", b"mine"))
    piped(suite, "euy", *TWO)
    assert read(suite) == with_changed("a")


def test_an_editor_that_fails(suite, editor, monkeypatch):
    editor((b"cannot seek", b"mine"), status=3)
    assert "ended with status 3" in piped(suite, "e", *TWO)
    editor(None, (SAFE_AFTER, b""))
    assert "came back empty" in piped(suite, "e", *TWO)
    for command in str(suite / "missing"), "'unclosed", " ":
        monkeypatch.setenv("VISUAL", command)
        assert "cannot edit with" in piped(suite, "e", *TWO)
    assert read(suite) == BEFORE


def test_the_picture_is_current_and_loads_nothing():
    picture = review_picture.PICTURE.read_text(encoding="utf-8")
    assert picture == review_picture.svg(review_picture.screen()), "run python -m tests.support.review_picture"
    assert {element.tag.partition("}")[2] for element in ElementTree.fromstring(picture)} == {"title", "rect", "text"}
    assert re.findall(r"\w+://[^\"]*|url\(", picture) == ["http://www.w3.org/2000/svg"]


def test_working_ahead_on_a_terminal_changes_nothing(demo, tmp_path):
    other, keys = shutil.copytree(demo, tmp_path / "other"), "ynyuyinyyuunyyyyyyyyyyyyyyyyyyyy"
    piped(other, keys)
    with Terminal(demo, "--jobs=2") as terminal:
        for key in itertools.takewhile(lambda _: not terminal.has_ended, keys):
            terminal.press(key)
        assert terminal.process.returncode == 0
    assert read(demo) == read(other) != read(FIXTURES / "demo")


def test_the_total_is_completed_without_a_key(demo):
    total = len(findings(demo)["changes"])
    with Terminal(demo, "--jobs=2", patience=30) as terminal:
        if "+" in terminal.screen.split()[2]:
            terminal.wait()
        assert terminal.screen.startswith(f"1 of {total} ")


def test_a_hunk_that_starts_in_a_decorator_is_headed_by_the_class(root):
    marked = (
        "    @mark(\n        1,\n    )\n    def test_b(self, x):\n        if x:\n            return\n        assert x\n"
    )
    write(root, {"test_m.py": f"class TestM:\n    def test_a(self):\n        assert 1\n\n{marked}".encode()})
    shown = piped(root, "", "--unsafe")
    assert "...   class TestM:\n" in shown and "test_a" not in shown.partition("...")[2]


@pytest.mark.parametrize(
    ("other_work", "added"), [("notes.txt", "tests"), ("tests/notes.txt", "tests/a tests/test_b.py")]
)
def test_the_command_to_commit_names_a_folder_if_all_that_changed_there_is_ours(root, other_work, added):
    write(root, {f"tests/a/test_{n}.py": SAFE for n in range(6)} | {"tests/test_b.py": SAFE})
    for command in ("init", "add .", "-c user.name=test -c user.email=test@example.test commit -m start"):
        subprocess.run(["git", *command.split()], cwd=root, check=True, capture_output=True)
    write(root, {other_work: "mine"})
    assert f"git add -- {added} && git commit" in piped(root, "a")


def test_a_long_diff_leads_with_the_result_and_folds_the_copies(demo):
    folded, result, whole = piped(demo, "ow", "-t", "merge-classes").split("Accept? ")[:3]
    marks = re.findall(r"^[ \d.]{9} ([-+]) ", folded, re.MULTILINE)
    assert marks[0] == "+" and re.search(r"- \d+ lines removed at \d+ in LockerTest: test_bookings", folded)
    assert [text.count("def test_bookings_are_numbered") for text in (folded, result, whole)] == [1, 1, 4]
    assert "removed" not in result and "removed" not in whole


def test_skipping_a_file_and_searching(suite):
    write(suite, {"test_a.py": SAFE + SAFE.replace(b"FileTest", b"PipeTest").removeprefix(b"import unittest\n")})
    before = read(suite)
    shown = piped(suite, ["f", "/nowhere", "/NO ZERO", "u", "y", "/", "y"], *TWO)
    assert re.findall(r"^\d of 5 .* (\w+)\.py", shown, re.MULTILINE) == [f"test_{letter}" for letter in "abdbcd"]
    assert "No later change mentions 'nowhere'" in shown
    assert read(suite) == with_changed("bd") | {"test_a.py": before["test_a.py"]}


def test_text_is_typed_on_a_terminal(suite):
    with Terminal(suite, *TWO) as terminal:
        assert terminal.press("/test_c\x1b").startswith("1 of 4")
        assert terminal.press("/test_é\x7f\x1b[Dc\r").startswith("3 of 4")
        assert "invents no name" in terminal.press("r")
        assert "3  explicit-skips" in terminal.press("l")


def test_explain_takes_a_reason_or_an_id(suite):
    change = findings(suite)["changes"][0]
    assert '+            self.skipTest("cannot seek")' in invoke(suite, "explain", change["id"]).stdout
    reason, meaning = next(iter(explicit_skips.reasons.items()))
    assert f"explicit-skips: {meaning}" in invoke(suite, "explain", reason).stdout
    with pytest.raises(CodemodsError, match="no change with the id"):
        invoke(suite, "explain", "0123456789")
