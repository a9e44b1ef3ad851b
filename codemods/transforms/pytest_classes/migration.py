"""This module plans the change for each hierarchy."""

import ast
from collections.abc import Iterator, Mapping
from functools import partial

from codemods.api import Definition, File, Finding, Suite
from codemods.transforms.pytest_asserts.context import Contexts
from codemods.transforms.pytest_asserts.receivers import TEST_CASE
from codemods.transforms.pytest_asserts.runners import listed, unittest_runs
from codemods.transforms.pytest_classes import bodies, collection, leftovers, obstacles
from codemods.transforms.pytest_classes.decorators import convert_decorators
from codemods.transforms.pytest_classes.handing_on import follow_borrowed, follow_self
from codemods.transforms.pytest_classes.hierarchy import (
    HeldError,
    Hierarchy,
    class_node,
    classes_in,
    hierarchies,
    is_test_case,
)
from codemods.transforms.pytest_classes.hooks import convert_hooks, hooks_used_by_name
from codemods.transforms.pytest_classes.order import doubt_order
from codemods.transforms.pytest_classes.surroundings import doubt_surroundings, wanting_test_case

_MOST_DOUBTS = 4


class Migration:
    def __init__(self, suite: Suite) -> None:
        self._suite, self._contexts = suite, Contexts()
        self._runner_code = {file: leftovers.runner_code(file) for file in suite.files}
        self._named = {file: leftovers.classes_named(file, code) for file, code in self._runner_code.items()}
        self._hooks_by_name = hooks_used_by_name(suite)
        self._wanting = wanting_test_case(suite)
        self.hierarchies = list(hierarchies(suite, [classes for classes in self._named.values() if classes]))

    def findings(self) -> Iterator[Finding]:
        yield from (self._finding(hierarchy, {}) for hierarchy in self.hierarchies)
        gathering = {file for file, classes in self._named.items() if classes}
        for file in self._suite.files:
            is_done = file not in gathering and file.is_collected_by_pytest and not _has_test_case(file, set())
            if is_done and (operations := leftovers.tidy_module(file, self._runner_code[file])):
                title = f"Remove what only served unittest from {file.path}"
                yield file.change(
                    file.tree,
                    title,
                    *operations,
                    kind="leftovers",
                    unsafe=" ".join(_doubt_builders(self._runner_code[file])),
                )

    def obstacle(self, hierarchy: Hierarchy) -> HeldError | None:
        try:
            self._convert(Hierarchy(hierarchy.cases), {})
        except HeldError as held:
            return held
        return None

    def _finding(self, found: Hierarchy, given: Mapping[str, str]) -> Finding:
        hierarchy, first = Hierarchy(found.cases), found.roots[0] if found.roots else found.cases[0]
        try:
            names = self._convert(hierarchy, given)
        except HeldError as held:
            if held.file.is_test_code:
                return held.file.decline(held.node, held.reason, held.message)
            place = f"{held.file.path}:{getattr(held.node, 'lineno', 1)}"
            return first.file.decline(first.node, held.reason, f"At {place}, outside the test code: {held.message}")
        doubts = list(dict.fromkeys(hierarchy.doubts))[:_MOST_DOUBTS]
        if runs := unittest_runs(self._suite):
            doubts.insert(
                0, f"unittest will NO LONGER RUN these tests, and will still pass. Use pytest at {listed(runs)}."
            )
        others = len(hierarchy.cases) - 1
        subject = f"{first.name} and {others} related class{'es' if others > 1 else ''}" if others else first.name
        return first.file.change(
            first.node,
            f"Take {subject} out of TestCase",
            *hierarchy.operations,
            kind="hierarchy",
            unsafe=" ".join(doubts),
            names=names,
            rename=partial(self._finding, found),
        )

    def _convert(self, hierarchy: Hierarchy, given: Mapping[str, str]) -> list[str]:
        """The assertions are looked at last, so that a decline names what will hold the class after they are gone."""
        obstacles.require_plain_bases(hierarchy)
        obstacles.require_same_lookup(hierarchy)
        obstacles.require_no_other_members(hierarchy)
        obstacles.require_no_patched_members(hierarchy, self._suite)
        obstacles.require_own_streams(hierarchy)
        collection.require_same_tests(hierarchy, self._suite)
        collection.require_no_other_use(hierarchy, self._remove_runner_code(hierarchy))
        _remove_bases(hierarchy)
        convert_decorators(hierarchy)
        convert_hooks(hierarchy, self._hooks_by_name)
        bodies.convert_subtests(hierarchy)
        bodies.convert_logs(hierarchy)
        bodies.convert_skips(hierarchy, self._contexts)
        bodies.convert_assertions(hierarchy, self._contexts)
        follow_self(hierarchy)
        follow_borrowed(hierarchy)
        leftovers.remove_message_settings(hierarchy)
        leftovers.remove_stand_ins(hierarchy)
        doubt_order(hierarchy)
        doubt_surroundings(hierarchy, self._wanting)
        return collection.rename_classes(hierarchy, self._suite, given)

    def _remove_runner_code(self, hierarchy: Hierarchy) -> set[ast.AST]:
        """`unittest.main()` goes with the last `TestCase` of its module, and a hand-built suite with its classes."""
        going: set[ast.AST] = set()
        cases = set(hierarchy.cases)
        gathering = [file for file, classes in self._named.items() if classes and classes[0] in cases]
        for file in dict.fromkeys([*(cls.file for cls in hierarchy.cases), *gathering]):
            statements = self._runner_code[file]
            if file in gathering or not (self._named[file] or _has_test_case(file, cases)):
                hierarchy.add(file, file.tree, *leftovers.tidy_module(file, statements))
                going.update(statements)
                hierarchy.doubts += _doubt_builders(statements)
                for call in file.calls("unittest.main"):
                    if going.isdisjoint(file.ancestors(call)):
                        hierarchy.doubts.append(f"unittest.main() at {file.path}:{call.lineno} will find no tests.")
        return going


def _doubt_builders(statements: list[ast.stmt]) -> list[str]:
    names = filter(None, map(leftovers.name_of, statements))
    return [f"`{name}`, which gathers tests for unittest, goes; see that no script asks for it." for name in names]


def _has_test_case(file: File, leaving: set[Definition]) -> bool:
    return any(is_test_case(cls) and cls not in leaving for cls in classes_in(file))


def _remove_bases(hierarchy: Hierarchy) -> None:
    for cls in hierarchy.cases:
        bases = [node for node in class_node(cls).bases if cls.file.qualified_name(node) == TEST_CASE]
        if not bases and cls in hierarchy.roots:
            raise HeldError("other-base", cls.file, cls.node, f"It is not clear which base of {cls.name} is TestCase.")
        hierarchy.add(cls.file, cls.node, *map(cls.file.remove, bases))
