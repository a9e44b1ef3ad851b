"""The index says of each file what pytest would do with it."""

import subprocess
import sys

import pytest

from codemods.index.project import Project
from codemods.workspace.snapshot import Snapshot, Workspace
from tests.support import findings, invoke, write
from tests.support.samples import SAFE, paths_to_change

PLAIN = "def test_a():\n    assert 1\n"


def open_index(root, files, *paths):
    write(root, files)
    return Project(Snapshot(Workspace([root / path for path in paths] or [root])))


def editable(project):
    return {module.path for module in project.suite.test_code}


@pytest.mark.parametrize("paths", [[], ["other", "tests/data"]], ids=["no-path", "named"])
def test_the_files_that_count_are_those_that_pytest_collects(root, paths):
    folders = ["tests", "tests/data", "tests/old", "tests/deep/gen_x", "tests/listed", "pkgs/a/t", "pkgs/a", "other"]
    files = {f"{folder}/test_{number}.py": PLAIN for number, folder in enumerate(folders)}
    files |= dict.fromkeys(["tests/test_slow_io.py", "tests/test_new.py", "tests/deep/test_glob.py"], PLAIN)
    files["pytest.ini"] = """
        [pytest]
        testpaths = tests pkgs/*/t
        norecursedirs = data deep/gen_*
        addopts = -ra --ignore tests/old --ignore-glob=*slow_*
        """
    files["tests/conftest.py"] = """
        collect_ignore = ["listed"]
        collect_ignore_glob = ["deep/*glob.py"]
        if not collect_ignore:
            collect_ignore.append("test_new.py")
            collect_ignore += ["test_0.py"]
        collect_ignore_glob += ["*.txt"]
        """
    project = open_index(root, files, *paths)
    command = [sys.executable, "-m", "pytest", "--collect-only", "-q", "--disable-plugin-autoload", *paths]
    lines = subprocess.run(command, cwd=root, capture_output=True, text=True, check=True).stdout.splitlines()
    ours = {path for path in editable(project) if project.workspace.may_rewrite(path) and "conftest" not in path}
    assert ours == {line.partition("::")[0] for line in lines if "::" in line}
    assert len(ours) == (2 if paths else 3)


def test_each_project_in_the_root_has_its_own_settings(root):
    files = {
        "pytest.ini": "[pytest]\ntestpaths = tests\nnorecursedirs = samples\n",
        "tests/test_m.py": PLAIN,
        "tests/samples/demo/pytest.ini": "",
        "tests/samples/demo/test_demo.py": PLAIN,
        "shop/tox.ini": "[pytest]\npython_files = spec_*.py\npython_functions = it_\naddopts = -vk 'not slow'\n",
        "shop/spec_cart.py": "def it_adds():\n    assert 1\n\n\ndef test_nothing():\n    assert 1\n",
    }
    project = open_index(root, files)
    assert editable(project) == {"tests/test_m.py", "shop/spec_cart.py"}
    cart = project.files.load("shop/spec_cart.py")
    assert [test.function.name for test in project.suite.tests if test.module is cart] == ["it_adds"]
    assert (project.runner.rootdir(cart.path), project.runner.rootdir("tests/test_m.py")) == ("shop", "")
    assert project.runner.selections(cart) == [("-k", "not slow", "shop/tox.ini")]


@pytest.mark.parametrize(
    ("name", "text", "wins"),
    [("pytest.toml", "", True), (".pytest.ini", "", True), ("pyproject.toml", "[tool.pytest]\n", False)],
)
def test_an_empty_settings_file_counts_only_if_it_is_named_after_pytest(root, name, text, wins):
    project = open_index(root, {name: text, "tox.ini": "[pytest]\n"})
    assert project.runner.config("test_m.py").file.name == (name if wins else "tox.ini")


def test_only_support_code_that_the_tests_use_is_edited(root):
    files = {"tests/test_m.py": f"from helpers import x\n{PLAIN}", "tests/helpers.py": "x = 1", "tests/data/app.py": ""}
    assert editable(open_index(root, files)) == {"tests/test_m.py", "tests/helpers.py"}


def test_check_names_the_tests_outside_testpaths(root):
    write(root, {"pytest.ini": "[pytest]\ntestpaths = tests\n", "tests/test_a.py": PLAIN, "slow/io/test_b.py": SAFE})
    assert "slow/io are outside pytest's testpaths" in " ".join(invoke(root, "check").stdout.split())
    assert (paths_to_change(root), paths_to_change(root, "slow")) == ([], ["slow/io/test_b.py"])
    assert "testpaths" not in invoke(root, "check", "slow").stdout


@pytest.mark.parametrize(("marker", "expected"), [("setup.py", "tests/unit/test_m.py"), ("README", "unit/test_m.py")])
def test_without_git_the_root_is_the_project_or_the_whole_package(tmp_path, marker, expected):
    write(tmp_path, {marker: "", "tests/__init__.py": "", "tests/unit/__init__.py": "", "tests/unit/test_m.py": SAFE})
    assert paths_to_change(tmp_path, "tests/unit") == [expected]


def test_a_file_that_a_link_shows_in_another_folder_needs_unsafe(root):
    write(root, {"sync/test_m.py": SAFE, "aio/__init__.py": ""})
    (root / "aio/test_m.py").symlink_to("../sync/test_m.py")
    assert paths_to_change(root) == []
    assert "aio/test_m.py" in findings(root, "--unsafe")["changes"][0]["note"]


def test_hooks_come_from_conftests_plugins_and_the_module(root):
    hooks = "def pytest_runtest_setup(item): ...\ndef pytest_collection_modifyitems(items): ...\n"
    files = {
        "pytest.ini": "[pytest]\naddopts = -p no:cacheprovider -p far_away\n",
        "conftest.py": "import pytest_mock\nfrom extra import pytest_configure\npytest_plugins = ['own', 'pytester']",
        "extra.py": "def pytest_configure(config): ...",
        "own.py": "@hookimpl(specname='pytest_runtest_call')\ndef pytest_wrap(item): ...",
        "b/conftest.py": hooks,
        "a/test_m.py": f"def pytest_generate_tests(metafunc): ...\n{PLAIN}",
    }
    project = open_index(root, files)
    module = project.files.load("a/test_m.py")
    assert {hook.name: hook.function.module.path for hook in project.runner.hooks(module)} == {
        "pytest_generate_tests": "a/test_m.py",
        "pytest_configure": "extra.py",
        "pytest_runtest_call": "own.py",
        "pytest_collection_modifyitems": "b/conftest.py",
    }
    assert project.runner.plugins(module).unknown == ("far_away",)


def test_the_fixtures_that_run_for_a_test(root):
    conftest = """
        import pytest
        from pytest import fixture as provide
        from shop.seeds import seed

        def make():
            @pytest.fixture
            def inner(tmp_path): ...
            return inner

        def _client(made): ...

        made = make()
        client = pytest.fixture(scope="module")(_client)

        @provide(name="db", params=[1, 2])
        def db_fixture(request):
            request.getfixturevalue("client")

        @pytest.fixture
        def idle(): ...

        @pytest.fixture
        def marked(): ...
        """
    test = """
        import pytest

        pytestmark = pytest.mark.usefixtures("marked")

        @pytest.fixture
        def db(db): ...

        @pytest.mark.parametrize("idle", [1])
        def test_a(db, idle, mocker, size=3): ...
        """
    seeds = "import pytest\n@pytest.fixture(autouse=True)\ndef seed(): ..."
    project = open_index(
        root, {"conftest.py": conftest, "test_m.py": test, "shop/__init__.py": "", "shop/seeds.py": seeds}
    )
    used = project.fixtures.used_by(project.suite.tests[0])
    assert sorted(item.function.name for item in used.fixtures) == [
        "_client",
        "db",
        "db_fixture",
        "inner",
        "marked",
        "seed",
    ]
    assert (used.builtin, used.unknown) == ({"request", "tmp_path"}, ("mocker",))
    assert [item.name for item in used.fixtures if item.has_params or item.scope != "function"] == ["db", "client"]


def test_which_modules_have_their_asserts_rewritten(root):
    files = dict.fromkeys(["tests/test_m.py", "tests/common.py", "tests/common_more.py"], PLAIN)
    project = open_index(
        root, files | {"tests/__init__.py": "import pytest\npytest.register_assert_rewrite('tests.common')"}
    )
    assert [project.runner.rewrites_asserts(project.files.load(path)) for path in files] == [True, True, False]
