"""This module finds the files that may be test code, and parses each file at most once."""

import posixpath
import re
from bisect import bisect
from collections import defaultdict
from functools import cache, cached_property

from codemods.index.locator import Locator, folders_above
from codemods.index.memo import Memo, remembered
from codemods.index.module import Module
from codemods.index.names import Names
from codemods.index.skeletons import Skeletons
from codemods.model import Problem, Progress
from codemods.workspace.snapshot import Snapshot
from codemods.workspace.source import UnreadableError

_TEST_TREE = re.compile(r"(unit_?|\w+[_-])?tests?|testsuite|tests[_-]\w+")
_TEST_FOLDER = re.compile(r"_?test\w*|\w+_testing")
_SUPPORT_STEM = re.compile(
    r"(^|_)(test\w*|helpers?|utils?|base|common|support|fixtures?|checks?|mixins?|assert\w*)($|_)"
)
_MOST_KEPT_WHOLE = 8_000_000  # The trees of this many bytes of test code take about 400 MB.
_SMALL_SHARE = 0.1
_WORD = re.compile(rb"\w+")
# An import goes on after a backslash, and in brackets, which a `)` in a comment does not close.
_REST_OF_IMPORT = rb" (?:[^\r\n(\\]++|\\\r?\n?)*+(?:\((?:[\w\s,]++|#[^\r\n]*+)*+\)|\([^)]*)?"
# Each first word has its own pattern, since only a fixed beginning is searched quickly.
_FROM, _IMPORT = (re.compile(word + _REST_OF_IMPORT) for word in (b"from", b"import"))


@cache
def stem_of(path: str) -> str:
    folder, name = posixpath.split(path)
    return posixpath.basename(folder) if name == "__init__.py" else name.removesuffix(".py")


class Files:
    def __init__(self, snapshot: Snapshot, earlier: "Files | None", progress: Progress, skeletons: Skeletons) -> None:
        self.snapshot, self._skeletons = snapshot, skeletons
        self.problems: dict[str, Problem] = {}
        self.memo = Memo()
        self._first: Files | None = earlier and (earlier._first or earlier)  # Its index of words serves all.
        self._holders: dict[str, list[Module]] = {}
        self._outside_importers: dict[str, list[str]] = {}
        self._statements: dict[bytes, dict[bytes, list[bytes]]] = earlier._statements if earlier else {}
        self._modules: dict[str, Module | None] = {}
        self._reusable: dict[str, Module | None] = {**earlier._reusable, **earlier._modules} if earlier else {}
        self._failures: dict[str, tuple[bytes, Problem]] = dict(earlier._failures) if earlier else {}
        if earlier:
            self._failures.update((path, (earlier.data(path), problem)) for path, problem in earlier.problems.items())
        has_same_paths = earlier and earlier.snapshot.paths == snapshot.paths
        self.names: Names = Names(earlier.names.locator if earlier and has_same_paths else Locator(snapshot), self.load)
        paths = self._likely_test_code()
        self._leaves_bodies_out = not earlier and self._needs_few_bodies(paths)
        if self._leaves_bodies_out:
            skeletons.prepare({path: self.data(path) for path in paths})
        for done, path in enumerate(paths):
            progress("Reading", done, len(paths))
            self.load(path)
        self._leaves_bodies_out = True  # Of the library, little but the names is ever needed.
        self.modules = self._with_support([module for path in paths if (module := self.load(path))])

    def _needs_few_bodies(self, paths: list[str]) -> bool:
        """The trees of a large suite would take too much memory, and a run on a few files looks into few others."""
        sizes = {path: len(self.data(path)) for path in paths}
        wanted = sum(size for path, size in sizes.items() if self.snapshot.workspace.may_rewrite(path))
        total = sum(sizes.values())
        return total > _MOST_KEPT_WHOLE or (bool(self._skeletons.supplier) and wanted < _SMALL_SHARE * total)

    @property
    def size(self) -> int:
        """This counts the bytes of `modules`."""
        return sum(len(module.source.data) for module in self.modules)

    @property
    def loaded(self) -> list[Module]:
        """These have been parsed so far, whether they are test code or not."""
        return list(filter(None, self._modules.values()))

    def load(self, path: str) -> Module | None:
        if path not in self._modules:
            self._modules[path] = self._parse(path)
        return self._modules[path]

    def module_at(self, location: str | None) -> Module | None:
        """This is `load` for a place that may be a folder, or a file that does not exist."""
        return self.load(location) if location and location in self.snapshot.paths else None

    def _parse(self, path: str) -> Module | None:
        try:
            earlier = self._reusable.get(path)
            if earlier and earlier.source.data == self.snapshot.read(path):
                return earlier
            # How deep the parser may go depends on the stack, so a second try could give another answer.
            if (failure := self._failures.get(path)) and failure[0] == self.snapshot.read(path):
                self.problems[path] = failure[1]
                return None
            source = self.snapshot.source(path)
            if not self._leaves_bodies_out:
                return Module(source)
            module = Module(source, self._skeletons.bodies_of(path, source.data) or ())
            module.set_bodies_aside()
            return module
        except UnreadableError as error:
            self.problems[path] = Problem(path, error.line, str(error))
        except RecursionError:
            self.problems[path] = Problem(path, 0, "nested too deeply to analyse")
        return None

    @cached_property
    def _parsed(self) -> dict[str, Module]:
        return {module.path: module for module in self.modules}

    def is_parsed(self, path: str) -> bool:
        """The result says whether it is among `modules`, which were read as possible test code."""
        return path in self._parsed

    @cached_property
    def _by_word(self) -> dict[str, list[Module]]:
        found: defaultdict[str, list[Module]] = defaultdict(list)
        for module in self.modules:
            for word in module.words:
                found[word].append(module)
        return found

    def with_word(self, word: str) -> list[Module]:
        """The result holds those of `modules` whose text holds it."""
        if word not in self._holders:
            first = self._first or self
            found = [m for m in first._by_word.get(word, ()) if self._parsed.get(m.path) is m]
            found += [module for module in self._rewritten if word in module.words]
            self._holders[word] = sorted(found, key=lambda module: module.path)
        return self._holders[word]

    @cached_property
    def _rewritten(self) -> list[Module]:
        first = self._first or self
        return [module for module in self.modules if first._parsed.get(module.path) is not module]

    @cached_property
    def _by_import(self) -> dict[str, list[Module]]:
        found: defaultdict[str, list[Module]] = defaultdict(list)
        for module in self.modules:
            for path in self.names.locations(module):
                found[path].append(module)
        return found

    def importers(self, module: Module) -> list[Module]:
        """The result holds those of `modules` that import it."""
        return self._by_import.get(module.path, [])

    def imported_by(self, module: Module) -> list[Module]:
        """The result holds those of `modules` that it imports."""
        return [self._parsed[path] for path in self.names.locations(module) if path in self._parsed]

    def pytest_collects(self, path: str) -> bool:
        workspace = self.snapshot.workspace
        return any(config.is_test_file(workspace.absolute(path)) for config in workspace.pytest.above(path))

    def is_collected(self, path: str) -> bool:
        return self.pytest_collects(path) or posixpath.basename(path).startswith("test")

    def _folder_name(self, folder: str) -> str:
        return posixpath.basename(folder) or self.snapshot.workspace.root.name

    @remembered
    def test_folders_of(self, path: str) -> list[str]:
        """The result holds the folders above the path whose names say that they hold tests."""
        above = list(folders_above(path))
        trees = [folder for folder in above if _TEST_TREE.fullmatch(self._folder_name(folder))]
        if "" in trees and not self.names.locator.is_package("") and self._folder_name("") not in ("test", "tests"):
            trees.remove("")  # A project called `load-test` is not all tests.
        return [*trees, *(f for f in above[:1] if f and _TEST_FOLDER.fullmatch(posixpath.basename(f)))]

    def _likely_test_code(self) -> list[str]:
        paths = self.snapshot.paths
        collected = {path for path in paths if self.is_collected(path)}
        flat = {posixpath.dirname(path) for path in collected}
        flat = {folder for folder in flat if not self.names.locator.is_package(folder)}
        return sorted(
            path
            for path in paths
            if path in collected
            or path in self.snapshot.workspace.named_files
            or stem_of(path) == "conftest"
            or posixpath.dirname(path) in flat
            or self.test_folders_of(path)
        )

    def _with_support(self, modules: list[Module]) -> list[Module]:
        """This adds the modules elsewhere that the tests import and whose names say that they serve tests."""
        seen = {module.path for module in modules}
        for module in modules:
            for path in self.names.locations(module):
                if path.endswith(".py") and path not in seen:
                    seen.add(path)
                    if re.search(r"(^|[/_])test", path) and (found := self.load(path)):
                        modules.append(found)
        return sorted(modules, key=lambda module: module.path)

    @remembered
    def looks_like_support(self, module: Module) -> bool:
        """The result says whether the assertions in it are the tests' own, rather than the library's."""
        if self.is_collected(module.path) or self.test_folders_of(module.path):
            return True
        if module.imports_package("unittest", "pytest", "hypothesis") or re.search(r"(^|[/_])test", module.path):
            return True
        is_beside_tests = not self.names.locator.is_package(posixpath.dirname(module.path))
        return is_beside_tests and bool(_SUPPORT_STEM.search(stem_of(module.path)))

    def data(self, path: str) -> bytes:
        try:
            return self.snapshot.read(path)
        except UnreadableError:
            return b""

    @cached_property
    def _outside_imports(self) -> dict[str, list[tuple[str, bytes]]]:
        """Each word in the imports of the files that were not parsed has its files and statements here."""
        found: dict[str, list[tuple[str, bytes]]] = {}
        stems = {stem_of(path).encode("utf-8", "surrogateescape") for path in self.snapshot.paths}
        for path in sorted(self.snapshot.paths.difference(self._parsed)):
            if (data := self.data(path)) not in self._statements:
                self._statements[data] = _import_statements(data)
            for statement, words in self._statements[data].items():
                for word in stems.intersection(words):
                    found.setdefault(word.decode(), []).append((path, statement))
        return found

    def outside_importers_of(self, target: str) -> list[str]:
        """These files beyond `modules` import this one, to judge from their text."""
        if target not in self._outside_importers:
            candidates = self._outside_imports.get(stem_of(target), [])
            found = (
                path for path, statement in candidates if path != target and self._leads_to(path, statement, target)
            )
            self._outside_importers[target] = list(dict.fromkeys(found))
        return self._outside_importers[target]

    def _leads_to(self, importer: str, statement: bytes, target: str) -> bool:
        keyword, *words = re.findall(r"[\w.]+", statement.decode("ascii", "ignore"))
        for word in words[:1] if keyword == "from" else words:
            module, level = word.lstrip("."), len(word) - len(word.lstrip("."))
            with_stem = ".".join(filter(None, [module, stem_of(target)]))
            if any(
                self.names.locator.find(importer, name, level) == target
                for name in (module, with_stem)
                if name or level
            ):
                return True
        return False

    def outside_importers(self, module: Module) -> list[Module]:
        return [other for path in self.outside_importers_of(module.path) if (other := self.load(path))]

    def unreadable_with(self, name: str) -> str | None:
        """The result is a file that could not be parsed and whose text holds the name."""
        needle = name.encode()
        return next((path for path in self.problems if _has_word(self.data(path), needle)), None)


def _import_statements(data: bytes) -> dict[bytes, list[bytes]]:
    """The result holds all that looks like an import, each with its words."""
    from_imports = list(_FROM.finditer(data))
    starts = [hit.start() for hit in from_imports]
    found = list(from_imports)
    for hit in _IMPORT.finditer(data):
        earlier = bisect(starts, hit.start())
        is_part_of_from = earlier and hit.start() < from_imports[earlier - 1].end()
        if not is_part_of_from:
            found.append(hit)
    return {hit[0]: _WORD.findall(hit[0]) for hit in found}


def _has_word(data: bytes, word: bytes) -> bool:
    return word in data and bool(re.search(rb"\b" + re.escape(word) + rb"\b", data))
