"""This module sets two runs side by side, and says which changes answer for each test."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from codemods.model import Verdict
from codemods.verify.compare import Finding, Leeway, compare
from codemods.verify.edited import Edit
from codemods.verify.matching import match_by_name
from codemods.verify.recognition import match_by_work
from codemods.verify.results import Result, Run, module_of
from codemods.verify.selection import Selection


@dataclass(eq=False)
class Pair:
    """A pair is one test on both sides. Either side may be several tests, or none."""

    olds: Mapping[str, Result | None]
    news: Mapping[str, Result | None]
    keys: frozenset[str]  # It ran or inherited the edited definitions with these keys.
    edits: Sequence[Edit]  # These answer for a difference.
    leeway: Leeway
    finding: Finding
    is_reached: bool = False  # It runs code that these edits touched, and is not only near it.

    @property
    def id(self) -> str:
        return next(iter(self.olds or self.news))

    @property
    def modules(self) -> set[str]:
        return {module_of(test) for test in (*self.olds, *self.news)}

    @property
    def sentence(self) -> str:
        return f"{self.id} {self.finding.why}"

    @property
    def failures(self) -> dict[str, str]:
        """This maps each new test that fails to its traceback."""
        failed = ((test, result) for test, result in self.news.items() if result)
        return {test: result.detail for test, result in failed if result.outcome in ("failed", "xfailed")}


def _keys(run: Run, tests: Sequence[str]) -> Iterator[str]:
    for test in tests:
        yield from run.tests[test].edited
        yield from run.results[test].entered if test in run.results else ()


class _Blame:
    def __init__(self, selections: Mapping[Edit, Selection]) -> None:
        self._selections = selections
        self._owners: dict[str, list[Edit]] = {}
        self._sharers: dict[str, list[Edit]] = {}
        self._near: dict[str, list[Edit]] = {}
        for edit in selections:
            # A rule's edit of a module's imports or constants serves the functions that it edited.
            keys = edit.keys if edit.by_hand else {key for key in edit.keys if "::" in key} or edit.keys
            for key in (*keys, *edit.change.revived):
                self._owners.setdefault(key, []).append(edit)
            for key in edit.shared_keys:
                self._sharers.setdefault(key, []).append(edit)

    def reaching(self, keys: frozenset[str]) -> list[Edit]:
        owners = [edit for key in sorted(keys) for edit in self._owners.get(key, ())]
        sharers = (edit for key in sorted(keys) if "::" in key for edit in self._sharers.get(key, ()))
        return list(dict.fromkeys(owners or sharers))

    def near(self, path: str) -> list[Edit]:
        """These answer for a test that runs none of the edited code. Code is likelier than data."""
        if path not in self._near:
            near = [edit for edit, selection in self._selections.items() if path in selection]
            own = [edit for edit in near if edit.change.path.endswith(".py")]
            self._near[path] = own or near or list(self._selections)
        return self._near[path]


def pair_up(before: Run, after: Run, selections: Mapping[Edit, Selection], *, new_library: bool) -> list[Pair]:
    edits, blame = list(selections), _Blame(selections)
    by_hand = any(edit.by_hand for edit in edits)
    matches = match_by_name(before, after, _merged([edit.change.renamed for edit in edits]), by_hand=by_hand)
    if by_hand:
        matches = match_by_work(before, after, matches)
    pairs = []
    for match in matches:
        if match.olds and match.news and not (before.tests[match.olds[0]].wanted and after.tests[match.news[0]].wanted):
            continue
        keys = frozenset([*_keys(before, match.olds), *_keys(after, match.news)])
        reaching = blame.reaching(keys | {*match.news, *(after.tests[test].source for test in match.news)})
        answering = reaching or blame.near(module_of((match.olds or match.news)[0]))
        leeway = Leeway.of(answering, reached=bool(reaching), new_library=new_library)
        olds = {test: before.results.get(test) for test in match.olds}
        news = {test: after.results.get(test) for test in match.news}
        pairs.append(Pair(olds, news, keys, answering, leeway, compare(match, before, after, leeway), bool(reaching)))
    return pairs + list(_modules_that_broke(before, after, blame))


def _merged(renamings: Sequence[Mapping[str, str]]) -> list[dict[str, str]]:
    """Renamings that do not build on each other are applied at once, since there may be thousands."""
    merged: list[dict[str, str]] = [{}]
    results: set[str] = set()
    for renamed in renamings:
        if any(old.partition("[")[0] in results or old.rpartition("::")[0] in results for old in renamed):
            merged.append({})
            results.clear()
        merged[-1].update(renamed)
        results.update(part for new in renamed.values() for part in (new.partition("[")[0], new.rpartition("::")[0]))
        results.difference_update(old.rpartition("::")[0] for old in renamed)
    return merged


def _modules_that_broke(before: Run, after: Run, blame: _Blame) -> Iterator[Pair]:
    """A module that had tests is reported through them."""
    had_tests = set(map(module_of, before.tests))
    for path in sorted(after.uncollected.keys() - after.skipped_modules - had_tests):
        if path.endswith(".py") and not before.why_uncollected(path):
            edits = blame.reaching(frozenset([path])) or blame.near(path)
            leeway = Leeway.of(edits, reached=False, new_library=False)
            verdict = Verdict.EXPOSED if leeway.by_hand and path not in before.loaded else Verdict.REGRESSED
            finding = Finding(verdict, f"does not load: {after.uncollected[path]}")
            yield Pair({}, {path: None}, frozenset(), edits, leeway, finding)
