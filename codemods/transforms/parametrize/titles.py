"""The new test is named from what the old names share, and each row from what is left of its name."""

import ast
import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from codemods.clones.naming import camel_case, common_words, snake_case
from codemods.index import syntax
from codemods.index.files import stem_of
from codemods.index.module import Function
from codemods.operations.tables.folded import Column

_WORD = re.compile(r"_*(?:[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+(?:\d+(?=_|[A-Za-z]))?|\d+|[^\W_]|$)")
_JOINS = re.compile(r"(?i)_*(with|without|and|or|but|of|to|in|is|for|from|when|if|unless|on|at|as|by|no|non|not)")
# A name that ends in one of these stops in the middle of a sentence.
_NEEDS_MORE = re.compile(
    r"(?i)_*(a|an|the|are|be|can|cannot|do|does|doesnt|has|have|it|its|must|should|that|will|than|into|via|using"
    r"|after|before|returns?|gives|uses|handles|accepts|allows|rejects|contains|includes|too|only|all|one|two|case)"
)
_ADJECTIVE = re.compile(
    r"(?i)_*((in)?(valid|correct)|wrong|bad|good|empty|missing|mixed|custom|different|multiple|same)"
)
# Such a name says that something happens, and not to what.
_BARE_VERB = re.compile(
    r"(it_)?((must|should|can|will|does)_(not_)?[a-z]+|throws|raises|fails?|errors?|works|passes|succeeds)"
)
_SIZED_TYPE = re.compile(r"_(b?float|u?int|complex|utf|[fb][pf]|sha|md|base|v|ipv)")
_SAYS_NOTHING = re.compile(r"assert.*|raises.*|warns|tests?|check|run|verify|compare|helper")
_GENERIC = frozenset(
    {"basic", "simple", "misc", "utils", "util", "core", "main", "common", "cases", "functions", "api"}
)


class Title(NamedTuple):
    text: str
    is_guess: bool = False


class Split(NamedTuple):
    opening: str
    ending: str
    labels: list[str]

    @property
    def stem(self) -> str:
        return self.opening + self.ending

    @property
    def is_shared(self) -> bool:
        return bool(re.sub("^test_*", "", self.stem))

    @property
    def is_numbered(self) -> bool:
        return all(re.fullmatch(r"\d+|default", label) for label in self.labels)


def words_in(name: str) -> list[str]:
    """Each word keeps the underscores before it. `float16` is one word, but the number in `test_load1` is the row."""
    words = _WORD.findall(name)[:-1]
    is_sized = len(words) > 2 and words[-1].isdigit() and _SIZED_TYPE.fullmatch(words[-2])
    return [*words[:-2], words[-2] + words[-1]] if is_sized else words


def _shared(rows: list[list[str]]) -> int:
    return len(list(takewhile(lambda column: len(set(column)) == 1, zip(*rows, strict=False))))


def split_names(names: Sequence[str], *, whole_phrases: bool = True) -> Split:
    """With `whole_phrases`, an ending is shared only if no label is then cut off after a word such as `or`."""
    split = [words_in(name) for name in names]
    front = _shared(split)
    while front > 1 and _JOINS.fullmatch(split[0][front - 1]):
        front -= 1
    back = _shared([words[front:][::-1] for words in split])
    while back and not re.match("[_A-Z]", split[0][-back]):  # The `d` of `2d` is no word.
        back -= 1
    opening, ending = "".join(split[0][:front]), "".join(split[0][len(split[0]) - back :])
    labels = [words[front : len(words) - back] for words in split]
    if whole_phrases and any(words and _is_cut_off(words[-1]) for words in labels):
        if front > 1:
            ending, labels = "", [words[front:] for words in split]
        else:  # The ending is all that they share, so the test keeps it too.
            labels = [
                words[front:] if own and _is_cut_off(own[-1]) else own for words, own in zip(split, labels, strict=True)
            ]
    texts = ["".join(words).strip("_") for words in labels]
    return Split(opening, ending, [text or ("plain" if "default" in texts else "default") for text in texts])


def _is_cut_off(last_word: str) -> bool:
    return bool(_JOINS.fullmatch(last_word) or _NEEDS_MORE.fullmatch(last_word))


def _is_no_whole_name(split: Split) -> bool:
    """The rows may have taken away the end of a phrase, as in `with_valid_input` and `0_to_255`, or its subject."""
    words = words_in(split.stem)
    before, last = words[-2:] if len(words) > 1 else ("", "")
    return bool(
        len(split.stem.removeprefix("test").strip("_")) < 2
        or _NEEDS_MORE.fullmatch(last)
        or (len(last.strip("_")) == 1 and all(label[:1].isdigit() for label in split.labels))
        or (_ADJECTIVE.fullmatch(last) and (before == "test" or _JOINS.fullmatch(before)))
        or (last.strip("_").isdecimal() and split.labels[0].startswith("to_"))
        or (split.opening == "test" and _JOINS.fullmatch(words[1]))
        or (split.ending and all(_JOINS.fullmatch(words_in(label)[0]) for label in split.labels))
        or _BARE_VERB.fullmatch(_topic(split.stem))
    )


def titles_for(copies: Sequence[Function], split: Split, tests: int) -> Iterator[Title]:
    """The best name comes first. The copies' class or module has that many tests."""
    test = copies[0]
    is_camel = not any("_" in copy.name for copy in copies)

    def title(words: str, *, is_guess: bool) -> Title:
        return Title(f"test{camel_case(words.split('_'))}" if is_camel else f"test_{words}", is_guess)

    if split.is_shared:
        yield Title(split.stem, is_guess=_is_no_whole_name(split))
        yield Title(split.stem + ("Cases" if is_camel else "_cases"), is_guess=True)
        return
    shared = common_words([copy.name.removeprefix("test") for copy in copies])
    if words := [word.lower() for word in shared if not _is_cut_off(word)]:
        yield title("_".join(words), is_guess=True)
    places = [test.owner.name] if test.owner else []
    topics = [_topic(name) for name in (*places, stem_of(test.module.path))]
    checked = [_topic(name) for name in _checked_functions(test)[:1]]
    # A place is named after all of its tests, and says little about a few of them.
    for topic in [*topics, *checked] if 2 * len(copies) >= tests else [*checked, *topics]:
        if len(topic) > 2 and topic not in _GENERIC:
            yield title(topic, is_guess=len(copies) < tests or topic != topics[0])


def helper_titles(helper: Function, split: Split) -> list[Title]:
    """A helper such as `_test_priority_queue` may say more than the names of its callers share."""
    topic, shared = _topic(helper.name), _topic(split.stem) if split.is_shared else ""
    is_named_as_a_test = helper.name.lstrip("_").startswith(("test_", "check_"))
    is_whole = len(topic) > 2 and not _is_cut_off(topic.rpartition("_")[2])
    return [Title(f"test_{topic}")] if is_named_as_a_test and shared in topic and is_whole else []


def _topic(name: str) -> str:
    return re.sub(r"^(run|do|check|assert|tests?)_|_tests?(_?case)?$", "", snake_case(name))


def _checked_functions(test: Function) -> list[str]:
    """The call that comes last is the one whose result is checked, and earlier ones set it up."""
    calls = [node for node in test.nodes if isinstance(node, ast.Call)]
    calls.sort(key=lambda call: (-call.lineno, call.col_offset))
    names = [syntax.last_name(call.func) for call in calls]
    return [name for name in names if not _SAYS_NOTHING.fullmatch(snake_case(name)) and not syntax.is_builtin(name)]


def key_for(copies: Sequence[Function], columns: Sequence[Column], *, by_name: bool) -> str:
    """A change's id is made from this. It is apart from the test's name, so that a better name keeps the id."""
    test = min(copies, key=lambda copy: copy.name) if by_name else copies[0]
    split = split_names([copy.name for copy in copies], whole_phrases=False)
    if split.is_shared:
        return split.stem
    row = copies.index(test)
    holes = {place for column in columns for place in (column.occurrences[row] if row else column.places)}
    calls = [node for node in test.nodes if isinstance(node, ast.Call) and node.func not in holes]
    names = [syntax.last_name(call.func) for call in calls if not holes.isdisjoint(syntax.walk(call))]
    names.append(test.owner.name if test.owner else stem_of(test.module.path))
    names = [re.sub(r"^(run|do|check|tests?)_|_tests?(_case)?$", "", snake_case(name)) for name in names]
    telling = (name for name in names if not _SAYS_NOTHING.fullmatch(name) and not syntax.is_builtin(name))
    return "test_" + next((name for name in telling if len(name) > 2), "cases")
