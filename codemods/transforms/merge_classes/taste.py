"""Some merges are correct, and a maintainer would still not want them as they are."""

import ast
import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence

from codemods.clones.fingerprint import fingerprint, group_by, outline
from codemods.clones.naming import words_in
from codemods.edits import excerpts
from codemods.edits.text import PRAGMA
from codemods.index import syntax
from codemods.index.definitions import header_key, is_test, nodes_spelling, owner_of
from codemods.index.module import Class, Function
from codemods.index.project import Project
from codemods.operations.meanings import meanings
from codemods.operations.operation import Doubt

_NUMBER = "_0123456789"
_SHORT_REMAINDER, _LONG_REMAINDER = 5, 12
_MOST = 0.8  # This share of the members counts as most.
_SPEAKS_OF_COPYING = re.compile(r"(?i)\b(copy of|copied|duplicat\w+ (of|from)|same as (in|above|below)|identical,)")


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


def about_one_class(copies: Sequence[Function]) -> Iterator[Doubt]:
    """A copy that names what only another of the classes is named after may be a paste that nobody adapted."""
    names = [set(words_in(owner_of(copy).name)) for copy in copies]
    own = [{word for word in words - set.intersection(*names) if len(word) > 2} for words in names]
    texts = (syntax.string_value(node) or "" for node in copies[0].nodes)
    used = (name for name in copies[0].globals if not syntax.is_builtin(name))
    spelled = {word for text in (*used, *texts) for word in words_in(text.replace(".", ""))}
    named = [copy for copy, words in zip(copies, own, strict=True) if words & spelled] if all(own) else []
    if len(named) == 1:
        yield Doubt(
            f"Every {named[0].name} speaks of what {owner_of(named[0]).name} tests; see that the others should."
        )


def agree_by_chance(project: Project, members: Sequence[Class], test: Function) -> Iterator[Doubt]:
    """Where the classes beside them make the same test with other values, these may only happen to expect the same."""
    bases = project.hierarchy.bases(owner_of(test))
    for cls in test.module.classes:
        other = cls.own(test.name)
        is_sibling = other and cls not in members and project.hierarchy.bases(cls) == bases
        if is_sibling and isinstance(other, Function) and outline(other) == outline(test):
            yield Doubt(f"{other.qualname} is much the same and stays; see that the copies do not agree by chance.")


def nearly_one_class(members: Sequence[Class], moved: Sequence[Function]) -> Iterator[Doubt]:
    """Where most of what two classes keep is the same too, a maintainer would let one inherit from the other."""
    if len(members) == 2:
        first, second = (_lines_kept(cls, set(moved)) for cls in members)
        same = (first & second).total()
        if same >= _SHORT_REMAINDER and same >= _MOST * max(first.total(), second.total()):
            yield Doubt(f"{members[1].name} still repeats most of {members[0].name}; see whether it should inherit.")


def _lines_kept(cls: Class, moved: set[Function]) -> Counter[str]:
    kept = (node for node in syntax.body_of(cls.node) if cls.module.scopes.get(node) not in moved)
    texts = (cls.module.source.text_of_lines(syntax.first_line(node), syntax.last_line(node)) for node in kept)
    return Counter(line.strip().replace(cls.name, "") for text in texts for line in text.splitlines() if line.strip())


def left_behind(members: Sequence[Class], moved: Sequence[Function]) -> Iterator[Doubt]:
    """A reader asks why a copy, a part of a numbered series or a heading has stayed."""
    gone = set(moved)
    staying = [method for cls in members for method in cls.functions if method not in gone]
    for same in group_by(staying, lambda method: method.name, outline):
        count = len(set(map(owner_of, same)))
        if same[0].name.startswith("test") and count >= _MOST * len(members) and not _expect_otherwise(same):
            where = "each class" if count == len(members) else "most classes"
            yield Doubt(f"{same[0].name} is much the same in {where} and stays; see whether it should move too.")
            break
    for same in group_by(staying, lambda method: method.name):
        lines = _lines_in_common(same) if len(set(map(owner_of, same))) == len(members) else 0
        if lines >= _LONG_REMAINDER:
            yield Doubt(f"{same[0].name} stays, with {lines} lines that each class repeats; see whether they can move.")
            break
    names = {method.name for method in moved}
    series = {name.rstrip(_NUMBER) for name in names if name[-1].isdigit()}
    if parted := [m.name for m in staying if m.name not in names and m.name.rstrip(_NUMBER) in series]:
        yield Doubt(f"{parted[0]} stays while others of its numbered series move; see that they may be parted.")
    yield from headings_left(members, gone)


def headings_left(classes: Sequence[Class], gone: set[Function]) -> Iterator[Doubt]:
    if heading := next(filter(None, (_heading_left(cls, gone) for cls in classes)), None):
        yield Doubt(f"The comment at {heading} heads methods that go, and stays; move or delete it.")


def _expect_otherwise(tests: Sequence[Function]) -> bool:
    """No two of them make the same checks, and a reader would want to see each one's in its place."""

    def checks(test: Function) -> Hashable:
        found = (node for node in syntax.statements(test.body) if "assert" in test.module.source.line(node.lineno))
        return tuple(map(syntax.structure, found))

    return not group_by(tests, checks)


def tests_in_an_adapter(project: Project, base: Class, copies: Sequence[Function]) -> Iterator[Doubt]:
    """Among several bases, one that has no tests is there for something else."""
    has_tests = any(is_test(project, method) for method in base.functions)
    is_one_of_several = all(sum(isinstance(b, Class) for b in project.hierarchy.bases(owner_of(c))) > 1 for c in copies)
    if not has_tests and is_one_of_several and any(is_test(project, copy) for copy in copies):
        yield Doubt(f"{base.name} holds no tests so far; see that these belong there.")


def _lines_in_common(methods: Sequence[Function]) -> int:
    texts = (m.module.source.text_of_lines(m.node.lineno + 1, syntax.last_line(m.node)) for m in methods)
    return len(set.intersection(*({line.strip() for line in text.splitlines()} for text in texts)) - {""})


def _heading_left(cls: Class, moved: set[Function]) -> str | None:
    source, end = cls.module.source, cls.node.lineno
    for node in cls.node.body:
        start = syntax.first_line(node)
        if cls.module.scopes.get(node) in moved:
            attached = source.comments_above(start)
            for comment in source.comments_in(end + 1, start - 1):
                is_level = source.indent(comment.line) == source.indent(start)
                if comment.own_line and is_level and comment not in attached:
                    return f"{cls.module.path}:{comment.line}"
        end = syntax.last_line(node)
    return None


def is_for_all(project: Project, base: Class, members: Sequence[Class]) -> bool:
    """The answer is yes if every class that runs tests under the base is, or inherits from, one of the members."""
    wanted = set(members)
    heirs = (heir for heir in project.hierarchy.descendants(base) if project.suite.tests_of(heir))
    return not any(wanted.isdisjoint(project.hierarchy.lineage(heir)) for heir in heirs)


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
