"""Each value of a family gets a name, and becomes an attribute or a method of the members."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace

from codemods.clones.hole_names import HoleName, is_encoding, is_throwaway, names_for
from codemods.clones.naming import camel_case, snake_case, words_in
from codemods.clones.template import Hole, Template
from codemods.index import known, syntax
from codemods.index.attribute_name import AttributeName
from codemods.index.definitions import is_test, owner_of
from codemods.index.module import Class, Function
from codemods.index.project import Project
from codemods.operations.add_attribute import is_free_attribute
from codemods.operations.class_values import ClassValue, can_be_attribute, existing_attribute, names_a_module
from codemods.transforms.merge_classes import holes
from codemods.transforms.merge_classes.family import Family, Value
from codemods.transforms.merge_classes.own_words import own_words
from codemods.transforms.sharing.mixin_names import telling_words

# A table's column may have one of these names. A class is read apart from the test, and there they say nothing.
_SAYS_NOTHING = re.compile(
    r"(expected_|make_|get_)?(given|key|count|limit|name|size|length|(?<!expected_)type|args?|kwargs|obj|data|text"
    r"|values?|items|func|factory|expected|unexpected|result|res|ret|out|output|got|actual|tmp|msg|message|match|rep|.?.?\d*)"
)
_ANY_MODULE = frozenset({"util", "core", "base", "common", "main", "helper"})


def name_values(project: Project, family: Family, holders: list[Class]) -> dict[str, tuple[ClassValue, bool]]:
    """Each name maps to what the classes will define, and to whether the name is a guess."""
    named: dict[str, tuple[ClassValue, bool]] = {}
    in_camel_case = _writes_camel_case(family)
    values = [_class_value(project, value) for value in family.values]
    for value, unnamed in zip(family.values, values, strict=True):
        if not unnamed.is_method and (own := existing_attribute(project, unnamed)) and own not in named:
            named[own] = replace(unnamed, name=own, is_there=True), False
            continue
        taken = set(named).union(*(other.read_by_class for other in values if other is not unnamed))
        for name, is_guess in _candidates(project, family, value, unnamed.is_method):
            if in_camel_case and not _is_keyword(value, name):
                name = name.partition("_")[0] + camel_case(name.split("_")[1:])
            is_usable = syntax.is_name(name) and not project.suite.is_test_name(name)
            if is_usable and name not in taken and is_free_attribute(project, holders, name):
                named[name] = replace(unnamed, name=name), is_guess
                break
    return named


def _class_value(project: Project, value: Value) -> ClassValue:
    places: dict[Function, list[ast.expr]] = {}
    arguments: dict[Function, list[str]] = {}
    for template, hole in value.holes:
        for copy, nodes in zip(template.copies, hole.places, strict=True):
            places.setdefault(copy, []).extend(nodes)
        arguments.update(zip(template.copies, holes.arguments_of(template.copies, hole.values) or (), strict=True))
    is_attribute = all(can_be_attribute(project, copy, node) for copy, nodes in places.items() for node in nodes)
    return ClassValue("", places, not is_attribute, arguments)


def _is_keyword(value: Value, name: str) -> bool:
    """The value is passed under that name, which so keeps its spelling."""
    template, hole = value.holes[0]
    return getattr(template.copies[0].parents.get(hole.values[0]), "arg", None) == name


def _writes_camel_case(family: Family) -> bool:
    first = family.members[0]
    names = [name.removeprefix("test_") for name in first.bindings if name not in known.CLASS_HOOKS]
    names += [name for method in first.functions for name in method.assigned]
    humps = sum(bool(re.fullmatch(r"_?[a-z]+([A-Z][a-z\d]*)+", name)) for name in names)
    snakes = sum("_" in name.strip("_") and name.islower() for name in names)
    return humps > snakes and 4 * humps >= len(first.functions)  # One stray name sets no style.


def _candidates(project: Project, family: Family, value: Value, is_method: bool) -> Iterator[HoleName]:
    nouns = [noun for template, hole in value.holes for noun in _nouns(project, family, template, hole)]
    if len({template for template, _ in value.holes}) == 1:
        nouns += _after_the_test(project, value.holes[0][0].copies[0], nouns)
    verb = "make_" if isinstance(value.holes[0][1].values[0], ast.Call) else "get_"
    names, is_object = [], bool(syntax.dotted(value.holes[0][1].values[0]))
    for noun in nouns:
        text = verb + noun.text if is_method and not noun.text.startswith(("expected", "make_")) else noun.text
        is_misleading = is_method and text.startswith("expected") and _reads_the_test(value)
        is_misleading = is_misleading or (is_object and _names_one_member(family, text))
        names.append(HoleName(text, noun.is_guess or is_misleading or bool(_SAYS_NOTHING.fullmatch(text))))
    yield from sorted(names, key=lambda name: name.is_guess)
    test = snake_case(value.holes[0][0].copies[0].name).removeprefix("test_")
    yield from (HoleName(f"{name.text}_for_{test}", is_guess=True) for name in names)
    yield from (HoleName(f"{names[0].text}_{number}", is_guess=True) for number in range(2, len(family.values) + 2))


def _names_one_member(family: Family, name: str) -> bool:
    """An object called `flow_property` is wrong in every class but `TestFlowProperty`."""
    members = [set(words_in(cls.name)) for cls in family.members]
    return any(sum(word in own for own in members) == 1 for word in words_in(name))


def _reads_the_test(value: Value) -> bool:
    """What is computed from the test's own objects may as well be the actual side of a comparison."""
    template, hole = value.holes[0]
    copy = template.copies[0]
    return not {*copy.locals, copy.receiver}.isdisjoint(syntax.names_read(hole.values[0]))


def _nouns(project: Project, family: Family, template: Template, hole: Hole) -> Iterator[HoleName]:
    copy, node = template.copies[0], hole.values[0]
    topic = "".join(telling_words([cls.name for cls in family.members])[-1:]).lower()
    if isinstance(node, AttributeName):
        yield names_for(project, copy, hole)[0]
        return
    if syntax.dotted(node) and len(set(map(syntax.dotted, hole.values))) == 1:
        name = snake_case(syntax.last_name(node))  # It means something else in each module.
        yield HoleName(name, is_guess=name == syntax.dotted(node))
    elif all(names_a_module(project, *pair) for pair in zip(template.copies, hole.values, strict=True)):
        yield from map(HoleName, [f"{topic}_module", "module"] if topic else ["module"])
    if is_encoding(copy, node):
        yield HoleName("encoding")
    found = names_for(project, copy, hole)
    if copy.is_called(node):
        found += _callee_names(copy, hole, topic)
    yield from found


def _after_the_test(project: Project, test: Function, nouns: list[HoleName]) -> list[HoleName]:
    """What only one test expects is named after that test."""
    story = [word for word in words_in(test.name)[1:] if word not in own_words(owner_of(test))]
    is_expected = any(noun.text.startswith("expected") for noun in nouns)
    is_short = is_test(project, test) and 0 < len(story) <= 3
    return [HoleName("_".join(["expected", *story]))] if is_expected and is_short else []


def _callee_names(copy: Function, hole: Hole, topic: str) -> Iterator[HoleName]:
    """A class or function is named after what it makes, what its own names end in, or where it comes from."""
    callees = [syntax.last_name(item) for item in hole.values]
    is_class = all(re.match(r"[a-z]?[A-Z]", name) for name in callees)
    calls = (copy.parents[place] for place in hole.places[0] if place in copy.parents)
    targets = (target for call in calls for target in getattr(copy.parents.get(call), "targets", ()))
    products = list(dict.fromkeys(snake_case(syntax.last_name(target)) for target in targets))
    for made in products[:1]:
        is_guess = len(products) > 1 or made.endswith("_obj") or bool(_SAYS_NOTHING.fullmatch(made))
        yield HoleName(f"{made}_class" if is_class else f"make_{made}", is_guess or is_throwaway(made))
    kind = "class" if is_class else "func"
    if topic:
        yield HoleName(f"{topic}_{kind}", is_class and not any(name.lower().endswith(topic) for name in callees))
    if origin := _origin(copy, hole.values[0]):
        yield HoleName(f"{origin}_{kind}", is_guess=not origin.islower() or origin in _ANY_MODULE)


def _origin(copy: Function, node: ast.expr) -> str:
    """A function of the module `areas` gives an area."""
    imported = copy.module.own(node.id) if isinstance(node, ast.Name) else None
    module = getattr(imported, "module", None) if imported else syntax.dotted(getattr(node, "value", node))
    return module.rpartition(".")[2].removesuffix("s") if isinstance(module, str) and len(module) > 3 else ""
