"""This module finds the copies in one module or class, and the largest group that each tier permits."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby

from codemods.api.findings import Proposal, site_of
from codemods.clones.fingerprint import group_by, outline
from codemods.index import syntax
from codemods.index.definitions import header_key
from codemods.index.module import Function
from codemods.index.project import Project
from codemods.index.tables import Form
from codemods.model import Decline
from codemods.operations.mark_row import row_mark_name
from codemods.operations.tables.fold import copy_concerns, source_order
from codemods.transforms.parametrize import worth
from codemods.transforms.parametrize.copies import Difference, shape_apart_from
from codemods.transforms.parametrize.duplicates import duplicates_in, report_duplicates
from codemods.transforms.parametrize.proposal import propose_fold, taken_by
from codemods.transforms.parametrize.titles import split_names, words_in

Result = Proposal | Decline
_SMALLEST_FAMILY = 3  # A part of a group needs this many tests to count as a family of its own.


@dataclass
class Groups:
    project: Project
    form: Form | None
    reserved: set[str] = field(default_factory=set)  # These are the names and keys of the proposals so far.

    def findings(self, tests: list[Function]) -> Iterator[Result]:
        for similar in group_by(tests, outline, self._header):
            for alike in self._with_one_shape(similar, Difference.ATTRIBUTES):
                duplicates = duplicates_in(alike)
                yield from (found for group in duplicates for found in report_duplicates(self.project, group))
                repeated = {test for group in duplicates for test in group}
                yield from self._of_alike([test for test in alike if test not in repeated])

    def _header(self, test: Function) -> object:
        """Copies have the same defaults and decorators, but for the marks that can go to a row."""
        nodes = test.node.decorator_list
        shared = [node for node in nodes if self.form is not Form.MARK or not row_mark_name(self.project, test, node)]
        return syntax.structure(shared), header_key(test)[1]

    def _with_one_shape(self, tests: list[Function], difference: Difference) -> list[list[Function]]:
        return group_by(tests, lambda test: shape_apart_from(self.project, test, difference))

    def _of_alike(self, alike: list[Function]) -> Iterator[Result]:
        """Tests that differ in an attribute's name are folded only where no plainer table takes any of them."""
        groups = self._with_one_shape(alike, Difference.EXPRESSIONS)
        found = [result for group in groups for result in self._largest(group)]
        yield from found
        if not found and len(alike) > 1 and groups != [alike]:
            result = self._propose(alike, Difference.ATTRIBUTES)
            if isinstance(result, Proposal):
                self.reserved |= taken_by(result)
                yield result

    def _propose(self, copies: list[Function], difference: Difference) -> Result:
        return propose_fold(self.project, copies, self.form, difference, self.reserved)

    def _largest(self, group: list[Function]) -> Iterator[Result]:
        """The result is the whole group if it can be folded at all, and if that is not safe, the parts that are."""
        if len(group) == 2 and (decline := worth.hopeless_pair(group)):
            yield from [_about(group, decline)] if self._with_one_shape(group, Difference.VALUES) else []
            return
        verdicts = [copy_concerns(self.project, test, self.form) if self.form else () for test in group]
        free = [test for test, verdict in zip(group, verdicts, strict=True) if not isinstance(verdict, Decline)]
        narrow = self._with_one_shape(free, Difference.VALUES)
        difference = Difference.VALUES if narrow == [free] else Difference.EXPRESSIONS
        whole = self._propose(free, difference) if len(free) > 1 else None
        parts: list[Result] = []
        if not _is_safe(whole):
            parts = [part for tests in narrow for part in self._parts(tests, whole if tests == free else None)]
        proposals = [part for part in parts if isinstance(part, Proposal) and part is not whole]
        if isinstance(whole, Proposal):
            self.reserved |= taken_by(whole)
            yield whole
            yield from (replace(part, is_fallback=True) for part in proposals if _is_safe(part))
        elif proposals:
            yield from proposals
        elif self._with_one_shape(group, Difference.VALUES):
            declines = [item for item in (*parts, whole, *verdicts) if isinstance(item, Decline)]
            declines.sort(key=lambda decline: decline.reason == "too-few")  # What made them too few says more.
            yield from (_about(group, decline) for decline in declines[:1])

    def _parts(self, group: list[Function], result: Result | None) -> list[Result]:
        """The result is the group, or else its parts. `result` is what the group gives, where that is known."""
        is_new = result is None
        result = result or self._propose(group, Difference.VALUES)
        if not _is_safe(result):
            smaller = self._runs(group)
            smaller = smaller if smaller != [group] else _families(group)
            found = [item for part in smaller for item in self._parts(part, None)]
            if any(map(_is_safe, found)) or (
                isinstance(result, Decline) and any(isinstance(i, Proposal) for i in found)
            ):
                return found
            self.reserved.difference_update(*(taken_by(item) for item in found if isinstance(item, Proposal)))
        if is_new and isinstance(result, Proposal):
            self.reserved |= taken_by(result)
        return [result]

    def _runs(self, group: list[Function]) -> list[list[Function]]:
        """No other test runs between those of one part."""
        order = source_order(self.project, group[0].owner or group[0].module)
        if self.form is not Form.MARK:
            order = {test: index for index, test in enumerate(sorted(order, key=lambda item: item.name))}
        numbered = enumerate(sorted(group, key=order.__getitem__))
        runs = ([test for _, test in run] for _, run in groupby(numbered, lambda item: order[item[1]] - item[0]))
        return [sorted(run, key=lambda test: test.node.lineno) for run in runs if len(run) > 1]


def _families(group: list[Function]) -> list[list[Function]]:
    """The names in each part share one more word than those of the whole group."""
    shared = len(words_in(split_names([test.name for test in group]).opening))
    parts = group_by(group, lambda test: tuple(words_in(test.name)[: shared + 1]))
    return [part for part in parts if _SMALLEST_FAMILY <= len(part) < len(group)]


def _is_safe(result: Result | None) -> bool:
    return isinstance(result, Proposal) and not result.operation.doubts


def _about(group: list[Function], decline: Decline) -> Decline:
    listed = ", ".join(test.name for test in group[:3])
    more = f" and {len(group) - 3} more" if len(group) > 3 else ""
    message = f"{listed}{more} differ only in values. {decline.message}"
    return site_of(group[0]).decline(Decline(decline.reason, message))
