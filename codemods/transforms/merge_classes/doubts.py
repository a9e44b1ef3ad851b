"""A maintainer would look twice at these merges, which therefore need --unsafe."""

import ast
import posixpath
from collections.abc import Iterator
from itertools import islice

from codemods.clones.hole_names import is_encoding, is_expected
from codemods.index import known, syntax
from codemods.index.attribute_name import AttributeName
from codemods.index.definitions import attributes_read_by, attributes_set_by, is_test, owner_of
from codemods.index.module import Function
from codemods.index.project import Project
from codemods.operations.class_values import ClassValue, may_be_bound
from codemods.operations.movable_method import method_concerns
from codemods.operations.operation import Doubt
from codemods.transforms.merge_classes import taste
from codemods.transforms.merge_classes.family import Family
from codemods.transforms.merge_classes.merge import Merge
from codemods.transforms.sharing import belonging

_SHORT_VALUE = 50  # This many characters are taken in at a glance.


def doubts_about(project: Project, merge: Merge) -> Iterator[Doubt]:
    family = merge.family
    yield from _of_values(project, merge)
    yield from _of_home(project, merge)
    if overridden := _often_overridden(project, family):
        yield Doubt(f"Half of the classes or more override a test such as {overridden[0]}; see that they are a family.")
    yield from belonging.frozen_copy(family.members)
    yield from taste.left_behind(family.members, family.copies)
    if not merge.home.base:
        yield from taste.nearly_one_class(family.members, family.copies)
        if len(family.methods) == 1 or family.saving < 3 * project.settings.min_lines:
            yield from islice(_agree_by_chance(project, family), 1)
    if parted := _parted_from_set_up(family):
        yield Doubt(f"{parted[0]} moves away from the set-up that it undoes; see that it still reads well.")
    for template in family.methods.values():
        yield from taste.unfit_words(template.copies)
        yield from () if template.holes else taste.about_one_class(template.copies)


def doubtful_methods(project: Project, merge: Merge) -> list[str]:
    """Each of these methods brings a doubt of its own, so the merge may be safe without them."""
    values = [value for value in merge.values if value.name in merge.guesses]
    values += [*_data_of_tests(project, merge), *_getters_of_names(merge)]
    awkward = {copy for value in values for copy in value.places}
    named = [*_often_overridden(project, merge.family), *_parted_from_set_up(merge.family)]
    return [
        name
        for name, template in merge.family.methods.items()
        if name in named
        or not awkward.isdisjoint(template.copies)
        or any(taste.unfit_words(template.copies))
        or any(method_concerns(project, copy) for copy in template.copies)
    ]


def _of_values(project: Project, merge: Merge) -> Iterator[Doubt]:
    guesses = [*([merge.home.name] if merge.home.is_name_a_guess else []), *merge.guesses]
    if len(guesses) == 1:
        yield Doubt(f"The name {guesses[0]} is a guess; see that it says what it is.")
    elif guesses:
        yield Doubt(f"The names {', '.join(guesses)} are guesses; see that they say what they are.")
    if data := _data_of_tests(project, merge):
        names = ", ".join(value.name for value in data)
        yield Doubt(f"The data of tests moves away from them, to {names}; see that they still read well.")
    if getters := _getters_of_names(merge):
        yield Doubt(f"{getters[0].name} only returns a name, which is not fixed at import; see that it reads well.")
    elif getters := _getters_of_data(project, merge):
        yield Doubt(f"{getters[0].name} only returns data that stood in the tests; see that it reads well.")
    if wrapped := [value for value in merge.values if _wraps_a_class(project, value)]:
        yield Doubt(f"{wrapped[0].name} is wrapped in `staticmethod`, which it does not need if it is a class.")


def _getters_of_names(merge: Merge) -> list[ClassValue]:
    """A maintainer would rather move the definition up, and write an attribute."""
    methods = (value for value in merge.values if value.is_method)
    return [value for value in methods if all(syntax.dotted(nodes[0]) for nodes in value.places.values())]


def _getters_of_data(project: Project, merge: Merge) -> list[ClassValue]:
    """A method that makes an object, or says what is expected, has more to it than these."""
    methods = (value for value in merge.values if value.is_method)
    plain = (value for value in methods if not any(isinstance(nodes[0], ast.Call) for nodes in value.places.values()))
    return [value for value in plain if not _is_expected(project, merge, value)]


def _data_of_tests(project: Project, merge: Merge) -> list[ClassValue]:
    """These values belong to the tests that use them, whereas what set-up uses is a property of the class."""
    family = merge.family
    new = [value for value in merge.values if not value.is_there]
    values = [value for value in new if all(copy.name not in known.CLASS_HOOKS for copy in value.places)]
    of_one = list(filter(_serves_one_method, values))
    if len(of_one) > 2 or any(_is_long(project, merge, value) for value in of_one):
        return of_one
    if len(family.members) > 2 and len(family.methods) > 1:
        # An attribute that only some members have is no property of the family.
        return [value for value in of_one if len(value.sources) < len(family.members)]
    return [value for value in values if _tells_classes_apart(project, merge, value)]


def _serves_one_method(value: ClassValue) -> bool:
    return len(value.places) == len(value.sources)


def _is_long(project: Project, merge: Merge, value: ClassValue) -> bool:
    """A call that makes what the test examines may have any length."""
    firsts = ((copy.module.source, nodes[0]) for copy, nodes in value.places.items())
    long = [node for source, node in firsts if len(source.segment(node)) > _SHORT_VALUE]
    return any(not isinstance(node, ast.Call) or _is_expected(project, merge, value) for node in long)


def _tells_classes_apart(project: Project, merge: Merge, value: ClassValue) -> bool:
    """Where little is shared, a test that is given or expects other data is what the classes are there for."""
    if not all(is_test(project, copy) for copy in value.places):
        return False
    users, tests = len(value.places), sum(is_test(project, copy) for copy in merge.family.copies)
    is_method_for_some = value.is_method and users < tests
    if not _is_data(value) and not is_method_for_some:
        return False
    return _serves_one_method(value) or 2 * users < tests or _is_expected(project, merge, value)


def _is_expected(project: Project, merge: Merge, value: ClassValue) -> bool:
    """Each method that has the value checks a result against it."""
    holes = merge.family.values[merge.values.index(value)].holes
    return all(is_expected(project, template.copies[0], hole) for template, hole in holes)


def _is_data(value: ClassValue) -> bool:
    """A name stands for the code under test or a type, a call makes what is examined, and an option sets it up."""
    return not all(
        isinstance(node := nodes[0], AttributeName | ast.Call) or syntax.dotted(node) or _is_option(copy, node)
        for copy, nodes in value.places.items()
    )


def _is_option(copy: Function, node: ast.expr) -> bool:
    return is_encoding(copy, node) or isinstance(copy.parents.get(node), ast.keyword)


def _wraps_a_class(project: Project, value: ClassValue) -> bool:
    places = () if value.is_method or value.is_there else ((copy, nodes[0]) for copy, nodes in value.places.items())
    foreign = ((copy, node) for copy, node in places if not known.is_standard(project.names.qualified(copy, node)))
    return any(syntax.last_name(node)[:1].isupper() and may_be_bound(project, copy, node) for copy, node in foreign)


def _of_home(project: Project, merge: Merge) -> Iterator[Doubt]:
    home, family = merge.home, merge.family
    if _is_far(merge):
        yield Doubt(f"{home.module.path} is far from the classes; see that the mixin belongs there.")
    if len(family.members) == 2 and not home.module.source.text:
        yield Doubt(f"{home.module.path} is a new module for only two classes; see that it is worth one.")
    if home.base:
        yield from taste.tests_in_an_adapter(project, home.base, family.copies)
    elif unknown := _unknown_to_a_type_checker(merge):
        yield Doubt(
            f"The methods are annotated, and {home.name} lacks `{unknown}`; see that a type checker accepts it."
        )


def _is_far(merge: Merge) -> bool:
    """The mixin is in another top-level folder, or serves two classes from a folder that holds neither."""
    path, paths = merge.home.module.path, [cls.module.path for cls in merge.home.users]
    if len(paths) == 2 and posixpath.dirname(path) not in map(posixpath.dirname, paths):
        return True
    return "/" in path and len({other.partition("/")[0] for other in (path, *paths)}) > 1


def _unknown_to_a_type_checker(merge: Merge) -> str | None:
    """A type checker reads the annotated methods of a mixin without the classes that use it."""
    methods: list[Function] = [template.copies[0] for template in merge.family.methods.values()]
    annotated = [method for method in methods if method.node.returns]
    read = set[str]().union(*map(attributes_read_by, annotated))
    read.update(value.name for value in merge.values if not value.places.keys().isdisjoint(annotated))
    return min(read.difference(merge.family.methods, *map(attributes_set_by, methods)), default=None)


def _agree_by_chance(project: Project, family: Family) -> Iterator[Doubt]:
    for template in family.methods.values():
        if not template.holes and is_test(project, template.copies[0]):
            yield from taste.agree_by_chance(project, family.members, template.copies[0])


def _parted_from_set_up(family: Family) -> list[str]:
    """These tear-down methods do something, and the set-up that they answer stays in the classes."""
    hooks = (name for name, t in family.methods.items() if name in known.CLASS_HOOKS and t.copies[0].sketch.work)
    answered = {name: name.replace("tearDown", "setUp").replace("teardown", "setup") for name in hooks}
    staying = family.members[0].bindings.keys() - family.methods.keys()
    return [name for name, set_up in answered.items() if set_up in staying]


def _often_overridden(project: Project, family: Family) -> list[str]:
    """Where half of the members disagree with some test, the shared tests are a vote and not a contract."""
    tests = {name: t.copies for name, t in family.methods.items() if is_test(project, t.copies[0])}
    partial = {name: copies for name, copies in tests.items() if len(copies) < len(family.members)}
    agreeing = set(family.members).intersection(*(map(owner_of, copies) for copies in partial.values()))
    return list(partial) if 2 * len(agreeing) <= len(family.members) else []
