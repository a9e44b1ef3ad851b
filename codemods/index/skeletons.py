"""A skeleton says where the function bodies of one file are. With it, the rest can be parsed in a fraction of the time.

It is plain data that follows from the file's bytes alone, so another process or an earlier run can supply it.
"""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

from codemods.index.bodies import Body, functions_in, sketch, worth_leaving_out
from codemods.index.module import Module
from codemods.workspace.digest import digest_of
from codemods.workspace.source import SourceFile, UnreadableError


class Skeleton(NamedTuple):
    digest: str  # It fits only the bytes that have this digest.
    bodies: list[Body]


# This is given the bytes of files by their paths, and returns the skeletons that it can get sooner than a parse here.
Supplier = Callable[[Mapping[str, bytes]], Mapping[str, Skeleton]]


class Skeletons:
    """This holds the skeletons that are known, by path."""

    def __init__(self, known: Mapping[str, Skeleton] | None = None, supplier: Supplier | None = None) -> None:
        self.known, self.supplier = dict(known or {}), supplier

    def bodies_of(self, path: str, data: bytes) -> list[Body] | None:
        skeleton = self.known.get(path)
        return skeleton.bodies if skeleton and skeleton.digest == digest_of([data]) else None

    def prepare(self, files: Mapping[str, bytes]) -> None:
        """These files are about to be parsed."""
        if self.supplier:
            missing = {path: data for path, data in files.items() if self.bodies_of(path, data) is None}
            self.known.update(self.supplier(missing))

    def learn(self, modules: Iterable[Module]) -> None:
        for module in modules:
            if self.bodies_of(module.path, module.source.data) is None:
                found = (function.body_to_leave_out for function in module.all_functions)
                self.known[module.path] = _skeleton(module.source, found)


def parse_for_skeletons(files: Mapping[str, bytes]) -> dict[str, Skeleton]:
    """No tree is kept. A file that cannot be parsed has no skeleton."""
    skeletons = {}
    for path, data in files.items():
        with suppress(UnreadableError, RecursionError):
            source = SourceFile(path, data)
            found = (worth_leaving_out(node, sketch(node), source) for node in functions_in(source.parse()))
            skeletons[path] = _skeleton(source, found)
    return skeletons


def _skeleton(source: SourceFile, bodies: Iterable[Body | None]) -> Skeleton:
    return Skeleton(digest_of([source.data]), list(filter(None, bodies)))
