"""This module writes the `assert` that passes and fails exactly where an assertion method does."""

import ast

from codemods.transforms.pytest_asserts.almost_equal import almost_equal
from codemods.transforms.pytest_asserts.code import NewCode, noun_for
from codemods.transforms.pytest_asserts.methods import PARAMETERS, KeptError, bind
from codemods.transforms.pytest_asserts.runners import has_linter
from codemods.transforms.pytest_asserts.values import (
    equals_either_way,
    is_literal,
    is_plain,
    only_describes,
    origin,
    shows_own_object,
    type_of,
)
from codemods.transforms.pytest_asserts.wrapping import assert_statement

_FORMS = {
    "assertTrue": "{}",
    "assertIsNone": "{} is None",
    "assertIsNotNone": "{} is not None",
    "assertEqual": "{} == {}",
    "assertNotEqual": "{} != {}",
    "assertLess": "{} < {}",
    "assertLessEqual": "{} <= {}",
    "assertGreater": "{} > {}",
    "assertGreaterEqual": "{} >= {}",
    "assertIs": "{} is {}",
    "assertIsNot": "{} is not {}",
    "assertIn": "{} in {}",
    "assertNotIn": "{} not in {}",
    "assertStartsWith": "{}.startswith({})",
    "assertNotStartsWith": "not {}.startswith({})",
    "assertEndsWith": "{}.endswith({})",
    "assertNotEndsWith": "not {}.endswith({})",
}
_PREDICATES = {"IsInstance": "isinstance", "IsSubclass": "issubclass", "HasAttr": "hasattr"}
_DEMANDED_TYPES = {
    "assertListEqual": "list",
    "assertTupleEqual": "tuple",
    "assertDictEqual": "dict",
    "assertMultiLineEqual": "str",
}
# Only these operators are the exact opposite of another, whatever their operands are.
_OPPOSITES: dict[type, str] = {ast.In: "not in", ast.NotIn: "in", ast.Is: "is not", ast.IsNot: "is"}


def write_assert(code: NewCode, method: str) -> None:
    parameters = PARAMETERS[method]
    arguments = bind(code.call, parameters)
    message = arguments.pop("msg", None)
    runs_code = message is not None and not only_describes(message)
    if runs_code and not all(map(is_plain, arguments.values())):
        raise KeptError("message", "The message runs code, and `assert` would build it only when the check fails.")
    running = [name for name, node in arguments.items() if not is_plain(node)]
    if running != sorted(running, key=parameters.index):
        raise KeptError("order", "The arguments would be evaluated in another order.")
    operands = [arguments.pop(name) for name in parameters[:2] if name in arguments]
    _require_stable_names(code, operands)
    if method.endswith("AlmostEqual"):
        condition = almost_equal(code, *operands, is_negated="Not" in method, **arguments)
    else:
        condition = _condition(code, method, operands)
    text = ""
    if message:
        is_built_first = runs_code or shows_own_object(code.file, message)
        text = code.local(message, "message", "reason") if is_built_first else code.hole(message)
    statement = assert_statement(code, condition, text)
    pragma = _pragma(code, condition, operands)
    code.lines.append(statement if "\n" in statement else statement + pragma)


def _pragma(code: NewCode, condition: str, operands: list[ast.expr]) -> str:
    """Linters want `is True` for `== True`, which would be another check."""
    file, call = code.file, code.call
    singletons = [node for node in operands if _is_singleton(node)]
    if not singletons or condition.split()[1:2] not in (["=="], ["!="]) or not has_linter(file.suite):
        return ""
    code.doubts.append(
        "`==` with True, False or None is exact, and linters dislike it; write `is` where that is meant."
    )
    holder = file.ancestors(call)[0]
    assert isinstance(holder, ast.stmt)
    is_last = all(other.lineno != call.lineno for other in file.block(holder) if other is not holder)
    if call.lineno != call.end_lineno or file.comments(call) or not is_last:
        return ""
    return "  # noqa: E711" if ast.literal_eval(singletons[0]) is None else "  # noqa: E712"


def negation(code: NewCode, node: ast.expr) -> str:
    match node:
        case ast.Compare(ops=[operator], comparators=[right]) if type(operator) in _OPPOSITES:
            return f"{code.hole(node.left)} {_OPPOSITES[type(operator)]} {code.hole(right)}"
        case ast.Compare():
            return f"not ({code.hole(node)})"
    return f"not {code.hole(node)}"


def _condition(code: NewCode, method: str, operands: list[ast.expr]) -> str:
    first, last = operands[0], operands[-1]
    if method == "assertTrue" and isinstance(first, ast.Tuple):
        raise KeptError("would-warn", "Python warns of an `assert` of a tuple, since it cannot fail.")
    if method in ("assertIs", "assertIsNot"):
        if any(is_literal(node) and not _is_singleton(node) for node in operands):
            raise KeptError("would-warn", "Python warns of `is` with a literal.")
        operands = [last, first] if _is_singleton(first) else operands
    if method in ("assertEqual", "assertNotEqual") and _is_expected(code, first) and not is_literal(last):
        operands = [last, first]
    if method in ("assertEqual", "assertNotEqual") and _is_singleton(last) and type_of(code.file, first) == "bool":
        method = "assertIs" if method == "assertEqual" else "assertIsNot"
    if method in _FORMS:
        return _FORMS[method].format(*map(code.hole, operands))
    if method == "assertFalse":
        return negation(code, first)
    prefix = "not " if method.startswith("assertNot") else ""
    if predicate := _PREDICATES.get(method.removeprefix("assert").removeprefix("Not")):
        return f"{prefix}{code.builtin(predicate)}({code.hole(first)}, {code.hole(last)})"
    if method.endswith("Regex"):
        return _search(code, first, last, prefix)
    if method in _DEMANDED_TYPES:
        return _typed(code, first, last, _DEMANDED_TYPES[method])
    return _collections(code, method, first, last)


def _is_expected(code: NewCode, node: ast.expr) -> bool:
    """It is the expected value, and may move to the right. A variable counts only if nothing can change its value."""
    if isinstance(node, ast.Name) and (node.id.isupper() or "expect" in node.id):
        return type_of(code.file, node) in ("str", "bytes", "int")
    return equals_either_way(node)


def _is_singleton(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and any(node.value is value for value in (None, True, False, ...))


def _require_stable_names(code: NewCode, operands: list[ast.expr]) -> None:
    """pytest's rewritten `assert` may read a name only after it has run the calls to the right of it."""
    shared = {name for node in code.file.nodes(ast.Global) for name in node.names}
    shared.update(name for node in code.file.nodes(ast.Nonlocal) for name in node.names)
    first, *rest = operands
    if isinstance(first, ast.Name) and first.id in shared and not all(map(is_plain, rest)):
        raise KeptError("order", f"`{first.id}` may be set again while the other argument is evaluated.")


def _search(code: NewCode, text: ast.expr, pattern: ast.expr, prefix: str) -> str:
    """`assertRegex` fails on an empty pattern, which `re.search` finds everywhere."""
    may_be_empty = not prefix and not _is_filled(code, pattern)
    is_reordered = not is_plain(text) and not is_plain(pattern) and not only_describes(pattern)
    needs_local = is_reordered or (may_be_empty and not is_plain(pattern) and not is_plain(text))
    subject = code.local(text, noun_for(text), "text") if needs_local else code.hole(text)
    wanted = code.reusable(pattern, "pattern") if may_be_empty else code.hole(pattern)
    search = f"{prefix}{code.imported('re.search')}({wanted}, {subject})"
    return f"{wanted} and {search}" if may_be_empty else search


def _is_filled(code: NewCode, pattern: ast.expr) -> bool:
    """This tells whether the pattern is known not to be empty."""
    file, node = origin(code.file, pattern)
    match node:
        case ast.Constant():
            return bool(node.value)
        case ast.JoinedStr():
            return any(isinstance(part, ast.Constant) for part in node.values)
        case ast.BinOp(op=ast.Add()):
            return any(isinstance(side, ast.Constant) and side.value for side in (node.left, node.right))
        case ast.BinOp(op=ast.Mod(), left=ast.Constant(value=str(text))):
            return bool(text) and not text.startswith("%")
        case ast.Call(func=ast.Attribute(value=ast.Constant(value=str(text)), attr="format")):
            return bool(text) and not text.startswith("{")
        case ast.Call(args=[ast.Constant(value=value)]) if file.refers_to(node.func, "re.escape"):
            return bool(value)
    return type_of(file, node) == "pattern"


def _typed(code: NewCode, first: ast.expr, second: ast.expr, demanded: str) -> str:
    """The method fails unless both values have its type, so one that is not known to have it is checked."""
    operands = (first, second)
    is_known = [type_of(code.file, node) == demanded for node in operands]
    # The first value may wait for the comparison only if the second one is not evaluated before that.
    is_held = [not is_known[0] or not (is_known[1] or is_plain(second)), not is_known[1]]
    names = ("actual", "expected") if not is_literal(first) else ("expected", "actual")
    sides = [
        code.reusable(node, name) if held else code.hole(node)
        for node, name, held in zip(operands, names, is_held, strict=True)
    ]
    for side, known in zip(sides, is_known, strict=True):
        if not known:
            code.lines.append(f"assert {code.builtin('isinstance')}({side}, {code.builtin(demanded)})")
    return " == ".join(sides)


def _collections(code: NewCode, method: str, first: ast.expr, second: ast.expr) -> str:
    types = {type_of(code.file, first), type_of(code.file, second)}
    if method == "assertSetEqual":
        if types <= {"set", "frozenset"}:
            return f"{code.hole(first)} == {code.hole(second)}"
        left, right = code.reusable(first, "actual"), code.reusable(second, "expected")
        return f"not {left}.difference({right}) and not {right}.difference({left})"
    if method == "assertSequenceEqual" and types in ({"list"}, {"tuple"}, {"str"}):
        return f"{code.hole(first)} == {code.hole(second)}"
    if method == "assertCountEqual" and any(_is_sortable(node) for node in (first, second)):
        sides = (
            code.hole(node) if _is_sorted_list(node) else f"{code.builtin('sorted')}({code.hole(node)})"
            for node in (first, second)
        )
        return " == ".join(sides)
    raise KeptError("no-exact-form", f"No `assert` does exactly what {method} does with values of unknown types.")


def _is_sortable(node: ast.expr) -> bool:
    """Whatever has the same items as a list of strings, or of integers, can be sorted too."""
    if not isinstance(node, ast.List | ast.Tuple | ast.Set):
        return False
    types = {type(item.value) if isinstance(item, ast.Constant) else None for item in node.elts}
    return types <= {str} or types == {int}


def _is_sorted_list(node: ast.expr) -> bool:
    return isinstance(node, ast.List) and _is_sortable(node) and (items := ast.literal_eval(node)) == sorted(items)
