"""This module writes `pytest.raises` and `pytest.warns`."""

import ast

from codemods.api import File
from codemods.transforms.pytest_asserts.code import NewCode, noun_for
from codemods.transforms.pytest_asserts.methods import KeptError, bind, last_name
from codemods.transforms.pytest_asserts.raising import Expected
from codemods.transforms.pytest_asserts.values import FunctionNode, function_around, names_in


def write_manager(code: NewCode, method: str) -> ast.expr | None:
    """This writes what follows `with`. The result is the call's message, for which pytest has no parameter."""
    arguments = bind(code.call, [*_leading(method), "msg"])
    if len(code.call.args) > len(_leading(method)):
        raise KeptError("arguments", f"{method} is given a function to call, and is also used in `with`.")
    message = arguments.pop("msg", None)
    code.lines.append(_manager(code, method, *(arguments[name] for name in _leading(method))))
    return message


def write_block(code: NewCode, method: str) -> None:
    """This turns `assertRaises(Error, function, argument)` into a block that holds nothing else that can raise."""
    count, call = len(_leading(method)), code.call
    if len(call.args) <= count or any(isinstance(node, ast.Starred) for node in call.args[: count + 1]):
        raise KeptError("arguments", f"{method} is given no function to call, or its arguments are unpacked.")
    leading, function, arguments = call.args[:count], call.args[count], call.args[count + 1 :]
    expected = Expected(code.file, leading[0], is_warning=method.startswith("assertWarns"))
    if isinstance(function, ast.Lambda) and not (arguments or call.keywords or ast.unparse(function.args)):
        body = code.hole(function.body)
    elif code.file.comments(call) and all(map(expected.cannot_come_from, (*arguments, *call.keywords))):
        # A run of arguments keeps each comment beside its own, and also keeps their line breaks.
        rest: list[ast.expr | ast.keyword] = [*arguments, *call.keywords]
        code.holes["REST"] = [*sorted(rest, key=lambda node: (node.lineno, node.col_offset))]
        body = f"{_callee(code, function, expected)}($$$REST)"
    else:
        callee = _callee(code, function, expected)
        body = f"{callee}({', '.join(_arguments(code, function, arguments, expected))})"
    code.lines += [f"with {_manager(code, method, *leading)}:", f"    {body}"]


def caught_reads(file: File, item: ast.withitem, method: str) -> list[ast.Attribute]:
    """The result holds each `caught.exception`. They can change only if the name serves nothing else."""
    target = item.optional_vars
    if not target:
        return []
    function = function_around(file, item)
    if not isinstance(target, ast.Name) or not function:
        raise KeptError("context-is-used", f"What {method} returns is kept outside the function.")
    reads = []
    family = method.removesuffix("Regex")  # One name may serve both forms of the method.
    for name in names_in(function, target.id):
        parent = file.ancestors(name)[0]
        if isinstance(parent, ast.Attribute) and parent.attr == "exception" and method.startswith("assertRaises"):
            reads.append(parent)
        elif not isinstance(parent, ast.withitem) or not last_name(parent.context_expr).startswith(family):
            raise KeptError("context-is-used", f"`{target.id}` is used in a way that pytest's object does not allow.")
    return reads


def _leading(method: str) -> list[str]:
    first = "expected_exception" if method.startswith("assertRaises") else "expected_warning"
    return [first, "expected_regex"] if method.endswith("Regex") else [first]


def _manager(code: NewCode, method: str, expected: ast.expr, pattern: ast.expr | None = None) -> str:
    name = code.imported("pytest.raises" if method.startswith("assertRaises") else "pytest.warns")
    if pattern is None or (isinstance(pattern, ast.Constant) and not pattern.value):
        return f"{name}({code.hole(expected)})"
    return f"{name}({code.hole(expected)}, match={code.hole(pattern)})"


def _callee(code: NewCode, function: ast.expr, expected: Expected) -> str:
    if expected.cannot_come_from(function):
        return code.hole(function)
    if not isinstance(function, ast.Attribute) or expected.catches_lookups:
        return code.local(function, noun_for(function), "function")
    if expected.cannot_come_from(function.value):  # Looking up a method runs none of the code under test.
        return code.hole(function)
    return f"{code.local(function.value, noun_for(function.value), 'target')}.{function.attr}"


def _arguments(code: NewCode, function: ast.expr, arguments: list[ast.expr], expected: Expected) -> list[str]:
    """An argument that may raise is evaluated before the block, into a local that is named after its parameter."""

    def value(node: ast.expr, *names: str) -> str:
        return code.hole(node) if expected.cannot_come_from(node) else code.local(node, *names, "value")

    parameters = _parameters(code.file, function)
    written = []
    for position, node in enumerate(arguments):
        if isinstance(node, ast.Starred):
            written.append(f"*{value(node.value, 'args')}")
        else:
            written.append(value(node, noun_for(node), *parameters[position : position + 1]))
    for keyword in code.call.keywords:
        written.append(f"{f'{keyword.arg}=' if keyword.arg else '**'}{value(keyword.value, keyword.arg or 'kwargs')}")
    return written


def _parameters(file: File, function: ast.expr) -> list[str]:
    definition = file.definition(function)
    if not definition or not isinstance(definition.node, FunctionNode):
        return []
    names = [item.arg for item in (*definition.node.args.posonlyargs, *definition.node.args.args)]
    return [name if len(name) > 2 else "" for name in names if name not in ("self", "cls")]
