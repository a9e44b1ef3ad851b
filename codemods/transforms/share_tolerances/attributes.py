"""A tolerance that a whole class shares becomes its attribute."""

import ast
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import partial

from codemods.api.findings import Finding, Proposal, site_of
from codemods.edits import excerpts
from codemods.edits.draft import Draft
from codemods.index import syntax
from codemods.index.memo import remembered
from codemods.index.module import Class, Function, Module, Variable
from codemods.index.project import Project
from codemods.index.suppression import is_suppressed
from codemods.index.tolerances.bounds import is_number
from codemods.index.tolerances.candidates import may_repeat_a_tolerance
from codemods.index.tolerances.slots import Slot, tolerances
from codemods.index.tolerances.table import BOUND, WHOLE_NUMBERS
from codemods.model import Decline
from codemods.operations.add_attribute import add_attributes, is_free_attribute, self_concerns
from codemods.operations.change_local import closure_doubts
from codemods.operations.keep_tolerances import check_unchanged
from codemods.operations.operation import Doubt, Operation, checked, combine, require
from codemods.transforms.share_tolerances.naming import plain_name
from codemods.transforms.sharing.methods import test_classes

_FEWEST_METHODS = 3
_FEW = 5  # A value in fewer than one of this many methods is not the rule of the class.
_NEARLY_ALL = 0.8  # A base class may have exceptions, since its subclasses gain a way to set the rule.


@dataclass(frozen=True)
class _Repeated:
    """Several methods of a class give one kind of tolerance the same literal value."""

    code: str
    uses: list[tuple[Function, Slot]]
    share: float  # This is the part of all the class's tolerances of that kind which have the value.

    @property
    def slot(self) -> Slot:
        return self.uses[0][1]

    @property
    def methods(self) -> list[Function]:
        return list(dict.fromkeys(method for method, _ in self.uses))


def name_repeated_values(project: Project) -> Iterator[Finding]:
    for cls in test_classes(project):
        if project.workspace.may_rewrite(cls.module.path) and (values := _repeated(project, cls)):
            yield _examine(project, cls, values)


@remembered
def _repeated(project: Project, cls: Class) -> list[_Repeated]:
    if not may_repeat_a_tolerance(cls, _FEWEST_METHODS, project.settings.tolerance_keywords):
        return []
    by_kind: dict[str, list[tuple[Function, Slot]]] = {}
    for method in cls.functions:
        for slot in tolerances(project).slots(method):
            if slot.node and _value(slot) != 0:
                by_kind.setdefault(slot.kind, []).append((method, slot))
    found = []
    for stated in by_kind.values():
        literals = [
            (method, slot)
            for method, slot in stated
            if slot.is_literal and not is_suppressed(cls.module, slot.site.lineno, "share-tolerances")
        ]
        methods_by_value = Counter(value for _, value in {(method, _value(slot)): None for method, slot in literals})
        for value, count in methods_by_value.most_common(1):
            if count >= _FEWEST_METHODS and not any(_reads_attribute(*use) for use in stated):
                uses = [(method, slot) for method, slot in literals if _value(slot) == value]
                code = cls.module.source.segment(uses[0][1].node or uses[0][1].site)
                found.append(_Repeated(code, uses, len(uses) / len(stated)))
    return found


def _value(slot: Slot) -> object:
    return slot.node.value if isinstance(slot.node, ast.Constant) else None


def _reads_attribute(method: Function, slot: Slot) -> bool:
    holder = slot.node.value if isinstance(slot.node, ast.Attribute) else None
    return isinstance(holder, ast.Name) and holder.id == method.receiver


def _examine(project: Project, cls: Class, values: list[_Repeated]) -> Finding:
    site, listed = site_of(cls), " and ".join(f"{value.slot.keyword or 'the bound'} {value.code}" for value in values)
    names: dict[str, _Repeated] = {}
    for value in values:
        plain = plain_name(project, value.slot)
        if plain == "delta" and not _would_wrap(project, cls, {"tolerance": value}):
            plain = "tolerance"  # In a class, `delta` could be any difference.
        name = next((name for name in (plain, f"default_{plain}") if is_free_attribute(project, [cls], name)), None)
        if not name or name in names:
            return site.decline(Decline("no-good-name", f"{cls.name} repeats {listed}, but `{plain}` is in use."))
        names[name] = value
    if why_not := _why_not_worth_it(project, cls, names):
        return site.decline(Decline("not-worth-a-name", f"{cls.name} repeats {listed}, but {why_not}."))
    proposal = _propose(project, cls, names, {})
    return site.decline(proposal) if isinstance(proposal, Decline) else proposal


def _why_not_worth_it(project: Project, cls: Class, names: Mapping[str, _Repeated]) -> str | None:
    values = names.values()
    runners = project.suite.runners_of(cls)
    is_a_base = cls not in runners or len(runners) > 2
    if any(value.share < (_NEARLY_ALL if is_a_base else 1) for value in values):
        return "it has other values too"
    if not is_a_base and all(value.slot.kind in WHOLE_NUMBERS for value in values):
        return "a number of digits is as plain as a name for it"
    if any(value.slot.kind == BOUND and 2 * len(value.methods) < len(cls.functions) for value in values):
        return "a plain bound in a few of its methods is not the tolerance of the class"
    named = {slot.node for value in values for _, slot in value.uses}
    for method, slot in (use for value in values for use in value.uses):
        beside = [other.node for other in tolerances(project).slots(method) if other.site is slot.site]
        beside += [item.value for item in getattr(slot.site, "keywords", ()) if (item.arg or "").endswith("tol")]
        if any(is_number(node) and getattr(node, "value", 0) and node not in named for node in beside):
            return "other tolerances would stay as numbers beside the name"
    if _stays_as_a_margin(cls, named):
        return "the same number would stay as a margin in other checks"
    may_be_few = is_a_base and not all(value.slot.kind in WHOLE_NUMBERS for value in values)
    if not may_be_few and _FEW * len({method for value in values for method in value.methods}) < len(cls.functions):
        return "few of its methods use it, so it is not the tolerance of the class"
    return "lines would wrap" if _would_wrap(project, cls, names) else None


def _would_wrap(project: Project, cls: Class, names: Mapping[str, _Repeated]) -> bool:
    growth: Counter[int] = Counter()
    for node, code in _replacements(names).items():
        growth[node.lineno] += len(code) - len(cls.module.source.segment(node))
    limit = project.workspace.styles.of(cls.module.source).line_length
    return any(
        limit - added < len(cls.module.source.line(line).rstrip()) for line, added in growth.items() if added > 0
    )


def _stays_as_a_margin(cls: Class, named: Collection[ast.expr | None]) -> bool:
    """A check such as `x <= 3 + 1e-5` uses the tolerance too, in a place that is not rewritten."""
    numbers = {node.value for node in named if isinstance(node, ast.Constant) and isinstance(node.value, float)}
    for method in cls.functions:
        for node in method.nodes:
            if isinstance(node, ast.Constant) and node.value in numbers and node not in named:
                parent = method.parents.get(node)
                is_added = isinstance(parent, ast.BinOp) and isinstance(parent.op, ast.Add | ast.Sub)
                is_limit = isinstance(parent, ast.Call) and syntax.last_name(parent.func).startswith("assert")
                if is_added or is_limit or isinstance(parent, ast.Compare):
                    return True
    return False


def _replacements(names: Mapping[str, _Repeated]) -> dict[ast.expr, str]:
    uses = ((name, method, slot) for name, value in names.items() for method, slot in value.uses)
    return {slot.node: f"{method.receiver}.{name}" for name, method, slot in uses if slot.node}


def _propose(
    project: Project, cls: Class, ours: Mapping[str, _Repeated], renames: Mapping[str, str]
) -> Proposal | Decline:
    names = {renames.get(name, name): value for name, value in ours.items()}
    if len(names) < len(ours):
        return Decline("no-good-name", "Two attributes would have one name.")
    methods = list(dict.fromkeys(method for value in names.values() for method in value.methods))
    use_them = Operation(
        partial(_use_attributes, cls, names),
        (cls.module.path,),
        checked(concern for method in methods for concern in self_concerns(project, method)),
        invariants=(partial(check_unchanged, methods, ()),),
    )
    guesses = [
        Doubt(f"The name {name} is a guess; see that it says what is compared.")
        for name, value in ours.items()
        if name not in renames and (name.startswith("default_") or not value.slot.keyword or _has_a_unit(value))
    ]
    uses = (use for value in names.values() for use in value.uses)
    closures = [doubt for method, slot in uses for doubt in closure_doubts(method, slot.site)]
    operation = combine(
        add_attributes(project, cls, {name: value.code for name, value in names.items()}),
        use_them,
        require([*guesses, *closures, *_loose_ends(project, cls, names)]),
    )
    listed = " and ".join(f"{cls.name}.{name} for the {value.code}" for name, value in names.items())
    return operation.decline or Proposal(
        site_of(cls),
        "class-attribute",
        f"Use {listed} in {len(methods)} methods",
        operation,
        key=min(value.slot.kind for value in names.values()),
        names=tuple(names),
        rename=partial(_propose, project, cls, names),
    )


def _has_a_unit(value: _Repeated) -> bool:
    """A tolerance of one or more counts seconds, pixels or the like, which its name should say."""
    number = _value(value.slot)
    return value.slot.kind not in WHOLE_NUMBERS and isinstance(number, int | float) and number >= 1


def _loose_ends(project: Project, cls: Class, names: Mapping[str, _Repeated]) -> Iterator[Doubt]:
    """A maintainer would go on to tidy these by hand."""
    source, values = cls.module.source, list(names.values())
    words = {word.lower() for value in values for word in (value.slot.keyword, value.code, "tolerance") if word}
    for method in dict.fromkeys(method for value in values for method in value.methods):
        comments = source.comments_in(method.node.lineno, syntax.last_line(method.node))
        if about := next((item for item in comments if any(word in item.words.lower() for word in words)), None):
            yield Doubt(f"The comment on line {about.line} is about the tolerance; see whether it should move too.")
            break
    uses = (use for value in values for use in value.uses)
    beside = ((method, item) for method, slot in uses for item in getattr(slot.site, "keywords", ()))
    symbols = (project.names.resolve(method, item.value) for method, item in beside if (item.arg or "").endswith("tol"))
    if constant := next((symbol for symbol in symbols if isinstance(symbol, Variable)), None):
        yield Doubt(f"The module keeps {constant.name} as a constant; see whether this should stand beside it.")
    kinds = {value.slot.kind for value in values}
    named = sum(len(value.uses) for value in values)
    slots = (slot for method in cls.functions for slot in tolerances(project).slots(method))
    if (2 if kinds <= WHOLE_NUMBERS else 1) * sum(slot.is_open and slot.kind in kinds for slot in slots) >= named:
        yield Doubt("Many other checks of the class keep their default; see that the name does not mislead.")
    if twins := [other for other in _by_values(project, cls.module).get(_key(values), [])[:2] if other is not cls]:
        yield Doubt(f"{twins[0].name} repeats the same; see whether a constant of the module would serve both.")
    elif any(len(_users(project, cls.module)[value.slot.kind, _value(value.slot)]) > 2 for value in values):
        yield Doubt("The value is usual throughout the file; see that a name for it in one class helps.")


@remembered
def _users(project: Project, module: Module) -> dict[tuple[str, object], set[Class | None]]:
    """Each kind and value of a tolerance has the classes that state it."""
    found: dict[tuple[str, object], set[Class | None]] = defaultdict(set)
    for function in module.all_functions:
        for slot in tolerances(project).slots(function):
            found[slot.kind, _value(slot)].add(function.owner)
    return found


def _key(values: list[_Repeated]) -> frozenset[tuple[str, object]]:
    return frozenset((value.slot.kind, _value(value.slot)) for value in values)


@remembered
def _by_values(project: Project, module: Module) -> dict[frozenset[tuple[str, object]], list[Class]]:
    found: dict[frozenset[tuple[str, object]], list[Class]] = {}
    for cls in module.all_classes:
        found.setdefault(_key([value for value in _repeated(project, cls) if value.share == 1]), []).append(cls)
    return found


def _use_attributes(cls: Class, names: Mapping[str, _Repeated], draft: Draft) -> None:
    file = draft.file(cls.module)
    for span in excerpts.replacing(file.source, _replacements(names)):
        file.replace_text(span.start, span.end, span.text)
    file.moves_code = True
