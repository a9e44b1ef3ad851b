"""The docs say what the code does."""

import dataclasses
import re

import pytest
import typer

from codemods.cli.commands import app
from codemods.testing import assert_rewrites
from codemods.transforms.catalog import TRANSFORMS
from codemods.workspace.settings import Settings
from tests.support import FIXTURES, REPOSITORY, invoke
from tests.support.cases import load
from tests.support.docs import EXAMPLE, PAGES, with_current_examples

AS_ANCHOR = str.maketrans("-", " ", "`")


def text_of(path):
    return (REPOSITORY / path).read_text(encoding="utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_equal_their_fixtures(page):
    text = text_of(page)
    assert text == with_current_examples(text), "run python -m tests.support.docs"
    assert text.count("```diff") == len(EXAMPLE.findall(text))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", text_of(page)):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or f"# {anchor}\n".replace("-", " ") in text_of(target).lower().translate(AS_ANCHOR)


@pytest.mark.parametrize("transform", TRANSFORMS, ids=lambda transform: transform.name)
def test_a_transforms_page_has_examples_and_exactly_its_reasons(transform):
    text = text_of(f"docs/{transform.name}.md")
    codes = re.findall(r"^\| `([\w-]+)` \|", text.partition("## Decline reasons")[2], re.MULTILINE)
    assert set(codes) == transform.reasons.keys()
    assert EXAMPLE.search(text)
    assert f"(docs/{transform.name}.md)" in text_of("README.md")


def test_every_command_flag_and_setting_is_documented():
    commands = typer.main.get_command(app).commands
    flags = {flag for command in commands.values() for item in command.params for flag in item.opts}
    words = [f"codemods {name}" for name in commands] + [f"`{flag}" for flag in flags if flag[0] == "-"]
    manual = "".join(map(text_of, PAGES))
    assert [word for word in words if word not in manual] == []
    keys = {field.name.replace("_", "-") for field in dataclasses.fields(Settings)}
    assert [key for key in keys if f"| `{key}` |" not in text_of("docs/settings.md")] == []


def test_ci_runs_the_readmes_test_command():
    [command] = [line for line in text_of("README.md").splitlines() if "bin/pytest" in line]
    assert f"\n({command})\n" in text_of(".ci/run")


def test_the_readmes_findings_are_real(tmp_path):
    command, *shown = re.search(r"```console\n(.*?)```", text_of("README.md"), re.DOTALL)[1].splitlines()
    root = load(FIXTURES / "dead-checks/the-first-example").copy_to(tmp_path / "suite")
    printed = invoke(root, *command.split()[2:]).stdout.splitlines()
    assert shown == [line for line in printed if line.startswith("test_")]


def test_the_rule_on_the_architecture_page_works():
    code = re.search(r"```python\n(.*?)```", text_of("docs/architecture.md"), re.DOTALL)[1]
    exec(code, defined := {})
    before = "import unittest\n\n\nclass RowsTest(unittest.TestCase):\n"
    before += "    def test_count(self):\n        self.assertTrue(2, 3)\n"
    assert_rewrites(defined["compare_values"], before, before.replace("assertTrue", "assertEqual"))
