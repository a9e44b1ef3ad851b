"""These functions name and annotate new tolerance parameters."""

import ast
from collections.abc import Collection, Iterator, Sequence

from codemods.clones.naming import snake_case
from codemods.edits.calls import is_annotated
from codemods.edits.draft import FileDraft
from codemods.index import syntax
from codemods.index.annotations import has_lazy_annotations
from codemods.index.module import Function
from codemods.index.project import Project
from codemods.index.tolerances.slots import Slot, tolerances
from codemods.index.tolerances.table import BOUND, WHOLE_NUMBERS

_ORDINALS = ("second", "third", "fourth", "fifth", "sixth")
_NOT_A_SUBJECT = {"np", "numpy", "torch", "self", "math", "abs", "max", "pytest", "expected", "actual"}


def plain_name(project: Project, slot: Slot) -> str:
    if slot.kind == BOUND and not slot.keyword:
        return tolerances(project).bound_name
    return {"abs": "abs_tol", "rel": "rel_tol"}.get(slot.keyword, slot.keyword)


def _subject(slot: Slot) -> str:
    """The result is a word for what is compared."""
    roots = getattr(slot.site, "args", None) or [slot.site]
    names = [node for node in syntax.walk(roots[0]) if isinstance(node, ast.Name) and node.id not in _NOT_A_SUBJECT]
    return snake_case(min(names, key=syntax.position).id) if names else ""


def _options(project: Project, slot: Slot, has_rival: bool) -> Iterator[str]:
    name, subject = plain_name(project, slot), _subject(slot)
    short = name.removeprefix("expected_") if slot.kind != BOUND else "tolerance"
    specific = [f"{subject}_{short}"] if len(subject) > 1 else []
    yield from [*specific, name] if has_rival else [name, *specific]
    yield from (f"{ordinal}_{short}" for ordinal in _ORDINALS) if has_rival else [f"{name}_override"]


def names_in_use(project: Project, functions: Sequence[Function]) -> set[str]:
    """A new parameter would capture these names: variables, and what `parametrize` or a caller gives it."""
    words = {name for function in functions for name in (*function.locals, *syntax.names_read(*function.node.body))}
    for function in functions:
        words.update(_keywords_given(project, function) if function.node.args.kwarg else ())
        for test in project.suite.runs_of(function):
            marks = (
                d.node
                for d in project.decorators.around(function, test.cls, test.module)
                if isinstance(d.node, ast.Call)
            )
            texts = (
                syntax.string_value(part) for mark in marks for first in mark.args[:1] for part in syntax.walk(first)
            )
            words.update(word.strip() for text in texts if text for word in text.split(","))
    return words


def _keywords_given(project: Project, function: Function) -> Iterator[str]:
    """These go to its `**kwargs` now, and must go on doing so."""
    for mention in project.uses.of(function):
        for node in mention.scope.nodes if isinstance(mention.scope, Function) else ():
            if isinstance(node, ast.Call) and node.func is mention.node:
                yield from (keyword.arg for keyword in node.keywords if keyword.arg)


def name_slots(project: Project, slots: Sequence[Slot], taken: Collection[str]) -> list[str] | None:
    names: list[str] = []
    for slot in slots:
        rivals = [other for other in slots if plain_name(project, other) == plain_name(project, slot)]
        are_apart = len(set(map(_subject, rivals))) > 1
        options = _options(project, slot, len(rivals) > 1 and (are_apart or slot is not rivals[0]))
        name = next((name for name in options if name not in taken and name not in names), None)
        if not name:
            return None
        names.append(name)
    return names


def annotation(file: FileDraft, function: Function, kind: str, *, optional: bool) -> str:
    """The result begins with its colon, and is empty where the function's other parameters have none."""
    if not is_annotated(function):
        return ""
    name = "int" if kind in WHOLE_NUMBERS else "float"
    if not optional:
        return f": {name}"
    if has_lazy_annotations(file.module):
        return f": {name} | None"
    return f": {file.name(file.module, function.node.lineno, 'typing.Optional', short=True)}[{name}]"


def declaration(file: FileDraft, function: Function, name: str, kind: str, default: str) -> str:
    hint = annotation(file, function, kind, optional=default == "None")
    return f"{name}{hint} = {default}" if hint else f"{name}={default}"
