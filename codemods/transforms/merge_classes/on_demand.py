"""`codemods merge` merges the classes that the user names, whatever that saves."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from codemods.api.findings import Proposal
from codemods.index.definitions import is_plainly_bound, is_test, owner_of
from codemods.index.module import Class
from codemods.index.project import Project
from codemods.model import CodemodsError, Decline
from codemods.operations.method_resolution import shared_bases
from codemods.transforms.merge_classes.family import Family
from codemods.transforms.merge_classes.planning import TOO_LITTLE, Attempt, own_bases
from codemods.transforms.merge_classes.pool import Pool
from codemods.workspace.settings import suggestion


@dataclass(frozen=True)
class MergeResult:
    """Without a proposal, the classes have been merged already. Each line is about one method."""

    proposal: Proposal | None
    moved: list[str]
    left: list[str]


def split_target(target: str) -> tuple[str, str]:
    file, _, name = target.partition("::")
    if not name or not file.endswith(".py"):
        raise CodemodsError(f"a class is named as FILE::Class, not as {target!r}")
    return file, name


def find_class(project: Project, path: str, name: str) -> Class:
    module = project.files.module_at(path)
    if not module or not project.suite.is_test_code(module):
        raise CodemodsError(f"{path} is not test code")
    cls = module.own(name)
    if not isinstance(cls, Class):
        names = [other.name for other in module.classes]
        raise CodemodsError(f"{path} defines no class {name!r} at its top level. {suggestion(name, names)}")
    if not is_plainly_bound(cls):
        raise CodemodsError(f"{path} defines {name} more than once, or under a condition")
    if not project.suite.runners_of(cls):
        raise CodemodsError(f"{name} runs no tests, and no class that does inherits from it")
    return cls


def merge_on_demand(project: Project, members: Sequence[Class], into: str | None) -> MergeResult:
    _check_members(project, members)
    pool, bases = Pool(project), shared_bases(project, members)
    if into is None:
        targets = [*own_bases(pool, members)[:1], None]
    else:
        targets = [next((base for base in bases if base.name == into), None)]
        if fault := None if targets[0] else pool.homes.fault_of(into, {cls.module for cls in members}):
            raise CodemodsError(f"--into takes a base of all the classes, or a new name. {fault}")
    for target in targets:
        attempt = Attempt(pool, members, target, lambda *_: True, on_demand=True, mixin=into or "")
        result = attempt.run()
        if not isinstance(result, Decline):
            family = result[0].family
            return MergeResult(result[1], list(_moved(family)), list(_left(attempt, family)))
        decline = result
    left = list(_left(attempt, Family(members)))
    if any(_holds_shared_code(project, base, members) for base in bases if into in (None, base.name)):
        return MergeResult(None, [], left)
    reason = "\n".join(["", *(f"  {line}" for line in left)]) if decline is TOO_LITTLE else f" {decline.message}"
    raise CodemodsError(f"the classes share nothing that can move.{reason}")


def _check_members(project: Project, members: Sequence[Class]) -> None:
    named = set(members)
    if len(named) < 2:
        raise CodemodsError("name at least two different classes")
    for cls in members:
        if base := next((base for base in project.hierarchy.lineage(cls)[1:] if base in named), None):
            raise CodemodsError(f"{cls.name} inherits from {base.name}, so there is nothing to put above both")


def _holds_shared_code(project: Project, base: Class, members: Sequence[Class]) -> bool:
    """A merge leaves a test in a base, or else leaves a plain mixin as the first base of each class."""
    is_mixin = not base.node.bases and all(project.hierarchy.bases(cls)[0] is base for cls in members)
    return any(is_mixin or is_test(project, method) for method in base.functions)


def _moved(family: Family) -> Iterator[str]:
    for name, template in family.methods.items():
        old = [copy.name for copy in template.copies if copy.name != name]
        yield f"{name} (was {', '.join(old)})" if old else name


def _left(attempt: Attempt, family: Family) -> Iterator[str]:
    moved, pool = set(family.copies), attempt.pool
    staying: dict[str, list[Class]] = {}
    for method in (method for cls in attempt.members for method in cls.functions if method not in moved):
        staying.setdefault(method.name, []).append(owner_of(method))
    for name, classes in staying.items():
        listed = ", ".join(cls.name for cls in classes)
        declines = [pool.declined[m] for cls in classes for m in cls.functions if m.name == name and m in pool.declined]
        if decline := attempt.left.get(name) or next(iter(declines), None):
            yield f"{name}: {decline.message}"
        elif name in family.methods:
            yield f"{name}: It differs in {listed}, where it stays as an override."
        elif len(classes) < len(attempt.members):
            yield f"{name}: It is only in {listed}."
        elif not all(pool.open_method(cls, name) for cls in classes):
            yield f"{name}: A copy is defined twice, or has a suppression comment."
        else:
            yield f"{name}: The copies differ in their decorators, their parameters, or more than a few expressions."
