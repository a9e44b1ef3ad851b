"""Names that a person would give to holes, and to what a group of names has in common."""

import ast
import builtins
import keyword
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import takewhile

from codemods.clones.template import Hole, Template
from codemods.index import syntax
from codemods.index.module import Class, Function
from codemods.index.project import Project

_TYPE_NAMES = {str: "text", bytes: "data", bool: "flag", int: "number", float: "number"}
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")
_EXPECTING = re.compile(r"_*assert(?!Raises|Warns)|approx$|allclose$|isclose$")


def snake_case(name: str) -> str:
    return "_".join(word.lower() for word in re.findall(r"[A-Z]+\d*(?![a-z])|[A-Za-z][a-z]*\d*|\d+", name))


def camel_case(words: Iterable[str]) -> str:
    return "".join(word[:1].upper() + word[1:] for word in words)


def _words(name: str) -> list[str]:
    return re.findall(r"[A-Z]+\d*(?![a-z])|[A-Za-z][a-z]*(?:2[A-Za-z][a-z]+|\d*)|\d+[A-Za-z]?(?![a-z])|\d+", name)


def common_words(names: Sequence[str], noise: Iterable[str] = ()) -> list[str]:
    """The words that all the names have or begin with, in the order of the first."""
    split, prefix = (
        [_words(name) for name in names],
        "".join(c[0] for c in takewhile(lambda c: len(set(c)) == 1, zip(*names, strict=False))).replace("_", ""),
    )
    shared = set.intersection(*({word.lower() for word in words} for words in split))
    opening = [word for index, word in enumerate(split[0]) if prefix.startswith("".join(split[0][: index + 1]))]
    shared = (shared | {word.lower() for word in opening}) - set(noise)
    return list(dict.fromkeys(word for word in split[0] if word.lower() in shared))


def name_holes(project: Project, template: Template, is_free: Callable[[str, Hole], bool]) -> dict[Hole, str] | None:
    """None where some hole has no good name that is free."""
    options = {hole: list(dict.fromkeys(_usable(_candidates(project, template, hole)))) for hole in template.holes}
    names: dict[Hole, str] = {}
    for hole, own in options.items():
        rivals = [other for other in options if options[other][:1] == own[:1]]
        if len(rivals) > 1 and own:  # two holes that would both be `size`
            theirs = {name for other in rivals if other is not hole for name in options[other]}
            specific = [name for name in own if name not in theirs and name.endswith(f"_{own[0]}")]
            own = [*specific, *(f"{ordinal}_{own[0]}" for ordinal in _ORDINALS[rivals.index(hole) :][:1])]
        own = [*own, *(f"{name}_value" for name in own[:1])]
        name = next((name for name in own if name not in names.values() and is_free(name, hole)), None)
        if not name:
            return None
        names[hole] = name
    return names


def _usable(names: Iterable[str]) -> Iterator[str]:
    for name in names:
        name = name.strip("_")
        if name.isidentifier() and not keyword.iskeyword(name) and not hasattr(builtins, name) and name[:4] != "test":
            yield name


def _candidates(project: Project, template: Template, hole: Hole) -> Iterator[str]:
    function = template.copies[0]
    found = [list(_from_context(project, function, place, hole)) for place in hole.places[0]]
    yield from (names[0] for names in found if names)
    yield from (name for names in found for name in names[1:])
    yield from _from_values(hole)


def _from_values(hole: Hole) -> Iterator[str]:
    dotted = [name for value in hole.values if (name := syntax.dotted(value))]
    if len(dotted) == len(hole.values):
        owners = {name.rpartition(".")[0].rpartition(".")[2] for name in dotted}
        if len(owners) == 1 and min(owners)[:1].isupper():  # members of one enum
            yield snake_case(min(owners))
        if all(re.fullmatch(r"(np|numpy|torch|jnp|tf)\.b?(u?int|float|complex|bool)\w*", name) for name in dotted):
            yield "dtype"
        lasts = [name.rpartition(".")[2] for name in dotted]
        is_class = all(name[:1].isupper() and not name.isupper() for name in lasts)
        if shared := common_words(lasts):
            yield snake_case(shared[-1]) + "_class" * is_class
        yield "cls_under_test" if is_class else "value"
    types = {type(value.value) if isinstance(value, ast.Constant) else type(value) for value in hole.values}
    if types <= {ast.List, ast.Tuple, ast.Set}:
        yield "items"
    if len(types) == 1 and (name := next((n for kind, n in _TYPE_NAMES.items() if kind in types), None)):
        yield name
    yield "value"


def _from_context(project: Project, function: Function, node: ast.AST, hole: Hole) -> Iterator[str]:
    parent = function.parents.get(node)
    if isinstance(parent, ast.keyword) and parent.arg:
        call = function.parents[parent]
        yield parent.arg
        yield f"{snake_case(syntax.last_name(getattr(call, 'func', call)))}_{parent.arg}"
    elif isinstance(parent, ast.Assign | ast.AnnAssign) and node is parent.value:
        target = parent.targets[0] if isinstance(parent, ast.Assign) else parent.target
        key = syntax.string_value(target.slice) if isinstance(target, ast.Subscript) else None
        yield key or syntax.last_name(target)
    elif isinstance(parent, ast.Dict) and node in parent.values:
        yield syntax.string_value(parent.keys[parent.values.index(node)]) or ""
    elif isinstance(parent, ast.Compare):
        if node is not parent.left or len(parent.comparators) == 1:
            other = parent.left if node is not parent.left else parent.comparators[0]
            is_bound = isinstance(parent.ops[0], ast.Lt | ast.LtE | ast.Gt | ast.GtE)
            yield "limit" if is_bound else "expected"
            yield from _expected_of(other)
    elif isinstance(parent, ast.Call) and node is parent.func:
        yield from _for_callee(function, parent, hole)
    elif isinstance(parent, ast.Call):
        yield from _for_argument(project, function, parent, node)
    elif isinstance(parent, ast.For | ast.comprehension) and node is parent.iter:
        yield f"{syntax.last_name(parent.target)}s" if len(syntax.last_name(parent.target)) > 2 else "items"
    elif isinstance(parent, ast.Subscript) and node is parent.slice:
        yield "key" if syntax.string_value(node) is not None else "index"


def _expected_of(node: ast.expr) -> Iterator[str]:
    while isinstance(node, ast.Subscript):
        node = node.value
    name = snake_case(syntax.last_name(syntax.callee(node)))
    yield f"expected_{'length' if name == 'len' else name}" if name else ""


def _for_callee(function: Function, call: ast.Call, hole: Hole) -> Iterator[str]:
    lasts = [syntax.last_name(value) for value in hole.values]
    suffix = "class" if all(name[:1].isupper() for name in lasts) else "fn"
    assignment = function.parents.get(call)
    target = syntax.last_name(assignment.targets[0]) if isinstance(assignment, ast.Assign) else ""
    if shared := common_words(lasts):
        yield f"{snake_case(shared[-1])}_{suffix}"
    if len(target) > 2 and target not in ("result", "res", "out", "output", "got", "actual", "value"):
        yield f"{snake_case(target)}_{suffix}" if suffix == "class" else f"make_{snake_case(target)}"
    yield "factory" if suffix == "class" else "func"


def _for_argument(project: Project, function: Function, call: ast.Call, node: ast.AST) -> Iterator[str]:
    name, position = syntax.last_name(call.func), call.args.index(node) if node in call.args else -1
    if re.search(r"(?i)raises|warns", name):
        yield ("warning" if "arns" in name else "error") if position == 0 else "match" if "Regex" in name else ""
    elif _EXPECTING.match(name) and position < 2:
        yield "limit" if re.search("Less|Greater", name) else "expected"
        yield from _expected_of(call.args[1 - position]) if len(call.args) > 1 else ()
    elif name == "isinstance" and position == 1:
        yield "expected_type"
    elif parameter := _parameter_of(project, function, call, position):
        yield parameter
        yield f"{snake_case(name)}_{parameter}"
    elif re.fullmatch(r"(as_?)?(array|tensor)|\w*Tensor", name):
        yield from (f"{item}_values" for item in _from_context(project, function, call, Hole(((call,),))) if item)
        yield "values"
    elif name in ("range", "seed", "manual_seed", "sleep"):
        yield {"range": "count", "sleep": "seconds"}.get(name, "seed")


def _parameter_of(project: Project, function: Function, call: ast.Call, position: int) -> str | None:
    head = call.func
    target: object = project.names.resolve(function, head)
    if isinstance(head, ast.Attribute) and function.owner and syntax.dotted(head.value) == function.receiver:
        target = project.hierarchy.find(function.owner, head.attr)
    if isinstance(target, Class):
        target = project.hierarchy.find(target, "__init__")
    if not isinstance(target, Function) or position < 0:
        return None
    arguments = target.node.args
    names = [item.arg for item in (*arguments.posonlyargs, *arguments.args) if item.arg != target.receiver]
    return names[position] if position < len(names) else None
