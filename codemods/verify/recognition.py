"""After an edit by hand, a test that is gone is recognised by its work among the tests that are new.

A test's work is a set of words from `recorder.tracing`: `=value`, `path::function` for the library, and other names.
"""

import difflib
import itertools
from collections import Counter
from collections.abc import Iterable, Sequence

from codemods.verify.pairing import Match
from codemods.verify.results import Run, module_of, together

_LEAST_SHARE = 0.7  # So much of the old test's work must be found again. An editor tidies up along the way.
_MOST_CANDIDATES = 50


def _work(run: Run, tests: Iterable[str], *, with_set_up: bool = False) -> set[str]:
    results = [run.results[test] for test in tests if test in run.results]
    return {word for result in results for word in (*result.work, *(result.set_up if with_set_up else ()))}


def _share(part: set[str], whole: set[str]) -> float:
    return len(part & whole) / len(part) if part else 0


def _name(test: str) -> str:
    return test.rpartition("::")[2]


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

    def _does_the_work_of(self, old: str, news: Sequence[str]) -> bool:
        wanted, done = _work(self._before, [old]), _work(self._after, news, with_set_up=True)
        if not wanted:  # An empty test can be known only by its name.
            return len(news) == 1 and _name(old) == _name(news[0]) and old in self._before.results
        uncalled = {word for word in wanted - done if "::" in word}
        if uncalled and self._after.results[news[0]].really_ran and not self._builds_otherwise(old, news, uncalled):
            return False
        if wanted <= done and self._before.results[old].really_ran:
            return True
        has_its_name = any(_name(self._after.tests[new].source) == _name(old) for new in news)
        if has_its_name and any("::" in word for word in wanted & done):
            return True
        # A small test has most of its words in common with many a large one.
        known = _share(_work(self._after, news), _work(self._before, [old], with_set_up=True))
        return _share(wanted, done) >= _LEAST_SHARE and known >= _LEAST_SHARE / 2

    def _builds_otherwise(self, old: str, news: Sequence[str], uncalled: set[str]) -> bool:
        """A test may build its input in another way, if it keeps its values and the very words of its checks."""
        was, now = self._before.results[old], [self._after.results[new] for new in news]
        checks = {self._before.texts.get(site) for site in was.sites}
        values = {word for word in was.work if word.startswith("=")}
        return (
            bool(checks)
            and None not in checks
            and checks <= {self._after.texts.get(site) for result in now for site in result.sites}
            and values <= _work(self._after, news, with_set_up=True)
            and uncalled <= {function for result in now for function in result.reached}
        )

    def _rank(self, old: str, new: str) -> tuple[float, ...]:
        was, now = self._before.results[old], self._after.results[new]
        one, other = _work(self._before, [old], with_set_up=True), _work(self._after, [new], with_set_up=True)
        alike = difflib.SequenceMatcher(None, old, new).ratio
        same_result = (was.outcome, was.checks) == (now.outcome, now.checks)
        return (
            _share(set(was.work), other),
            _name(old) == _name(new),
            same_result,
            _share(one | other, one & other),
            alike(),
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
            best = sorted(near, key=lambda new: (-near[new], _name(new) != _name(old), new))[:_MOST_CANDIDATES]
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
            own = {word for word in _work(self._before, match.olds) - common if word.startswith("=")}
            if not own <= _work(self._after, match.news, with_set_up=True):
                self._kept.remove(match)
                new = match.news.pop()
                self.lost[match.olds[0]], self.added[new] = match, Match(news=[new])

    def _lacks_checks(self, match: Match) -> bool:
        was = together([self._before.results.get(old) for old in match.olds])
        now = together([self._after.results.get(new) for new in match.news])
        return bool(was and (not match.news or (now and now.checks < was.checks)))

    def join_parts(self) -> None:
        """A test may be split into several, or a loop may become rows. The nearest parts are taken first."""
        for match in filter(self._lacks_checks, [*self._kept, *self.lost.values()]):
            old, whole = match.olds[0], _work(self._before, match.olds, with_set_up=True)
            tables = {self._after.tests[new].source for new in match.news}
            parts = [
                new
                for new in self.added
                if self._after.tests[new].source in tables or _share(_work(self._after, [new]), whole) >= _LEAST_SHARE
            ]
            first = (match.news or match.olds)[0]
            parts.sort(key=lambda new: (_distance(first, new), -_share(_work(self._after, [new]), whole)))
            joined = Match(match.olds, list(match.news))
            for new in parts:
                if self._lacks_checks(joined) or not (match.news or self._does_the_work_of(old, joined.news)):
                    joined.news.append(new)
            # One part alone has had its chance already.
            if match.news or (joined.news[1:] and self._does_the_work_of(old, joined.news)):
                self.lost.pop(old, None)
                match.news += [self.added.pop(new).news.pop() for new in joined.news[len(match.news) :]]

    def join_wholes(self) -> None:
        """Several tests may become one, which then runs more checks than its match did."""
        grown = [match for match in self._kept if self._has_spare_checks(match)]
        for old, lost in self.lost.items():
            values = {word for word in _work(self._before, [old]) if word.startswith("=")}
            for match in grown:
                has_values = values <= _work(self._after, match.news, with_set_up=True)
                if has_values and self._has_spare_checks(match) and self._does_the_work_of(old, match.news):
                    match.olds.append(lost.olds.pop())
                    break

    def _has_spare_checks(self, match: Match) -> bool:
        was = together([self._before.results.get(old) for old in match.olds])
        now = together([self._after.results.get(new) for new in match.news])
        return bool(was and now and now.checks > was.checks)


def match_by_work(before: Run, after: Run, matches: Sequence[Match]) -> list[Match]:
    recogniser = _Recogniser(before, after, matches)
    recogniser.pair_one_to_one()
    recogniser.join_parts()
    recogniser.join_wholes()
    order = {test: index for index, test in enumerate(after.tests)}
    for match in matches:
        match.news.sort(key=order.__getitem__)
    return [match for match in dict.fromkeys([*matches, *recogniser.added.values()]) if match.olds or match.news]
