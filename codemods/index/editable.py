"""This module decides which modules are test code, the only code that is ever edited."""

import posixpath
import re
from collections.abc import Iterable

from codemods.index.collection import Collection, Exclusion
from codemods.index.files import Files, stem_of
from codemods.index.locator import folders_above
from codemods.index.module import Module
from codemods.index.runner import Runner

# A suite that runs with `unittest discover -p "*_tests.py"` may have no file that pytest would collect.
_NAMED_FOR_TESTS = re.compile(r"(?i)(tests?|_spec)$")


def find_test_code(
    files: Files, runner: Runner, collection: Collection, with_tests: set[Module], inherited: dict[Module, bool]
) -> list[Module]:
    """`inherited` has each module with a class or function of some test, and says whether it holds a test itself."""
    reached = [module for module in files.modules if not collection.exclusion(module.path)]
    collected = {module for module in reached if module in with_tests and files.is_collected(module.path)}
    with_own_pattern = (m for m in reached if m in with_tests and _NAMED_FOR_TESTS.search(stem_of(m.path)))
    folders = {folder for module in (*collected, *with_own_pattern) for folder in folders_above(module.path)}

    def is_in_test_folder(module: Module) -> bool:
        return not folders.isdisjoint(files.test_folders_of(module.path))

    def is_run(module: Module) -> bool:
        """Without settings for pytest, the suite's own runner may be given any module by name, as CPython's is."""
        is_given = module in with_tests and (collection.is_named(module.path) or not runner.config(module.path).present)
        return is_in_test_folder(module) and (is_given or files.is_collected(module.path))

    found = collected | {module for module in reached if is_run(module) or stem_of(module.path) == "conftest"}
    found.update(conftest for module in collected for conftest in runner.conftests(module))
    used = _imported_by(files, [*found, *(plugin for module in found for plugin in runner.plugins(module).modules)])
    found.update(filter(is_in_test_folder, used))
    beside = {posixpath.dirname(module.path) for module in collected}
    candidates = {
        module
        for module in used - found
        if inherited.get(module)
        or (posixpath.dirname(module.path) in beside and (module in inherited or files.looks_like_support(module)))
    }
    tests = {*found, *candidates, *with_tests, *filter(is_in_test_folder, files.modules)}
    support = {module for module in candidates if _serves_only(files, module, tests)}
    own = (module for module in found | support if not _is_example(runner, module))
    return sorted(own, key=lambda module: module.path)


def _is_example(runner: Runner, module: Module) -> bool:
    """A plugin's tests run these files through pytester, and count their outcomes."""
    folders = runner.config(module.path).options.get("pytester_example_dir", ())
    paths = (posixpath.normpath(posixpath.join(runner.rootdir(module.path), folder)) for folder in folders)
    return any(module.path.startswith(f"{path}/") for path in paths)


def _imported_by(files: Files, starts: Iterable[Module]) -> set[Module]:
    """The result holds these modules, their packages, and all that they import, however indirectly."""
    seen, pending = set(), list(starts)
    for module in pending:
        if module not in seen and files.is_parsed(module.path):
            seen.add(module)
            packages = (posixpath.join(folder, "__init__.py") for folder in folders_above(module.path))
            pending += [*files.imported_by(module), *filter(None, map(files.load, filter(files.is_parsed, packages)))]
    return seen


def _serves_only(files: Files, module: Module, tests: set[Module]) -> bool:
    """A module that the library imports too, or that nothing imports, is not ours to edit."""
    outside = (other for other in files.outside_importers(module) if module.path in files.names.locations(other))
    importers = [*files.importers(module), *outside]
    return bool(importers) and all(other in tests for other in importers)


def folders_outside_testpaths(files: Files, collection: Collection, with_tests: Iterable[Module]) -> list[str]:
    """These hold tests that count only when the user names them."""
    folders = set()
    for module in with_tests:
        is_outside = collection.exclusion(module.path) is Exclusion.OUTSIDE_TESTPATHS
        if is_outside and files.is_collected(module.path) and files.snapshot.workspace.may_rewrite(module.path):
            outermost = min(files.test_folders_of(module.path), key=len, default=posixpath.dirname(module.path))
            folders.add(outermost or module.path)
    return sorted(folder for folder in folders if folders.isdisjoint(folders_above(folder)))
