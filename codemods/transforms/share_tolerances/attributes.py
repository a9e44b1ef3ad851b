"""A tolerance that a class repeats becomes its attribute, and one that is never used is reported."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial

from codemods.api.findings import Finding, Proposal, Site, site_of
from codemods.edits import classes, excerpts
from codemods.edits.draft import Draft
from codemods.index import syntax
from codemods.index.memo import by_text, remembered
from codemods.index.module import Class, Function
from codemods.index.project import Project
from codemods.index.suppression import is_suppressed
from codemods.model import Decline
from codemods.operations.add_attribute import is_free_attribute
from codemods.operations.operation import Operation
from codemods.transforms.share_tolerances.effective import check_unchanged
from codemods.transforms.share_tolerances.naming import plain_name
from codemods.transforms.share_tolerances.slots import Slot, tolerances
from codemods.transforms.share_tolerances.table import BOUND
from codemods.transforms.sharing.methods import test_classes

_FEWEST_METHODS = 3
_NUMBER = re.compile(r"(?:[<=,]) ?(\d*\.?\d+(?:[eE]-?\d+)?)(?=[,)\s])")
_TOLERANCE_NAME = re.compile(r"(\w+_)?([ar]tol|tol|tolerance|max_diff(erence)?|max_error)")
_MAY_COMPARE = re.compile(r"tol|delta|places|decimal|lmost|lose|approx|Less|Greater|<|max_diff")
Use = tuple[Function, Slot]


def hoist_repeated_values(project: Project) -> Iterator[Finding]:
    for cls in test_classes(project):
        if project.workspace.may_rewrite(cls.module.path):
            yield from (_hoist(project, cls, uses) for uses in _repeated_values(project, cls))


def _repeated_values(project: Project, cls: Class) -> Iterator[list[Use]]:
    index = tolerances(project)
    slots: dict[Function, list[Slot]] = {}
    uses: dict[str, dict[object, list[Use]]] = {}
    for method in _methods_that_repeat_a_number(cls, project.settings.tolerance_keywords):
        slots[method] = index.find(seen := method.for_a_glance())
        for slot in slots[method] if slots[method] and _has_one_self(seen) else ():
            if slot.is_literal and isinstance(slot.node, ast.Constant) and slot.node.value:
                uses.setdefault(slot.kind, {}).setdefault(slot.node.value, []).append((method, slot))
    for kind, by_value in uses.items():
        commonest = max(by_value.values(), key=lambda found: len({method for method, _ in found}))
        if len({method for method, _ in commonest}) < _FEWEST_METHODS:
            continue
        slots |= {method: index.find(method.for_a_glance()) for method in cls.functions if method not in slots}
        of_kind = [(method, slot) for method, own in slots.items() for slot in own if slot.kind == kind]
        # A plain bound has no name of its own, so one name is true only of a value that nearly all have.
        is_rare = kind == BOUND and 4 * len(commonest) < 3 * sum(slot.is_literal for _, slot in of_kind)
        if not is_rare and not any(_is_attribute(method, slot) for method, slot in of_kind):
            yield commonest


def _is_attribute(method: Function, slot: Slot) -> bool:
    holder = getattr(slot.node, "value", None)
    return isinstance(holder, ast.Name) and holder.id == method.receiver


@remembered
def _methods_that_repeat_a_number(cls: Class, extra_keywords: tuple[str, ...]) -> list[Function]:
    """From the text alone, which spares looking into most methods."""
    methods = cls.functions if len(cls.functions) >= _FEWEST_METHODS else ()
    numbers = {method: _numbers_in(method, extra_keywords) for method in methods}
    counts = Counter(number for own in numbers.values() for number in own)
    return [
        method
        for method, own in numbers.items()
        if any(counts[number] >= _FEWEST_METHODS for number in own)
        and not is_suppressed(method.module, method.node.lineno, "share-tolerances")
        and "opied from" not in cls.module.source.line(syntax.first_line(method.node) - 1)
    ]


@by_text
def _numbers_in(method: Function, extra_keywords: tuple[str, ...]) -> frozenset[float]:
    text = method.text
    if not ("e-" in text or _MAY_COMPARE.search(text) or any(word in text for word in extra_keywords)):
        return frozenset()
    return frozenset(
        float(number)
        for line in text.splitlines(True)
        for number in _NUMBER.findall(line)
        if "." in number or "e" in number.lower() or _MAY_COMPARE.search(line)
    )


@by_text
def _has_one_self(method: Function) -> bool:
    receivers = sum(isinstance(node, ast.arg) and node.arg == method.receiver for node in method.nodes)
    return receivers == 1 and method.receiver not in method.assigned


def _hoist(project: Project, cls: Class, uses: list[Use]) -> Finding:
    site, (first, slot) = Site(cls, cls.node), uses[0]
    plain, methods = plain_name(project, slot), list(dict.fromkeys(method for method, _ in uses))
    value = first.module.source.segment(slot.node) if slot.node else ""
    name = next((name for name in (plain, f"default_{plain}") if is_free_attribute(project, [cls], name)), None)
    if not name:
        return site.decline(
            Decline("no-good-name", f"{cls.name} repeats {value}, but its family uses `{plain}` already.")
        )
    for mention in (mention for method in methods for mention in project.uses.of(method)):
        if isinstance(mention.node, ast.Attribute) and isinstance(
            project.names.resolve(mention.scope, mention.node.value), Class
        ):
            message = f"{cls.name} repeats {value}, but {mention.where} may use one of its methods on another class."
            return site.decline(Decline("tied-to-class", message))
    return Proposal(
        site,
        "class-attribute",
        f"Use {cls.name}.{name} for the {value} in {len(methods)} methods",
        Operation(partial(_write, cls, name, value, uses), (), invariants=(partial(check_unchanged, methods, ()),)),
        key=slot.kind,
    )


def _write(cls: Class, name: str, value: str, uses: list[Use], draft: Draft) -> None:
    """Another class of the family must not take the name in the same stage."""
    draft.claim(*((heir, name) for heir in draft.project.hierarchy.descendants(cls)), (cls, "its attributes"))
    file = draft.file(cls.module)
    classes.add_attributes(file, cls, [f"{name} = {value}"])
    for span in excerpts.replacing(file.source, {slot.node: f"{m.receiver}.{name}" for m, slot in uses if slot.node}):
        file.replace_text(span.start, span.end, span.text)


def report_ignored_parameters(project: Project) -> Iterator[Decline]:
    for module in project.suite.test_code:
        for function in module.all_functions:
            names = [
                name
                for name in function.parameters
                if _TOLERANCE_NAME.fullmatch(name)
                or name in ("delta", "places", "decimal")
                or name in project.settings.tolerance_keywords
            ]
            does_work = names and not all(
                syntax.is_filler(node) or isinstance(node, ast.Raise) for node in function.body
            )
            read = syntax.names_read(*function.body) if does_work else set(names)
            for name in names:
                if name not in read and "locals" not in read:
                    message = (
                        f"{function.qualname} accepts `{name}` and never uses it, so what callers pass has no effect."
                    )
                    yield site_of(function).decline(Decline("ignored-tolerance", message))
