"""A family is a set of classes, with the methods that they share up to holes."""

import ast
from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass, field

from codemods.clones.fingerprint import group_by, outline
from codemods.clones.template import Hole, Template
from codemods.index import known, syntax
from codemods.index.definitions import header_key, is_test, own_class_in_super, owner_of
from codemods.index.memo import cached_property, remembered
from codemods.index.module import Class, Function
from codemods.operations.meanings import header_meanings
from codemods.transforms.merge_classes import holes, own_words
from codemods.transforms.merge_classes.pool import Pool
from codemods.transforms.sharing.methods import repeated_lines

_MOST = 0.6  # This share of the members must agree on a method. The others keep theirs as an override.
_MOST_IN_HOLES = 0.3  # This share of a test may be holes. Set-up is where members differ, and may have twice as much.


@dataclass
class Value:
    """These holes, of one method or several, hold the same as each other in every class."""

    by_class: dict[Class, Hashable]
    holes: list[tuple[Template, Hole]]


@dataclass
class Family:
    members: Sequence[Class]
    methods: dict[str, Template] = field(default_factory=dict)  # Each is under the name that it will have.
    values: list[Value] = field(default_factory=list)

    @cached_property
    def copies(self) -> list[Function]:
        return [copy for template in self.methods.values() for copy in template.copies]

    @cached_property
    def saving(self) -> int:
        """The suite gets shorter by about this many lines."""
        repeated = sum(map(_repeated_lines, self.methods.values()))
        return repeated - sum(holes.lines_of(*value.holes[0]) for value in self.values)

    @cached_property
    def size(self) -> int:
        """The shared methods have this many lines."""
        return sum(template.copies[0].size for template in self.methods.values())

    def count_tests(self, pool: Pool) -> int:
        """An empty test does not count."""
        firsts = (template.copies[0] for template in self.methods.values())
        return sum(is_test(pool.project, method) for method in firsts if method.sketch.work)


@remembered
def _repeated_lines(template: Template) -> int:
    return repeated_lines(template.copies)


def staying_in(templates: Collection[Template]) -> set[ast.expr]:
    """These expressions do not move with their methods."""
    found = {node for template in templates for hole in template.holes for nodes in hole.places for node in nodes}
    return found.union(*(own_class_in_super(copy) for template in templates for copy in template.copies))


def family_of(pool: Pool, members: Sequence[Class], left: Collection[str] = (), *, on_demand: bool = False) -> Family:
    """The methods in `left` stay where they are. `on_demand` takes each method that can move, whatever it saves."""
    roles = {name: copies for name, copies in _roles(pool, members) if name not in left}
    options = {name: found for name, copies in roles.items() if (found := _options(pool, tuple(copies), len(members)))}
    family = _choose(pool, members, options, on_demand)
    if unexplained := [name for name, template in family.methods.items() if not _names_fit(family, template)]:
        return family_of(pool, members, {*left, *unexplained}, on_demand=on_demand)
    shared: Counter[Class] = Counter()
    for template in family.methods.values():
        shared.update(dict.fromkeys(map(owner_of, template.copies), template.copies[0].size))
    size = family.size
    # A class that would override most of the mixin is no member.
    close = [cls for cls in members if (shared[cls] if on_demand else shared[cls] >= size / 2)]
    if len(close) == len(members) or not family.methods:
        return family
    return family_of(pool, close, left, on_demand=on_demand) if len(close) > 1 else Family(members)


def _roles(pool: Pool, members: Sequence[Class]) -> Iterator[tuple[str, list[Function]]]:
    """Every member has each of these methods, so that none gains one. They come in the first member's order."""
    counterparts = own_words.counterparts(pool.project, tuple(members))
    in_all = set(members[0].bindings).intersection(*(cls.bindings for cls in members[1:]))
    for method in members[0].functions:
        if method.name in in_all:
            yield method.name, [copy for cls in members if (copy := pool.open_method(cls, method.name))]
        elif method in counterparts and all(map(pool.is_open, counterparts[method][1])):
            yield counterparts[method]


@remembered
def _options(pool: Pool, copies: tuple[Function, ...], count: int) -> list[Template]:
    """All the copies may be shared, or only those of one shape, or only those that are the same."""
    is_renamed = len({copy.name for copy in copies}) > 1
    fewest = count if is_renamed else max(2, _MOST * count)
    found: dict[tuple[Function, ...], Template | None] = {}
    for key in (lambda copy: _signature(pool, copy), pool.shape, pool.fingerprint):
        largest: list[Function] = max(group_by(copies, key), key=len, default=[])
        copies = tuple(largest)
        if len(copies) < fewest:
            break
        found[copies] = holes.template_of(pool.project, copies)
    return [template for template in found.values() if template]


@remembered
def _signature(pool: Pool, method: Function) -> Hashable:
    arguments = method.node.args
    kinds = len(arguments.posonlyargs), len(arguments.args), bool(arguments.vararg), bool(arguments.kwarg)
    parameters = tuple(name for name in method.parameters if name != method.receiver)
    header = header_key(method), header_meanings(pool.project, method)
    return outline(method), method.is_async, kinds, parameters, header


def _choose(pool: Pool, members: Sequence[Class], options: dict[str, list[Template]], on_demand: bool) -> Family:
    """A value is paid for once, so the methods that use it share its price."""
    while True:
        widest = _with_values(members, {name: found[0] for name, found in options.items()})
        users = {hole: len({t for t, _ in value.holes}) for value in widest.values for _, hole in value.holes}
        poor = {name for name, t in widest.methods.items() if not _pays(pool, t, users, on_demand)}
        for name, found in options.items():
            # Fewer copies may save more, where an odd one brings all the holes.
            if len(found) > 1 and not on_demand and _gain(found[0], users) < max(_gain(t, {}) for t in found[1:]):
                poor.add(name)
        if not poor:
            return widest
        options = {name: rest for name, found in options.items() if (rest := found[1:] if name in poor else found)}


def _gain(template: Template, users: dict[Hole, int]) -> float:
    price = sum(holes.lines_of(template, hole) / users.get(hole, 1) for hole in template.holes)
    return _repeated_lines(template) - price


def _pays(pool: Pool, template: Template, users: dict[Hole, int], on_demand: bool) -> bool:
    first = template.copies[0]
    if not template.holes:
        return True
    are_constant = all(holes.looks_constant(template, hole) for hole in template.holes)
    if len(first.body) == 1 and isinstance(first.body[0], ast.Return) and not is_test(pool.project, first):
        # This is how a class gives a value already, and only attributes can make it shorter.
        return are_constant and holes.share_of_holes(template) <= _MOST_IN_HOLES and _gain(template, users) >= 0
    is_hook = first.name in known.CLASS_HOOKS
    if holes.share_of_holes(template) > _MOST_IN_HOLES * (2 if is_hook or on_demand else 1):
        return False
    own = [hole for hole in template.holes if users[hole] == 1]
    if on_demand or (is_hook and len(own) <= 3 and all(holes.looks_constant(template, hole) for hole in own)):
        return True
    # Each further hole makes the method harder to read, so it must save a line in each class besides.
    surcharge = len(template.copies) * max(len(own) - 1, 0)
    return len(own) <= 1 + first.size // 3 and _gain(template, users) > surcharge


def _with_values(members: Sequence[Class], methods: dict[str, Template]) -> Family:
    values: list[Value] = []
    for template in sorted(methods.values(), key=lambda template: -len(template.copies)):
        for hole in template.holes:
            own = holes.values_of(template, hole)
            if same := next((value for value in values if own.items() <= value.by_class.items()), None):
                same.holes.append((template, hole))
            else:
                values.append(Value(own, [(template, hole)]))
    return Family(members, methods, values)


def _names_fit(family: Family, template: Template) -> bool:
    """Tests of different names become one only where the names differ by the word of a value."""
    if len({copy.name for copy in template.copies}) == 1:
        return True
    spelled: dict[Class, str] = {}
    for other, hole in (value.holes[0] for value in family.values):
        for copy, node in zip(other.copies, hole.values, strict=True):
            spelled[owner_of(copy)] = spelled.get(owner_of(copy), "") + syntax.structure(node)
    return own_words.are_explained(template.copies, spelled)
