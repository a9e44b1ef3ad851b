"""A comparison stands as a statement, as in `size == 3`."""

import ast
import re

from codemods.api import File, Finding
from codemods.transforms.dead_checks.assertions import asserted
from codemods.transforms.dead_checks.purpose import is_dropped_on_purpose
from codemods.transforms.dead_checks.shapes import (
    FunctionNode,
    bound_by,
    called_name,
    function_around,
    is_check,
    is_truth_value,
    last_name,
    names_in,
    root_of,
    values_of,
)

_ARRAY_LIBRARIES = {"numpy", "torch", "pandas", "jax", "tensorflow", "cupy", "scipy", "xarray", "polars"}
_SCALARS = {"shape", "dtype", "ndim", "size", "device", "name", "len", "type", "item", "tolist", "numel", "approx"}
_SCALARS |= {"str", "repr", "int", "float", "list", "tuple", "set", "sorted", "all", "any", "dim"}
# In libraries of fluent assertions, `expect(size) == 3` is a check.
_FLUENT = re.compile("expect$|assert|should|verify", re.IGNORECASE)


def dropped_comparison(file: File, statement: ast.Expr) -> Finding | None:
    condition, message = statement.value, None
    if isinstance(condition, ast.Constant):
        return None
    if isinstance(condition, ast.Tuple) and len(condition.elts) == 2 and _is_text(condition.elts[1]):
        condition, message = condition.elts
    if isinstance(condition, ast.Call) or not is_truth_value(condition) or isinstance(condition, ast.Constant):
        return None
    if isinstance(condition, ast.Compare) and _FLUENT.search(called_name(condition.left)):
        return None
    if is_dropped_on_purpose(file, statement):
        return None
    if isinstance(condition, ast.Compare) and _may_give_array(file, condition):
        text = "This comparison checks nothing. It may compare arrays, which need an assertion of their own."
        return file.decline(statement, "compares-arrays", text, suspect=True)
    if isinstance(condition, ast.Compare) and _may_be_assignment(file, statement, condition):
        text = "This comparison does nothing. It lacks an `assert`, or `==` was meant as `=`."
        return file.decline(statement, "maybe-assignment", text, suspect=True)
    edit = asserted(file, statement, condition, message)
    return file.change(statement, "Assert the comparison, whose result is dropped", edit, kind="comparison")


def _is_text(node: ast.expr) -> bool:
    return isinstance(node, ast.JoinedStr) or (isinstance(node, ast.Constant) and isinstance(node.value, str))


def _may_be_assignment(file: File, statement: ast.Expr, comparison: ast.Compare) -> bool:
    """It stands in the set-up, a callback may keep its state there, or the code below goes on to use the object."""
    left = comparison.left
    if [type(item) for item in comparison.ops] != [ast.Eq] or not isinstance(
        left, ast.Name | ast.Attribute | ast.Subscript
    ):
        return False
    function = function_around(file, statement)
    definition = file.definition(function) if function else None
    if definition and (definition.is_fixture or definition.name.lower().startswith(("setup", "teardown", "__init"))):
        return True
    if last_name(left) in ("return_value", "side_effect"):
        return True
    if function and not definition and not isinstance(left, ast.Name) and _comes_from_outside(root_of(left), function):
        return True
    block = file.block(statement)
    index = block.index(statement)
    if index and is_check(block[index - 1]):
        return False
    later = (item for item in block[index + 1 :] if not isinstance(getattr(item, "value", None), ast.Compare))
    following, root = next(later, None), ast.unparse(root_of(left))
    calls = [node for node in ast.walk(following) if isinstance(node, ast.Call)] if following else []
    used = (part for call in calls if not called_name(call).startswith("assert") for part in (call.func, *call.args))
    return any(ast.unparse(root_of(part)) == root for part in used)


def _comes_from_outside(node: ast.expr, function: FunctionNode) -> bool:
    own = {item.arg for item in ast.walk(function.args) if isinstance(item, ast.arg)} | bound_by(function.body)
    return names_in(node).isdisjoint(own)


def _may_give_array(file: File, comparison: ast.Compare) -> bool:
    operands = [comparison.left, *comparison.comparators]
    if isinstance(comparison.ops[0], ast.Is | ast.IsNot | ast.In | ast.NotIn) or any(map(is_scalar, operands)):
        return False
    return any(comes_from_arrays(file, operand) for operand in operands)


def is_scalar(node: ast.expr) -> bool:
    """The expression gives a plain value, even where it is about an array."""
    while isinstance(node, ast.Subscript):
        node = node.value
    return (called_name(node) or (node.attr if isinstance(node, ast.Attribute) else "")) in _SCALARS or _is_text(node)


def comes_from_arrays(file: File, node: ast.expr, steps: int = 3) -> bool:
    """An array library has a part in the value, here or in the last few assignments that lead to it."""
    for name in (item for item in ast.walk(node) if isinstance(item, ast.Name)):
        if values := values_of(file, name):
            if steps and any(
                comes_from_arrays(file, value, steps - 1) for value in values[-2:] if not is_scalar(value)
            ):
                return True
        elif file.qualified_name(name).partition(".")[0] in _ARRAY_LIBRARIES:
            return True
    return False
