"""A file that is also reached through a symbolic link runs a second time, among other neighbours."""

import posixpath
from collections.abc import Collection, Iterator

from codemods.index.project import Project
from codemods.operations.operation import Doubt


def link_doubts(project: Project, paths: Collection[str]) -> Iterator[Doubt]:
    """A link to a folder that holds all the edited files shows the same code in both places."""
    for link, target in project.workspace.links.items():
        inside = [path for path in paths if f"{path}/".startswith(f"{target}/")]
        has_other_neighbours = target in paths and posixpath.dirname(link) != posixpath.dirname(target)
        if has_other_neighbours or (inside and target not in paths and len(inside) < len(paths)):
            yield Doubt(f"{inside[0]} is also reached through the link {link}, where its imports may differ.")
            return
