"""The ecosystem check counts what happened and notices damage, shown on a tiny local repository."""

import json
import os

import pytest

from tests.ecosystem import migration, mutants, survey, tools
from tests.ecosystem.__main__ import main
from tests.ecosystem.sources import git
from tests.support import write

FILES = {
    "pytest.ini": "[pytest]\n",
    "sizes.py": "def double(n):\n    return n * 2\n",
    "test_sizes.py": """
        from sizes import double


        def test_double_one():
            assert double(1) == 2


        def test_double_two():
            assert double(2) == 4


        def test_double_ten():
            assert double(10) == 20


        def test_other():
            assert callable(double)
    """,
}


@pytest.fixture
def run(tmp_path, capsys):
    repository = tmp_path / "mirrors" / "someone+sizes"
    write(repository, FILES)
    git(repository, "init", "-q")
    git(repository, "add", "-A")
    git(repository, "-c", "user.name=a", "-c", "user.email=a@example.test", "commit", "-qm", "Start")
    commit = git(repository, "rev-parse", "HEAD").strip()
    project = f'[sizes]\nrepo = "someone/sizes"\ncommit = "{commit}"\nmutate = {{"sizes.py" = "test_sizes.py"}}\n'
    sites = [{"path": "test_sizes.py", "name": name, "kind": "literal"} for name in ("test_double_one", "test_other")]
    entry = {"repo": "someone/sizes", "commit": "0" * 40, "parent": commit, "transform": "parametrize", "sites": sites}
    write(tmp_path, {"projects": project, "sites": json.dumps([entry])})

    def run(command, *args):
        listing = "sites" if command == "replay" else "projects"
        status = main([command, *args, f"--mirrors={repository.parent}", f"--{listing}={tmp_path / listing}"])
        return status, *capsys.readouterr()

    return run


@pytest.mark.slow
def test_the_survey_counts_changes(run):
    status, out, _ = run("survey")
    assert status == 0
    assert "| 1 / 0 |" in out
    assert out.endswith("| 0 | 0 | 0 | 0 |\n")


def test_the_survey_notices_each_kind_of_fault(run, monkeypatch):
    def faulty(tree, *args):
        if args[0] == "apply":
            with (tree / "test_sizes.py").open("a") as file:
                file.write("undefined\n")
        done = tools.codemods(tree, "--version")
        done.returncode, done.stderr = 2, "a bug in codemods"
        return done

    monkeypatch.setattr(survey, "codemods", faulty)
    status, _, err = run("survey")
    assert status == 1
    assert [kind for kind in survey.FAULTS if f"sizes: {kind}: " not in err] == []


def test_the_replay_lists_what_was_missed(run):
    status, out, err = run("replay")
    assert status == 0
    assert "Mean recall 50%" in out
    assert "missed test_sizes.py::test_other" in err


@pytest.mark.skipif(not hasattr(os, "fork"), reason="mutants run in forks")
@pytest.mark.slow
def test_only_a_weakened_suite_loses_mutants(run, monkeypatch):
    status, out, _ = run("mutants", "sizes", "--count=2")
    assert status == 0
    assert "| all | 2 | 2 | 2 | 2 | 0 |" in out

    def weakening(tree, *args):
        write(tree, {"test_sizes.py": "def test_nothing():\n    pass\n"})
        return tools.codemods(tree, "--version")

    monkeypatch.setattr(mutants, "codemods", weakening)
    status, out, _ = run("mutants", "sizes", "--count=2")
    assert status == 1
    assert "| all | 2 | 2 | 2 | 0 | 2 |" in out


def test_a_migration_counts_what_moved_and_what_broke(tmp_path, monkeypatch):
    test = "import unittest\n\n\nclass SizeTest(unittest.TestCase):\n"
    test += "    def test_a(self):\n        self.assertEqual(1, 1)\n"
    write(tmp_path / "before", {"pytest.ini": "[pytest]\n", "test_a.py": test})

    def rewrite(tree, tool, path):
        moved = test.replace("(unittest.TestCase)", "").replace("self.assertEqual(1, 1)", "assert unittest")
        (tree / path).write_text(moved.replace("SizeTest", tool))

    monkeypatch.setattr(migration, "_rewrite", rewrite)
    results = dict(migration.compare(tmp_path / "before", {"tests": "test_a.py"}, ["TestSize", "Uncollected"]))
    assert results == {"TestSize": (1, 1, 0, 1, 0), "Uncollected": (1, 0, 1, 1, 0)}
