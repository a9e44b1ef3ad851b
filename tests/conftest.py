import compileall
import functools
import os
import signal
from pathlib import Path

import pytest
import typer.testing

pytest.register_assert_rewrite("tests.support")


def pytest_sessionstart():
    """Under PYTHONDONTWRITEBYTECODE, each process that a test starts would compile all our source again."""
    compileall.compile_dir(Path(__file__).parents[1] / "codemods", quiet=1)


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    """The user's colours and git settings have no say in a test."""
    for name in list(os.environ):
        if name.startswith("GIT_") or name in ("NO_COLOR", "FORCE_COLOR", "COLUMNS", "CODEMODS_DEBUG"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")  # A pytest that a test starts is then ready sooner.


@pytest.fixture(autouse=True, scope="session")
def own_cache(tmp_path_factory):
    """No test reads or writes the cache of the user who runs it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CODEMODS_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True, scope="session")
def commands_built_once():
    """Typer's runner builds all the commands anew for each call, which takes longer than most calls do."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(typer.testing, "_get_command", functools.cache(typer.main.get_command), raising=False)
        yield


@pytest.fixture(autouse=True, scope="session")
def heeded_signals():
    """A job in the background or under nohup starts with these ignored, and hands that on to what it runs."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if hasattr(signal, "SIGHUP"):
        signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.fixture
def root(tmp_path):
    """An empty project."""
    folder = tmp_path.resolve() / "project"
    folder.mkdir()
    (folder / "pyproject.toml").write_text("[tool.codemods]\n")
    return folder
