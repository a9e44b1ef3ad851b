"""A renamed test, helper or class takes its references along, and says what it cannot follow."""

import pytest

from codemods.api import rule
from codemods.model import Decline
from codemods.operations.rename import rename
from codemods.plan.opening import open_project
from codemods.testing import assert_rewrites
from codemods.workspace.snapshot import Workspace
from tests.support import write

SUITE = """\
__all__ = ["Base"]


class Base:
    def check(self):
        assert self

    def test_one(self):
        self.check()


class TestChild(Base):
    def check(self):
        super().check()
"""


@pytest.mark.parametrize(
    ("target", "name"), [("Base", "Checks"), ("Base.check", "verify"), ("Base.test_one", "test_first")]
)
def test_overrides_and_references_follow(target, name):
    @rule("mine", renames_tests=True)
    def mine(file):
        if definition := next((item for item in file.suite.tests if item.name == "test_one"), None):
            base, _, member = target.partition(".")
            found = definition.owner.member(member) if member else definition.owner
            if found and found.name == (member or base):
                yield file.change(found.node, "Rename", found.rename(name))

    assert_rewrites(mine, SUITE, SUITE.replace(target.rpartition(".")[2], name))


def renaming(root, files, old, new):
    write(root, {"pyproject.toml": "[tool.codemods]\n", **files})
    project = open_project(Workspace([root]))
    return rename(project, project.files.load("test_m.py").own(old), new)


def test_the_ids_of_a_class_and_its_importers_change(tmp_path):
    files = {"test_m.py": "class TestA:\n    def test_x(self): ...\n", "test_n.py": "from test_m import TestA\n"}
    operation = renaming(tmp_path, files, "TestA", "TestB")
    assert (operation.concerns, operation.files) == ((), ("test_m.py", "test_n.py"))
    assert operation.renamed == {f"{path}::TestA::test_x": f"{path}::TestB::test_x" for path in operation.files}


def test_a_function_that_starts_to_run_is_revived(tmp_path):
    operation = renaming(tmp_path, {"test_m.py": "def tset_x(): ...\ndef test_y(): ...\n"}, "tset_x", "test_x")
    assert (operation.renamed, operation.revived) == ({}, ("test_m.py::test_x",))


@pytest.mark.parametrize(
    ("extra", "new", "answer"),
    [
        ({}, "check_x", "no-good-name"),
        ({}, "test_y", "no-good-name"),
        ({"golden/test_m/test_x.txt": "1\n"}, "test_z", "reads-own-name"),
        ({"known_failures.txt": "test_m.py::test_x\n"}, "test_z", "unsafe"),
    ],
)
def test_a_name_that_matters_elsewhere_stays_or_is_unsafe(tmp_path, extra, new, answer):
    files = {"test_m.py": "def test_x(): ...\ndef test_y(): ...\n", **extra}
    [concern] = renaming(tmp_path, files, "test_x", new).concerns
    assert (concern.reason if isinstance(concern, Decline) else "unsafe") == answer
