"""The tests that a change reaches, through inheritance and helpers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from codemods.api.findings import Proposal
from codemods.index import known
from codemods.index.module import Class, Function, Module
from codemods.index.project import Project
from codemods.index.suite import is_fixture

ANY_OTHER = "*"  # stands for tests that a class gains at run time


@dataclass(frozen=True)
class Reach:
    """An origin names a test as the source has it: `path::Class::name`, where the class is defined."""

    origins: frozenset[str]
    modules: frozenset[str]  # to collect whole, so that a test which appears or vanishes is seen


def key_of(holder: Class | Module) -> str:
    return f"{holder.module.path}::{holder.qualname}" if isinstance(holder, Class) else holder.path


def names_of_tests(project: Project, holder: Class | Module) -> list[str]:
    scopes: list[Class | Module] = [*project.hierarchy.lineage(holder)] if isinstance(holder, Class) else [holder]
    names = {name for scope in scopes for name in scope.bindings}
    return sorted(name for name in names if name.startswith("test") or project.suite.is_test_name(name))


def known_tests(project: Project) -> dict[str, list[str]]:
    modules = project.files.modules
    holders: list[Class | Module] = [*modules, *(cls for module in modules for cls in module.all_classes)]
    return {key_of(holder): names for holder in holders if (names := names_of_tests(project, holder))}


def reach_of(project: Project, proposal: Proposal) -> Reach:
    subjects = [item for item in (proposal.site.scope, *proposal.copies) if not isinstance(item, Module)]
    reached = set(_reached(project, subjects))
    classes = {holder for holder, _ in reached if isinstance(holder, Class)}
    for subject in subjects:
        if cls := subject if isinstance(subject, Class) else subject.owner:
            classes.update(project.hierarchy.descendants(cls))
    collected = {test.module.path for test in project.suite.tests}
    modules = {holder.module.path for holder, _ in reached} | {cls.module.path for cls in classes} | {*proposal.files}
    modules = (modules & collected) | {test.module.path for cls in classes for test in project.suite.tests_of(cls)}
    modules |= {m.path for cls in classes for m in _builders(project, cls) if project.files.is_collected(m.path)}
    origins = {f"{key_of(holder)}::{name}" for holder, name in reached}
    origins.update(proposal.operation.revived)
    if proposal.operation.renamed:  # the one test that the copies become
        origins.update(f"{key_of(holder)}::{proposal.key}" for holder, _ in reached)
    return Reach(frozenset(origins), frozenset(modules))


def _builders(project: Project, cls: Class) -> Iterator[Module]:
    """A mixin that no class statement makes runnable may be built into one at run time."""
    if not project.suite.runners_of(cls):
        yield cls.module


def _reached(project: Project, subjects: Iterable[Function | Class]) -> Iterator[tuple[Class | Module, str]]:
    pending: list[Function | Class | Module] = list(subjects)
    seen = set(pending)
    for subject in pending:
        further: list[Function | Class | Module] = []
        if isinstance(subject, Function):
            yield from _runs(project, subject)
            further += [mention.scope for mention in project.uses.of(subject)]
            if _is_called_by_runner(subject):
                further += _served_by(project, subject)
        else:
            for holder in project.hierarchy.descendants(subject) if isinstance(subject, Class) else [subject]:
                yield from ((holder, name) for name in (*names_of_tests(project, holder), ANY_OTHER))
            further += subject.classes
        pending += [scope for scope in dict.fromkeys(further) if scope not in seen]
        seen.update(further)


def _runs(project: Project, function: Function) -> Iterator[tuple[Class | Module, str]]:
    if not function.owner:
        yield from ((test.module, test.id.rpartition("::")[2]) for test in project.suite.runs_of(function))
    elif function.name.startswith("test") or project.suite.is_test_name(function.name):
        for heir in project.hierarchy.descendants(function.owner):
            if project.hierarchy.find(heir, function.name) is function:
                yield heir, function.name


def _is_called_by_runner(function: Function) -> bool:
    return (
        function.name in known.CLASS_HOOKS | known.MODULE_HOOKS
        or is_fixture(function)
        or function.name.startswith("__")
    )


def _served_by(project: Project, hook: Function) -> list[Class | Module]:
    if hook.owner or not hook.module.path.endswith("conftest.py"):
        return [hook.owner or hook.module]
    folder = hook.module.path.removesuffix("conftest.py")
    return [module for module in project.suite.test_code if module.path.startswith(folder)]
