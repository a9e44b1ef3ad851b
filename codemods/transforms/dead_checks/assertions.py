"""A new assertion is written in the style of the code around it."""

import ast

from codemods.api import File, Operation
from codemods.transforms.dead_checks.shapes import called_name, function_around, is_check

_METHODS: dict[type[ast.cmpop], str] = {
    ast.Eq: "assertEqual",
    ast.NotEq: "assertNotEqual",
    ast.Lt: "assertLess",
    ast.LtE: "assertLessEqual",
    ast.Gt: "assertGreater",
    ast.GtE: "assertGreaterEqual",
    ast.In: "assertIn",
    ast.NotIn: "assertNotIn",
    ast.Is: "assertIs",
    ast.IsNot: "assertIsNot",
}


def asserted(file: File, statement: ast.stmt, condition: ast.expr, message: ast.expr | None = None) -> Operation:
    """The result puts an assertion of the condition in the place of the statement."""
    if _uses_methods(file, statement):
        method, arguments = _method_for(condition)
        return file.replace(statement, f"self.{method}($$$A)", A=[*arguments, message] if message else arguments)
    if message:
        return file.replace(statement, "assert $A, $M", A=condition, M=message)
    return file.replace(statement, "assert $A", A=condition)


def _method_for(condition: ast.expr) -> tuple[str, list[ast.expr]]:
    match condition:
        case ast.Compare(left, [ast.Is() | ast.IsNot() as operator], [ast.Constant(None)]):
            return f"{_METHODS[type(operator)]}None", [left]
        case ast.Compare(left, [operator], [right]):
            return _METHODS[type(operator)], [left, right]
        case ast.UnaryOp(ast.Not(), operand):
            return "assertFalse", [operand]
        case ast.Call(ast.Name("isinstance"), [value, kind]):
            return "assertIsInstance", [value, kind]
    return "assertTrue", [condition]


def _uses_methods(file: File, statement: ast.stmt) -> bool:
    """The checks of the function decide, then those of its class, and last the bases of the class."""
    function = function_around(file, statement)
    definition = file.definition(function) if function else None
    if (
        not function
        or not definition
        or not definition.owner
        or [item.arg for item in function.args.args[:1]] != ["self"]
    ):
        return False
    for scope in (function, definition.owner.node):
        checks = [node for node in ast.walk(scope) if is_check(node)]
        methods = sum(isinstance(node, ast.Expr) and _is_of_test_case(node.value) for node in checks)
        plain = sum(isinstance(node, ast.Assert) for node in checks)
        if plain or methods:
            return methods >= plain
    return "unittest.TestCase" in definition.owner.external_bases


def _is_of_test_case(call: ast.expr) -> bool:
    match call:
        case ast.Call(ast.Attribute(ast.Name("self"))):
            return called_name(call) in ("assertTrue", "assertFalse", "assertIsInstance", *_METHODS.values())
    return False
