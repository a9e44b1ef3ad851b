"""After an edit by hand, a test that is gone is recognised by its work among the tests that are new.

A test's work is a set of words from `recorder.tracing`: `=value`, `path::function` for the library, and other names.
"""

import difflib
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from codemods.verify.matching import Match
from codemods.verify.results import MESSAGE_SITE, Run, module_of

_LEAST_SHARE = 0.7  # So much of the old test's work must be found again. An editor tidies up along the way.
_MOST_WORDS_IF_SHORT = 15  # In a test this short, one other value makes it another test.
_MOST_CANDIDATES = 50


def _work(run: Run, tests: Iterable[str], *, with_set_up: bool = False) -> set[str]:
    results = [run.results[test] for test in tests if test in run.results]
    return {word for result in results for word in (*result.work, *(result.set_up if with_set_up else ()))}


def _values(work: Iterable[str]) -> set[str]:
    return {word for word in work if word.startswith("=")}


def _wording(run: Run, tests: Iterable[str]) -> set[str]:
    """The result has the text of each check that ran. One whose text is unknown is known by its place."""
    sites = (site for test in tests if test in run.results for site in run.results[test].sites)
    places = (site.partition(MESSAGE_SITE) for site in sites)
    return {run.texts.get(place, place) + message for place, message, _ in places}


def _is_written_in(value: str, text: str) -> bool:
    literal = re.escape(value[1:].strip("'"))
    return bool(re.search(rf"(?<![\w.-]){literal}(?![\w.])", text))


def _share(part: set[str], whole: set[str]) -> float:
    return len(part & whole) / len(part) if part else 0


def _name(test: str) -> str:
    return test.rpartition("::")[2]


def _is_a_label(value: str, test: str) -> bool:
    """A row is often labelled with the words of the name that it had as a test."""
    words = re.sub(r"[\W_]", "", value).lower()
    return value.startswith("='") and bool(words) and words in _name(test).lower().replace("_", "")


def _distance(one: str, other: str) -> tuple[bool, ...]:
    """Two tests may differ in their module, their class and their function."""
    parts = (test.partition("[")[0].split("::") for test in (one, other))
    return tuple(left != right for left, right in itertools.zip_longest(*parts))


class _Recogniser:
    def __init__(self, before: Run, after: Run, matches: Sequence[Match]) -> None:
        self._before, self._after = before, after
        self._old_rows: dict[str, list[str]] = {}
        for test, result in before.results.items():
            if test in before.tests and result.outcome != "skipped":
                self._old_rows.setdefault(before.tests[test].source, []).append(test)
        self.lost = {match.olds[0]: match for match in matches if not match.news}
        added = {match.news[0]: match for match in matches if not match.olds}
        # The tests of a module that did not load before only look new.
        self.added = {test: match for test, match in added.items() if not before.failed_to_load(module_of(test))}
        self._kept = [match for match in matches if match.olds and match.news]
        self._lost_work = _work(before, self.lost, with_set_up=True)
        self._sources = {test.source for test in after.tests.values()}
        self._modules = set(map(module_of, after.tests))
        self.across_modules = False

    def _is_in_reach(self, old: str, new: str) -> bool:
        return self.across_modules or module_of(old) == module_of(new)

    def _does_the_work_of(self, old: str, news: Sequence[str]) -> bool:
        wanted, done = _work(self._before, [old]), _work(self._after, news, with_set_up=True)
        if not wanted:  # An empty test can be known only by its name.
            return len(news) == 1 and _name(old) == _name(news[0]) and old in self._before.results
        uncalled = {word for word in wanted - done if "::" in word}
        if uncalled and self._after.results[news[0]].really_ran and not self._builds_otherwise(old, news, uncalled):
            return False
        has_its_name = any(self._has_its_name(old, new) for new in news)
        if has_its_name and any("::" in word for word in wanted & done):
            return True
        if len(wanted) <= _MOST_WORDS_IF_SHORT and not (has_its_name or self._is_the_same_case(old, news)):
            return False
        if wanted <= done and self._before.results[old].really_ran:
            return True
        # A small test has most of its words in common with many a large one.
        known = _share(_work(self._after, news), _work(self._before, [old], with_set_up=True))
        return _share(wanted, done) >= _LEAST_SHARE and known >= _LEAST_SHARE / 2

    def _has_its_name(self, old: str, new: str) -> bool:
        """Many modules may use one name, so it says nothing in another module unless its own is gone."""
        is_near = module_of(old) == module_of(new) or module_of(old) not in self._modules
        return is_near and _name(self._after.tests[new].source) == _name(old)

    def _keeps_its_checks(self, old: str, news: Sequence[str]) -> bool:
        checks = _wording(self._before, [old])
        return bool(checks) and checks <= _wording(self._after, news)

    def _has_its_values(self, old: str, news: Sequence[str]) -> bool:
        return _values(_work(self._before, [old])) <= _work(self._after, news, with_set_up=True)

    def _is_the_same_case(self, old: str, news: Sequence[str]) -> bool:
        """The new tests must hold all its values, and either the words of its checks or no values of their own."""
        if not self._has_its_values(old, news):
            return False
        if self._keeps_its_checks(old, news):
            return True
        source, new_source = self._before.tests[old].source, self._after.tests[news[0]].source
        if source in self._sources and new_source not in (source, news[0]):
            return False  # Its own table is still there, and another table may well have the same values.
        own = _values(_work(self._after, news)) - _work(self._before, [old, *news], with_set_up=True)
        own = {value for value in own if not _is_a_label(value, old)}
        # A test that several were joined into has the values of them all.
        return not own or (own <= self._lost_work and self._has_spare_checks(Match([old], list(news))))

    def _builds_otherwise(self, old: str, news: Sequence[str], uncalled: set[str]) -> bool:
        """A test may build its input in another way, if it keeps its values and the very words of its checks."""
        reached = {function for new in news for function in self._after.results[new].reached}
        return self._keeps_its_checks(old, news) and self._has_its_values(old, news) and uncalled <= reached

    def _rank(self, old: str, new: str) -> tuple[float, ...]:
        was, now = self._before.results[old], self._after.results[new]
        one, other = _work(self._before, [old], with_set_up=True), _work(self._after, [new], with_set_up=True)
        same_result = (was.outcome, was.checks) == (now.outcome, now.checks)
        return (
            _share(set(was.work), other),
            _name(old) == _name(new),
            same_result,
            _share(one | other, one & other),
            difflib.SequenceMatcher(None, old, new).ratio(),
        )

    def _candidates(self) -> list[tuple[str, str]]:
        """Rare words lead to the few new tests that are worth a comparison."""
        holders: dict[str, list[str]] = {}
        for new in self.added.keys() & self._after.results.keys():
            for word in {
                _name(new),
                _name(self._after.tests[new].source),
                *_work(self._after, [new], with_set_up=True),
            }:
                holders.setdefault(word, []).append(new)
        found = []
        for old in self.lost.keys() & self._before.results.keys():
            words = sorted(_work(self._before, [old]) & holders.keys(), key=lambda word: (len(holders[word]), word))
            near = Counter(new for word in [_name(old), *words[:8]] for new in holders.get(word, ()))
            in_reach = (new for new in near if self._is_in_reach(old, new))
            best = sorted(in_reach, key=lambda new: (-near[new], _name(new) != _name(old), new))[:_MOST_CANDIDATES]
            found += [(old, new) for new in best if self._does_the_work_of(old, [new])]
        return sorted(found, key=lambda pair: (self._rank(*pair), pair), reverse=True)

    def pair_one_to_one(self) -> None:
        rows: dict[str, list[Match]] = {}
        for old, new in self._candidates():
            if old in self.lost and new in self.added:
                match = self.lost.pop(old)
                match.news.append(self.added.pop(new).news.pop())
                self._kept.append(match)
                rows.setdefault(self._after.tests[new].source, []).append(match)
        for table in rows.values():
            self._require_own_values(table)

    def _require_own_values(self, table: list[Match]) -> None:
        """Copies that became rows are much alike, so each row must hold the values that set its copy apart."""
        sources = {self._before.tests[match.olds[0]].source for match in table}
        works = [_work(self._before, [old]) for source in sources for old in self._old_rows.get(source, ())]
        common = set.intersection(*works) if works else _work(self._before, table[0].olds)
        for match in table:
            own = _values(_work(self._before, match.olds) - common)
            if not own <= _work(self._after, match.news, with_set_up=True):
                self._kept.remove(match)
                new = match.news.pop()
                self.lost[match.olds[0]], self.added[new] = match, Match(news=[new])

    def _lacks_checks(self, match: Match) -> bool:
        was, now = self._before.result_of(match.olds), self._after.result_of(match.news)
        return bool(was and (not match.news or (now and now.checks < was.checks)))

    def _is_a_part(self, match: Match, new: str) -> bool:
        """A part makes a check that the old test lost, in the same words or with the same values."""
        was, now = self._before.results[match.olds[0]], self._after.results.get(new)
        if not now:
            return False
        lost, whole = _wording(self._before, match.olds), _work(self._before, match.olds, with_set_up=True)
        is_its_row = any(self._after.tests[new].source == self._after.tests[row].source for row in match.news)
        repeats_checks = was.checks > len(lost)
        if is_its_row and repeats_checks:
            return True  # A loop may have computed the values that its rows spell out.
        if not is_its_row and _share(set(now.work), whole) < _LEAST_SHARE:
            return False
        if not now.own_checks:
            return not match.news  # It can make up for work, but for no check.
        if not repeats_checks:
            lost -= _wording(self._after, match.news)
        if lost & _wording(self._after, [new]):
            return True
        values, held = _values(was.work), _work(self._after, [new], with_set_up=True)
        # Every value of a test with one check serves that check.
        needs = ({value for value in values if was.own_checks == 1 or _is_written_in(value, text)} for text in lost)
        return _values(now.work) <= whole and any(needed <= held for needed in needs)

    def join_parts(self) -> None:
        """A test may be split into several, or a loop may become rows. The nearest parts are taken first."""
        for match in filter(self._lacks_checks, [*self._kept, *self.lost.values()]):
            old, whole = match.olds[0], _work(self._before, match.olds, with_set_up=True)
            parts = [new for new in self.added if self._is_in_reach(old, new) and self._is_a_part(match, new)]
            first = (match.news or match.olds)[0]
            parts.sort(key=lambda new: (_distance(first, new), -_share(_work(self._after, [new]), whole)))
            joined = Match(match.olds, list(match.news))
            for new in parts:
                if self._lacks_checks(joined) or not (match.news or self._does_the_work_of(old, joined.news)):
                    joined.news.append(new)
            # One part alone has had its chance already.
            if match.news or (joined.news[1:] and self._does_the_work_of(old, joined.news)):
                if self.lost.pop(old, None):
                    self._kept.append(match)
                match.news += [self.added.pop(new).news.pop() for new in joined.news[len(match.news) :]]

    def join_wholes(self) -> None:
        """Several tests may become one, which then runs more checks than its match did."""
        grown = [match for match in self._kept if self._has_spare_checks(match)]
        for old in list(self.lost):
            for match in grown:
                if self._is_in_reach(old, match.news[0]) and self._took_in(match, old):
                    match.olds.append(self.lost.pop(old).olds.pop())
                    break

    def _took_in(self, match: Match, old: str) -> bool:
        """A test that did all this work already may have grown for another reason, so it must have the very checks."""
        if not (self._has_its_values(old, match.news) and self._has_spare_checks(match)):
            return False
        brings_work = not _work(self._before, [old]) <= _work(self._before, match.olds)
        return (brings_work or self._keeps_its_checks(old, match.news)) and self._does_the_work_of(old, match.news)

    def _has_spare_checks(self, match: Match) -> bool:
        was, now = self._before.result_of(match.olds), self._after.result_of(match.news)
        return bool(was and now and now.checks > was.checks)


def match_by_work(before: Run, after: Run, matches: Sequence[Match]) -> list[Match]:
    recogniser = _Recogniser(before, after, matches)
    # A module's own tests have the first claim on its new ones, or a loss elsewhere would be blamed on it.
    for across_modules in (False, True):
        recogniser.across_modules = across_modules
        recogniser.pair_one_to_one()
        recogniser.join_parts()
        recogniser.join_wholes()
    order = {test: index for index, test in enumerate(after.tests)}
    for match in matches:
        match.news.sort(key=order.__getitem__)
    return [match for match in dict.fromkeys([*matches, *recogniser.added.values()]) if match.olds or match.news]
