"""Classes whose methods differ in a few values share one body, and each sets named attributes."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from codemods.api.findings import Finding
from codemods.clones.fingerprint import fingerprint, group_by, value_key
from codemods.clones.naming import common_words, name_holes
from codemods.clones.template import Hole, Template, generalise, is_mutable
from codemods.edits.excerpts import best_documented
from codemods.index import syntax
from codemods.index.definitions import header_key, is_test
from codemods.index.module import Class, External, Function, Module, Variable
from codemods.index.project import Project
from codemods.model import Decline
from codemods.operations.add_attribute import is_free_attribute
from codemods.operations.evaluate_earlier import is_fixed_at_import
from codemods.operations.meanings import meanings
from codemods.operations.method_resolution import shared_bases
from codemods.operations.move_method import move_concerns
from codemods.operations.operation import weigh
from codemods.transforms.merge_classes.pool import Merge, Pool, plan_move, propose_merge
from codemods.transforms.sharing.homes import NOISE
from codemods.transforms.sharing.methods import repeated_lines

_MOST_VALUES = 3
_MOST_SEEDS = 20
_NOT_A_FUNCTION = re.compile(r"[A-Z]\w*|b?(u?int|float|complex|bool)\d*_?|str|bytes|list|tuple|dict|(frozen)?set")


def merge_twins(pool: Pool) -> Iterator[Finding]:
    project = pool.project
    shared: dict[Class, list[Function]] = {}
    for method in pool.methods:
        if method in pool.has_copy and method not in pool.taken and method.owner:
            shared.setdefault(method.owner, []).append(method)
    # A twin may have a little of its own.
    candidates = [
        cls
        for cls, methods in shared.items()
        if 3 * sum(method.size for method in methods) >= 2 * sum(method.size for method in cls.functions)
        or (
            len(cls.functions) == len(methods) + 1
            and 2 * sum(m.size for m in methods) >= sum(m.size for m in cls.functions)
        )
        if any(is_test(project, method) for method in methods) and project.workspace.may_rewrite(cls.module.path)
    ]
    by_name = {cls: sorted(shared[cls], key=lambda method: method.name) for cls in candidates}
    for family in group_by(
        candidates, lambda cls: tuple((m.name, fingerprint(m).shape, header_key(m)) for m in by_name[cls])
    ):
        clear = [c for c in family if not any(isinstance(weigh(move_concerns(project, m)), Decline) for m in shared[c])]
        values = {
            cls: [value for m in by_name[cls] for value in fingerprint(m).values] for cls in _unrelated(project, clear)
        }
        for twins in _close_enough(values):
            groups = [
                [next(m for m in shared[cls] if m.name == first.name) for cls in twins] for first in shared[twins[0]]
            ]
            yield from _merge(pool, twins, groups)


def _unrelated(project: Project, classes: list[Class]) -> list[Class]:
    """A twin's subclass has overrides, which are another rule's."""
    members = set(classes)
    return [cls for cls in classes if members.isdisjoint(project.hierarchy.lineage(cls)[1:])]


def _close_enough(values: dict[Class, list[str]]) -> Iterator[list[Class]]:
    """Grow a group around each first class for as long as few values differ."""
    classes = list(values)
    for _ in range(_MOST_SEEDS):
        if len(classes) < 2:
            return
        group, kinds = [classes[0]], [0] * len(values[classes[0]])
        for cls in classes[1:]:
            # Places are of one kind while they have held the same value as each other in every class.
            numbers: dict[object, int] = {}
            pairs = zip(kinds, values[classes[0]], values[cls], strict=True)
            finer = [
                numbers.setdefault(pair, len(numbers) + 1) if pair[0] or pair[1] != pair[2] else 0 for pair in pairs
            ]
            if len(numbers) <= _MOST_VALUES:
                group, kinds = [*group, cls], finer
        if len(group) > 1:
            yield group
        members = set(group)
        classes = [cls for cls in classes if cls not in members]


def _merge(pool: Pool, twins: list[Class], groups: list[list[Function]]) -> Iterator[Finding]:
    """Where they cannot be merged whole, the other rules still get their identical methods."""
    project = pool.project
    saved = sum(map(repeated_lines, groups))
    templates = [generalise(group) for group in groups]
    if saved < pool.min_lines or not all(_holes_can_be_attributes(project, template) for template in templates):
        return
    is_whole = all(len(cls.functions) == len(groups) for cls in twins)
    if not is_whole and not any(template.holes for template in templates):
        return
    varying = {node for template in templates for hole in template.holes for places in hole.places for node in places}
    if any(
        len({meanings(project, copy, with_header=True, apart_from=varying) for copy in group}) > 1 for group in groups
    ):
        return
    named = _name(project, twins, templates)
    if named is None:
        return
    kept = [best_documented(group) for group in groups]
    topic = common_words([cls.name for cls in twins], NOISE) if len(groups) > 1 else []
    targets: list[Class | None] = [*shared_bases(project, twins), *([None] if saved >= pool.homes.mixin_lines else [])]
    merges = (plan_move(pool, groups, target, kept, topic, varying) for target in targets)
    if merge := next((merge for merge in merges if isinstance(merge, Merge)), None):
        names = {
            node: f"{copy.receiver}.{name}"
            for (template, hole), name in named.items()
            for copy, places in zip(template.copies, hole.places, strict=True)
            for node in places
        }
        holes = {name: (template, hole) for (template, hole), name in named.items()}
        attributes = {
            cls: [
                f"{name} = {_value(project, template.copies[index], hole.values[index])}"
                for name, (template, hole) in holes.items()
            ]
            for index, cls in enumerate(twins)
        }
        merge = replace(merge, names=names, attributes=attributes if named else {})
        listed = ", ".join(cls.name for cls in twins[:2]) + ", ..." * (len(twins) > 2)
        what = f"the body of {len(twins)} twin classes ({listed})"
        yield propose_merge(pool, merge, "twin-classes", what, list(_same_but_for_name(twins, attributes)))


def _holes_can_be_attributes(project: Project, template: Template) -> bool:
    for hole in template.holes:
        for copy, places in zip(template.copies, hole.places, strict=True):
            receivers = sum(isinstance(node, ast.arg) and node.arg == copy.receiver for node in copy.nodes)
            if receivers != 1 or copy.receiver in copy.assigned or is_mutable(places[0]):
                return False
            if not copy.owner or not is_fixed_at_import(project, copy, places[0], copy.owner.node.lineno):
                return False
            if any(isinstance(copy.parents[node], ast.Expr) for node in places):  # a nested function's docstring
                return False
    return True


def _name(
    project: Project, twins: Sequence[Class], templates: list[Template]
) -> dict[tuple[Template, Hole], str] | None:
    """A value that several methods use is one attribute."""
    by_values: dict[object, str] = {}
    named = {}
    for template in templates:
        keys = {hole: tuple(map(value_key, hole.values)) for hole in template.holes}
        fresh = replace(template, holes=tuple(hole for hole in template.holes if keys[hole] not in by_values))
        names = name_holes(
            project, fresh, lambda name, _: name not in by_values.values() and _is_free(project, twins, name)
        )
        if names is None:
            return None
        by_values.update({keys[hole]: name for hole, name in names.items()})
        named.update({(template, hole): by_values[keys[hole]] for hole in template.holes})
    return named


def _is_free(project: Project, twins: Sequence[Class], name: str) -> bool:
    return not project.suite.is_test_name(name) and is_free_attribute(project, twins, name)


def _value(project: Project, method: Function, node: ast.expr) -> str:
    """A function would be bound to `self` on its way out of the class."""
    text = method.module.source.segment(node)
    if not syntax.dotted(node):
        return text if "\n" not in text else ast.unparse(node)
    symbol = project.names.resolve(method, node)
    is_data = isinstance(symbol, Class | Module) or (
        isinstance(symbol, Variable) and isinstance(symbol.value, ast.Constant)
    )
    is_data |= isinstance(symbol, External | Variable | None) and bool(
        _NOT_A_FUNCTION.fullmatch(syntax.last_name(node))
    )
    return text if is_data else f"staticmethod({text})"


def _same_but_for_name(twins: list[Class], attributes: dict[Class, list[str]]) -> Iterator[str]:
    def rest(cls: Class) -> object:
        others = [node for node in syntax.body_of(cls.node) if not isinstance(node, syntax.FunctionNode)]
        return *attributes[cls], *map(syntax.structure, [*cls.node.bases, *cls.node.decorator_list, *others])

    for same in group_by(twins, rest)[:1]:
        yield f"{same[0].name} and {same[1].name} differ in nothing but name or place; you may want to delete one."
