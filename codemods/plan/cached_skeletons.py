"""The skeletons of a project's files are kept from one run to the next, so that most bodies need no parse."""

import ast
from collections.abc import Mapping
from typing import Any

from codemods.index.bodies import Body, Sketch
from codemods.index.project import Project
from codemods.index.skeletons import Skeleton
from codemods.plan.cache_folder import Cache
from codemods.workspace.snapshot import Workspace

_STATEMENTS = {kind.__name__: kind for kind in ast.stmt.__subclasses__()}


class CachedSkeletons:
    """A project has one entry. Each skeleton in it names the bytes that it fits, so an old one does no harm."""

    def __init__(self, cache: Cache, workspace: Workspace) -> None:
        self._entry = cache.entry("skeletons", workspace.root)
        self.known: Mapping[str, Skeleton] = self._entry.load(_from_json) or {}

    def update(self, project: Project) -> None:
        project.skeletons.learn(project.files.loaded)
        found = {path: item for path, item in project.skeletons.known.items() if path in project.snapshot.paths}
        if found != self.known:
            self._entry.store([(path, item.digest, list(map(_as_json, item.bodies))) for path, item in found.items()])


def _as_json(body: Body) -> object:
    *place, (outline, work, *facts) = body
    return place, outline, [kind.__name__ for kind in work], facts


def _from_json(files: Any) -> dict[str, Skeleton]:
    return {path: Skeleton(digest, [_body_from(*body) for body in bodies]) for path, digest, bodies in files}


def _body_from(place: Any, outline: int, work: list[str], facts: Any) -> Body:
    return Body._make([*place, Sketch(outline, tuple([_STATEMENTS[name] for name in work]), *facts)])
