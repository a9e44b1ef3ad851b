"""A hole is named after what it fills or is compared with. A name that comes from less than that is a guess."""

import ast
import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from codemods.clones.naming import common_words, snake_case
from codemods.clones.template import Hole, Template
from codemods.index import syntax
from codemods.index.attribute_name import AttributeName
from codemods.index.callees import parameter_filled
from codemods.index.module import Function
from codemods.index.project import Project


class HoleName(NamedTuple):
    text: str
    is_guess: bool = False


_TYPE_NAMES = {str: "text", bytes: "data", bool: "flag", int: "number", float: "number"}
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")
_COMPARES = re.compile(r"(?i)_*assert_?(\w*(equals?|close)|is|is_?not|in|not_?in|less|greater|regex|contains)$|eq_$")
_DENIES = re.compile(r"(?i)assert_?(not|is_?not)")
# These only give a literal another type, so the literal is named after the place of the call.
_CONVERTS = re.compile(r"approx|(as_?)?(array|tensor)|\w*Tensor|set|frozenset|list|tuple|sorted|Decimal|Path|dedent")
_SAYS_NOTHING = frozenset({"result", "res", "ret", "out", "output", "got", "actual", "value", "val", "expected"})
_FIRST_ARGUMENTS = {
    "range": "count",
    "sleep": "seconds",
    "seed": "seed",
    "manual_seed": "seed",
    "astype": "dtype",
    "startswith": "prefix",
    "endswith": "suffix",
    "zeros": "shape",
    "ones": "shape",
}
_KINDS_OF_TEXT = {
    "url": re.compile(r"\w+://\S+"),
    "path": re.compile(r"/[\w/.?=&%-]*|[\w.-]+/[\w/.-]+\.\w{1,5}"),
    "filename": re.compile(r"[\w-]+\.(txt|json|csv|xml|ya?ml|toml|html|png|jpg|pdf|py|zip)"),
}


def name_holes(
    project: Project, template: Template, is_free: Callable[[str, Hole], bool]
) -> dict[Hole, HoleName] | None:
    """The result is None where some hole has no name that is free."""
    options = {hole: names_for(project, template.copies[0], hole) for hole in template.holes}
    wanted = Counter(option.text for own in options.values() for option in own)
    expected = [hole for hole, own in options.items() if own[0].text.startswith("expected")]
    names: dict[Hole, HoleName] = {}
    for hole, own in options.items():
        best = own[0].text
        rivals = [other for other in options if options[other][0].text == best]
        if len(rivals) > 1:  # Two holes would both be `size`.
            ordinals = _ORDINALS[rivals.index(hole) :][:1]
            own = [option for option in own if wanted[option.text] == 1 and best in option.text]
            own += [HoleName(f"{ordinal}_{best}", is_guess=True) for ordinal in ordinals]
        elif best == "expected" and len(expected) > 1:
            own = [*(option for option in own if option.text.startswith("expected_")), *own]
        taken = {name.text for name in names.values()}
        own = [*own, HoleName(f"{best}_value", is_guess=True)]
        name = next((option for option in own if option.text not in taken and is_free(option.text, hole)), None)
        if not name:
            return None
        names[hole] = name
    return names


def names_for(project: Project, function: Function, hole: Hole) -> list[HoleName]:
    """The function is the hole's first copy. The best name comes first, and there is always one."""
    found = [list(_from_place(project, function, place, hole)) for place in hole.places[0]]
    # A value that goes in and is expected to come out is named after where it goes in.
    found.sort(key=lambda names: not names or names[0].text.startswith("expected"))
    options = [*(names[0] for names in found if names), *(name for names in found for name in names[1:])]
    options += _from_values(hole)
    if len(hole.places[0]) == 1 and _is_sole_input(function, hole.places[0][0]):
        options += [*_as_text_of_class(function, hole), HoleName("given")]
    usable = [option._replace(text=text) for option in options if _is_usable(text := option.text.strip("_"))]
    best_first: dict[str, HoleName] = {}
    for option in sorted(usable, key=lambda option: option.is_guess):
        best_first.setdefault(option.text, option)
    return list(best_first.values())


def is_expected(project: Project, function: Function, hole: Hole) -> bool:
    """The code shows that the hole is what a check expects. The function is the hole's first copy."""
    return names_for(project, function, hole)[0].text.startswith("expected")


def is_encoding(function: Function, node: ast.expr) -> bool:
    call = function.parents.get(node)
    return isinstance(call, ast.Call) and syntax.last_name(call.func) in ("encode", "decode") and node in call.args[:1]


def is_throwaway(local: str) -> bool:
    """The name is a placeholder, or begins with letters that only initials have."""
    return bool(
        re.fullmatch(r"foo|bar|baz|spam|thing|sut|inst(ance)?|(?!s[cpt][hlr]|[cpst]h[lr])[^\W_aeiouy]{3}\w*", local)
    )


def _is_usable(name: str) -> bool:
    is_reserved = syntax.is_builtin(name) or name in ("self", "cls", "request")
    return syntax.is_name(name) and not is_reserved and not name.startswith("test")


def _is_sole_input(function: Function, node: ast.AST) -> bool:
    """The hole is all that goes into the only call of the test, as in `assert int("10") == 10`."""
    calls = [call for call in function.nodes if isinstance(call, ast.Call) and not _is_assertion(call)]
    calls = [call for call in calls if syntax.last_name(call.func) not in ("len", "str", "list", "approx")] or calls
    if len(calls) != 1 or calls[0].keywords:
        return False
    return calls[0].args == [node] or (not calls[0].args and getattr(calls[0].func, "value", None) is node)


def _as_text_of_class(function: Function, hole: Hole) -> list[HoleName]:
    """In `URL("http://example.com")`, the hole is `url_string`."""
    call = function.parents[hole.places[0][0]]
    name = syntax.last_name(call.func) if isinstance(call, ast.Call) else ""
    is_text = all(syntax.string_value(value) is not None for value in hole.values)
    return [HoleName(f"{snake_case(name)}_string")] if is_text and name[:1].isupper() else []


def _is_assertion(call: ast.Call) -> bool:
    return syntax.last_name(call.func).lstrip("_").startswith(("assert", "raises", "warns"))


def _from_values(hole: Hole) -> Iterator[HoleName]:
    dotted = [name for value in hole.values if (name := syntax.dotted(value))]
    if len(dotted) == len(hole.values):
        owners = {name.rpartition(".")[0].rpartition(".")[2] for name in dotted}
        if len(owners) == 1 and min(owners)[:1].isupper():  # They are members of one enum.
            yield HoleName(snake_case(min(owners)))
        if all(re.fullmatch(r"(np|numpy|torch|jnp|tf)\.b?(u?int|float|complex|bool)\w*", name) for name in dotted):
            yield HoleName("dtype")
        lasts = [name.rpartition(".")[2] for name in dotted]
        is_class = all(name[:1].isupper() and not name.isupper() for name in lasts)
        if shared := common_words(lasts):
            is_noun = all(name.lower().endswith(shared[-1].lower()) for name in lasts)
            yield HoleName(snake_case(shared[-1]) + ("_class" if is_class else ""), is_guess=not is_noun)
        yield HoleName("cls_under_test" if is_class else "value", is_guess=True)
    for name, pattern in _KINDS_OF_TEXT.items():
        if all(pattern.fullmatch(syntax.string_value(value) or "") for value in hole.values):
            yield HoleName(name)
    types = {type(value.value) if isinstance(value, ast.Constant) else type(value) for value in hole.values}
    if types <= {ast.List, ast.Tuple, ast.Set}:
        yield HoleName("items", is_guess=True)
    yield from (HoleName(name, is_guess=True) for kind, name in _TYPE_NAMES.items() if types == {kind})
    yield HoleName("value", is_guess=True)


def _from_place(project: Project, function: Function, node: ast.AST, hole: Hole) -> Iterator[HoleName]:
    if isinstance(node, AttributeName):
        yield HoleName("method_name" if function.is_called(node.attribute) else "attribute_name")
        return
    match parent := function.parents.get(node):
        case ast.keyword(arg="msg" | "err_msg") if _is_assertion_at(function, parent):
            yield HoleName("message", is_guess=True)
        case ast.keyword(arg=str(name)):
            yield from _of_parameter(function, function.parents[parent], name)
        case ast.Assign(targets=[target, *_]) | ast.AnnAssign(target=target) if node is parent.value:
            key = syntax.string_value(target.slice) if isinstance(target, ast.Subscript) else None
            yield HoleName(_as_name(key) if key else syntax.last_name(target))
        case ast.Dict(keys=keys, values=values) if node in values:
            yield HoleName(_as_name(syntax.string_value(keys[values.index(node)]) or ""))
        case ast.Compare(left=left, ops=[operator], comparators=[right]):
            other = right if node is left else left
            if isinstance(operator, ast.Lt | ast.LtE | ast.Gt | ast.GtE):
                yield HoleName("limit", is_guess=True)
            else:
                is_denied = isinstance(operator, ast.NotEq | ast.NotIn | ast.IsNot)
                is_denied ^= isinstance(function.parents[parent], ast.UnaryOp)
                yield from _expectation(function, parent, other, is_denied=is_denied)
        case ast.Call() if node is parent.func:
            yield from _of_callee(function, parent, hole)
        case ast.Call() if node in parent.args:
            yield from _of_argument(project, function, parent, parent.args.index(node), hole)
        case ast.For(target=target) | ast.comprehension(target=target) if node is parent.iter:
            name = syntax.last_name(target)
            yield HoleName(f"{name}s" if len(name) > 2 else "", is_guess=name.endswith(("s", "x", "y", "h")))
        case ast.Subscript() if node is parent.slice:
            is_key = syntax.string_value(node) is not None
            yield HoleName("key") if is_key else HoleName("index", is_guess=True)
        case ast.Assert() if node is parent.msg:
            yield HoleName("message", is_guess=True)


def _as_name(key: str) -> str:
    return key if key.isidentifier() and key[0].islower() else snake_case(key)


def _is_assertion_at(function: Function, node: ast.AST) -> bool:
    call = function.parents[node]
    return isinstance(call, ast.Call) and _is_assertion(call)


def _of_parameter(function: Function, call: ast.AST, name: str) -> Iterator[HoleName]:
    """The later names tell the arguments of two calls apart, or stand in for a name such as `type`."""
    is_vague = name.strip("_") in ("arg", "args", "obj", "o", "other", "a", "b", "val", "value", "v", "input", "inp")
    is_vague |= "_to_" in name  # A name such as `rows_to_add` speaks of the call, and not of the value.
    yield HoleName(name, is_guess=is_vague)
    assignment = function.parents.get(call)
    if isinstance(assignment, ast.Assign) and len(target := syntax.last_name(assignment.targets[0])) > 1:
        yield HoleName(f"{target}_{name}", is_guess=is_vague or target in _SAYS_NOTHING or target == name)
    yield HoleName(f"{snake_case(syntax.last_name(getattr(call, 'func', call)))}_{name}", is_guess=True)


def _expectation(function: Function, check: ast.AST, other: ast.expr, *, is_denied: bool) -> Iterator[HoleName]:
    """The hole is compared with `other`."""
    holder = function.parents[check]
    is_checked = not isinstance(holder, ast.If | ast.IfExp | ast.comprehension | ast.Lambda | ast.ListComp)
    word = "unexpected" if is_denied else "expected"
    subject, is_telling = _subject_of(other)
    names = [f"{word}_{subject}"] if subject and subject not in _SAYS_NOTHING else []
    names.insert(len(names) if is_telling else 0, word)
    yield from (HoleName(name, is_guess=not is_checked) for name in names)


def _subject_of(node: ast.expr) -> tuple[str, bool]:
    """The result is a word for what the expression holds, and whether that says more than `expected` alone."""
    match node:
        case ast.Subscript(slice=ast.Constant(value=str(key))):
            return snake_case(key), True
        case ast.Attribute(attr=name):
            return snake_case(name), True
        case ast.Name(id=name):
            return snake_case(name).rstrip("0123456789_"), False
        case ast.Call(func=ast.Name(id="len")):
            return "length", True
        case ast.Call(func=ast.Name(id="str" | "list" | "set" | "tuple" | "sorted" | "int"), args=[inner]):
            return _subject_of(inner)
        case ast.Call(func=ast.Attribute(attr="get"), args=[ast.Constant(value=str(key))]):
            return snake_case(key), True
        case ast.Call(func=head):
            return re.sub("^(get|to|as)_", "", snake_case(syntax.last_name(head))), False
    return "", False


def _of_callee(function: Function, call: ast.Call, hole: Hole) -> Iterator[HoleName]:
    lasts = [syntax.last_name(value) for value in hole.values]
    assignment = function.parents.get(call)
    target = syntax.last_name(assignment.targets[0]) if isinstance(assignment, ast.Assign) else ""
    if any(name.text == "dtype" for name in _from_values(hole)):
        return
    if not all(name[:1].isupper() for name in lasts):
        yield HoleName("func", is_guess=not call.args and not call.keywords)  # Without arguments it builds something.
        shared = [snake_case(word) for word in common_words(lasts)]
        if len(shared) > 1 and all(name.startswith(shared[0]) for name in lasts):
            yield HoleName("_".join(shared))  # `clear_solr_index` and `clear_sql_index` clear an index.
        yield from (HoleName(f"{word}_func", is_guess=len(shared) > 2) for word in shared[-1:])
        return
    if len(target) > 2 and target not in _SAYS_NOTHING:
        yield HoleName(f"{snake_case(target)}_class", is_guess=is_throwaway(target))
    for word in common_words(lasts)[-1:]:
        yield HoleName(f"{snake_case(word)}_class", is_guess=not all(name.endswith(word) for name in lasts))


def _of_argument(project: Project, function: Function, call: ast.Call, position: int, hole: Hole) -> Iterator[HoleName]:
    name = syntax.last_name(call.func)
    if re.search(r"(?i)(^|assert_?)(raises|warns)", name):
        if position == 0:
            yield HoleName("expected_warning" if "arns" in name else "expected_error")
        elif position == 1 and re.search("(?i)regex|message", name):
            yield HoleName("expected_message")
    elif name in ("isinstance", "assertIsInstance") and position == 1:
        yield HoleName("expected_type")
    elif _COMPARES.match(name) and len(call.args) > 1:
        if position > 1 or re.search("(?i)less|greater", name):
            yield HoleName("limit" if position < 2 else "message", is_guess=True)
        else:
            yield from _expectation(function, call, call.args[1 - position], is_denied=bool(_DENIES.match(name)))
    elif position == 0 and _CONVERTS.fullmatch(name) and _is_an_expectation(project, function, call, hole):
        yield from _from_place(project, function, call, hole)
    elif parameter := parameter_filled(project, function, call, position):
        yield from _of_parameter(function, call, parameter)
    elif position == 0 and name in _FIRST_ARGUMENTS:
        yield HoleName(_FIRST_ARGUMENTS[name])
    elif position == 0 and _CONVERTS.fullmatch(name):
        for outer in _from_place(project, function, call, hole):
            yield outer._replace(text=f"{outer.text}_values")


def _is_an_expectation(project: Project, function: Function, call: ast.Call, hole: Hole) -> bool:
    """In `sorted([2, 1]) == [1, 2]` the call is what is tested, since nothing but a literal is on the other side."""
    parent = function.parents[call]
    sides = [parent.left, *parent.comparators] if isinstance(parent, ast.Compare) else getattr(parent, "args", [])
    has_result = any(syntax.names_read(side) for side in sides if side is not call)
    return has_result and any(name.text == "expected" for name in _from_place(project, function, call, hole))
