"""A rule sees the whole suite through this class."""

from typing import TYPE_CHECKING

from codemods.index.project import Project

if TYPE_CHECKING:
    from codemods.api.file import File


class Suite:
    """This holds read-only facts about all the test code."""

    def __init__(self, project: Project) -> None:
        self.project = project  # The index is for the built-in transforms, and is not stable.

    @property
    def files(self) -> "list[File]":
        """These are the files of test code, in the order of their paths."""
        from codemods.api.file import File

        return [File(self, module) for module in self.project.suite.test_code]
