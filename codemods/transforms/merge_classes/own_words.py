"""A class often puts its own word into the names of its tests, as in `test_sum_empty` and `test_mean_empty`."""

from collections.abc import Mapping, Sequence

from codemods.clones.naming import common_words, words_in
from codemods.index.definitions import is_test, owner_of
from codemods.index.memo import remembered
from codemods.index.module import Class, Function
from codemods.index.project import Project


@remembered
def own_words(cls: Class) -> frozenset[str]:
    """These words are in the class's name, or in the names of all its tests."""
    tests = [method.name for method in cls.functions if method.name.startswith("test")]
    shared = map(str.lower, common_words(tests)) if len(tests) > 1 else ()
    return frozenset([*words_in(cls.name), *shared]) - {"test"}


@remembered
def other_words(test: Function, without: frozenset[str]) -> tuple[str, ...]:
    """The result holds the other words of the name. `standard_deviation` goes for `StandardDeviation` too."""
    return tuple(word for word in words_in(test.name) if word not in without)


@remembered
def counterparts(project: Project, members: tuple[Class, ...]) -> dict[Function, tuple[str, list[Function]]]:
    """A test of the first member maps to a name for all, and to the test of each member that has the same stem."""
    common = frozenset.intersection(*map(own_words, members))
    by_stem: dict[tuple[str, ...], list[Function]] = {}
    for cls in members:
        own = own_words(cls) - common
        for test, stem in _stems_in(project, cls, own) if own else ():
            if cls is members[0] or stem in by_stem:
                by_stem.setdefault(stem, []).append(test)
        if not by_stem:
            return {}
    return {
        tests[0]: (_joined(stem, tests[0].name), tests)
        for stem, tests in by_stem.items()
        if len(stem) > 1 and list(map(owner_of, tests)) == list(members)
    }


@remembered
def _stems_in(project: Project, cls: Class, without: frozenset[str]) -> list[tuple[Function, tuple[str, ...]]]:
    return [(method, other_words(method, without)) for method in cls.functions if is_test(project, method)]


def _joined(words: Sequence[str], model: str) -> str:
    """The words are joined as in the model, which is one of the old names."""
    if model.islower():
        return "_".join(words)
    first, *rest = words[1:]
    opening = f"{words[0]}_{first}" if model.startswith(f"{words[0]}_") else words[0] + first.title()
    return opening + ("_".join(["", *rest]) if model.count("_") > 1 else "".join(map(str.title, rest)))


def are_explained(tests: Sequence[Function], values: Mapping[Class, str]) -> bool:
    """Each word that sets a test's name apart must be spelled in a value of its class."""
    common = set.intersection(*(set(words_in(test.name)) for test in tests))
    return all(
        word in values.get(owner_of(test), "").lower().replace("-", "").replace("_", "")
        for test in tests
        for word in words_in(test.name)
        if word not in common
    )
