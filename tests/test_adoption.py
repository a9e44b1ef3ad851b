"""What scripts and CI systems use: annotations, SARIF, --since, --jobs, --version and a closed pipe."""

import json
import os
import re
import shutil
import subprocess
import sys
from importlib.metadata import version

import pytest

from tests.support import FIXTURES, REPOSITORY, findings, invoke, run, write

GUARDED = "def test_seek(tmp_path):\n    if not hasattr(tmp_path, 'seek'):\n        return\n    assert tmp_path\n"


def git(root, *args):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.test"]
    subprocess.run(["git", *identity, *args], cwd=root, check=True, capture_output=True)


@pytest.fixture
def nested(tmp_path):
    """A root below the git top level, in a folder whose name needs escaping."""
    write(tmp_path, {"a,b c/pyproject.toml": "[tool.codemods]\n", "a,b c/test_a.py": GUARDED, "a,b c/test_bad.py": "("})
    git(tmp_path, "init")
    return tmp_path / "a,b c"


def test_annotations_name_files_from_the_top_level(nested):
    result = invoke(nested, "check", "--format=github")
    change, problem = result.stdout.splitlines()
    assert result.exit_code == 1
    assert change.startswith("::error file=a%2Cb c/test_a.py,line=3,title=codemods (explicit-skips)::")
    assert change.split("::")[2].startswith("a,b c/test_a.py:3: Skip test_seek")
    assert problem.startswith("::warning file=a%2Cb c/test_bad.py,line=1,")


def test_sarif_has_a_rule_a_place_and_a_fingerprint_for_each_change(nested):
    log = json.loads(invoke(nested, "check", "--format=sarif").stdout)
    [result], rules = log["runs"][0]["results"], log["runs"][0]["tool"]["driver"]["rules"]
    assert log["version"] == "2.1.0" and result["ruleId"] in [rule["id"] for rule in rules]
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "a%2Cb%20c/test_a.py"},
        "region": {"startLine": 3},
    }
    assert list(result["partialFingerprints"].values()) == [findings(nested)["changes"][0]["id"]]


def test_since_reports_only_edited_and_new_files(nested):
    write(nested, {"test_b.py": GUARDED})
    git(nested, "add", ".")
    git(nested, "commit", "-m", "old")
    assert invoke(nested, "check", "--since=HEAD").exit_code == 0
    write(nested, {"test_b.py": f"# edited\n{GUARDED}", "test_c.py": GUARDED})
    assert [change["path"] for change in findings(nested, "--since=HEAD")["changes"]] == ["test_b.py", "test_c.py"]
    done = run(nested, "check", "--since=no-such-commit")
    assert (done.returncode, b"there is no commit 'no-such-commit'" in done.stderr) == (2, True)


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_the_output_is_the_same_for_any_number_of_jobs(tmp_path, method):
    demo = shutil.copytree(FIXTURES / "demo", tmp_path / "demo")
    write(demo, {"tests/test_bad.py": "("})
    environment = os.environ | {"CODEMODS_START_METHOD": method}
    alone, together = (run(demo, "check", "--format=json", f"--jobs={jobs}", env=environment) for jobs in (1, 3))
    assert len({change["transform"] for change in json.loads(alone.stdout)["changes"]}) == 5
    assert (together.returncode, together.stdout, together.stderr) == (1, alone.stdout, alone.stderr)


def test_an_unknown_start_method_is_named():
    done = run(FIXTURES / "demo", "check", "--jobs=2", env=os.environ | {"CODEMODS_START_METHOD": "spoon"})
    assert done.returncode == 2 and done.stderr.startswith(b"error: CODEMODS_START_METHOD is 'spoon'")


def test_the_diff_is_the_same_for_any_number_of_jobs():
    alone, together = (run(FIXTURES / "demo", "diff", f"--jobs={jobs}") for jobs in (1, 10**12))
    assert alone.stdout and (together.stdout, together.stderr) == (alone.stdout, alone.stderr)


def test_version_and_completion(root):
    assert run(root, "--version").stdout.decode().strip() == f"codemods {version('test-codemods')}"
    asking = {"_CODEMODS_COMPLETE": "complete_bash", "COMP_WORDS": "codemods rev", "COMP_CWORD": "1"}
    assert run(root, env=os.environ | asking).stdout.split() == [b"review"]


@pytest.mark.parametrize("args", [["diff"], ["check"], ["check", "--format=json"], ["list"]], ids=" ".join)
def test_a_closed_pipe_ends_it_quietly(root, args):
    write(root, {"test_a.py": GUARDED})
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([sys.executable, "-m", "codemods", *args], cwd=root, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")


@pytest.mark.parametrize("folder", ["::error::", " ::error::", "a##[error]b"])
def test_no_line_of_text_is_a_command_to_github_actions(root, folder):
    write(root, {f"{folder}/test_a.py": GUARDED, f"{folder}/test_bad.py": "("})
    output = invoke(root, "check", "-t", "explicit-skips").output
    assert "test_a.py:3" in output and "test_bad.py" in output
    assert not re.search(r"^\s*::|##\[", output, re.MULTILINE)


def test_the_hooks_take_only_files_that_end_in_py():
    hooks = (REPOSITORY / ".pre-commit-hooks.yaml").read_text().split("- id:")[1:]
    patterns = [re.search(r"^  files: (.*)", hook, re.MULTILINE)[1] for hook in hooks]
    names = ["bin/manage", "tests/test_a.py", "a.py.in"]
    assert [[name for name in names if re.search(pattern, name)] for pattern in patterns] == [["tests/test_a.py"]] * 2


def test_files_of_several_projects_are_each_judged_by_their_own_settings(tmp_path):
    files = ["a/test_a.py", "test_top.py", "b/test_b.py"]
    settings = {"a/pyproject.toml": "[tool.codemods]\n", "b/pyproject.toml": '[tool.codemods]\nexclude = ["*"]\n'}
    write(tmp_path, settings | dict.fromkeys(files, GUARDED))
    git(tmp_path, "init")
    result = invoke(tmp_path, "check", "-t", "explicit-skips", "--format=github", *files)
    assert (result.exit_code, re.findall("file=(.*?),", result.stdout)) == (1, files[:2])
    assert invoke(tmp_path, "apply", "-t", "explicit-skips", *files).exit_code == 0
    assert ["skip" in (tmp_path / name).read_text() for name in files] == [True, True, False]
