"""Some merges are correct, and a maintainer would still not want them as they are."""

import ast
import re
from collections.abc import Hashable, Iterator, Sequence

from codemods.clones.fingerprint import fingerprint
from codemods.edits import excerpts
from codemods.edits.text import PRAGMA
from codemods.index import syntax
from codemods.index.definitions import attributes_set_by, header_key, is_test, nodes_spelling, owner_of
from codemods.index.memo import remembered
from codemods.index.module import Class, Function
from codemods.index.project import Project
from codemods.operations.meanings import meanings
from codemods.operations.operation import Doubt
from codemods.transforms.merge_classes.own_words import words_in

_FROZEN = frozenset(["legacy", "compat", "vendor", "vendored", "deprecated", "frozen", "old"])
_VERSION = re.compile(r"(?<![a-z])v\d+(?:_\d+)*")
_SPEAKS_OF_COPYING = re.compile(r"(?i)\b(copy of|copied|duplicat\w+ (of|from)|same as (in|above|below)|identical,)")


def frozen_copy(classes: Sequence[Class]) -> Iterator[Doubt]:
    """Code that is kept for an old version is a copy on purpose, and is meant to be deleted whole."""
    marks = {
        cls: _FROZEN.intersection(words_in(f"{cls.module.path} {cls.name}")).union(_VERSION.findall(cls.module.path))
        for cls in classes
    }
    if len(set(marks.values())) > 1 and len({cls.module for cls in classes}) > 1:
        cls = max(classes, key=lambda cls: len(marks[cls]))
        yield Doubt(f"{cls.name} in {cls.module.path} may be a frozen copy; see that it should share code.")


def unfit_words(copies: Sequence[Function], *, docstrings_stay: bool = False) -> Iterator[Doubt]:
    """Every comment and docstring is kept, but one that speaks of its own class is wrong for the others."""
    texts = [
        frozenset(line for line in excerpts.words_of(copy, docstring=not docstrings_stay) if not PRAGMA.match(line))
        for copy in copies
    ]
    everything, names = frozenset().union(*texts), [set(words_in(owner_of(copy).name)) for copy in copies]
    partial = everything - frozenset.intersection(*texts)
    common = set.intersection(*names)
    is_about_one = any(
        (own - common) & set(words_in(line))
        for own, lines in zip(names, texts, strict=True)
        for line in lines & partial
    )
    if everything not in texts or is_about_one or any(map(_SPEAKS_OF_COPYING.search, everything)):
        yield Doubt(f"The copies of {copies[0].name} bring comments or docstrings that may not fit all; reword them.")


def is_for_all(project: Project, base: Class, members: Sequence[Class]) -> bool:
    """The answer is yes if every class that runs tests under the base is, or inherits from, one of the members."""
    wanted = set(members)
    heirs = (heir for heir in project.hierarchy.descendants(base) if project.suite.tests_of(heir))
    return not any(wanted.isdisjoint(project.hierarchy.lineage(heir)) for heir in heirs)


def unknown_to_base(project: Project, base: Class, method: Function) -> str | None:
    """The method reads this attribute, which only some subclasses have. The base would learn of them."""
    for name in sorted(_read_by(method) - set(attributes_set_by(method))):
        if name in _known_to(project, owner_of(method)) and not _is_general(project, base, name):
            return name
    return None


@remembered
def _is_general(project: Project, base: Class, name: str) -> bool:
    lineage = project.hierarchy.lineage(base)
    if any(name in _read_by(method) for cls in lineage for method in cls.functions):
        return True
    return all(name in _known_to(project, heir) for heir in project.suite.runners_of(base))


@remembered
def _read_by(method: Function) -> frozenset[str]:
    return frozenset(
        node.attr
        for node in method.nodes
        if isinstance(node, ast.Attribute) and syntax.dotted(node.value) == method.receiver
    )


@remembered
def _known_to(project: Project, cls: Class) -> frozenset[str]:
    return frozenset().union(*map(_defined_by, project.hierarchy.lineage(cls)))


@remembered
def _defined_by(cls: Class) -> frozenset[str]:
    return frozenset(cls.bindings).union(*map(attributes_set_by, cls.functions))


def is_forgotten_paste(project: Project, copies: Sequence[Function]) -> bool:
    """The copies of a test do the very same thing, since nothing that they can reach differs between their classes."""
    classes = [owner_of(copy) for copy in copies]
    if len({cls.module for cls in classes}) > 1 and not _names_one_class_only(copies[0], classes):
        return False
    if len({_surroundings(project, cls) for cls in classes}) > 1 or _knows_its_class(copies[0]):
        return False
    hierarchy = project.hierarchy
    return not any(
        len(hierarchy.descendants(cls)) > 1 or hierarchy.unresolved_bases(cls) or _asks_for_its_name(project, cls)
        for cls in classes
    )


def _names_one_class_only(test: Function, classes: Sequence[Class]) -> bool:
    names = [set(words_in(cls.name)) for cls in classes]
    used = {word for name in test.globals for word in words_in(name)}
    return bool(used & (set.union(*names) - set.intersection(*names)))


def _surroundings(project: Project, cls: Class) -> Hashable:
    """The result holds all of a class but its name and its tests."""
    members = [
        (method.name, fingerprint(method), header_key(method), meanings(project, method, with_header=True))
        for method in cls.functions
        if not is_test(project, method)
    ]
    statements = [node for node in cls.node.body if not isinstance(node, syntax.FunctionNode)]
    written = [*cls.node.decorator_list, *cls.node.keywords, *(n for n in statements if not syntax.is_filler(n))]
    return tuple(project.hierarchy.bases(cls)), frozenset(members), tuple(map(syntax.structure, written))


def _knows_its_class(method: Function) -> bool:
    """It asks for its class, or hands `self` to code that may."""
    uses = [method.parents.get(node) for node in method.name_nodes if node.id == method.receiver]
    return any(not isinstance(use, ast.Attribute) or use.attr in ("__class__", "id") for use in uses)


def _asks_for_its_name(project: Project, cls: Class) -> bool:
    methods = (method for base in project.hierarchy.lineage(cls) for method in base.functions)
    return any(
        syntax.last_name(node) == "__name__" for method in methods for node in nodes_spelling(method, "__name__")
    )
