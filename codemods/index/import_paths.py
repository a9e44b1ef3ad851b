"""This module says how one file can import another, in each way that the suite may be run."""

import posixpath

from codemods.index.locator import Locator, folders_above
from codemods.index.memo import remembered
from codemods.index.module import Module
from codemods.index.project import Project


def import_path(project: Project, importer: Module, target: str) -> str | None:
    """The result is how the importer would spell the target, which need not exist yet. It is None if it cannot."""
    if spelling := _spellings(importer, project.names.locator).get(target):
        return spelling
    relative, absolute = _relative(project, importer, target), _absolute(project, importer, target)
    if relative and (not absolute or _prefers_relative(project, importer, absolute)):
        return relative
    return _like_a_neighbour(project, importer, target) or absolute


@remembered
def _spellings(importer: Module, locator: Locator) -> dict[str | None, str]:
    """Each location from which the module imports names comes with its first spelling."""
    items = (item for item in reversed(importer.imports) if item.member)
    return {locator.find(importer.path, item.module, item.level): "." * item.level + item.module for item in items}


def _stem(path: str) -> str:
    return path.removesuffix(".py").removesuffix("/__init__")


def _relative(project: Project, importer: Module, target: str) -> str | None:
    stem = _stem(target)
    above, own = list(folders_above(f"{stem}.py")), list(folders_above(importer.path))
    common = next(folder for folder in own if folder in above)
    between = own[: own.index(common) + 1] + above[: above.index(common)]
    if not all(map(project.names.locator.is_package, between)):
        return None
    return "." * (own.index(common) + 1) + stem[len(common) :].lstrip("/").replace("/", ".")


def _absolute(project: Project, importer: Module, target: str) -> str | None:
    locator = project.names.locator
    root, name = locator.import_root(target), locator.module_name(target)
    if locator.is_package(root) or not all(part.isidentifier() for part in name.split(".")):
        return None
    if importer.imports_package(name.partition(".")[0]):
        return name
    config = project.runner.config(importer.path)
    if project.workspace.absolute(root) in config.pythonpath:
        return name
    # In its other modes, pytest puts the first folder that is no package on `sys.path`.
    return name if config.import_mode != "importlib" and root == locator.import_root(importer.path) else None


def _prefers_relative(project: Project, importer: Module, absolute: str) -> bool:
    if any(item.level for item in importer.imports):
        return True
    # A script has no package, and neither has a module under `python -m unittest discover tests`.
    may_lack_package = _is_script(importer) or not project.suite.shows_pytest
    if may_lack_package and not _folder_imports_relatively(project, posixpath.dirname(importer.path)):
        return False
    return not importer.imports_package(absolute.partition(".")[0])


def _is_script(module: Module) -> bool:
    return "__main__" in module.words


def _neighbours(project: Project, folder: str) -> list[Module]:
    return _by_folder(project).get(folder, [])


@remembered
def _by_folder(project: Project) -> dict[str, list[Module]]:
    found: dict[str, list[Module]] = {}
    for module in project.files.modules:
        found.setdefault(posixpath.dirname(module.path), []).append(module)
    return found


@remembered
def _folder_imports_relatively(project: Project, folder: str) -> bool:
    return any(item.level for module in _neighbours(project, folder) for item in module.imports)


def _like_a_neighbour(project: Project, importer: Module, target: str) -> str | None:
    """In a namespace package, the target is spelled as the modules beside it already are."""
    folder = posixpath.dirname(target)
    if project.names.locator.is_package(folder) or target.endswith("__init__.py"):
        return None
    prefixes = _prefixes(project, importer, folder) or _folder_prefixes(
        project, posixpath.dirname(importer.path), folder
    )
    return prefixes[0] + posixpath.basename(_stem(target)) if prefixes else None


def _prefixes(project: Project, importer: Module, folder: str) -> list[str]:
    """The result holds what the importer writes before the name of a module in that folder."""
    found = []
    for item in importer.imports:
        location = project.names.location(importer, item) or ""
        if location.endswith(".py") and posixpath.dirname(_stem(location)) == folder:
            is_member = project.names.locator.find(importer.path, item.module, item.level) != location
            package = item.module if is_member else item.module.rpartition(".")[0]
            found.append("." * item.level + (f"{package}." if package else ""))
    return found


@remembered
def _folder_prefixes(project: Project, importers: str, folder: str) -> list[str]:
    return [prefix for module in _neighbours(project, importers) for prefix in _prefixes(project, module, folder)]


def unproven_way_to_run(project: Project, importer: Module, target: str) -> str | None:
    """The result names a command that may run the importer today, and under which it could not import the target."""
    locator, folder = project.names.locator, posixpath.dirname(importer.path)
    if project.suite.shows_pytest or not folder:
        return None
    if not locator.is_package(folder):
        if _folder_prefixes(project, folder, posixpath.dirname(target)):
            return None
        return f"python -m unittest {_stem(importer.path).replace('/', '.')}"
    package = locator.module_name(target).partition(".")[0]
    needs_package = any(item.level for item in importer.imports) or importer.imports_package(package)
    return f"python {importer.path}" if _is_script(importer) and not needs_package else None


@remembered
def imported_from(project: Project, path: str) -> frozenset[str]:
    """The result holds the test code that an import of this file runs, and the file itself."""
    seen, pending = {path}, [path]
    while pending:
        module = project.files.load(pending.pop())
        fresh = {other.path for other in project.files.imported_by(module)} - seen if module else set()
        seen |= fresh
        pending += fresh
    return frozenset(seen)
