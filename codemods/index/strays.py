"""This module finds the files among the tests that nothing leads to."""

import posixpath
from collections.abc import Iterator

from codemods.index.files import stem_of
from codemods.index.module import Module
from codemods.index.project import Project


def stray_modules(project: Project) -> Iterator[Module]:
    """A module that any other test code or text file names may be run in a way that we do not know."""
    files, suite = project.files, project.suite
    folders = {posixpath.dirname(module.path) for module in suite.test_code if module in suite.with_tests}
    for module in files.modules:
        if (
            posixpath.dirname(module.path) not in folders
            or suite.is_test_code(module)
            or files.is_collected(module.path)
        ):
            continue
        stem = stem_of(module.path)
        if any(other is not module for other in files.with_word(stem)) or files.outside_importers_of(module.path):
            continue
        if not any(stem.encode("utf-8", "replace") in data for _, data in project.workspace.other_texts()):
            yield module
