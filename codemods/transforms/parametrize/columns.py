"""These functions name the columns of a table, and the locals that the copies call by different names."""

import ast
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from codemods.clones.hole_names import HoleName, name_holes
from codemods.clones.naming import camel_case, common_words, snake_case
from codemods.clones.template import Hole, Template
from codemods.index import syntax
from codemods.index.memo import remembered
from codemods.index.module import Function, Module
from codemods.index.project import Project
from codemods.operations.add_parameter import parameter_name_concerns
from codemods.operations.operation import first_decline
from codemods.operations.tables.folded import Column, names_left


class Named(NamedTuple):
    columns: list[Column]
    locals: dict[str, str]  # This maps the first copy's locals, where the copies differ, to the new names.
    guesses: list[str]


def name_columns(
    project: Project, copies: Sequence[Function], columns: list[Column], spellings: Mapping[str, Sequence[str]]
) -> Named | None:
    """The result is None where a column has no name that is free."""
    kept = copies[0]

    def can_be_parameter(name: str) -> bool:
        return not first_decline(parameter_name_concerns(project, kept, name))

    taken = names_left(kept, columns) | {column.local for column in columns if column.local}
    renamed: dict[str, HoleName] = {}
    for old, names in spellings.items():
        if len(set(names)) > 1:
            renamed[old] = _local_name(
                copies, names, lambda name: name not in taken and name not in kept.module.bindings
            )
            taken.add(renamed[old].text)
    named: dict[int, HoleName] = {}
    columns = list(columns)
    for index, column in enumerate(columns):
        if column.local:
            name = renamed.get(column.local, HoleName(column.local))
            if can_be_parameter(name.text):
                named[index] = name
            else:
                columns[index] = replace(column, assignment=None)
        elif column.name:
            options = (HoleName(column.name), HoleName(f"{column.name}_value", is_guess=True))
            free = [option for option in options if option.text not in taken and can_be_parameter(option.text)]
            if not free:
                return None
            named[index] = free[0]
            taken.add(free[0].text)
    holes = {
        index: Hole(tuple(map(tuple, item.occurrences))) for index, item in enumerate(columns) if index not in named
    }
    style = _to_camel_case if _writes_camel_case(kept.module) else str
    template = Template(tuple(copies), tuple(holes.values()))
    chosen = name_holes(project, template, lambda name, _: style(name) not in taken and can_be_parameter(style(name)))
    if chosen is None:
        return None
    named.update({index: chosen[hole]._replace(text=style(chosen[hole].text)) for index, hole in holes.items()})
    columns = [replace(column, name=named[index].text) for index, column in enumerate(columns)]
    guesses = [name.text for name in (*named.values(), *renamed.values()) if name.is_guess]
    columns.sort(key=lambda column: "expected" in column.name)
    return Named(columns, {old: name.text for old, name in renamed.items()}, list(dict.fromkeys(guesses)))


def _local_name(copies: Sequence[Function], names: Sequence[str], is_free: Callable[[str], bool]) -> HoleName:
    """A local that is named after its copy takes the words that all copies share."""
    usual, count = Counter(names).most_common(1)[0]
    words = common_words([name.strip("_") for name in names])
    shared = "_".join(words) if any("_" in name for name in names) else _to_camel_case(snake_case("_".join(words)))
    is_word = len(shared) > 1 and syntax.is_name(shared) and not syntax.is_builtin(shared)
    if is_word and (shared == names[0] or is_free(shared)):
        return HoleName(shared)
    name = usual if usual == names[0] or is_free(usual) else names[0]
    return HoleName(name, is_guess=name != usual or 3 * count < 2 * len(copies))


def _to_camel_case(name: str) -> str:
    first, *rest = name.split("_")
    return first + camel_case(rest)


@remembered
def _writes_camel_case(module: Module) -> bool:
    stored = (node for function in module.all_functions for node in function.name_nodes)
    names = {node.id for node in stored if isinstance(node.ctx, ast.Store)}
    camel = sum(bool(re.fullmatch(r"[a-z]{2,}([A-Z][a-z]+)+", name)) for name in names)
    return camel > sum(bool(re.fullmatch(r"[a-z]+(_[a-z]+)+", name)) for name in names)
