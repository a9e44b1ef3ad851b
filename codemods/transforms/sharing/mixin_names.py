"""A mixin is named after what its classes have in common."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from codemods.clones.naming import camel_case, common_words, snake_case
from codemods.index import known
from codemods.index.definitions import attributes_set_by, is_test
from codemods.index.files import stem_of
from codemods.index.module import Class, Function
from codemods.index.project import Project
from codemods.operations.method_resolution import shared_bases

NOISE = frozenset(re.findall(r"\w+", "test tests tester testing case cases base mixin fast slow nightly integration"))
_FILLER = frozenset(
    re.findall(
        r"\w+",
        "with without and or of to in is for from when not no on the a an by as should does can has get set check "
        "checks common shared unit functional simple basic suite class only",
    )
)
_VAGUE = frozenset(["data", "value", "result", "obj", "object", "instance", "mock"])  # Each needs a word before it.
# `SignedUrl` and `NonSignedUrl` are not both signed.
_NEGATED = re.compile(r"(Non|No|Not|Without)[A-Z].*")
_LONGEST_STEM = 40
_MOST_TEST_WORDS = 3
_GENERIC_FROM = 20  # A word tells no classes apart once this many have it.


class Description(NamedTuple):
    words: Sequence[str]
    is_guess: bool


def telling_words(names: Sequence[str]) -> list[str]:
    """All the names have these words, which say more than that they belong to tests."""
    words = common_words(names, NOISE)
    while words and words[-1].lower() in _FILLER:
        words.pop()
    while words and (words[0].lower() in _FILLER | _VAGUE or words[0][0].isdigit()):
        words.pop(0)
    return words if len("".join(words)) > 2 else []


class MixinNames:
    def __init__(self, project: Project) -> None:
        self._project = project

    def candidates(
        self, users: Sequence[Class], methods: Sequence[Function], *, are_helpers: bool
    ) -> Iterator[tuple[str, bool]]:
        """Each name comes with whether it is a guess. The best is first."""
        for words, is_guess in self._descriptions(users, methods):
            stem = camel_case(_as_spelled(word.lower(), users[0].name) for word in words)
            if len(stem) > 2:
                yield (
                    stem + (self._usual_suffix or ("Mixin" if are_helpers else "TestsMixin")),
                    is_guess or len(stem) > _LONGEST_STEM,
                )
        for words, _ in self._descriptions(users, methods):
            yield from ((camel_case(words) + suffix, True) for suffix in ("Mixin", "TestsMixin") if words)

    def _descriptions(self, users: Sequence[Class], methods: Sequence[Function]) -> Iterator[Description]:
        tests = [method.name for method in methods if is_test(self._project, method)] or [methods[0].name]
        who = telling_words([_NEGATED.sub("", cls.name) for cls in users])
        where = telling_words([stem_of(cls.module.path) for cls in users])
        # One test does not name a mixin that holds more.
        what = _without(telling_words(tests), who) if len(tests) > 1 or len(methods) == 1 else []
        bases = shared_bases(self._project, users)[:1]
        family = [word for base in bases for word in telling_words([base.name])]
        is_phrase = all(_is_phrase_of(who, cls.name) for cls in users)
        fits = bool(who) and is_phrase and self._describes_only(who, users) and _without(who, family) != []
        is_in_one_file = len({cls.module for cls in users}) == 1
        if fits and len(methods) > 1:
            yield Description(who, False)
        if what and (who or len(tests) > 1 or is_in_one_file):
            subject = who or (family if len(what) == 1 else [])
            is_sure = is_phrase and (len(tests) > 1 or is_in_one_file) and len(what) <= _MOST_TEST_WORDS
            is_sure = is_sure and len([*subject, *what]) <= _MOST_TEST_WORDS + 1
            is_sure = is_sure and all(_opens(what, who, name) for name in tests)
            # The tests do not describe other methods beside them, and a name that one user has is not the others'.
            is_sure = is_sure and all(m.name in tests or m.name in known.CLASS_HOOKS for m in methods)
            is_sure = is_sure and (len(tests) > 1 or all(tests[0] in cls.bindings for cls in users))
            yield Description([*subject, *what], not is_sure)
        if where and not who and self._fill_their_files(users):
            yield Description(where, False)
        hooks = [method for method in methods if method.name in known.CLASS_HOOKS]
        subjects = [name for hook in hooks for name in attributes_set_by(hook)]
        if len(subjects) == 1 and not who:
            yield Description(telling_words(subjects), False)
        yield Description(who, True)
        yield Description([*where, *_without(what, where)], True)
        yield Description(telling_words([posixpath.dirname(cls.module.path) for cls in users])[-2:], True)
        yield Description(["Shared", *telling_words([users[0].name])], True)
        yield Description([*telling_words([users[0].name]), *telling_words(tests[:1])], True)

    def _describes_only(self, words: Sequence[str], users: Sequence[Class]) -> bool:
        """A name claims too much if most of the nearby classes that it describes do not use the mixin."""
        paths = {cls.module.path for cls in users}
        place = min(paths) if len(paths) == 1 else posixpath.commonpath(list(paths))
        described = set.intersection(*(self._classes_by_word.get(word.lower(), set()) for word in words))
        return sum(cls.module.path.startswith(place) for cls in described) <= 2 * len(users)

    def _fill_their_files(self, users: Sequence[Class]) -> bool:
        modules = {cls.module for cls in users}
        return sum(bool(self._project.suite.tests_of(cls)) for m in modules for cls in m.classes) < 2 * len(users)

    @cached_property
    def _usual_suffix(self) -> str:
        """A mixin of tests is named as the project's other mixins of tests are."""
        classes = (cls for module in self._project.suite.test_code for cls in module.classes)
        names = (cls.name for cls in classes if any(method.name.startswith("test") for method in cls.functions))
        habits = Counter(hit[0] for name in names if (hit := re.search(r"(Tester|Tests?)Mixin$|Checks$", name)))
        return habits.most_common(1)[0][0] if habits else ""

    @cached_property
    def _classes_by_word(self) -> dict[str, set[Class]]:
        found: dict[str, set[Class]] = {}
        for cls in (cls for module in self._project.suite.test_code for cls in module.classes):
            for word in common_words([cls.name]) if self._project.suite.tests_of(cls) else ():
                found.setdefault(word.lower(), set()).add(cls)
        return found

    @cached_property
    def generic_words(self) -> set[str]:
        return {word for word, classes in self._classes_by_word.items() if len(classes) >= _GENERIC_FROM}


def _without(words: Sequence[str], others: Sequence[str]) -> list[str]:
    taken = {word.lower() for word in others}
    return [word for word in words if word.lower() not in taken]


def _opens(words: Sequence[str], subject: Sequence[str], test: str) -> bool:
    """What a test is about comes first in its name. Later words, such as `does_not_exist`, tell its cases apart."""
    own = _without(snake_case(test).split("_"), ["test", *subject])
    wanted = snake_case("_".join(words)).split("_")
    return own[: len(wanted)] == wanted


def _is_phrase_of(words: Sequence[str], name: str) -> bool:
    """The words stand in that order in the name, and no word that only joins others has lost its partner."""
    rest = iter(snake_case(name).split("_"))
    is_in_order = all(word in rest for word in snake_case("_".join(words)).split("_") if word)
    is_unbroken = "".join(words).lower() in name.lower().replace("_", "")
    return is_in_order and (is_unbroken or not any(word.lower() in _FILLER for word in words))


def _as_spelled(word: str, class_name: str) -> str:
    """`xl` from a file's name is `XL` where the classes write it so."""
    hit = re.search(f"(?=[A-Z])(?i:{re.escape(word)})(?![a-z])", class_name)
    return hit[0] if hit else word
