"""Imports flow one way. docs/architecture.md says why."""

import ast
import graphlib
import importlib.util
import re
import subprocess
import sys

import pytest

import codemods.api
from tests.support import REPOSITORY

PACKAGE = REPOSITORY / "codemods"
RULES = {"model", "workspace", "index", "clones", "edits", "operations", "patterns", "api"}
PLANNING = RULES | {"transforms", "user_rules", "plan"}
MAY_IMPORT = {
    "__init__": set(),
    "model": set(),
    "workspace": {"model"},
    "index": {"model", "workspace"},
    "clones": {"model", "workspace", "index"},
    "edits": {"model", "workspace", "index"},
    "operations": RULES - {"operations", "patterns", "api"},
    "patterns": RULES - {"patterns", "api"},
    "api": RULES - {"api"},
    "transforms": RULES,
    "user_rules": RULES | {"transforms"},
    "plan": PLANNING - {"plan"},
    "testing": PLANNING,
    "verify": PLANNING,
    "forge": PLANNING - {"transforms"},
    "ui": PLANNING | {"verify", "forge"},
    "cli": PLANNING | {"verify", "forge", "ui"},
    "__main__": {"cli"},
}
LIBRARY_USERS = {
    "rich": {"ui"},
    "typer": {"cli"},
    "libcst": {"edits", "user_rules"},
    "git": {"forge"},
    "httpx": {"forge"},
    "subprocess": {"edits", "verify", "forge", "ui"},
}


def nodes(folder=PACKAGE):
    for path in sorted(folder.rglob("*.py")):
        relative = path.relative_to(REPOSITORY)
        for node in ast.walk(ast.parse(path.read_bytes())):
            yield relative.parts[1].removesuffix(".py"), relative, node


def imports(folder=PACKAGE):
    for part, path, node in nodes(folder):
        if isinstance(node, ast.Import):
            yield from ((part, path, alias.name.split(".")) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            name = "." * node.level + (node.module or "")
            module = importlib.util.resolve_name(name, ".".join(path.parent.parts))
            yield from ((part, path, [*module.split("."), alias.name]) for alias in node.names)


def test_the_allowed_imports_have_no_cycle():
    assert set(graphlib.TopologicalSorter(MAY_IMPORT).static_order()) == MAY_IMPORT.keys()


def test_each_part_imports_only_what_it_may():
    assert {part for part, _, _ in nodes()} <= MAY_IMPORT.keys()
    wrong = [
        f"{path} imports {'.'.join(name)}"
        for part, path, name in imports()
        if (name[0] == "codemods" and not set(name[1:2]) <= MAY_IMPORT[part] | {part})
        or part not in LIBRARY_USERS.get(name[0], {part})
    ]
    assert wrong == []


def test_only_the_interface_prints_and_no_transform_touches_a_file():
    touching = {"open", "read_bytes", "read_text", "write_bytes", "write_text"}
    wrong = [
        f"{path}:{node.lineno} calls {name}"
        for part, path, node in nodes()
        if isinstance(node, ast.Call)
        for name in [getattr(node.func, "id", None) or getattr(node.func, "attr", None)]
        if (name == "print" and part not in ("ui", "cli")) or (name in touching and part == "transforms")
    ]
    assert wrong == []


@pytest.mark.parametrize("argument", ["--help", "list"])
def test_quick_commands_import_nothing_slow(argument):
    command = [sys.executable, "-X", "importtime", "-m", "codemods", argument]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert imported.isdisjoint({"libcst", "git", "httpx"})


@pytest.mark.parametrize(
    "folder",
    sorted(PACKAGE.glob("transforms/dead_*")) + sorted(PACKAGE.glob("transforms/pytest_*")),
    ids=lambda folder: folder.name,
)
def test_these_rules_use_the_public_api_alone(folder):
    """They show that a stranger's rule can do as much."""
    own = folder.name.partition("_")[0]  # The two rules of a pair may share code.
    public = [["codemods", "api", name] for name in codemods.api.__all__]
    wrong = [
        f"{path} imports {'.'.join(name)}"
        for _, path, name in imports(folder)
        if name[0] == "codemods" and name not in public and not ".".join(name).startswith(f"codemods.transforms.{own}_")
    ]
    wrong += [
        f"{path}:{node.lineno} reads {node.attr}"
        for _, path, node in nodes(folder)
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", "") != "self"
        if re.fullmatch(r"_[a-z]\w*", node.attr) and node.attr not in ("_replace", "_fields")
    ]
    assert wrong == []
