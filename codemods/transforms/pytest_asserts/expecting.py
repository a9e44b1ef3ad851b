"""This module writes `pytest.raises` and `pytest.warns`."""

import ast
import builtins

from codemods.api import File
from codemods.transforms.pytest_asserts.code import NewCode, noun_for
from codemods.transforms.pytest_asserts.methods import KeptError, bind, last_name
from codemods.transforms.pytest_asserts.values import (
    FunctionNode,
    function_around,
    is_literal,
    names_in,
    only_describes,
)

# These cannot fail when they are called with literals that they accept, or with nothing.
_SURE_CALLS = ("object", "set", "dict", "list", "tuple", "io.StringIO", "io.BytesIO", "unittest.mock.Mock")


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
    catches_lookups = method.startswith("assertRaises") and _may_catch_lookup(code.file, leading[0])
    if isinstance(function, ast.Lambda) and not (arguments or call.keywords or ast.unparse(function.args)):
        body = code.hole(function.body)
    elif all(_is_sure(code.file, node, catches_lookups) for node in (*arguments, *call.keywords)):
        rest: list[ast.expr | ast.keyword] = [*arguments, *call.keywords]
        code.holes["REST"] = [*sorted(rest, key=lambda node: (node.lineno, node.col_offset))]
        body = f"{_callee(code, function, catches_lookups)}($$$REST)"
    else:
        callee = _callee(code, function, catches_lookups)
        body = f"{callee}({', '.join(_arguments(code, function, arguments, catches_lookups))})"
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
    for name in names_in(function, target.id):
        parent = file.ancestors(name)[0]
        if isinstance(parent, ast.Attribute) and parent.attr == "exception" and method.startswith("assertRaises"):
            reads.append(parent)
        elif not isinstance(parent, ast.withitem) or not last_name(parent.context_expr).startswith(method[:11]):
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


def _may_catch_lookup(file: File, expected: ast.expr) -> bool:
    """This tells whether a misspelt attribute could pass for the expected exception."""
    if isinstance(expected, ast.Tuple):
        return any(_may_catch_lookup(file, item) for item in expected.elts)
    definition = file.definition(expected)
    if definition and isinstance(definition.node, ast.ClassDef):
        return False
    name = file.qualified_name(expected)
    is_broad = issubclass(AttributeError, getattr(builtins, name.removeprefix("builtins."), Warning))
    return is_broad or not name or not last_name(expected)[:1].isupper()


def _is_sure(file: File, node: ast.AST, catches_lookups: bool) -> bool:
    """This tells whether evaluating the node is known not to raise what the check expects."""
    match node:
        case ast.Name() | ast.Constant() | ast.Lambda():
            return True
        case ast.keyword(value=inner) | ast.Starred(value=inner):
            return _is_sure(file, inner, catches_lookups)
        case ast.List() | ast.Tuple():
            return all(_is_sure(file, item, catches_lookups) for item in node.elts)
        case ast.Dict() if all(key and is_literal(key) for key in node.keys):
            return all(_is_sure(file, value, catches_lookups) for value in node.values)
        case ast.Attribute():
            if definition := file.definition(node):
                return not getattr(definition.node, "decorator_list", None)
            is_own = isinstance(node.value, ast.Name) and node.value.id == "self"
            return not catches_lookups and (is_own or bool(file.qualified_name(node)))
        case ast.Call(args=[], keywords=[]):
            return file.refers_to(node.func, *_SURE_CALLS)
        case ast.Call(func=ast.Name(id="float"), args=[ast.Constant(value="nan" | "inf" | "-inf")]):
            return True
        case ast.JoinedStr():
            return only_describes(node) and not any(
                isinstance(part, ast.Attribute | ast.Call) for part in ast.walk(node)
            )
    return is_literal(node)


def _callee(code: NewCode, function: ast.expr, catches_lookups: bool) -> str:
    if _is_sure(code.file, function, catches_lookups):
        return code.hole(function)
    if not isinstance(function, ast.Attribute) or catches_lookups:
        return code.local(function, noun_for(function), "function")
    if _is_sure(code.file, function.value, catches_lookups):  # Looking up a method runs none of the code under test.
        return code.hole(function)
    return f"{code.local(function.value, noun_for(function.value), 'target')}.{function.attr}"


def _arguments(code: NewCode, function: ast.expr, arguments: list[ast.expr], catches_lookups: bool) -> list[str]:
    """An argument that may raise is evaluated before the block, into a local that is named after its parameter."""

    def value(node: ast.expr, *names: str) -> str:
        return code.hole(node) if _is_sure(code.file, node, catches_lookups) else code.local(node, *names, "value")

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
