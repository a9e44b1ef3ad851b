"""The cache spares the search, and never changes an answer."""

import gzip
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from random import Random
from unittest.mock import Mock

import pytest

from codemods.index import bodies
from codemods.plan import cache_folder, survey
from codemods.workspace.digest import workspace_digest
from codemods.workspace.snapshot import Workspace
from tests.support import FIXTURES, invoke, read, run, write


@pytest.fixture(autouse=True)
def entries(tmp_path, monkeypatch):
    monkeypatch.setenv("CODEMODS_CACHE_DIR", str(tmp_path / "cache"))
    return lambda: sorted(tmp_path.glob("cache/check-results/*.gz"))


@pytest.fixture
def demo(tmp_path):
    return shutil.copytree(FIXTURES / "demo", tmp_path.resolve() / "demo")


@pytest.fixture
def searches(monkeypatch):
    """This list gains an item whenever `check` searches."""
    calls, search = [], survey.survey
    monkeypatch.setattr(survey, "survey", lambda *arguments: calls.append(1) or search(*arguments))
    return calls


def check(root, *options):
    done = invoke(root, "check", *options)
    return done.exit_code, done.stdout, done.stderr


@pytest.mark.parametrize("form", ["text", "json", "github", "sarif"])
def test_a_second_run_prints_the_same_without_a_search(demo, searches, form):
    write(demo, {"tests/test_broken.py": "def (\n", "other/test_outside.py": "def test(): pass\n"})
    first = check(demo, "--declined", "--format", form)
    write(demo, read(demo) | {"tests/__pycache__/common.pyc": b""})  # Times and bytecode do not count.
    assert check(demo, "--declined", "--format", form) == first
    assert (first[0], len(searches)) == (1, 1)


def edit_a_line(root, random):
    """The file keeps its time, and often its size."""
    path = root / random.choice([name for name, data in read(root).items() if data])
    lines, status = path.read_text().splitlines(keepends=True), path.stat()
    index = random.randrange(len(lines))
    line = lines[index]
    lines[index] = random.choice(["", line * 2, re.sub(r"\d", "7", line), line.replace("\n", "  # codemods: ignore\n")])
    path.write_text("".join(lines))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def add_or_remove_a_file(root, random):
    names = re.findall(r"def (test\w+)", "".join(data.decode() for data in read(FIXTURES / "demo").values()))
    files = {
        "tests/test_more_carriers.py": (FIXTURES / "demo/tests/test_carriers.py").read_bytes(),
        "tests/conftest.py": "collect_ignore = ['test_routes.py']\n",
        ".github/workflows/ci.yml": "".join(f"- run: pytest -k {name}\n" for name in names),
        "tests/pytest.ini": "[pytest]\npython_functions = check\n",
        "tests/ruff.toml": "line-length = 30\n",
        ".gitignore": "test_parcels.py\n",
        **{f"tests/snapshots/{name}.txt": "" for name in random.sample(names, 2)},
    }
    name = random.choice(list(files))
    if (root / name).exists():
        (root / name).unlink()
    else:
        write(root, {name: files[name]})


def change_a_setting(root, random):
    path = root / "pyproject.toml"
    path.write_text(re.sub(r"min-lines = \d+", f"min-lines = {random.choice([1, 4, 50])}", path.read_text()))


@pytest.mark.parametrize("seed", range(int(os.environ.get("CODEMODS_TEST_SEEDS", "1"))))
def test_cached_and_uncached_results_agree_while_a_suite_is_edited(demo, searches, left_out, seed):
    random, answers, steps = Random(seed), set(), 10
    selections = [["--format=json", *random.choice([[], ["--unsafe"]])], ["--declined", "tests/test_routes.py"]]
    for _ in range(steps):
        random.choice([edit_a_line, add_or_remove_a_file, add_or_remove_a_file, change_a_setting])(demo, random)
        for options in selections:
            if options[-1].endswith(".py") and not compiles(demo / options[-1]):
                continue
            expected = check(demo, "--no-cache", *options)
            assert check(demo, *options) == expected
            searches.clear()
            assert check(demo, *options) == expected
            assert not searches
            answers.add(expected)
    assert len(answers) > len(selections) and left_out


def compiles(path):
    try:
        return compile(path.read_bytes(), path, "exec")
    except SyntaxError:
        return None


UNLISTED_INPUTS = {
    "a formatter's settings above the root": {"ruff.toml": "line-length = 30\n"},
    "a file that Ruff's settings extend": {"elsewhere/base.toml": "line-length = 31\n"},
    "pytest's settings above the root": {"pytest.ini": "[pytest]\npython_classes = Check\n"},
    "a pattern that would hide a new module": {".git/info/exclude": "ignored*\nhelpers.py\n"},
    "an ignored module": {"project/tests/ignored_helpers.py": ""},
    "an ignored folder that testpaths names": {"project/ignored-tests/data": ""},
}


@pytest.mark.parametrize("files", UNLISTED_INPUTS.values(), ids=UNLISTED_INPUTS)
def test_what_is_read_beyond_the_projects_own_files_counts(root, files):
    write(root.parent, {".git/info/exclude": "ignored*\n"})
    write(root, {"tests/test_a.py": "", "tests/ruff.toml": "extend = '../../elsewhere/base.toml'\n"})
    write(root, {"tox.ini": "[pytest]\ntestpaths = *tests\n"})
    before = workspace_digest(Workspace([root]))
    assert workspace_digest(Workspace([root])) == before
    write(root.parent, files)
    assert workspace_digest(Workspace([root])) != before


def test_other_code_of_ours_does_not_use_the_result(demo, searches, tmp_path, monkeypatch):
    monkeypatch.setattr("codemods.__file__", str(tmp_path / "codemods" / "__init__.py"))
    for version in ("1", "2", "1"):
        write(tmp_path, {"codemods/rules/one.py": version})
        check(demo)
    assert len(searches) == 2


def test_a_damaged_entry_is_replaced(demo, entries, searches):
    check(demo, "--unsafe")
    [other] = entries()
    expected = check(demo)
    [entry] = set(entries()) - {other}
    whole = entry.read_bytes()
    flipped = whole[:100] + bytes([whole[100] ^ 1]) + whole[101:]
    for data in (b"", whole[:-20], flipped, gzip.compress(b"[]"), gzip.compress(b"{}"), other.read_bytes()):
        entry.write_bytes(data)
        searches.clear()
        assert check(demo) == check(demo) == expected
        assert len(searches) == 1


def test_a_cache_that_cannot_be_written_is_ignored(demo, tmp_path):
    (tmp_path / "cache").write_text("a file")
    assert check(demo) == check(demo, "--no-cache")


def test_a_write_that_fails_leaves_no_file(demo, tmp_path, monkeypatch):
    monkeypatch.setattr(gzip, "compress", Mock(side_effect=OSError("no space left")))
    assert check(demo) == check(demo, "--no-cache")
    assert [path.name for path in tmp_path.glob("cache/*/*")] == [".gitignore"] * 2


def test_a_cache_inside_the_project_is_not_taken_for_part_of_it(demo, searches, monkeypatch):
    monkeypatch.setenv("CODEMODS_CACHE_DIR", str(demo / ".results"))
    assert check(demo) == check(demo)
    assert len(searches) == 1


def test_nothing_is_kept_with_no_cache_or_with_a_rule_in_python(demo, entries, tmp_path, monkeypatch):
    rule = "from codemods.api import rule\n\n\n@rule('mine')\ndef mine(file):\n    return []\n"
    write(tmp_path, {"site/my_rules.py": rule})
    assert check(demo, "--no-cache")[0] == check(demo, "--plugin", str(tmp_path / "site/my_rules.py"))[0] == 1
    write(tmp_path, {"site/mine-1.dist-info/entry_points.txt": "[codemods.rules]\nmine = my_rules\n"})
    write(tmp_path, {"site/mine-1.dist-info/METADATA": "Name: mine\nVersion: 1\n"})
    monkeypatch.syspath_prepend(tmp_path / "site")
    assert "mine: 0 to change" in check(demo)[1]
    assert entries() == []


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_an_edit_during_a_run_spoils_no_later_answer(demo, monkeypatch, method):
    monkeypatch.setenv("CODEMODS_START_METHOD", method)
    before, search, expected = read(demo), survey.survey, check(demo, "--no-cache", "-j2")
    emptied = dict.fromkeys(filter(lambda path: "/test_" in path, before), "")
    with monkeypatch.context() as patch:
        patch.setattr(survey, "survey", lambda *arguments: write(demo, emptied) or search(*arguments))
        check(demo, "-j2")
    assert check(demo, "-j2") == check(demo, "--no-cache", "-j2") != expected
    write(demo, before)
    assert check(demo, "-j2") == expected


@pytest.fixture
def left_out(monkeypatch):
    """Any run on a named file leaves bodies out. This list gains the bytes of each file that is parsed so."""
    monkeypatch.setattr("codemods.index.files._SMALL_SHARE", 1)
    calls, without = [], bodies.without
    monkeypatch.setattr(bodies, "without", lambda data, found: calls.append(data) or without(data, found))
    return calls


def test_after_an_edit_only_the_edited_file_is_parsed_whole(demo, left_out):
    check(demo)
    assert not left_out
    path = demo / "tests/test_routes.py"
    path.write_text(f"\n\n{path.read_text()}")
    answer = check(demo, "--declined", "--unsafe", "tests/test_routes.py")
    assert (demo / "tests/test_carriers.py").read_bytes() in left_out
    assert path.read_bytes() not in left_out
    assert answer == check(demo, "--declined", "--unsafe", "--no-cache", "tests/test_routes.py")


def test_damaged_skeletons_are_replaced(demo, tmp_path, left_out):
    expected = check(demo, "tests/test_routes.py")
    [entry] = tmp_path.glob("cache/skeletons/*.gz")
    whole = entry.read_bytes()
    wrong_shape = gzip.compress(gzip.decompress(whole).replace(b'"Expr"', b'"Other"'))
    for data in (b"", whole[:-20], gzip.compress(b"{}"), wrong_shape):
        shutil.rmtree(tmp_path / "cache/check-results")
        entry.write_bytes(data)
        assert check(demo, "tests/test_routes.py") == expected
        assert not left_out
        assert gzip.decompress(entry.read_bytes()) == gzip.decompress(whole)


def test_the_cache_is_bounded_and_keeps_what_was_used_last(demo, entries, searches, monkeypatch):
    monkeypatch.setattr(cache_folder, "MOST_ENTRIES", 2)
    for transform in ("parametrize", "explicit-skips", "parametrize", "merge-classes", "parametrize"):
        check(demo, "-t", transform)
    assert (len(entries()), len(searches)) == (2, 3)
    monkeypatch.setattr(cache_folder, "MOST_BYTES", 10)
    check(demo)
    assert entries() == []


def test_runs_at_once_leave_one_entry_and_a_hit_imports_no_analysis(demo, entries):
    with ThreadPoolExecutor() as threads:
        outputs = {(done.stdout, done.stderr) for done in threads.map(lambda _: run(demo, "check"), range(2))}
    command = [sys.executable, "-X", "importtime", "-m", "codemods", "check"]
    hit = subprocess.run(command, cwd=demo, capture_output=True)
    assert outputs == {(hit.stdout, b"")}
    assert len(entries()) == 1
    assert b"codemods.plan.cache" in hit.stderr
    assert b"codemods.index" not in hit.stderr
