"""The root, the files in view, and the settings."""

import pytest

from codemods.model import CodemodsError
from codemods.workspace.digest import workspace_digest
from codemods.workspace.ignore_rules import is_ignored
from codemods.workspace.snapshot import Workspace
from tests.support import findings, invoke, run, write
from tests.support.samples import DRAWN, SAFE, git, paths_to_change, rewritten


def configure(root, settings):
    write(root, {"pyproject.toml": f"[tool.codemods]\n{settings}\n"})


@pytest.mark.parametrize(
    ("repository", "settings", "expected"),
    [
        (None, {}, "test_m.py"),
        ("a", {}, "b/c/test_m.py"),
        ("a", {"a/b": "[tool.codemods]"}, "c/test_m.py"),
        ("a", {"a/b": "[tool.other]\nname = 'codemods'"}, "b/c/test_m.py"),
        (None, {"a": "[tool.codemods]", "a/b": "[tool.codemods]"}, "c/test_m.py"),
        ("a/b", {"a": "[tool.codemods]"}, "c/test_m.py"),
    ],
    ids=["bare", "git", "settings", "other-settings", "nearest", "stops-at-git"],
)
def test_root(tmp_path, repository, settings, expected):
    write(tmp_path, {"a/b/c/test_m.py": SAFE})
    write(tmp_path, {f"{folder}/pyproject.toml": text for folder, text in settings.items()})
    if repository:
        git(tmp_path / repository, "init")
    assert paths_to_change(tmp_path / "a/b/c") == [expected]
    assert paths_to_change(tmp_path, "a/b/c/test_m.py") == [expected]


@pytest.mark.parametrize(
    "rules",
    [
        {".gitignore": "gen/\n"},
        {".gitignore": "/test_a.py\n"},
        {".gitignore": "test_*.py\n!test_b.py\n"},
        {".gitignore": "gen/\n!gen/test_a.py\n"},
        {".gitignore": "gen/*\n!gen/test_a.py\n"},
        {".gitignore": "test_a.py\n", "gen/.gitignore": "!test_a.py\n"},
        {".gitignore": "**/deep\r\n# test_a.py\r\n"},
        {".gitignore": "*\n!*/\n!test_a.py\n"},
        {".gitignore": "gen/**\n!gen/test_a.py\n"},
        {".gitignore": "!\n\\\n[\ntest_b.py\n"},
        {".git/info/exclude": "gen\n"},
        {".git/info/exclude": "*\n!/test_a.py\n"},
        {".gitignore": "/*\n!/gen/\n"},
        {".gitignore": "gen/*\n!gen/deep/\n"},
        {".gitignore": "gen/**\n!gen/deep/\n"},
        {".gitignore": "deep\n", "gen/.gitignore": "!deep/\n"},
    ],
    ids=lambda rules: ascii(list(rules.values())),
)
def test_ignored_files_are_those_that_git_ignores(root, rules):
    git(root, "init")
    paths = ["test_a.py", "test_b.py", "gen/test_a.py", "gen/deep/test_b.py"]
    write(root, dict.fromkeys(paths, SAFE) | rules)
    expected = git(root, "ls-files", "--others", "--exclude-standard", "*.py", text=True).split()
    assert paths_to_change(root, "-t", "explicit-skips") == sorted(expected)
    assert {path for path in paths if not is_ignored(root, path)} == set(expected)


def test_a_root_inside_an_ignored_folder_is_read(tmp_path):
    git(tmp_path, "init")
    write(tmp_path, {".gitignore": "out/\n*.py\n", "out/a/pyproject.toml": "[tool.codemods]", "out/a/test_a.py": SAFE})
    assert paths_to_change(tmp_path / "out/a") == ["test_a.py"]


def test_ignore_rules_above_the_root_count(root):
    git(root.parent, "init")
    write(root, {"../.gitignore": "project/gen\n", "gen/test_a.py": SAFE, "test_b.py": SAFE})
    assert paths_to_change(root) == ["test_b.py"]


def test_the_digest_covers_the_plugins_of_a_project_above_the_root(root):
    git(root.parent, "init")
    write(root, {"../pytest.ini": "", "test_a.py": SAFE})
    before = workspace_digest(Workspace([root]))
    write(root, {"../pyproject.toml": '[project.entry-points.pytest11]\nshop = "shop.plugin"\n'})
    assert workspace_digest(Workspace([root])) != before


def test_an_ignored_file_can_be_named(root):
    write(root, {".gitignore": "test_a.py\n", "test_a.py": SAFE})
    assert (paths_to_change(root), paths_to_change(root, "test_a.py")) == ([], ["test_a.py"])


def test_other_peoples_code_is_left_out(root):
    folders = [
        "env",
        "conda",
        "vendored",
        ".tox",
        "node_modules",
        "lib/site-packages",
        "build",
        "tests/build",
    ]
    write(root, {f"{folder}/test_m.py": SAFE for folder in folders})
    write(root, {"env/pyvenv.cfg": "", "conda/conda-meta/history": "", "vendored/.git": "gitdir: elsewhere"})
    assert paths_to_change(root) == ["tests/build/test_m.py"]


def test_library_code_is_not_edited(root):
    write(root, {"lib/__init__.py": "", "lib/files.py": SAFE, "tests/test_m.py": SAFE})
    assert paths_to_change(root, "-t", "explicit-skips") == ["tests/test_m.py"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pytest.ini", "[pytest]\npython_files = spec_*.py\npython_functions = it_\n"),
        ("tox.ini", "[pytest]\npython_files = spec_*.py\npython_functions = it_*\n"),
        ("setup.cfg", "[tool:pytest]\npython_files =\n  a.py\n  spec_*.py\npython_functions = it_\n"),
        ("pyproject.toml", "[tool.pytest.ini_options]\npython_files = ['spec_*']\npython_functions = 'it_'"),
    ],
)
def test_the_projects_own_collection_rules_count(root, name, text):
    write(root, {"spec_m.py": "def it_seeks(f):\n    if f.is_pipe:\n        return\n    assert f\n"})
    assert paths_to_change(root) == []
    write(root, {name: text})
    assert paths_to_change(root) == ["spec_m.py"]


def test_select_is_the_default_for_t(root):
    write(root, {"test_a.py": SAFE, "test_b.py": DRAWN})
    configure(root, "select = ['hypothesis-assume']")
    assert paths_to_change(root) == ["test_b.py"]
    assert paths_to_change(root, "-t", "explicit-skips") == ["test_a.py"]


def test_excluded_files_are_neither_rewritten_nor_warned_of(root):
    write(root, {"old/test_a.py": SAFE, "old/test_bad.py": "def (:\n", "test_b.py": SAFE})
    configure(root, "exclude = ['old/']")
    assert (paths_to_change(root), findings(root)["errors"]) == (["test_b.py"], [])
    assert paths_to_change(root, "old/test_a.py") == []


@pytest.mark.parametrize("pattern", ["twice", "test_m.twice", "tw*"])
def test_transparent_decorators(root, pattern):
    wrapper = b"def twice(f):\n    def run(self):\n        f(self)\n        f(self)\n    return run\n\n\n"
    write(
        root,
        {"test_m.py": SAFE.replace(b"    def", b"    @twice\n    def").replace(b"class", wrapper + b"class")},
    )
    assert [item["reason"] for item in findings(root)["declined"]] == ["opaque-decorator"]
    configure(root, f"transparent-decorators = ['{pattern}']")
    assert paths_to_change(root) == ["test_m.py"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("min_lines = 3", "Did you mean 'min-lines'"),
        ("zzz = 3", "Choose from: select"),
        ("min-lines = 0", "whole number"),
        ("min-lines = true", "whole number"),
        ("select = 'explicit-skips'", "list of strings"),
        ("exclude = [1]", "list of strings"),
        ("exclude = ['!']", "exclude"),
        ("select = ['explicit-skip']", "select: .* Did you mean 'explicit-skips'"),
        ("select = [", r"pyproject\.toml: "),
    ],
)
def test_wrong_settings(root, settings, message):
    configure(root, settings)
    with pytest.raises(CodemodsError, match=message):
        invoke(root, "check")


def test_wrong_settings_are_one_line_and_status_2(root):
    configure(root, "exclud = []")
    done = run(root, "check", text=True)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr == (
        f"error: {root}/pyproject.toml: [tool.codemods] has no setting 'exclud'. Did you mean 'exclude'?\n"
    )


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"ruff.toml": "[format]\nquote-style = 'single'"}, b"self.skipTest('cannot seek')"),
        ({"ruff.toml": "line-length = 38"}, b'self.skipTest(\n                "cannot seek"\n            )'),
        ({".flake8": "[flake8]\nmax-line-length = 38"}, b"self.skipTest(\n"),
        ({"pyproject.toml": "[tool.black]\nline-length = 38"}, b"self.skipTest(\n"),
        ({"ruff.toml": "not toml [", "setup.cfg": "not ini"}, b'self.skipTest("cannot seek")'),
    ],
)
def test_new_code_follows_the_projects_style(root, files, expected):
    write(root, files)
    assert expected in rewritten(root, SAFE)


def test_without_settings_new_code_follows_the_files_quotes(root):
    assert b"self.skipTest('cannot seek')" in rewritten(root, SAFE + b"NAME = 'x'\n")


def test_a_workspace_that_is_read_again_has_the_links_of_today(root):
    write(root, {"test_a.py": SAFE})
    workspace = Workspace([root])
    write(root, {"test_b.py": SAFE})
    (root / "test_link.py").symlink_to("test_a.py")
    assert workspace.reread().links == {"test_link.py": "test_a.py"}
    assert workspace.links == {}
