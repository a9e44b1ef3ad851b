"""A project holds all that is known about one state of the files."""

from functools import cached_property

from codemods.index.checks import Checks
from codemods.index.decorators import Decorators
from codemods.index.files import Files
from codemods.index.fixtures import Fixtures
from codemods.index.hierarchy import Hierarchy
from codemods.index.marks import Marks
from codemods.index.memo import Memo
from codemods.index.references import References
from codemods.index.runner import Runner
from codemods.index.skeletons import Skeletons
from codemods.index.suite import CollectedTests
from codemods.index.uses import Uses
from codemods.model import Progress, no_progress
from codemods.workspace.snapshot import Snapshot


class Project:
    """Facts are worked out when first asked for. Files unchanged since `earlier` are not parsed again."""

    def __init__(
        self,
        snapshot: Snapshot,
        earlier: "Project | None" = None,
        progress: Progress = no_progress,
        skeletons: Skeletons | None = None,
    ) -> None:
        self.snapshot = snapshot
        self.workspace = snapshot.workspace
        self.settings = snapshot.workspace.settings
        self.skeletons: Skeletons = earlier.skeletons if earlier else skeletons or Skeletons()
        self.files: Files = Files(snapshot, earlier.files if earlier else None, progress, self.skeletons)
        self.names = self.files.names
        self.memo = Memo()

    @cached_property
    def hierarchy(self) -> Hierarchy:
        return Hierarchy(self.names, (cls for module in self.files.modules for cls in module.all_classes))

    @cached_property
    def suite(self) -> CollectedTests:
        return CollectedTests(self.files, self.hierarchy, self.runner)

    @cached_property
    def marks(self) -> Marks:
        return Marks(self.runner)

    @cached_property
    def decorators(self) -> Decorators:
        return Decorators(self.names, self.hierarchy, self.marks, self.settings.transparent_decorators)

    @cached_property
    def checks(self) -> Checks:
        return Checks(self.files, self.hierarchy)

    @cached_property
    def uses(self) -> Uses:
        return Uses(self.files, self.hierarchy)

    @cached_property
    def runner(self) -> Runner:
        return Runner(self.files)

    @cached_property
    def fixtures(self) -> Fixtures:
        return Fixtures(self.files, self.hierarchy, self.runner)

    @cached_property
    def references(self) -> References:
        return References(self.files)
