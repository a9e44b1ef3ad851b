"""The new test: its form, its name, its columns and its rows."""

import ast
import builtins
import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import takewhile

from codemods.clones.naming import snake_case
from codemods.index import syntax
from codemods.index.files import stem_of
from codemods.index.memo import remembered
from codemods.index.module import Function, Variable
from codemods.index.project import Project
from codemods.model import Decline
from codemods.operations.add_attribute import is_free_attribute
from codemods.transforms.parametrize.columns import Column, columns_of
from codemods.transforms.parametrize.inlining import Inlined, inline

_JOINING_WORD = re.compile(
    r"(?i)_*(with|without|and|or|but|of|to|in|is|for|from|when|if|unless|on|at|as|by|no|non|not)"
)
_SAYS_NOTHING = re.compile(r"assert.*|raises.*|warns|tests?|check|run|verify|compare|helper")


class Form(StrEnum):
    MARK = "mark"
    EXPAND = "expand"
    SUBTEST = "subtest"


@dataclass(frozen=True)
class Table:
    form: Form
    name: str
    copies: list[Function]  # in the order in which they run
    ids: list[str]
    columns: list[Column]
    marks: list[list[ast.expr]]  # for each copy, those that not all have
    inlined: Inlined | None
    has_common_name: bool

    def new_name(self, index: int) -> str:
        if self.form is Form.MARK:
            return f"{self.name}[{self.ids[index].encode('unicode_escape').decode()}]"
        if self.form is Form.SUBTEST:
            return self.name
        return f"{self.name}_{index:0{len(str(len(self.ids) - 1))}}_{re.sub('[^a-zA-Z0-9_]+', '_', self.ids[index])}"

    def renamed(self, project: Project) -> dict[str, str]:
        runs = ((index, run) for index, copy in enumerate(self.copies) for run in project.suite.runs_of(copy))
        return {run.id: f"{run.id.rpartition('::')[0]}::{self.new_name(index)}" for index, run in runs}


def form_for(project: Project, test: Function) -> Form | None:
    if not any(run.under_unittest for run in project.suite.runs_of(test)):
        return Form.MARK if project.suite.has_pytest(test.module) else None
    if _uses_parameterized(project):
        return Form.EXPAND
    return Form.SUBTEST if project.settings.subtests else None


@remembered
def _uses_parameterized(project: Project) -> bool:
    return any(module.imports_package("parameterized") for module in project.suite.test_code)


def _can_mark_a_row(project: Project, test: Function, node: ast.expr) -> bool:
    symbol = project.names.resolve(test.outer, node)
    if isinstance(symbol, Variable) and symbol.value:  # `needs_gpu = pytest.mark.skipif(...)`
        name = project.names.qualified(symbol.scope, syntax.callee(symbol.value))
    else:
        name = project.names.qualified(test.outer, syntax.callee(node))
    return name.startswith("pytest.mark.") and name.rpartition(".")[2] not in (
        "parametrize",
        "usefixtures",
        "asyncio",
        "anyio",
    )


def shared_decorators(project: Project, test: Function, form: Form | None) -> Hashable:
    """Those that copies must have in common."""
    nodes = test.node.decorator_list
    return tuple(
        syntax.structure(node) for node in nodes if form is not Form.MARK or not _can_mark_a_row(project, test, node)
    )


def build_table(
    project: Project, copies: Sequence[Function], form: Form, reserved: set[str], *, computed: bool
) -> Table | Decline:
    ordered = sorted(copies, key=lambda copy: copy.node.lineno if form is Form.MARK else copy.name)
    columns = columns_of(project, ordered, computed=computed)
    if columns is None:
        return Decline("no-good-name", "One of the values has no name that is free.")
    if not columns:
        return Decline("too-few", "Only their marks differ.")
    stem, ids = _split_names([copy.name for copy in ordered])
    has_common_name = bool(re.sub("^test_*", "", stem))
    stem = stem if has_common_name else f"test_{_topic(ordered[0], columns)}"
    name = next(
        (name for name in (stem, f"{stem}_cases") if name not in reserved and _is_free(project, ordered, name)), None
    )
    if not name or len(set(ids)) < len(ids):
        return Decline("no-good-name", f"The name {stem} is taken, or the rows' ids would not differ.")
    common = set.intersection(*({syntax.structure(node) for node in copy.node.decorator_list} for copy in ordered))
    marks = [[node for node in copy.node.decorator_list if syntax.structure(node) not in common] for copy in ordered]
    inlined = inline(project, ordered, columns) if form is not Form.SUBTEST else None
    return Table(form, name, ordered, ids, inlined.columns if inlined else columns, marks, inlined, has_common_name)


def _split_names(names: Sequence[str]) -> tuple[str, list[str]]:
    """What the names share at both ends, and what is left of each."""
    split = [
        re.findall(r"_*(?:[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+(?:\d+(?=_|[A-Za-z]))?|\d+|[^\W_]|$)", name)[:-1]
        for name in names
    ]
    # `float16` is one word, but the number in `test_load1` is the row.
    split = [[*words[:-2], words[-2] + words[-1]] if _ends_in_sized_type(words) else words for words in split]

    def shared(rows: list[list[str]]) -> int:
        return len(list(takewhile(lambda column: len(set(column)) == 1, zip(*rows, strict=False))))

    front = shared(split)
    while front > 1 and _JOINING_WORD.fullmatch(split[0][front - 1]):
        front -= 1
    back = shared([words[front:][::-1] for words in split])
    while back and not re.match("[_A-Z]", split[0][-back]):  # the `d` of `2d` is no word
        back -= 1
    stem = "".join(split[0][:front] + split[0][len(split[0]) - back :])
    ids = ["".join(words[front : len(words) - back]) for words in split]
    # `not_connected`, and not `not`.
    ids = [
        "".join(words[front:]) if _JOINING_WORD.fullmatch(name) else name
        for words, name in zip(split, ids, strict=True)
    ]
    return stem, [name.strip("_") or "default" for name in ids]


def _ends_in_sized_type(words: list[str]) -> bool:
    return (
        len(words) > 2
        and words[-1].isdigit()
        and bool(re.fullmatch(r"_(b?float|u?int|complex|utf|[fb][pf]|sha|md|base|v|ipv)", words[-2]))
    )


def _topic(test: Function, columns: list[Column]) -> str:
    """For copies whose names share nothing: the function that they call, or else their class or file."""
    holes = {place for column in columns for place in column.places}
    calls = [node for node in test.nodes if isinstance(node, ast.Call) and node.func not in holes]
    names = [snake_case(syntax.last_name(call.func)) for call in calls if not holes.isdisjoint(syntax.walk(call))]
    names += [snake_case(test.owner.name if test.owner else stem_of(test.module.path))]
    names = [re.sub(r"^(run|do|check|tests?)_|_tests?(_case)?$", "", name) for name in names]
    telling = (name for name in names if not _SAYS_NOTHING.fullmatch(name) and not hasattr(builtins, name))
    return next((name for name in telling if len(name) > 2), "cases")


def _is_free(project: Project, copies: Sequence[Function], name: str) -> bool:
    first = copies[0]
    if not name.isidentifier() or not project.suite.is_test_name(name, first.owner):
        return False
    if name in {copy.name for copy in copies}:
        return True
    if first.owner:
        return is_free_attribute(project, [first.owner], name)
    return name not in first.module.bindings and not project.names.lookup(first.module, name)
